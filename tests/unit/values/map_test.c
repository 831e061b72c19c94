#include "values/screen.h"

#include "tests/unit/values/values_test.h"
#include "values/map.h"

enum { FIELDS = 5000 };

static struct kevy_map map;
static struct kevy_bytes model[FIELDS]; /* a missing field has no data */
static unsigned times_seen[FIELDS];

static void set_field(size_t number, struct kevy_bytes value)
{
    uint64_t size = map.container.size + (model[number].data == NULL);

    require(kevy_map_set(&pool, &map, name_of(number), value) == KEVY_OK);
    require(map.container.size == size);
    model[number] = value;
}

static void delete_field(size_t number)
{
    bool existed = model[number].data != NULL;
    uint64_t size = map.container.size - existed;

    require(kevy_map_delete(&pool, &map, name_of(number)) == (existed ? KEVY_OK : KEVY_NOT_FOUND));
    require(map.container.size == size);
    model[number].data = NULL;
}

/* Many have the length of the one before; some are too long for a bucket, or for a piece. */
static struct kevy_bytes draw_value(uint64_t *random)
{
    size_t lengths[] = { 8, random_below(random, 200), 2030 + random_below(random, 30),
                         random_below(random, 3 * KEVY_PIECE_BYTES) };

    return random_bytes(random, lengths[random_below(random, random_one_in(random, 20) ? 4 : 2)]);
}

static void change_at_random(uint64_t *random, size_t first, size_t percent_full)
{
    size_t number = first + random_below(random, FIELDS - first);

    if (random_below(random, 100) < percent_full)
        set_field(number, draw_value(random));
    else
        delete_field(number);
}

static void see(void *context, struct kevy_bytes name, struct kevy_bytes value)
{
    (void)context;
    require(model[number_of(name)].data != NULL && kevy_bytes_equal(value, model[number_of(name)]));
    times_seen[number_of(name)]++;
}

static void compare_all(void)
{
    uint64_t cursor = 0;

    memset(times_seen, 0, sizeof times_seen);
    require(kevy_map_scan(&pool, &map, &cursor, SIZE_MAX, see, NULL) == KEVY_OK && cursor == 0);
    for (size_t number = 0; number < FIELDS; number++) {
        struct kevy_bytes value;
        bool exists = kevy_map_get(&pool, &map, name_of(number), &value) == KEVY_OK;

        require(exists == (model[number].data != NULL) && times_seen[number] == exists);
        require(!exists || kevy_bytes_equal(value, model[number]));
    }
    require(kevy_map_screen(&pool, &map, NULL) == KEVY_OK);
}

static void rebuild_from_labels(void)
{
    struct kevy_map restored = { .container = map.container };
    struct kevy_buffer saved = { 0 };

    kevy_map_kind.save(&map.container, &saved);
    struct kevy_reader reader = kevy_reader_of(kevy_buffer_bytes(&saved));

    ck_assert_int_eq(kevy_map_kind.restore(&pool, &restored.container, &reader), KEVY_OK);
    kevy_buffer_free(&saved);
    kevy_map_kind.finish(&pool, &map.container);
    map = restored;
}

static void close_map(void)
{
    kevy_map_kind.finish(&pool, &map.container);
    kevy_pieces_dispose(&pool, map.container.pieces);
}

START_TEST(a_map_matches_a_model_as_it_grows_and_shrinks)
{
    static const size_t percents_full[] = { 95, 50, 2, 80 };
    uint64_t random = (uint64_t)_i;

    pool.seed = random;
    for (size_t phase = 0; phase < KEVY_COUNT_OF(percents_full); phase++) {
        for (int step = 0; step < 4 * FIELDS; step++)
            change_at_random(&random, 0, percents_full[phase]);
        compare_all();
        rebuild_from_labels();
    }
    size_t bytes_when_full = kevy_heap_used_bytes(pool.heap);

    for (size_t number = 0; number < FIELDS; number++)
        delete_field(number);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), bytes_when_full / 10);
    close_map();
}
END_TEST

START_TEST(a_scan_across_splits_sees_each_lasting_field_once_in_small_pages)
{
    enum { LASTING = 100 };
    uint64_t random = (uint64_t)_i;
    uint64_t cursor = 0;
    size_t pages = 0;

    pool.seed = random;
    for (size_t number = 0; number < LASTING; number++)
        set_field(number, KEVY_BYTES("v"));
    do {
        require(kevy_map_scan(&pool, &map, &cursor, 10, see, NULL) == KEVY_OK);
        for (int step = 0; step < 50; step++)
            change_at_random(&random, LASTING, 80);
        pages++;
    } while (cursor != 0);
    for (size_t number = 0; number < FIELDS; number++)
        require(times_seen[number] == 1 || (number >= LASTING && times_seen[number] == 0));
    ck_assert_uint_ge(map.depth, 4);
    ck_assert_uint_gt(pages, 50);
    close_map();
}
END_TEST

/* The bounds lie more than six deviations from the mean. */
static void assert_picks_are_fair(uint64_t *random)
{
    enum { PICKS_PER_FIELD = 400 };
    struct kevy_bytes name;
    struct kevy_bytes value;

    memset(times_seen, 0, sizeof times_seen);
    for (size_t pick = 0; pick < PICKS_PER_FIELD * map.container.size; pick++) {
        require(kevy_map_pick(&pool, &map, random, &name, &value) == KEVY_OK);
        see(NULL, name, value);
    }
    for (size_t number = 0; number < FIELDS; number++)
        require(model[number].data == NULL || abs((int)times_seen[number] - PICKS_PER_FIELD) < 130);
}

START_TEST(picks_are_fair_among_uneven_and_nearly_empty_buckets)
{
    uint64_t random = (uint64_t)_i;

    pool.seed = random;
    for (size_t number = 0; number < 400; number++)
        set_field(number, random_bytes(&random, number % 3 == 0 ? 1500 : 5));
    assert_picks_are_fair(&random);
    for (size_t number = 12; number < 400; number++)
        delete_field(number);
    assert_picks_are_fair(&random);
    close_map();
}
END_TEST

static struct kevy_bytes member_of(size_t number, char room[32])
{
    return (struct kevy_bytes){ room, (size_t)sprintf(room, "member:%06zu", number) };
}

static void note_name(void *name_out, struct kevy_bytes name, struct kevy_bytes value)
{
    (void)value;
    *(struct kevy_bytes *)name_out = name;
}

/* Takes the member that a scan finds first, or a random one. */
static void drain_one(uint64_t *random, bool in_order)
{
    struct kevy_bytes name;
    struct kevy_bytes value;
    uint64_t cursor = 0;

    if (in_order)
        require(kevy_map_scan(&pool, &map, &cursor, 1, note_name, &name) == KEVY_OK);
    else
        require(kevy_map_pick(&pool, &map, random, &name, &value) == KEVY_OK);
    require(kevy_map_delete(&pool, &map, name) == KEVY_OK);
}

START_TEST(a_map_of_bare_names_is_lean_however_far_it_is_drained)
{
    enum { MEMBERS = 100000 };
    uint64_t random = (uint64_t)_i;
    char room[32];

    for (size_t number = 0; number < MEMBERS; number++)
        require(kevy_map_set(&pool, &map, member_of(number, room), KEVY_BYTES("")) == KEVY_OK);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), 24 * MEMBERS);
    while (map.container.size > 3) {
        drain_one(&random, _i == 0);
        require(kevy_heap_used_bytes(pool.heap) < 50 * map.container.size + 4096);
        require(map.container.pieces.count < map.container.size / 64 + 16);
    }
    ck_assert_uint_eq(map.container.pieces.count, 1);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), 512);
    close_map();
}
END_TEST

void add_map_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_map_of_bare_names_is_lean_however_far_it_is_drained, 0, 2);
    tcase_add_loop_test(tests, a_map_matches_a_model_as_it_grows_and_shrinks, 0, SEEDS);
    tcase_add_loop_test(tests, a_scan_across_splits_sees_each_lasting_field_once_in_small_pages, 0,
                        SEEDS);
    tcase_add_loop_test(tests, picks_are_fair_among_uneven_and_nearly_empty_buckets, 0, SEEDS);
}
