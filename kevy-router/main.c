/* kevy-router CONTROL_FD INDEX: one router of a server. Only kevyd starts it.
 * kevy-router --commands: prints the command reference. */
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "commands/describe.h"
#include "kevy-router/access.h"
#include "kevy-router/bundling.h"
#include "kevy-router/clients/others.h"
#include "kevy-router/clients/tracking.h"
#include "kevy-router/commands.h"
#include "kevy-router/desks.h"
#include "kevy-router/link.h"
#include "kevy-router/listener.h"
#include "kevy-router/marks.h"
#include "kevy-router/memory.h"
#include "kevy-router/mesh.h"
#include "kevy-router/monitoring/command_log.h"
#include "kevy-router/monitoring/endpoint.h"
#include "kevy-router/reference.h"
#include "kevy-router/replication/downstream.h"
#include "kevy-router/replication/report.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/replication/wait.h"
#include "kevy-router/scripts.h"
#include "kevy-router/subscriptions.h"
#include "kevy-router/transaction.h"
#include "kevy-router/user_changes.h"
#include "kevy-router/watch.h"

static const struct kevy_command_group groups[] = {
    { "connection", session_commands },
    { "connection", client_commands },
    { "transactions", transaction_commands },
    { "scripting", script_commands },
    { "pubsub", subscribe_commands },
    { "pubsub", publish_commands },
    { "server", kevy_describe_commands },
    { "server", acl_commands },
    { "server", config_commands },
    { "server", info_commands },
    { "server", command_log_commands },
    { "server", latency_commands },
    { "server", memory_commands },
    { "server", monitor_commands },
    { "server", standalone_commands },
    { "connection", cluster_commands },
    { "server", save_commands },
    { "server", role_commands },
    { "server", report_commands },
    { "server", downstream_commands },
    { "connection", wait_commands },
    { 0 },
};

static bool attach(struct router *router, int argc, char **argv)
{
    unsigned index;

    if (!shm_hub_attach(&router->hub, argc, argv, sizeof *router->board, &index) ||
        index >= router->hub.layout.router_count)
        return false;
    router->index = index;
    router->shard_count = router->hub.layout.shard_count;
    router->process = &router->hub.control->routers[index].process;
    router->board = shm_hub_board(&router->hub);
    router->split.ties = &router->board->ties;
    router->figures = &router->board->routers[index];
    router->tally = &router->board->router_tallies[index];
    kevy_board_join(router->board, "kevy-router", "router", index, &router->reporter);
    if (!kevy_gauge_open(&router->gauge))
        router_fail(router, "cannot open " KEVY_GAUGE_PATH);
    router_refresh_settings(router);
    memory_measure(router);
    return true;
}

/* kevyd also rings when a shard has died, and every second, so the chores need no timer.
 * Edge-triggered, the bell need not be read. */
static void on_bell(int fd, short events, void *argument)
{
    enum { CHORES_INTERVAL_MS = 500 };
    struct router *router = argument;

    (void)fd;
    (void)events;
    router_begin_turn(router);
    access_refresh(router);
    user_changes_answer(router);
    if (router->turn_ms - router->chores_ms < CHORES_INTERVAL_MS)
        return;
    router->chores_ms = router->turn_ms;
    clients_close_idle(router);
    connections_trim(router);
    endpoint_resume(router);
}

static bool open_events(struct router *router)
{
    static struct event *bell;

    router->events = event_base_new();
    if (router->events == NULL)
        return false;
    bell = event_new(router->events, router->hub.layout.router_bells[router->index],
                     EV_READ | EV_PERSIST | EV_ET, on_bell, router);
    return bell != NULL && event_add(bell, NULL) == 0 && watch_open(router) &&
           bundling_open(router) && listeners_open(router) && endpoint_open(router);
}

static void start(struct router *router)
{
    TAILQ_INIT(&router->connections);
    TAILQ_INIT(&router->parked);
    TAILQ_INIT(&router->held);
    TAILQ_INIT(&router->touched);
    TAILQ_INIT(&router->monitors);
    TAILQ_INIT(&router->unsent_holds);
    TAILQ_INIT(&router->sent_holds);
    TAILQ_INIT(&router->blocked);
    TAILQ_INIT(&router->pushes.lingering);
    router->random_state = (uint64_t)kevy_steady_us();
    router->registry = kevy_registry_new(groups);
    if (router->registry == NULL || !links_open(router) || !mesh_open(router) ||
        !scripts_open(router) || !subscriptions_open(router) || !tracking_open(router) ||
        !command_logs_open(router) || !open_events(router) || !role_open(router))
        router_fail(router, "out of memory or file descriptors");
    user_changes_open(router);
    marks_open(router);
    desks_open(router);
    router->process->life = SHM_SERVING;
    shm_bell_ring(router->hub.layout.supervisor_bell);
}

int main(int argc, char **argv)
{
    static struct router router;

    if (argc == 2 && strcmp(argv[1], "--commands") == 0)
        return reference_print(groups) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!attach(&router, argc, argv)) {
        fputs("kevy-router is started by the kevyd of the same build\n", stderr);
        return KEVY_EXIT_FAILURE;
    }
    start(&router);
    router_run(&router);
    return EXIT_SUCCESS;
}
