#include "kevy-router/dispatch.h"

#include "commands/apply.h"
#include "commands/coverage.h"
#include "kevy-router/access.h"
#include "kevy-router/blocked.h"
#include "kevy-router/busy.h"
#include "kevy-router/commands.h"
#include "kevy-router/forward.h"
#include "kevy-router/link.h"
#include "kevy-router/memory.h"
#include "kevy-router/mesh.h"
#include "kevy-router/monitoring/accounting.h"
#include "kevy-router/oversight.h"
#include "kevy-router/placement.h"
#include "kevy-router/push.h"
#include "kevy-router/rehearsal.h"
#include "kevy-router/replication/upstream.h"
#include "kevy-router/scripts.h"
#include "kevy-router/transaction.h"
#include "kevy-router/watch.h"

enum { INFO_PATIENCE_MS = 50 };

static bool is_barred(const struct connection *connection, const struct kevy_registered *found)
{
    return connection_is_stranger(connection) &&
           (found == NULL || (found->command->flags & KEVY_CMD_NO_AUTH) == 0);
}

/* A stranger does not learn even which commands exist. */
__attribute__((cold)) static enum wait refuse_request(struct connection *connection,
                                                      const struct kevy_registered *found)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;

    if (connection->is_upstream && kevy_bytes_is(parsed->argv[0], KEVY_APPLY_COMMAND))
        return upstream_deliver(connection);
    connection->is_finishing |= connection->is_upstream; /* nothing may run after it */
    if (!is_barred(connection, found) && transaction_spoil(connection, found))
        return WAIT_NONE;
    struct kevy_reply reply = queue_begin_local(connection);

    if (is_barred(connection, found))
        kevy_reply_error(&reply, "NOAUTH Authentication required.");
    else if ((found = kevy_registry_resolve(connection->router->registry, parsed->argv,
                                            parsed->argc, &reply)) != NULL)
        kevy_reply_error(&reply,
                         "ERR Can't execute '%s': only (P|S)SUBSCRIBE / (P|S)UNSUBSCRIBE / PING / "
                         "QUIT / RESET are allowed in this context",
                         found->command->name);
    queue_end_local(connection);
    if (kevy_looks_like_http(parsed->argv[0]))
        connection_cut_off(connection, "it speaks HTTP");
    return WAIT_NONE;
}

KEVY_RARE static bool is_denied(struct connection *connection, const struct kevy_registered *found)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;
    struct kevy_error error;

    if (access_check(connection, found, parsed->argv, parsed->argc, &error))
        return false;
    transaction_refuse(connection, found, error.message);
    return true;
}

void dispatch_own(struct connection *connection, const struct kevy_registered *command,
                  const struct kevy_bytes *argv, size_t argc)
{
    struct own_run run = accounting_begin_run(connection, command, argv, argc);

    push_defer(connection);
    if (!mesh_ask(connection, command->command, argv, argc)) {
        run_handler(connection, command->command, argv, argc, queue_begin_local(connection));
        queue_end_local(connection);
    }
    accounting_end_run(connection, &run);
    push_resume(connection);
}

/* UNWATCH and a timeout are answered before the shards have dropped their marks, which INFO counts.
 * It must also answer while a shard hangs, so it waits only a moment. */
static bool would_count_old_marks(const struct connection *connection,
                                  const struct kevy_command *command)
{
    return command == info_commands &&
           connection->router->turn_ms - connection->active_ms < INFO_PATIENCE_MS &&
           links_have_unheard(connection->router);
}

/* Other clients hear of a command that has a merge, and must then find the writes before it. */
static enum wait run_here(struct connection *connection, const struct kevy_registered *found)
{
    const struct kevy_command *command = found->command;
    const struct kevy_parsed *parsed = &connection->router->parsed;

    if ((command->flags & KEVY_CMD_SCRIPT) != 0)
        return scripts_forward(connection, found);
    if (busy_is_on(connection->router) && busy_refuses(connection, command)) {
        queue_local_error(connection, busy_error(connection->router));
        return WAIT_NONE;
    }
    if ((command->flags & KEVY_CMD_BARRIER) != 0 && !queue_is_empty(&connection->queue))
        return WAIT_REPLIES;
    if (would_count_old_marks(connection, command))
        return WAIT_TURN;
    if (command->merge != NULL && connection->hold != NULL)
        return WAIT_HOLD;
    if (command->merge != NULL && mesh_is_crowded(connection->router))
        return WAIT_MESH;
    dispatch_own(connection, found, parsed->argv, parsed->argc);
    return WAIT_NONE;
}

static enum wait forward(struct connection *connection, const struct kevy_registered *command)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;
    struct planned request = { command, parsed->argv, parsed->argc,
                               .flags = command->command->flags & ~KEVY_CMD_BLOCKING };
    enum wait wait = WAIT_NONE;

    if ((request.flags & KEVY_CMD_ALL_SHARDS) != 0)
        wait = placement_wait(connection, command->command);
    if (wait != WAIT_NONE || placement_forward(connection, &request, &wait))
        return wait;
    if ((command->command->flags & (KEVY_CMD_BLOCKING | KEVY_CMD_IN_SLICES)) != 0 &&
        blocked_may_wait(connection->router, command))
        return blocked_begin(connection, command);
    forward_request(connection, &request, &wait);
    return wait;
}

static enum wait route_request(struct connection *connection, const struct kevy_registered *found)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;

    if (queue_room(&connection->queue) == 0)
        return WAIT_REPLIES;
    if (connection_is_over_limit(connection))
        return WAIT_READER;
    if (found == NULL || !kevy_command_takes(found->command, parsed->argc) ||
        is_barred(connection, found) ||
        (connection_only_listens(connection) &&
         (found->command->flags & KEVY_CMD_WHILE_LISTENING) == 0))
        return refuse_request(connection, found);
    if (connection->is_restricted && is_denied(connection, found))
        return WAIT_NONE;
    /* The requests before it may yet make room. */
    if ((found->command->flags & KEVY_CMD_DENYOOM) != 0 && memory_is_short(connection->router) &&
        !queue_is_empty(&connection->queue))
        return WAIT_REPLIES;
    if ((found->command->flags & KEVY_CMD_DENYOOM) != 0 && memory_is_awaited(connection->router))
        return WAIT_MEMORY;
    if (transaction_wants(connection, found->command))
        return transaction_take(connection, found);
    return found->of_host ? run_here(connection, found) : forward(connection, found);
}

/* Returns what the parsed request must wait for before it is offered again. */
static enum wait take_request(struct connection *connection)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;
    const struct kevy_registered *found =
        kevy_registry_match(connection->router->registry, parsed->argv, parsed->argc);

    connection->router->last_command = found;
    accounting_begin(connection, found);
    enum wait wait = oversight_is_on(connection) ? oversight_admit(connection, found) : WAIT_NONE;

    if (wait == WAIT_NONE)
        wait = route_request(connection, found);
    if (wait != WAIT_NONE)
        return wait;
    bool has_started = accounting_end(connection, found);

    if (oversight_is_on(connection))
        oversight_follow(connection, found, has_started);
    return WAIT_NONE;
}

/* How many requests can go out with no check but their shard's. */
static size_t plain_allowance(struct connection *connection, size_t input_len)
{
    size_t most = input_len / KEVY_BYTES("*2\r\n$3\r\nGET\r\n$0\r\n\r\n").len;
    size_t room = kevy_min(queue_room(&connection->queue), most);

    if (connection_is_stranger(connection) || connection_is_over_limit(connection) ||
        connection->router->board->failing_logs != 0 || connection->progress.arguments_left > 0 ||
        connection->transaction.is_open || connection->hold != NULL ||
        connection_only_listens(connection) || memory_is_short(connection->router) ||
        memory_is_awaited(connection->router) || oversight_is_on(connection) ||
        busy_is_on(connection->router))
        return 0;
    return queue_prepare(&connection->queue, room) ? room : 0;
}

/* Requests for one command in a row, which is looked up and counted once. */
struct run {
    struct kevy_bytes name;
    struct kevy_request request;
    size_t length;
    bool needs_scrutiny; /* more than the command decides whether a request is plain */
};

/* Returns false if the command cannot go the short way. */
static bool begin_run(struct connection *connection, struct run *run)
{
    const struct router *router = connection->router;
    const struct kevy_registered *found =
        kevy_registry_match(router->registry, run->request.argv, 1);

    accounting_count_run(connection, run->request.command, run->name, run->length);
    run->length = 0;
    run->name = run->request.argv[0];
    run->request.command = found;
    if (found == NULL || found->of_host || !kevy_command_names_one_key(found->command) ||
        (found->command->flags & connection_barred_flags(connection)) != 0)
        return false;
    run->needs_scrutiny = connection->is_restricted || router->has_constraints ||
                          (found->command->flags & KEVY_CMD_FOLLOWS_TIES) != 0;
    connection->queue.command_id = found->id;
    return true;
}

static bool is_plain(struct connection *connection, const struct kevy_registered *found,
                     const struct kevy_bytes *argv, size_t argc)
{
    const struct router *router = connection->router;

    if ((found->command->flags & KEVY_CMD_FOLLOWS_TIES) != 0 &&
        kevy_ties_may_have(router->split.ties, argv[1], router->shard_count))
        return false;
    if (connection->is_restricted && !access_allows(connection, found, argv, argc))
        return false;
    return !router->has_constraints || !kevy_may_be_covered(found) ||
           !placement_needs_all(connection, found, argv, argc);
}

static bool send_plain(struct connection *connection, const struct run *run)
{
    const struct kevy_request *request = &run->request;
    const struct kevy_command *command = request->command->command;
    struct router *router = connection->router;

    if (!kevy_command_takes(command, request->argc) ||
        (run->needs_scrutiny &&
         !is_plain(connection, request->command, request->argv, request->argc)))
        return false;
    unsigned shard = kevy_shard_of_key(request->argv[command->keys.first], router->shard_count);

    return link_can_take(router, shard) && links_send_whole(connection, shard, request);
}

/* The short way, for small requests with one key each that nothing keeps from their shards.
 * Returns their bytes. Whatever it stops at is take_next()'s. */
KEVY_HOT_LOOP static size_t forward_plain(struct connection *connection, struct kevy_bytes input)
{
    struct router *router = connection->router;
    struct kevy_bytes argv[KEVY_SMALL_ARGUMENTS];
    struct run run = { .name = KEVY_BYTES(""),
                       .request = link_request(connection, NULL,
                                               &(struct kevy_split_part){ .argv = argv }) };

    input.len = kevy_min(input.len, accounting_usual_bytes(router));
    struct kevy_bytes rest = input;

    for (size_t left = plain_allowance(connection, input.len); left > 0; left--) {
        size_t len = kevy_parse_small(rest, argv, &run.request.argc, &router->parsed);

        if (len == 0)
            break;
        bool goes_on = run.length > 0 && kevy_bytes_equal(argv[0], run.name);

        if ((!goes_on && !begin_run(connection, &run)) || !send_plain(connection, &run))
            break;
        rest = kevy_bytes_after(rest, len);
        run.length++;
    }
    accounting_count_run(connection, run.request.command, run.name, run.length);
    return input.len - rest.len;
}

/* Returns the bytes of the request, or zero if it is incomplete or must wait. */
static size_t take_next(struct connection *connection, struct kevy_bytes input)
{
    struct kevy_parsed *parsed = &connection->router->parsed;
    enum kevy_parse result = kevy_parse_request(&connection->progress, input,
                                                connection_is_stranger(connection), parsed);

    if (result == KEVY_PARSE_ERROR) {
        struct kevy_reply reply = queue_begin_local(connection);

        kevy_reply_error(&reply, "ERR Protocol error: %s", parsed->error.message);
        queue_end_local(connection);
        connection->is_finishing = true;
    }
    if (result != KEVY_PARSE_DONE)
        return 0;
    enum wait wait = parsed->argc > 0 ? take_request(connection) : WAIT_NONE;

    if (wait != WAIT_NONE) {
        connection_park(connection, wait);
        return 0;
    }
    return parsed->request_bytes;
}

/* Trying it in vain costs a second parse, and a pipeline tends to repeat its command. */
static bool is_worth_short_way(const struct connection *connection)
{
    const struct kevy_registered *last = connection->router->last_command;

    return last == NULL || kevy_command_names_one_key(last->command);
}

static size_t take_requests(struct connection *connection, struct kevy_bytes input)
{
    size_t used = 0;

    connection->router->last_command = NULL;
    while (used < input.len && connection->wait == WAIT_NONE && !connection->is_finishing) {
        if (is_worth_short_way(connection))
            used += forward_plain(connection, kevy_bytes_after(input, used));
        size_t len = used < input.len ? take_next(connection, kevy_bytes_after(input, used)) : 0;

        if (len == 0)
            break;
        used += len;
    }
    return used;
}

static size_t take_rehearsed(struct connection *connection, struct kevy_bytes input)
{
    size_t *cleared_bytes = &connection->rehearsal.cleared_bytes;
    size_t used = 0;

    while (used < input.len && connection->wait == WAIT_NONE && !connection->is_finishing) {
        struct kevy_bytes next = kevy_bytes_after(input, used);

        next.len = rehearsal_clear(connection, next);
        size_t len = take_requests(connection, next);

        *cleared_bytes -= kevy_min(*cleared_bytes, len);
        used += len;
        if (len < next.len)
            break;
    }
    return used;
}

size_t dispatch_input(struct connection *connection, struct kevy_bytes input)
{
    access_refresh(connection->router);
    placement_refresh(connection->router);
    return rehearsal_is_wanted(connection) ? take_rehearsed(connection, input)
                                           : take_requests(connection, input);
}

/* Only a request that came in many reads can have made the scratch memory large. */
static void shrink_scratch(struct router *router)
{
    if (router->parsed.arguments.capacity > KEVY_MIB || router->parsed.arguments.failed) {
        kevy_parsed_free(&router->parsed);
        kevy_split_free(&router->split);
    }
}

void dispatch_buffered(struct connection *connection)
{
    struct kevy_buffer *input = &connection->input;

    connection->input_done += dispatch_input(
        connection, kevy_bytes_after(kevy_buffer_bytes(input), connection->input_done));
    if (connection->input_done == input->len) {
        kevy_buffer_reuse(input);
        connection->input_done = 0;
    }
    shrink_scratch(connection->router);
}
