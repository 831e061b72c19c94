/* The allocator for one keyspace's data. The caller states the size when it frees, so a block has
 * no header, and small sizes are rounded only to 8 bytes. One thread at a time. */
#ifndef KEVY_BASE_HEAP_H
#define KEVY_BASE_HEAP_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct kevy_heap;

struct kevy_heap *kevy_heap_new(void);

/* Every block must have been released. */
void kevy_heap_free(struct kevy_heap *heap);

/* 8-byte aligned, or NULL. `size` is not zero. */
void *kevy_heap_take(struct kevy_heap *heap, size_t size);

/* `size` is any that rounds like the one asked for. */
void kevy_heap_release(struct kevy_heap *heap, void *block, size_t size);

/* The bytes that a block asked for with `size` really has, all of which may be used. */
size_t kevy_heap_round(size_t size);

size_t kevy_heap_used_bytes(const struct kevy_heap *heap);

struct kevy_heap_figures {
    size_t held_bytes;      /* taken from the system */
    size_t packed_bytes;    /* of those, what the blocks would take if they lay close together, */
    size_t hole_bytes;      /* and what they take beyond that */
    uint64_t emptied_bytes; /* ever, of slabs that lost their last block */
};

struct kevy_heap_figures kevy_heap_figures(const struct kevy_heap *heap);

/* Whether a block lies among holes, elsewhere than where the next one of its size would go. Moving
 * each stray block once, in any order, closes all the holes. */
bool kevy_heap_is_stray(const struct kevy_heap *heap, void *block, size_t size);

/* Moves a block if it is stray, and returns where it is. NULL stays NULL. */
void *kevy_heap_gather(struct kevy_heap *heap, void *block, size_t size);

/* Huge pages make lookups faster, but getting one can take milliseconds. So the heap grows in small
 * pages, and is loose until the kernel, slowly, or calls to kevy_heap_tighten() have swapped them.
 */
bool kevy_heap_is_loose(const struct kevy_heap *heap);

/* For a loose heap: swaps one huge page's worth. */
void kevy_heap_tighten(struct kevy_heap *heap);

/* While nobody waits for the owner, the heap may as well grow in huge pages. */
void kevy_heap_allow_stalls(struct kevy_heap *heap, bool may_stall);

/* Gives one stretch of unused memory back to the system; false if there is none to give. */
bool kevy_heap_trim(struct kevy_heap *heap);
#endif
