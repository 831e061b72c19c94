/* A message to a router, built where the router will read it: in the ring, or in the ring's spill
 * file once it has outgrown that. */
#ifndef SHARDD_DRAFT_H
#define SHARDD_DRAFT_H
#include "base/buffer.h"
#include "libshm/ring.h"

/* It owns no memory, so one that is not wanted is simply left. */
struct draft {
    struct kevy_buffer out; /* first, so that growing it can find the ring */
    struct shm_ring *ring;
};

bool draft_grow(struct kevy_buffer *out, size_t capacity);

/* The ring has room, and takes nothing else meanwhile. */
static inline void draft_begin(struct draft *draft, struct shm_ring *ring)
{
    draft->out = kevy_buffer_over(shm_ring_draft(ring), SHM_INLINE_MAX);
    draft->out.resize = draft_grow;
    draft->ring = ring;
}

static inline bool draft_is_spilled(const struct draft *draft)
{
    return draft->out.capacity > SHM_INLINE_MAX;
}

static inline void draft_push(const struct draft *draft, uint64_t position)
{
    if (draft_is_spilled(draft))
        shm_ring_push_spill_draft(draft->ring, draft->out.len, 0, position);
    else
        shm_ring_push_draft(draft->ring, (uint32_t)draft->out.len, 0, position);
}
#endif
