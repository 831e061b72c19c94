#include "base/buffer.h"

#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_CAPACITY = 64, USUAL_LINE_BYTES = 1024 };

enum { KEPT_BYTES = 64 << 10 };

void kevy_buffer_free(struct kevy_buffer *buffer)
{
    if (!buffer->borrowed)
        free(buffer->data);
    *buffer = (struct kevy_buffer){ 0 };
}

void kevy_buffer_absorb(struct kevy_buffer *buffer, struct kevy_buffer *other)
{
    kevy_buffer_append(buffer, kevy_buffer_bytes(other));
    buffer->failed |= other->failed;
    kevy_buffer_free(other);
}

static bool resize_on_heap(struct kevy_buffer *buffer, size_t capacity)
{
    char *data = realloc(buffer->borrowed ? NULL : buffer->data, capacity);

    if (data == NULL)
        return false;
    if (buffer->borrowed)
        kevy_bytes_copy(data, kevy_buffer_bytes(buffer));
    buffer->data = data;
    buffer->capacity = capacity;
    buffer->borrowed = false;
    return true;
}

KEVY_RARE bool kevy_buffer_grow(struct kevy_buffer *buffer, size_t extra)
{
    size_t capacity = kevy_max(buffer->len + extra + SMALLEST_CAPACITY, 2 * buffer->capacity);

    if (buffer->limit != 0) {
        buffer->is_full |= extra > buffer->limit - buffer->len;
        capacity = kevy_min(capacity, buffer->limit + 1);
    }
    if (buffer->failed || buffer->is_full || extra > SIZE_MAX / 4)
        buffer->failed = true;
    else if (buffer->resize != NULL)
        buffer->failed = !buffer->resize(buffer, capacity);
    else
        buffer->failed = !resize_on_heap(buffer, capacity);
    return !buffer->failed;
}

void kevy_buffer_vprintf(struct kevy_buffer *buffer, const char *format, va_list arguments)
{
    char line[USUAL_LINE_BYTES];
    va_list again;

    va_copy(again, arguments);
    size_t len = (size_t)vsnprintf(line, sizeof line, format, arguments);
    char *room = kevy_buffer_reserve(buffer, len + 1);

    if (room != NULL && len < sizeof line)
        memcpy(room, line, len + 1);
    else if (room != NULL)
        vsnprintf(room, len + 1, format, again);
    buffer->len += room != NULL ? len : 0;
    va_end(again);
}

void kevy_buffer_printf(struct kevy_buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    kevy_buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void kevy_buffer_reuse(struct kevy_buffer *buffer)
{
    if (buffer->capacity > KEPT_BYTES && !buffer->failed)
        kevy_buffer_free(buffer);
    buffer->len = 0;
}

void kevy_buffer_drop(struct kevy_buffer *buffer, size_t count)
{
    buffer->len -= count;
    if (buffer->len > 0 && count > 0)
        memmove(buffer->data, buffer->data + count, buffer->len);
}
