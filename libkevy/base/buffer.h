/* A growing run of bytes. A zeroed buffer is empty and ready for use.
 *
 * A buffer that cannot grow drops the append and sets `failed`, which stays set, so a writer
 * appends freely and checks once. */
#ifndef KEVY_BASE_BUFFER_H
#define KEVY_BASE_BUFFER_H
#include <stdarg.h>

#include "base/bytes.h"

struct kevy_buffer {
    char *data;
    size_t len;
    size_t capacity;
    size_t limit; /* on `len`, or zero for none */
    bool failed;
    bool is_full;  /* it failed at the limit */
    bool borrowed; /* `data` is the caller's; growing moves the content to the heap */

    /* Optional, for memory that is not the heap's: sets `data` and `capacity`, or returns false. */
    bool (*resize)(struct kevy_buffer *buffer, size_t capacity);
};

/* GCC builds a literal with padding on the stack, and then stalls on copying it from there. */
static inline struct kevy_buffer kevy_buffer_over(char *memory, size_t capacity)
{
    struct kevy_buffer buffer;

    buffer.data = memory;
    buffer.len = 0;
    buffer.capacity = capacity;
    buffer.limit = 0;
    buffer.failed = false;
    buffer.is_full = false;
    buffer.borrowed = true;
    buffer.resize = NULL;
    return buffer;
}

/* Leaves the buffer zeroed. */
void kevy_buffer_free(struct kevy_buffer *buffer);

/* Empties it, and frees its memory if that is more than is worth keeping. A failure stays. */
void kevy_buffer_reuse(struct kevy_buffer *buffer);

bool kevy_buffer_grow(struct kevy_buffer *buffer, size_t extra);

/* Room for `extra` bytes at the end, or NULL. The caller then says how far it wrote. */
static inline char *kevy_buffer_reserve(struct kevy_buffer *buffer, size_t extra)
{
    if (extra >= buffer->capacity - buffer->len && !kevy_buffer_grow(buffer, extra))
        return NULL;
    return buffer->data + buffer->len;
}

static inline void kevy_buffer_end_at(struct kevy_buffer *buffer, const char *end)
{
    buffer->len = (size_t)(end - buffer->data);
}

/* Appends `len` bytes for the caller to fill in, or returns NULL. */
static inline void *kevy_buffer_extend(struct kevy_buffer *buffer, size_t len)
{
    char *room = kevy_buffer_reserve(buffer, len);

    if (room != NULL)
        buffer->len += len;
    return room;
}

static inline void kevy_buffer_append(struct kevy_buffer *buffer, struct kevy_bytes bytes)
{
    char *room = kevy_buffer_extend(buffer, bytes.len);

    if (room != NULL)
        kevy_bytes_copy(room, bytes);
}

static inline void kevy_buffer_put(struct kevy_buffer *buffer, const void *data, size_t len)
{
    kevy_buffer_append(buffer, (struct kevy_bytes){ data, len });
}

void kevy_buffer_printf(struct kevy_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void kevy_buffer_vprintf(struct kevy_buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends another buffer's content, takes over its failure, and frees it. */
void kevy_buffer_absorb(struct kevy_buffer *buffer, struct kevy_buffer *other);

/* Removes the first `count` bytes. */
void kevy_buffer_drop(struct kevy_buffer *buffer, size_t count);

static inline struct kevy_bytes kevy_buffer_bytes(const struct kevy_buffer *buffer)
{
    return (struct kevy_bytes){ buffer->data != NULL ? buffer->data : "", buffer->len };
}

/* A buffer also serves as a growing array of one type. */
#define KEVY_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define KEVY_ITEM_COUNT(buffer, type) ((buffer)->len / sizeof(type))
#endif
