/* A list of postings beside a plain array, with each of several counts of fields. */
#include "base/hash.h"
#include "indexes/text/text.h"
#include "indexes/text/trail.h"
#include "tests/unit/main.h"

enum { DOCUMENTS = 1500, SPACING = 97 };

static const size_t field_counts[] = { 1, 2, 9, KEVY_MAX_COLUMNS };

static struct kevy_piece_pool pool;
static struct kevy_text text;
static struct kevy_postings *postings;
static uint32_t frequencies[DOCUMENTS][KEVY_MAX_COLUMNS];
static bool is_listed[DOCUMENTS];
static uint64_t random_state;

static uint32_t below(uint64_t bound)
{
    return (uint32_t)kevy_scale(kevy_random(&random_state), bound);
}

static struct kevy_posting draw_posting(uint32_t number)
{
    uint32_t most = below(200) == 0 ? KEVY_POSTING_FREQUENCY_MAX : 5;
    uint32_t document = number * SPACING;

    memset(frequencies[number], 0, sizeof frequencies[number]);
    for (size_t left = 1 + below(3); left > 0; left--)
        frequencies[number][below(text.index.spec.key_count)] = 1 + below(most);
    ck_assert(kevy_numbers_set(&pool, &text.documents.lengths, document, 1 + below(300)) ==
              KEVY_OK);
    is_listed[number] = true;
    return (struct kevy_posting){ document, frequencies[number] };
}

static void open_list(size_t field_count)
{
    static struct kevy_batch batch;

    pool = (struct kevy_piece_pool){ .heap = kevy_heap_new() };
    text = (struct kevy_text){ .index = { .spec.key_count = field_count, .pool = &pool } };
    random_state = field_count;
    memset(is_listed, 0, sizeof is_listed);
    kevy_batch_open(&batch, field_count);
    kevy_batch_insert(&batch, draw_posting(DOCUMENTS / 2));
    postings = kevy_postings_new(&text.index, &batch);
}

static void close_list(void)
{
    ck_assert(kevy_postings_free_some(pool.heap, text.index.spec.key_count, postings,
                                      &(size_t){ SIZE_MAX }));
    kevy_pieces_dispose(&pool, text.documents.lengths.container.pieces);
    kevy_piece_pool_close(&pool);
    ck_assert_uint_eq(kevy_heap_used_bytes(pool.heap), 0);
    kevy_heap_free(pool.heap);
}

static void change(uint32_t number, bool is_wanted)
{
    enum kevy_status status = KEVY_OK;

    if (is_wanted && !is_listed[number]) {
        status = kevy_postings_insert(&text.index, postings, draw_posting(number));
    } else if (!is_wanted && is_listed[number] && postings->count > 1) {
        status = kevy_postings_remove(&text.index, postings, number * SPACING);
        is_listed[number] = false;
    }
    ck_assert_int_eq(status, KEVY_OK);
}

static bool is_posting_right(const struct kevy_posting_trail *trail, uint32_t number)
{
    double slope = 3.0 / (1 + below(1000));
    double cost = (1 + slope * kevy_text_length(&text.index, trail->document)) /
                  (double)kevy_posting_trail_frequency(trail, KEVY_ALL_FIELDS);

    for (size_t field = 0; field < text.index.spec.key_count; field++) {
        if (kevy_posting_trail_frequency(trail, (uint64_t)1 << field) != frequencies[number][field])
            return false;
    }
    return trail->shelved != NULL &&
           kevy_envelope_least_cost(&trail->shelved->envelope, kevy_chord_at(slope)) <=
               cost * (1 + 1e-6);
}

static void compare(uint32_t step)
{
    struct kevy_posting_trail trail =
        kevy_posting_trail_of(&text.index, &(struct kevy_listing){ .postings = postings });

    for (uint32_t number = 0; number < DOCUMENTS; number += step) {
        kevy_posting_trail_seek(&trail, number * SPACING);
        ck_assert(is_listed[number] == (trail.document == number * SPACING));
        ck_assert(!is_listed[number] || is_posting_right(&trail, number));
    }
}

START_TEST(postings_come_and_go_in_any_order)
{
    static const uint32_t percents[] = { 50, 100, 20, 0, 70, 2 };

    open_list(field_counts[_i]);
    for (uint32_t number = DOCUMENTS / 2; number < DOCUMENTS; number++)
        change(number, true);
    for (size_t round = 0; round < KEVY_COUNT_OF(percents); round++) {
        for (size_t i = 0; i < (size_t)4 * DOCUMENTS; i++)
            change(below(DOCUMENTS), below(100) < percents[round]);
        compare(1);
        compare(1 + below(700));
        ck_assert_uint_le(postings->block_count, 2 + postings->count / 32);
    }
    close_list();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, postings_come_and_go_in_any_order, 0, KEVY_COUNT_OF(field_counts));
}
