/* The building blocks of every stored format: varints (7 bits a byte, low bits first) and blobs
 * (a varint length, then the bytes). */
#ifndef KEVY_BASE_CODEC_H
#define KEVY_BASE_CODEC_H
#include "base/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored structs are little-endian");

#define KEVY_VARINT_MAX ((size_t)10)

static inline size_t kevy_varint_size(uint64_t number)
{
    if (__builtin_expect(number < 0x80, true))
        return 1;
    return (size_t)(70 - __builtin_clzll(number | 1)) / 7;
}

static inline size_t kevy_blob_size(struct kevy_bytes bytes)
{
    return kevy_varint_size(bytes.len) + bytes.len;
}

/* The writers return the end of what they wrote. */
static inline char *kevy_write_varint(char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

static inline char *kevy_write_blob(char *to, struct kevy_bytes bytes)
{
    return kevy_bytes_copy(kevy_write_varint(to, bytes.len), bytes);
}

static inline void kevy_put_varint(struct kevy_buffer *buffer, uint64_t number)
{
    char *room = kevy_buffer_reserve(buffer, KEVY_VARINT_MAX);

    if (room != NULL)
        kevy_buffer_end_at(buffer, kevy_write_varint(room, number));
}

static inline void kevy_put_blob(struct kevy_buffer *buffer, struct kevy_bytes bytes)
{
    char *room = kevy_buffer_reserve(buffer, KEVY_VARINT_MAX + bytes.len);

    if (room != NULL)
        kevy_buffer_end_at(buffer, kevy_write_blob(room, bytes));
}

/* Reads untrusted bytes. A read past the end gives zero or nothing and sets `failed`, which stays
 * set, so a caller reads a whole record and checks once. */
struct kevy_reader {
    const char *at;
    const char *end;
    bool failed;
};

static inline struct kevy_reader kevy_reader_of(struct kevy_bytes bytes)
{
    return (struct kevy_reader){ .at = bytes.data, .end = bytes.data + bytes.len };
}

static inline bool kevy_reader_has_more(const struct kevy_reader *reader)
{
    return reader->at < reader->end;
}

static inline struct kevy_bytes kevy_reader_rest(const struct kevy_reader *reader)
{
    return (struct kevy_bytes){ reader->at, (size_t)(reader->end - reader->at) };
}

/* Zero at the end. */
static inline char kevy_reader_peek(const struct kevy_reader *reader)
{
    return (char)(kevy_reader_has_more(reader) ? *reader->at : 0);
}

/* Reads the next byte if it is this one, which must not be zero. */
static inline bool kevy_reader_accept(struct kevy_reader *reader, char wanted)
{
    bool is_next = kevy_reader_peek(reader) == wanted;

    reader->at += is_next;
    return is_next;
}

static inline struct kevy_bytes kevy_read_bytes(struct kevy_reader *reader, uint64_t len)
{
    const char *start = reader->at;

    if (len > (size_t)(reader->end - start)) {
        reader->at = reader->end;
        reader->failed = true;
        return (struct kevy_bytes){ start, 0 };
    }
    reader->at += len;
    return (struct kevy_bytes){ start, len };
}

static inline void kevy_read_struct(struct kevy_reader *reader, void *object_out, size_t size)
{
    struct kevy_bytes bytes = kevy_read_bytes(reader, size);

    if (bytes.len == size)
        memcpy(object_out, bytes.data, size);
    else
        memset(object_out, 0, size);
}

static inline uint8_t kevy_read_byte(struct kevy_reader *reader)
{
    if (kevy_reader_has_more(reader))
        return (uint8_t)*reader->at++;
    reader->failed = true;
    return 0;
}

static inline uint64_t kevy_read_varint(struct kevy_reader *reader)
{
    uint64_t number = 0;

    if (__builtin_expect(kevy_reader_has_more(reader) && (uint8_t)*reader->at < 0x80, true))
        return (uint8_t)*reader->at++;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = kevy_read_byte(reader);

        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    reader->at = reader->end;
    reader->failed = true;
    return 0;
}

static inline struct kevy_bytes kevy_read_blob(struct kevy_reader *reader)
{
    return kevy_read_bytes(reader, kevy_read_varint(reader));
}
#endif
