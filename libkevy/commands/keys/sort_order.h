/* The order of SORT. */
#ifndef KEVY_COMMANDS_SORT_ORDER_H
#define KEVY_COMMANDS_SORT_ORDER_H
#include "base/bytes.h"

/* The elements of one sort lie in one run of memory, whose order settles what nothing else does. */
struct kevy_sort_item {
    struct kevy_bytes element;
    union {
        double score;
        struct kevy_bytes text; /* without data if it is missing, which is less than any */
    };
};

struct kevy_sort_order {
    bool by_text;
    bool is_descending;
};

/* Puts the first `wanted` items of the order at the front, and leaves the rest undefined. */
void kevy_sort_items(struct kevy_sort_item *items, size_t count, size_t wanted,
                     struct kevy_sort_order order);
#endif
