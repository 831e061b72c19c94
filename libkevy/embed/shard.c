#include "embed/shard.h"

#include <unistd.h>

#include "embed/keeper.h"
#include "embed/session.h"
#include "embed/shadow.h"

enum { GIVEN_WAY_US = 200 };

KEVY_RARE void kevy_shard_wait_for_lock(struct kevy_shard *shard)
{
    shard->waiting_threads++;
    pthread_mutex_lock(&shard->lock);
    shard->waiting_threads--;
}

void kevy_shards_give_way(struct kevy_database *database, uint64_t shards)
{
    struct kevy_shard *shard;
    bool is_wanted = false;

    KEVY_EACH_SHARD(shard, database, shards)
        is_wanted |= shard->waiting_threads > 0;
    if (is_wanted)
        usleep(GIVEN_WAY_US);
}

enum kevy_status kevy_shard_start(struct kevy_shard *shard, struct kevy_error *error)
{
    struct kevy_database *database = shard->database;
    struct kevy_engine_options options = {
        .home = kevy_directory_home(&database->directory, shard->index),
        .stage = database->settings.aof ? &shard->stage : NULL,
        .shard = shard->index,
        .shard_count = database->directory.shard_count,
        .registry = database->registry,
        .ties = &database->ties,
        .host = { .wake = kevy_keeper_hear_news, .context = database },
        .has_feed = database->settings.feed_enabled,
        .saves_done = shard->stats.saves_done,
        .log_failure = shard->stats.log_is_failing ? &shard->stats.log_failure : NULL,
    };

    KEVY_TRY(kevy_engine_open(&options, &database->engines[shard->index], error));
    kevy_engine_configure(kevy_engine_of(shard), &database->settings);
    kevy_shadows_attach(shard);
    kevy_shard_flush(shard);
    shard->memory = kevy_engine_memory(kevy_engine_of(shard));
    kevy_keeper_call(database, 0);
    return KEVY_OK;
}

enum kevy_status kevy_shard_revive(struct kevy_shard *shard, struct kevy_error *error)
{
    if (kevy_engine_of(shard) != NULL)
        return KEVY_OK;
    if (!shard->database->settings.aof)
        return kevy_error_set(error, KEVY_NO_MEMORY,
                              "shard %u ran out of memory, and its keys were nowhere else. "
                              "Close the database",
                              shard->index);
    return kevy_shard_start(shard, error);
}

enum kevy_status kevy_shard_stop(struct kevy_shard *shard, struct kevy_error *error)
{
    kevy_shard_flush(shard);
    enum kevy_status status = kevy_engine_stop(kevy_engine_of(shard), error);

    kevy_engine_free(kevy_engine_of(shard));
    shard->database->engines[shard->index] = NULL;
    if (status != KEVY_OK) {
        shard->stats.log_is_failing = true;
        shard->stats.log_failure = *error;
        return status;
    }
    shard->stage.synced_offset = shard->stage.offset;
    shard->synced = shard->database->last_position;
    return KEVY_OK;
}

/* The marks of those who wait go with the engine, so they must try again. */
KEVY_RARE void kevy_shard_abandon(struct kevy_shard *shard)
{
    struct kevy_error kept_in_stats;

    kevy_stage_cut(&shard->stage, shard->sealed_bytes);
    shard->stage.bytes.failed = false;
    kevy_shard_stop(shard, &kept_in_stats);
    kevy_sessions_call(shard->database, NULL);

    /* Whoever waits for a sync will hear nothing more from the stopped log. */
    kevy_keeper_hear_news(shard->database);
}

static void note_log_failure(struct kevy_shard *shard)
{
    struct kevy_database *database = shard->database;
    uint64_t bit = kevy_shard_bit(shard->index);

    if (shard->stats.log_is_failing == ((database->failing_logs & bit) != 0))
        return;
    pthread_mutex_lock(&database->keeper.lock);
    if (shard->stats.log_is_failing)
        database->log_failure = shard->stats.log_failure;
    database->failing_logs ^= bit;
    pthread_mutex_unlock(&database->keeper.lock);
}

/* No request that has its position can still be on its way to a shard whose lock is held. */
KEVY_RARE void kevy_shard_flush(struct kevy_shard *shard)
{
    struct kevy_engine *engine = kevy_engine_of(shard);
    struct kevy_marks marks = kevy_engine_flush(engine, shard->database->last_position);

    shard->synced = kevy_max(shard->synced, marks.synced);
    shard->sealed_bytes = shard->stage.bytes.len;
    if (shard->stage.bytes.len == 0)
        kevy_stage_file_lend(&shard->stage_file, &shard->stage);
    kevy_engine_stats(engine, &shard->stats);
    note_log_failure(shard);
}

void kevy_shard_call_waiters(struct kevy_shard *shard)
{
    struct kevy_buffer *called = kevy_engine_called(kevy_engine_of(shard));

    if (called->len == 0 && !called->failed)
        return;
    kevy_sessions_call(shard->database, called->failed ? NULL : called);
    kevy_scratch(called);
}
