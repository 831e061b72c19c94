/* One order for the requests of all routers, and the marks that say how far it is durable.
 *
 * A router pushes a turn's requests, each noting its place in the turn, and then takes a ticket:
 * the next free positions, and the time. Shards run requests by position, up to the horizon. */
#ifndef SHM_ORDER_H
#define SHM_ORDER_H
#include "libshm/hub.h"

/* In a request's note, beside its place: it is a write that other shards have parts of. */
#define SHM_SHARED_WRITE ((uint32_t)1 << 31)
#define SHM_HELD_WRITE ((uint32_t)1 << 30) /* the same for a hold, which may come to nothing */

/* Gives `count` places their positions, and publishes the router's request rings, one for each
 * shard. Then wakes the shards that got any. */
void shm_order_commit_turn(const struct shm_hub *hub, unsigned router, struct shm_ring *rings,
                           uint32_t count);

/* For kevyd, when a router has died: publishes its turn if it had the ticket, or else drops it. */
bool shm_order_settle_router(const struct shm_hub *hub, unsigned router);

/* Every request up to this position has been published. */
uint64_t shm_order_horizon(const struct shm_hub *hub);

/* If so, a request past the next horizon has a time no earlier than this call's. */
bool shm_order_is_quiet(const struct shm_hub *hub);

enum shm_mark { SHM_WRITTEN, SHM_SYNCED };

static inline uint64_t shm_shard_mark(const struct shm_shard *shard, enum shm_mark mark)
{
    return atomic_load_explicit(mark == SHM_WRITTEN ? &shard->written : &shard->synced,
                                memory_order_acquire);
}

/* How far a shard lets the watermark go: UINT64_MAX if it has all its shared writes. */
uint64_t shm_shard_holds_at(const struct shm_shard *shard, enum shm_mark mark);

/* Every shared write up to this position is in all its logs. A later call may say less, but what
 * one has said stays true. */
uint64_t shm_order_watermark(const struct shm_hub *hub, enum shm_mark mark);

/* The same for one who has a watermark of this kind already. It looks at no shard unless there has
 * been a shared write since. */
uint64_t shm_order_advance_watermark(const struct shm_hub *hub, enum shm_mark mark, uint64_t known);
#endif
