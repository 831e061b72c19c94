#include "cli/migrate/marker.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/number.h"

static struct kevy_path place_of(const char *path)
{
    return kevy_path_format("%s.progress", path);
}

static enum kevy_status fail(const struct marker *marker, struct kevy_error *error)
{
    return kevy_error_set(error, KEVY_IO, "cannot write %s: %m", marker->path.text);
}

/* The number never gets shorter, so one write replaces it, and a kill cannot tear that. */
static enum kevy_status save(struct marker *marker, struct kevy_error *error)
{
    char line[KEVY_INTEGER_TEXT_MAX + 1];
    char *end = kevy_write_unsigned(line, marker->offset);

    *end++ = '\n';
    if (!kevy_file_write_at(marker->fd, (struct kevy_bytes){ line, (size_t)(end - line) }, 0))
        return fail(marker, error);
    return KEVY_OK;
}

static enum kevy_status load(struct marker *marker, struct kevy_error *error)
{
    char line[2 * KEVY_INTEGER_TEXT_MAX] = "";
    ssize_t len = read(marker->fd, line, sizeof line - 1);
    struct kevy_bytes digits = { line, strcspn(line, "\r\n") };
    int64_t offset = 0;

    if (len != 0 && (!kevy_parse_integer(digits, &offset) || offset < 0))
        return kevy_error_set(error, KEVY_INVALID, "%s holds no offset", marker->path.text);
    marker->offset = (uint64_t)offset;
    return KEVY_OK;
}

static enum kevy_status start(struct marker *marker, bool resumes, struct kevy_error *error)
{
    if (flock(marker->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return kevy_error_set(error, KEVY_IO, "another import is using %s", marker->path.text);
    if (resumes)
        return load(marker, error);
    if (ftruncate(marker->fd, 0) != 0 || fsync(marker->fd) != 0)
        return fail(marker, error);
    return save(marker, error);
}

enum kevy_status marker_open(struct marker *marker, const char *path, bool resumes,
                             struct kevy_error *error)
{
    *marker = (struct marker){ .path = place_of(path) };
    marker->fd = open(marker->path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (marker->fd < 0)
        return fail(marker, error);
    marker->is_open = true;
    enum kevy_status status = start(marker, resumes, error);

    if (status != KEVY_OK)
        marker_close(marker);
    return status;
}

void marker_close(struct marker *marker)
{
    if (marker->is_open)
        close(marker->fd);
    marker->is_open = false;
}

enum kevy_status marker_advance(struct marker *marker, uint64_t offset, struct kevy_error *error)
{
    if (offset <= marker->offset)
        return KEVY_OK;
    marker->offset = offset;
    return marker->is_open ? save(marker, error) : KEVY_OK;
}

enum kevy_status marker_discard(const char *path, struct kevy_error *error)
{
    return kevy_file_remove(place_of(path).text, error);
}
