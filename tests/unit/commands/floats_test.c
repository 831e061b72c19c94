#include <float.h>

#include "commands/floats.h"
#include "tests/unit/main.h"

static char room[KEVY_FLOAT_TEXT_MAX];

START_TEST(a_float_is_written_without_exponent_or_spare_zeros)
{
    ck_assert_bytes_eq(kevy_format_float(room, 0.1L + 0.2L), "0.3");
    ck_assert_bytes_eq(kevy_format_float(room, 5e3L), "5000");
    ck_assert_bytes_eq(kevy_format_float(room, -1e-17L), "-0.00000000000000001");
    ck_assert_bytes_eq(kevy_format_float(room, -1e-30L), "0");
}
END_TEST

START_TEST(the_longest_float_reads_back)
{
    long double number;

    ck_assert_int_eq(kevy_float_of(kevy_format_float(room, -LDBL_MAX), &number), KEVY_OK);
    ck_assert(number == -LDBL_MAX);
}
END_TEST

START_TEST(only_a_whole_number_in_range_is_a_float)
{
    const struct kevy_bytes wrong[] = {
        KEVY_BYTES(""),
        KEVY_BYTES(" 1"),
        KEVY_BYTES("1 "),
        KEVY_BYTES("1\0"),
        KEVY_BYTES("nan"),
        KEVY_BYTES("1e"),
        KEVY_BYTES("1e5000"),
        KEVY_BYTES("1e-5000"),
        { memset(room, '0', sizeof room), sizeof room },
    };
    long double number;

    for (size_t i = 0; i < KEVY_COUNT_OF(wrong); i++)
        ck_assert_msg(kevy_float_of(wrong[i], &number) == KEVY_NOT_FLOAT, "case %zu", i);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_float_is_written_without_exponent_or_spare_zeros);
    tcase_add_test(tests, the_longest_float_reads_back);
    tcase_add_test(tests, only_a_whole_number_in_range_is_a_float);
}
