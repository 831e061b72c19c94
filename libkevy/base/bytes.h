/* Working with struct kevy_bytes, which has no terminator. */
#ifndef KEVY_BASE_BYTES_H
#define KEVY_BASE_BYTES_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/public.h"
#include "base/small.h"

#define KEVY_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* For a loop that every request passes through: has all that it calls compiled into it, but for
 * what is marked as rare. */
#ifdef __OPTIMIZE_SIZE__
#define KEVY_HOT_LOOP
#define KEVY_FLAT
#define KEVY_PREFERS_CALLS true
#else
#define KEVY_HOT_LOOP __attribute__((flatten, noinline))
#define KEVY_FLAT __attribute__((flatten))
#define KEVY_PREFERS_CALLS false
#endif
#define KEVY_RARE __attribute__((noinline))

#define KEVY_BYTES(literal) ((struct kevy_bytes){ "" literal, sizeof(literal) - 1 })
#define KEVY_BYTES_OF_STRUCT(object) \
    ((struct kevy_bytes){ (const char *)&(object), sizeof(object) })

static inline struct kevy_bytes kevy_bytes_of(const char *text)
{
    return (struct kevy_bytes){ text, strlen(text) };
}

static inline struct kevy_bytes kevy_bytes_after(struct kevy_bytes bytes, size_t count)
{
    return (struct kevy_bytes){ bytes.data + count, bytes.len - count };
}

/* Cuts off what comes before the first `separator`, and drops that too. Without one it cuts off
 * all, and returns false. */
static inline bool kevy_bytes_cut(struct kevy_bytes *rest, char separator,
                                  struct kevy_bytes *head_out)
{
    const char *found = rest->len > 0 ? memchr(rest->data, separator, rest->len) : NULL;

    *head_out = *rest;
    if (found != NULL)
        head_out->len = (size_t)(found - rest->data);
    *rest = kevy_bytes_after(*rest, head_out->len + (found != NULL));
    return found != NULL;
}

/* Whether the first and the last `width` bytes, which cover all `len`, are the same in both. */
static inline bool kevy_ends_equal(const char *left, const char *right, size_t len, size_t width)
{
    return memcmp(left, right, width) == 0 &&
           memcmp(left + len - width, right + len - width, width) == 0;
}

/* Keys and names are mostly so short that a call to memcmp() would cost more than comparing. */
static inline bool kevy_bytes_equal(struct kevy_bytes left, struct kevy_bytes right)
{
    size_t len = left.len;

    if (len != right.len)
        return false;
    if (len > (KEVY_PREFERS_CALLS ? 0 : 16))
        return memcmp(left.data, right.data, len) == 0;
    if (len >= 8)
        return kevy_ends_equal(left.data, right.data, len, 8);
    if (len >= 4)
        return kevy_ends_equal(left.data, right.data, len, 4);
    if (len >= 2)
        return kevy_ends_equal(left.data, right.data, len, 2);
    return len == 0 || left.data[0] == right.data[0];
}

static inline bool kevy_bytes_start_with(struct kevy_bytes bytes, struct kevy_bytes start)
{
    return bytes.len >= start.len &&
           kevy_bytes_equal((struct kevy_bytes){ bytes.data, start.len }, start);
}

/* Drops `start`, if the bytes start with it. */
static inline bool kevy_bytes_skip(struct kevy_bytes *bytes, struct kevy_bytes start)
{
    bool is_there = kevy_bytes_start_with(*bytes, start);

    if (is_there)
        *bytes = kevy_bytes_after(*bytes, start.len);
    return is_there;
}

/* As memcmp(), with the shorter first where one starts with the other. */
static inline int kevy_bytes_compare(struct kevy_bytes left, struct kevy_bytes right)
{
    uint32_t fronts[2];

    /* The first bytes mostly decide, and a call would cost more than they do. */
    if (!KEVY_PREFERS_CALLS && left.len >= sizeof *fronts && right.len >= sizeof *fronts) {
        memcpy(&fronts[0], left.data, sizeof *fronts);
        memcpy(&fronts[1], right.data, sizeof *fronts);
        if (fronts[0] != fronts[1])
            return __builtin_bswap32(fronts[0]) < __builtin_bswap32(fronts[1]) ? -1 : 1;
    }
    int order = memcmp(left.data, right.data, left.len < right.len ? left.len : right.len);

    return order != 0 ? order : (left.len > right.len) - (left.len < right.len);
}

/* Not tolower(), which follows the locale of the program that embeds us. */
static inline uint8_t kevy_ascii_lower(uint8_t byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte + ('a' - 'A') : byte;
}

static inline uint8_t kevy_ascii_upper(uint8_t byte)
{
    return byte >= 'a' && byte <= 'z' ? byte - ('a' - 'A') : byte;
}

/* Whether `text` has the same bytes, but for the case of ASCII letters. It must be long enough. */
bool kevy_bytes_match_folded(struct kevy_bytes bytes, const char *text);

/* Whether the bytes spell `keyword`, in any letter case. */
static inline bool kevy_bytes_is(struct kevy_bytes bytes, const char *keyword)
{
    return bytes.len == strlen(keyword) && kevy_bytes_match_folded(bytes, keyword);
}

/* Bit n if the word spells keyword n, and zero if it spells none. */
static inline unsigned kevy_keyword_bit(struct kevy_bytes word, const char *const *keywords,
                                        size_t count)
{
    for (size_t bit = 0; bit < count; bit++) {
        if (kevy_bytes_is(word, keywords[bit]))
            return 1U << bit;
    }
    return 0;
}

/* Given a small array, GCC warns of the branches for lengths that it cannot hold. */
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#pragma GCC diagnostic ignored "-Wstringop-overread"
#endif

static inline void kevy_ends_copy(char *to, struct kevy_bytes from, size_t width)
{
    memcpy(to, from.data, width);
    memcpy(to + from.len - width, from.data + from.len - width, width);
}

/* Copies like memcpy(), without the call if it is short, and returns the end of the copy. */
static inline char *kevy_bytes_copy(char *to, struct kevy_bytes from)
{
    if (KEVY_PREFERS_CALLS) {
        if (from.len > 0)
            memcpy(to, from.data, from.len);
    } else if (from.len > 16) {
        if (from.len > 64)
            memcpy(to, from.data, from.len);
        else if (from.len > 32)
            kevy_ends_copy(to, from, 32);
        else
            kevy_ends_copy(to, from, 16);
    } else if (from.len >= 8) {
        kevy_ends_copy(to, from, 8);
    } else if (from.len >= 4) {
        kevy_ends_copy(to, from, 4);
    } else if (from.len >= 2) {
        kevy_ends_copy(to, from, 2);
    } else if (from.len == 1) {
        *to = *from.data;
    }
    return to + from.len;
}

#pragma GCC diagnostic pop

/* Starts fetching them into the cache, so that the misses overlap. */
__attribute__((always_inline)) static inline void kevy_prefetch_all(const void *start, size_t len)
{
    enum { LINE_BYTES = 64 };

    for (size_t offset = 0; offset < len; offset += LINE_BYTES)
        __builtin_prefetch((const char *)start + offset);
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
