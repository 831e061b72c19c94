#include "cli/migrate/repeats.h"

#include "cli/migrate/link.h"
#include "tests/unit/main.h"

static struct cli_reply page_of(struct repeats *repeats, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_buffer wire = { 0 };
    struct cli_reply page;
    struct kevy_error error;

    kevy_put_request(&wire, argv, argc);
    FILE *stream = fmemopen(wire.data, wire.len, "r");

    ck_assert_int_eq(cli_reply_read(stream, &page, &error), KEVY_OK);
    fclose(stream);
    kevy_buffer_free(&wire);
    repeats_drop(repeats, &page, 2);
    return page;
}

START_TEST(a_name_from_the_last_page_goes_with_its_value)
{
    struct repeats repeats = { 0 };
    struct cli_reply first = page_of(&repeats, WORDS(WORD("a"), WORD("b"), WORD("b"), WORD("a")));
    struct cli_reply second = page_of(&repeats, WORDS(WORD("b"), WORD("a"), WORD("c"), WORD("a")));

    ck_assert_uint_eq(first.count, 4);
    ck_assert_uint_eq(second.count, 2);
    ck_assert_str_eq(second.elements[0].text.data, "c");
    ck_assert_str_eq(second.elements[1].text.data, "a");
    cli_reply_free(&first);
    cli_reply_free(&second);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_name_from_the_last_page_goes_with_its_value);
}
