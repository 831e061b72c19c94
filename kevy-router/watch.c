#include "kevy-router/watch.h"

#include "base/clock.h"
#include "base/machine.h"
#include "kevy-router/busy.h"
#include "kevy-router/holds.h"
#include "kevy-router/link.h"
#include "kevy-router/memory.h"
#include "kevy-router/mesh.h"
#include "kevy-router/output_limits.h"
#include "kevy-router/subscriptions.h"

enum { INTERVAL_US = 100000 };

void watch_arm(struct router *router)
{
    router->is_watching = true;
    evtimer_add(router->watch, &(struct timeval){ .tv_usec = INTERVAL_US });
}

struct kevy_error watch_describe_shard(const struct router *router, unsigned shard)
{
    const struct kevy_error *reason = &router->board->shards[shard].stop_reason;
    struct kevy_error cause;

    if (router->hub.control->shards[shard].process.life == SHM_STOPPED)
        kevy_error_set(&cause, KEVY_IO, "shard %u has stopped (%.*s)", shard,
                       (int)sizeof reason->message, reason->message);
    else
        kevy_error_set(&cause, KEVY_IO, "shard %u is not answering", shard);
    return cause;
}

bool watch_describe_log(const struct router *router, struct kevy_error *cause_out)
{
    uint64_t failing = router->board->failing_logs;

    if (failing == 0)
        return false;
    const struct kevy_error *failure =
        &router->board->shards[__builtin_ctzll(failing)].engine.log_failure;

    kevy_error_set(cause_out, KEVY_IO, "the disk is full or failing (%.*s)",
                   (int)sizeof failure->message, failure->message);
    return true;
}

static void lose_shard(struct router *router, unsigned shard)
{
    struct kevy_error cause = watch_describe_shard(router, shard);

    if ((router->lost_shards & shard_bit(shard)) == 0)
        kevy_report(&router->reporter, KEVY_WARNING, "%s; refusing its requests", cause.message);
    router->lost_shards |= shard_bit(shard);
    link_give_up(router, shard, cause.message);
}

static void watch_shard(struct router *router, unsigned shard, bool is_needed, int64_t now_ms)
{
    const struct shm_process *process = &router->hub.control->shards[shard].process;
    struct link *link = &router->links[shard];
    uint64_t pulse = shm_pulse(process);

    if (!is_needed)
        link->silent_since_ms = 0;
    else if (pulse != link->pulse || link->silent_since_ms == 0)
        link->silent_since_ms = now_ms;
    link->pulse = pulse;
    if (is_needed &&
        (now_ms - link->silent_since_ms >= ROUTER_PATIENCE_MS || process->life == SHM_STOPPED))
        lose_shard(router, shard);
}

/* Returns whether any shard is still worth watching. */
static bool watch_shards(struct router *router, int64_t now_ms)
{
    struct connection *connection;
    uint64_t needed = holds_needed_shards(router);

    TAILQ_FOREACH(connection, &router->parked, parked_link) {
        if (connection->wait == WAIT_SHARDS || connection->wait == WAIT_RETRY ||
            connection->wait == WAIT_SAVE)
            needed |= connection->needed_shards;
    }
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (busy_is_on(router))
            link_refuse_reads(router, shard, busy_error(router));
        if (link_owes_replies(&router->links[shard]))
            needed |= shard_bit(shard);
        watch_shard(router, shard, needed & shard_bit(shard), now_ms);
    }
    return (needed & ~router->lost_shards) != 0;
}

/* The list is in the order in which the waits began. */
static void watch_held(struct router *router, int64_t now_ms)
{
    struct kevy_error cause = { "the log has not confirmed the write in time" };

    watch_describe_log(router, &cause);
    while (!TAILQ_EMPTY(&router->held) && !TAILQ_FIRST(&router->held)->queue.stash.failed &&
           TAILQ_FIRST(&router->held)->fd >= 0 &&
           now_ms - TAILQ_FIRST(&router->held)->queue.held_since_ms >= ROUTER_PATIENCE_MS)
        queue_advance(TAILQ_FIRST(&router->held), cause.message);
}

/* Returns whether there is more to give back later. */
static bool give_back_memory(struct router *router)
{
    uint64_t traffic = router_traffic(router);
    bool was_busy = traffic != router->watched_traffic;
    bool has_more = was_busy;

    router->watched_traffic = traffic;
    for (unsigned shard = 0; shard < router->shard_count; shard++)
        has_more |= shm_ring_tidy(&router->requests[shard]) &&
                    (router->lost_shards & shard_bit(shard)) == 0;
    if (!has_more) {
        subscriptions_trim(router);
        kevy_machine_trim();
        memory_measure(router);
    }
    return has_more;
}

static void on_tick(int fd, short events, void *argument)
{
    struct router *router = argument;
    int64_t now_ms = kevy_steady_ms();

    (void)fd;
    (void)events;
    router->is_watching = false;
    router_begin_turn(router);
    links_refresh(router);
    bool is_needed = watch_shards(router, now_ms);

    links_refresh(router);
    watch_held(router, now_ms);
    is_needed |= output_limits_watch(router, now_ms);
    is_needed |= mesh_watch(router, now_ms);
    is_needed |= give_back_memory(router);
    if (is_needed || router_is_waiting(router))
        watch_start(router);
}

bool watch_open(struct router *router)
{
    router->watch = evtimer_new(router->events, on_tick, router);
    return router->watch != NULL;
}
