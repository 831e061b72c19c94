/* Writes replies in RESP2 or RESP3. Each writer returns KEVY_OK so that a handler can end with it;
 * running out of memory shows in the buffer's `failed`. */
#ifndef KEVY_PROTOCOL_REPLY_H
#define KEVY_PROTOCOL_REPLY_H
#include "base/buffer.h"
#include "base/status.h"

struct kevy_reply {
    struct kevy_buffer *out;
    bool resp3;
};

enum kevy_status kevy_reply_ok(struct kevy_reply *reply);
enum kevy_status kevy_reply_simple(struct kevy_reply *reply, const char *text);
enum kevy_status kevy_reply_int(struct kevy_reply *reply, int64_t number);
enum kevy_status kevy_reply_double(struct kevy_reply *reply, double number); /* RESP2: a bulk */
enum kevy_status kevy_reply_double_text(struct kevy_reply *reply, struct kevy_bytes text);
enum kevy_status kevy_reply_fixed(struct kevy_reply *reply, double number,
                                  int decimals); /* a bulk */
enum kevy_status kevy_reply_bulk(struct kevy_reply *reply, struct kevy_bytes bytes);
enum kevy_status kevy_reply_text(struct kevy_reply *reply, const char *text); /* as a bulk */
enum kevy_status kevy_reply_verbatim(struct kevy_reply *reply, struct kevy_bytes text);
enum kevy_status kevy_reply_null(struct kevy_reply *reply);
enum kevy_status kevy_reply_null_array(struct kevy_reply *reply);

/* A buffer's content as a bulk. Takes over its failure. */
enum kevy_status kevy_reply_bulk_and_free(struct kevy_reply *reply, struct kevy_buffer *buffer);

/* A bulk of `len` bytes for the caller to fill in, or NULL. */
char *kevy_reply_bulk_room(struct kevy_reply *reply, size_t len);

/* Headers; the elements follow. In RESP2 a map, a set or a push is an array. */
enum kevy_status kevy_reply_array(struct kevy_reply *reply, size_t count);
enum kevy_status kevy_reply_map(struct kevy_reply *reply, size_t pairs);
enum kevy_status kevy_reply_set(struct kevy_reply *reply, size_t count);
enum kevy_status kevy_reply_push(struct kevy_reply *reply, size_t count);

/* For a count that is known only afterwards: note kevy_reply_mark(), write the elements, and then
 * have the array's header put in front of them. */
size_t kevy_reply_mark(const struct kevy_reply *reply);
enum kevy_status kevy_reply_array_at(struct kevy_reply *reply, size_t mark, size_t count);

/* A request has the form of a reply that is an array of bulks. Returns its length. */
size_t kevy_put_request(struct kevy_buffer *out, const struct kevy_bytes *argv, size_t argc);

/* The text starts with its code, such as "ERR". Line ends in it become blanks. */
enum kevy_status kevy_reply_error(struct kevy_reply *reply, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
#endif
