#include "kevy-router/replication/wait.h"

#include <event2/event.h>
#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "kevy-router/commands.h"
#include "kevy-router/replication/berths.h"
#include "kevy-router/replication/logs.h"
#include "kevy-router/replication/role.h"
#include "libshm/bell.h"

enum { LOOK_MS = 100 }; /* for a client that has gone, since a parked one is not read from */

struct vigil {
    bool is_for_disks;
    int64_t local_count;
    int64_t replica_count;
    uint64_t position;
    int64_t deadline_ms;
    struct event *timer;
};

static bool has_local(const struct router *router, const struct vigil *vigil)
{
    return router->settings.values.aof && logs_have_synced(router, vigil->position);
}

/* Unless it `must`, only if enough have the writes. */
static bool answer(const struct router *router, const struct vigil *vigil, bool must,
                   struct kevy_reply *reply)
{
    int64_t replica_count = berths_count_having(router, vigil->position, vigil->is_for_disks);
    int64_t local_count = vigil->is_for_disks && has_local(router, vigil);

    if (!must && (replica_count < vigil->replica_count || local_count < vigil->local_count))
        return false;
    if (vigil->is_for_disks) {
        kevy_reply_array(reply, 2);
        kevy_reply_int(reply, local_count);
    }
    kevy_reply_int(reply, replica_count);
    return true;
}

void wait_free(struct connection *connection)
{
    struct router *router = connection->router;

    if (connection->vigil == NULL)
        return;
    router->board->replication.waiters[router->index]--;
    router->figures->blocked_clients--;
    router->figures->timed_clients -= connection->vigil->deadline_ms != INT64_MAX;
    event_free(connection->vigil->timer);
    free(connection->vigil);
    connection->vigil = NULL;
}

/* Its queue is empty, so the reply goes straight to the output. */
bool wait_conclude(struct connection *connection)
{
    const struct vigil *vigil = connection->vigil;
    struct kevy_reply reply = { &connection->output, connection->resp3 };

    if (role_is_replica(connection->router))
        kevy_reply_error(&reply, "UNBLOCKED force unblock from blocking operation, instance state "
                                 "changed (master -> replica?)");
    else if (!answer(connection->router, vigil, kevy_steady_ms() >= vigil->deadline_ms, &reply))
        return false;
    connection_touch(connection);
    wait_free(connection);
    return true;
}

void wait_tell_others(const struct router *router)
{
    for (unsigned other = 0; other < router->hub.layout.router_count; other++) {
        if (other != router->index && router->board->replication.waiters[other] > 0)
            shm_bell_ring(router->hub.layout.router_bells[other]);
    }
}

static void arm_timer(const struct vigil *vigil)
{
    int64_t left_ms = vigil->deadline_ms - kevy_steady_ms();
    int64_t pause_ms = left_ms < 1 ? 1 : (int64_t)kevy_min((uint64_t)left_ms, LOOK_MS);

    evtimer_add(vigil->timer, &(struct timeval){ .tv_usec = pause_ms * 1000 });
}

/* That it fires is enough to have the parked connections looked at. */
static void on_timer(int fd, short events, void *argument)
{
    struct connection *connection = argument;

    (void)fd;
    (void)events;
    if (poll(&(struct pollfd){ .fd = connection->fd, .events = POLLRDHUP }, 1, 0) > 0)
        connection_close(connection);
    else
        arm_timer(connection->vigil);
}

static enum kevy_status park(struct connection *connection, struct vigil vigil)
{
    struct router *router = connection->router;

    vigil.timer = evtimer_new(router->events, on_timer, connection);
    if (vigil.timer == NULL)
        return KEVY_NO_MEMORY;
    connection->vigil = malloc(sizeof vigil);
    if (connection->vigil == NULL) {
        event_free(vigil.timer);
        return KEVY_NO_MEMORY;
    }
    *connection->vigil = vigil;
    router->board->replication.waiters[router->index]++;
    router->figures->blocked_clients++;
    router->figures->timed_clients += vigil.deadline_ms != INT64_MAX;
    arm_timer(&vigil);
    connection_park(connection, WAIT_REPLICAS);
    return KEVY_OK;
}

/* In a transaction it does not wait. */
static enum kevy_status begin(struct kevy_call *call, struct vigil vigil)
{
    struct connection *connection = call_connection(call);
    int64_t timeout_ms;

    KEVY_TRY(kevy_timeout_ms_of(call, call->argv[call->argc - 1], kevy_unix_ms(), &timeout_ms));
    if (vigil.local_count > 0 && !connection->router->settings.values.aof)
        return KEVY_REFUSE(call, "ERR WAITAOF cannot be used when numlocal is set but appendonly "
                                 "is disabled.");
    vigil.deadline_ms = timeout_ms > 0 ? kevy_steady_ms() + timeout_ms + 1 : INT64_MAX;
    vigil.position = logs_newest(connection->router);
    if (answer(connection->router, &vigil, connection->transaction.own_count > 0, call->reply))
        return KEVY_OK;
    return park(connection, vigil);
}

/* WAIT numreplicas timeout */
static enum kevy_status cmd_wait(struct kevy_call *call)
{
    struct vigil vigil = { 0 };

    if (role_is_replica(call_router(call)))
        return KEVY_REFUSE(call, "ERR WAIT cannot be used with replica instances.");
    KEVY_TRY(kevy_integer_of(call->argv[1], &vigil.replica_count));
    return begin(call, vigil);
}

/* WAITAOF numlocal numreplicas timeout */
static enum kevy_status cmd_waitaof(struct kevy_call *call)
{
    struct vigil vigil = { .is_for_disks = true };

    KEVY_TRY(kevy_integer_of(call->argv[1], &vigil.local_count));
    if (vigil.local_count < 0 || vigil.local_count > 1)
        return KEVY_REFUSE(call, "ERR value is out of range, value must between 0 and 1");
    if (!kevy_parse_integer(call->argv[2], &vigil.replica_count) || vigil.replica_count < 0)
        return KEVY_REFUSE(call, KEVY_NOT_POSITIVE);
    if (role_is_replica(call_router(call)))
        return KEVY_REFUSE(call, "ERR WAITAOF cannot be used with replica instances.");
    return begin(call, vigil);
}

const struct kevy_command wait_commands[] = {
    { .name = "wait",
      .run = cmd_wait,
      .arity = 3,
      .flags = KEVY_CMD_BLOCKING | KEVY_CMD_BARRIER,
      .syntax = "numreplicas timeout",
      .summary = "Waits until replicas have the writes so far." },
    { .name = "waitaof",
      .run = cmd_waitaof,
      .arity = 4,
      .flags = KEVY_CMD_BLOCKING | KEVY_CMD_BARRIER,
      .syntax = "numlocal numreplicas timeout",
      .summary = "Waits until this server and its replicas have synced the writes so far." },
    { 0 },
};
