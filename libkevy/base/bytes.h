/* A borrowed run of bytes: any content, no terminator. */
#ifndef KEVY_BASE_BYTES_H
#define KEVY_BASE_BYTES_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define KEVY_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define KEVY_BYTES(literal) ((struct kevy_bytes){ "" literal, sizeof(literal) - 1 })

struct kevy_bytes {
    const char *data;
    size_t len;
};

static inline struct kevy_bytes kevy_bytes_of(const char *text)
{
    return (struct kevy_bytes){ text, strlen(text) };
}

static inline struct kevy_bytes kevy_bytes_after(struct kevy_bytes bytes, size_t count)
{
    return (struct kevy_bytes){ bytes.data + count, bytes.len - count };
}

static inline bool kevy_bytes_equal(struct kevy_bytes left, struct kevy_bytes right)
{
    return left.len == right.len && (left.len == 0 || memcmp(left.data, right.data, left.len) == 0);
}

/* Whether the bytes spell `keyword`, in any letter case. */
static inline bool kevy_bytes_is(struct kevy_bytes bytes, const char *keyword)
{
    return bytes.len == strlen(keyword) && strncasecmp(bytes.data, keyword, bytes.len) == 0;
}

/* Copies like memcpy() and returns the end of the copy. Keys and values are mostly so short that
 * the call would cost more than the copy, so those take two overlapping moves. */
static inline char *kevy_bytes_copy(char *to, struct kevy_bytes from)
{
    size_t len = from.len;

    if (len > 32) {
        memcpy(to, from.data, len);
    } else if (len >= 16) {
        memcpy(to, from.data, 16);
        memcpy(to + len - 16, from.data + len - 16, 16);
    } else if (len >= 8) {
        memcpy(to, from.data, 8);
        memcpy(to + len - 8, from.data + len - 8, 8);
    } else if (len >= 4) {
        memcpy(to, from.data, 4);
        memcpy(to + len - 4, from.data + len - 4, 4);
    } else if (len > 0) {
        to[0] = from.data[0];
        to[len / 2] = from.data[len / 2];
        to[len - 1] = from.data[len - 1];
    }
    return to + len;
}

static inline uint64_t kevy_min(uint64_t left, uint64_t right)
{
    return left < right ? left : right;
}

static inline uint64_t kevy_max(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}
#endif
