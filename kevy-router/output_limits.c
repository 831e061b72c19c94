#include "kevy-router/output_limits.h"

#include "kevy-router/replication/downstream.h"

/* A replica's link reads from the log only as fast as it sends, so no output piles up for it. */
static struct kevy_output_limit limit_of(const struct connection *connection)
{
    const struct kevy_output_limit *limits = connection->router->settings.values.output_limits;

    if (connection->is_upstream || downstream_is_replica(connection))
        return (struct kevy_output_limit){ 0 };
    return limits[connection->subscriber != NULL ? KEVY_CLASS_PUBSUB : KEVY_CLASS_NORMAL];
}

static size_t bound_of(int64_t limit_bytes)
{
    return limit_bytes != 0 ? kevy_max((size_t)limit_bytes, OUTPUT_ALLOWANCE_BYTES) : SIZE_MAX;
}

size_t output_limit_for_pushes(const struct router *router)
{
    const struct kevy_settings *settings = &router->settings.values;

    return kevy_min(bound_of(settings->output_limits[KEVY_CLASS_PUBSUB].hard_bytes),
                    (size_t)settings->client_output_limit_bytes);
}

bool output_is_past_hard_limit(const struct connection *connection, size_t more_bytes)
{
    return connection_unsent_bytes(connection) + more_bytes >
           bound_of(limit_of(connection).hard_bytes);
}

/* These two return whether the connection is past their limit. */
static bool watch_pause(struct connection *connection, int64_t now_ms)
{
    if (!connection->is_writing || !connection_is_over_limit(connection))
        return false;
    if (now_ms - connection->last_sent_ms >= ROUTER_PATIENCE_MS)
        connection_cut_off(connection, "it reads nothing and is past client_output_limit");
    return true;
}

static bool watch_soft_limit(struct connection *connection, int64_t now_ms)
{
    if (!connection->is_writing ||
        connection_unsent_bytes(connection) <= bound_of(limit_of(connection).soft_bytes)) {
        connection->past_soft_limit_ms = 0;
        return false;
    }
    if (connection->past_soft_limit_ms == 0)
        connection->past_soft_limit_ms = now_ms;
    else if ((now_ms - connection->past_soft_limit_ms) / 1000 >= limit_of(connection).soft_seconds)
        connection_cut_off(connection, "it has stayed past its soft client_output_buffer_limit");
    return true;
}

bool output_limits_watch(struct router *router, int64_t now_ms)
{
    struct connection *connection;
    bool is_any_past = false;

    if (!router->has_full_sockets)
        return false;
    router->has_full_sockets = false;
    TAILQ_FOREACH(connection, &router->connections, link) {
        router->has_full_sockets |= connection->is_writing;
        is_any_past |= watch_pause(connection, now_ms);
        is_any_past |= watch_soft_limit(connection, now_ms);
    }
    return is_any_past;
}
