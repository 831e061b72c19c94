#include "kevy-router/replication/downstream.h"

#include <errno.h>
#include <event2/event.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "commands/arguments.h"
#include "kevy-router/address.h"
#include "kevy-router/commands.h"
#include "kevy-router/output_limits.h"
#include "kevy-router/replication/berths.h"
#include "kevy-router/replication/logs.h"
#include "kevy-router/replication/outlet.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/replication/source.h"
#include "kevy-router/replication/wait.h"

#define UNSENT_BYTES_MAX (256 * KEVY_KIB)

struct downstream {
    /* What it has said of itself. */
    bool is_kevy;
    uint64_t id;
    struct kevy_endpoint address;

    /* From PSYNC on. */
    struct kevy_berth *berth;
    struct event *stream;
    struct event *timer;
    bool is_paused;

    /* Once it has a `stream`. */
    struct connection *connection;
    struct outlet published; /* to the source */
    LIST_ENTRY(downstream) link;
};

bool downstream_is_replica(const struct connection *connection)
{
    return connection->downstream != NULL && connection->downstream->berth != NULL;
}

void downstream_free(struct connection *connection)
{
    struct downstream *downstream = connection->downstream;

    if (downstream->stream != NULL) {
        LIST_REMOVE(downstream, link);
        connection->router->figures->pubsub.replicas--;
        event_free(downstream->stream);
        close(downstream->published.fd);
        outlet_free(&downstream->published);
    }
    if (downstream->timer != NULL)
        event_free(downstream->timer);
    if (downstream->berth != NULL) {
        downstream->berth->state = KEVY_BERTH_FREE;
        kevy_report(&connection->router->reporter, KEVY_INFO, "replica %s:%" PRId64 " has left",
                    downstream->address.host, downstream->address.port);
    }
    free(downstream);
    connection->downstream = NULL;
}

/* One that is syncing, or as far behind as no subscriber may be, goes without. */
void downstream_publish(struct router *router, struct kevy_publication publication)
{
    struct downstream *downstream;

    LIST_FOREACH(downstream, &router->role.replicas, link) {
        if (downstream->berth->state != KEVY_BERTH_ONLINE ||
            outlet_pending_bytes(&downstream->published) > output_limit_for_pushes(router))
            continue;
        kevy_publication_put(&downstream->published.pending, publication);
        connection_touch(downstream->connection);
    }
}

/* What the source cannot take yet is tried again when it next sends something. */
static void push_published(struct connection *connection)
{
    struct kevy_error error;

    if (outlet_push(&connection->downstream->published, &error) == KEVY_NO_MEMORY)
        connection->is_finishing = true;
    kevy_news_wake_all(&connection->router->board->replication);
}

void downstream_refill(struct connection *connection)
{
    struct downstream *downstream = connection->downstream;
    bool is_full = connection_unsent_bytes(connection) >= UNSENT_BYTES_MAX;
    bool must_pause = is_full || connection->is_finishing;

    if (!outlet_is_empty(&downstream->published))
        push_published(connection);
    if (downstream->stream == NULL || downstream->is_paused == must_pause)
        return;
    downstream->is_paused = must_pause;
    if (must_pause)
        event_del(downstream->stream);
    else
        event_add(downstream->stream, NULL);
}

static void on_stream(int fd, short events, void *argument)
{
    struct connection *connection = argument;
    char *room = kevy_buffer_reserve(&connection->output, UNSENT_BYTES_MAX);
    ssize_t got = room != NULL ? read(fd, room, UNSENT_BYTES_MAX) : 0;

    (void)events;
    if (got > 0)
        connection->output.len += (size_t)got;
    else if (got == 0 || errno != EAGAIN)
        connection_finish(connection);
    connection_touch(connection);
}

static void on_timer(int fd, short events, void *argument)
{
    struct connection *connection = argument;
    const struct kevy_berth *berth = connection->downstream->berth;

    (void)fd;
    (void)events;
    if (berth->state == KEVY_BERTH_SUPERSEDED)
        connection_close(connection);
    else if (berth_lag(berth) > connection->router->settings.values.repl_timeout_s)
        connection_cut_off(connection, "it is a replica, and has been silent for repl_timeout");
}

/* An offset of -1 says only that the replica is alive. */
static enum kevy_status take_acknowledgement(struct kevy_call *call, struct kevy_berth *berth)
{
    enum kevy_berth_state syncing = KEVY_BERTH_SYNCING;
    int64_t offset;
    int64_t synced_offset;

    berth->heard_ms = kevy_steady_ms();
    if (!kevy_parse_integer(call->argv[2], &offset) || offset < 0)
        return KEVY_OK;
    kevy_chase_note(&berth->chase, (uint64_t)offset, logs_newest(call_router(call)));
    if (call->argc == 5 && kevy_parse_integer(call->argv[4], &synced_offset) && synced_offset >= 0)
        berth->synced_end = (uint64_t)synced_offset + 1;
    atomic_compare_exchange_strong(&berth->state, &syncing, KEVY_BERTH_ONLINE);
    wait_tell_others(call_router(call));
    return KEVY_OK;
}

static enum kevy_status take_option(struct kevy_call *call, struct kevy_bytes name,
                                    struct kevy_bytes value)
{
    struct downstream *downstream = call_connection(call)->downstream;

    if (kevy_bytes_is(name, "listening-port"))
        return kevy_integer_of(value, &downstream->address.port);
    if (kevy_bytes_is(name, "ip-address") && !kevy_is_host(value))
        return KEVY_REFUSE(call, "ERR REPLCONF ip-address must be a host's name or address");
    if (kevy_bytes_is(name, "ip-address"))
        *kevy_bytes_copy(downstream->address.host, value) = '\0';
    else if (kevy_bytes_is(name, "capa") && kevy_bytes_is(value, KEVY_STREAM_CAPABILITY))
        downstream->is_kevy = true;
    else if (kevy_bytes_is(name, "run-id"))
        downstream->id = kevy_xxh3(value, 0);
    else if (!kevy_bytes_is(name, "capa") && !kevy_bytes_is(name, "version"))
        return KEVY_REFUSE(call, "ERR Unrecognized REPLCONF option: %.*s",
                           (int)kevy_min(name.len, 128), name.data);
    return KEVY_OK;
}

/* REPLCONF [option value ...]. ACK gets no reply, which would land in the stream. */
static enum kevy_status cmd_replconf(struct kevy_call *call)
{
    struct connection *connection = call_connection(call);

    if (call->argc % 2 == 0)
        return KEVY_SYNTAX;
    if (connection->downstream == NULL)
        connection->downstream = calloc(1, sizeof *connection->downstream);
    if (connection->downstream == NULL)
        return KEVY_NO_MEMORY;
    if (call->argc > 1 && kevy_bytes_is(call->argv[1], "ACK") && downstream_is_replica(connection))
        return take_acknowledgement(call, connection->downstream->berth);
    for (size_t i = 1; i < call->argc; i += 2)
        KEVY_TRY(take_option(call, call->argv[i], call->argv[i + 1]));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status check_fitness(struct kevy_call *call)
{
    const struct downstream *downstream = call_connection(call)->downstream;
    const struct router *router = call_router(call);

    if (downstream == NULL || !downstream->is_kevy)
        return KEVY_REFUSE(call, "ERR only a kevy that speaks " KEVY_STREAM_CAPABILITY " can be a "
                                 "replica of this one; for Redis, use kevy-cli export --rdb");
    if (downstream->berth != NULL)
        return KEVY_REFUSE(call, "ERR the connection is a replica's already");
    if (downstream->id == kevy_xxh3(kevy_bytes_of(router->board->run_id), 0))
        return KEVY_REFUSE(call, "ERR a server cannot be its own replica");
    if (!router->settings.values.aof)
        return KEVY_REFUSE(call, "ERR a primary needs aof = true, since replicas follow its log");
    if (role_is_replica(router) && role_link_state(router) != KEVY_LINK_UP)
        return KEVY_REFUSE(call, "NOMASTERLINK Can't SYNC while not connected with my master");
    return role_is_loading(router) ? KEVY_REFUSE(call, KEVY_LOADING_ERROR) : KEVY_OK;
}

/* Without the file, a restart costs each replica a full sync and no more. */
static bool start_backlog(struct kevy_settings *settings, void *context)
{
    const struct router *router = context;
    struct kevy_error error;

    if (settings->keeps_backlog)
        return false;
    if (kevy_lineage_write(&router->board->directory, &router->board->replication.lineage,
                           &error) != KEVY_OK)
        kevy_report(&router->reporter, KEVY_WARNING, "%s", error.message);
    settings->keeps_backlog = true;
    return true;
}

static void fill_in_host(struct connection *connection)
{
    struct kevy_endpoint *address = &connection->downstream->address;
    struct address peer = address_of_peer(connection->fd);
    struct kevy_endpoint seen = { "127.0.0.1", 0 }; /* for a Unix socket */

    kevy_endpoint_parse(&seen, kevy_bytes_of(peer.text));
    if (address->host[0] == '\0')
        memcpy(address->host, seen.host, sizeof seen.host);
}

static void enlist(struct connection *connection, int source_fd)
{
    struct downstream *downstream = connection->downstream;

    downstream->connection = connection;
    downstream->published.fd = source_fd;
    LIST_INSERT_HEAD(&connection->router->role.replicas, downstream, link);
    connection->router->figures->pubsub.replicas++;
}

static bool open_stream(struct connection *connection, const struct source_terms *terms)
{
    struct downstream *downstream = connection->downstream;
    struct event_base *events = connection->router->events;
    int fd = source_start(connection->router, terms);

    if (fd < 0)
        return false;
    downstream->stream = event_new(events, fd, EV_READ | EV_PERSIST, on_stream, connection);
    if (downstream->stream == NULL) {
        close(fd);
        return false;
    }
    enlist(connection, fd);
    downstream->timer = event_new(events, -1, EV_PERSIST, on_timer, connection);
    return downstream->timer != NULL && event_add(downstream->stream, NULL) == 0 &&
           event_add(downstream->timer, &(struct timeval){ .tv_sec = 1 }) == 0;
}

/* PSYNC replicationid offset. The era is read first, so that it ends if the checks stop holding. */
static enum kevy_status cmd_psync(struct kevy_call *call)
{
    struct connection *connection = call_connection(call);
    struct router *router = connection->router;
    struct source_terms terms = { kevy_token_of_words(call->argv[1], call->argv[2]),
                                  .era = router->board->replication.era };

    KEVY_TRY(check_fitness(call));
    fill_in_host(connection);
    terms.address = connection->downstream->address;
    connection->downstream->berth = berth_take(router, connection->downstream->id, &terms.address);
    if (connection->downstream->berth == NULL)
        return KEVY_REFUSE(call, "ERR a server can have at most %d replicas", KEVY_MAX_REPLICAS);
    kevy_board_change(router->board, start_backlog, router);
    if (!open_stream(connection, &terms))
        return KEVY_NO_MEMORY;
    return kevy_reply_simple(call->reply, KEVY_STREAM_GREETING);
}

#define LINK_FLAGS (KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS | KEVY_CMD_NO_MULTI)

const struct kevy_command downstream_commands[] = {
    { .name = "psync",
      .run = cmd_psync,
      .arity = 3,
      .flags = LINK_FLAGS | KEVY_CMD_BARRIER,
      .syntax = "replicationid offset",
      .summary = "Makes the connection a replica's, and starts its stream." },
    { .name = "replconf",
      .run = cmd_replconf,
      .arity = -1,
      .flags = LINK_FLAGS,
      .syntax = "[option value [option value ...]]",
      .summary = "Tells a primary about a replica." },
    { 0 },
};
