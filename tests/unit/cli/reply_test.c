/* Replies from the wire to each printed form. */
#include <stdlib.h>

#include "base/buffer.h"
#include "cli/print.h"
#include "tests/unit/main.h"

static enum kevy_status read_reply(struct kevy_bytes wire, struct cli_reply *reply_out)
{
    FILE *stream = fmemopen((void *)wire.data, wire.len, "r");
    struct kevy_error error;
    enum kevy_status status = cli_reply_read(stream, reply_out, &error);

    fclose(stream);
    return status;
}

static void check_form(const struct cli_reply *reply, cli_printer *print, const char *expected)
{
    char *text;
    size_t len;
    FILE *out = open_memstream(&text, &len);

    print(reply, out);
    fclose(out);
    ck_assert_str_eq(text, expected);
    free(text);
}

static const struct {
    const char *wire;
    const char *annotated;
    const char *raw;
    const char *json;
} examples[] = {
    { "+OK\r\n", "OK\n", "OK\n", "\"OK\"\n" },
    { ":-5\r\n", "(integer) -5\n", "-5\n", "-5\n" },
    { "$-1\r\n", "(nil)\n", "\n", "null\n" },
    { "*-1\r\n", "(nil)\n", "\n", "null\n" },
    { "_\r\n", "(nil)\n", "\n", "null\n" },
    { "$0\r\n\r\n", "\"\"\n", "\n", "\"\"\n" },
    { "*0\r\n", "(empty array)\n", "", "[]\n" },
    { "%0\r\n", "(empty hash)\n", "", "{}\n" },
    { "-ERR no\r\n", "(error) ERR no\n", "(error) ERR no\n", "{\"error\":\"ERR no\"}\n" },
    { "!3\r\nERR\r\n", "(error) ERR\n", "(error) ERR\n", "{\"error\":\"ERR\"}\n" },
    { "$7\r\n\"\\\r\n\x1b\xc3\xa9\r\n", "\"\\\"\\\\\\r\\n\\x1b\xc3\xa9\"\n",
      "\"\\\r\n\x1b\xc3\xa9\n", "\"\\\"\\\\\\u000d\\n\\u001b\xc3\xa9\"\n" },
    { "$4\r\n\xc2\x9b\xff\xc3\r\n", "\"\\xc2\\x9b\\xff\\xc3\"\n", "\xc2\x9b\xff\xc3\n",
      "{\"hex\":\"c29bffc3\"}\n" },
    { "=9\r\ntxt:a\r\nb\n\r\n", "a\nb\n", "a\r\nb\n\n", "\"a\\u000d\\nb\\n\"\n" },
    { "~4\r\n,1.5\r\n,-inf\r\n#t\r\n(12\r\n",
      "1~ (double) 1.5\n2~ (double) -inf\n3~ (true)\n4~ (big number) 12\n", "1.5\n-inf\n1\n12\n",
      "[1.5,\"-inf\",true,12]\n" },
    { "*2\r\n*2\r\n*2\r\n+a\r\n+b\r\n*0\r\n+c\r\n",
      "1) 1) 1) a\n      2) b\n   2) (empty array)\n2) c\n", "a\nb\nc\n",
      "[[[\"a\",\"b\"],[]],\"c\"]\n" },
    { "%2\r\n+a\r\n:1\r\n+b\r\n*2\r\n+c\r\n+d\r\n",
      "1# a => (integer) 1\n2# b =>\n   1) c\n   2) d\n", "a\n1\nb\nc\nd\n",
      "{\"a\":1,\"b\":[\"c\",\"d\"]}\n" },
    { "%1\r\n:1\r\n#f\r\n", "1# (integer) 1 => (false)\n", "1\n0\n", "[1,false]\n" },
    { "|1\r\n+ttl\r\n:1\r\n+OK\r\n", "OK\n", "OK\n", "\"OK\"\n" },
};

START_TEST(a_reply_prints_in_each_form)
{
    struct cli_reply reply;

    ck_assert_int_eq(read_reply(kevy_bytes_of(examples[_i].wire), &reply), KEVY_OK);
    check_form(&reply, cli_print_annotated, examples[_i].annotated);
    check_form(&reply, cli_print_raw, examples[_i].raw);
    check_form(&reply, cli_print_json, examples[_i].json);
    cli_reply_free(&reply);
}
END_TEST

START_TEST(part_of_a_reply_is_never_taken_for_all_of_it)
{
    struct kevy_bytes wire = kevy_bytes_of(examples[_i].wire);
    struct cli_reply reply;

    while (--wire.len > 0)
        ck_assert_int_eq(read_reply(wire, &reply), KEVY_NOT_FOUND);
}
END_TEST

static const char *const malformed[] = {
    "HTTP/1.1 400\r\n",         "+OK\n", "$-2\r\n", "*x\r\n", "$1\r\nab\r\n", "=2\r\nab\r\n",
    "$9223372036854775807\r\n",
};

START_TEST(a_malformed_reply_is_refused)
{
    struct cli_reply reply;

    ck_assert_int_eq(read_reply(kevy_bytes_of(malformed[_i]), &reply), KEVY_CORRUPT);
}
END_TEST

START_TEST(a_huge_count_or_depth_does_no_harm)
{
    struct kevy_buffer wire = { 0 };
    struct cli_reply reply;

    ck_assert_int_eq(read_reply(KEVY_BYTES("%9223372036854775807\r\n"), &reply), KEVY_NOT_FOUND);
    for (int i = 0; i < 100000; i++)
        kevy_buffer_append(&wire, KEVY_BYTES("*1\r\n"));
    ck_assert_int_eq(read_reply(kevy_buffer_bytes(&wire), &reply), KEVY_TOO_BIG);
    kevy_buffer_free(&wire);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_reply_prints_in_each_form, 0, KEVY_COUNT_OF(examples));
    tcase_add_loop_test(tests, part_of_a_reply_is_never_taken_for_all_of_it, 0,
                        KEVY_COUNT_OF(examples));
    tcase_add_loop_test(tests, a_malformed_reply_is_refused, 0, KEVY_COUNT_OF(malformed));
    tcase_add_test(tests, a_huge_count_or_depth_does_no_harm);
}
