/* A small hash, packed into its entry as the address of its shape and then a blob for each value.
 * A shape is the list of names, kept once for all the rows that have it. */
#ifndef KEVY_VALUES_ROW_H
#define KEVY_VALUES_ROW_H
#include "base/codec.h"
#include "values/table.h"

enum {
    KEVY_ROW_FIELDS_MAX = 128,
    KEVY_ROW_BYTES_MAX = 8192, /* of names and values, with their lengths */
    KEVY_SHAPE_ADDRESS_BYTES = 6,
    KEVY_PACKED_ROW_MAX = KEVY_SHAPE_ADDRESS_BYTES + KEVY_ROW_BYTES_MAX,
};

/* A row taken apart, to be changed and packed again. Its bytes are borrowed. */
struct kevy_row {
    struct kevy_entry *shape; /* NULL if the names are no longer those of a shape */
    size_t count;
    size_t bytes;
    struct kevy_bytes names[KEVY_ROW_FIELDS_MAX];
    struct kevy_bytes values[KEVY_ROW_FIELDS_MAX];
};

/* Goes through the fields of a packed row. */
struct kevy_row_reader {
    struct kevy_reader names;
    struct kevy_reader values;
};

struct kevy_row_reader kevy_row_reader_of(struct kevy_bytes packed);

static inline bool kevy_row_next(struct kevy_row_reader *reader, struct kevy_bytes *name_out,
                                 struct kevy_bytes *value_out)
{
    if (!kevy_reader_has_more(&reader->names))
        return false;
    *name_out = kevy_read_blob(&reader->names);
    *value_out = kevy_read_blob(&reader->values);
    return true;
}

size_t kevy_row_count(struct kevy_bytes packed);
bool kevy_row_get(struct kevy_bytes packed, struct kevy_bytes name, struct kevy_bytes *value_out);

/* No bytes give an empty row. */
void kevy_row_unpack(struct kevy_bytes packed, struct kevy_row *row_out);

/* False, with the row unchanged, if it would grow past a row's limits. */
bool kevy_row_set(struct kevy_row *row, struct kevy_bytes name, struct kevy_bytes value);

/* False if there is no such field. */
bool kevy_row_delete(struct kevy_row *row, struct kevy_bytes name);

/* Packs into KEVY_PACKED_ROW_MAX bytes at `room`. Pairs with kevy_row_release(), which lets go of
 * the shape in `shapes`. */
enum kevy_status kevy_row_pack(struct kevy_table *shapes, const struct kevy_row *row, char *room,
                               struct kevy_bytes *packed_out);
void kevy_row_release(struct kevy_table *shapes, struct kevy_bytes packed);
#endif
