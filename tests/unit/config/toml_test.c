#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/hash.h"
#include "config/toml.h"
#include "tests/unit/main.h"

static void write_value(const struct kevy_toml *value, struct kevy_buffer *out)
{
    bool is_table = value->type == KEVY_TOML_TABLE;

    if (value->type == KEVY_TOML_STRING) {
        kevy_buffer_printf(out, "<%.*s>", (int)value->string.len, value->string.data);
    } else if (value->type == KEVY_TOML_INTEGER) {
        kevy_buffer_printf(out, "%" PRId64, value->integer);
    } else if (value->type == KEVY_TOML_BOOLEAN) {
        kevy_buffer_printf(out, "%s", value->integer ? "true" : "false");
    } else {
        kevy_buffer_put(out, is_table ? "{" : "[", 1);
        for (const struct kevy_toml *child = value->first; child != NULL; child = child->next) {
            kevy_buffer_append(out, child->key);
            kevy_buffer_put(out, "=", is_table);
            write_value(child, out);
            kevy_buffer_put(out, " ", child->next != NULL);
        }
        kevy_buffer_put(out, is_table ? "}" : "]", 1);
    }
}

/* The tree in one line, or the error. */
static const char *outcome(struct kevy_bytes text)
{
    static struct kevy_error result;
    struct kevy_buffer out = { 0 };
    struct kevy_toml *root;

    if (kevy_toml_parse("f", text, &root, &result) != KEVY_OK)
        return result.message;
    write_value(root, &out);
    kevy_error_set(&result, KEVY_OK, "%.*s", (int)out.len, out.data);
    kevy_buffer_free(&out);
    kevy_toml_free(root);
    return result.message;
}

static const char *const valid[][2] = {
    { "", "{}" },
    { "\xef\xbb\xbf# caf\xc3\xa9\r\n\r\n[a] # x\r\n\tb=1\r\n", "{a={b=1}}" },
    { "a.b = 1\na . 'c.d' = true\n\"\" = false", "{a={b=1 c.d=true} =false}" },
    { "[a.b]\n[a]\nc = 1", "{a={b={} c=1}}" },
    { "a.b.c = 1\n[a.d]", "{a={b={c=1} d={}}}" },
    { "a = { b.c = 1, d = {} }", "{a={b={c=1} d={}}}" },
    { "a = [ # x\n 1,\n ['b'], [],\n]", "{a=[1 [<b>] []]}" },
    { "a = [+1_000, -0, 0xfF, 0o17, 0b11]", "{a=[1000 0 255 15 3]}" },
    { "a = -9223372036854775808", "{a=-9223372036854775808}" },
    { "a = \"#\\t\\\"\\\\\\u00e9\\U0001F600\"", "{a=<#\t\"\\\xc3\xa9\xf0\x9f\x98\x80>}" },
    { "a = 'C:\\new'\nb = ''", "{a=<C:\\new> b=<>}" },
    { "a = \"\"\"\r\nx\r\ny \\ \n\n  z\"\"\"\"", "{a=<x\ny z\">}" },
    { "a = '''\n\\n'' '''''", "{a=<\\n'' ''>}" },
};

static const char *const invalid[][2] = {
    { "a = 1\n'a' = 2", "f:2: this key already has a value" },
    { "a = 1\na.b = 2", "f:2: this key already has a value" },
    { "a = {}\n[a.b]", "f:2: this key already has a value" },
    { "a = { b = 1 }\na.c = 2", "f:2: this key already has a value" },
    { "[a]\n\n[a]", "f:3: this section is already defined" },
    { "a.b = 1\n[a]", "f:2: this section is already defined" },
    { "[a.b]\n[a]\nb.c = 1", "f:3: this section is already defined" },
    { "[[a]]", "f:1: a section's name goes in single brackets" },
    { "[a", "f:1: expected ]" },
    { "port 6004", "f:1: expected =" },
    { "; x", "f:1: expected a name" },
    { "a =\n1", "f:1: expected a whole number" },
    { "a = 127.0.0.1", "f:1: expected a whole number" },
    { "a = 010", "f:1: expected a whole number" },
    { "a = 1_", "f:1: expected a whole number" },
    { "a = truest", "f:1: expected a whole number" },
    { "a = 9223372036854775808", "f:1: the number is too large" },
    { "a = 1 b = 2", "f:1: expected the end of the line" },
    { "a = [1 2]", "f:1: expected , or ]" },
    { "a = { b = 1\n}", "f:1: expected , or }" },
    { "a = 'x\nb = 'y'", "f:1: the string has no closing quote" },
    { "\na = '''x\n\n", "f:2: the string has no closing quote" },
    { "a = \"C:\\data\"", "f:1: unknown escape" },
    { "a = \"\\ud800\"", "f:1: bad Unicode escape" },
    { "a = \"\\u12\"", "f:1: bad Unicode escape" },
    { "\na = 'caf\xe9'", "f:2: the file is not UTF-8" },
    { "a = '\xc0\xaf'", "f:1: the file is not UTF-8" },
    { "a =\xc2\xa0'x'", "f:1: a no-break space" },
    { "# x\ra = 1", "f:1: a line must end with LF or CRLF" },
    { "a = '\x1b'", "f:1: a control character" },
    { "a = [[[[[[[[[[[[[[[[[[[[", "f:1: values are nested too deeply" },
};

START_TEST(valid_text_gives_its_tree)
{
    ck_assert_str_eq(outcome(kevy_bytes_of(valid[_i][0])), valid[_i][1]);
}
END_TEST

START_TEST(invalid_text_is_refused_with_its_line)
{
    const char *message = outcome(kevy_bytes_of(invalid[_i][0]));

    ck_assert_msg(strstr(message, invalid[_i][1]) == message, "got %s", message);
}
END_TEST

START_TEST(size_and_count_are_limited)
{
    struct kevy_buffer text = { 0 };

    for (int i = 0; i < KEVY_MAX_TOML_VALUES; i++)
        kevy_buffer_printf(&text, "k%d = 1\n", i);
    ck_assert_str_eq(outcome(kevy_buffer_bytes(&text)), "f:4096: the file holds too many values");
    memset(kevy_buffer_extend(&text, KEVY_MAX_TOML_BYTES), ' ', KEVY_MAX_TOML_BYTES);
    ck_assert_str_eq(outcome(kevy_buffer_bytes(&text)), "f: the file is larger than 1 MiB");
    kevy_buffer_free(&text);
}
END_TEST

START_TEST(damaged_text_gives_a_tree_or_a_worded_fault)
{
    uint64_t random = 1;

    for (int round = 0; round < 2000; round++) {
        char text[128];
        const char *sample = valid[1 + round % (KEVY_COUNT_OF(valid) - 1)][0];
        size_t len = (size_t)snprintf(text, sizeof text, "%s", sample);

        text[kevy_random(&random) % len] = "\"'\\[]{}=.,#\n\0\xf0"[kevy_random(&random) % 14];
        const char *result = outcome((struct kevy_bytes){ text, len - kevy_random(&random) % 4 });

        if (result[0] != '{' && (strncmp(result, "f:", 2) != 0 || strstr(result, "(null)") != NULL))
            ck_abort_msg("round %d gave %s", round, result);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, valid_text_gives_its_tree, 0, KEVY_COUNT_OF(valid));
    tcase_add_loop_test(tests, invalid_text_is_refused_with_its_line, 0, KEVY_COUNT_OF(invalid));
    tcase_add_test(tests, size_and_count_are_limited);
    tcase_add_test(tests, damaged_text_gives_a_tree_or_a_worded_fault);
}
