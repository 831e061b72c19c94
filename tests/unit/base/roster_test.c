#include "base/codec.h"
#include "base/roster.h"
#include "tests/unit/base/names.h"
#include "tests/unit/base/seeded.h"

START_TEST(a_roster_keeps_each_name_once_in_the_order_of_arrival)
{
    static bool model[NAME_COUNT];
    static size_t arrivals[NAME_COUNT];
    uint64_t random = (uint64_t)_i;
    struct kevy_roster roster = { .seed = random };
    size_t count = 0;

    for (size_t step = 0; step < NAME_COUNT; step++) {
        size_t number = random_below(&random, 1 + step);

        require(kevy_roster_has(&roster, name_of(number)) == model[number]);
        require(kevy_roster_add(&roster, name_of(number)) != model[number]);
        if (!model[number])
            arrivals[count++] = number;
        model[number] = true;
    }
    struct kevy_reader names = kevy_reader_of(kevy_buffer_bytes(&roster.names));

    ck_assert_uint_eq(roster.count, count);
    for (size_t i = 0; i < count; i++)
        require(kevy_bytes_equal(kevy_read_blob(&names), name_of(arrivals[i])));
    ck_assert(!kevy_reader_has_more(&names));
    kevy_roster_free(&roster);
}
END_TEST

START_TEST(a_list_adds_the_names_that_are_new)
{
    struct kevy_roster roster = { .seed = 1 };
    struct kevy_buffer list = { 0 };

    for (size_t i = 0; i < NAME_COUNT; i++)
        kevy_put_blob(&list, name_of(i));
    kevy_roster_add(&roster, name_of(0));
    kevy_roster_expect(&roster, NAME_COUNT / 3);
    kevy_roster_add_all(&roster, kevy_buffer_bytes(&list));
    kevy_roster_add_all(&roster, kevy_buffer_bytes(&list));
    ck_assert_uint_eq(roster.count, NAME_COUNT);
    ck_assert(kevy_bytes_equal(kevy_buffer_bytes(&roster.names), kevy_buffer_bytes(&list)));
    kevy_roster_free(&roster);
    kevy_buffer_free(&list);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_list_adds_the_names_that_are_new);
    tcase_add_loop_test(tests, a_roster_keeps_each_name_once_in_the_order_of_arrival, 0, 3);
}
