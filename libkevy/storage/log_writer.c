#include "storage/log_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/step.h"
#include "storage/frame_reader.h"
#include "storage/witness.h"

#define FILE_BYTES (64 * KEVY_MIB)
#define PLENTY_OF_SPACE (4 * KEVY_GIB)

static enum kevy_status fail_on(const struct kevy_home *home, uint64_t start, const char *verb,
                                struct kevy_error *error)
{
    return kevy_error_set(error, KEVY_IO, "cannot %s %s: %m", verb,
                          kevy_series_path(home, KEVY_LOG_SERIES, start).text);
}

static enum kevy_status open_file(struct kevy_log_writer *writer, uint64_t start,
                                  struct kevy_error *error)
{
    struct kevy_path path = kevy_series_path(writer->home, KEVY_LOG_SERIES, start);

    writer->file_start = start;
    writer->fd = open(path.text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return writer->fd >= 0 ? KEVY_OK : fail_on(writer->home, start, "open", error);
}

enum kevy_status kevy_log_writer_open(struct kevy_log_writer *writer, const struct kevy_home *home,
                                      uint64_t offset, struct kevy_error *error)
{
    struct kevy_series series;
    enum kevy_status status = kevy_series_list(home, KEVY_LOG_SERIES, &series, error);

    *writer = (struct kevy_log_writer){ .home = home, .fd = -1, .end = offset };

    /* A write that was cut short is repeated where it began. Otherwise the next starts a file,
     * since the checkpoint that a crash interrupted may be about to trim the last one. */
    for (size_t i = 0; i < series.count && writer->fd < 0 && status == KEVY_OK; i++) {
        if (series.files[i].start < offset && offset < series.files[i].end)
            status = open_file(writer, series.files[i].start, error);
    }
    kevy_series_free(&series);
    return status;
}

void kevy_log_writer_close(struct kevy_log_writer *writer)
{
    if (writer->fd >= 0)
        close(writer->fd);
    writer->fd = -1;
}

static struct kevy_path spare_path(const struct kevy_log_writer *writer)
{
    return kevy_path_format("%s/spare", writer->home->path.text);
}

void kevy_log_drop_spare(struct kevy_log_writer *writer)
{
    writer->has_spare = false;
    unlink(spare_path(writer).text);
}

void kevy_log_prepare_spare(struct kevy_log_writer *writer)
{
    struct statvfs disk;

    if (writer->has_spare || statvfs(writer->home->path.text, &disk) != 0 ||
        disk.f_bavail * disk.f_frsize < PLENTY_OF_SPACE)
        return;
    unlink(spare_path(writer).text);
    int fd = open(spare_path(writer).text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return;
    writer->has_spare = fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, FILE_BYTES + KEVY_MIB) == 0;
    close(fd);
}

void kevy_log_claim_room(struct kevy_log_writer *writer, size_t bytes)
{
    if (writer->fd >= 0)
        fallocate(writer->fd, FALLOC_FL_KEEP_SIZE,
                  (off_t)kevy_series_byte_in_file(writer->file_start, writer->end), (off_t)bytes);
}

/* A writer gets a spare only after its first write, so the rename replaces no file of a crash. */
static enum kevy_status start_file(struct kevy_log_writer *writer, struct kevy_error *error)
{
    struct kevy_path path = kevy_series_path(writer->home, KEVY_LOG_SERIES, writer->end);

    writer->is_preallocated = writer->has_spare;
    if (writer->is_preallocated) {
        writer->is_preallocated = rename(spare_path(writer).text, path.text) == 0;
        writer->has_spare = false;
    }
    return open_file(writer, writer->end, error);
}

enum kevy_status kevy_log_write(struct kevy_log_writer *writer, struct kevy_bytes frames,
                                struct kevy_error *error)
{
    struct kevy_bytes header = KEVY_BYTES_OF_STRUCT(kevy_series_header);

    if (writer->fd < 0) {
        KEVY_TRY(start_file(writer, error));
        kevy_step("log.created");
    }
    uint64_t at = kevy_series_byte_in_file(writer->file_start, writer->end);

    if ((at == header.len && !kevy_file_write_at(writer->fd, header, 0)) ||
        !kevy_file_write_at(writer->fd, frames, at))
        return fail_on(writer->home, writer->file_start, "write", error);
    writer->end += frames.len;
    if (at + frames.len >= FILE_BYTES || (writer->has_spare && !writer->is_preallocated))
        kevy_log_writer_close(writer);
    return KEVY_OK;
}

static bool rewrite_bytes(int fd, uint64_t from, uint64_t to)
{
    char chunk[64 * KEVY_KIB];

    while (from < to) {
        ssize_t got = pread(fd, chunk, kevy_min(sizeof chunk, to - from), (off_t)from);

        if (got <= 0)
            return got == 0;
        if (!kevy_file_write_at(fd, (struct kevy_bytes){ chunk, (size_t)got }, from))
            return false;
        from += (size_t)got;
    }
    return true;
}

/* A rewrite goes to the file's end, since a failed sync also took what was written meanwhile. */
static enum kevy_status sync_file(const struct kevy_home *home, struct kevy_series_file file,
                                  uint64_t from, bool rewrite, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    uint64_t start = file.start;
    uint64_t first = from <= start ? 0 : kevy_series_byte_in_file(start, from);
    uint64_t last = rewrite ? kevy_series_byte_in_file(start, file.end) : 0;
    int fd = open(kevy_series_path(home, KEVY_LOG_SERIES, start).text, O_RDWR | O_CLOEXEC);

    if (fd < 0) /* A file that was just trimmed is in a checkpoint. */
        return errno == ENOENT ? KEVY_OK : fail_on(home, start, "open", error);
    if (!rewrite_bytes(fd, first, last) || fdatasync(fd) != 0)
        status = fail_on(home, start, "sync", error);
    close(fd);
    return status;
}

static enum kevy_status check_frames(const struct kevy_home *home, uint64_t from, uint64_t to,
                                     struct kevy_error *error)
{
    struct kevy_frame_reader reader;
    struct kevy_frame frame;
    enum kevy_status status = kevy_frame_reader_open(&reader, home, KEVY_LOG_SERIES, from, error);

    while (status == KEVY_OK && reader.offset < to) {
        if (!kevy_frame_reader_next(&reader, &frame))
            status = kevy_frame_reader_fail(&reader, error);
    }
    kevy_frame_reader_close(&reader);
    return status;
}

enum kevy_status kevy_log_sync(const struct kevy_home *home, uint64_t from, uint64_t to,
                               bool rewrite, struct kevy_error *error)
{
    struct kevy_series series;
    bool has_new_file = false;
    enum kevy_status status = kevy_series_list(home, KEVY_LOG_SERIES, &series, error);

    for (size_t i = 0; i < series.count && status == KEVY_OK; i++) {
        struct kevy_series_file file = series.files[i];

        if (file.end <= from || file.start >= to)
            continue;
        status = sync_file(home, file, from, rewrite, error);
        has_new_file |= file.start >= from;
    }

    /* A checkpoint can overtake the sync, and what it has trimmed needs no check. */
    from = series.count > 0 ? kevy_max(from, series.files[0].start) : to;
    kevy_series_free(&series);
    if (status == KEVY_OK && has_new_file)
        status = kevy_file_sync(home->path.text, error);
    if (status == KEVY_OK && rewrite)
        status = check_frames(home, from, to, error);
    if (status == KEVY_OK && has_new_file)
        kevy_witness_advance(home, to);
    return status;
}

void kevy_log_uncache(const struct kevy_home *home, uint64_t offset)
{
    struct kevy_series series;
    struct kevy_error error;

    kevy_series_list(home, KEVY_LOG_SERIES, &series, &error);
    for (size_t i = 0; i < series.count && series.files[i].start < offset; i++) {
        uint64_t start = series.files[i].start;

        if (series.files[i].end + FILE_BYTES < offset)
            continue;
        int fd = open(kevy_series_path(home, KEVY_LOG_SERIES, start).text, O_RDONLY | O_CLOEXEC);

        if (fd < 0)
            continue;
        posix_fadvise(fd, 0, (off_t)kevy_series_byte_in_file(start, offset), POSIX_FADV_DONTNEED);
        close(fd);
    }
    kevy_series_free(&series);
}
