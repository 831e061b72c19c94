/* Memory comes in arenas of one huge page, cut into slabs, each holding blocks of one size. The
 * arena's header describes its slabs, so a block's address leads to its slab. */
#include "base/heap.h"

#include <linux/mman.h>
#include <sanitizer/asan_interface.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

#include "base/limits.h"

#define ARENA_BYTES (2 * KEVY_MIB)
#define SLAB_BYTES (64 * KEVY_KIB)
#define FINE_LIMIT KEVY_KIB /* sizes up to here go in steps of 8 bytes, */
#define SLAB_LIMIT \
    (SLAB_BYTES / 4) /* those up to here divide a slab evenly, the rest are malloc's */

enum {
    SLABS_PER_ARENA = ARENA_BYTES / SLAB_BYTES,
    FINE_CLASSES = FINE_LIMIT / 8 + 1,
    CLASSES = FINE_CLASSES + SLAB_BYTES / FINE_LIMIT,
    SPARE_SLABS = 16, /* kept in memory, so that a size that comes and goes costs no faults */
};

struct slab {
    LIST_ENTRY(slab) link; /* in its class's list while it has room, or in a list of empty slabs */
    void *released;        /* blocks to use again, linked through their first word */
    char *untouched;       /* blocks from here on were never handed out */
    uint32_t room;
    uint32_t blocks;
};

struct arena {
    SLIST_ENTRY(arena) link;
    SLIST_ENTRY(arena) loose_link;
    struct slab slabs[SLABS_PER_ARENA];
};

LIST_HEAD(slab_list, slab);

struct kevy_heap {
    struct slab_list with_room[CLASSES];
    struct slab_list spare;   /* empty and still in memory */
    struct slab_list trimmed; /* empty, and never touched or given back */
    SLIST_HEAD(, arena) arenas;
    SLIST_HEAD(, arena) loose; /* filled, and still in small pages */
    size_t spare_count;
    size_t used_bytes;
};

static size_t class_of(size_t size)
{
    return size <= FINE_LIMIT ? (size + 7) / 8 : FINE_CLASSES + SLAB_BYTES / ((size + 7) & ~7UL);
}

size_t kevy_heap_round(size_t size)
{
    size_t rounded = (size + 7) & ~7UL;

    if (size <= FINE_LIMIT || size > SLAB_LIMIT)
        return rounded;
    return (SLAB_BYTES / (SLAB_BYTES / rounded)) & ~7UL;
}

static struct arena *arena_of(void *address)
{
    return (struct arena *)((char *)address - (uintptr_t)address % ARENA_BYTES);
}

static char *slab_end(struct slab *slab)
{
    struct arena *arena = arena_of(slab);

    return (char *)arena + (size_t)(slab - arena->slabs + 1) * SLAB_BYTES;
}

/* The first slab leaves a page to the arena's header, so that the rest can be trimmed. */
static char *slab_start(struct slab *slab)
{
    return slab_end(slab) - SLAB_BYTES + (slab == arena_of(slab)->slabs ? 4 * KEVY_KIB : 0);
}

static struct arena *map_arena(void)
{
    char *mapped =
        mmap(NULL, 2 * ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapped == MAP_FAILED)
        return NULL;
    char *aligned = (char *)arena_of(mapped + ARENA_BYTES);

    /* Keeping the upper part lets the next mapping adjoin this one and merge with it. */
    munmap(mapped, (size_t)(aligned - mapped));
    munmap(aligned + ARENA_BYTES, (size_t)(mapped + ARENA_BYTES - aligned));
    return (struct arena *)aligned;
}

static bool add_arena(struct kevy_heap *heap)
{
    struct arena *arena = map_arena();

    if (arena == NULL)
        return false;
    if (!SLIST_EMPTY(&heap->arenas)) {
        madvise(SLIST_FIRST(&heap->arenas), ARENA_BYTES, MADV_HUGEPAGE);
        SLIST_INSERT_HEAD(&heap->loose, SLIST_FIRST(&heap->arenas), loose_link);
    }
    SLIST_INSERT_HEAD(&heap->arenas, arena, link);
    for (int i = SLABS_PER_ARENA - 1; i >= 0; i--)
        LIST_INSERT_HEAD(&heap->trimmed, &arena->slabs[i], link);
    return true;
}

__attribute__((noinline)) static struct slab *start_slab(struct kevy_heap *heap, size_t block_bytes)
{
    struct slab *slab = LIST_FIRST(&heap->spare);

    if (slab != NULL)
        heap->spare_count--;
    else if (!LIST_EMPTY(&heap->trimmed) || add_arena(heap))
        slab = LIST_FIRST(&heap->trimmed);
    else
        return NULL;
    LIST_REMOVE(slab, link);
    slab->released = NULL;
    slab->untouched = slab_start(slab);
    slab->blocks = (uint32_t)((size_t)(slab_end(slab) - slab->untouched) / block_bytes);
    slab->room = slab->blocks;
    ASAN_POISON_MEMORY_REGION(slab->untouched, slab->blocks * block_bytes);
    LIST_INSERT_HEAD(&heap->with_room[class_of(block_bytes)], slab, link);
    return slab;
}

static void *take_from_slab(struct kevy_heap *heap, size_t block_bytes)
{
    struct slab *slab = LIST_FIRST(&heap->with_room[class_of(block_bytes)]);

    if (slab == NULL)
        slab = start_slab(heap, block_bytes);
    if (slab == NULL)
        return NULL;
    void *block = slab->released;

    ASAN_UNPOISON_MEMORY_REGION(block != NULL ? block : slab->untouched, block_bytes);
    if (block != NULL) {
        slab->released = *(void **)block;
    } else {
        block = slab->untouched;
        slab->untouched += block_bytes;
    }
    if (--slab->room == 0)
        LIST_REMOVE(slab, link);
    return block;
}

static void release_to_slab(struct kevy_heap *heap, void *block, size_t block_bytes)
{
    struct slab *slab = &arena_of(block)->slabs[(uintptr_t)block % ARENA_BYTES / SLAB_BYTES];

    *(void **)block = slab->released;
    slab->released = block;
    ASAN_POISON_MEMORY_REGION(block, block_bytes);
    if (slab->room++ == 0)
        LIST_INSERT_HEAD(&heap->with_room[class_of(block_bytes)], slab, link);
    if (slab->room == slab->blocks) {
        LIST_REMOVE(slab, link);
        LIST_INSERT_HEAD(&heap->spare, slab, link);
        heap->spare_count++;
    }
}

void *kevy_heap_take(struct kevy_heap *heap, size_t size)
{
    size_t block_bytes = kevy_heap_round(size);
    void *block = size <= SLAB_LIMIT ? take_from_slab(heap, block_bytes) : malloc(block_bytes);

    if (block != NULL)
        heap->used_bytes += block_bytes;
    return block;
}

void kevy_heap_release(struct kevy_heap *heap, void *block, size_t size)
{
    size_t block_bytes = kevy_heap_round(size);

    if (block == NULL)
        return;
    heap->used_bytes -= block_bytes;
    if (size <= SLAB_LIMIT)
        release_to_slab(heap, block, block_bytes);
    else
        free(block);
}

size_t kevy_heap_used_bytes(const struct kevy_heap *heap)
{
    return heap->used_bytes;
}

bool kevy_heap_trim(struct kevy_heap *heap)
{
    struct slab *slab = LIST_FIRST(&heap->spare);

    if (heap->spare_count <= SPARE_SLABS)
        return false;
    heap->spare_count--;
    slab->blocks = 0;
    LIST_REMOVE(slab, link);
    LIST_INSERT_HEAD(&heap->trimmed, slab, link);
    madvise(slab_start(slab), (size_t)(slab_end(slab) - slab_start(slab)), MADV_DONTNEED);
    return true;
}

bool kevy_heap_is_loose(const struct kevy_heap *heap)
{
    return !SLIST_EMPTY(&heap->loose);
}

/* Making a huge page of an arena that was trimmed since would take its memory back. */
void kevy_heap_tighten(struct kevy_heap *heap)
{
    struct arena *arena = SLIST_FIRST(&heap->loose);

    SLIST_REMOVE_HEAD(&heap->loose, loose_link);
    for (const struct slab *slab = arena->slabs; slab < arena->slabs + SLABS_PER_ARENA; slab++) {
        if (slab->blocks == 0)
            return;
    }
    madvise(arena, ARENA_BYTES, MADV_COLLAPSE);
}

struct kevy_heap *kevy_heap_new(void)
{
    return calloc(1, sizeof(struct kevy_heap));
}

void kevy_heap_free(struct kevy_heap *heap)
{
    while (heap != NULL && !SLIST_EMPTY(&heap->arenas)) {
        struct arena *arena = SLIST_FIRST(&heap->arenas);

        SLIST_REMOVE_HEAD(&heap->arenas, link);
        ASAN_UNPOISON_MEMORY_REGION(arena, ARENA_BYTES);
        munmap(arena, ARENA_BYTES);
    }
    free(heap);
}
