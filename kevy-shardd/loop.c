#include "kevy-shardd/loop.h"

#include <unistd.h>

#include "base/clock.h"
#include "kevy-shardd/batch.h"
#include "kevy-shardd/commit.h"
#include "kevy-shardd/notices.h"
#include "kevy-shardd/unread.h"

/* A router that holds up the horizon, or frees room for replies, may not ring. */
enum { HELD_UP_POLL_MS = 1, LONGEST_REST_MS = 60000 };

enum { TIDY_INTERVAL_MS = 100, DEBT_POLL_US = 100 };

void loop_wake(void *context)
{
    struct shard *shard = context;

    shard->has_news = true;
    shm_bell_wake(&shard->shared->process, shard->hub.layout.shard_bells[shard->index], SHM_ASLEEP);
}

static void refresh_settings(struct shard *shard)
{
    if (kevy_board_follow(shard->board, &shard->settings, &shard->reporter))
        shard_configure(shard);
    if (shard->is_paused) {
        shard->is_paused = kevy_orders_pause(&shard->settings.values.orders) != KEVY_NO_PAUSE;
        kevy_engine_set_paused(shard->engine, shard->is_paused);
    }
    kevy_engine_set_trail(shard->engine, shard->board->tracking_routers != 0);
}

static enum batch_end serve(struct shard *shard)
{
    int64_t now_ms = kevy_unix_ms();
    bool is_quiet = shm_order_is_quiet(&shard->hub);
    uint64_t horizon = shm_order_horizon(&shard->hub);

    /* Only now, so that a request that was sent after a change of settings finds it. */
    refresh_settings(shard);
    enum batch_end end = batch_run(shard, horizon);

    if (end == BATCH_DRAINED) {
        shard->position = kevy_max(shard->position, horizon);
        if (is_quiet)
            shard->clock_ms = now_ms;
    }
    commit_batch(shard);
    return end;
}

/* Returns how long there is no background work. */
static int64_t maintain(struct shard *shard)
{
    const struct kevy_engine_stats *stats = &shard->figures->engine;
    struct kevy_upkeep upkeep = {
        .position = shard->position,
        .clock_ms = shard->clock_ms,
        .saves_wanted = shard->board->saves_wanted,
        .rewrites_wanted = shard->board->rewrites_wanted,
    };
    int64_t rest_ms;

    if (stats->is_checkpointing)
        upkeep.settled = kevy_min(shm_shard_mark(shard->shared, SHM_SYNCED),
                                  shm_order_watermark(&shard->hub, SHM_SYNCED));
    memory_plan(shard, &upkeep);
    int64_t start_ns = shard_begin_spike(shard);

    shard_check(shard, kevy_engine_maintain(shard->engine, &upkeep, &rest_ms));
    shard_end_spike(shard, KEVY_SPIKE_BACKGROUND, start_ns);
    unread_tidy(shard);
    return memory_after_slice(shard, &upkeep, rest_ms);
}

/* One slice, or as many as it takes to make up for the memory that the last batch took. */
static int64_t catch_up(struct shard *shard, const struct kevy_memory_figures *before)
{
    int64_t deadline_us = memory_debt_deadline_us(shard, before);
    int64_t rest_ms = maintain(shard);

    while (memory_is_owed(shard, deadline_us)) {
        commit_batch(shard);
        if (rest_ms > 0)
            usleep(DEBT_POLL_US);
        rest_ms = maintain(shard);
    }
    return rest_ms;
}

static bool has_requests(struct shard *shard)
{
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        if (shm_ring_look(&shard->requests[router]))
            return true;
    }
    return shm_relay_has_mail(&shard->relay.rings);
}

static void sleep_for(struct shard *shard, int64_t rest_ms, bool is_held_up)
{
    struct shm_process *process = &shard->shared->process;

    shm_bell_announce(process, SHM_ASLEEP);
    if (!shard->has_news && (is_held_up || !has_requests(shard)))
        shm_bell_wait(shard->hub.layout.shard_bells[shard->index],
                      (int)kevy_min((uint64_t)rest_ms, LONGEST_REST_MS));
    atomic_store_explicit(&process->sleep, SHM_AWAKE, memory_order_relaxed);
}

static void wait_for_work(struct shard *shard, struct shm_patience *patience, int64_t rest_ms)
{
    if (has_requests(shard)) {
        if (!shm_patience_wait(patience))
            sleep_for(shard, HELD_UP_POLL_MS, true);
        return;
    }
    while (shm_patience_wait(patience)) {
        if (shard->has_news || has_requests(shard))
            return;
    }
    sleep_for(shard, notices_are_waiting(shard) ? HELD_UP_POLL_MS : rest_ms, false);
}

/* kevyd's bell brings an idle shard here every second. */
static void give_back_memory(struct shard *shard)
{
    int64_t now_ms = kevy_steady_ms();

    if (now_ms - shard->tidied_ms < TIDY_INTERVAL_MS)
        return;
    shard->tidied_ms = now_ms;
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++)
        shm_ring_tidy(&shard->replies[router]);
    shm_relay_tidy(&shard->relay.rings);
    commit_tidy(shard);
}

static uint64_t bytes_read(const struct shard *shard)
{
    uint64_t total = 0;

    for (unsigned router = 0; router < shard->hub.layout.router_count; router++)
        total += shard->requests[router].cursor;
    return total;
}

void loop_run(struct shard *shard)
{
    struct shm_patience patience = { 0 };

    for (;;) {
        bool must_stop = shard->shared->process.must_stop;
        uint64_t read_before = bytes_read(shard);
        struct kevy_memory_figures memory_before = shard->figures->memory;

        atomic_exchange(&shard->has_news, false);
        shm_beat(&shard->shared->process);
        enum batch_end end = serve(shard);
        bool has_served = bytes_read(shard) != read_before;

        if (must_stop && end != BATCH_FULL)
            return;
        if (has_served)
            shm_patience_found_work(&patience);
        else
            give_back_memory(shard);
        int64_t rest_ms = relay_tend(shard, catch_up(shard, &memory_before));

        /* On a shared core the router should send these replies before the next slice. */
        if (rest_ms == 0)
            shm_patience_yield(&patience);
        else if (end != BATCH_FULL && !(has_served && has_requests(shard)))
            wait_for_work(shard, &patience, rest_ms);
    }
}
