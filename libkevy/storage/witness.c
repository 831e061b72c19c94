#include "storage/witness.h"

#include <fcntl.h>
#include <unistd.h>

static enum kevy_status newest_before(const struct kevy_home *home, const char *name,
                                      uint64_t offset, uint64_t *start_out,
                                      struct kevy_error *error)
{
    struct kevy_series series;
    enum kevy_status status = KEVY_NOT_FOUND;

    KEVY_TRY(kevy_series_list(home, name, &series, error));
    for (size_t i = 0; i < series.count && series.files[i].start < offset; i++) {
        *start_out = series.files[i].start;
        status = KEVY_OK;
    }
    kevy_series_free(&series);
    return status;
}

void kevy_witness_advance(const struct kevy_home *home, uint64_t offset)
{
    struct kevy_error ignored;
    uint64_t start;

    if (newest_before(home, KEVY_LOG_SERIES, offset, &start, &ignored) != KEVY_OK)
        return;
    int fd = open(kevy_series_path(home, KEVY_WITNESS_SERIES, start).text,
                  O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

    if (fd < 0)
        return;
    close(fd);
    while (newest_before(home, KEVY_WITNESS_SERIES, start, &start, &ignored) == KEVY_OK)
        unlink(kevy_series_path(home, KEVY_WITNESS_SERIES, start).text);
}

enum kevy_status kevy_witness_read(const struct kevy_home *home, uint64_t *start_out,
                                   struct kevy_error *error)
{
    return newest_before(home, KEVY_WITNESS_SERIES, UINT64_MAX, start_out, error);
}
