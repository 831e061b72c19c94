/* The sections of INFO about the server's processes. */
#include <inttypes.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands/greeting.h"
#include "config.h"
#include "kevy-router/commands.h"
#include "kevy-router/monitoring/info.h"

static const char *const life_names[] = {
    [SHM_STARTING] = "starting",
    [SHM_SERVING] = "serving",
    [SHM_FAILING] = "failing",
    [SHM_STOPPED] = "stopped",
};

static void put_build(const struct router *router, struct kevy_buffer *out)
{
    struct utsname system = { 0 };

    uname(&system);
    info_text(out, "redis_version", KEVY_REDIS_VERSION);
    info_text(out, "server_name", PACKAGE_NAME);
    info_text(out, "kevy_version", PACKAGE_VERSION);
    info_text(out, "redis_git_sha1", "00000000");
    info_number(out, "redis_git_dirty", 0);
    info_text(out, "redis_build_id", PACKAGE_NAME "-" PACKAGE_VERSION);
    info_text(out, "redis_mode", "standalone");
    info_text(out, "server_mode", "standalone");
    kevy_buffer_printf(out, "os:%s %s %s\r\n", system.sysname, system.release, system.machine);
    info_number(out, "arch_bits", 8 * sizeof(void *));
    info_text(out, "multiplexing_api", event_base_get_method(router->events));
    kevy_buffer_printf(out, "gcc_version:%d.%d.%d\r\n", __GNUC__, __GNUC_MINOR__,
                       __GNUC_PATCHLEVEL__);
}

static const char *supervisor_program(const struct kevy_board *board)
{
    static struct kevy_path program;

    if (program.text[0] == '\0' &&
        readlink(kevy_path_format("/proc/%d/exe", board->supervisor_pid).text, program.text,
                 sizeof program.text - 1) < 0)
        return "";
    return program.text;
}

void info_server(const struct router *router, struct kevy_buffer *out)
{
    const struct kevy_board *board = router->board;
    int64_t now_us = kevy_clock_us(CLOCK_REALTIME);
    uint64_t uptime_seconds = (uint64_t)(now_us / 1000 - board->start_time_ms) / 1000;

    put_build(router, out);
    info_number(out, "process_id", (uint64_t)board->supervisor_pid);
    info_text(out, "process_supervised", board->is_under_systemd ? "systemd" : "no");
    info_text(out, "run_id", board->run_id);
    info_number(out, "tcp_port", (uint64_t)router->settings.values.port);
    info_number(out, "server_time_usec", (uint64_t)now_us);
    info_number(out, "uptime_in_seconds", uptime_seconds);
    info_number(out, "uptime_in_days", uptime_seconds / 86400);
    info_number(out, "io_threads_active", 0);
    info_text(out, "executable", supervisor_program(board));
    info_text(out, "config_file", router->settings.values.config_file);
}

/* Nothing forks. */
void info_cpu(const struct router *router, struct kevy_buffer *out)
{
    struct kernel_totals cpu = totals_of_kernel(router);

    kevy_buffer_printf(out, "used_cpu_sys:%.6f\r\nused_cpu_user:%.6f\r\n", cpu.system_seconds,
                       cpu.user_seconds);
    kevy_buffer_printf(out,
                       "used_cpu_sys_children:0.000000\r\nused_cpu_user_children:0.000000\r\n");
}

static void put_process(struct kevy_buffer *out, const char *role, unsigned index,
                        const struct shm_process *process)
{
    kevy_buffer_printf(out, "%s%u:pid=%d,state=%s,restarts=%" PRIu64, role, index, process->pid,
                       life_names[process->life % KEVY_COUNT_OF(life_names)], process->restarts);
    kevy_buffer_printf(out, ",recent_restarts=%" PRIu64,
                       kevy_steady_ms() < process->recent_until_ms ? process->recent_restarts : 0);
}

static void put_shard(const struct router *router, unsigned shard, struct kevy_buffer *out)
{
    const struct shm_process *process = &router->hub.control->shards[shard].process;
    const struct kevy_engine_stats *stats = &router->board->shards[shard].engine;

    put_process(out, "shard", shard, process);
    kevy_buffer_printf(
        out, ",keys=%" PRIu64 ",used_memory=%" PRIu64 ",loading=%d,lost_data=%d",
        totals_sum(router, &stats->dbs->keys, sizeof *stats->dbs, KEVY_DATABASES, NULL),
        kevy_memory_used_bytes(&router->board->shards[shard].memory), stats->is_loading,
        !router->settings.values.aof && process->restarts > 0);
    kevy_buffer_printf(out,
                       ",log_status=%s,log_bytes=%" PRIu64 ",log_unsynced_bytes=%" PRIu64
                       ",log_dropped_bytes=%" PRIu64,
                       info_health(stats->log_is_failing), stats->log_bytes, stats->unsynced_bytes,
                       router->board->shards[shard].dropped_log_bytes);
    kevy_buffer_printf(out,
                       ",checkpoint_status=%s,checkpoint_in_progress=%d,checkpoints=%" PRIu64
                       ",last_checkpoint_time=%" PRId64 "\r\n",
                       info_health(stats->checkpoint_is_failing), stats->is_checkpointing,
                       stats->checkpoints, stats->checkpoint_time_ms / 1000);
}

void info_shards(const struct router *router, struct kevy_buffer *out)
{
    info_number(out, "shards", router->shard_count);
    for (unsigned shard = 0; shard < router->shard_count; shard++)
        put_shard(router, shard, out);
}

void info_routers(const struct router *router, struct kevy_buffer *out)
{
    info_number(out, "routers", router->hub.layout.router_count);
    for (unsigned i = 0; i < router->hub.layout.router_count; i++) {
        put_process(out, "router", i, &router->hub.control->routers[i].process);
        kevy_buffer_printf(out, ",clients=%" PRIu64 "\r\n", router->board->routers[i].clients);
    }
}
