#include "values/screen.h"

#include "tests/unit/values/values_test.h"

enum { RECORDS_MAX = 12000, KEY_BYTES = 3, KEYS = 1 << 16, COMMON_BYTES_MAX = 5000 };

/* A record is `common_bytes` zeros, a key and a tail. A sequence has only the tails. */
struct modelled {
    uint32_t key;
    struct kevy_bytes tail;
};

static struct kevy_tree tree;
static bool is_sorted;
static size_t common_bytes;
static uint64_t random_state;
static struct model {
    size_t count;
    struct modelled records[RECORDS_MAX];
} model;

static size_t draw_below(size_t bound)
{
    return random_below(&random_state, bound);
}

static struct kevy_tree_record record_of(struct modelled record)
{
    static char head[COMMON_BYTES_MAX + KEY_BYTES];

    for (size_t i = 0; i < KEY_BYTES; i++)
        head[common_bytes + i] = (char)(record.key >> 8 * (KEY_BYTES - 1 - i));
    return (struct kevy_tree_record){ { head, is_sorted ? common_bytes + KEY_BYTES : 0 },
                                      record.tail };
}

static struct kevy_tree_record key_of(uint32_t key)
{
    return record_of((struct modelled){ .key = key });
}

static void require_record(struct kevy_bytes found, size_t rank)
{
    struct kevy_tree_record record = record_of(model.records[rank]);

    require(found.len == record.head.len + record.tail.len);
    require(memcmp(found.data, record.head.data, record.head.len) == 0);
    require(kevy_bytes_equal(kevy_bytes_after(found, record.head.len), record.tail));
}

static size_t rank_of(uint32_t key)
{
    size_t low = 0;

    for (size_t high = model.count; low < high;) {
        size_t middle = (low + high) / 2;

        if (model.records[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_key(uint32_t key)
{
    return rank_of(key) < model.count && model.records[rank_of(key)].key == key;
}

/* Many have one length; some are too long for a small leaf, or for any. */
static struct kevy_bytes draw_tail(void)
{
    size_t lengths[] = { 20, draw_below(4), draw_below(300), draw_below(5000),
                         draw_below(5 * KEVY_PIECE_BYTES) };

    return random_bytes(&random_state, lengths[draw_below(draw_below(20) == 0 ? 5 : 3)]);
}

/* Below `bound`, and often at either end. */
static size_t draw_rank(size_t bound)
{
    size_t ranks[] = { 0, bound - 1, draw_below(bound), draw_below(bound) };

    return ranks[draw_below(KEVY_COUNT_OF(ranks))];
}

static void insert_one(void)
{
    struct modelled record = { (uint32_t)draw_below(KEYS), draw_tail() };
    size_t rank = is_sorted ? rank_of(record.key) : draw_rank(model.count + 1);

    if (model.count == RECORDS_MAX || (is_sorted && has_key(record.key)))
        return;
    require((is_sorted ? kevy_tree_insert(&pool, &tree, record_of(record))
                       : kevy_tree_insert_at(&pool, &tree, rank, record_of(record))) == KEVY_OK);
    memmove(model.records + rank + 1, model.records + rank, (model.count++ - rank) * sizeof record);
    model.records[rank] = record;
}

static void remove_some(void)
{
    size_t rank = draw_rank(model.count);
    size_t count = draw_below(500) == 0 ? draw_below(kevy_min(model.count - rank, 300) + 1) : 1;

    if (is_sorted && count == 1) {
        require(kevy_tree_remove(&pool, &tree, key_of(model.records[rank].key)) == KEVY_OK);
        require(kevy_tree_remove(&pool, &tree, key_of(model.records[rank].key)) == KEVY_NOT_FOUND);
    } else {
        require(kevy_tree_remove_range(&pool, &tree, rank, count) == KEVY_OK);
    }
    model.count -= count;
    memmove(model.records + rank, model.records + rank + count,
            (model.count - rank) * sizeof *model.records);
}

static void replace_one(void)
{
    size_t rank = draw_rank(model.count);

    model.records[rank].tail = draw_tail();
    require(kevy_tree_replace_at(&pool, &tree, rank, record_of(model.records[rank])) == KEVY_OK);
}

static void look_around(void)
{
    uint32_t key = (uint32_t)draw_below(KEYS);
    size_t rank = is_sorted ? rank_of(key) : draw_rank(model.count + 1);
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    require((is_sorted ? kevy_tree_seek(&pool, &tree, key_of(key), &cursor)
                       : kevy_tree_go_to(&pool, &tree, rank, &cursor)) == KEVY_OK);
    for (int step = 0; step < 4; step++) {
        require(cursor.rank == rank);
        if (draw_below(2) == 0 && kevy_tree_next(&cursor, &record) == KEVY_OK)
            require_record(record, rank++);
        else if (kevy_tree_previous(&cursor, &record) == KEVY_OK)
            require_record(record, --rank);
    }
}

static void change_at_random(size_t steps, size_t percent_inserts)
{
    for (size_t step = 0; step < steps; step++) {
        if (model.count > 0 && draw_below(5) == 0)
            replace_one();
        else if (model.count == 0 || draw_below(100) < percent_inserts)
            insert_one();
        else
            remove_some();
        require(tree.container.size == model.count);
        look_around();
    }
}

static void compare_all(void)
{
    struct kevy_tree_cursor cursor;
    struct kevy_tree_cursor sought;
    struct kevy_bytes record;

    require(kevy_tree_go_to(&pool, &tree, 0, &cursor) == KEVY_OK);
    while (kevy_tree_next(&cursor, &record) == KEVY_OK) {
        require_record(record, cursor.rank - 1);
        if (!is_sorted)
            continue;
        require(kevy_tree_seek(&pool, &tree, (struct kevy_tree_record){ .tail = record },
                               &sought) == KEVY_OK);
        require(sought.rank == cursor.rank - 1);
    }
    require(cursor.rank == model.count);
    while (kevy_tree_previous(&cursor, &record) == KEVY_OK)
        require_record(record, cursor.rank);
    require(cursor.rank == 0);
    require(kevy_tree_screen(&pool, &tree, is_sorted, NULL) == KEVY_OK);
}

static void close_tree(void)
{
    kevy_tree_kind.finish(&pool, &tree.container);
    kevy_pieces_dispose(&pool, tree.container.pieces);
    tree = (struct kevy_tree){ 0 };
}

static void save_tree(enum kevy_saving saving, struct kevy_buffer *out)
{
    require(kevy_pieces_save(&pool, &tree.container.pieces, saving, out) == KEVY_OK);
    kevy_tree_kind.save(&tree.container, out);
}

static enum kevy_status load_tree(struct kevy_bytes saved, uint64_t size)
{
    struct kevy_reader reader = kevy_reader_of(saved);

    close_tree();
    tree.container.size = size;
    KEVY_TRY(kevy_pieces_load(&pool, &tree.container.pieces, &reader));
    KEVY_TRY(kevy_tree_kind.restore(&pool, &tree.container, &reader));
    return kevy_reader_has_more(&reader) ? KEVY_INVALID : KEVY_OK;
}

static void save_and_load(void)
{
    struct kevy_buffer saved = { 0 };

    save_tree(KEVY_SELF_CONTAINED, &saved);
    ck_assert_int_eq(load_tree(kevy_buffer_bytes(&saved), model.count), KEVY_OK);
    kevy_buffer_free(&saved);
}

/* A sequence, and sorted trees whose records have nothing, some and much in common. */
static const size_t shapes[] = { 0, 0, 22, 40, COMMON_BYTES_MAX };

static void choose_shape(int round)
{
    random_state = (uint64_t)round;
    is_sorted = round % KEVY_COUNT_OF(shapes) != 0;
    common_bytes = shapes[round % KEVY_COUNT_OF(shapes)];
}

START_TEST(a_tree_matches_a_model_as_it_grows_and_shrinks)
{
    static const size_t percents_inserts[] = { 90, 50, 10, 45, 70 };

    choose_shape(_i);
    for (size_t phase = 0; phase < KEVY_COUNT_OF(percents_inserts); phase++) {
        change_at_random(RECORDS_MAX, percents_inserts[phase]);
        compare_all();
        save_and_load();
        compare_all();
    }
    require(kevy_tree_remove_range(&pool, &tree, 0, model.count) == KEVY_OK);
    model.count = 0;
    save_and_load();
    compare_all();
    close_tree();
}
END_TEST

START_TEST(an_undo_brings_every_record_back)
{
    static struct model before;
    struct kevy_journal journal = { .serial = 1 };

    choose_shape(_i);
    for (int block = 0; block < 12; block++) {
        before = model;
        pool.journal = &journal;
        change_at_random(draw_below(2000), draw_below(100));
        pool.journal = NULL;
        ck_assert_int_eq(kevy_journal_revert(&journal, &pool), KEVY_OK);
        kevy_journal_clear(&journal);
        model = before;
        compare_all();
        change_at_random(300, 80);
    }
    kevy_journal_free(&journal);
    close_tree();
}
END_TEST

static uint64_t digest_of_lent_pieces(void)
{
    uint64_t digest = 0;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&pool.lent, struct kevy_lent_piece); i++)
        digest = kevy_xxh3(KEVY_ITEMS(&pool.lent, struct kevy_lent_piece)[i].bytes, digest);
    return digest;
}

START_TEST(leaves_stay_as_they_are_while_a_checkpoint_has_them)
{
    struct kevy_buffer saved = { 0 };

    choose_shape(_i);
    change_at_random(2000, 90);
    save_tree(KEVY_FOR_CHECKPOINT, &saved);
    uint64_t digest = digest_of_lent_pieces();

    change_at_random(4000, 40);
    compare_all();
    ck_assert_uint_ne(digest, 0);
    ck_assert_uint_eq(digest_of_lent_pieces(), digest);
    kevy_buffer_free(&saved);
    close_tree();
}
END_TEST

START_TEST(a_saved_tree_that_is_cut_short_or_miscounted_is_refused)
{
    struct kevy_buffer saved = { 0 };

    choose_shape(_i);
    change_at_random(500, 100);
    save_tree(KEVY_SELF_CONTAINED, &saved);
    ck_assert_int_eq(load_tree(kevy_buffer_bytes(&saved), model.count + 1), KEVY_CORRUPT);
    for (size_t cut = 1; cut < 30; cut++) {
        struct kevy_bytes part = { saved.data, saved.len - cut };

        ck_assert_int_eq(load_tree(part, model.count), KEVY_CORRUPT);
    }
    kevy_buffer_free(&saved);
    close_tree();
}
END_TEST

enum filling { APPENDED, PREPENDED, ASCENDING, DESCENDING, FILLINGS };

static void fill(enum filling filling, uint32_t count, size_t record_bytes)
{
    is_sorted = filling >= ASCENDING;
    for (uint32_t i = 0; i < count; i++) {
        struct kevy_bytes tail = random_bytes(&random_state, record_bytes - is_sorted * KEY_BYTES);
        struct kevy_tree_record record =
            record_of((struct modelled){ filling == ASCENDING ? i : count - i, tail });

        require((is_sorted ? kevy_tree_insert(&pool, &tree, record)
                           : kevy_tree_insert_at(&pool, &tree, filling == APPENDED ? i : 0,
                                                 record)) == KEVY_OK);
    }
}

START_TEST(memory_follows_the_records)
{
    enum { COUNT = 100000, RECORD_BYTES = 32, KEPT = COUNT / 100 };

    fill((enum filling)_i, 3, RECORD_BYTES);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), 256);
    close_tree();
    fill((enum filling)_i, COUNT, RECORD_BYTES);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), COUNT * (RECORD_BYTES + 5));
    while (tree.container.size > KEPT)
        require(kevy_tree_remove_range(&pool, &tree, draw_below(tree.container.size), 1) ==
                KEVY_OK);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), KEPT * RECORD_BYTES * 4);
    close_tree();
}
END_TEST

START_TEST(large_leaves_are_searched_like_small_ones)
{
    enum { COUNT = 100000, RECORD_BYTES = 110 };
    uint64_t rank;

    fill(ASCENDING, COUNT, RECORD_BYTES);
    ck_assert_uint_gt(tree.container.pieces.items[tree.container.pieces.count - 2].size,
                      KEVY_SMALL_LEAF_BYTES);
    for (uint32_t key = 0; key <= COUNT; key++) {
        require(kevy_tree_rank(&pool, &tree, key_of(key), &rank) == KEVY_OK);
        require(rank == key);
    }
    close_tree();
}
END_TEST

void add_tree_tests(TCase *tests)
{
    enum { SHAPES = KEVY_COUNT_OF(shapes) };

    tcase_add_loop_test(tests, a_tree_matches_a_model_as_it_grows_and_shrinks, 0, SHAPES + 1);
    tcase_add_loop_test(tests, an_undo_brings_every_record_back, 0, SHAPES);
    tcase_add_loop_test(tests, leaves_stay_as_they_are_while_a_checkpoint_has_them, 0, SHAPES);
    tcase_add_loop_test(tests, a_saved_tree_that_is_cut_short_or_miscounted_is_refused, 0, 2);
    tcase_add_loop_test(tests, memory_follows_the_records, 0, FILLINGS);
    tcase_add_test(tests, large_leaves_are_searched_like_small_ones);
}
