#include "backup/rehome.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "backup/move.h"
#include "base/clock.h"
#include "storage/settled.h"
#include "storage/store.h"
#include "storage/successor.h"

/* For an empty store, the last of a scratch file, and the server's reserve. */
#define MARGIN_PER_SHARD (4 * KEVY_MIB)

/* The new folder could not be renamed into the place of one on another file system. */
static enum kevy_status check_folder(const struct kevy_directory *directory,
                                     const struct kevy_home *home, struct kevy_error *error)
{
    struct stat outer;
    struct stat inner;

    if (fstat(directory->lock_fd, &outer) != 0 || lstat(home->path.text, &inner) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot examine %s: %m", home->path.text);
    if (!S_ISDIR(inner.st_mode) || inner.st_dev != outer.st_dev)
        return kevy_error_set(error, KEVY_INVALID, "%s is a link or a mount point",
                              home->path.text);
    return KEVY_OK;
}

static enum kevy_status weigh_shard(const struct kevy_directory *directory, unsigned shard,
                                    uint64_t log_end, uint64_t *bytes, struct kevy_error *error)
{
    struct kevy_home home = kevy_directory_home(directory, shard);
    struct kevy_store *store;
    struct kevy_manifest manifest;

    if ((directory->unreadable_shards >> shard & 1) != 0)
        return kevy_store_fail_in(&home, "it cannot be opened", error);
    KEVY_TRY(check_folder(directory, &home, error));
    KEVY_TRY(kevy_store_view(&home, &store, &manifest, error));
    *bytes += kevy_store_used_bytes(store) + log_end - kevy_min(manifest.log_offset, log_end);
    kevy_store_close(store);
    return KEVY_OK;
}

/* Scratch files shrink as the new stores grow, but for the share of the shard that is being
 * sorted. */
static enum kevy_status check_room(const struct kevy_directory *directory,
                                   const struct kevy_recovery *recovery, unsigned shard_count,
                                   struct kevy_error *error)
{
    uint64_t bytes = 0;
    struct statvfs disk;

    for (unsigned shard = 0; shard < directory->shard_count; shard++)
        KEVY_TRY(weigh_shard(directory, shard, recovery->shards[shard].log_end, &bytes, error));
    if (statvfs(directory->path.text, &disk) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot examine %s: %m", directory->path.text);
    uint64_t needed = bytes + bytes / shard_count + shard_count * MARGIN_PER_SHARD;
    uint64_t available = disk.f_bavail * disk.f_frsize;

    if (available < needed)
        return kevy_error_set(
            error, KEVY_IO, "that needs %" PRIu64 " MiB of free disk space, and there are %" PRIu64,
            needed / KEVY_MIB + 1, available / KEVY_MIB);
    return KEVY_OK;
}

/* Only the first shard's bookmark is handed on, so it must not hide what another says. */
static enum kevy_status check_no_miss_is_lost(const struct kevy_move *move)
{
    if (move->partial_shards == 0 || (move->partial_shards & 1) != 0)
        return KEVY_OK;
    return kevy_error_set(move->error, KEVY_INVALID,
                          "shard %d has missed a write of the primary. Start kevyd with --shards "
                          "%u first, and let it finish a full sync",
                          __builtin_ctzll(move->partial_shards), move->from->shard_count);
}

static enum kevy_status build(struct kevy_move *move)
{
    KEVY_TRY(kevy_new_seed(&move->to.seed, move->error));
    KEVY_TRY(kevy_directory_create(&move->to, move->error));
    KEVY_TRY(kevy_settled_write(&move->to, move->position, move->error));
    KEVY_TRY(kevy_move_logs(move));
    KEVY_TRY(kevy_move_snapshots(move));
    return check_no_miss_is_lost(move);
}

enum kevy_status kevy_rehome(struct kevy_directory *directory, const struct kevy_recovery *recovery,
                             unsigned shard_count, struct kevy_pulse pulse,
                             struct kevy_error *error)
{
    struct kevy_move move = {
        .from = directory,
        .to = { .path = kevy_path_format("%s/" KEVY_REHOMING_FOLDER, directory->path.text),
                .shard_count = shard_count },
        .position = recovery->last_position,
        .time_ms = kevy_unix_ms(),
        .pulse = pulse,
        .error = error,
    };
    struct kevy_error ignored;

    KEVY_TRY(check_room(directory, recovery, shard_count, error));
    enum kevy_status status = build(&move);

    if (status == KEVY_OK)
        return kevy_successor_adopt(directory, &move.to, error);
    kevy_file_remove_tree(move.to.path.text, &ignored);
    return status;
}
