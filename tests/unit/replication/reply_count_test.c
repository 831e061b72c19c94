#include "replication/reply_count.h"
#include "tests/unit/main.h"

static const char *const replies[] = {
    "+OK\r\n",
    ":-1\r\n",
    "$-1\r\n",
    "$0\r\n\r\n",
    "$8\r\n\r\n-ERR\r\n\r\n",
    "*0\r\n",
    "*-1\r\n",
    "*3\r\n:1\r\n*2\r\n$1\r\n*\r\n*0\r\n+OK\r\n",
};

START_TEST(a_reply_counts_with_its_last_byte)
{
    struct kevy_reply_count count = { 0 };
    struct kevy_buffer input = { 0 };
    struct kevy_error error;

    for (size_t i = 0; i < KEVY_COUNT_OF(replies); i++) {
        for (const char *at = replies[i]; *at != '\0'; at++) {
            kevy_buffer_put(&input, at, 1);
            ck_assert_int_eq(kevy_reply_count_take(&count, &input, &error), KEVY_OK);
            ck_assert_uint_eq(count.replies, i + (at[1] == '\0'));
        }
    }
    ck_assert_uint_eq(input.len, 0);
    kevy_buffer_free(&input);
}
END_TEST

START_TEST(an_error_inside_a_transaction_is_found)
{
    struct kevy_reply_count count = { 0 };
    struct kevy_buffer input = { 0 };
    struct kevy_error error;

    kevy_buffer_append(&input, KEVY_BYTES("+OK\r\n*2\r\n:1\r\n-WRONGTYPE no list\r\n+OK\r\n"));
    ck_assert_int_eq(kevy_reply_count_take(&count, &input, &error), KEVY_INVALID);
    ck_assert_str_eq(error.message, "WRONGTYPE no list");
    ck_assert_uint_eq(count.replies, 1);
    ck_assert_uint_eq(count.elements_left, 1);
    ck_assert(kevy_bytes_is(kevy_buffer_bytes(&input), "+OK\r\n"));
    kevy_buffer_free(&input);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_reply_counts_with_its_last_byte);
    tcase_add_test(tests, an_error_inside_a_transaction_is_found);
}
