/* The patterns of SORT's BY and GET. An element takes the place of the first '*' to make the name
 * of a string, or of a hash if "->" and a field follow. */
#ifndef KEVY_COMMANDS_SORT_PATTERN_H
#define KEVY_COMMANDS_SORT_PATTERN_H
#include "commands/command.h"
#include "commands/keys/sort_order.h"

static inline bool kevy_sort_pattern_names_keys(struct kevy_bytes pattern)
{
    return memchr(pattern.data, '*', pattern.len) != NULL;
}

/* For a pattern that names keys: appends a bulk or a null for each item, in RESP2. Thousands of
 * keys share a round trip. */
enum kevy_status kevy_sort_look_up(struct kevy_call *call, struct kevy_bytes pattern,
                                   const struct kevy_sort_item *items, size_t count,
                                   struct kevy_buffer *out);

/* Patterns can multiply the data. Refuses a size that no reply may have. */
enum kevy_status kevy_sort_check_size(struct kevy_call *call, size_t bytes);
#endif
