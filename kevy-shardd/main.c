/* kevy-shardd CONTROL_FD INDEX: one shard of a server. Only kevyd starts it. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "kevy-shardd/commit.h"
#include "kevy-shardd/loop.h"
#include "kevy-shardd/scripts.h"
#include "kevy-shardd/unread.h"
#include "libshm/order.h"

static bool attach(struct shard *shard, int argc, char **argv)
{
    unsigned index;

    if (!shm_hub_attach(&shard->hub, argc, argv, sizeof *shard->board, &index) ||
        index >= shard->hub.layout.shard_count)
        return false;
    shard->index = index;
    shard->shared = &shard->hub.control->shards[index];
    shard->board = shm_hub_board(&shard->hub);
    shard->figures = &shard->board->shards[index];
    kevy_board_join(shard->board, "kevy-shardd", "shard", index, &shard->reporter);
    kevy_board_follow(shard->board, &shard->settings, &shard->reporter);
    shard->count_offsets = shard->figures->counts;
    meter_open(shard);
    return true;
}

static void log_denial(void *context, const struct kevy_denial_note *note)
{
    struct shard *shard = context;
    struct kevy_bytes user = note->holder.user;
    struct kevy_path client =
        kevy_path_format("id=%" PRIu64 " cmd=%s user=%.*s", note->holder.client_id, note->command,
                         (int)user.len, user.data);
    struct kevy_denial_report report = {
        .denial = note->denial,
        .place = note->is_in_script ? KEVY_IN_SCRIPT : KEVY_AT_TOP_LEVEL,
        .user = user,
        .client = kevy_bytes_of(client.text),
        .position = note->position,
        .now_ms = kevy_unix_ms(),
    };

    kevy_denials_add(&shard->board->denials, &report,
                     (size_t)shard->settings.values.acllog_max_len);
}

static void open_engine(struct shard *shard)
{
    const struct kevy_engine_stats *last = &shard->figures->engine;
    struct kevy_engine_options options = {
        .home = kevy_directory_home(&shard->board->directory, shard->index),
        .stage = shard->settings.values.aof ? &shard->stage : NULL,
        .shard = shard->index,
        .shard_count = shard->hub.layout.shard_count,
        .registry = shard->registry,
        .interpreter = kevy_scripts_interpreter(shard->scripts),
        .ties = &shard->board->ties,
        .host = { &shard->reporter, loop_wake, shard },
        .doorman = { log_denial, shard },
        .has_relay = shard->hub.layout.shard_count > 1,
        .has_feed = shard->settings.values.feed_enabled,
        .witness = &shard->meter.witness,
        .has_lost_data = !shard->settings.values.aof && shard->shared->process.restarts > 0 &&
                         kevy_endpoint_is_set(&shard->settings.values.replicaof),
        .saves_done = last->saves_done,
        .rewrites_done = last->rewrites_done,
        .log_failure = last->log_is_failing ? &last->log_failure : NULL,
    };
    struct kevy_error error;
    enum kevy_status status = kevy_engine_open(&options, &shard->engine, &error);

    if (status != KEVY_OK)
        shard_fail(shard, status, error.message);
    shard_configure(shard);
}

static void start(struct shard *shard)
{
    int64_t start_ms = kevy_steady_ms();

    scripts_open(shard);
    shard->registry = kevy_registry_new(NULL);
    if (shard->registry == NULL || !commit_resume(shard) ||
        !shm_mail_open(&shard->mail, &shard->hub))
        shard_fail(shard, KEVY_NO_MEMORY, "out of memory");
    if (!kevy_gauge_open(&shard->memory.gauge))
        shard_fail(shard, KEVY_IO, "cannot open " KEVY_GAUGE_PATH);
    if (shard->shared->suspect_deaths >= 2)
        shard->skip_position = shard->shared->suspect;
    /* The others have given those holds up, or kevyd has vouched for this log without them. */
    shm_raise(&shard->shared->last_refused_hold, shard->shared->rescued);
    shm_raise(&shard->shared->last_refused_hold, shm_order_horizon(&shard->hub));
    open_engine(shard);
    relay_open(shard);
    if (shard->settings.values.aof)
        unread_run(shard);
    else if (shard->shared->process.restarts > 0)
        kevy_report(&shard->reporter, KEVY_WARNING,
                    "came back empty: with aof = false its keys were only in memory");
    commit_batch(shard);
    shard->shared->process.life = SHM_SERVING;
    shm_bell_ring(shard->hub.layout.supervisor_bell);
    kevy_report(&shard->reporter, KEVY_DEBUG, "serving after %d ms",
                (int)(kevy_steady_ms() - start_ms));
}

int main(int argc, char **argv)
{
    /* Freeing every key would only delay the exit. */
    static struct shard shard;
    struct kevy_error error;

    if (!attach(&shard, argc, argv)) {
        fputs("kevy-shardd is started by the kevyd of the same build\n", stderr);
        return KEVY_EXIT_FAILURE;
    }
    start(&shard);
    loop_run(&shard);
    enum kevy_status status = kevy_engine_stop(shard.engine, &error);

    if (status != KEVY_OK)
        shard_fail(&shard, status, error.message);
#ifdef __SANITIZE_ADDRESS__
    kevy_engine_free(shard.engine); /* the leak check cannot follow pointers through slabs */
    kevy_scripts_free(shard.scripts);
#endif
    return EXIT_SUCCESS;
}
