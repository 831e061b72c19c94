#include "libshm/ring.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "libshm/hub.h"

/* Fresh pages cost several times as much as filling them, so this many stay with each stretch. */
#define KEPT_SPILL_BYTES ((size_t)4 << 20)

#define WORTH_FREEING_BYTES (SHM_RING_BYTES / 32)

static off_t offset_of(const struct shm_ring *ring, const struct shm_stretch *stretch)
{
    return (off_t)(ring->spill_offset + (size_t)(stretch - ring->stretches) * SHM_SPILL_BYTES_MAX);
}

static void unmap(struct shm_stretch *stretch)
{
    if (stretch->data != NULL)
        munmap(stretch->data, stretch->size);
    *stretch = (struct shm_stretch){ 0 };
}

/* A failure leaves the old view. */
static bool map(const struct shm_ring *ring, struct shm_stretch *stretch, size_t size, int access)
{
    char *data = mmap(NULL, size, access, MAP_SHARED | MAP_POPULATE, ring->spill_fd,
                      offset_of(ring, stretch));

    if (data == MAP_FAILED)
        return false;
    unmap(stretch);
    *stretch = (struct shm_stretch){ .data = data, .size = size };
    return true;
}

static void shorten(const struct shm_ring *ring, struct shm_stretch *stretch, size_t kept_bytes)
{
    unmap(stretch);
    fallocate(ring->spill_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
              offset_of(ring, stretch) + (off_t)kept_bytes,
              (off_t)(SHM_SPILL_BYTES_MAX - kept_bytes));
}

/* Allocating first makes a lack of memory an error here, and no signal at the first store. */
char *shm_ring_spill_draft(struct shm_ring *ring, size_t size)
{
    struct shm_stretch *stretch = shm_ring_stretch(ring);

    ring->spill_use = SHM_SPILL_IN_USE;
    if (size <= stretch->size)
        return stretch->data;
    if (fallocate(ring->spill_fd, 0, offset_of(ring, stretch), (off_t)size) != 0 ||
        !map(ring, stretch, size, PROT_READ | PROT_WRITE))
        return NULL;
    return stretch->data;
}

void shm_ring_push_spill_draft(struct shm_ring *ring, size_t len, uint32_t note, uint64_t position)
{
    struct shm_stretch *stretch = shm_ring_stretch(ring);
    uint64_t stated = len;

    if (stretch->size > KEPT_SPILL_BYTES)
        shorten(ring, stretch, len > KEPT_SPILL_BYTES ? len : KEPT_SPILL_BYTES);
    memcpy(shm_ring_draft(ring), &stated, sizeof stated);
    shm_ring_push_draft(ring, SHM_SPILLED, note, position);
}

bool shm_ring_push(struct shm_ring *ring, const char *data, size_t len, uint32_t note,
                   uint64_t position)
{
    char *draft = len <= SHM_INLINE_MAX ? shm_ring_draft(ring) : shm_ring_spill_draft(ring, len);

    if (draft == NULL)
        return false;
    memcpy(draft, data, len);
    if (len <= SHM_INLINE_MAX)
        shm_ring_push_draft(ring, (uint32_t)len, note, position);
    else
        shm_ring_push_spill_draft(ring, len, note, position);
    return true;
}

/* These two return whether there is more to free later. */
static bool tidy_spill(struct shm_ring *ring, bool is_empty)
{
    if (ring->spill_use == SHM_SPILL_IN_USE) {
        ring->spill_use = SHM_SPILL_IDLE;
    } else if (ring->spill_use == SHM_SPILL_IDLE && is_empty) {
        for (size_t share = 0; share < SHM_SHARES; share++)
            shorten(ring, &ring->stretches[share], 0);
        ring->spill_use = SHM_SPILL_EMPTY;
    }
    return ring->spill_use != SHM_SPILL_EMPTY;
}

static bool tidy_pages(struct shm_ring *ring, bool is_empty)
{
    bool has_rested = is_empty && ring->cursor == ring->tidied_cursor;

    ring->tidied_cursor = ring->cursor;
    if (has_rested && ring->cursor - ring->freed_cursor >= WORTH_FREEING_BYTES) {
        madvise(ring->data, SHM_RING_BYTES, MADV_REMOVE);
        ring->freed_cursor = ring->cursor;
    }
    return ring->cursor - ring->freed_cursor >= WORTH_FREEING_BYTES;
}

bool shm_ring_tidy(struct shm_ring *ring)
{
    bool is_empty = ring->cursors->released == ring->cursor;
    bool has_more = tidy_spill(ring, is_empty);

    return tidy_pages(ring, is_empty) || has_more;
}

/* The file never shrinks, so what was once found to lie in it stays safe to read. */
static enum shm_status reach(struct shm_ring *ring, struct shm_stretch *stretch, uint64_t len)
{
    struct stat file;

    if (len == 0 || len > SHM_SPILL_BYTES_MAX)
        return SHM_CORRUPT;
    if (len <= stretch->size)
        return SHM_OK;
    if (fstat(ring->spill_fd, &file) != 0 || offset_of(ring, stretch) + (off_t)len > file.st_size)
        return SHM_CORRUPT;
    return map(ring, stretch, len, PROT_READ) ? SHM_OK : SHM_FAILED;
}

__attribute__((noinline)) enum shm_status shm_ring_map_spilled(struct shm_ring *ring)
{
    struct shm_stretch *stretch = shm_ring_stretch(ring);
    uint64_t end = ring->cursor + SHM_SHARE_BYTES;
    uint64_t len;

    if (stretch->end == end)
        return SHM_OK;
    memcpy(&len, shm_ring_draft(ring), sizeof len);
    enum shm_status status = reach(ring, stretch, len);

    if (status == SHM_OK) {
        stretch->len = len;
        stretch->end = end;
    }
    return status;
}

/* A store of the same value would still take the line from the writer's cache. */
void shm_ring_release(struct shm_ring *ring)
{
    if (atomic_load_explicit(&ring->cursors->released, memory_order_relaxed) == ring->cursor)
        return;
    for (size_t share = 0; share < SHM_SHARES; share++) {
        struct shm_stretch *stretch = &ring->stretches[share];

        if (stretch->size > KEPT_SPILL_BYTES && stretch->end <= ring->cursor)
            shorten(ring, stretch, KEPT_SPILL_BYTES);
    }
    /* Pairs with the load in shm_ring_has_room(). */
    atomic_store_explicit(&ring->cursors->released, ring->cursor, memory_order_release);
}

void shm_ring_close(struct shm_ring *ring)
{
    for (size_t share = 0; share < SHM_SHARES; share++)
        unmap(&ring->stretches[share]);
    if (ring->data != NULL)
        munmap(ring->data, 2 * SHM_RING_BYTES);
    ring->data = NULL;
}
