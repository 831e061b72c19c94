/* Redis's glob patterns, over bytes. */
#ifndef KEVY_BASE_GLOB_H
#define KEVY_BASE_GLOB_H
#include "base/bytes.h"

/* Whether the pattern covers all of the text. `*` takes any run of bytes, `?` any one byte,
 * `[a-cx]` one of a set and `[^a-cx]` one outside it; a backslash takes the next byte as it is.
 * Every pattern is valid. docs/limits.md gives the time. */
bool kevy_glob_match(struct kevy_bytes pattern, struct kevy_bytes text, bool ignore_case);

/* Whether it takes every text that starts with the prefix. It may miss an odd pattern that does. */
bool kevy_glob_covers(struct kevy_bytes pattern, struct kevy_bytes prefix);
#endif
