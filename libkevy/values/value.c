#include "values/value.h"

#include "values/map.h"

static const struct {
    enum kevy_type type;
    size_t large_bytes; /* the size of its struct, if it is large */
} encodings[KEVY_ENCODINGS] = {
    [KEVY_ENCODING_STRING] = { KEVY_TYPE_STRING, 0 },
    [KEVY_ENCODING_ROPE] = { KEVY_TYPE_STRING, sizeof(struct kevy_large) },
    [KEVY_ENCODING_ROW] = { KEVY_TYPE_HASH, 0 },
    [KEVY_ENCODING_MAP] = { KEVY_TYPE_HASH, sizeof(struct kevy_map) },
};

enum kevy_type kevy_encoding_type(enum kevy_encoding encoding)
{
    return encodings[encoding].type;
}

struct kevy_large *kevy_value_large(struct kevy_value value)
{
    void *large = NULL;

    if (encodings[value.encoding].large_bytes > 0)
        memcpy(&large, value.bytes.data, sizeof large);
    return large;
}

enum kevy_status kevy_value_new_large(struct kevy_values *values, enum kevy_encoding encoding,
                                      struct kevy_value *value_out)
{
    void *large = kevy_heap_take(values->pool.heap, encodings[encoding].large_bytes);

    if (large == NULL)
        return KEVY_NO_MEMORY;
    memset(large, 0, encodings[encoding].large_bytes);
    memcpy(values->room, &large, sizeof large);
    *value_out = (struct kevy_value){ encoding, { values->room, sizeof large } };
    return KEVY_OK;
}

KEVY_RARE void kevy_value_release(struct kevy_values *values, struct kevy_value value)
{
    struct kevy_large *large = kevy_value_large(value);

    if (value.encoding == KEVY_ENCODING_ROW)
        kevy_row_release(&values->shapes, value.bytes);
    if (large == NULL)
        return;
    if (value.encoding == KEVY_ENCODING_MAP)
        kevy_map_finish(&values->pool, (struct kevy_map *)large);
    kevy_pieces_dispose(&values->pool, large->pieces);
    kevy_heap_release(values->pool.heap, large, encodings[value.encoding].large_bytes);
}

/* The names come together, ahead of the values, which is what compresses best. */
static void save_row(struct kevy_bytes packed, struct kevy_buffer *out)
{
    struct kevy_row_reader reader = kevy_row_reader_of(packed);

    kevy_put_blob(out, kevy_reader_rest(&reader.names));
    kevy_buffer_append(out, kevy_reader_rest(&reader.values));
}

static enum kevy_status load_row(struct kevy_values *values, struct kevy_reader saved,
                                 struct kevy_value *value_out)
{
    struct kevy_row_reader reader = { .names = kevy_reader_of(kevy_read_blob(&saved)) };
    struct kevy_row row;

    reader.values = saved;
    kevy_row_unpack(KEVY_BYTES(""), &row);
    row.bytes = kevy_reader_rest(&reader.names).len + kevy_reader_rest(&saved).len;
    while (row.count < KEVY_ROW_FIELDS_MAX &&
           kevy_row_next(&reader, &row.names[row.count], &row.values[row.count]))
        row.count++;
    if (reader.names.failed || reader.values.failed || kevy_reader_has_more(&reader.names) ||
        row.bytes > KEVY_ROW_BYTES_MAX)
        return KEVY_CORRUPT;
    value_out->encoding = KEVY_ENCODING_ROW;
    return kevy_row_pack(&values->shapes, &row, values->room, &value_out->bytes);
}

static void save_large(struct kevy_values *values, struct kevy_value value, struct kevy_buffer *out)
{
    struct kevy_large *large = kevy_value_large(value);

    kevy_put_varint(out, large->size);
    kevy_pieces_save(&values->pool, &large->pieces, out);
    if (value.encoding == KEVY_ENCODING_MAP)
        kevy_put_varint(out, ((struct kevy_map *)large)->seed);
}

static enum kevy_status fill_large(struct kevy_values *values, struct kevy_value value,
                                   struct kevy_reader *saved)
{
    struct kevy_large *large = kevy_value_large(value);

    large->size = kevy_read_varint(saved);
    KEVY_TRY(kevy_pieces_load(&values->pool, &large->pieces, saved));
    if (value.encoding == KEVY_ENCODING_MAP)
        return kevy_map_restore(&values->pool, (struct kevy_map *)large, kevy_read_varint(saved));
    return large->size <= large->pieces.count * KEVY_PIECE_BYTES ? KEVY_OK : KEVY_CORRUPT;
}

static enum kevy_status load_large(struct kevy_values *values, enum kevy_encoding encoding,
                                   struct kevy_reader saved, struct kevy_value *value_out)
{
    KEVY_TRY(kevy_value_new_large(values, encoding, value_out));
    enum kevy_status status = fill_large(values, *value_out, &saved);

    if (status != KEVY_OK)
        kevy_value_release(values, *value_out);
    return status;
}

struct kevy_bytes kevy_value_save(struct kevy_values *values, struct kevy_value value,
                                  struct kevy_buffer *scratch)
{
    if (value.encoding == KEVY_ENCODING_STRING)
        return value.bytes;
    scratch->len = 0;
    if (value.encoding == KEVY_ENCODING_ROW)
        save_row(value.bytes, scratch);
    else
        save_large(values, value, scratch);
    return kevy_buffer_bytes(scratch);
}

enum kevy_status kevy_value_load(struct kevy_values *values, unsigned encoding,
                                 struct kevy_bytes saved, struct kevy_value *value_out)
{
    *value_out = (struct kevy_value){ KEVY_ENCODING_STRING, saved };
    if (encoding == KEVY_ENCODING_STRING)
        return saved.len <= KEVY_ENTRY_VALUE_MAX ? KEVY_OK : KEVY_CORRUPT;
    if (encoding == KEVY_ENCODING_ROW)
        return load_row(values, kevy_reader_of(saved), value_out);
    if (encoding < KEVY_ENCODINGS && encodings[encoding].large_bytes > 0)
        return load_large(values, encoding, kevy_reader_of(saved), value_out);
    return KEVY_CORRUPT;
}
