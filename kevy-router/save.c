#include "kevy-router/save.h"

#include "commands/call.h"
#include "kevy-router/commands.h"
#include "kevy-router/watch.h"

static const struct kevy_engine_stats *stats_of(const struct router *router, unsigned shard)
{
    return &router->board->shards[shard].engine;
}

enum work { SAVES, REWRITES };

/* Those that have not yet done so many. */
static uint64_t shards_short_of(const struct router *router, enum work work, uint64_t count)
{
    uint64_t shards = 0;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        const struct kevy_engine_stats *stats = stats_of(router, shard);

        if ((work == SAVES ? stats->saves_done : stats->rewrites_done) < count)
            shards |= shard_bit(shard);
    }
    return shards;
}

bool save_is_running(const struct router *router)
{
    return (shards_short_of(router, SAVES, router->board->saves_wanted) & ~router->lost_shards) !=
           0;
}

bool save_is_rewriting(const struct router *router)
{
    return (shards_short_of(router, REWRITES, router->board->rewrites_wanted) &
            ~router->lost_shards) != 0;
}

int64_t save_last_time(const struct router *router)
{
    uint64_t oldest_ms = UINT64_MAX;

    for (unsigned shard = 0; shard < router->shard_count; shard++)
        oldest_ms = kevy_min(oldest_ms, (uint64_t)stats_of(router, shard)->checkpoint_time_ms);
    return (int64_t)kevy_max(oldest_ms, (uint64_t)router->board->start_time_ms) / 1000;
}

static void ask_for_shutdown(struct connection *connection)
{
    struct router *router = connection->router;

    router->board->shutdown_wanted = true;
    shm_bell_ring(router->hub.layout.supervisor_bell);
    connection->is_finishing = true;
    connection_touch(connection);
}

static bool find_obstacle(const struct router *router, uint64_t shards, struct kevy_error *cause)
{
    for (; shards != 0; shards &= shards - 1) {
        unsigned shard = (unsigned)__builtin_ctzll(shards);

        if ((router->lost_shards & shard_bit(shard)) != 0)
            *cause = watch_describe_shard(router, shard);
        else if (stats_of(router, shard)->checkpoint_is_failing)
            *cause = stats_of(router, shard)->checkpoint_failure;
        else if (!watch_describe_log(router, cause))
            continue;
        return true;
    }
    return false;
}

bool save_conclude(struct connection *connection)
{
    struct kevy_error cause;

    connection->needed_shards = shards_short_of(connection->router, SAVES, connection->needed_save);
    if (connection->needed_shards == 0 && connection->stops_after_save) {
        ask_for_shutdown(connection);
        return true;
    }
    if (connection->needed_shards != 0 &&
        !find_obstacle(connection->router, connection->needed_shards, &cause))
        return false;
    struct kevy_reply reply = queue_begin_local(connection);

    if (connection->needed_shards == 0)
        kevy_reply_ok(&reply);
    else
        kevy_reply_error(&reply, "ERR the checkpoint is not done yet: %.*s",
                         (int)sizeof cause.message, cause.message);
    queue_end_local(connection);
    return true;
}

static enum kevy_status ask_for_save(struct kevy_call *call)
{
    struct router *router = call_router(call);

    if (!router->settings.values.aof)
        return KEVY_REFUSE(call, "ERR '%s' needs a disk, and aof = false keeps the data in memory",
                           call->command->name);
    call_connection(call)->needed_save = ++router->board->saves_wanted;
    router_wake_shards(router);
    return KEVY_OK;
}

/* The reply comes from save_conclude(). */
static enum kevy_status wait_for_save(struct kevy_call *call, bool stops_after)
{
    KEVY_TRY(ask_for_save(call));
    call_connection(call)->stops_after_save = stops_after;
    connection_park(call_connection(call), WAIT_SAVE);
    return KEVY_OK;
}

/* SAVE */
static enum kevy_status cmd_save(struct kevy_call *call)
{
    return wait_for_save(call, false);
}

static enum kevy_status refuse_to_cancel(struct kevy_call *call)
{
    if (save_is_running(call_router(call)))
        return KEVY_REFUSE(call, "ERR a checkpoint cannot be cancelled");
    return KEVY_REFUSE(call, "ERR Background saving is currently not in progress or scheduled");
}

/* BGSAVE [SCHEDULE | CANCEL] */
static enum kevy_status cmd_bgsave(struct kevy_call *call)
{
    bool was_running = save_is_running(call_router(call));

    if (call->argc == 2 && kevy_bytes_is(call->argv[1], "CANCEL"))
        return refuse_to_cancel(call);
    if (call->argc > 2 || (call->argc == 2 && !kevy_bytes_is(call->argv[1], "SCHEDULE")))
        return KEVY_SYNTAX;
    if (was_running && call->argc == 1)
        return KEVY_REFUSE(call, "ERR Background save already in progress");
    KEVY_TRY(ask_for_save(call));
    return kevy_reply_simple(call->reply, was_running ? "Background saving scheduled"
                                                      : "Background saving started");
}

/* BGREWRITEAOF: a checkpoint shortens the log, and then the snapshot gives up its free space. */
static enum kevy_status cmd_bgrewriteaof(struct kevy_call *call)
{
    call_router(call)->board->rewrites_wanted += call_router(call)->settings.values.aof;
    KEVY_TRY(ask_for_save(call));
    return kevy_reply_simple(call->reply, "Background append only file rewriting started");
}

/* LASTSAVE */
static enum kevy_status cmd_lastsave(struct kevy_call *call)
{
    return kevy_reply_int(call->reply, save_last_time(call_router(call)));
}

/* SHUTDOWN [NOSAVE | SAVE] [NOW] [FORCE] [ABORT]. The log is always synced, and nothing waits for a
 * replica, so NOSAVE, NOW and FORCE ask for what happens anyway. */
static enum kevy_status cmd_shutdown(struct kevy_call *call)
{
    enum { SAVE = 1, NOSAVE = 2, ABORT = 4 };
    static const char *const options[] = { "SAVE", "NOSAVE", "ABORT", "NOW", "FORCE" };
    unsigned given = 0;

    for (size_t i = 1; i < call->argc; i++) {
        unsigned bit = kevy_keyword_bit(call->argv[i], options, KEVY_COUNT_OF(options));

        if (bit == 0)
            return KEVY_SYNTAX;
        given |= bit;
    }
    if ((given & (SAVE | NOSAVE)) == (SAVE | NOSAVE) || ((given & ABORT) != 0 && given != ABORT))
        return KEVY_SYNTAX;
    if (given == ABORT)
        return KEVY_REFUSE(call, "ERR No shutdown in progress.");
    if ((given & SAVE) != 0)
        return wait_for_save(call, true);
    ask_for_shutdown(call_connection(call));
    return KEVY_OK;
}

#define SAVE_FLAGS (KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS | KEVY_CMD_BARRIER)

const struct kevy_command save_commands[] = {
    { .name = "bgrewriteaof",
      .run = cmd_bgrewriteaof,
      .arity = 1,
      .flags = SAVE_FLAGS,
      .syntax = "",
      .summary = "Starts a checkpoint on every shard, which shortens the logs." },
    { .name = "bgsave",
      .run = cmd_bgsave,
      .arity = -1,
      .flags = SAVE_FLAGS,
      .syntax = "[SCHEDULE]",
      .summary = "Starts a checkpoint on every shard." },
    { .name = "lastsave",
      .run = cmd_lastsave,
      .arity = 1,
      .flags = KEVY_CMD_FAST | KEVY_CMD_ADMIN,
      .syntax = "",
      .summary = "Gives the time of the oldest shard's last checkpoint." },
    { .name = "save",
      .run = cmd_save,
      .arity = 1,
      .flags = SAVE_FLAGS | KEVY_CMD_NO_MULTI,
      .syntax = "",
      .summary = "Makes a checkpoint on every shard, while other clients go on." },
    { .name = "shutdown",
      .run = cmd_shutdown,
      .arity = -1,
      .flags = SAVE_FLAGS | KEVY_CMD_NO_MULTI,
      .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]",
      .summary = "Syncs the logs and stops." },
    { 0 },
};
