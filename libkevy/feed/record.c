#include "feed/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "feed/translate.h"
#include "storage/directory.h"

#define RECORD_FILE "feed"
#define SEEN_FILE "feed-seen"
#define BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

/* So that a double holds it, as in JSON. */
#define GENERATION_MAX (((uint64_t)1 << 53) - 1)

static struct kevy_path path_of(const struct kevy_home *home, const char *name)
{
    return kevy_path_format("%s/%s", home->path.text, name);
}

/* A copy of a folder has another. */
static enum kevy_status folder_id_of(const struct kevy_home *home, uint64_t *id_out,
                                     struct kevy_error *error)
{
    struct statx facts;

    if (statx(AT_FDCWD, home->path.text, 0, STATX_INO | STATX_BTIME, &facts) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot examine %s: %m", home->path.text);
    *id_out = kevy_xxh3(KEVY_BYTES_OF_STRUCT(facts.stx_btime), facts.stx_ino);
    return KEVY_OK;
}

static bool decode(struct kevy_bytes content, uint64_t seed, struct kevy_feed_record *record)
{
    struct kevy_frame frame;

    if (!kevy_frame_read(content, 0, seed, &frame) || frame.payload.len <= sizeof record->facts)
        return false;
    memcpy(&record->facts, frame.payload.data, sizeof record->facts);
    kevy_buffer_append(&record->milestones, kevy_bytes_after(frame.payload, sizeof record->facts));
    return record->facts.dialect == KEVY_FEED_DIALECT;
}

enum kevy_status kevy_feed_record_read(const struct kevy_home *home,
                                       struct kevy_feed_record *record, struct kevy_error *error)
{
    struct kevy_path path = path_of(home, RECORD_FILE);
    struct kevy_bytes content;

    kevy_buffer_free(&record->milestones);
    KEVY_TRY(kevy_file_map(path.text, &content, error));
    bool is_whole = decode(content, home->seed, record);

    kevy_file_unmap(content);
    if (record->milestones.failed)
        return kevy_error_no_memory(error);
    if (is_whole)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_NOT_FOUND, "%s is damaged or of another version", path.text);
}

enum kevy_status kevy_feed_record_load(const struct kevy_home *home,
                                       struct kevy_feed_record *record, struct kevy_error *error)
{
    uint64_t folder_id;

    KEVY_TRY(kevy_feed_record_read(home, record, error));
    KEVY_TRY(folder_id_of(home, &folder_id, error));
    if (record->facts.folder_id == folder_id)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_NOT_FOUND, "%s is a copy", path_of(home, RECORD_FILE).text);
}

enum kevy_status kevy_feed_record_renew(const struct kevy_home *home, uint64_t log_offset,
                                        struct kevy_feed_record *record, struct kevy_error *error)
{
    struct kevy_milestone first = { log_offset, 0 };
    uint64_t folder_id;
    uint64_t random;

    KEVY_TRY(folder_id_of(home, &folder_id, error));
    KEVY_TRY(kevy_new_seed(&random, error));
    record->facts = (struct kevy_feed_facts){ .dialect = KEVY_FEED_DIALECT,
                                              .generation = 1 + random % GENERATION_MAX,
                                              .folder_id = folder_id };
    kevy_buffer_free(&record->milestones);
    kevy_buffer_put(&record->milestones, &first, sizeof first);
    return record->milestones.failed ? kevy_error_no_memory(error) : KEVY_OK;
}

enum kevy_status kevy_feed_record_save(const struct kevy_home *home,
                                       const struct kevy_feed_record *record, uint64_t log_offset,
                                       struct kevy_error *error)
{
    const struct kevy_milestone *first = KEVY_ITEMS(&record->milestones, struct kevy_milestone);
    const struct kevy_milestone *last = kevy_feed_record_milestone(record, log_offset, UINT64_MAX);
    size_t milestone_bytes = (last != NULL ? (size_t)(last - first) + 1 : 1) * sizeof *first;
    struct kevy_frame_header header = { .payload_bytes = sizeof record->facts + milestone_bytes };
    struct kevy_buffer file = { 0 };
    enum kevy_status status;

    kevy_buffer_put(&file, &header, sizeof header);
    kevy_buffer_put(&file, &record->facts, sizeof record->facts);
    kevy_buffer_put(&file, first, milestone_bytes);
    if (file.failed) {
        status = kevy_error_no_memory(error);
    } else {
        kevy_frame_seal(file.data, header, 0, home->seed);
        status = kevy_file_replace(home->path.text, RECORD_FILE, kevy_buffer_bytes(&file), error);
    }
    kevy_buffer_free(&file);
    return status;
}

enum kevy_status kevy_feed_record_discard(const struct kevy_home *home, struct kevy_error *error)
{
    struct kevy_path path = path_of(home, RECORD_FILE);

    unlink(path_of(home, SEEN_FILE).text);
    if (unlink(path.text) == 0)
        return kevy_file_sync(home->path.text, error);
    return errno == ENOENT ? KEVY_OK
                           : kevy_error_set(error, KEVY_IO, "cannot remove %s: %m", path.text);
}

const struct kevy_milestone *kevy_feed_record_milestone(const struct kevy_feed_record *record,
                                                        uint64_t log_offset, uint64_t offset)
{
    const struct kevy_milestone *all = KEVY_ITEMS(&record->milestones, struct kevy_milestone);
    size_t low = 0;
    size_t high = KEVY_ITEM_COUNT(&record->milestones, struct kevy_milestone);

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (all[middle].log_offset <= log_offset && all[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &all[low - 1] : NULL;
}

/* False, with errno set, unless it has read them all. */
static bool read_start(const char *path, void *to, size_t len)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = fd >= 0 && read(fd, to, len) == (ssize_t)len;

    if (fd >= 0)
        close(fd);
    return is_read;
}

uint64_t kevy_seen_load(const struct kevy_home *home)
{
    uint64_t log_offset;

    return read_start(path_of(home, SEEN_FILE).text, &log_offset, sizeof log_offset) ? log_offset
                                                                                     : 0;
}

enum kevy_status kevy_seen_save(const struct kevy_home *home, uint64_t log_offset,
                                struct kevy_error *error)
{
    return kevy_file_overwrite(path_of(home, SEEN_FILE).text, KEVY_BYTES_OF_STRUCT(log_offset),
                               0600, error);
}

enum kevy_status kevy_boot_id(uint64_t *id_out, struct kevy_error *error)
{
    char uuid[36];

    if (!read_start(BOOT_ID_PATH, uuid, sizeof uuid))
        return kevy_error_set(error, KEVY_IO, "cannot read " BOOT_ID_PATH ": %m");
    *id_out = kevy_xxh3((struct kevy_bytes){ uuid, sizeof uuid }, 0) | 1;
    return KEVY_OK;
}
