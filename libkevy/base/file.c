#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void kevy_fill_closed_streams(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

struct kevy_path kevy_path_format(const char *format, ...)
{
    struct kevy_path path;
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

bool kevy_file_write_at(int fd, struct kevy_bytes bytes, uint64_t offset)
{
    while (bytes.len > 0) {
        ssize_t written = pwrite(fd, bytes.data, bytes.len, (off_t)offset);

        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return false;
        bytes = kevy_bytes_after(bytes, (size_t)written);
        offset += (size_t)written;
    }
    return true;
}

enum kevy_status kevy_file_sync(const char *path, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return kevy_error_set(error, errno == ENOENT ? KEVY_NOT_FOUND : KEVY_IO,
                              "cannot open %s: %m", path);
    if (fsync(fd) != 0)
        status = kevy_error_set(error, KEVY_IO, "cannot sync %s: %m", path);
    close(fd);
    return status;
}

static enum kevy_status write_synced(const char *path, struct kevy_bytes content,
                                     struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

    if (fd < 0)
        return kevy_error_set(error, KEVY_IO, "cannot create %s: %m", path);
    if (!kevy_file_write_at(fd, content, 0) || fdatasync(fd) != 0)
        status = kevy_error_set(error, KEVY_IO, "cannot write %s: %m", path);
    close(fd);
    return status;
}

enum kevy_status kevy_file_rename(const char *from, const char *to, struct kevy_error *error)
{
    if (rename(from, to) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot create %s: %m", to);
    return KEVY_OK;
}

enum kevy_status kevy_file_replace_via(const char *draft, const char *path,
                                       struct kevy_bytes content, struct kevy_error *error)
{
    enum kevy_status status = write_synced(draft, content, error);

    if (status == KEVY_OK)
        status = kevy_file_rename(draft, path, error);
    if (status != KEVY_OK)
        unlink(draft);
    return status;
}

enum kevy_status kevy_file_replace(const char *directory, const char *name,
                                   struct kevy_bytes content, struct kevy_error *error)
{
    KEVY_TRY(kevy_file_replace_via(kevy_path_format("%s/draft", directory).text,
                                   kevy_path_format("%s/%s", directory, name).text, content,
                                   error));
    return kevy_file_sync(directory, error);
}

enum kevy_status kevy_file_overwrite(const char *path, struct kevy_bytes content, mode_t mode,
                                     struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);

    if (fd < 0 || !kevy_file_write_at(fd, content, 0))
        status = kevy_error_set(error, KEVY_IO, "cannot write %s: %m", path);
    if (fd >= 0)
        close(fd);
    return status;
}

enum kevy_status kevy_file_remove(const char *path, struct kevy_error *error)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return kevy_error_set(error, KEVY_IO, "cannot remove %s: %m", path);
    return KEVY_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts;
    (void)kind;
    (void)place;
    return remove(path);
}

enum kevy_status kevy_file_remove_tree(const char *path, struct kevy_error *error)
{
    enum { OPEN_FOLDERS_MAX = 4 };

    if (nftw(path, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return kevy_error_set(error, KEVY_IO, "cannot remove %s: %m", path);
    return KEVY_OK;
}

enum kevy_status kevy_file_open_scratch(const char *folder, FILE **file_out,
                                        struct kevy_error *error)
{
    struct kevy_path path = kevy_path_format("%s/kevy-scratch-XXXXXX", folder);
    int fd = mkostemp(path.text, O_CLOEXEC);

    if (fd < 0)
        return kevy_error_set(error, KEVY_IO, "cannot create a file in %s: %m", folder);
    unlink(path.text);
    *file_out = fdopen(fd, "w+");
    if (*file_out != NULL)
        return KEVY_OK;
    close(fd);
    return kevy_error_no_memory(error);
}

static bool map_descriptor(int fd, struct kevy_bytes *content_out)
{
    struct stat facts;

    if (fstat(fd, &facts) != 0)
        return false;
    *content_out = (struct kevy_bytes){ "", (size_t)facts.st_size };
    if (content_out->len > 0)
        content_out->data = mmap(NULL, content_out->len, PROT_READ, MAP_SHARED, fd, 0);
    return content_out->data != MAP_FAILED;
}

enum kevy_status kevy_file_map(const char *path, struct kevy_bytes *content_out,
                               struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return kevy_error_set(error, errno == ENOENT ? KEVY_NOT_FOUND : KEVY_IO,
                              "cannot open %s: %m", path);
    if (!map_descriptor(fd, content_out))
        status = kevy_error_set(error, KEVY_IO, "cannot read %s: %m", path);
    close(fd);
    return status;
}

void kevy_file_unmap(struct kevy_bytes content)
{
    if (content.len > 0)
        munmap((void *)content.data, content.len);
}

bool kevy_file_expect(struct kevy_bytes part)
{
    unsigned char is_cached[64];
    size_t page_bytes = (size_t)getpagesize();
    size_t lead = (uintptr_t)part.data % page_bytes;
    char *start = (char *)part.data - lead;
    size_t count = kevy_min((lead + part.len + page_bytes - 1) / page_bytes, sizeof is_cached);
    bool is_all_cached = true;

    if (mincore(start, count * page_bytes, is_cached) != 0)
        return true;
    for (size_t page = 0; page < count; page++)
        is_all_cached &= is_cached[page] & 1;
    return is_all_cached || madvise(start, lead + part.len, MADV_WILLNEED) != 0;
}
