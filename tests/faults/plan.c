/* Maps the plan, and springs its traps. */
#include "tests/faults/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/step.h"

struct plan *plan;

static int folder_fd;
static int64_t own_shard = ANY_SHARD;

/* glibc hands a constructor the arguments of main(). A shard's last one is its index. */
__attribute__((constructor)) static void map_plan(int argc, char **argv)
{
    const char *folder = getenv("FAULTS_DIR");

    if (folder == NULL)
        abort();
    folder_fd = openat(AT_FDCWD, folder, O_PATH | O_CLOEXEC);
    int fd = openat(folder_fd, "plan", O_RDWR | O_CLOEXEC);

    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (plan == MAP_FAILED)
        abort();
    close(fd);
    if (strcmp(argv[0], "kevy-shardd") == 0)
        own_shard = strtol(argv[argc - 1], NULL, 10);
}

int plan_lock_journal(void)
{
    int fd = openat(folder_fd, "journal", O_WRONLY | O_APPEND | O_CLOEXEC);

    while (flock(fd, LOCK_EX) != 0) {
        if (errno != EINTR)
            abort();
    }
    return fd;
}

static bool is_set_for(const struct trap *trap, const char *step)
{
    return trap->strikes_left > 0 && strcmp(trap->step, step) == 0 &&
           (trap->shard == ANY_SHARD || trap->shard == own_shard);
}

/* The harness gives each server a process group of its own. */
static void spring(struct trap *trap)
{
    int journal = plan_lock_journal();
    int64_t blow = trap->blow;
    bool strikes = trap->strikes_left > 0;

    trap->strikes_left -= strikes;
    if (strikes && blow != FREEZE_THREAD)
        kill(blow == KILL_ALL ? 0 : getpid(), SIGKILL);
    close(journal);
    if (!strikes)
        return;
    for (;;)
        pause();
}

void kevy_step_hook(const char *name)
{
    for (struct trap *trap = plan->traps; trap < plan->traps + TRAPS; trap++) {
        if (is_set_for(trap, name) && trap->passes_left-- <= 0)
            spring(trap);
    }
}
