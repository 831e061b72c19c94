/* Split points as a declaration has them: a value, or for a path "0x" and its public key in hex. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/hex.h"
#include "base/ordering.h"
#include "indexes/global/points.h"

static uint8_t read_public_byte(struct kevy_reader *key, const struct kevy_column *column)
{
    return kevy_read_byte(key) ^ (column->is_descending ? UINT8_MAX : 0);
}

static struct kevy_scalar read_public_number(struct kevy_reader *key,
                                             const struct kevy_column *column)
{
    uint64_t bits = 0;

    for (size_t i = 0; i < sizeof bits; i++)
        bits = bits << 8 | read_public_byte(key, column);
    bool is_negative_float = column->type == KEVY_F64 && bits < KEVY_ORDINAL_OF_ZERO;

    return (struct kevy_scalar){ column->type, .ordinal = bits + is_negative_float };
}

static struct kevy_scalar read_public_string(struct kevy_reader *key,
                                             const struct kevy_column *column,
                                             struct kevy_buffer *text)
{
    for (text->len = 0; !key->failed;) {
        uint8_t byte = read_public_byte(key, column);
        uint8_t escape = byte == 0 ? read_public_byte(key, column) : UINT8_MAX;

        if (escape == 0)
            break;
        key->failed |= escape != UINT8_MAX;
        kevy_buffer_put(text, &byte, 1);
    }
    return (struct kevy_scalar){ KEVY_STR, .text = kevy_buffer_bytes(text) };
}

static bool put_public_key(const struct kevy_index_spec *spec, struct kevy_reader key,
                           struct kevy_buffer *out)
{
    struct kevy_buffer text = { 0 };

    for (const struct kevy_column *column = spec->columns;
         column < spec->columns + spec->key_count && kevy_reader_has_more(&key); column++) {
        struct kevy_scalar scalar = column->type == KEVY_STR
                                        ? read_public_string(&key, column, &text)
                                        : read_public_number(&key, column);

        kevy_scalar_put(out, scalar, column->is_descending);
    }
    out->failed |= text.failed;
    kevy_buffer_free(&text);
    return !key.failed && !kevy_reader_has_more(&key);
}

static bool put_path_point(const struct kevy_index_spec *spec, struct kevy_bytes word,
                           struct kevy_buffer *out)
{
    struct kevy_buffer key = { 0 };
    bool is_valid = word.len > 2 && kevy_bytes_is((struct kevy_bytes){ word.data, 2 }, "0x") &&
                    kevy_put_unhexed(&key, kevy_bytes_after(word, 2)) &&
                    put_public_key(spec, kevy_reader_of(kevy_buffer_bytes(&key)), out);

    out->failed |= key.failed;
    kevy_buffer_free(&key);
    return is_valid;
}

static enum kevy_status put_point(const struct kevy_index_spec *spec, struct kevy_bytes word,
                                  struct kevy_buffer *out, struct kevy_error *error)
{
    struct kevy_scalar scalar;

    if (spec->is_path && !put_path_point(spec, word, out))
        return KEVY_REFUSAL(
            error, "the split point " KEVY_QUOTED " is not 0x and a sort key of " KEVY_QUOTED,
            KEVY_QUOTE(word), KEVY_QUOTE(spec->name));
    if (spec->is_path)
        return KEVY_OK;
    if (!kevy_scalar_parse(spec->columns->type, word, &scalar))
        return KEVY_REFUSAL(error, "the split point " KEVY_QUOTED " is not a valid %s",
                            KEVY_QUOTE(word), kevy_scalar_type_name(spec->columns->type));
    kevy_scalar_put(out, scalar, spec->columns->is_descending);
    return KEVY_OK;
}

static void pack(struct kevy_points *points, struct kevy_buffer *out)
{
    qsort(points->keys, points->count, sizeof *points->keys, kevy_bytes_order);
    for (size_t i = 0; i < points->count; i++) {
        if (i == 0 || !kevy_bytes_equal(points->keys[i - 1], points->keys[i]))
            kevy_put_blob(out, points->keys[i]);
    }
}

enum kevy_status kevy_points_parse(const struct kevy_index_spec *spec, struct kevy_buffer *out,
                                   struct kevy_error *error)
{
    struct kevy_points points = { 0 };
    struct kevy_arena keys = { 0 };
    enum kevy_status status = KEVY_OK;

    for (; points.count < spec->splits.count && status == KEVY_OK; points.count++) {
        struct kevy_buffer key = { 0 };

        status = put_point(spec, spec->splits.words[points.count], &key, error);
        if (key.failed ||
            !kevy_arena_copy(&keys, kevy_buffer_bytes(&key), &points.keys[points.count]))
            status = KEVY_NO_MEMORY;
        kevy_buffer_free(&key);
    }
    if (status == KEVY_OK)
        pack(&points, out);
    kevy_arena_free(&keys);
    return out->failed ? KEVY_NO_MEMORY : status;
}

static void put_hex(struct kevy_buffer *out, const struct kevy_buffer *bytes)
{
    char *room = kevy_buffer_extend(out, 2 * bytes->len);

    if (room != NULL)
        kevy_write_hex(room, kevy_buffer_bytes(bytes));
    out->failed |= bytes->failed;
}

void kevy_point_put_text(const struct kevy_index_spec *spec, struct kevy_bytes point,
                         struct kevy_buffer *out)
{
    struct kevy_buffer scratch = { 0 };
    struct kevy_buffer key = { 0 };
    char room[KEVY_SCALAR_TEXT_MAX];

    for (const struct kevy_column *column = spec->columns; point.len > 0; column++) {
        struct kevy_scalar scalar =
            kevy_scalar_take(&point, column->type, column->is_descending, &scratch);

        if (spec->is_path)
            kevy_scalar_put_public(&key, scalar, column->is_descending);
        else
            kevy_buffer_append(out, kevy_scalar_text(scalar, room));
    }
    if (spec->is_path) {
        kevy_buffer_append(out, KEVY_BYTES("0x"));
        put_hex(out, &key);
    }
    out->failed |= scratch.failed;
    kevy_buffer_free(&scratch);
    kevy_buffer_free(&key);
}
