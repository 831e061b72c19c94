#include "kevy-router/router.h"

#include <sched.h>
#include <unistd.h>

#include "base/clock.h"
#include "kevy-router/clients/tracking.h"
#include "kevy-router/connection.h"
#include "kevy-router/desks.h"
#include "kevy-router/handshakes.h"
#include "kevy-router/holds.h"
#include "kevy-router/link.h"
#include "kevy-router/listener.h"
#include "kevy-router/memory.h"
#include "kevy-router/mesh.h"
#include "kevy-router/monitoring/accounting.h"
#include "kevy-router/monitoring/endpoint.h"
#include "kevy-router/parked.h"
#include "kevy-router/proposals.h"
#include "kevy-router/push.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/watch.h"

enum { STOP_GRACE_MS = 2000 };

KEVY_RARE void router_fail(struct router *router, const char *reason)
{
    kevy_report(&router->reporter, KEVY_ERROR, "%s", reason);
    _exit(KEVY_EXIT_FAILURE);
}

void router_refresh_settings(struct router *router)
{
    if (kevy_board_follow(router->board, &router->settings, &router->reporter)) {
        handshakes_refresh(router);
        accounting_follow_resets(router);
        router->pause = KEVY_PAUSE_ALL; /* until the clock says otherwise */
    }
    if (router->pause != KEVY_NO_PAUSE)
        router->pause = kevy_orders_pause(&router->settings.values.orders);
    router->monitoring_routers = router->board->monitoring_routers;
    memory_refresh(router);
    role_refresh(router);
}

void router_change_settings(struct router *router,
                            bool (*change)(struct kevy_settings *settings, void *context),
                            void *context)
{
    kevy_board_change(router->board, change, context);
    router_refresh_settings(router);
    router_wake_shards(router);
    router_wake_routers(router);
}

void router_wake_shards(const struct router *router)
{
    for (unsigned shard = 0; shard < router->shard_count; shard++)
        shm_bell_ring(router->hub.layout.shard_bells[shard]);
}

void router_wake_routers(const struct router *router)
{
    shm_hub_ring_routers(&router->hub);
}

void router_begin_turn(struct router *router)
{
    if (router->is_in_turn)
        return;
    router->is_in_turn = true;
    router->turn_ms = kevy_clock_us(CLOCK_MONOTONIC_COARSE) / 1000;
    router->accounting.last_timed = NULL;
    router_refresh_settings(router);
    links_refresh(router);
}

static void send_gathered(struct router *router)
{
    if (router->untold_shards != 0)
        links_send_untold(router);
    if (router->proposal.len > 0)
        proposal_send(router);
    holds_send(router);
}

static void commit_turn(struct router *router)
{
    send_gathered(router);
    if (router->turn_places > 0) {
        shm_order_commit_turn(&router->hub, router->index, router->requests, router->turn_places);
        watch_start(router);
    }
    if (router->role.must_fence)
        role_try_fence(router);
    router->turn_places = 0;
    router->is_in_turn = false;
}

/* Returns whether anything happened. */
static bool take_turn(struct router *router, int loop_flags)
{
    router->has_worked = false;
    parked_go_on(router);
    /* The blocked clients that were called come before all new input. */
    send_gathered(router);
    if (router->has_worked || router->turn_places > 0)
        loop_flags |= EVLOOP_NONBLOCK;
    /* The loop may sleep, and the settings and the shards' state may be others by then. */
    router->is_in_turn = false;
    if (event_base_loop(router->events, EVLOOP_ONCE | loop_flags) < 0)
        router_fail(router, "the event loop failed");
    atomic_store_explicit(&router->process->sleep, SHM_AWAKE, memory_order_relaxed);
    commit_turn(router);
    links_collect(router);
    tracking_tend(router);
    mesh_exchange(router);
    desks_serve(router);
    connections_flush(router);
    pushes_flush(router);
    if (router->has_worked)
        watch_start(router); /* which also measures and gives back what the work took */
    shm_beat(router->process);
    return router->has_worked;
}

static bool sleep_until_needed(struct router *router)
{
    bool is_waiting = router_is_waiting(router) || router->untold_shards != 0;

    shm_bell_announce(router->process, is_waiting ? SHM_ASLEEP_UNTIL_NEWS : SHM_ASLEEP);
    router->has_worked = false;
    links_collect(router);
    mesh_exchange(router);
    desks_serve(router);

    /* A router in the middle of its turn holds the watermark back, and will not ring. */
    bool may_sleep = !router->has_worked && !pushes_linger(router) &&
                     (TAILQ_EMPTY(&router->held) || shm_order_is_quiet(&router->hub));

    return take_turn(router, may_sleep ? 0 : EVLOOP_NONBLOCK) || !may_sleep;
}

static void stop(struct router *router)
{
    int64_t deadline_ms = kevy_steady_ms() + STOP_GRACE_MS;

    listeners_close(router);
    endpoint_close(router);
    connections_finish_all(router);
    while (!TAILQ_EMPTY(&router->connections) && kevy_steady_ms() < deadline_ms) {
        if (!take_turn(router, EVLOOP_NONBLOCK))
            usleep(1000);
    }
}

void router_run(struct router *router)
{
    struct shm_patience patience = { 0 };

    while (!router->process->must_stop) {
        bool has_worked = take_turn(router, EVLOOP_NONBLOCK);

        if (!has_worked && !shm_patience_wait(&patience))
            has_worked = sleep_until_needed(router);
        if (has_worked)
            shm_patience_found_work(&patience);
    }
    stop(router);
}
