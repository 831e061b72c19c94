#include "backup/sequel.h"

#include <inttypes.h>

#include "base/step.h"
#include "storage/store.h"

/* The work on one shard. */
struct appending {
    struct kevy_sequel *sequel;
    struct kevy_source_shard *from;
    struct kevy_bound bound;
    struct kevy_home to;
    struct kevy_trail_writer writer;
    struct kevy_error *error;
};

enum kevy_status kevy_sequel_open(struct kevy_sequel *sequel, const char *path,
                                  const struct kevy_archive_facts *backup, struct kevy_until until,
                                  struct kevy_error *error)
{
    *sequel = (struct kevy_sequel){ .last_time_ms = backup->time_ms };
    if (!until.has_cursor && until.time_ms < backup->time_ms)
        return kevy_error_set(error, KEVY_INVALID,
                              "the backup reaches %.3f s past that time; take an earlier one",
                              (double)(backup->time_ms - until.time_ms) / 1000);
    KEVY_TRY(kevy_source_open(&sequel->source, path, error));
    if (sequel->source.directory.history != backup->history)
        return kevy_error_set(error, KEVY_INVALID,
                              "the backup was not made of %s, or that has since been restored or "
                              "given another number of shards",
                              path);
    return kevy_until_find(until, &sequel->source.directory, sequel->bounds, error);
}

void kevy_sequel_close(struct kevy_sequel *sequel)
{
    kevy_source_close(&sequel->source);
}

static enum kevy_status refuse_gap(const struct appending *appending, uint64_t end)
{
    return kevy_error_set(appending->error, KEVY_INVALID,
                          "there is a gap in the log in %s: bytes %" PRIu64 " to %" PRIu64
                          " are missing. Take a later backup or an earlier point; "
                          "[persistence] log_retention keeps more",
                          appending->from->home.path.text, appending->from->trail.log.offset, end);
}

/* Only the snapshot can tell a log that was trimmed away from one that was never written. It may
 * be lost, and the very reason for the restore. */
static uint64_t checkpoint_offset(const struct kevy_home *home)
{
    struct kevy_store *store;
    struct kevy_manifest manifest;
    struct kevy_error ignored;

    if (kevy_store_view(home, &store, &manifest, &ignored) != KEVY_OK)
        return 0;
    kevy_store_close(store);
    return manifest.log_offset;
}

/* The log has ended before the point that was asked for. It must have reached `known_end`. */
static enum kevy_status check_end(const struct appending *appending, uint64_t known_end)
{
    const struct kevy_frame_reader *log = &appending->from->trail.log;
    const struct kevy_series_file *files = log->series.files;
    size_t next = log->file;

    if (next < log->series.count && files[next].end == log->offset)
        next++;
    if (next < log->series.count && files[next].start > log->offset)
        return refuse_gap(appending, files[next].start);
    struct kevy_remainder remainder = kevy_frame_reader_remainder(log);

    if (remainder.is_end_missing && log->offset >= known_end)
        return kevy_error_set(
            appending->error, KEVY_CORRUPT,
            "there is a gap in the log: %s is missing. Take an earlier point",
            kevy_series_path(log->series.home, KEVY_LOG_SERIES, log->lacking_start).text);
    if (remainder.is_damage && !remainder.is_end_missing)
        return kevy_error_set(
            appending->error, KEVY_CORRUPT,
            "there is a gap in the log: %s is damaged from byte %" PRIu64 ". Take an earlier point",
            kevy_series_path(log->series.home, KEVY_LOG_SERIES, files[log->file].start).text,
            kevy_series_byte_in_file(files[log->file].start, log->offset));
    return log->offset < known_end ? refuse_gap(appending, known_end) : KEVY_OK;
}

static bool is_wanted(struct appending *appending, const struct kevy_frame *frame)
{
    if (!kevy_bound_admits(appending->bound, frame))
        return false;
    if (frame->header.time_ms > appending->sequel->last_time_ms)
        appending->sequel->last_time_ms = frame->header.time_ms;
    return true;
}

static enum kevy_status copy_shortened(struct appending *appending, struct kevy_frame frame,
                                       size_t payload_bytes)
{
    struct kevy_buffer copy = { 0 };

    frame.header.payload_bytes = frame.payload.len = payload_bytes;
    kevy_buffer_append(&copy, kevy_trail_bytes(&frame));
    if (copy.failed)
        return kevy_error_no_memory(appending->error);
    kevy_frame_seal(copy.data, frame.header, frame.offset, appending->to.seed);
    enum kevy_status status =
        kevy_trail_write(&appending->writer, kevy_buffer_bytes(&copy), appending->error);

    kevy_buffer_free(&copy);
    return status;
}

static enum kevy_status copy_log(struct appending *appending, uint64_t known_end)
{
    struct kevy_frame frame;

    while (kevy_frame_reader_next(&appending->from->trail.log, &frame)) {
        if (!is_wanted(appending, &frame))
            return KEVY_OK;
        size_t payload_bytes = kevy_bound_payload_bytes(appending->bound, &frame);

        if (payload_bytes < frame.payload.len)
            return copy_shortened(appending, frame, payload_bytes);
        KEVY_TRY(kevy_trail_write(&appending->writer, kevy_trail_bytes(&frame), appending->error));
    }
    return check_end(appending, known_end);
}

/* Saved requests lie beyond the log, so their offsets do not count. */
static void copy_saved(struct appending *appending)
{
    struct kevy_frame frame;

    while (kevy_frame_reader_next(&appending->from->trail.saved, &frame) &&
           frame.header.position < appending->bound.position && is_wanted(appending, &frame))
        kevy_rescue_add(&appending->writer.saved, frame.header, frame.payload);
}

static enum kevy_status copy_trail(struct appending *appending, uint64_t offset)
{
    struct kevy_source_shard *from = appending->from;
    uint64_t known_end = checkpoint_offset(&from->home);

    KEVY_TRY(kevy_trail_open(&from->trail, &from->home, offset, appending->error));
    KEVY_TRY(kevy_trail_writer_open(&appending->writer, &appending->to, offset, appending->error));
    copy_saved(appending);
    KEVY_TRY(copy_log(appending, known_end));
    kevy_step("restore.appended");
    return kevy_trail_writer_finish(&appending->writer, appending->error);
}

/* Whether the log has that frame, or has been trimmed past it. */
static bool agrees(struct kevy_frame_reader *log, const struct kevy_frame *frame)
{
    struct kevy_frame found;

    if (log->series.count == 0 || log->series.files[0].start > frame->offset)
        return true;
    return kevy_frame_reader_next(log, &found) && found.header.checksum == frame->header.checksum;
}

/* A backup can hold writes that a power cut then took from the log, which went on without them. */
static enum kevy_status check_overlap(const struct appending *appending)
{
    struct kevy_frame_reader ours;
    struct kevy_frame_reader theirs = { 0 };
    struct kevy_frame last = { .offset = UINT64_MAX };
    enum kevy_status status = kevy_frame_reader_open(&ours, &appending->to, KEVY_LOG_SERIES,
                                                     KEVY_FROM_FIRST_FILE, appending->error);

    while (status == KEVY_OK && kevy_frame_reader_next(&ours, &last))
        continue;
    if (status == KEVY_OK && last.offset != UINT64_MAX)
        status = kevy_frame_reader_open(&theirs, &appending->from->home, KEVY_LOG_SERIES,
                                        last.offset, appending->error);
    if (status == KEVY_OK && !agrees(&theirs, &last))
        status = kevy_error_set(appending->error, KEVY_INVALID,
                                "the log in %s does not go on from the backup: it has lost writes "
                                "that the backup holds",
                                appending->from->home.path.text);
    kevy_frame_reader_close(&theirs);
    kevy_frame_reader_close(&ours);
    return status;
}

/* The shard of a cursor tells by its own log, since its bound may leave out less than a position.
 */
static bool is_already_past(const struct kevy_bound *bound, const struct kevy_recovery *recovery,
                            unsigned shard)
{
    if (bound->log_offset == 0)
        return recovery->last_position >= bound->position;
    return recovery->shards[shard].log_end > bound->log_offset;
}

enum kevy_status kevy_sequel_append(struct kevy_sequel *sequel,
                                    const struct kevy_directory *restored,
                                    const struct kevy_recovery *recovery, struct kevy_error *error)
{
    for (unsigned shard = 0; shard < restored->shard_count; shard++) {
        if (is_already_past(&sequel->bounds[shard], recovery, shard))
            return kevy_error_set(error, KEVY_INVALID,
                                  "the backup reaches past that cursor; take an earlier one");
    }
    for (unsigned shard = 0; shard < restored->shard_count; shard++) {
        struct appending appending = { .sequel = sequel,
                                       .from = &sequel->source.shards[shard],
                                       .bound = sequel->bounds[shard],
                                       .to = kevy_directory_home(restored, shard),
                                       .error = error };
        enum kevy_status status = check_overlap(&appending);

        if (status == KEVY_OK)
            status = copy_trail(&appending, recovery->shards[shard].log_end);
        kevy_trail_writer_close(&appending.writer);
        kevy_trail_close(&appending.from->trail);
        KEVY_TRY(status);
    }
    return kevy_source_unpin(&sequel->source, error);
}
