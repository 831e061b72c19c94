/* Opening and closing an engine, and what it tells of itself. */
#include <stdlib.h>

#include "base/clock.h"
#include "engine/parts.h"
#include "indexes/vectors/graph_cache.h"
#include "storage/caches.h"

/* Half the promised second leaves the other half for the sync itself. */
static const int64_t sync_intervals_ms[] = {
    [KEVY_SYNC_ALWAYS] = 0,
    [KEVY_SYNC_EVERYSEC] = 500,
    [KEVY_SYNC_NO] = 5000,
};

static enum kevy_status open_storage(struct kevy_engine *engine)
{
    const struct kevy_engine_options *options = &engine->options;
    struct kevy_checkpointer *checkpointer = &engine->checkpointer;
    struct kevy_error *error = &engine->keyspace.error;
    struct kevy_stage *stage = options->stage;
    struct kevy_manifest manifest;

    stage->seed = options->home.seed;
    KEVY_TRY(kevy_store_open(&options->home, &engine->store, &manifest, error));
    KEVY_TRY(
        kevy_tail_open(&engine->tail, &engine->keyspace, &options->home, engine->store, &manifest));
    engine->is_loading = true;
    engine->first_new_piece_id = engine->keyspace.values.pool.next_id;
    stage->synced_offset = kevy_max(stage->synced_offset, manifest.log_offset);
    KEVY_TRY(kevy_log_open(&options->home, stage, options->host, options->log_failure, &engine->log,
                           error));
    if (!KEVY_SMALL && options->has_feed)
        KEVY_TRY(kevy_feed_open(&options->home, stage, options->host, &engine->feed, error));
    *checkpointer = (struct kevy_checkpointer){
        .keyspace = &engine->keyspace,
        .log = engine->log,
        .due_log_bytes = UINT64_MAX,
        .rewrites_done = options->rewrites_done,
        .rewrites_begun = options->rewrites_done,
        .current = { manifest.position, manifest.log_offset, manifest.time_ms,
                     .saves_wanted = options->saves_done },
    };
    return kevy_snapshot_open(&options->home, engine->store, &manifest, options->host,
                              &checkpointer->snapshot, error);
}

static enum kevy_status open_indexes(struct kevy_engine *engine)
{
    const struct kevy_engine_options *options = &engine->options;

    KEVY_TRY(kevy_catalog_open(&engine->catalog, &engine->keyspace, options->shard,
                               options->shard_count,
                               options->has_relay ? &engine->errands.position : NULL));
    if (options->stage == NULL)
        return KEVY_OK;
    KEVY_TRY(kevy_windows_open(&engine->windows, &engine->catalog, engine->checkpointer.snapshot));
    engine->catalog.caches = kevy_caches_new(&engine->options.home, engine->options.host);
    if (engine->catalog.caches == NULL)
        return KEVY_NO_MEMORY;
    kevy_graph_caches_tidy(&engine->catalog);
    return KEVY_OK;
}

enum kevy_status kevy_engine_open(const struct kevy_engine_options *options,
                                  struct kevy_engine **engine_out, struct kevy_error *error)
{
    struct kevy_engine *engine = calloc(1, sizeof *engine);

    if (engine == NULL)
        return kevy_error_no_memory(error);
    engine->options = *options;
    engine->errands.shard = options->shard;
    engine->errands.doorman = &engine->options.doorman;
    engine->errands.witness = options->witness;
    engine->errands.interpreter = options->interpreter;
    engine->errands.split.ties = options->ties;
    engine->random_state = (uint64_t)kevy_steady_us() ^ (uintptr_t)engine;
    enum kevy_status status =
        kevy_keyspace_open(&engine->keyspace, options->home.seed, options->stage);

    engine->keyspace.ties = options->ties;
    engine->keyspace.shard_count = options->shard_count;
    if (options->stage == NULL)
        kevy_ties_settle(options->ties, options->shard);
    if (status == KEVY_OK && options->stage != NULL)
        status = open_storage(engine);
    if (status == KEVY_OK)
        status = options->has_lost_data ? kevy_bookmark_break(&engine->keyspace)
                                        : kevy_bookmark_load(&engine->keyspace);
    if (!KEVY_SMALL && status == KEVY_OK)
        status = open_indexes(engine);
    if (status != KEVY_OK) {
        kevy_error_set(error, status, "%s", kevy_engine_failure(engine, status));
        kevy_engine_free(engine);
        return status;
    }
    *engine_out = engine;
    return KEVY_OK;
}

enum kevy_status kevy_engine_stop(struct kevy_engine *engine, struct kevy_error *error)
{
    struct kevy_log *log = engine->log;

    if (!KEVY_SMALL) {
        kevy_caches_free(engine->catalog.caches);
        kevy_feed_close(engine->feed);
    }
    engine->catalog.caches = NULL;
    engine->feed = NULL;
    kevy_snapshot_close(engine->checkpointer.snapshot);
    engine->checkpointer.snapshot = NULL;
    engine->log = NULL;
    return log != NULL ? kevy_log_close(log, error) : KEVY_OK;
}

void kevy_engine_free(struct kevy_engine *engine)
{
    struct kevy_error ignored;

    kevy_engine_stop(engine, &ignored);
    if (engine->keyspace.values.pool.journal != NULL) /* a failure has ended it in a hold */
        kevy_engine_end_hold(engine, true);
    kevy_copy_free(&engine->checkpointer.copy);
    kevy_expiry_free(&engine->expiry);
    kevy_eviction_free(&engine->eviction);
    kevy_errands_free(&engine->errands);
    if (!KEVY_SMALL) {
        kevy_windows_close(&engine->windows);
        kevy_catalog_close(&engine->catalog);
    }
    kevy_keyspace_close(&engine->keyspace);
    kevy_tail_close(&engine->tail);
    kevy_store_close(engine->store);
    free(engine);
}

/* What has changed cannot go cold, so checkpoints keep it to a part of the budget. */
static void configure_tier(struct kevy_engine *engine, const struct kevy_settings *settings)
{
    uint64_t budget_bytes = (uint64_t)settings->tiering_budget.bytes;
    uint64_t share_bytes = kevy_max(budget_bytes / engine->options.shard_count, budget_bytes > 0);
    uint64_t *due_log_bytes = &engine->checkpointer.due_log_bytes;

    kevy_tier_set_share(&engine->keyspace.tier, share_bytes);
    if (share_bytes > 0)
        *due_log_bytes = kevy_min(*due_log_bytes, kevy_max(share_bytes / 4, KEVY_MIB));
}

/* A feed must count what goes, so it does the trimming and a checkpoint keeps all. */
static void configure_retention(struct kevy_engine *engine, const struct kevy_settings *settings)
{
    engine->checkpointer.retention = kevy_retention_of(settings);
    if (KEVY_SMALL || engine->feed == NULL)
        return;
    engine->checkpointer.retention.bytes = INT64_MAX;
    kevy_feed_configure(engine->feed, settings);
}

static uint64_t limit_of(int64_t setting)
{
    return setting > 0 ? kevy_min((uint64_t)setting, UINT32_MAX) : UINT32_MAX;
}

void kevy_engine_configure(struct kevy_engine *engine, const struct kevy_settings *settings)
{
    engine->is_replica = kevy_endpoint_is_set(&settings->replicaof);
    engine->checkpointer.due_log_bytes = (uint64_t)settings->checkpoint_log_bytes;
    configure_retention(engine, settings);
    if (engine->log != NULL)
        configure_tier(engine, settings);
    kevy_usage_configure(&engine->keyspace.usage, settings);
    kevy_eviction_configure(&engine->eviction, settings);
    engine->keyspace.stream_batch_entries = limit_of(settings->stream_batch_entries);
    engine->keyspace.stream_batch_bytes = limit_of(settings->stream_batch_bytes);
    kevy_notifier_configure(&engine->keyspace.notifier, settings->event_classes);
    if (engine->log != NULL)
        kevy_log_set_sync_interval(engine->log, sync_intervals_ms[settings->appendfsync]);
}

void kevy_engine_set_trail(struct kevy_engine *engine, bool is_wanted)
{
    kevy_notifier_set_trail(&engine->keyspace.notifier,
                            is_wanted ? &engine->errands.position : NULL);
}

void kevy_engine_set_paused(struct kevy_engine *engine, bool is_paused)
{
    engine->keyspace.is_paused = is_paused;
}

const char *kevy_engine_failure(const struct kevy_engine *engine, enum kevy_status status)
{
    const char *words = engine->keyspace.error.message;

    return words[0] == '\0' && status == KEVY_NO_MEMORY ? "out of memory" : words;
}

uint64_t kevy_engine_loaded_position(const struct kevy_engine *engine)
{
    return engine->tail.last_position;
}

struct kevy_marks kevy_engine_flush(struct kevy_engine *engine, uint64_t position)
{
    if (engine->log == NULL)
        return (struct kevy_marks){ position, position };
    struct kevy_marks marks = kevy_log_flush(engine->log, position);

    if (!KEVY_SMALL && engine->feed != NULL)
        kevy_feed_note_flush(engine->feed, marks.written, engine->checkpointer.current.log_offset);
    return marks;
}

static void follow_rewrite(struct kevy_checkpointer *checkpointer, struct kevy_engine_stats *stats)
{
    if (checkpointer->rewrites_done < checkpointer->rewrites_begun) {
        struct kevy_snapshot_progress progress = kevy_snapshot_progress(checkpointer->snapshot);

        checkpointer->rewrites_done = kevy_max(checkpointer->rewrites_done, progress.rewrites_done);
        stats->has_rewrite_failed = progress.has_rewrite_failed;
    }
    stats->rewrites_done = checkpointer->rewrites_done;
}

static void storage_stats(struct kevy_engine *engine, struct kevy_engine_stats *stats)
{
    const struct kevy_checkpointer *checkpointer = &engine->checkpointer;
    const struct kevy_stage *stage = engine->options.stage;

    stats->log_bytes = kevy_stage_end(stage) - checkpointer->current.log_offset;
    stats->unsynced_bytes = kevy_stage_end(stage) - stage->synced_offset;
    stats->log_end = stage->offset;
    stats->logged_position = kevy_max(kevy_max(stage->last_position, engine->tail.last_position),
                                      checkpointer->current.position);
    stats->checkpoints = checkpointer->count;
    stats->checkpoint_time_ms = checkpointer->current.time_ms;
    stats->saves_done = checkpointer->current.saves_wanted;
    follow_rewrite(&engine->checkpointer, stats);
    stats->is_checkpointing = checkpointer->phase != KEVY_CHECKPOINT_IDLE;
    stats->log_is_failing = kevy_log_failure(engine->log, &stats->log_failure);
    stats->checkpoint_is_failing =
        kevy_snapshot_failure(checkpointer->snapshot, &stats->checkpoint_failure);
}

static struct kevy_tier_stats tier_stats(const struct kevy_keyspace *keyspace)
{
    struct kevy_tier_stats stats = {
        .cold_piece_bytes = keyspace->values.pool.cold_bytes,
        .reads = keyspace->tier.reads,
        .piece_reads = keyspace->values.pool.fetch_count,
        .promotions = keyspace->tier.promotions,
        .demotions = keyspace->tier.demotions,
        .disk_waits = keyspace->tier.disk_waits,
    };

    for (unsigned db = 0; db < KEVY_DATABASES; db++)
        stats.cold_keys += keyspace->dbs[db].space->cold_count;
    return stats;
}

static void keyspace_stats(const struct kevy_keyspace *keyspace,
                           struct kevy_engine_stats *stats_out)
{
    for (unsigned db = 0; db < KEVY_DATABASES; db++) {
        stats_out->dbs[db].keys = keyspace->dbs[db].space->key_count;
        stats_out->dbs[db].expiring = keyspace->dbs[db].space->expiring_count;
        stats_out->dbs[db].timed_hashes = keyspace->dbs[db].space->timed_hash_count;
    }
    stats_out->system_keys = keyspace->dbs[KEVY_SYSTEM_DB].space->key_count;
    stats_out->used_bytes = kevy_heap_used_bytes(keyspace->values.pool.heap);
    stats_out->expired_keys = keyspace->expired_count;
    stats_out->evicted_keys = keyspace->evicted_count;
    stats_out->expired_fields = keyspace->expired_field_count;
    stats_out->misses = keyspace->read_counts[false];
    stats_out->hits = keyspace->read_counts[true];
    stats_out->watched_keys = keyspace->marked_counts[KEVY_MARK_WATCH];
    stats_out->awaited_keys = keyspace->marked_counts[KEVY_MARK_WAITER];
    stats_out->group_awaited_keys = keyspace->marked_counts[KEVY_MARK_GROUP_READER];
    stats_out->unfreed_objects = kevy_keyspace_unfreed_count(keyspace);
    stats_out->freed_objects =
        keyspace->freed_flushed_count + keyspace->values.pool.freed_doomed_count;
}

static struct kevy_library_counts count_libraries(struct kevy_db *system_db)
{
    struct kevy_library_stamp stamp;

    if (system_db->space->key_count == 0 || kevy_library_stamp_read(system_db, &stamp) != KEVY_OK)
        return (struct kevy_library_counts){ 0 };
    return stamp.counts;
}

void kevy_engine_stats(struct kevy_engine *engine, struct kevy_engine_stats *stats_out)
{
    const struct kevy_keyspace *keyspace = &engine->keyspace;
    uint64_t window_bytes = engine->catalog.pool.cold_bytes + engine->catalog.trash.cold_bytes;

    keyspace_stats(keyspace, stats_out);
    stats_out->index_count = engine->catalog.index_count;
    stats_out->building_indexes =
        kevy_max(engine->catalog.building_count, engine->catalog.exchange.unready_count);
    stats_out->index_bytes =
        engine->catalog.index_bytes - kevy_min(engine->catalog.index_bytes, window_bytes);
    stats_out->cold_window_bytes = window_bytes;
    stats_out->index_rows_read = engine->catalog.rows_read;
    stats_out->library_counts = count_libraries(&engine->keyspace.dbs[KEVY_SYSTEM_DB]);
    stats_out->changes_since_checkpoint =
        keyspace->change_count - engine->checkpointer.current.change_count;
    if (keyspace->tier.is_on)
        stats_out->tier = tier_stats(keyspace);
    stats_out->is_loading = engine->is_loading;
    stats_out->bookmark = keyspace->bookmark;
    if (engine->log != NULL)
        storage_stats(engine, stats_out);
}
