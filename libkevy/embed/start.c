#include "embed/start.h"

#include <stdlib.h>
#include <sys/file.h>

#include "backup/rehome.h"
#include "base/machine.h"
#include "embed/durable.h"
#include "embed/shard.h"
#include "feed/generations.h"
#include "replication/lineage.h"
#include "storage/rescue.h"

static bool go_on(void *context)
{
    (void)context;
    return true;
}

/* A replica goes on from its bookmark, which would know nothing of the writes made here. */
static enum kevy_status check_role(const struct kevy_directory *directory, const char *path,
                                   struct kevy_error *error)
{
    struct kevy_lineage lineage;
    enum kevy_status status = kevy_lineage_read(directory, &lineage, error);

    if (status == KEVY_OK && kevy_endpoint_is_set(&lineage.primary))
        return kevy_error_set(error, KEVY_INVALID,
                              "%s is a replica's; first send its server REPLICAOF NO ONE", path);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status recover(struct kevy_database *database, const char *path,
                                struct kevy_recovery *recovery, struct kevy_error *error)
{
    const struct kevy_settings *settings = &database->settings;
    struct kevy_directory *directory = &database->directory;
    unsigned wanted = (unsigned)settings->shards;

    KEVY_TRY(kevy_directory_open(path, (unsigned)kevy_max(wanted, 1), directory, error));
    KEVY_TRY(check_role(directory, path, error));
    KEVY_TRY(kevy_recover(directory, settings->discard_damaged_log, NULL, recovery, error));
    if (wanted != 0 && wanted != directory->shard_count) {
        if (KEVY_SMALL)
            return kevy_error_set(error, KEVY_INVALID,
                                  "%s has %u shards, and this build cannot change that", path,
                                  directory->shard_count);
        KEVY_TRY(
            kevy_rehome(directory, recovery, wanted, (struct kevy_pulse){ go_on, NULL }, error));
        KEVY_TRY(kevy_recover(directory, false, NULL, recovery, error));
    }
    return kevy_generations_settle(directory, recovery, settings->feed_enabled, NULL, error);
}

static enum kevy_status make_shards(struct kevy_database *database, struct kevy_error *error)
{
    database->shards = calloc(database->directory.shard_count, sizeof *database->shards);
    if (database->shards == NULL)
        return kevy_error_no_memory(error);
    for (unsigned index = 0; index < database->directory.shard_count; index++) {
        database->shards[index].database = database;
        database->shards[index].index = index;
        pthread_mutex_init(&database->shards[index].lock, NULL);
    }
    return KEVY_OK;
}

/* A server saves the writes for a shard that is down, and may have stopped before they ran. */
struct saved {
    struct kevy_shard *shard;
    uint64_t position; /* of the last that has run */
    uint64_t recovered_position;
    struct kevy_buffer arguments;
    struct kevy_buffer reply;
    struct kevy_error *error;
};

static enum kevy_status run_saved(void *context, const struct kevy_frame *frame)
{
    struct saved *saved = context;
    struct kevy_engine *engine = kevy_engine_of(saved->shard);
    struct kevy_request request = { .position = frame->header.position,
                                    .time_ms = frame->header.time_ms };

    if (request.position <= saved->position || request.position > saved->recovered_position)
        return KEVY_OK;
    struct kevy_argument_room room = {
        (void *)kevy_buffer_reserve(&saved->arguments, frame->payload.len * sizeof *room.arguments),
        frame->payload.len,
    };

    if (room.arguments == NULL)
        return kevy_error_no_memory(saved->error);
    if (kevy_request_decode_stored(saved->shard->database->registry, frame->payload, room,
                                   &request) != KEVY_OK)
        return kevy_error_set(saved->error, KEVY_CORRUPT,
                              "a saved request is not one that this build can run");
    enum kevy_status status = kevy_engine_run(engine, &request, kevy_scratch(&saved->reply));

    if (status != KEVY_OK)
        return kevy_error_set(saved->error, status, "%s", kevy_engine_failure(engine, status));
    saved->position = request.position;
    kevy_shard_seal(saved->shard);
    return saved->shard->stage.bytes.failed ? kevy_error_no_memory(saved->error) : KEVY_OK;
}

/* They are given up only once the log has their effects for good, as it has after a stop. */
static enum kevy_status catch_up(struct kevy_shard *shard, const struct kevy_home *home,
                                 struct kevy_error *error)
{
    uint64_t loaded_position = kevy_engine_loaded_position(kevy_engine_of(shard));
    struct saved saved = { shard, loaded_position, shard->database->last_position, .error = error };
    enum kevy_status status = kevy_rescue_visit(home, run_saved, &saved, error);

    kevy_buffer_free(&saved.arguments);
    kevy_buffer_free(&saved.reply);
    if (status != KEVY_OK) {
        kevy_shard_abandon(shard);
        return status;
    }
    if (saved.position > loaded_position) {
        KEVY_TRY(kevy_shard_stop(shard, error));
        KEVY_TRY(kevy_shard_start(shard, error));
    }
    return kevy_series_cut(home, KEVY_UNREAD_SERIES, 0, error);
}

static enum kevy_status start_on_disk(struct kevy_database *database, const char *path,
                                      struct kevy_error *error)
{
    struct kevy_recovery recovery;
    struct kevy_shard *shard;

    kevy_fill_closed_streams();
    KEVY_TRY(recover(database, path, &recovery, error));
    /* Reused, the 3 MB that LMDB has just freed would be cleared, and so become resident. */
    if (KEVY_SMALL)
        kevy_machine_trim();
    KEVY_TRY(make_shards(database, error));
    database->last_position = recovery.last_position;
    KEVY_EACH_SHARD(shard, database, kevy_every_shard(database)) {
        struct kevy_home home = kevy_directory_home(&database->directory, shard->index);

        shard->stage.offset = recovery.shards[shard->index].log_end;
        shard->stage.synced_offset = shard->stage.offset;
        KEVY_TRY(kevy_shard_start(shard, error));
        kevy_stage_file_open(&shard->stage_file, &home);
        kevy_stage_file_lend(&shard->stage_file, &shard->stage);
        KEVY_TRY(catch_up(shard, &home, error));
    }
    return KEVY_OK;
}

enum kevy_status kevy_shards_start(struct kevy_database *database, const char *path,
                                   struct kevy_error *error)
{
    struct kevy_shard *shard;

    if (path != NULL)
        return start_on_disk(database, path, error);
    database->directory.shard_count = (unsigned)kevy_max(database->settings.shards, 1);
    KEVY_TRY(kevy_new_seed(&database->directory.seed, error));
    KEVY_TRY(make_shards(database, error));
    KEVY_EACH_SHARD(shard, database, kevy_every_shard(database))
        KEVY_TRY(kevy_shard_start(shard, error));
    return KEVY_OK;
}

/* A stage file that the log has not caught up with stays, for the next recovery. */
static enum kevy_status stop_shard(struct kevy_shard *shard, struct kevy_error *error)
{
    struct kevy_home home = kevy_directory_home(&shard->database->directory, shard->index);
    bool is_behind = shard->stage.synced_offset < kevy_stage_end(&shard->stage);

    if (is_behind)
        KEVY_TRY(kevy_shard_revive(shard, error));
    if (kevy_engine_of(shard) != NULL)
        KEVY_TRY(kevy_shard_stop(shard, error));
    return shard->stage_file.map != NULL ? kevy_stage_file_remove(&home, error) : KEVY_OK;
}

enum kevy_status kevy_shards_stop(struct kevy_database *database, struct kevy_error *error)
{
    enum kevy_status outcome = KEVY_OK;
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, database, database->shards != NULL ? kevy_every_shard(database) : 0) {
        enum kevy_status status = stop_shard(shard, error);

        outcome = status != KEVY_OK ? status : outcome;
        kevy_buffer_free(&shard->stage.bytes);
        kevy_stage_file_close(&shard->stage_file);
        pthread_mutex_destroy(&shard->lock);
    }
    if (!KEVY_SMALL && outcome == KEVY_OK && database->is_open && database->settings.feed_enabled)
        outcome = kevy_generations_seal(&database->directory, error);
    free(database->shards);
    /* A child that the program has forked shares the lock, and would keep it past the close. */
    if (database->directory.lock_fd >= 0)
        flock(database->directory.lock_fd, LOCK_UN);
    kevy_directory_close(&database->directory);
    return outcome;
}
