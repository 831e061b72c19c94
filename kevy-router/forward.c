#include "kevy-router/forward.h"

#include "commands/script.h"
#include "kevy-router/access.h"
#include "kevy-router/busy.h"
#include "kevy-router/holds.h"
#include "kevy-router/link.h"
#include "kevy-router/memory.h"
#include "kevy-router/placement.h"
#include "kevy-router/replication/role.h"
#include "kevy-router/watch.h"

static bool refuse(struct kevy_error *refusal, const char *code, const char *cause)
{
    kevy_error_format(refusal, "%s %.900s; the command did not run", code, cause);
    return true;
}

bool forward_is_refused(const struct router *router, enum kevy_sender sender, unsigned flags,
                        uint64_t shards, struct kevy_error *refusal_out)
{
    struct kevy_error cause;

    if (busy_bars(router, sender)) {
        kevy_error_format(refusal_out, "%s", busy_error(router));
        return true;
    }
    if ((flags & KEVY_CMD_DENYOOM) != 0 && memory_is_short(router)) {
        kevy_error_format(refusal_out, KEVY_MEMORY_REFUSAL);
        return true;
    }
    if ((flags & KEVY_CMD_WRITE) != 0 && watch_describe_log(router, &cause))
        return refuse(refusal_out, "MISCONF", cause.message);
    if ((shards & router->lost_shards) == 0)
        return false;
    cause = watch_describe_shard(router, __builtin_ctzll(shards & router->lost_shards));
    return refuse(refusal_out, "TRYAGAIN", cause.message);
}

bool forward_refuses(const struct connection *connection, unsigned flags, uint64_t shards,
                     struct kevy_error *refusal_out)
{
    const struct router *router = connection->router;
    const char *refusal =
        (flags & connection_barred_flags(connection)) != 0 ? role_refusal(router, flags) : NULL;

    if (refusal == NULL)
        return forward_is_refused(router, connection_sender(connection), flags, shards,
                                  refusal_out);
    kevy_error_format(refusal_out, "%s", refusal);
    return true;
}

static bool send_planned(struct connection *connection, const struct planned *planned)
{
    const struct kevy_split *split = &connection->router->split;

    /* A page of the feed shows writes, so it waits for the log as they do. */
    if (connection->hold == NULL && !split->needs_hold && (planned->flags & KEVY_CMD_SCRIPT) == 0)
        return links_send(connection, planned->command,
                          planned->flags & (KEVY_CMD_WRITE | KEVY_CMD_FEED), split);
    struct kevy_request request = link_request(
        connection, planned->command, &(struct kevy_split_part){ 0, planned->argv, planned->argc });

    request.asker.id = connection->asker_id;
    request.asker.role = KEVY_AS_MEMBER;
    return access_add_pass(connection, &request) &&
           holds_add(connection, &request, planned->flags, split);
}

static enum wait wait_for(struct connection *connection, unsigned flags,
                          const struct kevy_split *split)
{
    if ((flags & connection_barred_flags(connection)) != 0)
        return WAIT_TURN;
    if (connection->hold != NULL && (flags & (KEVY_CMD_NO_MULTI | KEVY_CMD_IN_SLICES)) != 0)
        return WAIT_HOLD;
    if (connection->hold != NULL)
        return hold_can_take(connection, split->shards) ? WAIT_NONE : WAIT_HOLD;
    connection->needed_shards = split->shards;
    return links_can_take(connection->router, split->shards) ? WAIT_NONE : WAIT_SHARDS;
}

/* None of a primary's writes may run after one that did not. */
KEVY_RARE static enum forwarded answer_refusal(struct connection *connection, const char *error)
{
    connection->is_finishing |= connection->is_upstream;
    queue_local_error(connection, error);
    return FORWARD_REFUSED;
}

/* False without memory. */
static bool queue_and_send(struct connection *connection, const struct planned *planned)
{
    struct queue *queue = &connection->queue;
    size_t slot_bytes = queue->slots.len;

    if (!queue_prepare(queue, 2 + connection->router->split.part_count))
        return false;
    if (planned->intercept != NULL)
        queue_expect_intercepted(queue, planned->intercept);
    if (send_planned(connection, planned))
        return true;
    queue->slots.len = slot_bytes;
    return false;
}

enum forwarded forward_planned(struct connection *connection, const struct planned *planned,
                               enum wait *wait_out)
{
    struct kevy_split *split = &connection->router->split;
    struct kevy_error refusal;

    *wait_out = WAIT_NONE;
    if (connection->router->has_constraints &&
        placement_needs_all(connection, planned->command, planned->argv, planned->argc))
        kevy_split_whole(split, split->parts[0], router_every_shard(connection->router));
    if (forward_refuses(connection, planned->flags, split->shards, &refusal))
        return answer_refusal(connection, refusal.message);
    *wait_out = wait_for(connection, planned->flags, split);
    if (*wait_out != WAIT_NONE)
        return FORWARD_WAITS;
    return queue_and_send(connection, planned) ? FORWARD_SENT
                                               : answer_refusal(connection, FORWARD_NO_MEMORY);
}

bool forward_if_easy(struct connection *connection, const struct planned *planned)
{
    return connection->hold == NULL && queue_room(&connection->queue) > 0 &&
           links_can_take(connection->router, connection->router->split.shards) &&
           queue_and_send(connection, planned);
}

enum forwarded forward_request(struct connection *connection, const struct planned *request,
                               enum wait *wait_out)
{
    struct router *router = connection->router;

    *wait_out = WAIT_NONE;
    if (kevy_split_plan(&router->split, request->command->command, request->argv, request->argc,
                        router->shard_count) != KEVY_OK)
        return answer_refusal(connection, FORWARD_NO_MEMORY);
    return forward_planned(connection, request, wait_out);
}

void forward_plan_whole(struct router *router, const struct planned *request, unsigned leader,
                        uint64_t shards)
{
    kevy_split_whole(&router->split,
                     (struct kevy_split_part){ leader, request->argv, request->argc }, shards);
}
