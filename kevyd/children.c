#include "kevyd/children.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "kevyd/damage.h"
#include "kevyd/rescue.h"
#include "kevyd/spawn.h"
#include "libshm/bell.h"
#include "libshm/hold.h"
#include "libshm/relay.h"

enum {
    HEAD_START_MS = 200,
    FIRST_BACKOFF_MS = 50,
    LONGEST_BACKOFF_MS = 2000,
    RECENT_MS = 60000,
    BUSY_SHARE = 100,  /* a child is busy if it uses this fraction of a core */
    BUSY_TIMEOUTS = 6, /* a silent child that uses the CPU may be in one long command */
};

void children_open(struct server *server)
{
    const struct shm_layout *layout = &server->hub.layout;
    struct shm_control *control = server->hub.control;

    for (unsigned i = 0; i < layout->shard_count; i++)
        server->children[server->child_count++] =
            (struct child){ ROLE_SHARD, i, &control->shards[i].process,
                            .bell = layout->shard_bells[i] };
    for (unsigned i = 0; i < layout->router_count; i++)
        server->children[server->child_count++] =
            (struct child){ ROLE_ROUTER, i, &control->routers[i].process,
                            .bell = layout->router_bells[i],
                            .restart_at_ms = kevy_steady_ms() + HEAD_START_MS };
}

static void count_restart(struct shm_process *process)
{
    int64_t now_ms = kevy_steady_ms();

    process->restarts++;
    process->recent_restarts = now_ms < process->recent_until_ms ? process->recent_restarts + 1 : 1;
    process->recent_until_ms = now_ms + RECENT_MS;
}

static void back_off(struct child *child)
{
    child->shared->life = SHM_FAILING;
    child->backoff_ms =
        (int64_t)kevy_min(kevy_max(2 * child->backoff_ms, FIRST_BACKOFF_MS), LONGEST_BACKOFF_MS);
    child->restart_at_ms = kevy_steady_ms() + child->backoff_ms;
}

static void start(struct server *server, struct child *child)
{
    child->shared->sleep = SHM_AWAKE;
    child->silent_ms = 0;
    child->still_ms = 0;
    pid_t pid = spawn_child(server, child);

    if (pid < 0) {
        kevy_report(&server->reporter, KEVY_ERROR, "cannot start %s %u: %m", role_name(child->role),
                    child->index);
        back_off(child);
        return;
    }
    child->pid = pid;
    child->shared->pid = pid;
    child->restart_at_ms = INT64_MAX;
}

/* The shards get a short head start, so that the first client normally finds a whole server. */
static bool is_due(const struct server *server, const struct child *child)
{
    if (child->restart_at_ms <= kevy_steady_ms())
        return true;
    if (child->restart_at_ms == INT64_MAX || child->shared->life != SHM_STARTING)
        return false;
    for (unsigned shard = 0; shard < server->hub.layout.shard_count; shard++) {
        if (server->children[shard].shared->life == SHM_STARTING)
            return false;
    }
    return true;
}

int64_t children_start_due(struct server *server)
{
    int64_t next_ms = INT64_MAX;

    for (unsigned i = 0; i < server->child_count; i++) {
        struct child *child = &server->children[i];

        if (is_due(server, child))
            start(server, child);
        if (child->restart_at_ms < next_ms)
            next_ms = child->restart_at_ms;
    }
    return next_ms;
}

static void report_death(const struct server *server, const struct child *child, int status)
{
    const char *name = role_name(child->role);

    if (WIFSIGNALED(status))
        kevy_report(&server->reporter, KEVY_WARNING, "%s %u (pid %d) was killed: %s", name,
                    child->index, child->pid, strsignal(WTERMSIG(status)));
    else if (child->shared->life == SHM_STOPPED)
        kevy_report(&server->reporter, KEVY_ERROR, "%s %u stays stopped until kevyd is restarted",
                    name, child->index);
    else if (WEXITSTATUS(status) != EXIT_SUCCESS)
        kevy_report(&server->reporter, KEVY_WARNING, "%s %u (pid %d) exited with status %d", name,
                    child->index, child->pid, WEXITSTATUS(status));
}

static void plan_restart(struct server *server, struct child *child, int status)
{
    if ((WIFEXITED(status) && WEXITSTATUS(status) == KEVY_EXIT_DAMAGED) ||
        (child->role == ROLE_SHARD && damage_explains_death(server, child, status))) {
        child->shared->life = SHM_STOPPED;
    } else if (child->shared->must_stop || (server->is_stopping && child->role == ROLE_ROUTER)) {
        child->shared->life = SHM_STARTING;
    } else if (child->shared->life != SHM_SERVING) {
        count_restart(child->shared);
        back_off(child);
    } else {
        count_restart(child->shared);
        child->shared->life = SHM_STARTING;
        child->backoff_ms = 0;
        child->restart_at_ms = 0;
    }
}

static void note_suspect(struct shm_shard *shard)
{
    uint64_t running = atomic_exchange(&shard->running, 0);

    /* A request that is due to be skipped stays so until the skip is committed. */
    if (shard->suspect_deaths >= 2 && shm_current_progress(shard)->position < shard->suspect)
        return;
    shard->suspect_deaths = running == shard->suspect ? shard->suspect_deaths + 1 : 1;
    shard->suspect = running;
    if (running == 0)
        shard->suspect_deaths = 0;
}

/* A shard that comes straight back need be stood in for only if clients are waiting on it. */
static void settle_shard(struct server *server, const struct child *child, int status)
{
    bool acknowledges_early = server->settings.values.appendfsync != KEVY_SYNC_ALWAYS;

    note_suspect(&server->hub.control->shards[child->index]);
    if (child->shared->life == SHM_STOPPED)
        server->board->failing_logs &= ~((uint64_t)1 << child->index);
    if (!child->shared->must_stop)
        rescue_if_holding(server, child->index,
                          acknowledges_early && child->restart_at_ms == 0 ? SHM_WRITTEN
                                                                          : SHM_SYNCED);
    else if (status != 0)
        server->has_lost_writes |= !rescue_shard(server, child->index);
}

static void settle_router(struct server *server, const struct child *child)
{
    struct kevy_router_figures *figures = &server->board->routers[child->index];

    figures->clients = 0;
    figures->blocked_clients = 0;
    figures->timed_clients = 0;
    figures->watching_clients = 0;
    figures->pubsub = (struct kevy_pubsub_figures){ 0 };
    figures->tracking = (struct kevy_tracking_figures){ 0 };
    server->board->seats[child->index].count = 0;
    server->board->tracking_routers &= ~(1U << child->index);
    server->board->monitoring_routers &= ~(1U << child->index);
    if (!shm_order_settle_router(&server->hub, child->index)) {
        kevy_report(&server->reporter, KEVY_ERROR, "cannot map the rings of router %u: %m",
                    child->index);
        abort();
    }
}

void children_ring_all(const struct server *server)
{
    for (unsigned i = 0; i < server->child_count; i++)
        shm_bell_ring(server->children[i].bell);
}

void children_reap(struct server *server)
{
    for (unsigned i = 0; i < server->child_count; i++) {
        struct child *child = &server->children[i];
        int status;

        if (child->pid == 0 || waitpid(child->pid, &status, WNOHANG) != child->pid)
            continue;
        /* Before the others can see that it is dead, and give its hold up for that reason. */
        if (child->role == ROLE_SHARD) {
            shm_relay_end_era(&server->hub);
            shm_hold_settle_shard(&server->hub, child->index);
        }
        plan_restart(server, child, status);
        report_death(server, child, status);
        child->pid = 0;
        child->shared->pid = 0;
        if (child->role == ROLE_SHARD)
            settle_shard(server, child, status);
        else
            settle_router(server, child);

        /* It may have died between giving another process work and waking it. */
        children_ring_all(server);
    }
}

static int64_t cpu_used_us(struct child *child)
{
    int64_t before_us = child->cpu_us;
    clockid_t clock;

    if (clock_getcpuclockid(child->pid, &clock) == 0)
        child->cpu_us = kevy_clock_us(clock);
    return child->cpu_us - before_us;
}

static void note_signs_of_life(struct child *child, int64_t elapsed_ms)
{
    int64_t used_us = cpu_used_us(child);
    bool is_working = used_us != 0;

    /* Reading a long log or running a long command is progress, though the child cannot say so. */
    if (used_us >= elapsed_ms * 1000 / BUSY_SHARE && child->shared->life != SHM_FAILING)
        child->shared->busy_ticks++;
    bool has_beaten = child->shared->heartbeat != child->heartbeat;

    child->heartbeat = child->shared->heartbeat;
    child->silent_ms = has_beaten ? 0 : child->silent_ms + elapsed_ms;
    child->still_ms = has_beaten || is_working ? 0 : child->still_ms + elapsed_ms;
}

static void check(struct server *server, struct child *child, int64_t elapsed_ms)
{
    int64_t timeout_ms = server->settings.values.hang_timeout_ms;

    note_signs_of_life(child, elapsed_ms);
    if (child->still_ms < timeout_ms &&
        (child->silent_ms < BUSY_TIMEOUTS * timeout_ms || child->shared->life != SHM_SERVING)) {
        shm_bell_ring(child->bell);
        return;
    }
    kevy_report(&server->reporter, KEVY_ERROR,
                "%s %u (pid %d) is hung: it has made no progress for %" PRId64 " ms, %s",
                role_name(child->role), child->index, child->pid, child->silent_ms,
                child->still_ms < timeout_ms ? "though it is running"
                                             : "and is stopped or waits for the disk");
    kill(child->pid, SIGKILL);
    child->silent_ms = 0;
    child->still_ms = 0;
}

/* A turn that was under way at a shard's death may have landed since. */
void children_check(struct server *server, int64_t elapsed_ms)
{
    for (unsigned i = 0; i < server->child_count; i++) {
        struct child *child = &server->children[i];

        if (child->pid != 0)
            check(server, child, elapsed_ms);
        else if (child->role == ROLE_SHARD)
            rescue_if_holding(server, child->index, SHM_SYNCED);
    }
}

bool children_stop(struct server *server, enum role role)
{
    bool is_any_running = false;

    for (unsigned i = 0; i < server->child_count; i++) {
        struct child *child = &server->children[i];

        if (child->role != role)
            continue;
        child->restart_at_ms = INT64_MAX;
        is_any_running |= child->pid != 0;
        if (atomic_exchange(&child->shared->must_stop, true))
            continue;
        shm_bell_ring(child->bell);
        if (role == ROLE_SHARD && child->pid == 0 && child->shared->life != SHM_STOPPED)
            server->has_lost_writes |= !rescue_shard(server, child->index);
    }
    return is_any_running;
}
