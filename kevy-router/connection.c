#include "kevy-router/connection.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "kevy-router/access.h"
#include "kevy-router/address.h"
#include "kevy-router/blocked.h"
#include "kevy-router/bundling.h"
#include "kevy-router/clients/seats.h"
#include "kevy-router/clients/tracker.h"
#include "kevy-router/dispatch.h"
#include "kevy-router/marks.h"
#include "kevy-router/monitoring/monitor.h"
#include "kevy-router/output_limits.h"
#include "kevy-router/push.h"
#include "kevy-router/rehearsal.h"
#include "kevy-router/replication/downstream.h"
#include "kevy-router/replication/upstream.h"
#include "kevy-router/replication/wait.h"
#include "kevy-router/subscriptions.h"
#include "kevy-router/transaction.h"
#include "kevy-router/watch.h"
#include "libsecurity/transport.h"

#define LARGEST_READ_BYTES KEVY_MIB

enum { IDLE_MS = 1000 };

static void follow(struct event *event, bool *is_followed, bool wanted)
{
    if (*is_followed == wanted)
        return;
    *is_followed = wanted;
    if (wanted)
        event_add(event, NULL);
    else
        event_del(event);
}

static bool is_listed(enum wait wait)
{
    return wait != WAIT_NONE && wait != WAIT_TRY && wait != WAIT_BLOCKED;
}

void connection_park(struct connection *connection, enum wait wait)
{
    struct router *router = connection->router;

    if (is_listed(connection->wait))
        TAILQ_REMOVE(&router->parked, connection, parked_link);
    router->parked_count += (size_t)(is_listed(wait) - is_listed(connection->wait));
    router->figures->blocked_clients += (wait == WAIT_PAUSE) - (connection->wait == WAIT_PAUSE);
    connection->wait = wait;
    if (is_listed(wait)) {
        TAILQ_INSERT_TAIL(&router->parked, connection, parked_link);
        watch_start(router);
    } else if (!connection->is_finishing) {
        follow(connection->readable, &connection->is_reading, true);
    }
}

void connection_resume(struct connection *connection)
{
    bool has_input = connection->input.len > 0 && !connection->is_finishing;

    connection_park(connection, has_input ? WAIT_TURN : WAIT_NONE);
}

void connection_finish(struct connection *connection)
{
    connection->is_finishing = true;
    connection_park(connection, WAIT_NONE);
    connection_touch(connection);
}

/* Returns how many of the bytes are done with. A client that has gone gets nothing, but the
 * requests that it left behind still run. */
static size_t count_sent(struct connection *connection, ssize_t result, size_t offered)
{
    size_t sent = (size_t)result;

    if (result < 0)
        sent = errno == EAGAIN || errno == EINTR ? 0 : offered;
    connection->router->figures->writes++;
    connection->router->figures->output_bytes += sent;
    connection->output_bytes += sent;
    connection->active_ms = connection->router->turn_ms;
    return sent;
}

static struct kevy_bytes unsent_output(const struct connection *connection)
{
    return kevy_bytes_after(kevy_buffer_bytes(&connection->output), connection->output_sent);
}

/* But for bundling the client would have these replies, and they may tell of writes that ran. */
static void send_kept_replies(struct connection *connection)
{
    size_t len = bundling_kept_bytes(connection);
    const char *kept = unsent_output(connection).data;

    if (len > 0 && !connection->output.failed)
        count_sent(connection, transport_send(connection->fd, connection->tls, kept, len), len);
}

void connection_close(struct connection *connection)
{
    if (connection->fd < 0)
        return;
    send_kept_replies(connection);
    connection_finish(connection);
    follow(connection->readable, &connection->is_reading, false);
    follow(connection->writable, &connection->is_writing, false);
    wait_free(connection);
    if (connection->downstream != NULL)
        downstream_free(connection);
    tls_session_free(connection->tls);
    connection->tls = NULL;
    seat_leave(connection);
    close(connection->fd);
    connection->fd = -1;
    connection->router->figures->clients--;
}

static const char *remember_address(char **text, struct address (*find)(int fd), int fd)
{
    if (*text == NULL)
        *text = strdup(find(fd).text);
    return *text != NULL ? *text : "?:0";
}

const char *connection_address(struct connection *connection)
{
    return remember_address(&connection->address, address_of_peer, connection->fd);
}

const char *connection_own_address(struct connection *connection)
{
    return remember_address(&connection->own_address, address_of_self, connection->fd);
}

void connection_end_pushes(struct connection *connection)
{
    subscriptions_end_all(connection);
    tracker_stop(connection);
    monitor_stop(connection);
}

void connection_cut_off(struct connection *connection, const char *reason)
{
    kevy_report(&connection->router->reporter, KEVY_WARNING, "closing client %" PRIu64 " (%s): %s",
                connection->id, connection_address(connection), reason);
    connection->router->figures->cut_off_connections++;
    connection_close(connection);
}

/* Whole requests are parsed where they land, in memory that all connections share. Only what is
 * left of them moves to the connection's own buffer, which then takes the reads until it is empty.
 */
static struct kevy_buffer *buffer_for_reading(struct connection *connection,
                                              struct kevy_buffer *shared)
{
    struct kevy_buffer *input = &connection->input;

    if (input->len == 0)
        return shared;
    kevy_buffer_drop(input, connection->input_done);
    connection->input_done = 0;
    kevy_buffer_reserve(input,
                        kevy_min(kevy_max(input->len, TLS_RECORD_BYTES), LARGEST_READ_BYTES));
    return input;
}

static void receive(struct connection *connection)
{
    struct router *router = connection->router;
    struct kevy_buffer shared = kevy_buffer_over(router->input, sizeof router->input);
    struct kevy_buffer *into = buffer_for_reading(connection, &shared);
    ssize_t got = transport_receive(connection->fd, connection->tls, into->data + into->len,
                                    kevy_min(into->capacity - into->len, LARGEST_READ_BYTES));

    if (got <= 0) {
        if (got == 0 && blocked_outlast_input(connection))
            follow(connection->readable, &connection->is_reading, false);
        else if (got == 0 || (errno != EAGAIN && errno != EINTR))
            connection_finish(connection);
        return;
    }
    into->len += (size_t)got;
    router->figures->reads++;
    router->figures->input_bytes += (size_t)got;
    connection->input_bytes += (size_t)got;
    connection->active_ms = router->turn_ms;
    if (into != &shared) {
        dispatch_buffered(connection);
        return;
    }
    size_t used = dispatch_input(connection, kevy_buffer_bytes(&shared));

    if (used < shared.len && !connection->is_finishing)
        kevy_buffer_append(&connection->input, kevy_bytes_after(kevy_buffer_bytes(&shared), used));
}

/* Reading is how the router learns that a blocked client has gone. */
static bool takes_input(const struct connection *connection)
{
    if (connection->wait == WAIT_BLOCKED)
        return connection->input.len - connection->input_done < LARGEST_READ_BYTES;
    return connection->wait == WAIT_NONE && !connection->is_finishing;
}

/* A wait is mostly over before more input comes, so the socket is dropped from the poll only then.
 */
static void on_readable(int fd, short events, void *argument)
{
    struct connection *connection = argument;

    (void)fd;
    (void)events;
    connection->router->has_worked = true;
    if (!takes_input(connection)) {
        follow(connection->readable, &connection->is_reading, false);
        return;
    }
    router_begin_turn(connection->router);
    receive(connection);
    if (connection->input.failed)
        connection_touch(connection);
}

static void on_writable(int fd, short events, void *argument)
{
    struct connection *connection = argument;

    (void)fd;
    (void)events;
    connection->router->has_worked = true;
    connection_touch(connection);
}

static void drop_output(struct connection *connection, size_t count)
{
    struct kevy_buffer *output = &connection->output;

    connection->output_sent += count;
    if (connection->output_sent == output->len) {
        kevy_buffer_reuse(output);
        connection->output_sent = 0;
    } else if (connection->output_sent > output->len / 2) {
        kevy_buffer_drop(output, connection->output_sent);
        connection->output_sent = 0;
    }
}

/* A copy costs nothing beside encryption. A reply that is past the limit must not go out in part.
 */
static bool can_send_at_once(const struct connection *connection, size_t len)
{
    return connection->tls == NULL && !connection->is_writing && !connection->output.failed &&
           !connection->queue.is_muted && !output_is_past_hard_limit(connection, len);
}

/* Offers the socket the output and then the replies. Returns how much of those it took. */
static size_t send_behind_output(struct connection *connection, const struct kevy_bytes *replies,
                                 size_t count)
{
    struct kevy_bytes earlier = unsent_output(connection);
    struct iovec parts[1 + CONNECTION_RUN_MAX] = { { (void *)earlier.data, earlier.len } };
    struct msghdr all = { .msg_iov = parts, .msg_iovlen = 1 + count };
    size_t len = 0;

    for (size_t i = 0; i < count; i++) {
        parts[1 + i] = (struct iovec){ (void *)replies[i].data, replies[i].len };
        len += replies[i].len;
    }
    if (!can_send_at_once(connection, len))
        return 0;
    size_t sent =
        count_sent(connection, sendmsg(connection->fd, &all, MSG_NOSIGNAL), earlier.len + len);

    drop_output(connection, kevy_min(sent, earlier.len));
    return sent - kevy_min(sent, earlier.len);
}

void connection_send_run(struct connection *connection, const struct kevy_bytes *replies,
                         size_t count)
{
    size_t sent = send_behind_output(connection, replies, count);

    for (size_t i = 0; i < count; i++) {
        if (sent < replies[i].len)
            kevy_buffer_append(&connection->output, kevy_bytes_after(replies[i], sent));
        sent -= kevy_min(sent, replies[i].len);
    }
}

static void send_output(struct connection *connection)
{
    struct kevy_bytes unsent = unsent_output(connection);
    ssize_t result = transport_send(connection->fd, connection->tls, unsent.data, unsent.len);
    size_t sent = count_sent(connection, result, unsent.len);

    if (sent < unsent.len && (sent > 0 || !connection->is_writing))
        connection->last_sent_ms = kevy_steady_ms();
    drop_output(connection, sent);
    follow(connection->writable, &connection->is_writing, connection->output.len > 0);
    connection->router->has_full_sockets |= connection->is_writing;
}

static void free_connection(struct connection *connection)
{
    if (connection->is_upstream)
        upstream_forget(connection);
    blocked_free(connection);
    rehearsal_free(connection);
    transaction_reset(connection);
    TAILQ_REMOVE(&connection->router->connections, connection, link);
    if (connection->readable != NULL)
        event_free(connection->readable);
    if (connection->writable != NULL)
        event_free(connection->writable);
    free(connection->address);
    free(connection->own_address);
    free(connection->name);
    free(connection->library_name);
    free(connection->library_version);
    free(connection);
}

static void clear_away(struct connection *connection)
{
    if (connection->queue.held_since_ms != 0)
        TAILQ_REMOVE(&connection->router->held, connection, held_link);
    connection->queue.held_since_ms = 0;
    push_forget(connection);
    bundling_forget(connection);
    queue_free(&connection->queue);
    kevy_buffer_free(&connection->input);
    kevy_buffer_free(&connection->output);
    if (connection->awaited_count == 0)
        free_connection(connection);
}

static void flush(struct connection *connection)
{
    if (connection->input.failed || connection->output.failed || connection->queue.slots.failed ||
        connection->queue.stash.failed)
        connection_cut_off(connection, "out of memory");
    else if (connection->output.len > OUTPUT_ALLOWANCE_BYTES &&
             output_is_past_hard_limit(connection, 0))
        connection_cut_off(connection, "it is past its hard client_output_buffer_limit");
    else if (connection->output.len > 0 && !bundling_says_wait(connection))
        send_output(connection);
    if (connection->downstream != NULL)
        downstream_refill(connection);
    if (connection->is_finishing && connection->output.len == 0 &&
        queue_is_empty(&connection->queue))
        connection_close(connection);
    if (connection->fd >= 0 && connection->is_writing && connection_is_over_limit(connection))
        watch_start(connection->router);
}

/* Flushing one connection touches no other, and it stays marked until it is done. */
void connections_flush(struct router *router)
{
    struct connection *next = TAILQ_FIRST(&router->touched);

    router->has_worked |= next != NULL;
    TAILQ_INIT(&router->touched);
    while (next != NULL) {
        struct connection *connection = next;

        next = TAILQ_NEXT(connection, touched_link);
        if (connection->fd >= 0)
            flush(connection);
        if (connection->is_finishing) {
            connection_end_pushes(connection);
            blocked_abandon(connection);
        }
        connection->is_touched = false;
        if (connection->fd < 0)
            clear_away(connection);
    }
}

static void free_if_empty(struct kevy_buffer *buffer)
{
    if (buffer->len == 0 && !buffer->failed)
        kevy_buffer_free(buffer);
}

void connections_trim(struct router *router)
{
    struct connection *connection;
    bool are_all_idle = true;

    if (router_traffic(router) == router->trimmed_traffic)
        return;
    TAILQ_FOREACH(connection, &router->connections, link) {
        if (router->turn_ms - connection->active_ms < IDLE_MS) {
            are_all_idle = false;
            continue;
        }
        free_if_empty(&connection->input);
        free_if_empty(&connection->output);
        free_if_empty(&connection->queue.slots);
        free_if_empty(&connection->queue.stash);
    }
    if (are_all_idle)
        router->trimmed_traffic = router_traffic(router);
    watch_start(router); /* which hands the memory back */
}

void connections_finish_all(struct router *router)
{
    struct connection *connection;

    TAILQ_FOREACH(connection, &router->connections, link)
        connection_finish(connection);
}

void connection_make_upstream(struct connection *connection)
{
    connection->is_upstream = true;
    access_give_all(connection);
}

struct connection *connection_open(struct router *router, int fd, struct tls_session *tls)
{
    struct connection *connection = calloc(1, sizeof *connection);

    if (connection == NULL) {
        tls_session_free(tls);
        close(fd);
        return NULL;
    }
    connection->router = router;
    connection->fd = fd;
    connection->tls = tls;
    connection->id = ++router->board->last_client_id;
    connection->asker_id = marks_new_id(connection);
    connection->opened_ms = kevy_steady_ms();
    connection->active_ms = connection->opened_ms;
    access_start_over(connection);
    connection->readable =
        event_new(router->events, fd, EV_READ | EV_PERSIST, on_readable, connection);
    connection->writable =
        event_new(router->events, fd, EV_WRITE | EV_PERSIST, on_writable, connection);
    TAILQ_INSERT_TAIL(&router->connections, connection, link);
    router->figures->clients++;
    router->figures->connections++;
    if (connection->readable == NULL || connection->writable == NULL || !seat_take(connection))
        connection_close(connection);
    else
        follow(connection->readable, &connection->is_reading, true);
    return connection;
}
