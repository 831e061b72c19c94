#include "commands/deadline.h"
#include "keyspace/key.h"
#include "tests/unit/main.h"

static struct kevy_call call = { .now_ms = 10000 };

static int64_t parsed(const char *option, const char *time)
{
    enum kevy_time_form form = kevy_time_form_of(kevy_bytes_of(option));
    int64_t deadline_ms;

    ck_assert_int_eq(kevy_deadline_parse(&call, kevy_bytes_of(time), form, &deadline_ms), KEVY_OK);
    return deadline_ms;
}

START_TEST(each_form_has_its_unit_and_origin)
{
    ck_assert_int_eq(parsed("ex", "3"), 13000);
    ck_assert_int_eq(parsed("PX", "-3"), 9997);
    ck_assert_int_eq(parsed("ExAt", "3"), 3000);
    ck_assert_int_eq(parsed("PXAT", "3"), 3);
}
END_TEST

START_TEST(seconds_are_rounded_to_the_nearest)
{
    ck_assert_int_eq(kevy_deadline_express(&call, 11499, KEVY_TIME_EX), 1);
    ck_assert_int_eq(kevy_deadline_express(&call, 11500, KEVY_TIME_EX), 2);
    ck_assert_int_eq(kevy_deadline_express(&call, 11499, KEVY_TIME_PX), 1499);
    ck_assert_int_eq(kevy_deadline_express(&call, 10000, KEVY_TIME_PX), 0);
    ck_assert_int_eq(kevy_deadline_express(&call, INT64_MAX, KEVY_TIME_EXAT), INT64_MAX / 1000 + 1);
}
END_TEST

START_TEST(a_new_deadline_of_this_very_millisecond_is_due)
{
    ck_assert(kevy_deadline_is_due(&call, 10000));
    ck_assert(!kevy_deadline_is_due(&call, 10001));
}
END_TEST

START_TEST(no_deadline_is_later_than_any_and_an_equal_one_is_neither)
{
    ck_assert(kevy_deadline_may_change(KEVY_DEADLINE_LT, KEVY_NO_DEADLINE, INT64_MAX));
    ck_assert(!kevy_deadline_may_change(KEVY_DEADLINE_GT, KEVY_NO_DEADLINE, INT64_MAX));
    ck_assert(!kevy_deadline_may_change(KEVY_DEADLINE_LT | KEVY_DEADLINE_XX, KEVY_NO_DEADLINE, 5));
    ck_assert(!kevy_deadline_may_change(KEVY_DEADLINE_GT, 5, 5));
    ck_assert(!kevy_deadline_may_change(KEVY_DEADLINE_LT, 5, 5));
    ck_assert(kevy_deadline_may_change(KEVY_DEADLINE_GT | KEVY_DEADLINE_XX, 5, 6));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_form_has_its_unit_and_origin);
    tcase_add_test(tests, seconds_are_rounded_to_the_nearest);
    tcase_add_test(tests, a_new_deadline_of_this_very_millisecond_is_due);
    tcase_add_test(tests, no_deadline_is_later_than_any_and_an_equal_one_is_neither);
}
