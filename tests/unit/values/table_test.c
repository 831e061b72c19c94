#include "tests/unit/values/values_test.h"

static struct kevy_table table;
static struct kevy_entry *model[NAME_COUNT];

static uint64_t hash_of(size_t number)
{
    return kevy_xxh3(name_of(number), table.seed);
}

static uint64_t flags_of(size_t number)
{
    return number & KEVY_SLOT_FLAGS;
}

static struct kevy_spot find(size_t number)
{
    struct kevy_spot spot;

    require(kevy_table_find(&table, hash_of(number), name_of(number), &spot) == model[number]);
    require(model[number] == NULL || (*spot.slot & KEVY_SLOT_FLAGS) == flags_of(number));
    return spot;
}

static void insert_at(size_t number, struct kevy_spot *spot)
{
    struct kevy_entry_parts parts = { .key = name_of(number), .value = KEVY_BYTES("") };

    model[number] = kevy_entry_replace(pool.heap, NULL, &parts);
    require(kevy_table_insert(&table, hash_of(number), model[number], spot) == KEVY_OK);
    require(kevy_slot_entry(*spot->slot) == model[number]);
    *spot->slot |= flags_of(number);
}

/* One that is there and wanted is put back at the spot that its removal gives. */
static void set_presence(size_t number, bool is_wanted)
{
    struct kevy_spot spot = find(number);

    if (model[number] != NULL) {
        kevy_table_remove(&table, &spot);
        kevy_entry_release(pool.heap, model[number]);
        model[number] = NULL;
    }
    if (is_wanted)
        insert_at(number, &spot);
}

static void set_all(bool is_wanted)
{
    for (size_t number = 0; number < NAME_COUNT; number++)
        set_presence(number, is_wanted);
}

/* Counts about `limit` entries from `place`, in whole tags, and returns where to go on. */
static uint64_t walk(uint64_t place, size_t limit, unsigned *times_seen)
{
    struct kevy_stretch stretch = kevy_table_stretch(&table, place);

    for (const uint64_t *slot = stretch.slot; slot < stretch.end; slot++) {
        if (*slot == 0)
            continue;
        require(kevy_stretch_place(&stretch, *slot) >= place);
        if (limit == 0 && kevy_stretch_place(&stretch, *slot) > place)
            return kevy_stretch_place(&stretch, *slot);
        place = kevy_stretch_place(&stretch, *slot);
        times_seen[number_of(kevy_entry_key(kevy_slot_entry(*slot)))]++;
        limit -= limit > 0;
    }
    return stretch.page_end;
}

static void compare_all(void)
{
    unsigned times_seen[NAME_COUNT] = { 0 };

    for (uint64_t place = 0; place < KEVY_PLACE_END;)
        place = walk(place, SIZE_MAX, times_seen);
    for (size_t number = 0; number < NAME_COUNT; number++) {
        find(number);
        require(times_seen[number] == (model[number] != NULL));
    }
}

START_TEST(a_table_matches_a_model_as_it_grows_and_shrinks)
{
    static const size_t percents_full[] = { 2, 95, 40, 1, 70 };
    uint64_t random = (uint64_t)_i;

    ck_assert_int_eq(kevy_table_open(&table, pool.heap, random), KEVY_OK);
    for (size_t phase = 0; phase < KEVY_COUNT_OF(percents_full); phase++) {
        for (int step = 0; step < 3 * NAME_COUNT; step++) {
            bool is_wanted = random_below(&random, 100) < percents_full[phase];

            set_presence(random_below(&random, NAME_COUNT), is_wanted);
        }
        compare_all();
    }
    ck_assert_uint_ge(table.depth, 4);
    set_all(false);
    ck_assert_uint_lt(kevy_heap_used_bytes(pool.heap), NAME_COUNT * sizeof(uint64_t) / 4);
    close_table(&table);
}
END_TEST

START_TEST(a_resumed_walk_sees_each_lasting_entry_once)
{
    enum { LASTING = 500 };
    unsigned times_seen[NAME_COUNT] = { 0 };
    uint64_t random = (uint64_t)_i;

    ck_assert_int_eq(kevy_table_open(&table, pool.heap, random), KEVY_OK);
    for (size_t number = 0; number < LASTING; number++)
        set_presence(number, true);
    for (uint64_t place = 0; place < KEVY_PLACE_END;) {
        place = walk(place, 1 + random_below(&random, 20), times_seen);
        for (int step = 0; step < 200; step++)
            set_presence(LASTING + random_below(&random, NAME_COUNT - LASTING),
                         place < KEVY_PLACE_END / 2);
    }
    for (size_t number = 0; number < NAME_COUNT; number++)
        require(times_seen[number] == 1 || (number >= LASTING && times_seen[number] == 0));
    set_all(false);
    close_table(&table);
}
END_TEST

/* They overflow the slots after the last home, and leave one half of each split empty. */
START_TEST(hashes_that_crowd_at_one_end_all_fit)
{
    uint64_t end = _i == 0 ? 0 : 7;

    ck_assert_int_eq(kevy_table_open(&table, pool.heap, 1), KEVY_OK);
    for (size_t number = 0; number < NAME_COUNT; number++)
        set_presence(number, kevy_hash_prefix(hash_of(number), 3) == end);
    compare_all();
    set_all(false);
    close_table(&table);
}
END_TEST

void add_table_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_table_matches_a_model_as_it_grows_and_shrinks, 0, SEEDS);
    tcase_add_loop_test(tests, a_resumed_walk_sees_each_lasting_entry_once, 0, SEEDS);
    tcase_add_loop_test(tests, hashes_that_crowd_at_one_end_all_fit, 0, 2);
}
