/* A setting's value, from text and back. */
#ifndef KEVY_CONFIG_SETTING_VALUE_H
#define KEVY_CONFIG_SETTING_VALUE_H
#include "config/settings.h"
#include "config/table.h"

/* KEVY_SYNTAX for text of the wrong form, KEVY_INVALID for a number or a length out of range. */
enum kevy_status kevy_setting_set(struct kevy_settings *settings,
                                  const struct kevy_setting *setting, struct kevy_bytes text);

/* The same, with an error that starts with `place`, such as the flag. */
enum kevy_status kevy_setting_set_from(struct kevy_settings *settings,
                                       const struct kevy_setting *setting, struct kevy_bytes text,
                                       const char *place, struct kevy_error *error);

/* As CONFIG GET shows it. */
void kevy_setting_show(const struct kevy_settings *settings, const struct kevy_setting *setting,
                       struct kevy_buffer *out);

bool kevy_setting_differs(const struct kevy_setting *setting, const struct kevy_settings *one,
                          const struct kevy_settings *other);
void kevy_setting_copy(const struct kevy_setting *setting, struct kevy_settings *to,
                       const struct kevy_settings *from);

/* What the setting takes, in words: "an integer from 1 to 16". */
struct kevy_description {
    char text[256];
};
struct kevy_description kevy_setting_describe(const struct kevy_setting *setting);

struct kevy_description kevy_setting_list_choices(const struct kevy_setting *setting,
                                                  const char *separator);
#endif
