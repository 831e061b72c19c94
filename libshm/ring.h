/* A message ring between two processes: one writes, one reads, neither blocks. README.md gives the
 * rules that let either die at any point. */
#ifndef SHM_RING_H
#define SHM_RING_H
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum shm_status { SHM_OK, SHM_AGAIN, SHM_FAILED, SHM_CORRUPT };

/* A message that does not fit this share of a ring goes to the spill file, and takes the whole
 * share. That bounds the spilled messages, and gives each its own stretch of the file. */
enum { SHM_SHARES = 4 };

#define SHM_RING_BYTES ((size_t)512 << 10)
#define SHM_SHARE_BYTES (SHM_RING_BYTES / SHM_SHARES)
#define SHM_INLINE_MAX (SHM_SHARE_BYTES - sizeof(struct shm_envelope))

/* Cursors count bytes from the ring's creation, and never wrap. */
struct shm_ring_cursors {
    alignas(64) _Atomic uint64_t published; /* the writer's: the reader may go up to here */
    _Atomic uint64_t prepared; /* the writer's: the end of a turn that awaits its ticket */
    alignas(64) _Atomic uint64_t released; /* the reader's: the writer may reuse up to here */
};

/* In the ring, in front of each message's bytes. */
struct shm_envelope {
    uint32_t len; /* or SHM_SPILLED, and then the real length follows in place of the bytes */
    uint32_t note;
    uint64_t position;
    int64_t time_ms;
};

#define SHM_SPILLED UINT32_MAX

struct shm_message {
    const char *data;
    size_t len;
    uint64_t position;
    int64_t time_ms;
    uint64_t end; /* the cursor after it */
};

/* A view of the start of one share's stretch. It stays for the next message. */
struct shm_stretch {
    char *data;
    size_t size;
    size_t len; /* the reader's: of the last message that it lent, and the cursor after that */
    uint64_t end;
};

/* One process's view of a ring, as its writer or as its reader. */
struct shm_ring {
    struct shm_ring_cursors *cursors;
    char *data; /* mapped twice in a row, so that no message is split by the end */
    uint64_t cursor;
    uint64_t limit; /* the other side's cursor when it was last looked at */
    int spill_fd;
    uint64_t spill_offset;
    struct shm_stretch stretches[SHM_SHARES];

    /* The writer's, for shm_ring_tidy(). */
    enum { SHM_SPILL_EMPTY, SHM_SPILL_IDLE, SHM_SPILL_IN_USE } spill_use;
    uint64_t tidied_cursor; /* at the last call */
    uint64_t freed_cursor;  /* when the ring's pages were last freed */
};

static inline struct shm_envelope *shm_ring_envelope(const struct shm_ring *ring, uint64_t cursor)
{
    return (struct shm_envelope *)(void *)(ring->data + (cursor & (SHM_RING_BYTES - 1)));
}

static inline size_t shm_footprint(uint32_t len)
{
    return len == SHM_SPILLED ? SHM_SHARE_BYTES
                              : sizeof(struct shm_envelope) + (((size_t)len + 7) & ~7UL);
}

/* Writer only. Whether a message of any size can be pushed. */
static inline bool shm_ring_has_room(struct shm_ring *ring)
{
    if (ring->cursor - ring->limit <= SHM_RING_BYTES - SHM_SHARE_BYTES)
        return true;
    /* Pairs with the store in shm_ring_release(). */
    ring->limit = atomic_load_explicit(&ring->cursors->released, memory_order_acquire);
    return ring->cursor - ring->limit <= SHM_RING_BYTES - SHM_SHARE_BYTES;
}

/* Writer only, with room. Where to build the next message, if it fits SHM_INLINE_MAX. */
static inline char *shm_ring_draft(const struct shm_ring *ring)
{
    return (char *)(shm_ring_envelope(ring, ring->cursor) + 1);
}

/* Writer only, with room. Adds a message that is, or is about to be, in the draft's place, without
 * publishing it. */
static inline void shm_ring_push_draft(struct shm_ring *ring, uint32_t len, uint32_t note,
                                       uint64_t position)
{
    struct shm_envelope *envelope = shm_ring_envelope(ring, ring->cursor);

    ring->cursor += shm_footprint(len);
    envelope->len = len;
    envelope->note = note;
    envelope->position = position;
}

/* The same two for a larger message. Asking again for more room keeps the content, which may move.
 * NULL, with errno set, if there is no memory; the last draft then stays. */
char *shm_ring_spill_draft(struct shm_ring *ring, size_t size);
void shm_ring_push_spill_draft(struct shm_ring *ring, size_t len, uint32_t note, uint64_t position);

/* The same for a message of any size that was built elsewhere. */
bool shm_ring_push(struct shm_ring *ring, const char *data, size_t len, uint32_t note,
                   uint64_t position);

/* Writer only, with no draft. Frees the pages of the spill file, and those of the ring, if they
 * have not been used since the last call. Returns whether to call again. */
bool shm_ring_tidy(struct shm_ring *ring);

static inline void shm_ring_publish(struct shm_ring *ring)
{
    /* Pairs with the load in shm_ring_look(). */
    atomic_store_explicit(&ring->cursors->published, ring->cursor, memory_order_release);
}

/* Reader only. Takes note of what has been published, and returns whether any of it is unread. */
static inline bool shm_ring_look(struct shm_ring *ring)
{
    uint64_t published = atomic_load_explicit(&ring->cursors->published, memory_order_acquire);

    /* Whatever the shared cursor says, no message may lead out of the mapping. */
    ring->limit = published - ring->cursor <= SHM_RING_BYTES ? published : ring->cursor + 1;
    return ring->cursor != ring->limit;
}

/* Of the spilled message at the cursor. */
static inline struct shm_stretch *shm_ring_stretch(struct shm_ring *ring)
{
    return &ring->stretches[ring->cursor / SHM_SHARE_BYTES % SHM_SHARES];
}

enum shm_status shm_ring_map_spilled(struct shm_ring *ring);

/* Reader only. Lends the next message that shm_ring_look() saw, until it is released. To pass it,
 * set `cursor` to its `end`. SHM_AGAIN means that there is none. */
static inline enum shm_status shm_ring_peek(struct shm_ring *ring, struct shm_message *message_out)
{
    if (ring->cursor == ring->limit)
        return SHM_AGAIN;
    const struct shm_envelope *shared = shm_ring_envelope(ring, ring->cursor);
    struct shm_envelope envelope = *shared;
    size_t footprint = shm_footprint(envelope.len);

    if (footprint > ring->limit - ring->cursor)
        return SHM_CORRUPT;
    *message_out =
        (struct shm_message){ (const char *)(shared + 1), envelope.len, envelope.position,
                              envelope.time_ms, ring->cursor + footprint };
    if (envelope.len != SHM_SPILLED)
        return SHM_OK;
    enum shm_status status = shm_ring_map_spilled(ring);

    message_out->data = shm_ring_stretch(ring)->data;
    message_out->len = shm_ring_stretch(ring)->len;
    return status;
}

/* Reader only. Gives the messages before the cursor back to the writer. */
void shm_ring_release(struct shm_ring *ring);

/* Ends the view, and leaves the ring as it is. */
void shm_ring_close(struct shm_ring *ring);
#endif
