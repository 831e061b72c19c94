/* For qsort() and bsearch(). */
#ifndef KEVY_BASE_ORDERING_H
#define KEVY_BASE_ORDERING_H
#include "base/bytes.h"

/* Of items that start with a struct kevy_bytes. */
static inline int kevy_bytes_order(const void *left, const void *right)
{
    return kevy_bytes_compare(*(const struct kevy_bytes *)left, *(const struct kevy_bytes *)right);
}

/* Of items that start with a uint64_t, or with an int64_t that is not negative. */
static inline int kevy_number_order(const void *left, const void *right)
{
    uint64_t one = *(const uint64_t *)left;
    uint64_t other = *(const uint64_t *)right;

    return (one > other) - (one < other);
}
#endif
