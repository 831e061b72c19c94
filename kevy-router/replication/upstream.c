#include "kevy-router/replication/upstream.h"

#include <event2/event.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands/arguments.h"
#include "kevy-router/clients/pause.h"
#include "kevy-router/forward.h"
#include "kevy-router/memory.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/replication/uplink.h"

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 1000,
    HOPELESS_PAUSE_MS = 10000, /* each such attempt costs the primary a full sync */
    THREAD_POLL_MS = 5,
};

struct upstream {
    struct router *router;
    struct event *timer;
    struct uplink *uplink; /* NULL between attempts */
    pthread_t thread;
    struct connection *connection; /* may go before the thread does, or after it */
    struct redis_place redis;
    int64_t pause_ms;
    int64_t next_attempt_ms;
};

static void look_again(struct upstream *upstream, int64_t after_ms)
{
    event_add(upstream->timer, &(struct timeval){ after_ms / 1000, after_ms % 1000 * 1000 });
}

static bool is_stale(const struct upstream *upstream)
{
    return upstream->uplink->settings.values.role_serial !=
           upstream->router->settings.values.role_serial;
}

static void free_uplink(struct upstream *upstream)
{
    if (upstream->uplink != NULL)
        courier_free(&upstream->uplink->courier);
    free(upstream->uplink);
    upstream->uplink = NULL;
}

static void plan_next_attempt(struct upstream *upstream, int64_t least_ms)
{
    upstream->pause_ms =
        (int64_t)kevy_min(kevy_max(2 * upstream->pause_ms, FIRST_PAUSE_MS), LONGEST_PAUSE_MS);
    upstream->next_attempt_ms = kevy_steady_ms() + (int64_t)kevy_max(upstream->pause_ms, least_ms);
}

static void reap(struct upstream *upstream)
{
    const struct uplink *uplink = upstream->uplink;

    pthread_join(upstream->thread, NULL);
    upstream->redis = uplink->redis;
    if (uplink->was_up)
        upstream->pause_ms = 0;
    if (!is_stale(upstream))
        plan_next_attempt(upstream, uplink->status == KEVY_INVALID ? HOPELESS_PAUSE_MS : 0);
    free_uplink(upstream);
}

static void prepare(struct upstream *upstream, int fd)
{
    struct router *router = upstream->router;
    struct uplink *uplink = upstream->uplink;

    uplink->router = router;
    uplink->figures = &router->board->replication.link;
    uplink->settings = router->settings;
    uplink->redis = upstream->redis;
    uplink->fd = -1;
    uplink->courier.outlet.fd = fd;
    uplink->courier.offset = uplink->acknowledged = uplink->synced = uplink->syncing = NO_OFFSET;
    if (uplink->figures->role_serial != router->settings.values.role_serial)
        uplink->figures->failure.message[0] = '\0';
    uplink->figures->state = KEVY_LINK_CONNECTING;
    uplink->figures->role_serial = router->settings.values.role_serial;
}

static char *address_of_primary(const struct router *router)
{
    const struct kevy_endpoint *primary = &router->settings.values.replicaof;
    char *address;

    return asprintf(&address, "%s:%" PRId64, primary->host, primary->port) > 0 ? address : NULL;
}

/* The connection closes by itself if the other end of its socket does. */
static bool start_on(struct upstream *upstream, const int fds[2])
{
    upstream->connection = connection_open(upstream->router, fds[0], NULL);
    if (upstream->connection == NULL)
        return false;
    connection_make_upstream(upstream->connection);
    upstream->connection->address = address_of_primary(upstream->router);
    upstream->router->board->replication.is_link_open = true;
    upstream->uplink = calloc(1, sizeof *upstream->uplink);
    if (upstream->uplink == NULL)
        return false;
    prepare(upstream, fds[1]);
    return pthread_create(&upstream->thread, NULL, uplink_run, upstream->uplink) == 0;
}

static void start(struct upstream *upstream)
{
    int fds[2] = { -1, -1 };

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) == 0 &&
        start_on(upstream, fds))
        return;
    kevy_report(&upstream->router->reporter, KEVY_WARNING,
                "no link to the primary: out of memory or file descriptors");
    if (fds[1] >= 0)
        close(fds[1]);
    free_uplink(upstream);
    plan_next_attempt(upstream, LONGEST_PAUSE_MS);
    look_again(upstream, LONGEST_PAUSE_MS);
}

static void start_when_due(struct upstream *upstream)
{
    int64_t left_ms = upstream->next_attempt_ms - kevy_steady_ms();

    if (left_ms > 0)
        look_again(upstream, left_ms);
    else
        start(upstream);
}

/* A thread that waits for a name server cannot be told to stop, so nothing here waits for it. */
static void on_timer(int fd, short events, void *argument)
{
    struct upstream *upstream = argument;
    struct router *router = upstream->router;

    (void)fd;
    (void)events;
    router_begin_turn(router);
    if (upstream->connection != NULL && upstream->connection->is_finishing)
        connection_finish(upstream->connection);
    if (upstream->connection != NULL)
        return;
    if (upstream->uplink != NULL && upstream->uplink->is_done)
        reap(upstream);
    if (upstream->uplink != NULL)
        look_again(upstream, THREAD_POLL_MS);
    else if ((role_is_replica(router) || role_may_undo_load(router)) && !router->process->must_stop)
        start_when_due(upstream);
}

bool upstream_open(struct router *router)
{
    struct upstream *upstream = calloc(1, sizeof *upstream);
    struct kevy_replication *replication = &router->board->replication;

    if (upstream == NULL)
        return false;
    router->upstream = upstream;
    upstream->router = router;
    upstream->timer = evtimer_new(router->events, on_timer, upstream);
    if (replication->link.state == KEVY_LINK_UP) {
        replication->link.down_since_ms = kevy_steady_ms();
        replication->era++;
    }
    replication->link.state = KEVY_LINK_DOWN;
    replication->is_link_open = false;
    if (upstream->timer != NULL)
        look_again(upstream, 0);
    return upstream->timer != NULL;
}

void upstream_note_change(struct upstream *upstream)
{
    if (upstream->connection != NULL)
        upstream->connection->is_finishing = true;
    upstream->pause_ms = 0;
    upstream->next_attempt_ms = 0;
    look_again(upstream, 0);
}

void upstream_forget(struct connection *connection)
{
    struct router *router = connection->router;

    router->upstream->connection = NULL;
    router->board->replication.is_link_open = false;
    look_again(router->upstream, 0);
}

static void plan(struct router *router, const struct kevy_shipment *shipment,
                 struct kevy_bytes (*arguments)[3])
{
    struct kevy_split *split = &router->split;

    kevy_split_among(split, NULL, 0, 0, 0);
    split->shards = shipment->shards;
    split->part_count = 0;
    for (uint64_t rest = shipment->shards; rest != 0; rest &= rest - 1) {
        unsigned shard = (unsigned)__builtin_ctzll(rest);
        struct kevy_bytes *argv = arguments[shard];

        argv[0] = KEVY_BYTES(KEVY_APPLY_COMMAND);
        argv[1] = KEVY_BYTES_OF_STRUCT(shipment->facts);
        argv[2] = kevy_buffer_bytes(&shipment->parts[shard]);
        split->parts[split->part_count++] = (struct kevy_split_part){ shard, argv, 3 };
    }
}

enum wait upstream_deliver(struct connection *connection)
{
    struct router *router = connection->router;
    struct courier *courier = &router->upstream->uplink->courier;
    struct kevy_bytes arguments[KEVY_MAX_SHARDS][3];
    struct planned planned = {
        kevy_registry_find_any(router->registry, KEVY_BYTES(KEVY_APPLY_COMMAND)),
        .flags = KEVY_CMD_WRITE,
    };
    enum wait wait = pause_admit(connection, planned.command->command);

    if (wait != WAIT_NONE)
        return wait;
    if (connection->hold != NULL)
        return WAIT_HOLD;
    if (memory_is_awaited(router))
        return WAIT_MEMORY;
    plan(router, &courier->shipments[courier->shipments_taken % COURIER_RECEIPTS], arguments);
    if (forward_planned(connection, &planned, &wait) == FORWARD_SENT)
        courier->shipments_taken++;
    return wait;
}
