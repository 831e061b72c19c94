#include "kevyd/damage.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "storage/store.h"

enum { SNAPSHOT_CRASHES_MAX = 2 };

static bool is_crash(int status)
{
    int cause = WIFSIGNALED(status) ? WTERMSIG(status) : 0;

    return cause == SIGBUS || cause == SIGSEGV || cause == SIGABRT || cause == SIGFPE;
}

/* Recovery will meet, and word, any failure short of a crash. */
_Noreturn static void open_and_exit(struct kevy_home home)
{
    struct kevy_store *store;
    struct kevy_manifest manifest;
    struct kevy_error ignored;

    kevy_store_open(&home, &store, &manifest, &ignored);
    _exit(EXIT_SUCCESS);
}

enum kevy_status damage_probe(struct kevy_directory *directory, struct kevy_error *error)
{
    for (unsigned shard = 0; shard < directory->shard_count; shard++) {
        pid_t pid = fork();
        int status;

        if (pid == 0)
            open_and_exit(kevy_directory_home(directory, shard));
        if (pid < 0 || waitpid(pid, &status, 0) != pid)
            return kevy_error_set(error, KEVY_NO_MEMORY, "cannot start a process: %m");
        if (is_crash(status))
            directory->unreadable_shards |= (uint64_t)1 << shard;
    }
    return KEVY_OK;
}

/* A load reads all its data, and the first checkpoint its list of free pages. */
static bool was_new_to_snapshot(const struct child *child, const struct kevy_engine_stats *stats)
{
    return child->shared->life != SHM_SERVING || stats->is_loading ||
           (stats->is_checkpointing && stats->checkpoints == 0);
}

/* A crash within a request may be the request's doing, which is dealt with by skipping it. */
bool damage_explains_death(struct server *server, struct child *child, int status)
{
    struct kevy_shard_figures *figures = &server->board->shards[child->index];
    struct kevy_home home = kevy_directory_home(&server->directory, child->index);

    if (!was_new_to_snapshot(child, &figures->engine) || !server->settings.values.aof)
        child->snapshot_crashes = 0;
    else if (is_crash(status) && server->hub.control->shards[child->index].running == 0)
        child->snapshot_crashes++;
    if (child->snapshot_crashes < SNAPSHOT_CRASHES_MAX)
        return false;
    kevy_store_fail_in(&home, "the shard keeps crashing on it", &figures->stop_reason);
    kevy_report(&server->reporter, KEVY_ERROR, "%s", figures->stop_reason.message);
    return true;
}
