#include "storage/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/step.h"
#include "storage/store.h"
#include "storage/successor.h"

/* The identity has this name until all the shards exist, so a creation can be told from a loss. */
#define UNFINISHED_IDENTITY "identity.new"

/* The children of a server that was just killed hold the lock a moment longer. */
enum { LOCK_ATTEMPTS = 50, LOCK_PAUSE_US = 20000 };

struct identity {
    char magic[8];
    uint64_t version;
    uint64_t shard_count;
    uint64_t seed;
    uint64_t history;
    uint64_t checksum;
};

static const char identity_magic[8] = "kevydir\n";

enum kevy_status kevy_new_seed(uint64_t *seed_out, struct kevy_error *error)
{
    if (getentropy(seed_out, sizeof *seed_out) != 0)
        return kevy_error_set(error, KEVY_IO, "cannot get random bytes: %m");
    return KEVY_OK;
}

/* Each shard has a seed of its own, so that another's files fail their checksums. */
struct kevy_home kevy_directory_home(const struct kevy_directory *directory, unsigned shard)
{
    uint64_t state = directory->seed + shard;

    return (struct kevy_home){ kevy_path_format("%s/shard-%u", directory->path.text, shard),
                               kevy_random(&state) };
}

static uint64_t checksum_of(const struct identity *identity)
{
    return kevy_xxh3(
        (struct kevy_bytes){ (const char *)identity, offsetof(struct identity, checksum) }, 0);
}

static enum kevy_status read_identity(struct kevy_directory *directory, struct kevy_error *error)
{
    struct kevy_path path = kevy_path_format("%s/" KEVY_IDENTITY_FILE, directory->path.text);
    struct identity identity = { 0 };
    struct kevy_bytes content;

    KEVY_TRY(kevy_file_map(path.text, &content, error));
    memcpy(&identity, content.data, kevy_min(content.len, sizeof identity));
    kevy_file_unmap(content);
    if (memcmp(identity.magic, identity_magic, sizeof identity_magic) == 0)
        KEVY_TRY(kevy_format_check(identity.version, path.text, error));
    if (identity.checksum != checksum_of(&identity) || identity.shard_count - 1 >= KEVY_MAX_SHARDS)
        return kevy_error_set(error, KEVY_CORRUPT, "%s is damaged; restore it from a backup",
                              path.text);
    directory->shard_count = (unsigned)identity.shard_count;
    directory->seed = identity.seed;
    directory->history = identity.history;
    return KEVY_OK;
}

static enum kevy_status write_unfinished_identity(struct kevy_directory *directory,
                                                  struct kevy_error *error)
{
    struct identity identity = { .version = KEVY_FORMAT_VERSION,
                                 .shard_count = directory->shard_count };

    KEVY_TRY(kevy_new_seed(&directory->history, error));
    memcpy(identity.magic, identity_magic, sizeof identity_magic);
    identity.seed = directory->seed;
    identity.history = directory->history;
    identity.checksum = checksum_of(&identity);
    return kevy_file_replace(directory->path.text, UNFINISHED_IDENTITY,
                             KEVY_BYTES_OF_STRUCT(identity), error);
}

static enum kevy_status make_folder(const char *path, struct kevy_error *error)
{
    if (mkdir(path, 0700) == 0)
        return kevy_file_sync(kevy_path_format("%s/..", path).text, error);
    if (errno != EEXIST)
        return kevy_error_set(error, KEVY_IO, "cannot create %s: %m", path);
    return KEVY_OK;
}

static enum kevy_status make_folder_and_parents(const char *path, struct kevy_error *error)
{
    for (const char *slash = strchr(path, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        if (slash != path)
            KEVY_TRY(make_folder(kevy_path_format("%.*s", (int)(slash - path), path).text, error));
    }
    return make_folder(path, error);
}

enum kevy_status kevy_directory_create(struct kevy_directory *directory, struct kevy_error *error)
{
    const char *path = directory->path.text;

    KEVY_TRY(make_folder(path, error));
    KEVY_TRY(write_unfinished_identity(directory, error));
    for (unsigned shard = 0; shard < directory->shard_count; shard++) {
        struct kevy_home home = kevy_directory_home(directory, shard);

        KEVY_TRY(make_folder(home.path.text, error));
        KEVY_TRY(kevy_store_create(&home, error));
        kevy_step("directory.shard");
    }
    KEVY_TRY(kevy_file_sync(path, error));
    KEVY_TRY(kevy_file_rename(kevy_path_format("%s/" UNFINISHED_IDENTITY, path).text,
                              kevy_path_format("%s/" KEVY_IDENTITY_FILE, path).text, error));
    kevy_step("directory.named");
    return KEVY_OK;
}

static bool holds(const struct kevy_directory *directory, const char *name)
{
    return access(kevy_path_format("%s/%s", directory->path.text, name).text, F_OK) == 0;
}

static enum kevy_status create_unless_lost(struct kevy_directory *directory,
                                           struct kevy_error *error)
{
    if (holds(directory, KEVY_RESTORING_FOLDER))
        return kevy_error_set(error, KEVY_INVALID,
                              "%s holds a restore that did not finish; run kevy-cli restore again",
                              directory->path.text);
    if (holds(directory, "shard-0") && !holds(directory, UNFINISHED_IDENTITY))
        return kevy_error_set(error, KEVY_CORRUPT,
                              "%s holds shards but no file '" KEVY_IDENTITY_FILE
                              "'; restore it from a backup",
                              directory->path.text);
    KEVY_TRY(kevy_new_seed(&directory->seed, error));
    return kevy_directory_create(directory, error);
}

enum kevy_status kevy_directory_lock(const char *path, struct kevy_directory *directory,
                                     struct kevy_error *error)
{
    *directory = (struct kevy_directory){ .lock_fd = -1 };
    KEVY_TRY(make_folder_and_parents(path, error));
    if (realpath(path, directory->path.text) != NULL)
        directory->lock_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory->lock_fd < 0)
        return kevy_error_set(error, KEVY_IO, "cannot open the data directory %s: %m", path);
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
        if (flock(directory->lock_fd, LOCK_EX | LOCK_NB) == 0)
            return KEVY_OK;
        if (errno != EWOULDBLOCK)
            return kevy_error_set(error, KEVY_IO, "cannot lock %s: %m", path);
        usleep(LOCK_PAUSE_US);
    }
    return kevy_error_set(error, KEVY_BUSY, "%s is locked: another server or program is using it",
                          directory->path.text);
}

static enum kevy_status open_locked(struct kevy_directory *directory, struct kevy_error *error)
{
    KEVY_TRY(kevy_successor_move_in(directory, error));
    KEVY_TRY(kevy_file_remove_tree(
        kevy_path_format("%s/" KEVY_REHOMING_FOLDER, directory->path.text).text, error));
    enum kevy_status status = read_identity(directory, error);

    KEVY_TRY(status == KEVY_NOT_FOUND ? create_unless_lost(directory, error) : status);

    /* At every start, since the one that named the identity may have died before this. */
    return kevy_file_sync(directory->path.text, error);
}

enum kevy_status kevy_directory_open(const char *path, unsigned shard_count,
                                     struct kevy_directory *directory_out, struct kevy_error *error)
{
    enum kevy_status status = kevy_directory_lock(path, directory_out, error);

    directory_out->shard_count = shard_count;
    if (status == KEVY_OK)
        status = open_locked(directory_out, error);
    if (status != KEVY_OK)
        kevy_directory_close(directory_out);
    return status;
}

enum kevy_status kevy_directory_inspect(const char *path, struct kevy_directory *directory_out,
                                        struct kevy_error *error)
{
    *directory_out = (struct kevy_directory){ .lock_fd = -1 };
    if (realpath(path, directory_out->path.text) == NULL)
        return kevy_error_set(error, KEVY_IO, "cannot open the data directory %s: %m", path);
    if (holds(directory_out, KEVY_SUCCESSOR_FOLDER))
        return kevy_error_set(error, KEVY_INVALID,
                              "%s is changing over to new files; a start of kevyd finishes that",
                              path);
    enum kevy_status status = read_identity(directory_out, error);

    if (status == KEVY_NOT_FOUND)
        kevy_error_format(error, "%s is not a data directory: it has no file '%s'", path,
                          KEVY_IDENTITY_FILE);
    return status;
}

void kevy_directory_close(struct kevy_directory *directory)
{
    if (directory->lock_fd >= 0)
        close(directory->lock_fd);
    directory->lock_fd = -1;
}
