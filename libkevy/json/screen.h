/* Checks packed values that were made elsewhere: see values/screen.h. */
#ifndef KEVY_JSON_SCREEN_H
#define KEVY_JSON_SCREEN_H
#include "base/bytes.h"
#include "base/status.h"

/* KEVY_INVALID unless kevy_json_parse() could have made exactly these bytes. */
enum kevy_status kevy_json_screen(struct kevy_bytes packed, size_t outer_depth, uint64_t seed);
#endif
