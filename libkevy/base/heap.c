/* Memory comes in arenas of one huge page, cut into slabs, each holding blocks of one size. The
 * arena's header describes its slabs, so a block's address leads to its slab. */
#include "base/heap.h"

#include <linux/mman.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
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
    bool is_loose;
    unsigned trimmed_count;
    struct slab slabs[SLABS_PER_ARENA];
};

LIST_HEAD(slab_list, slab);

struct kevy_heap {
    struct slab_list with_room[CLASSES];
    struct slab_list spare;   /* empty and still in memory */
    struct slab_list trimmed; /* empty, and never touched or given back */
    SLIST_HEAD(, arena) arenas;
    SLIST_HEAD(, arena) loose; /* filled, and still in small pages */
    bool may_stall;
    size_t spare_count;
    size_t used_bytes;
    size_t large_bytes;
    uint64_t started_slabs;
    uint64_t emptied_slabs;

    /* The slabs that the blocks would need with no holes, and what each class would have left. */
    size_t packed_slabs;
    uint32_t packed_room_bytes[CLASSES];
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

static struct slab *slab_of(void *block)
{
    return &arena_of(block)->slabs[(uintptr_t)block % ARENA_BYTES / SLAB_BYTES];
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

/* The advice is taken back, so that the kernel does not fill up what is trimmed later. */
static void touch_as_huge_page(struct arena *arena)
{
    madvise(arena, ARENA_BYTES, MADV_HUGEPAGE);
    arena->is_loose = false;
    madvise(arena, ARENA_BYTES, MADV_NOHUGEPAGE);
}

static bool add_arena(struct kevy_heap *heap)
{
    struct arena *arena = map_arena();

    if (arena == NULL)
        return false;
    if (heap->may_stall)
        touch_as_huge_page(arena);
    arena->trimmed_count = SLABS_PER_ARENA;
    SLIST_INSERT_HEAD(&heap->arenas, arena, link);
    for (int i = SLABS_PER_ARENA - 1; i >= 0; i--)
        LIST_INSERT_HEAD(&heap->trimmed, &arena->slabs[i], link);
    return true;
}

static struct slab *take_trimmed(struct kevy_heap *heap)
{
    struct slab *slab = LIST_FIRST(&heap->trimmed);
    struct arena *arena = arena_of(slab);

    if (--arena->trimmed_count > 0)
        return slab;
    madvise(arena, ARENA_BYTES, MADV_HUGEPAGE);
    if (!arena->is_loose)
        SLIST_INSERT_HEAD(&heap->loose, arena, loose_link);
    arena->is_loose = true;
    return slab;
}

__attribute__((noinline)) static struct slab *start_slab(struct kevy_heap *heap, size_t block_bytes)
{
    struct slab *slab = LIST_FIRST(&heap->spare);

    if (slab != NULL)
        heap->spare_count--;
    else if (!LIST_EMPTY(&heap->trimmed) || add_arena(heap))
        slab = take_trimmed(heap);
    else
        return NULL;
    heap->started_slabs++;
    LIST_REMOVE(slab, link);
    slab->released = NULL;
    slab->untouched = slab_start(slab);
    slab->blocks = (uint32_t)((size_t)(slab_end(slab) - slab->untouched) / block_bytes);
    slab->room = slab->blocks;
    ASAN_POISON_MEMORY_REGION(slab->untouched, slab->blocks * block_bytes);
    LIST_INSERT_HEAD(&heap->with_room[class_of(block_bytes)], slab, link);
    return slab;
}

/* `change` is less than a slab, and negative for a block that is taken. */
static void count_packed(struct kevy_heap *heap, size_t block_bytes, int change)
{
    uint32_t *room_bytes = &heap->packed_room_bytes[class_of(block_bytes)];

    *room_bytes += (uint32_t)change;
    if (*room_bytes >= SLAB_BYTES) {
        *room_bytes %= SLAB_BYTES;
        heap->packed_slabs += change < 0 ? 1 : -1;
    }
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
    count_packed(heap, block_bytes, -(int)block_bytes);
    return block;
}

static void release_to_slab(struct kevy_heap *heap, void *block, size_t block_bytes)
{
    struct slab *slab = slab_of(block);

    count_packed(heap, block_bytes, (int)block_bytes);
    *(void **)block = slab->released;
    slab->released = block;
    ASAN_POISON_MEMORY_REGION(block, block_bytes);
    if (slab->room++ == 0)
        LIST_INSERT_HEAD(&heap->with_room[class_of(block_bytes)], slab, link);
    if (slab->room == slab->blocks) {
        LIST_REMOVE(slab, link);
        LIST_INSERT_HEAD(&heap->spare, slab, link);
        heap->spare_count++;
        heap->emptied_slabs++;
    }
}

static void *take_large(struct kevy_heap *heap, size_t block_bytes)
{
    void *block = malloc(block_bytes);

    if (block != NULL)
        heap->large_bytes += block_bytes;
    return block;
}

static void release_large(struct kevy_heap *heap, void *block, size_t block_bytes)
{
    heap->large_bytes -= block_bytes;
    free(block);
}

void *kevy_heap_take(struct kevy_heap *heap, size_t size)
{
    size_t block_bytes = kevy_heap_round(size);
    void *block =
        size <= SLAB_LIMIT ? take_from_slab(heap, block_bytes) : take_large(heap, block_bytes);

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
        release_large(heap, block, block_bytes);
}

size_t kevy_heap_used_bytes(const struct kevy_heap *heap)
{
    return heap->used_bytes;
}

struct kevy_heap_figures kevy_heap_figures(const struct kevy_heap *heap)
{
    size_t slabs = heap->started_slabs - heap->emptied_slabs;

    return (struct kevy_heap_figures){
        .held_bytes = (slabs + heap->spare_count) * SLAB_BYTES + heap->large_bytes,
        .packed_bytes = heap->packed_slabs * SLAB_BYTES + heap->large_bytes,
        .hole_bytes = (slabs - heap->packed_slabs) * SLAB_BYTES,
        .emptied_bytes = heap->emptied_slabs * SLAB_BYTES,
    };
}

bool kevy_heap_is_stray(const struct kevy_heap *heap, void *block, size_t size)
{
    return size <= SLAB_LIMIT && slab_of(block)->room > 0 &&
           slab_of(block) != LIST_FIRST(&heap->with_room[class_of(kevy_heap_round(size))]);
}

/* The class has another slab with room, so this needs no memory. */
void *kevy_heap_gather(struct kevy_heap *heap, void *block, size_t size)
{
    if (block == NULL || !kevy_heap_is_stray(heap, block, size))
        return block;
    size_t block_bytes = kevy_heap_round(size);
    void *moved = take_from_slab(heap, block_bytes);

    memcpy(moved, block, block_bytes);
    release_to_slab(heap, block, block_bytes);
    return moved;
}

/* The kernel would fill a trimmed arena up again, to make a huge page of it. */
bool kevy_heap_trim(struct kevy_heap *heap)
{
    struct slab *slab = LIST_FIRST(&heap->spare);

    if (heap->spare_count <= SPARE_SLABS)
        return false;
    heap->spare_count--;
    if (arena_of(slab)->trimmed_count++ == 0)
        madvise(arena_of(slab), ARENA_BYTES, MADV_NOHUGEPAGE);
    LIST_REMOVE(slab, link);
    LIST_INSERT_HEAD(&heap->trimmed, slab, link);
    madvise(slab_start(slab), (size_t)(slab_end(slab) - slab_start(slab)), MADV_DONTNEED);
    return true;
}

bool kevy_heap_is_loose(const struct kevy_heap *heap)
{
    return !SLIST_EMPTY(&heap->loose);
}

void kevy_heap_tighten(struct kevy_heap *heap)
{
    struct arena *arena = SLIST_FIRST(&heap->loose);

    SLIST_REMOVE_HEAD(&heap->loose, loose_link);
    arena->is_loose = false;
    if (arena->trimmed_count == 0)
        madvise(arena, ARENA_BYTES, MADV_COLLAPSE);
}

void kevy_heap_allow_stalls(struct kevy_heap *heap, bool may_stall)
{
    heap->may_stall = may_stall;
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
