#include "protocol/reply.h"

#include <stdio.h>

#include "base/double.h"
#include "base/number.h"

#define HEADER_MAX (KEVY_INTEGER_TEXT_MAX + 3)

static char *write_line_end(char *to)
{
    return kevy_bytes_copy(to, KEVY_BYTES("\r\n"));
}

/* Nearly every length has one or two digits. */
static inline char *write_header(char *to, char type, int64_t number)
{
    unsigned small = (unsigned)number;

    *to++ = type;
    if ((uint64_t)number >= 100)
        return write_line_end(kevy_write_integer(to, number));
    *to = (char)('0' + small / 10);
    to += small >= 10;
    *to++ = (char)('0' + small % 10);
    return write_line_end(to);
}

static enum kevy_status put_header(struct kevy_reply *reply, char type, int64_t number)
{
    char *room = kevy_buffer_reserve(reply->out, HEADER_MAX);

    if (room != NULL)
        kevy_buffer_end_at(reply->out, write_header(room, type, number));
    return KEVY_OK;
}

static enum kevy_status put_raw(struct kevy_reply *reply, struct kevy_bytes bytes)
{
    kevy_buffer_append(reply->out, bytes);
    return KEVY_OK;
}

enum kevy_status kevy_reply_ok(struct kevy_reply *reply)
{
    return put_raw(reply, KEVY_BYTES("+OK\r\n"));
}

enum kevy_status kevy_reply_simple(struct kevy_reply *reply, const char *text)
{
    put_raw(reply, KEVY_BYTES("+"));
    put_raw(reply, kevy_bytes_of(text));
    return put_raw(reply, KEVY_BYTES("\r\n"));
}

enum kevy_status kevy_reply_int(struct kevy_reply *reply, int64_t number)
{
    return put_header(reply, ':', number);
}

char *kevy_reply_bulk_room(struct kevy_reply *reply, size_t len)
{
    char *room = kevy_buffer_reserve(reply->out, HEADER_MAX + len + 2);

    if (room == NULL)
        return NULL;
    room = write_header(room, '$', (int64_t)len);
    kevy_buffer_end_at(reply->out, write_line_end(room + len));
    return room;
}

enum kevy_status kevy_reply_bulk(struct kevy_reply *reply, struct kevy_bytes bytes)
{
    char *room = kevy_reply_bulk_room(reply, bytes.len);

    if (room != NULL)
        kevy_bytes_copy(room, bytes);
    return KEVY_OK;
}

enum kevy_status kevy_reply_bulk_and_free(struct kevy_reply *reply, struct kevy_buffer *buffer)
{
    kevy_reply_bulk(reply, kevy_buffer_bytes(buffer));
    reply->out->failed |= buffer->failed;
    kevy_buffer_free(buffer);
    return KEVY_OK;
}

enum kevy_status kevy_reply_double_text(struct kevy_reply *reply, struct kevy_bytes text)
{
    if (!reply->resp3)
        return kevy_reply_bulk(reply, text);
    put_raw(reply, KEVY_BYTES(","));
    put_raw(reply, text);
    return put_raw(reply, KEVY_BYTES("\r\n"));
}

enum kevy_status kevy_reply_double(struct kevy_reply *reply, double number)
{
    char text[KEVY_DOUBLE_TEXT_MAX];
    char *end = kevy_write_double(text, number);

    return kevy_reply_double_text(reply, (struct kevy_bytes){ text, (size_t)(end - text) });
}

enum kevy_status kevy_reply_fixed(struct kevy_reply *reply, double number, int decimals)
{
    struct kevy_fixed fixed = kevy_fixed_of(number, decimals);
    const char *text = fixed.text;
    bool is_negative_zero = text[0] == '-' && text[1 + strspn(text + 1, "0.")] == '\0';

    return kevy_reply_text(reply, text + is_negative_zero);
}

enum kevy_status kevy_reply_text(struct kevy_reply *reply, const char *text)
{
    return kevy_reply_bulk(reply, kevy_bytes_of(text));
}

enum kevy_status kevy_reply_verbatim(struct kevy_reply *reply, struct kevy_bytes text)
{
    struct kevy_bytes format = KEVY_BYTES("txt:");

    if (!reply->resp3)
        return kevy_reply_bulk(reply, text);
    put_header(reply, '=', (int64_t)(format.len + text.len));
    put_raw(reply, format);
    put_raw(reply, text);
    return put_raw(reply, KEVY_BYTES("\r\n"));
}

enum kevy_status kevy_reply_null(struct kevy_reply *reply)
{
    return put_raw(reply, reply->resp3 ? KEVY_BYTES("_\r\n") : KEVY_BYTES("$-1\r\n"));
}

enum kevy_status kevy_reply_null_array(struct kevy_reply *reply)
{
    return put_raw(reply, reply->resp3 ? KEVY_BYTES("_\r\n") : KEVY_BYTES("*-1\r\n"));
}

enum kevy_status kevy_reply_array(struct kevy_reply *reply, size_t count)
{
    return put_header(reply, '*', (int64_t)count);
}

enum kevy_status kevy_reply_map(struct kevy_reply *reply, size_t pairs)
{
    if (!reply->resp3)
        return kevy_reply_array(reply, 2 * pairs);
    return put_header(reply, '%', (int64_t)pairs);
}

enum kevy_status kevy_reply_set(struct kevy_reply *reply, size_t count)
{
    return put_header(reply, reply->resp3 ? '~' : '*', (int64_t)count);
}

enum kevy_status kevy_reply_push(struct kevy_reply *reply, size_t count)
{
    return put_header(reply, reply->resp3 ? '>' : '*', (int64_t)count);
}

size_t kevy_reply_mark(const struct kevy_reply *reply)
{
    return reply->out->len;
}

enum kevy_status kevy_reply_array_at(struct kevy_reply *reply, size_t mark, size_t count)
{
    char header[HEADER_MAX];
    size_t header_len = (size_t)(write_header(header, '*', (int64_t)count) - header);
    size_t elements_len = reply->out->len - mark;

    if (kevy_buffer_extend(reply->out, header_len) != NULL) {
        char *start = reply->out->data + mark;

        memmove(start + header_len, start, elements_len);
        memcpy(start, header, header_len);
    }
    return KEVY_OK;
}

size_t kevy_put_request(struct kevy_buffer *out, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_reply request = { .out = out };
    size_t start = out->len;

    kevy_reply_array(&request, argc);
    for (size_t i = 0; i < argc; i++)
        kevy_reply_bulk(&request, argv[i]);
    return out->len - start;
}

enum kevy_status kevy_reply_error(struct kevy_reply *reply, const char *format, ...)
{
    struct kevy_buffer *out = reply->out;
    size_t start = out->len;
    va_list arguments;

    put_raw(reply, KEVY_BYTES("-"));
    va_start(arguments, format);
    kevy_buffer_vprintf(out, format, arguments);
    va_end(arguments);
    for (size_t i = start; i < out->len; i++) {
        if (out->data[i] == '\r' || out->data[i] == '\n')
            out->data[i] = ' ';
    }
    return put_raw(reply, KEVY_BYTES("\r\n"));
}
