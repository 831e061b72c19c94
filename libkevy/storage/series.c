#include "storage/series.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/ordering.h"
#include "base/step.h"

const struct kevy_series_header kevy_series_header = { "kevylog\n", KEVY_FORMAT_VERSION };

struct kevy_path kevy_series_file_name(const char *name, uint64_t start)
{
    return kevy_path_format("%s-%016" PRIx64, name, start);
}

struct kevy_path kevy_series_path(const struct kevy_home *home, const char *name, uint64_t start)
{
    return kevy_path_format("%s/%s", home->path.text, kevy_series_file_name(name, start).text);
}

/* False, with errno set, if it cannot tell. A file may be trimmed meanwhile. */
static bool add_if_member(DIR *folder, const char *file_name, const char *series_name,
                          struct kevy_buffer *files)
{
    const char *dash = strchr(file_name, '-');
    uint64_t start = dash != NULL ? strtoull(dash + 1, NULL, 16) : 0;
    struct stat facts;

    if (strcmp(file_name, kevy_series_file_name(series_name, start).text) != 0)
        return true;
    if (fstatat(dirfd(folder), file_name, &facts, 0) != 0)
        return errno == ENOENT;
    uint64_t size = kevy_max((uint64_t)facts.st_size, sizeof kevy_series_header);
    struct kevy_series_file file = { start, start + size - sizeof kevy_series_header,
                                     facts.st_mtime * 1000 + 999 };

    kevy_buffer_put(files, &file, sizeof file);
    return true;
}

/* A file that was passed over would go unsynced, or make a log look cut short. */
static bool add_members(DIR *folder, const char *series_name, struct kevy_buffer *files)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(folder);

        if (entry == NULL)
            return errno == 0;
        if (!add_if_member(folder, entry->d_name, series_name, files))
            return false;
    }
}

enum kevy_status kevy_series_list(const struct kevy_home *home, const char *name,
                                  struct kevy_series *series_out, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    struct kevy_buffer files = { 0 };
    DIR *folder = opendir(home->path.text);

    *series_out = (struct kevy_series){ .home = home, .name = name };
    if (folder == NULL)
        return kevy_error_set(error, KEVY_IO, "cannot open %s: %m", home->path.text);
    if (!add_members(folder, name, &files))
        status = kevy_error_set(error, KEVY_IO, "cannot read %s: %m", home->path.text);
    else if (files.failed)
        status = kevy_error_no_memory(error);
    closedir(folder);
    if (status != KEVY_OK) {
        kevy_buffer_free(&files);
        return status;
    }
    series_out->files = KEVY_ITEMS(&files, struct kevy_series_file);
    series_out->count = KEVY_ITEM_COUNT(&files, struct kevy_series_file);
    if (series_out->count > 1)
        qsort(series_out->files, series_out->count, sizeof *series_out->files, kevy_number_order);
    return KEVY_OK;
}

void kevy_series_free(struct kevy_series *series)
{
    free(series->files);
    series->files = NULL;
    series->count = 0;
}

static enum kevy_status remove_file(const struct kevy_series *series, uint64_t start,
                                    struct kevy_error *error)
{
    return kevy_file_remove(kevy_series_path(series->home, series->name, start).text, error);
}

/* KEVY_ABORTED if it would have to wait, and is told not to. */
static enum kevy_status lock_folder(const struct kevy_home *home, int operation, int *fd_out,
                                    struct kevy_error *error)
{
    *fd_out = open(home->path.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (*fd_out >= 0 && flock(*fd_out, operation) == 0)
        return KEVY_OK;
    enum kevy_status status = errno == EWOULDBLOCK ? KEVY_ABORTED : KEVY_IO;

    kevy_error_format(error, "cannot open %s: %m", home->path.text);
    if (*fd_out >= 0)
        close(*fd_out);
    *fd_out = -1;
    return status;
}

enum kevy_status kevy_series_pin(const struct kevy_home *home, int *fd_out,
                                 struct kevy_error *error)
{
    return lock_folder(home, LOCK_SH, fd_out, error);
}

enum kevy_status kevy_series_bar_pins(const struct kevy_home *home, int *fd_out,
                                      struct kevy_error *error)
{
    return lock_folder(home, LOCK_EX | LOCK_NB, fd_out, error);
}

static enum kevy_status trim_files(const struct kevy_home *home, const char *name, uint64_t offset,
                                   struct kevy_error *error)
{
    struct kevy_series series;
    enum kevy_status status = kevy_series_list(home, name, &series, error);

    for (size_t i = 0; i < series.count && status == KEVY_OK; i++) {
        if (series.files[i].start < offset && series.files[i].end <= offset) {
            status = remove_file(&series, series.files[i].start, error);
            kevy_step("trim.file");
        }
    }
    kevy_series_free(&series);
    return status;
}

enum kevy_status kevy_series_trim(const struct kevy_home *home, const char *name, uint64_t offset,
                                  struct kevy_error *error)
{
    int fd;
    enum kevy_status status = kevy_series_bar_pins(home, &fd, error);

    if (status != KEVY_OK)
        return status == KEVY_ABORTED ? KEVY_OK : status;
    status = trim_files(home, name, offset, error);
    close(fd);
    return status;
}

static enum kevy_status cut_file(const struct kevy_series *series, struct kevy_series_file file,
                                 uint64_t offset, struct kevy_error *error)
{
    struct kevy_path path = kevy_series_path(series->home, series->name, file.start);

    if (file.start >= offset) {
        KEVY_TRY(remove_file(series, file.start, error));
        kevy_step("cut.removed");
        return kevy_file_sync(series->home->path.text, error);
    }
    if (file.end <= offset)
        return KEVY_OK;
    if (truncate(path.text, (off_t)kevy_series_byte_in_file(file.start, offset)) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot shorten %s: %m", path.text);
    kevy_step("cut.shortened");
    return kevy_file_sync(path.text, error);
}

enum kevy_status kevy_series_cut(const struct kevy_home *home, const char *name, uint64_t offset,
                                 struct kevy_error *error)
{
    struct kevy_series series;
    enum kevy_status status = kevy_series_list(home, name, &series, error);

    for (size_t i = series.count; i > 0 && status == KEVY_OK; i--)
        status = cut_file(&series, series.files[i - 1], offset, error);
    kevy_series_free(&series);
    return status;
}
