#include "backup/restore.h"

#include <dirent.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "backup/screen.h"
#include "backup/unpack.h"
#include "storage/settled.h"
#include "storage/successor.h"

struct restoring {
    const struct kevy_restore *wish;
    struct kevy_tape tape;
    struct kevy_archive_facts facts;
    struct kevy_sequel sequel;
    struct kevy_directory target;
    struct kevy_directory built;
    struct kevy_error *error;
};

static bool is_in_the_way(const char *name)
{
    static const char *const harmless[] = { ".", "..", "lost+found", KEVY_RESTORING_FOLDER };

    for (size_t i = 0; i < KEVY_COUNT_OF(harmless); i++) {
        if (strcmp(name, harmless[i]) == 0)
            return false;
    }
    return true;
}

/* One that cannot be read is left for the lock to refuse. */
static enum kevy_status check_empty(const char *path, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;
    DIR *folder = opendir(path);
    const struct dirent *entry;

    if (folder == NULL)
        return KEVY_OK;
    while (status == KEVY_OK && (entry = readdir(folder)) != NULL) {
        if (is_in_the_way(entry->d_name))
            status = kevy_error_set(error, KEVY_INVALID, "%s is not empty: it holds %s", path,
                                    entry->d_name);
    }
    closedir(folder);
    return status;
}

static enum kevy_status give_to_owner(struct restoring *restoring)
{
    char *roots[] = { restoring->built.path.text, NULL };
    struct stat owner;
    const FTSENT *entry;

    if (geteuid() != 0 || fstat(restoring->target.lock_fd, &owner) != 0 || owner.st_uid == 0)
        return KEVY_OK;
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    enum kevy_status status = tree != NULL ? KEVY_OK : kevy_error_no_memory(restoring->error);

    /* A folder goes after its files, so that its new owner cannot swap them meanwhile. */
    while (status == KEVY_OK && (entry = fts_read(tree)) != NULL) {
        if (entry->fts_info != FTS_D && lchown(entry->fts_path, owner.st_uid, owner.st_gid) != 0)
            status = kevy_error_set(restoring->error, KEVY_IO, "cannot change the owner of %s: %m",
                                    entry->fts_path);
    }
    if (tree != NULL)
        fts_close(tree);
    return status;
}

static enum kevy_status screen(struct restoring *restoring)
{
    enum kevy_status status = kevy_directory_screen(&restoring->built, restoring->error);

    if (status != KEVY_INVALID)
        return status;
    return kevy_tape_fail(&restoring->tape, "its data is malformed", restoring->error);
}

static enum kevy_status build(struct restoring *restoring)
{
    struct kevy_directory *built = &restoring->built;
    struct kevy_error *error = restoring->error;
    struct kevy_recovery recovery;

    KEVY_TRY(kevy_directory_create(built, error));
    KEVY_TRY(kevy_settled_write(built, restoring->facts.settled, error));
    KEVY_TRY(kevy_unpack_shards(&restoring->tape, built, error));
    KEVY_TRY(kevy_recover(built, false, NULL, &recovery, error));
    KEVY_TRY(screen(restoring));
    if (restoring->wish->log_dir != NULL) {
        KEVY_TRY(kevy_sequel_append(&restoring->sequel, built, &recovery, error));
        KEVY_TRY(kevy_recover(built, false, NULL, &recovery, error));
        restoring->facts.time_ms = restoring->sequel.last_time_ms;
    }
    return give_to_owner(restoring);
}

static enum kevy_status fill_target(struct restoring *restoring)
{
    struct kevy_directory *built = &restoring->built;
    struct kevy_error ignored;

    KEVY_TRY(kevy_directory_lock(restoring->wish->to, &restoring->target, restoring->error));
    KEVY_TRY(check_empty(restoring->wish->to, restoring->error));
    *built = (struct kevy_directory){
        .path = kevy_path_format("%s/" KEVY_RESTORING_FOLDER, restoring->target.path.text),
        .shard_count = (unsigned)restoring->facts.shard_count,
        .seed = restoring->facts.seed,
    };
    KEVY_TRY(kevy_file_remove_tree(built->path.text, restoring->error));
    enum kevy_status status = build(restoring);

    if (status == KEVY_OK)
        return kevy_successor_adopt(&restoring->target, built, restoring->error);
    kevy_file_remove_tree(built->path.text, &ignored);
    return status;
}

/* All that can be refused before the long part. */
static enum kevy_status prepare(struct restoring *restoring)
{
    const struct kevy_restore *wish = restoring->wish;

    KEVY_TRY(check_empty(wish->to, restoring->error));
    KEVY_TRY(kevy_unpack_facts(&restoring->tape, &restoring->facts, restoring->error));
    if (wish->log_dir == NULL)
        return KEVY_OK;
    return kevy_sequel_open(&restoring->sequel, wish->log_dir, &restoring->facts, wish->until,
                            restoring->error);
}

enum kevy_status kevy_restore(const struct kevy_restore *restore,
                              struct kevy_archive_facts *facts_out, struct kevy_error *error)
{
    struct restoring restoring = { .wish = restore,
                                   .tape = { .file = restore->file, .name = restore->name },
                                   .target.lock_fd = -1,
                                   .error = error };
    bool is_new = access(restore->to, F_OK) != 0;
    enum kevy_status status = prepare(&restoring);

    if (status == KEVY_OK)
        status = fill_target(&restoring);
    if (status != KEVY_OK && is_new)
        rmdir(restore->to);
    kevy_directory_close(&restoring.target);
    kevy_sequel_close(&restoring.sequel);
    kevy_tape_free(&restoring.tape);
    *facts_out = restoring.facts;
    return status;
}
