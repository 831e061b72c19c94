#include "embed/settings.h"

#include "config/setting_value.h"
#include "protocol/request.h"

static bool applies(const struct kevy_setting *setting)
{
    static const char *const sections[] = { "persistence", "feed", "memory", "tiering", "streams" };

    for (size_t i = 0; i < KEVY_COUNT_OF(sections); i++) {
        if (strcmp(setting->section, sections[i]) == 0)
            return strcmp(setting->key, "aof") != 0;
    }
    return strcmp(setting->key, "shards") == 0;
}

static enum kevy_status refuse_name(struct kevy_bytes name, struct kevy_error *error)
{
    struct kevy_nearest nearest = { .given = name };

    for (size_t i = 0; kevy_setting_at(i) != NULL; i++) {
        if (applies(kevy_setting_at(i)))
            kevy_nearest_offer(&nearest, kevy_setting_name(kevy_setting_at(i)));
    }
    return kevy_error_set(error, KEVY_INVALID, "unknown setting '%.*s'; did you mean %s?",
                          KEVY_SHOWN(name), nearest.name);
}

static enum kevy_status apply(struct kevy_settings *settings, struct kevy_bytes word,
                              struct kevy_error *error)
{
    struct kevy_bytes value = word;
    struct kevy_bytes name;

    if (!kevy_bytes_cut(&value, '=', &name))
        return kevy_error_set(error, KEVY_INVALID, "a setting is written name=value, not '%.*s'",
                              KEVY_SHOWN(word));
    const struct kevy_setting *setting = kevy_setting_find(NULL, name);

    if (setting == NULL)
        return refuse_name(name, error);
    if (!applies(setting))
        return kevy_error_set(error, KEVY_INVALID, "%s is a setting of the server alone",
                              kevy_setting_name(setting));
    if (kevy_setting_set_from(settings, setting, value, kevy_setting_name(setting), error) !=
        KEVY_OK)
        return KEVY_INVALID;
    return KEVY_OK;
}

static enum kevy_status apply_all(struct kevy_settings *settings, const char *text,
                                  struct kevy_parsed *words, struct kevy_error *error)
{
    if (kevy_parse_words(kevy_bytes_of(text), words) != KEVY_PARSE_DONE)
        return words->words.failed || words->arguments.failed
                   ? kevy_error_no_memory(error)
                   : kevy_error_set(error, KEVY_INVALID, "the settings have unbalanced quotes");
    for (size_t i = 0; i < words->argc; i++)
        KEVY_TRY(apply(settings, words->argv[i], error));
    return KEVY_OK;
}

enum kevy_status kevy_settings_parse(struct kevy_settings *settings, const char *text,
                                     bool is_on_disk, struct kevy_error *error)
{
    struct kevy_parsed words = { 0 };

    kevy_settings_default(settings);
    settings->aof = is_on_disk;
    enum kevy_status status = apply_all(settings, text != NULL ? text : "", &words, error);

    kevy_parsed_free(&words);
    KEVY_TRY(status);
    if (KEVY_SMALL && settings->feed_enabled)
        return kevy_error_set(error, KEVY_INVALID, "this build has no feed");
    if (!is_on_disk && (settings->feed_enabled || settings->tiering_budget.bytes > 0))
        return kevy_error_set(error, KEVY_INVALID, "%s needs a directory",
                              settings->feed_enabled ? "the feed" : "a tiering budget");
    return KEVY_OK;
}
