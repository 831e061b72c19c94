#include "kevy-router/bundling.h"

#define WORTH_A_SEND_BYTES (16 * KEVY_KIB)

enum { LONGEST_WAIT_US = 1000 };

/* These waits end by themselves, and the next request is then at hand. */
static bool expects_more_replies(const struct connection *connection)
{
    return !queue_is_empty(&connection->queue) || connection->wait == WAIT_TURN ||
           connection->wait == WAIT_EXEC || connection->wait == WAIT_HOLD ||
           connection->wait == WAIT_REPLIES;
}

static bool is_worth_waiting(const struct connection *connection)
{
    return expects_more_replies(connection) && connection->output.len < WORTH_A_SEND_BYTES &&
           !connection->is_writing && !connection->is_finishing;
}

static void start_waiting(struct connection *connection)
{
    struct bundling *bundling = &connection->router->bundling;

    connection->bundle.state = BUNDLE_WAITING;
    connection->bundle.input_bytes = connection->input_bytes;
    TAILQ_INSERT_TAIL(&bundling->waiting, connection, bundle.link);
    if (!evtimer_pending(bundling->timer, NULL))
        evtimer_add(bundling->timer, &(struct timeval){ .tv_usec = LONGEST_WAIT_US });
}

/* A client that goes on sending always has some reply to come, and must not wait for that. */
static bool may_go_on_waiting(const struct connection *connection)
{
    return connection->bundle.state == BUNDLE_WAITING &&
           connection->bundle.input_bytes == connection->input_bytes;
}

bool bundling_says_wait(struct connection *connection)
{
    if (connection->bundle.state == BUNDLE_NONE && is_worth_waiting(connection))
        start_waiting(connection);
    else if (!may_go_on_waiting(connection) || !is_worth_waiting(connection))
        bundling_forget(connection);
    if (connection->bundle.state != BUNDLE_WAITING)
        return false;
    connection->bundle.output_bytes =
        connection->output_bytes + connection->output.len - connection->output_sent;
    return true;
}

size_t bundling_kept_bytes(const struct connection *connection)
{
    if (connection->bundle.state == BUNDLE_NONE ||
        connection->bundle.output_bytes < connection->output_bytes)
        return 0;
    return (size_t)(connection->bundle.output_bytes - connection->output_bytes);
}

void bundling_forget(struct connection *connection)
{
    if (connection->bundle.state == BUNDLE_WAITING)
        TAILQ_REMOVE(&connection->router->bundling.waiting, connection, bundle.link);
    connection->bundle.state = BUNDLE_NONE;
}

static void on_timer(int fd, short events, void *argument)
{
    struct router *router = argument;
    struct connection *connection;

    (void)fd;
    (void)events;
    TAILQ_FOREACH(connection, &router->bundling.waiting, bundle.link) {
        connection->bundle.state = BUNDLE_OVERDUE;
        connection_touch(connection);
    }
    TAILQ_INIT(&router->bundling.waiting);
}

bool bundling_open(struct router *router)
{
    TAILQ_INIT(&router->bundling.waiting);
    router->bundling.timer = evtimer_new(router->events, on_timer, router);
    return router->bundling.timer != NULL;
}
