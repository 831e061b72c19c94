#include "backup/backup.h"

#include <unistd.h>

#include "backup/bookmarks.h"
#include "backup/source.h"
#include "backup/tape.h"
#include "base/step.h"
#include "storage/run_reader.h"
#include "storage/settled.h"
#include "storage/store.h"

/* How long the slowest shard has to log what came before the fastest one's last write. */
enum { CATCH_UP_US = 100000 };

struct backup {
    struct kevy_source source;
    struct kevy_store *stores[KEVY_MAX_SHARDS];
    uint64_t log_starts[KEVY_MAX_SHARDS];
    struct kevy_bookmark bookmarks[KEVY_MAX_SHARDS]; /* the newest seen so far */
    struct kevy_archive_facts facts;
    struct kevy_tape tape;
    struct kevy_error *error;
};

static void note_time(struct backup *backup, int64_t time_ms)
{
    if (time_ms > backup->facts.time_ms)
        backup->facts.time_ms = time_ms;
}

static enum kevy_status take_if_bookmark(void *bookmark, const struct kevy_sorted_item *sorted)
{
    if (kevy_is_bookmark(KEVY_SYSTEM_DB, sorted->item.key))
        *(struct kevy_bookmark *)bookmark = kevy_bookmark_of(sorted->item.value);
    return KEVY_OK;
}

static enum kevy_status find_stored_bookmark(struct backup *backup, unsigned shard,
                                             const struct kevy_manifest *manifest)
{
    struct kevy_store_reader reader = { .store = backup->stores[shard] };
    enum kevy_status status = kevy_stored_space_visit(
        &reader, backup->source.shards[shard].home.seed, &manifest->spaces[KEVY_SYSTEM_DB],
        take_if_bookmark, &backup->bookmarks[shard], backup->error);

    kevy_store_reader_free(&reader);
    return status;
}

static enum kevy_status view_store(struct backup *backup, unsigned shard)
{
    struct kevy_manifest manifest;

    KEVY_TRY(kevy_store_view(&backup->source.shards[shard].home, &backup->stores[shard], &manifest,
                             backup->error));
    backup->log_starts[shard] = manifest.log_offset;
    note_time(backup, manifest.time_ms);
    return find_stored_bookmark(backup, shard, &manifest);
}

static enum kevy_status open_trail(struct backup *backup, unsigned index)
{
    struct kevy_source_shard *shard = &backup->source.shards[index];

    kevy_trail_close(&shard->trail);
    return kevy_trail_open(&shard->trail, &shard->home, backup->log_starts[index], backup->error);
}

static enum kevy_status find_last_time(struct backup *backup, unsigned shard)
{
    struct kevy_trail *trail = &backup->source.shards[shard].trail;
    struct kevy_frame frame;

    KEVY_TRY(open_trail(backup, shard));
    while (kevy_frame_reader_next(&trail->saved, &frame))
        note_time(backup, frame.header.time_ms);
    while (kevy_frame_reader_next(&trail->log, &frame))
        note_time(backup, frame.header.time_ms);
    return KEVY_OK;
}

static enum kevy_status for_each_shard(struct backup *backup,
                                       enum kevy_status (*act)(struct backup *, unsigned))
{
    for (unsigned shard = 0; shard < backup->source.directory.shard_count; shard++)
        KEVY_TRY(act(backup, shard));
    return KEVY_OK;
}

static enum kevy_status take_cut(struct backup *backup)
{
    const struct kevy_directory *directory = &backup->source.directory;

    backup->facts = (struct kevy_archive_facts){ .shard_count = directory->shard_count,
                                                 .seed = directory->seed,
                                                 .history = directory->history };
    KEVY_TRY(kevy_settled_read(directory, &backup->facts.settled, backup->error));
    KEVY_TRY(for_each_shard(backup, view_store));
    kevy_step("backup.viewed");
    KEVY_TRY(for_each_shard(backup, find_last_time));
    usleep(CATCH_UP_US);
    KEVY_TRY(for_each_shard(backup, open_trail));
    return kevy_source_unpin(&backup->source, backup->error);
}

static void follow_bookmark(struct kevy_bookmark *bookmark, struct kevy_reader effects)
{
    struct kevy_effect effect;
    struct kevy_bytes value;

    while (kevy_reader_has_more(&effects) && kevy_effect_read(&effects, &effect)) {
        if (kevy_bookmark_in_effect(&effect, &value))
            *bookmark = kevy_bookmark_of(value);
    }
}

static enum kevy_status write_frames(struct backup *backup, unsigned shard,
                                     struct kevy_frame_reader *reader, enum kevy_archive_part part)
{
    struct kevy_frame frame;

    while (kevy_frame_reader_next(reader, &frame)) {
        struct kevy_clip clip = { .kind = part, .content = kevy_trail_bytes(&frame) };

        if (frame.header.time_ms > backup->facts.time_ms)
            return KEVY_OK;
        if (part == KEVY_PART_FRAME)
            follow_bookmark(&backup->bookmarks[shard], kevy_reader_of(frame.payload));
        KEVY_TRY(kevy_tape_write(&backup->tape, clip, backup->error));
    }
    if (kevy_frame_reader_remainder(reader).is_damage)
        return kevy_frame_reader_fail(reader, backup->error);
    return KEVY_OK;
}

static enum kevy_status write_shelf(struct backup *backup, struct kevy_store_reader *reader,
                                    enum kevy_shelf shelf, struct kevy_buffer *content)
{
    struct kevy_address address = { .shelf = shelf };
    enum kevy_status status;

    while ((status = kevy_store_seek(reader->store, &address, backup->error)) == KEVY_OK) {
        KEVY_TRY(kevy_store_read(reader, &address, content, backup->error));
        struct kevy_clip clip = { KEVY_PART_RECORD + shelf, address.id, address.hash,
                                  kevy_buffer_bytes(content) };

        KEVY_TRY(kevy_tape_write(&backup->tape, clip, backup->error));
        if (++address.hash == 0)
            address.id++;
    }
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status write_and_close_store(struct backup *backup, unsigned shard)
{
    struct kevy_store_reader reader = { .store = backup->stores[shard] };
    struct kevy_buffer content = { 0 };
    enum kevy_status status = KEVY_OK;

    for (unsigned shelf = 0; shelf < KEVY_SHELVES && status == KEVY_OK; shelf++) {
        if (shelf != KEVY_SHELF_WINDOWS) /* which a start discards */
            status = write_shelf(backup, &reader, shelf, &content);
    }
    kevy_buffer_free(&content);
    kevy_store_reader_free(&reader);
    kevy_store_close(reader.store);
    backup->stores[shard] = NULL;
    return status;
}

/* A server that was restored from it would answer nothing but LOADING. */
static enum kevy_status check_whole(struct backup *backup, unsigned shard)
{
    if (backup->bookmarks[shard].wholeness == KEVY_WHOLE)
        return KEVY_OK;
    return kevy_error_set(backup->error, KEVY_INVALID,
                          "shard %u has only a part of its primary's data, until a full sync ends",
                          shard);
}

static enum kevy_status write_shard(struct backup *backup, unsigned shard)
{
    struct kevy_trail *trail = &backup->source.shards[shard].trail;
    struct kevy_clip start = { KEVY_PART_SHARD, backup->log_starts[shard], 0, KEVY_BYTES("") };

    KEVY_TRY(kevy_tape_write(&backup->tape, start, backup->error));
    KEVY_TRY(write_frames(backup, shard, &trail->saved, KEVY_PART_SAVED));
    KEVY_TRY(write_frames(backup, shard, &trail->log, KEVY_PART_FRAME));
    KEVY_TRY(check_whole(backup, shard));
    kevy_trail_close(trail);
    kevy_step("backup.shard");
    return write_and_close_store(backup, shard);
}

/* Without its users, a restored server would let anyone in. */
static enum kevy_status write_users(struct backup *backup)
{
    struct kevy_clip clip = { .kind = KEVY_PART_USERS };
    enum kevy_status status = kevy_file_map(
        kevy_path_format("%s/" KEVY_USERS_FILE, backup->source.directory.path.text).text,
        &clip.content, backup->error);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? KEVY_OK : status;
    status = kevy_tape_write(&backup->tape, clip, backup->error);
    kevy_file_unmap(clip.content);
    return status;
}

static enum kevy_status write_all(struct backup *backup)
{
    struct kevy_archive_header header = { KEVY_ARCHIVE_MAGIC, KEVY_FORMAT_VERSION };
    struct kevy_clip facts = { .kind = KEVY_PART_FACTS,
                               .content = KEVY_BYTES_OF_STRUCT(backup->facts) };

    if (fwrite(&header, sizeof header, 1, backup->tape.file) != 1)
        return kevy_error_set(backup->error, KEVY_IO, "cannot write %s: %m", backup->tape.name);
    KEVY_TRY(kevy_tape_write(&backup->tape, facts, backup->error));
    KEVY_TRY(write_users(backup));
    KEVY_TRY(for_each_shard(backup, write_shard));
    return kevy_tape_finish(&backup->tape, backup->error);
}

enum kevy_status kevy_backup(const char *data_dir, FILE *file, const char *name,
                             struct kevy_archive_facts *facts_out, struct kevy_error *error)
{
    struct backup backup = { .tape = { .file = file, .name = name }, .error = error };
    enum kevy_status status = kevy_source_open(&backup.source, data_dir, error);

    if (status == KEVY_OK)
        status = take_cut(&backup);
    if (status == KEVY_OK)
        status = write_all(&backup);
    for (unsigned shard = 0; shard < KEVY_MAX_SHARDS; shard++)
        kevy_store_close(backup.stores[shard]);
    kevy_source_close(&backup.source);
    kevy_tape_free(&backup.tape);
    *facts_out = backup.facts;
    return status;
}
