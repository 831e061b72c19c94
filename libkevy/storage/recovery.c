#include "storage/recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/step.h"
#include "storage/frame.h"
#include "storage/log_writer.h"
#include "storage/settled.h"
#include "storage/stage_file.h"
#include "storage/survey.h"
#include "storage/witness.h"

struct repair {
    const struct kevy_directory *directory;
    const struct kevy_reporter *reporter;
    struct kevy_survey surveys[KEVY_MAX_SHARDS];
    uint64_t settled; /* no write up to here may be cut */
    struct kevy_recovery *result;
    struct kevy_error *error;
};

static bool is_in_all_its_logs(const struct repair *repair, const struct kevy_shared_write *write)
{
    for (unsigned shard = 0; shard < repair->directory->shard_count; shard++) {
        const struct kevy_survey *survey = &repair->surveys[shard];

        if ((write->shards >> shard & 1) && survey->is_readable && !survey->is_end_missing &&
            survey->last_position < write->position)
            return false;
    }
    return true;
}

static uint64_t earliest_partial_write(const struct repair *repair)
{
    uint64_t earliest = UINT64_MAX;

    for (unsigned shard = 0; shard < repair->directory->shard_count; shard++) {
        const struct kevy_buffer *list = &repair->surveys[shard].shared_writes;
        const struct kevy_shared_write *writes = KEVY_ITEMS(list, struct kevy_shared_write);
        size_t count = KEVY_ITEM_COUNT(list, struct kevy_shared_write);

        for (size_t i = 0; i < count && writes[i].position < earliest; i++) {
            if (writes[i].position > repair->settled && !is_in_all_its_logs(repair, &writes[i]))
                earliest = writes[i].position;
        }
    }
    return earliest;
}

static const struct kevy_shared_write *first_write_from(const struct kevy_survey *survey,
                                                        uint64_t position)
{
    const struct kevy_buffer *list = &survey->shared_writes;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(list, struct kevy_shared_write); i++) {
        if (KEVY_ITEMS(list, struct kevy_shared_write)[i].position >= position)
            return KEVY_ITEMS(list, struct kevy_shared_write) + i;
    }
    return NULL;
}

/* Saved requests come after the log, so they go first. */
static enum kevy_status cut_at_write(struct repair *repair, unsigned shard,
                                     const struct kevy_shared_write *write)
{
    struct kevy_home home = kevy_directory_home(repair->directory, shard);
    struct kevy_survey *survey = &repair->surveys[shard];

    kevy_report(repair->reporter, KEVY_WARNING,
                "shard %u: dropping the writes from position %" PRIu64
                " on, which had not reached all their shards",
                shard, write->position);
    KEVY_TRY(kevy_series_cut(&home, KEVY_UNREAD_SERIES, write->is_unread ? write->offset : 0,
                             repair->error));
    if (write->is_unread)
        return KEVY_OK;
    survey->bad_bytes += survey->good_end - write->offset;
    survey->good_end = write->offset;
    survey->is_damaged = false;
    return KEVY_OK;
}

/* After a mere crash, a log's end and the names of new files may be only in the kernel's cache, and
 * the last server may have died with the news of a failed sync. */
static enum kevy_status make_durable(const struct kevy_home *home, const struct kevy_survey *survey,
                                     struct kevy_error *error)
{
    if (survey->synced_offset < survey->good_end)
        KEVY_TRY(kevy_log_sync(home, survey->synced_offset, survey->good_end, true, error));
    KEVY_TRY(kevy_file_sync(home->path.text, error));
    kevy_witness_advance(home, survey->good_end);
    return KEVY_OK;
}

static enum kevy_status cut_log(const struct kevy_home *home, uint64_t offset,
                                struct kevy_error *error)
{
    KEVY_TRY(kevy_series_cut(home, KEVY_WITNESS_SERIES, offset, error));
    return kevy_series_cut(home, KEVY_LOG_SERIES, offset, error);
}

static enum kevy_status cut_shard(struct repair *repair, unsigned shard, uint64_t position)
{
    struct kevy_home home = kevy_directory_home(repair->directory, shard);
    const struct kevy_survey *survey = &repair->surveys[shard];
    const struct kevy_shared_write *write = first_write_from(survey, position);

    repair->result->shards[shard].intact_end = survey->good_end;
    if (write != NULL)
        KEVY_TRY(cut_at_write(repair, shard, write));
    if (!survey->is_damaged) {
        KEVY_TRY(cut_log(&home, survey->good_end, repair->error));
        repair->result->shards[shard].dropped_bytes = survey->bad_bytes;
    }
    if (!survey->is_damaged && survey->bad_bytes > 0)
        kevy_report(repair->reporter, KEVY_WARNING,
                    "shard %u: dropped %" PRIu64
                    " bytes of unfinished writes at the end of its log",
                    shard, survey->bad_bytes);
    repair->result->shards[shard].log_end = survey->good_end;
    repair->result->shards[shard].is_sound = !survey->is_damaged;
    kevy_step("recovery.cut");
    return make_durable(&home, survey, repair->error);
}

/* The name tells where the damage began, so that no later repair replaces the copy. */
static enum kevy_status copy_aside(const struct kevy_home *home, uint64_t start, uint64_t offset,
                                   struct kevy_error *error)
{
    struct kevy_path name = kevy_path_format("damaged-%016" PRIx64 "-%s", offset,
                                             kevy_series_file_name(KEVY_LOG_SERIES, start).text);
    struct kevy_bytes content;

    KEVY_TRY(kevy_file_map(kevy_series_path(home, KEVY_LOG_SERIES, start).text, &content, error));
    enum kevy_status status = kevy_file_replace(home->path.text, name.text, content, error);

    kevy_file_unmap(content);
    return status;
}

static enum kevy_status copy_files_aside(const struct kevy_home *home, uint64_t offset,
                                         struct kevy_error *error)
{
    struct kevy_series series;
    enum kevy_status status = kevy_series_list(home, KEVY_LOG_SERIES, &series, error);

    for (size_t i = 0; i < series.count && status == KEVY_OK; i++) {
        if (series.files[i].end > offset)
            status = copy_aside(home, series.files[i].start, offset, error);
    }
    kevy_series_free(&series);
    return status;
}

static enum kevy_status write_frames(const struct kevy_home *home, uint64_t offset,
                                     struct kevy_bytes frames, struct kevy_error *error)
{
    struct kevy_log_writer writer;
    enum kevy_status status = kevy_log_writer_open(&writer, home, offset, error);

    if (status == KEVY_OK)
        status = kevy_log_write(&writer, frames, error);
    kevy_log_writer_close(&writer);
    KEVY_TRY(status);
    return kevy_log_sync(home, offset, offset + frames.len, false, error);
}

/* An empty frame at the last position stands for what is lost. Without it the next recovery would
 * cut the other shards' logs back to the damage. */
static enum kevy_status write_stand_in(const struct kevy_home *home, uint64_t offset,
                                       uint64_t position, struct kevy_error *error)
{
    char frame[sizeof(struct kevy_frame_header)];

    kevy_frame_seal(frame, (struct kevy_frame_header){ .position = position }, offset, home->seed);
    return write_frames(home, offset, (struct kevy_bytes){ frame, sizeof frame }, error);
}

static enum kevy_status discard_damage_of(struct repair *repair, unsigned shard)
{
    struct kevy_home home = kevy_directory_home(repair->directory, shard);
    const struct kevy_survey *survey = &repair->surveys[shard];
    uint64_t new_end = survey->good_end + sizeof(struct kevy_frame_header);

    KEVY_TRY(kevy_stage_file_remove(&home, repair->error));
    KEVY_TRY(copy_files_aside(&home, survey->good_end, repair->error));
    KEVY_TRY(write_stand_in(&home, survey->good_end, repair->result->last_position, repair->error));
    kevy_step("recovery.stand-in");
    KEVY_TRY(cut_log(&home, new_end, repair->error));
    repair->result->shards[shard].log_end = new_end;
    repair->result->shards[shard].is_sound = true;
    repair->result->has_discarded_damage = true;
    repair->result->shards[shard].dropped_bytes = survey->bad_bytes;
    kevy_report(repair->reporter, KEVY_WARNING,
                "shard %u: discarded %" PRIu64 " bytes of damaged log; copies are in %s/damaged-*",
                shard, survey->bad_bytes, home.path.text);
    return KEVY_OK;
}

/* The torn end may be the start of those very frames. */
static enum kevy_status append_staged(const struct kevy_home *home,
                                      const struct kevy_staged *staged, struct kevy_survey *survey,
                                      struct kevy_error *error)
{
    uint64_t start = survey->good_end;
    uint64_t end = start;
    struct kevy_frame frame;

    while (kevy_staged_frame(staged, end, home->seed, &frame))
        end += kevy_frame_size(&frame);
    if (end == start)
        return KEVY_OK;
    struct kevy_bytes frames = { staged->bytes.data + (start - staged->offset), end - start };

    KEVY_TRY(cut_log(home, start, error));
    KEVY_TRY(write_frames(home, start, frames, error));
    kevy_step("recovery.staged");
    kevy_buffer_free(&survey->shared_writes);
    return kevy_survey_shard(home, survey, error);
}

/* The folder is synced once the log has been cut. */
static enum kevy_status survey_with_stage(const struct kevy_home *home, struct kevy_survey *survey,
                                          struct kevy_error *error)
{
    struct kevy_staged staged;

    KEVY_TRY(kevy_survey_shard(home, survey, error));
    if (!survey->is_readable || survey->is_damaged)
        return KEVY_OK;
    enum kevy_status status = kevy_staged_read(home, &staged, error);

    if (status == KEVY_OK)
        status = append_staged(home, &staged, survey, error);
    kevy_buffer_free(&staged.bytes);
    KEVY_TRY(status);
    return kevy_stage_file_remove(home, error);
}

/* A checkpoint became current only when every shared write before it was durable everywhere. */
static enum kevy_status survey_all(struct repair *repair)
{
    KEVY_TRY(kevy_settled_read(repair->directory, &repair->settled, repair->error));
    repair->result->last_position = repair->settled;
    for (unsigned shard = 0; shard < repair->directory->shard_count; shard++) {
        struct kevy_home home = kevy_directory_home(repair->directory, shard);
        struct kevy_survey *survey = &repair->surveys[shard];

        if ((repair->directory->unreadable_shards >> shard & 1) != 0)
            continue;
        KEVY_TRY(survey_with_stage(&home, survey, repair->error));
        repair->result->last_position =
            kevy_max(repair->result->last_position, survey->last_position);
        repair->settled = kevy_max(repair->settled, survey->checkpoint_position);
    }
    return KEVY_OK;
}

static enum kevy_status repair_all(struct repair *repair, bool discard_damage)
{
    unsigned shard_count = repair->directory->shard_count;
    bool is_any_broken = false;

    KEVY_TRY(survey_all(repair));
    uint64_t position = earliest_partial_write(repair);

    for (unsigned shard = 0; shard < shard_count; shard++) {
        if (repair->surveys[shard].is_readable)
            KEVY_TRY(cut_shard(repair, shard, position));
        is_any_broken |= !repair->surveys[shard].is_readable || repair->surveys[shard].is_damaged;
    }
    for (unsigned shard = 0; shard < shard_count && discard_damage; shard++) {
        if (repair->surveys[shard].is_damaged)
            KEVY_TRY(discard_damage_of(repair, shard));
    }
    if (!is_any_broken)
        return KEVY_OK;

    /* The server is about to acknowledge writes without knowing all that a broken shard has. Should
     * that shard be restored, what it lacks must not cut them. */
    return kevy_settled_write(repair->directory, repair->result->last_position, repair->error);
}

enum kevy_status kevy_recover(const struct kevy_directory *directory, bool discard_damage,
                              const struct kevy_reporter *reporter,
                              struct kevy_recovery *recovery_out, struct kevy_error *error)
{
    struct repair repair = {
        .directory = directory, .reporter = reporter, .result = recovery_out, .error = error
    };

    *recovery_out = (struct kevy_recovery){ 0 };
    enum kevy_status status = repair_all(&repair, discard_damage);

    for (unsigned shard = 0; shard < directory->shard_count; shard++)
        kevy_buffer_free(&repair.surveys[shard].shared_writes);
    return status;
}
