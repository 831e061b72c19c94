#include "config/settings_file.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "config/setting_value.h"
#include "config/toml.h"

struct reading {
    struct kevy_settings *settings;
    const char *path;
    struct kevy_error *error;
};

/* Offers the keys of every section, since a key in the wrong one is a common slip. */
static enum kevy_status refuse_key(const struct reading *reading, const struct kevy_toml *entry,
                                   const char *section)
{
    struct kevy_nearest nearest = { .given = entry->key };
    const struct kevy_setting *meant = kevy_setting_at(0);
    const struct kevy_setting *setting;

    for (size_t i = 0; (setting = kevy_setting_at(i)) != NULL; i++) {
        const char *names[] = { setting->key, setting->name, setting->alias, setting->config_name };

        for (size_t j = 0; j < KEVY_COUNT_OF(names); j++) {
            if (kevy_nearest_offer(&nearest, names[j]))
                meant = setting;
        }
    }
    return kevy_error_set(
        reading->error, KEVY_INVALID, "%s:%u: unknown key '%.*s' %s; did you mean '%s' in [%s]?",
        reading->path, entry->line, KEVY_SHOWN(entry->key),
        section != NULL ? kevy_path_format("in [%s]", section).text : "outside a section",
        meant->key, meant->section);
}

/* Returns false if the setting takes no value of this type. A number is no text: the password
 * 0x10 must not become "16". */
static bool write_as_text(const struct kevy_setting *setting, const struct kevy_toml *value,
                          struct kevy_buffer *text)
{
    switch (value->type) {
    case KEVY_TOML_STRING:
        kevy_buffer_append(text, value->string);
        return true;
    case KEVY_TOML_INTEGER:
        kevy_buffer_printf(text, "%" PRId64, value->integer);
        return setting->kind == KEVY_SETTING_INTEGER || setting->kind == KEVY_SETTING_SIZE ||
               setting->kind == KEVY_SETTING_SHARE || setting->kind == KEVY_SETTING_RETENTION;
    case KEVY_TOML_BOOLEAN:
        kevy_buffer_printf(text, "%s", value->integer ? "true" : "false");
        return setting->kind == KEVY_SETTING_BOOLEAN;
    case KEVY_TOML_ARRAY:
        for (value = value->first; value != NULL && value->type == KEVY_TOML_STRING;
             value = value->next) {
            kevy_buffer_put(text, " ", text->len > 0);
            kevy_buffer_append(text, value->string);
        }
        return value == NULL && setting->kind == KEVY_SETTING_ADDRESSES;
    default:
        return false;
    }
}

static enum kevy_status apply_value(const struct reading *reading,
                                    const struct kevy_setting *setting,
                                    const struct kevy_toml *value)
{
    static const char *const type_names[] = { "a table", "this array", "a string", "a number",
                                              "a boolean" };
    struct kevy_path place =
        kevy_path_format("%s:%u: %s", reading->path, value->line, setting->key);
    struct kevy_buffer text = { 0 };
    enum kevy_status status;

    if (!write_as_text(setting, value, &text))
        status = kevy_error_set(reading->error, KEVY_INVALID, "%s must be %s, not %s", place.text,
                                kevy_setting_describe(setting).text, type_names[value->type]);
    else if (text.failed)
        status = kevy_error_no_memory(reading->error);
    else
        status = kevy_setting_set_from(reading->settings, setting, kevy_buffer_bytes(&text),
                                       place.text, reading->error);
    kevy_buffer_free(&text);
    return status;
}

static enum kevy_status apply_entry(const struct reading *reading, const char *section,
                                    const struct kevy_toml *table, const struct kevy_toml *entry)
{
    const struct kevy_setting *setting = kevy_setting_find(section, entry->key);

    if (setting == NULL)
        return refuse_key(reading, entry, section);
    for (const struct kevy_toml *earlier = table->first; earlier != entry;
         earlier = earlier->next) {
        if (kevy_setting_find(section, earlier->key) == setting)
            return kevy_error_set(reading->error, KEVY_INVALID,
                                  "%s:%u: %s is already set on line %u", reading->path, entry->line,
                                  setting->key, earlier->line);
    }
    return apply_value(reading, setting, entry);
}

static enum kevy_status apply_section(const struct reading *reading, const struct kevy_toml *table)
{
    struct kevy_nearest section = { .given = table->key, .name = "", .distance = SIZE_MAX };

    if (table->type != KEVY_TOML_TABLE)
        return refuse_key(reading, table, NULL);
    for (size_t i = 0; kevy_setting_at(i) != NULL; i++)
        kevy_nearest_offer(&section, kevy_setting_at(i)->section);
    if (!kevy_bytes_equal(table->key, kevy_bytes_of(section.name)))
        return kevy_error_set(reading->error, KEVY_INVALID,
                              "%s:%u: unknown section [%.*s]; did you mean [%s]?", reading->path,
                              table->line, KEVY_SHOWN(table->key), section.name);
    for (const struct kevy_toml *entry = table->first; entry != NULL; entry = entry->next)
        KEVY_TRY(apply_entry(reading, section.name, table, entry));
    return KEVY_OK;
}

enum kevy_status kevy_settings_read_text(struct kevy_settings *settings, const char *path,
                                         struct kevy_bytes text, struct kevy_error *error)
{
    struct reading reading = { settings, path, error };
    enum kevy_status status = KEVY_OK;
    struct kevy_toml *root;

    KEVY_TRY(kevy_toml_parse(path, text, &root, error));
    for (const struct kevy_toml *table = root->first; table != NULL && status == KEVY_OK;
         table = table->next)
        status = apply_section(&reading, table);
    kevy_toml_free(root);
    return status;
}

/* Read, not mapped, so that a pipe serves too. One byte past the limit shows that it was passed. */
enum kevy_status kevy_settings_fetch_text(const char *path, struct kevy_buffer *text,
                                          struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;

    if (kevy_buffer_reserve(text, KEVY_MAX_TOML_BYTES + 1) == NULL)
        return kevy_error_no_memory(error);

    FILE *file = fopen(path, "re");

    if (file == NULL)
        return kevy_error_set(error, errno == ENOENT ? KEVY_NOT_FOUND : KEVY_IO,
                              "cannot open the settings file %s: %m", path);
    text->len = fread(text->data, 1, KEVY_MAX_TOML_BYTES + 1, file);
    if (ferror(file))
        status = kevy_error_set(error, KEVY_IO, "cannot read the settings file %s: %m", path);
    fclose(file);
    return status;
}

enum kevy_status kevy_settings_read_file(struct kevy_settings *settings, const char *path,
                                         struct kevy_error *error)
{
    struct kevy_buffer text = { 0 };
    enum kevy_status status = kevy_settings_fetch_text(path, &text, error);

    if (status == KEVY_OK)
        status = kevy_settings_read_text(settings, path, kevy_buffer_bytes(&text), error);
    if (status == KEVY_OK)
        snprintf(settings->config_file, sizeof settings->config_file, "%s", path);
    kevy_buffer_free(&text);
    return status;
}
