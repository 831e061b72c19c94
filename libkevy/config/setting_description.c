/* What a setting takes, in words: for help, and for the refusal of a value. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "config/amount.h"
#include "config/event_classes.h"
#include "config/setting_value.h"

__attribute__((format(printf, 1, 2))) static struct kevy_description phrase(const char *format, ...)
{
    struct kevy_description words;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(words.text, sizeof words.text, format, arguments);
    va_end(arguments);
    return words;
}

static struct kevy_description describe_size(int64_t bytes)
{
    struct kevy_unit unit = kevy_amount_unit(bytes, KEVY_IN_BYTES);

    if (bytes == 0)
        return phrase("0");
    return phrase("%" PRId64 "%s", bytes / unit.amount, unit.name);
}

struct kevy_description kevy_setting_list_choices(const struct kevy_setting *setting,
                                                  const char *separator)
{
    struct kevy_description list = phrase("%s", setting->choices->name);

    for (const struct kevy_choice *choice = setting->choices + 1; choice->name != NULL; choice++)
        list = phrase("%s%s%s", list.text, separator, choice->name);
    return list;
}

struct kevy_description kevy_setting_describe(const struct kevy_setting *setting)
{
    switch (setting->kind) {
    case KEVY_SETTING_BOOLEAN:
        return phrase("true or false");
    case KEVY_SETTING_INTEGER:
        return phrase("an integer from %" PRId64 " to %" PRId64, setting->min, setting->max);
    case KEVY_SETTING_SIZE:
        return phrase("a size from %s to %s", describe_size(setting->min).text,
                      describe_size(setting->max).text);
    case KEVY_SETTING_SHARE:
        return phrase("a size, a percentage of the memory from 1%% to 100%%, or auto");
    case KEVY_SETTING_RETENTION:
        return phrase("a duration such as 90m, 24h or 7d, or a size such as 10gb");
    case KEVY_SETTING_CHOICE:
        return phrase("one of %s", kevy_setting_list_choices(setting, ", ").text);
    case KEVY_SETTING_ENDPOINT:
        return phrase("a host and a port, such as db1:6004");
    case KEVY_SETTING_EVENTS:
        return phrase("any of the letters A" KEVY_EVENT_LETTERS);
    case KEVY_SETTING_NUMBERS:
        if (setting->is_in_pairs)
            return phrase("up to %d pairs of whole numbers, between blanks", KEVY_MAX_NUMBERS / 2);
        return phrase("up to %d numbers from 0 to %" PRId64 ", between blanks", KEVY_MAX_NUMBERS,
                      setting->max);
    case KEVY_SETTING_LIMITS:
        return phrase("normal, replica or pubsub, each with two sizes and a number of seconds");
    case KEVY_SETTING_PATH:
    case KEVY_SETTING_SOURCE:
        return phrase("a path of up to %zu bytes", setting->size - 1);
    case KEVY_SETTING_SECRET:
        return phrase("text of up to %zu bytes, none of them zero", setting->size - 1);
    default:
        return phrase("addresses without ports, in up to %zu bytes", setting->size - 1);
    }
}

enum kevy_status kevy_setting_set_from(struct kevy_settings *settings,
                                       const struct kevy_setting *setting, struct kevy_bytes text,
                                       const char *place, struct kevy_error *error)
{
    enum kevy_status status = kevy_setting_set(settings, setting, text);
    struct kevy_description wanted = kevy_setting_describe(setting);
    struct kevy_nearest nearest = { .given = text };

    if (status == KEVY_OK)
        return status;
    if (setting->kind == KEVY_SETTING_SECRET)
        return kevy_error_set(error, status, "%s must be %s", place, wanted.text);
    if (setting->kind != KEVY_SETTING_CHOICE)
        return kevy_error_set(error, status, "%s must be %s, not '%.*s'", place, wanted.text,
                              KEVY_SHOWN(text));
    for (const struct kevy_choice *choice = setting->choices; choice->name != NULL; choice++)
        kevy_nearest_offer(&nearest, choice->name);
    return kevy_error_set(error, status, "%s must be %s, not '%.*s'; did you mean '%s'?", place,
                          wanted.text, KEVY_SHOWN(text), nearest.name);
}
