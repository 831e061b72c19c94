/* A turn goes through five steps, after any of which its router may die:
 *
 * 1. Each ring notes the turn's end as `prepared`.
 * 2. The router sets its `floor`, which keeps the horizon below any ticket that it can get.
 * 3. It takes the positions and notes the `ticket`. From this store on, the turn will run.
 * 4. It stamps the requests and publishes the rings. Doing this twice is harmless.
 * 5. It lifts its floor. */
#include "libshm/order.h"

#include <time.h>

#include "libshm/bell.h"
#include "libshm/step.h"

static int64_t unix_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The clock is read between seeing the last ticket and replacing it, so times follow the order. */
static void take_ticket(struct shm_control *control, struct shm_router *self, uint32_t count)
{
    uint64_t last = control->last_position;
    int64_t time_ms;

    atomic_store_explicit(&self->ticket, 0, memory_order_release);
    self->floor = last + 1;
    shm_step("turn.floor");
    do
        time_ms = unix_ms();
    while (!atomic_compare_exchange_weak(&control->last_position, &last, last + count));
    shm_step("turn.taken");
    atomic_store_explicit(&self->time_ms, time_ms, memory_order_relaxed);
    atomic_store_explicit(&self->ticket, last + 1, memory_order_release);
}

static void stamp_and_publish(struct shm_control *control, const struct shm_router *self,
                              struct shm_ring *ring, struct shm_shard *shard)
{
    uint64_t ticket = self->ticket;
    int64_t time_ms = self->time_ms;
    uint64_t last_shared_write = 0;
    uint64_t last_held_write = 0;

    for (uint64_t cursor = ring->cursors->published; cursor < ring->cursor;) {
        struct shm_envelope *envelope = shm_ring_envelope(ring, cursor);

        envelope->position = ticket + (envelope->note & ~(SHM_SHARED_WRITE | SHM_HELD_WRITE));
        envelope->time_ms = time_ms;
        if (envelope->note & SHM_SHARED_WRITE)
            last_shared_write = envelope->position;
        if (envelope->note & SHM_HELD_WRITE)
            last_held_write = envelope->position;
        cursor += shm_footprint(envelope->len);
    }
    if ((last_shared_write | last_held_write) != 0) {
        shm_raise(&shard->last_shared_write, last_shared_write);
        shm_raise(&shard->last_held_write, last_held_write);
        shm_raise(&control->last_joint_write, last_shared_write);
        shm_raise(&control->last_joint_write, last_held_write);
    }
    shm_ring_publish(ring);
    shm_step("turn.published");
}

void shm_order_commit_turn(const struct shm_hub *hub, unsigned router, struct shm_ring *rings,
                           uint32_t count)
{
    struct shm_control *control = hub->control;
    struct shm_router *self = &control->routers[router];
    uint64_t shards = 0;

    for (unsigned shard = 0; shard < hub->layout.shard_count; shard++) {
        if (rings[shard].cursor == rings[shard].cursors->published)
            continue;
        atomic_store_explicit(&rings[shard].cursors->prepared, rings[shard].cursor,
                              memory_order_release);
        shards |= (uint64_t)1 << shard;
    }
    take_ticket(control, self, count);
    shm_step("turn.ticketed");
    for (uint64_t rest = shards; rest != 0; rest &= rest - 1)
        stamp_and_publish(control, self, &rings[__builtin_ctzll(rest)],
                          &control->shards[__builtin_ctzll(rest)]);
    atomic_store_explicit(&self->floor, UINT64_MAX, memory_order_release);
    for (uint64_t rest = shards; rest != 0; rest &= rest - 1)
        shm_bell_wake(&control->shards[__builtin_ctzll(rest)].process,
                      hub->layout.shard_bells[__builtin_ctzll(rest)], SHM_ASLEEP);
}

bool shm_order_settle_router(const struct shm_hub *hub, unsigned router)
{
    struct shm_router *dead = &hub->control->routers[router];
    bool has_ticket = dead->floor != UINT64_MAX && dead->ticket != 0;

    for (unsigned shard = 0; shard < hub->layout.shard_count; shard++) {
        struct shm_ring ring;

        if (!shm_hub_open_writer(hub, router, shard, SHM_REQUESTS, &ring))
            return false;
        if (has_ticket && ring.cursors->prepared - ring.cursor <= SHM_RING_BYTES) {
            ring.cursor = ring.cursors->prepared;
            stamp_and_publish(hub->control, dead, &ring, &hub->control->shards[shard]);
        }
        ring.cursors->prepared = ring.cursor;
        shm_ring_close(&ring);
    }
    dead->floor = UINT64_MAX;
    return true;
}

/* A ticket up to `last_position` was taken after its router set the floor, so that floor is either
 * seen here or was lifted after publishing. */
uint64_t shm_order_horizon(const struct shm_hub *hub)
{
    uint64_t horizon = hub->control->last_position;

    for (unsigned router = 0; router < hub->layout.router_count; router++) {
        uint64_t floor = hub->control->routers[router].floor;

        if (floor <= horizon)
            horizon = floor - 1;
    }
    return horizon;
}

bool shm_order_is_quiet(const struct shm_hub *hub)
{
    for (unsigned router = 0; router < hub->layout.router_count; router++) {
        if (hub->control->routers[router].floor != UINT64_MAX)
            return false;
    }
    return true;
}

/* A shard notes a hold as a shared write and then looks whether it must refuse it. This reads the
 * two the other way round, so it cannot miss a hold that the shard has entered. */
uint64_t shm_shard_holds_at(const struct shm_shard *shard, enum shm_mark mark)
{
    uint64_t last_held_write = shard->last_held_write;
    bool are_holds_refused = shard->last_refused_hold >= last_held_write;
    uint64_t last_shared_write = shard->last_shared_write;
    uint64_t reached = shm_shard_mark(shard, mark);
    uint64_t rescued = shard->rescued;

    if (rescued > reached)
        reached = rescued;
    if (!are_holds_refused && reached < last_held_write)
        return reached;
    return reached >= last_shared_write ? UINT64_MAX : reached;
}

uint64_t shm_order_watermark(const struct shm_hub *hub, enum shm_mark mark)
{
    uint64_t watermark = shm_order_horizon(hub);

    for (unsigned shard = 0; shard < hub->layout.shard_count; shard++) {
        uint64_t held_at = shm_shard_holds_at(&hub->control->shards[shard], mark);

        if (held_at < watermark)
            watermark = held_at;
    }
    return watermark;
}

/* A write up to the horizon has been noted, since that is done before its router lifts its floor.
 */
uint64_t shm_order_advance_watermark(const struct shm_hub *hub, enum shm_mark mark, uint64_t known)
{
    uint64_t watermark = shm_order_horizon(hub);

    if (hub->control->last_joint_write > known)
        watermark = shm_order_watermark(hub, mark);
    return watermark > known ? watermark : known;
}
