#include "values/rope.h"

enum kevy_status kevy_rope_read(struct kevy_piece_pool *pool, struct kevy_large *rope,
                                size_t offset, size_t len, char *to)
{
    while (len > 0) {
        struct kevy_piece *piece = &rope->pieces.items[offset / KEVY_PIECE_BYTES];
        size_t start = offset % KEVY_PIECE_BYTES;
        size_t wanted = kevy_min(len, KEVY_PIECE_BYTES - start);
        size_t present = start < piece->size ? kevy_min(wanted, piece->size - start) : 0;

        KEVY_TRY(kevy_piece_need(pool, piece));
        if (present > 0)
            memcpy(to, piece->data + start, present);
        memset(to + present, 0, wanted - present);
        to += wanted;
        offset += wanted;
        len -= wanted;
    }
    return KEVY_OK;
}

/* A piece that grows at least doubles, so that many small appends copy it only a few times. */
static size_t size_to_hold(const struct kevy_piece *piece, size_t end)
{
    if (end <= piece->size)
        return piece->size;
    return kevy_min(kevy_max(end, (size_t)piece->size * 2), KEVY_PIECE_BYTES);
}

enum kevy_status kevy_rope_write(struct kevy_piece_pool *pool, struct kevy_large *rope,
                                 size_t offset, struct kevy_bytes bytes)
{
    size_t end = offset + bytes.len;

    KEVY_TRY(
        kevy_pieces_extend(pool, &rope->pieces, (end + KEVY_PIECE_BYTES - 1) / KEVY_PIECE_BYTES));
    while (bytes.len > 0) {
        struct kevy_piece *piece = &rope->pieces.items[offset / KEVY_PIECE_BYTES];
        size_t start = offset % KEVY_PIECE_BYTES;
        size_t len = kevy_min(bytes.len, KEVY_PIECE_BYTES - start);

        KEVY_TRY(kevy_piece_edit(pool, piece, size_to_hold(piece, start + len)));
        memcpy(piece->data + start, bytes.data, len);
        bytes = kevy_bytes_after(bytes, len);
        offset += len;
    }
    rope->size = kevy_max(rope->size, end);
    return KEVY_OK;
}
