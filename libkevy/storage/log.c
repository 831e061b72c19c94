/* A reserve file keeps some disk space back. When the disk fills, removing it makes room for the
 * writes that are already on their way, and new ones are refused until it fits again. The log
 * claims that room at once, or a checkpoint would take it. So a client nearly always learns for
 * certain whether its write ran. */
#include "storage/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/step.h"
#include "storage/log_writer.h"

#define RESERVE_BYTES (2 * KEVY_MIB)
#define BUSY_BYTES KEVY_MIB /* in one sync */

/* The file system may need some of the blocks for itself. */
#define CLAIM_BYTES (RESERVE_BYTES - 64 * KEVY_KIB)

/* A torrent is a log that grows so fast that filling fresh pages of the kernel's cache is most of
 * its cost, and would push everything else out. It is synced in steps, and the pages of each step
 * are given back for the next to use. A restart then reads them from the disk. */
#define TORRENT_STEP_BYTES (4 * KEVY_MIB)
#define TORRENT_BYTES_PER_MS (100 * KEVY_KIB)

enum { RETRY_MS = 100 };

struct point {
    uint64_t offset;
    uint64_t position;
};

struct kevy_log {
    struct kevy_log_writer writer;
    struct kevy_stage *stage;
    struct kevy_marks marks;
    bool is_refusing;
    int64_t retry_at_ms;
    struct kevy_error failure;

    struct kevy_worker syncer; /* its lock guards the rest */
    struct point written;
    struct point synced;
    int64_t interval_ms;
    bool is_urgent;
    bool must_rewrite; /* the syncer's own */
    int64_t last_sync_ms;
};

/* Called and returns with the lock held. */
static enum kevy_status sync_written(struct kevy_log *log, struct kevy_error *error)
{
    struct point target = log->written;

    log->is_urgent = false;
    log->last_sync_ms = kevy_steady_ms();
    pthread_mutex_unlock(&log->syncer.lock);
    enum kevy_status status = kevy_log_sync(log->writer.home, log->synced.offset, target.offset,
                                            log->must_rewrite, error);

    kevy_step("log.synced");
    log->must_rewrite = status != KEVY_OK;
    kevy_worker_note(&log->syncer, status, error);
    pthread_mutex_lock(&log->syncer.lock);
    if (status == KEVY_OK)
        log->synced = target;
    kevy_worker_wake_host(&log->syncer);
    return status;
}

static bool is_torrent(const struct kevy_log *log)
{
    uint64_t bytes = log->written.offset - log->synced.offset;

    return !KEVY_SMALL && bytes >= TORRENT_STEP_BYTES &&
           bytes >= (uint64_t)(kevy_steady_ms() - log->last_sync_ms) * TORRENT_BYTES_PER_MS;
}

/* The newest step stays in the cache, for replicas and the feed. */
static void sync_and_prepare(struct kevy_log *log)
{
    uint64_t stale_offset = is_torrent(log) ? log->synced.offset : 0;
    bool is_busy = !log->must_rewrite && log->written.offset - log->synced.offset >= BUSY_BYTES;
    struct kevy_error error;

    if (sync_written(log, &error) != KEVY_OK || !is_busy)
        return;
    pthread_mutex_unlock(&log->syncer.lock);
    if (stale_offset > 0)
        kevy_log_uncache(log->writer.home, stale_offset);
    kevy_log_prepare_spare(&log->writer);
    pthread_mutex_lock(&log->syncer.lock);
}

static int64_t next_sync_ms(const struct kevy_log *log)
{
    if (log->syncer.is_failing)
        return log->last_sync_ms + RETRY_MS;
    return log->last_sync_ms + (log->is_urgent || is_torrent(log) ? 0 : log->interval_ms);
}

static void *run_syncer(void *argument)
{
    struct kevy_log *log = argument;

    pthread_mutex_lock(&log->syncer.lock);
    while (!log->syncer.is_stopping) {
        if (log->synced.offset == log->written.offset)
            pthread_cond_wait(&log->syncer.changed, &log->syncer.lock);
        else if (kevy_steady_ms() < next_sync_ms(log))
            kevy_worker_wait_until(&log->syncer, next_sync_ms(log));
        else
            sync_and_prepare(log);
    }
    pthread_mutex_unlock(&log->syncer.lock);
    return NULL;
}

static struct kevy_path reserve_path(const struct kevy_log *log)
{
    return kevy_path_format("%s/reserve", log->writer.home->path.text);
}

static enum kevy_status take_reserve(struct kevy_log *log)
{
    struct kevy_path path = reserve_path(log);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int failure = fd < 0 ? errno : posix_fallocate(fd, 0, RESERVE_BYTES);

    if (fd >= 0)
        close(fd);
    if (failure == 0)
        return KEVY_OK;
    unlink(path.text);
    return kevy_error_set(&log->failure, KEVY_IO, "no room for the log in %s: %s",
                          log->writer.home->path.text, strerror(failure));
}

static enum kevy_status write_stage(struct kevy_log *log)
{
    struct kevy_stage *stage = log->stage;

    if (stage->bytes.len == 0)
        return KEVY_OK;
    KEVY_TRY(kevy_log_write(&log->writer, kevy_buffer_bytes(&stage->bytes), &log->failure));
    stage->offset = log->writer.end;
    stage->bytes.len = 0;
    return KEVY_OK;
}

static void start_refusing(struct kevy_log *log)
{
    kevy_report(log->syncer.host.reporter, KEVY_ERROR, "refusing writes: %s", log->failure.message);
    log->is_refusing = true;
    log->retry_at_ms = kevy_steady_ms() + RETRY_MS;
    unlink(reserve_path(log).text);
    kevy_log_drop_spare(&log->writer);
    kevy_log_claim_room(&log->writer, CLAIM_BYTES);
    write_stage(log);
}

static void try_to_recover(struct kevy_log *log)
{
    if (kevy_steady_ms() < log->retry_at_ms)
        return;
    log->retry_at_ms = kevy_steady_ms() + RETRY_MS;
    if (write_stage(log) != KEVY_OK || take_reserve(log) != KEVY_OK)
        return;
    kevy_report(log->syncer.host.reporter, KEVY_INFO, "the log has room again");
    log->is_refusing = false;
}

static void exchange_with_syncer(struct kevy_log *log)
{
    pthread_mutex_lock(&log->syncer.lock);
    if (log->synced.offset == log->written.offset && log->written.offset != log->writer.end)
        pthread_cond_signal(&log->syncer.changed);
    log->written = (struct point){ log->writer.end, log->marks.written };
    if (log->synced.offset == log->written.offset)
        log->synced = log->written;
    else if (is_torrent(log))
        pthread_cond_signal(&log->syncer.changed);
    log->marks.synced = log->synced.position;
    log->stage->synced_offset = log->synced.offset;
    pthread_mutex_unlock(&log->syncer.lock);
}

struct kevy_marks kevy_log_flush(struct kevy_log *log, uint64_t position)
{
    if (log->is_refusing)
        try_to_recover(log);
    else if (write_stage(log) != KEVY_OK)
        start_refusing(log);
    if (log->stage->bytes.len == 0)
        log->marks.written = position;
    exchange_with_syncer(log);
    return log->marks;
}

bool kevy_log_failure(struct kevy_log *log, struct kevy_error *error_out)
{
    if (log->is_refusing)
        *error_out = log->failure;
    return log->is_refusing || kevy_worker_failure(&log->syncer, error_out);
}

void kevy_log_set_sync_interval(struct kevy_log *log, int64_t interval_ms)
{
    pthread_mutex_lock(&log->syncer.lock);
    log->interval_ms = interval_ms;
    pthread_cond_signal(&log->syncer.changed);
    pthread_mutex_unlock(&log->syncer.lock);
}

void kevy_log_hurry(struct kevy_log *log)
{
    pthread_mutex_lock(&log->syncer.lock);
    log->is_urgent = log->synced.offset != log->written.offset;
    pthread_cond_signal(&log->syncer.changed);
    pthread_mutex_unlock(&log->syncer.lock);
}

void kevy_log_end_file(struct kevy_log *log)
{
    kevy_log_writer_close(&log->writer);
    kevy_log_hurry(log);
}

enum kevy_status kevy_log_open(const struct kevy_home *home, struct kevy_stage *stage,
                               struct kevy_host host, const struct kevy_error *last_failure,
                               struct kevy_log **log_out, struct kevy_error *error)
{
    struct kevy_log *log = calloc(1, sizeof *log);

    if (log == NULL)
        return kevy_error_no_memory(error);
    log->stage = stage;
    log->written.offset = stage->offset;
    log->synced.offset = stage->synced_offset;

    /* The process before this one may have died with the news of a failed sync. */
    log->must_rewrite = stage->synced_offset < stage->offset;
    if (log->must_rewrite && last_failure != NULL) {
        log->syncer.failure = *last_failure;
        log->syncer.is_failing = true;
    }
    enum kevy_status status = kevy_log_writer_open(&log->writer, home, stage->offset, error);

    if (status == KEVY_OK)
        status = kevy_worker_start(&log->syncer, "log sync", host, run_syncer, log, error);
    if (status != KEVY_OK) {
        kevy_log_writer_close(&log->writer);
        free(log);
        return status;
    }
    if (take_reserve(log) != KEVY_OK)
        start_refusing(log);
    *log_out = log;
    return KEVY_OK;
}

enum kevy_status kevy_log_close(struct kevy_log *log, struct kevy_error *error)
{
    kevy_worker_stop(&log->syncer);
    enum kevy_status status = kevy_log_sync(log->writer.home, log->synced.offset, log->writer.end,
                                            log->must_rewrite, error);

    if (status == KEVY_OK && log->stage->bytes.len > 0) {
        *error = log->failure;
        status = KEVY_IO;
    }
    kevy_log_drop_spare(&log->writer);
    kevy_log_writer_close(&log->writer);
    free(log);
    return status;
}
