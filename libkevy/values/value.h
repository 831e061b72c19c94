/* What can be done to a value of any encoding: release it, save it and load it. */
#ifndef KEVY_VALUES_VALUE_H
#define KEVY_VALUES_VALUE_H
#include "values/encoding.h"
#include "values/large.h"
#include "values/row.h"

/* A value as an entry holds it. A large one is the address of its struct kevy_large. */
struct kevy_value {
    enum kevy_encoding encoding;
    struct kevy_bytes bytes;
};

/* What all the values of a shard share. */
struct kevy_values {
    struct kevy_piece_pool pool;
    struct kevy_table shapes;
    char room[KEVY_ENTRY_VALUE_MAX]; /* for a value on its way into an entry */
};

static inline struct kevy_value kevy_value_of(const struct kevy_entry *entry)
{
    return (struct kevy_value){ entry->encoding, kevy_entry_value(entry) };
}

/* NULL for a value that is not large. */
struct kevy_large *kevy_value_large(struct kevy_value value);

/* An empty large value, in `values->room`. */
enum kevy_status kevy_value_new_large(struct kevy_values *values, enum kevy_encoding encoding,
                                      struct kevy_value *value_out);

/* Releases what the value points to. */
void kevy_value_release(struct kevy_values *values, struct kevy_value value);

/* The value as an item holds it: lent by the value itself, or by `scratch`, which is overwritten.
 * A large value lends its changed pieces to the running checkpoint. */
struct kevy_bytes kevy_value_save(struct kevy_values *values, struct kevy_value value,
                                  struct kevy_buffer *scratch);

/* The reverse. The result is lent by `saved` or `values->room`. KEVY_CORRUPT comes without words.
 */
enum kevy_status kevy_value_load(struct kevy_values *values, unsigned encoding,
                                 struct kevy_bytes saved, struct kevy_value *value_out);
#endif
