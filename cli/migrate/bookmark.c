#include "cli/migrate/bookmark.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"

enum { SEALED_TAIL_BYTES = 4096 };

/* Smaller than a sector, so that one write replaces it whole. */
struct record {
    struct bookmark bookmark;
    uint64_t seal;
};

static struct kevy_path place_of(const char *path)
{
    return kevy_path_format("%s.cursor", path);
}

/* A hash of the bookmark and of the last bytes before its offset. */
static uint64_t seal_of(const char *path, const struct bookmark *bookmark)
{
    char tail[SEALED_TAIL_BYTES];
    size_t wanted = kevy_min(bookmark->offset, sizeof tail);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t len = fd >= 0 ? pread(fd, tail, wanted, (off_t)(bookmark->offset - wanted)) : 0;
    uint64_t seed = kevy_xxh3((struct kevy_bytes){ (const char *)bookmark, sizeof *bookmark }, 0);

    if (fd >= 0)
        close(fd);
    return kevy_xxh3((struct kevy_bytes){ tail, len > 0 ? (size_t)len : 0 }, seed);
}

bool bookmark_exists(const char *path)
{
    return access(place_of(path).text, F_OK) == 0;
}

enum kevy_status bookmark_save(const char *path, const struct bookmark *bookmark,
                               struct kevy_error *error)
{
    struct record record = { *bookmark, seal_of(path, bookmark) };

    return kevy_file_overwrite(place_of(path).text, KEVY_BYTES_OF_STRUCT(record), 0666, error);
}

enum kevy_status bookmark_remove(const char *path, struct kevy_error *error)
{
    return kevy_file_remove(place_of(path).text, error);
}

bool bookmark_load(const char *path, struct bookmark *bookmark_out)
{
    struct record record;
    int fd = open(place_of(path).text, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    ssize_t len = read(fd, &record, sizeof record);

    close(fd);
    if (len != sizeof record || record.seal != seal_of(path, &record.bookmark))
        return false;
    *bookmark_out = record.bookmark;
    return true;
}
