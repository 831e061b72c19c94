#include "kevy-shardd/batch.h"

#include "base/step.h"
#include "kevy-shardd/draft.h"
#include "kevy-shardd/hold.h"
#include "kevy-shardd/notices.h"

#define STAGE_BYTES_PER_BATCH (192 * KEVY_KIB)

enum { REQUESTS_PER_BATCH = 2048, GROUP_ARGUMENTS = 512 };

static inline bool peek(struct shard *shard, struct shm_ring *ring, struct shm_message *message_out)
{
    enum shm_status status = shm_ring_peek(ring, message_out);

    if (status == SHM_FAILED)
        shard_fail(shard, KEVY_NO_MEMORY, "cannot map a large request");
    if (status == SHM_CORRUPT)
        shard_fail(shard, KEVY_CORRUPT, "a request ring is damaged. Restart kevyd");
    return status == SHM_OK;
}

/* The router whose request is next, and the last position before another router's. */
static bool next_router(struct shard *shard, uint64_t horizon, unsigned *router_out,
                        uint64_t *last_out)
{
    uint64_t lowest = UINT64_MAX;
    struct shm_message message;

    *last_out = horizon;
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        if (!peek(shard, &shard->requests[router], &message))
            continue;
        *last_out = kevy_min(*last_out, kevy_max(lowest, message.position) - 1);
        if (message.position < lowest) {
            lowest = message.position;
            *router_out = router;
        }
    }
    return lowest <= horizon;
}

/* Adds a router's requests up to position `last`. Returns false once the group is full. */
KEVY_HOT_LOOP static bool add_requests(struct shard *shard, struct group *group, unsigned router,
                                       uint64_t last)
{
    struct shm_ring *ring = &shard->requests[router];
    struct shm_message message;

    while (peek(shard, ring, &message) && message.position <= last) {
        struct kevy_request *request = &group->requests[group->count];
        enum kevy_status status =
            kevy_request_decode(shard->registry, (struct kevy_bytes){ message.data, message.len },
                                group->room, request);

        if (status == KEVY_CORRUPT)
            shard_fail(shard, status, "a request in a ring is malformed. Restart kevyd");
        if (status == KEVY_TOO_BIG && group->count == 0) /* It makes a group of its own. */
            group->room = shard_argument_room(shard, request->argc);
        if (status == KEVY_TOO_BIG)
            return group->count == 0;
        request->position = message.position;
        request->time_ms = message.time_ms;
        group->room.arguments += request->argc;
        group->room.count -= request->argc;
        group->sources[group->count] = (struct source){ ring->cursor, router };
        ring->cursor = message.end;
        if (++group->count == GROUP_REQUESTS)
            return false;
    }
    return true;
}

static void fill_group(struct shard *shard, uint64_t horizon, struct group *group)
{
    unsigned router = 0;
    uint64_t last;

    group->count = 0;
    group->room = shard_argument_room(shard, GROUP_ARGUMENTS);
    while (next_router(shard, horizon, &router, &last) && add_requests(shard, group, router, last))
        continue;
}

static void put_back_from(struct shard *shard, struct group *group, size_t first)
{
    for (size_t i = group->count; i > first; i--)
        shard->requests[group->sources[i - 1].router].cursor = group->sources[i - 1].cursor;
    group->count = first;
}

KEVY_RARE static void end_timed(struct shard *shard, const struct group *group, size_t index,
                                const struct draft *reply)
{
    unsigned router = group->sources[index].router;

    meter_end_request(shard, group, index, kevy_buffer_bytes(&reply->out));
    draft_push(reply, group->requests[index].position);
    meter_report(shard, router, 1);
}

/* Ending a lap may add a notice to the ring, so it comes before the check for room. */
static bool answer(struct shard *shard, const struct group *group, size_t index, unsigned flags)
{
    struct shm_ring *replies = &shard->replies[group->sources[index].router];
    bool is_brief = (flags & shard->meter.brief_flags) != 0;

    if (!is_brief)
        meter_end_lap(shard, group, index);
    if (!shm_ring_has_room(replies))
        return false;
    struct draft reply;

    draft_begin(&reply, replies);
    shard_run(shard, &group->requests[index], &reply.out);
    if (is_brief && !draft_is_spilled(&reply))
        draft_push(&reply, group->requests[index].position);
    else
        end_timed(shard, group, index, &reply);
    return true;
}

static enum batch_end block_at(struct shard *shard, struct group *group, size_t index)
{
    put_back_from(shard, group, index);
    return BATCH_BLOCKED;
}

/* A hold is a batch of its own: it may have to wait, and must be undone alone. */
KEVY_RARE static enum batch_end run_hold(struct shard *shard, struct group *group, size_t index)
{
    unsigned router = group->sources[index].router;
    bool is_first = index == 0 && group->is_first;

    if (!shm_ring_has_room(&shard->replies[router]))
        return block_at(shard, group, index);
    put_back_from(shard, group, index + is_first);
    if (is_first) {
        hold_run(shard, &group->requests[0], &shard->replies[router]);
        notices_pass_proposal(shard, router);
        meter_report(shard, router, 1);
        group->count = 0; /* The meter has witnessed its members. */
    }
    return BATCH_FULL;
}

/* A skip is committed at once, or a death in a later request would have it run again. */
KEVY_HOT_LOOP static enum batch_end run_group(struct shard *shard, struct group *group)
{
    const struct kevy_buffer *proposal = kevy_engine_proposal(shard->engine);

    kevy_engine_prefetch(shard->engine, group->requests, group->count);
    meter_begin_group(&shard->meter);
    for (size_t i = 0; i < group->count; i++) {
        unsigned flags = group->requests[i].command->command->flags;

        if ((flags & KEVY_CMD_HOLD) != 0)
            return run_hold(shard, group, i);
        if ((flags & KEVY_CMD_ALL_SHARDS) != 0)
            relay_receive(shard, group->requests[i].position - 1);
        if (!answer(shard, group, i, flags))
            return block_at(shard, group, i);
        if (proposal->len > 0)
            notices_pass_proposal(shard, group->sources[i].router);
        kevy_step("batch.ran");
        if (shard->position == shard->skip_position) {
            put_back_from(shard, group, i + 1);
            return BATCH_FULL;
        }
    }
    return BATCH_DRAINED;
}

enum batch_end batch_run(struct shard *shard, uint64_t horizon)
{
    size_t stage_limit = shard->stage.bytes.len + STAGE_BYTES_PER_BATCH;
    struct group group;

    for (unsigned router = 0; router < shard->hub.layout.router_count; router++)
        shm_ring_look(&shard->requests[router]);
    for (size_t ran = 0; ran < REQUESTS_PER_BATCH && shard->stage.bytes.len < stage_limit;
         ran += group.count) {
        fill_group(shard, horizon, &group);
        group.is_first = ran == 0;
        if (group.count == 0)
            return BATCH_DRAINED;
        enum batch_end end = run_group(shard, &group);

        atomic_store_explicit(&shard->shared->running, 0, memory_order_relaxed);
        meter_end_group(shard, &group);
        shm_beat(&shard->shared->process);
        if (end != BATCH_DRAINED)
            return end;
    }
    return BATCH_FULL;
}
