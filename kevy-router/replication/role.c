#include "kevy-router/replication/role.h"

#include <inttypes.h>

#include "commands/arguments.h"
#include "kevy-router/blocked.h"
#include "kevy-router/commands.h"
#include "kevy-router/holds.h"
#include "kevy-router/replication/berths.h"
#include "kevy-router/replication/logs.h"
#include "kevy-router/replication/upstream.h"

bool role_open(struct router *router)
{
    berths_reclaim(router);
    router->board->replication.waiters[router->index] = 0;
    return router->index != 0 || upstream_open(router);
}

static bool lacks_replicas(const struct router *router)
{
    const struct kevy_settings *settings = &router->settings.values;

    return settings->min_replicas_to_write > 0 && settings->min_replicas_max_lag > 0 &&
           berths_count_good(router) < settings->min_replicas_to_write;
}

/* A blocked pop finds out at its next try that it may not write. */
KEVY_RARE static void follow_change(struct router *router)
{
    router->role.serial = router->settings.values.role_serial;
    for (unsigned shard = 0; shard < router->shard_count; shard++)
        blocked_call_all_on(router, shard);
    if (router->upstream != NULL)
        upstream_note_change(router->upstream);
}

/* After a promotion, the link's last writes come before the first of any client. */
void role_refresh(struct router *router)
{
    const struct kevy_replication *replication = &router->board->replication;
    struct role *role = &router->role;
    bool is_following = role_is_replica(router) || replication->is_link_open;

    role->sender = is_following ? KEVY_FROM_READER : KEVY_FROM_CLIENT;
    role->barred_flags = is_following || lacks_replicas(router) ? KEVY_CMD_WRITE : 0;
    role->is_loading = role_is_loading(router);
    if (role->is_loading)
        role->barred_flags = KEVY_CMD_WRITE | KEVY_CMD_READONLY | KEVY_CMD_SCRIPT;
    role->must_fence = role_is_replica(router) &&
                       replication->fenced_versions[router->index] != router->settings.version;
    if (role->serial != router->settings.values.role_serial)
        follow_change(router);
}

void role_try_fence(struct router *router)
{
    if (holds_have_sender(router, KEVY_FROM_CLIENT))
        return;
    router->board->replication.fenced_versions[router->index] = router->settings.version;
    router->role.must_fence = false;
}

const char *role_refusal(const struct router *router, unsigned flags)
{
    if (role_is_replica(router) && (flags & KEVY_CMD_WRITE) != 0)
        return KEVY_READONLY_ERROR;
    if (router->role.is_loading)
        return KEVY_LOADING_ERROR;
    return router->role.sender == KEVY_FROM_CLIENT ? "NOREPLICAS Not enough good replicas to write."
                                                   : NULL;
}

bool role_may_undo_load(const struct router *router)
{
    const struct kevy_board *board = router->board;

    return board->replication.lineage.was_empty &&
           (board->replication.is_loading ||
            kevy_bookmark_is_loading(board->shards[0].engine.bookmark));
}

enum kevy_link_state role_link_state(const struct router *router)
{
    const struct kevy_link_figures *link = &router->board->replication.link;

    return link->role_serial == router->settings.values.role_serial ? link->state : KEVY_LINK_DOWN;
}

struct wish {
    struct router *router;
    struct kevy_endpoint primary;
    enum kevy_status status; /* KEVY_NOT_FOUND if it is so already */
    struct kevy_error error;
};

/* Offsets then go on rising through a failover, and no later effect shares a position with the
 * last bookmark. */
static void pass_old_offsets(const struct router *router)
{
    logs_close_block(router, kevy_max(router->hub.control->last_position,
                                      router->board->replication.link.chase.offset));
}

static enum kevy_status grant(struct wish *wish, struct kevy_settings *settings)
{
    struct kevy_board *board = wish->router->board;
    struct kevy_lineage lineage = board->replication.lineage;

    if (kevy_endpoint_equal(&settings->replicaof, &wish->primary))
        return KEVY_NOT_FOUND;
    if (!kevy_endpoint_is_set(&wish->primary) && role_is_loading(wish->router) &&
        !role_may_undo_load(wish->router))
        return KEVY_INVALID;
    KEVY_TRY(kevy_lineage_set_primary(&lineage, &wish->primary, &wish->error));
    if (settings->aof)
        KEVY_TRY(kevy_lineage_write(&board->directory, &lineage, &wish->error));
    if (!kevy_endpoint_is_set(&wish->primary))
        pass_old_offsets(wish->router);
    if (!kevy_endpoint_is_set(&settings->replicaof))
        board->replication.link.chase.offset = 0;
    board->replication.lineage = lineage;
    settings->replicaof = wish->primary;
    settings->keeps_backlog = true;
    settings->role_serial++;
    return KEVY_OK;
}

static bool change(struct kevy_settings *settings, void *context)
{
    struct wish *wish = context;

    wish->status = grant(wish, settings);
    return wish->status == KEVY_OK;
}

static void spread_news(struct router *router, const struct kevy_endpoint *primary)
{
    router->board->replication.era++;
    router_refresh_settings(router);
    router_wake_shards(router);
    router_wake_routers(router);
    if (kevy_endpoint_is_set(primary))
        kevy_report(&router->reporter, KEVY_INFO, "now a replica of %s:%" PRId64, primary->host,
                    primary->port);
    else
        kevy_report(&router->reporter, KEVY_INFO, "now a primary");
}

/* REPLICAOF host port | NO ONE */
static enum kevy_status cmd_replicaof(struct kevy_call *call)
{
    struct wish wish = { .router = call_router(call) };

    if (!kevy_is_host(call->argv[1]))
        return KEVY_REFUSE(call, "ERR Invalid master host");
    if (!kevy_endpoint_set(&wish.primary, call->argv[1], call->argv[2]))
        return KEVY_REFUSE(call, "ERR Invalid master port");
    kevy_board_change(wish.router->board, change, &wish);
    if (wish.status == KEVY_NOT_FOUND && kevy_endpoint_is_set(&wish.primary))
        return kevy_reply_simple(call->reply, "OK Already connected to specified master");
    if (wish.status == KEVY_INVALID)
        return KEVY_REFUSE(call, KEVY_LOADING_ERROR);
    if (kevy_status_is_failure(wish.status))
        return KEVY_REFUSE(call, "ERR the role stays as it is: %s", wish.error.message);
    if (wish.status == KEVY_OK)
        spread_news(wish.router, &wish.primary);
    return kevy_reply_ok(call->reply);
}

#define ROLE_CHANGE                                                     \
    .run = cmd_replicaof, .arity = 3, .syntax = "<host port | NO ONE>", \
    .flags = KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS | KEVY_CMD_BARRIER

const struct kevy_command role_commands[] = {
    { .name = "replicaof",
      ROLE_CHANGE,
      .summary = "Makes the server a replica of another, or a primary." },
    { .name = "slaveof", ROLE_CHANGE, .summary = "The old name of REPLICAOF." },
    { 0 },
};
