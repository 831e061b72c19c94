/* What a SORT or SORT_RO asks for. */
#ifndef KEVY_COMMANDS_SORT_OPTIONS_H
#define KEVY_COMMANDS_SORT_OPTIONS_H
#include "commands/command.h"
#include "commands/keys/sort_order.h"

struct kevy_sort_options {
    struct kevy_sort_order order;
    bool keeps_order;                     /* for a BY that names no keys */
    const struct kevy_bytes *by;          /* NULL for the elements themselves */
    const struct kevy_bytes *destination; /* NULL without STORE */
    size_t get_count;

    /* Their sum fits a signed integer. */
    size_t offset;
    size_t count;
};

enum kevy_status kevy_sort_options_parse(struct kevy_call *call,
                                         struct kevy_sort_options *options_out);

/* For parsed options: the pattern of the next GET after this one, or of the first for NULL. */
const struct kevy_bytes *kevy_sort_next_get(const struct kevy_call *call,
                                            const struct kevy_bytes *pattern);

/* The `find_keys` of the two rows. */
void kevy_sort_find_keys(const struct kevy_bytes *argv, size_t argc, struct kevy_found_keys *found);
void kevy_sort_ro_find_keys(const struct kevy_bytes *argv, size_t argc,
                            struct kevy_found_keys *found);
#endif
