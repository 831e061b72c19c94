/* Scripts that run for long. Once one is past busy_reply_threshold, nearly every request is refused
 * rather than left to wait for it. */
#ifndef ROUTER_BUSY_H
#define ROUTER_BUSY_H
#include "kevy-router/connection.h"

static inline bool busy_is_on(const struct router *router)
{
    return router->board->scripts.busy_shards != 0;
}

/* A replica's primary is never refused: its link would break. Its writes wait in the rings. */
static inline bool busy_bars(const struct router *router, enum kevy_sender sender)
{
    return busy_is_on(router) && sender != KEVY_FROM_UPSTREAM;
}

/* The error, with its code. */
const char *busy_error(const struct router *router);

/* While it is on: whether the parsed request, of one of the router's own commands, is refused. */
bool busy_refuses(const struct connection *connection, const struct kevy_command *command);

/* The handler of both KILL commands. */
enum kevy_status busy_kill(struct kevy_call *call, enum kevy_script_state kind);

/* Answers FUNCTION STATS if a script is running, and returns whether it has. */
bool busy_answer_stats(struct connection *connection);
#endif
