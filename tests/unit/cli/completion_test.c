#include <stdlib.h>

#include "cli/completion.h"
#include "tests/unit/main.h"

static const char *const commands[] = { "config|set", "getrange", "config", "config|get", "get" };

static const struct {
    const char *typed;
    const char *addition;
    const char *listing;
} examples[] = {
    { "co", "nfig ", "" },
    { " CO", "NFIG ", "" },
    { "g", "et", "" },
    { "get", "", "\nget  getrange  \n" },
    { "", "", "\nconfig  get  getrange  \n" },
    { "CONFIG  s", "ET ", "" },
    { "config ", "", "\nget  set  \n" },
    { "get g", "", "" },
    { "x", "", "" },
};

START_TEST(a_name_is_completed_as_far_as_it_is_certain)
{
    struct cli_reply elements[KEVY_COUNT_OF(commands)];
    struct cli_reply names = { .type = CLI_ARRAY, .elements = elements };
    struct kevy_buffer addition = { 0 };
    char *listing;
    size_t listing_len;
    FILE *out = open_memstream(&listing, &listing_len);

    for (; names.count < KEVY_COUNT_OF(commands); names.count++)
        elements[names.count].text = kevy_bytes_of(commands[names.count]);
    bool listed = cli_complete(&names, kevy_bytes_of(examples[_i].typed), &addition, out);

    fclose(out);
    ck_assert_str_eq(kevy_buffer_bytes(&addition).data, examples[_i].addition);
    ck_assert_str_eq(listing, examples[_i].listing);
    ck_assert(listed == (listing_len > 0));
    kevy_buffer_free(&addition);
    free(listing);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_name_is_completed_as_far_as_it_is_certain, 0,
                        KEVY_COUNT_OF(examples));
}
