/* The names of settings. Letter case does not matter in them, and `-` is the same as `_`. */
#ifndef KEVY_CONFIG_NAME_H
#define KEVY_CONFIG_NAME_H
#include "base/bytes.h"

enum { KEVY_NAME_MAX = 64 };

enum kevy_name_style { KEVY_AS_FLAG, KEVY_AS_VARIABLE }; /* log-level, LOG_LEVEL */

struct kevy_name {
    char text[KEVY_NAME_MAX + 1];
};

struct kevy_name kevy_name_spell(const char *name, enum kevy_name_style style);

/* False for a null name. */
bool kevy_name_is(struct kevy_bytes given, const char *name);

/* A search for the name that a mistyped one stands for. Start with only `given` set. */
struct kevy_nearest {
    struct kevy_bytes given;
    const char *name;
    size_t distance;
};

/* Returns whether `name`, which may be null, is the nearest so far. */
bool kevy_nearest_offer(struct kevy_nearest *nearest, const char *name);

/* The arguments of "%.*s" for a user's text, cut so that the rest of the message still fits. */
#define KEVY_SHOWN(bytes) (int)kevy_min((bytes).len, 2 * (size_t)KEVY_NAME_MAX), (bytes).data
#endif
