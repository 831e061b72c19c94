#include "kevy-router/busy.h"

#include "kevy-router/commands.h"

#define BUSY_ERROR(family) \
    "BUSY kevy is busy running a script. You can only call " family " KILL or SHUTDOWN NOSAVE."

/* Those that need no shard, and that a client may send on its way to a KILL. */
static const char *const allowed[] = {
    "auth",    "client|getname", "client|id", "client|reply", "client|setinfo", "client|setname",
    "discard", "function|kill",  "hello",     "multi",        "quit",           "replconf",
    "reset",   "script|kill",    "select",    "unwatch",
};

/* One in this state, or NULL. */
static const struct kevy_running_script *find_running(const struct router *router,
                                                      enum kevy_script_state state)
{
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (router->board->scripts.running[shard].state == state)
            return &router->board->scripts.running[shard];
    }
    return NULL;
}

const char *busy_error(const struct router *router)
{
    return find_running(router, KEVY_FUNCTION_RUNS) != NULL ? BUSY_ERROR("FUNCTION")
                                                            : BUSY_ERROR("SCRIPT");
}

bool busy_refuses(const struct connection *connection, const struct kevy_command *command)
{
    const struct router *router = connection->router;

    for (size_t i = 0; i < KEVY_COUNT_OF(allowed); i++) {
        if (strcmp(command->name, allowed[i]) == 0)
            return false;
    }
    for (size_t i = 1; strcmp(command->name, "shutdown") == 0 && i < router->parsed.argc; i++) {
        if (kevy_bytes_is(router->parsed.argv[i], "NOSAVE"))
            return false;
    }
    return busy_bars(router, connection_sender(connection));
}

/* The shard will soon see it, so the next request need not be refused. */
enum kevy_status busy_kill(struct kevy_call *call, enum kevy_script_state kind)
{
    struct router *router = call_router(call);
    struct kevy_script_board *board = &router->board->scripts;
    bool has_killed = false;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        enum kevy_script_state expected = kind;

        if (atomic_compare_exchange_strong(&board->running[shard].state, &expected,
                                           KEVY_SCRIPT_KILLED)) {
            board->busy_shards &= ~shard_bit(shard);
            has_killed = true;
        }
    }
    if (has_killed)
        return kevy_reply_ok(call->reply);
    if (find_running(router, kind == KEVY_SCRIPT_RUNS ? KEVY_FUNCTION_RUNS : KEVY_SCRIPT_RUNS))
        return KEVY_REFUSE(call, "%s", busy_error(router));
    return KEVY_REFUSE(call, "NOTBUSY No scripts in execution right now.");
}

bool busy_answer_stats(struct connection *connection)
{
    const struct kevy_running_script *function =
        find_running(connection->router, KEVY_FUNCTION_RUNS);
    const struct kevy_running_script *any =
        function != NULL ? function : find_running(connection->router, KEVY_SCRIPT_RUNS);

    /* Its own requests before this one may change the counts. */
    if (any == NULL || connection->hold != NULL)
        return false;
    struct kevy_reply reply = queue_begin_local(connection);

    kevy_reply_function_stats(&reply, function, any->counts);
    queue_end_local(connection);
    return true;
}
