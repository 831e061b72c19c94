/* Small blocks that Lua has freed, kept by their exact size. A short script wants the same few each
 * time, and its allocator would merge and split them again. */
#ifndef KEVY_SCRIPTS_SPARES_H
#define KEVY_SCRIPTS_SPARES_H
#include <stdbool.h>
#include <stddef.h>

enum { KEVY_LARGEST_SPARE_BYTES = 128, KEVY_SPARES_OF_A_SIZE = 2048 };

/* Zeroed at first. Each block starts with the address of the next. */
struct kevy_spares {
    struct kevy_spare_list {
        void *first;
        size_t count;
    } of_size[KEVY_LARGEST_SPARE_BYTES + 1];
};

/* False if the block is still the caller's. */
static inline bool kevy_spares_keep(struct kevy_spares *spares, void *block, size_t size)
{
    if (size < sizeof block || size > KEVY_LARGEST_SPARE_BYTES ||
        spares->of_size[size].count == KEVY_SPARES_OF_A_SIZE)
        return false;
    struct kevy_spare_list *list = &spares->of_size[size];

    *(void **)block = list->first;
    list->first = block;
    list->count++;
    return true;
}

/* NULL if there is none. */
static inline void *kevy_spares_take(struct kevy_spares *spares, size_t size)
{
    if (size > KEVY_LARGEST_SPARE_BYTES || spares->of_size[size].count == 0)
        return NULL;
    struct kevy_spare_list *list = &spares->of_size[size];
    void *block = list->first;

    list->first = *(void **)block;
    list->count--;
    return block;
}
#endif
