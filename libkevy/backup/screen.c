#include "backup/screen.h"

#include "keyspace/keyspace.h"
#include "keyspace/screen.h"
#include "keyspace/workbench.h"
#include "storage/frame_reader.h"
#include "storage/run_reader.h"

struct screening {
    struct kevy_home home;
    struct kevy_manifest manifest;
    struct kevy_keyspace *workbench;
    struct kevy_error *error;

    /* Of the space that is being read. */
    unsigned db;
    uint64_t key_count;
    uint64_t last_hash;
    struct kevy_buffer last_key;
};

static enum kevy_status screen_item(void *context, const struct kevy_sorted_item *sorted)
{
    struct screening *screening = context;
    struct kevy_sorted_item last = { screening->last_hash,
                                     .item.key = kevy_buffer_bytes(&screening->last_key) };

    KEVY_DEMAND(kevy_item_compare(&last, sorted) < 0);
    screening->last_hash = sorted->hash;
    screening->last_key.len = 0;
    kevy_buffer_append(&screening->last_key, sorted->item.key);
    if (screening->last_key.failed)
        return KEVY_NO_MEMORY;
    if (sorted->item.encoding == KEVY_ITEM_DELETED)
        return KEVY_OK;
    screening->key_count++;
    return kevy_item_screen(&screening->workbench->values, screening->db, &sorted->item);
}

static enum kevy_status screen_space(struct screening *screening, unsigned db)
{
    const struct kevy_stored_space *space = &screening->manifest.spaces[db];
    struct kevy_run_reader runs;

    screening->db = db;
    screening->key_count = 0;
    screening->last_hash = 0;
    screening->last_key.len = 0;
    kevy_run_reader_open(&runs, &screening->workbench->values.pool.store, screening->home.seed,
                         space->runs, space->run_count);
    enum kevy_status status =
        kevy_run_reader_visit(&runs, 0, UINT64_MAX, screen_item, screening, screening->error);

    kevy_run_reader_close(&runs);
    return status == KEVY_OK && screening->key_count != space->key_count ? KEVY_INVALID : status;
}

static enum kevy_status screen_snapshot(struct screening *screening)
{
    struct kevy_key unused;

    KEVY_TRY(kevy_workbench_open(&screening->workbench, screening->home.seed, &unused));
    struct kevy_piece_pool *pool = &screening->workbench->values.pool;
    enum kevy_status status = KEVY_OK;

    pool->shelf = KEVY_SHELF_PIECES;
    pool->error = screening->error;
    KEVY_TRY(kevy_store_view(&screening->home, &pool->store.store, &screening->manifest,
                             screening->error));
    for (unsigned db = 0; db < KEVY_SPACES && status == KEVY_OK; db++)
        status = screen_space(screening, db);
    kevy_store_close(pool->store.store);
    pool->store.store = NULL;
    return status;
}

static enum kevy_status screen_effects(struct screening *screening, struct kevy_reader effects)
{
    struct kevy_effect effect;

    while (kevy_reader_has_more(&effects)) {
        KEVY_DEMAND(kevy_effect_read(&effects, &effect));
        KEVY_TRY(kevy_effect_screen(&screening->workbench, screening->home.seed, &effect));
    }
    return KEVY_OK;
}

static enum kevy_status screen_log(struct screening *screening)
{
    struct kevy_frame_reader log;
    struct kevy_frame frame;
    enum kevy_status status = kevy_frame_reader_open(
        &log, &screening->home, KEVY_LOG_SERIES, screening->manifest.log_offset, screening->error);

    while (status == KEVY_OK && kevy_frame_reader_next(&log, &frame))
        status = screen_effects(screening, kevy_reader_of(frame.payload));
    if (status == KEVY_OK && kevy_frame_reader_remainder(&log).bytes > 0)
        status = KEVY_INVALID;
    kevy_frame_reader_close(&log);
    return status;
}

enum kevy_status kevy_directory_screen(const struct kevy_directory *directory,
                                       struct kevy_error *error)
{
    struct screening screening = { .error = error };
    enum kevy_status status = KEVY_OK;

    for (unsigned shard = 0; shard < directory->shard_count && status == KEVY_OK; shard++) {
        screening.home = kevy_directory_home(directory, shard);
        status = screen_snapshot(&screening);
        if (status == KEVY_OK)
            status = screen_log(&screening);
        kevy_workbench_free(&screening.workbench);
    }
    kevy_buffer_free(&screening.last_key);
    if (status == KEVY_NO_MEMORY)
        return kevy_error_no_memory(error);
    return status == KEVY_CORRUPT ? KEVY_INVALID : status;
}
