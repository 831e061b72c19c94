/* What every handler does with its arguments. */
#ifndef KEVY_COMMANDS_ARGUMENTS_H
#define KEVY_COMMANDS_ARGUMENTS_H
#include <inttypes.h>

#include "base/limits.h"
#include "base/number.h"
#include "commands/call.h"
#include "keyspace/key.h"

/* Open the key that is the first argument. */
static inline enum kevy_status kevy_open_first(struct kevy_call *call, struct kevy_key *key_out)
{
    return kevy_key_open(call->db, call->argv[1], key_out);
}

static inline enum kevy_status kevy_outline_first(struct kevy_call *call, struct kevy_key *key_out)
{
    return kevy_key_outline(call->db, call->argv[1], key_out);
}

static inline enum kevy_status kevy_open_first_as(struct kevy_call *call, enum kevy_type type,
                                                  struct kevy_key *key_out)
{
    return kevy_key_open_as(call->db, call->argv[1], type, key_out);
}

/* An internal command may take a flat struct as an argument, and checks that it has its size. */
static inline enum kevy_status kevy_struct_of(struct kevy_bytes argument, void *object, size_t size)
{
    if (argument.len != size)
        return KEVY_INVALID;
    memcpy(object, argument.data, size);
    return KEVY_OK;
}

static inline enum kevy_status kevy_integer_of(struct kevy_bytes text, int64_t *number_out)
{
    return kevy_parse_integer(text, number_out) ? KEVY_OK : KEVY_NOT_INTEGER;
}

static inline enum kevy_status kevy_integer_within(struct kevy_call *call, struct kevy_bytes text,
                                                   int64_t least, int64_t most, int64_t *number_out)
{
    KEVY_TRY(kevy_integer_of(text, number_out));
    if (*number_out < least || *number_out > most)
        return KEVY_REFUSE(call,
                           "ERR value is out of range, value must between %" PRId64 " and %" PRId64,
                           least, most);
    return KEVY_OK;
}

#define KEVY_NOT_POSITIVE "ERR value is out of range, must be positive"

/* Anything but an integer of at least `least` is refused with `error`. */
static inline enum kevy_status kevy_count_of(struct kevy_call *call, struct kevy_bytes text,
                                             int64_t least, const char *error, size_t *count_out)
{
    int64_t count;

    if (!kevy_parse_integer(text, &count) || count < least)
        return KEVY_REFUSE(call, "%s", error);
    *count_out = (size_t)count;
    return KEVY_OK;
}

struct kevy_index_range {
    size_t first;
    size_t count;
};

/* What lies from `start` to `stop`, both included, of `size` elements. A negative index counts from
 * the end. */
static inline struct kevy_index_range kevy_index_range_of(int64_t start, int64_t stop, size_t size)
{
    start += start < 0 ? (int64_t)size : 0;
    stop += stop < 0 ? (int64_t)size : 0;
    size_t first = start > 0 ? (size_t)start : 0;
    size_t end = stop >= 0 ? kevy_min((size_t)stop + 1, size) : 0;

    return first < end ? (struct kevy_index_range){ first, end - first }
                       : (struct kevy_index_range){ 0, 0 };
}

/* In a string of `len`, a negative index counts from the end, and one before the start means the
 * start. */
static inline size_t kevy_offset_of(int64_t index, size_t len)
{
    if (index < 0)
        index += (int64_t)len;
    return index > 0 ? (size_t)index : 0;
}

static inline enum kevy_status kevy_db_index_of(struct kevy_call *call, struct kevy_bytes text,
                                                unsigned *index_out)
{
    int64_t index;

    KEVY_TRY(kevy_integer_within(call, text, INT32_MIN, INT32_MAX, &index));
    if (index < 0 || index >= KEVY_DATABASES)
        return KEVY_REFUSE(call, "ERR DB index is out of range");
    *index_out = (unsigned)index;
    return KEVY_OK;
}
#endif
