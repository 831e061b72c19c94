/* Holds each row of the table to its field, and the manual and the example to the table. A failure
 * shows the text that is missing, ready to paste. */
#include <stdlib.h>

#include "config/setting_value.h"
#include "config/settings_file.h"
#include "tests/unit/main.h"

#define MANUAL "docs/configuration.md"
#define EXAMPLE "docs/examples/kevy.toml"

static size_t setting_count(void)
{
    size_t count = 0;

    while (kevy_setting_at(count) != NULL)
        count++;
    return count;
}

static struct kevy_path source_path(const char *name)
{
    return kevy_path_format("%s/%s", getenv("srcdir") != NULL ? getenv("srcdir") : ".", name);
}

static size_t occurrences(const char *name, const char *text)
{
    struct kevy_bytes content;
    struct kevy_error error;
    size_t count = 0;

    ck_assert_msg(kevy_file_map(source_path(name).text, &content, &error) == KEVY_OK, "%s",
                  error.message);
    for (size_t i = 0; i + strlen(text) <= content.len; i++)
        count += memcmp(content.data + i, text, strlen(text)) == 0;
    kevy_file_unmap(content);
    return count;
}

static struct kevy_path initial_in_toml(const struct kevy_setting *setting)
{
    if (setting->kind == KEVY_SETTING_BOOLEAN || setting->kind == KEVY_SETTING_INTEGER)
        return kevy_path_format("%s", setting->initial);
    return kevy_path_format("\"%s\"", setting->initial);
}

START_TEST(a_row_fits_its_field_and_has_its_names_to_itself)
{
    static const size_t sizes[KEVY_SETTING_ADDRESSES + 1] = {
        [KEVY_SETTING_BOOLEAN] = sizeof(bool),    [KEVY_SETTING_INTEGER] = sizeof(int64_t),
        [KEVY_SETTING_SIZE] = sizeof(int64_t),    [KEVY_SETTING_CHOICE] = sizeof(int),
        [KEVY_SETTING_EVENTS] = sizeof(unsigned),
    };
    const struct kevy_setting *setting = kevy_setting_at((size_t)_i);
    const char *names[] = { kevy_setting_name(setting), setting->alias, setting->config_name };
    struct kevy_settings settings;

    ck_assert(sizes[setting->kind] == 0 || sizes[setting->kind] == setting->size);
    ck_assert_int_eq(kevy_setting_set(&settings, setting, kevy_bytes_of(setting->initial)),
                     KEVY_OK);
    ck_assert(setting->kind != KEVY_SETTING_PATH || setting->access != KEVY_CHANGEABLE);
    for (size_t i = 0; i < KEVY_COUNT_OF(names); i++)
        ck_assert(names[i] == NULL || kevy_setting_find(NULL, kevy_bytes_of(names[i])) == setting);
}
END_TEST

START_TEST(the_manual_has_the_row)
{
    const struct kevy_setting *setting = kevy_setting_at((size_t)_i);
    struct kevy_path row = kevy_path_format(
        "| `[%s] %s` | `%s` | %s | %s | `--%s` | `%s`%s |\n", setting->section, setting->key,
        initial_in_toml(setting).text, setting->summary, kevy_setting_describe(setting).text,
        kevy_name_spell(kevy_setting_name(setting), KEVY_AS_FLAG).text,
        kevy_setting_config_name(setting).text, setting->access == KEVY_CHANGEABLE ? ", live" : "");

    ck_assert_msg(occurrences(MANUAL, row.text) == 1, MANUAL " needs:\n%s", row.text);
}
END_TEST

START_TEST(the_manual_has_no_other_rows)
{
    ck_assert_uint_eq(occurrences(MANUAL, "\n| `["), setting_count());
}
END_TEST

/* The example has such a key in a comment, or it would undo an edit of the one before. */
static bool is_part_of_the_row_before(size_t index)
{
    if (index == 0)
        return false;
    const struct kevy_setting *before = kevy_setting_at(index - 1);

    return kevy_setting_at(index)->offset - before->offset < before->size;
}

START_TEST(the_example_has_the_key)
{
    const struct kevy_setting *setting = kevy_setting_at((size_t)_i);
    struct kevy_path lines = kevy_path_format("# %s\n%s%s = %s", setting->summary,
                                              is_part_of_the_row_before((size_t)_i) ? "# " : "",
                                              setting->key, initial_in_toml(setting).text);

    ck_assert_msg(occurrences(EXAMPLE, lines.text) == 1, EXAMPLE " needs:\n%s\n", lines.text);
}
END_TEST

START_TEST(the_example_loads_as_the_defaults)
{
    struct kevy_settings defaults;
    struct kevy_settings settings;
    struct kevy_error error;

    kevy_settings_default(&defaults);
    kevy_settings_default(&settings);
    ck_assert_msg(kevy_settings_read_file(&settings, source_path(EXAMPLE).text, &error) == KEVY_OK,
                  "%s", error.message);
    memset(settings.config_file, 0, sizeof settings.config_file);
    ck_assert_mem_eq(&settings, &defaults, sizeof settings);
}
END_TEST

void add_tests(TCase *tests)
{
    int count = (int)setting_count();

    tcase_add_loop_test(tests, a_row_fits_its_field_and_has_its_names_to_itself, 0, count);
    tcase_add_loop_test(tests, the_manual_has_the_row, 0, count);
    tcase_add_test(tests, the_manual_has_no_other_rows);
    tcase_add_loop_test(tests, the_example_has_the_key, 0, count);
    tcase_add_test(tests, the_example_loads_as_the_defaults);
}
