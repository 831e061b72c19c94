#include "kevy-router/transaction.h"

#include "commands/arguments.h"
#include "commands/transaction.h"
#include "kevy-router/access.h"
#include "kevy-router/commands.h"
#include "kevy-router/forward.h"
#include "kevy-router/link.h"
#include "kevy-router/marks.h"
#include "kevy-router/monitoring/monitor.h"
#include "kevy-router/push.h"
#include "kevy-router/scripts.h"
#include "kevy-router/transaction_own.h"
#include "kevy-router/watched_keys.h"
#include "protocol/answer.h"

#define DISCARDED "EXECABORT Transaction discarded because of"

enum { ROW_EXEC, ROW_WATCH };

static void close_transaction(struct transaction *transaction)
{
    kevy_buffer_free(&transaction->own_requests);
    kevy_buffer_free(&transaction->reply);
    kevy_buffer_free(&transaction->shown);
    transaction->requests.failed = false;
    kevy_buffer_reuse(&transaction->requests);
    *transaction = (struct transaction){ .requests = transaction->requests };
}

static void discard(struct connection *connection)
{
    close_transaction(&connection->transaction);
    watched_keys_clear(connection);
}

void transaction_reset(struct connection *connection)
{
    discard(connection);
    kevy_buffer_free(&connection->transaction.requests);
}

static enum wait refuse(struct connection *connection, const char *error)
{
    queue_local_error(connection, error);
    connection->transaction.is_spoiled = connection->transaction.is_open;
    return WAIT_NONE;
}

static enum wait abort_exec(struct connection *connection, const char *cause)
{
    struct kevy_error error;

    kevy_error_format(&error, DISCARDED "%s%.900s", cause != NULL ? ": " : " previous errors.",
                      cause != NULL ? cause : "");
    queue_local_error(connection, error.message);
    connection->is_finishing |= connection->is_upstream;
    discard(connection);
    return WAIT_NONE;
}

bool transaction_spoil(struct connection *connection, const struct kevy_registered *found)
{
    connection->transaction.is_spoiled = connection->transaction.is_open;
    if (found == NULL || found->command != &transaction_commands[ROW_EXEC] ||
        connection->router->parsed.argc == 1)
        return false;
    abort_exec(connection, "wrong number of arguments for 'exec' command");
    return true;
}

void transaction_refuse(struct connection *connection, const struct kevy_registered *found,
                        const char *error)
{
    if (found->command == &transaction_commands[ROW_EXEC])
        abort_exec(connection, error);
    else
        refuse(connection, error);
}

static bool plan_queued(struct connection *connection, const struct kevy_registered *command,
                        struct planned *planned_out)
{
    struct router *router = connection->router;

    if (command->of_host)
        return scripts_plan(connection, command, planned_out);
    *planned_out = (struct planned){ command, router->parsed.argv, router->parsed.argc,
                                     .flags = command->command->flags };
    return kevy_split_plan(&router->split, command->command, planned_out->argv, planned_out->argc,
                           router->shard_count) == KEVY_OK;
}

static void queue_for_shards(struct connection *connection, const struct kevy_registered *command)
{
    struct transaction *transaction = &connection->transaction;
    struct router *router = connection->router;
    struct planned planned;

    if (!plan_queued(connection, command, &planned)) {
        transaction->requests.failed = true;
        return;
    }
    struct kevy_request request = { planned.command, planned.argv, planned.argc, transaction->db,
                                    .resp3 = transaction->resp3 };

    transaction->requests.failed |= !access_add_pass(connection, &request);
    if (transaction->request_count++ == 0)
        transaction->leader = router->split.parts[0].shard;
    transaction->shards |= router->split.shards;
    transaction->flags |= planned.flags & (KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_SCRIPT);
    kevy_request_put_stored(&request, &transaction->requests);
}

static void answer_queued(struct connection *connection)
{
    kevy_buffer_append(queue_begin_local(connection).out, KEVY_BYTES("+QUEUED\r\n"));
    queue_end_local(connection);
}

/* A spoiled transaction will not run, so it need keep nothing more. */
static enum wait enqueue(struct connection *connection, const struct kevy_registered *command)
{
    struct transaction *transaction = &connection->transaction;
    struct kevy_error error;

    if ((command->command->flags & KEVY_CMD_NO_MULTI) != 0) {
        kevy_error_format(&error, "ERR Command '%s' not allowed inside a transaction",
                          command->command->name);
        return refuse(connection, error.message);
    }
    if (forward_refuses(connection, command->command->flags, 0, &error))
        return refuse(connection, error.message);
    if (transaction->is_spoiled) {
        answer_queued(connection);
        return WAIT_NONE;
    }
    if (!command_is_for_shards(command))
        transaction_queue_own(transaction, command->command, &connection->router->parsed);
    else
        queue_for_shards(connection, command);
    if (transaction->requests.failed || transaction->own_requests.failed)
        return refuse(connection, FORWARD_NO_MEMORY);
    if (transaction->requests.len + transaction->own_requests.len >
        KEVY_MAX_TRANSACTION_GIB * KEVY_GIB)
        return refuse(connection, "ERR the transaction would be larger than " KEVY_DIGITS_OF(
                                      KEVY_MAX_TRANSACTION_GIB) " GiB");
    if (connection->router->monitoring_routers != 0)
        monitor_keep_queued(connection, command->command);
    answer_queued(connection);
    return WAIT_NONE;
}

static void pass_on_refusal(struct connection *connection, struct kevy_bytes reply)
{
    kevy_buffer_append(queue_begin_local(connection).out, reply);
    queue_end_local(connection);
}

/* Pushes have been deferred since the EXEC: an invalidation must not overtake what it is about. */
void transaction_conclude(struct connection *connection)
{
    struct transaction *transaction = &connection->transaction;
    struct kevy_bytes replies = kevy_buffer_bytes(&transaction->reply);
    struct kevy_bytes elements = replies;

    if (replies.len == 0 || (!kevy_answer_is_error(replies) && kevy_answer_number(&elements) >= 0))
        transaction_interleave(connection, elements);
    else
        pass_on_refusal(connection, replies);
    push_resume(connection);
    close_transaction(transaction);
}

static bool intercept(struct connection *connection, struct kevy_bytes reply)
{
    kevy_buffer_append(&connection->transaction.reply, reply);
    connection->output.failed |= connection->transaction.reply.failed;
    return true;
}

bool transaction_is_answered(const struct connection *connection)
{
    return connection->transaction.reply.len > 0;
}

static enum forwarded send_exec(struct connection *connection, enum wait *wait_out)
{
    const struct transaction *transaction = &connection->transaction;
    const struct watches *watches = &connection->watches;
    struct kevy_exec_facts facts = { watches->id, transaction->request_count };
    struct kevy_bytes argv[] = { KEVY_BYTES(".exec"), KEVY_BYTES_OF_STRUCT(facts),
                                 kevy_buffer_bytes(&watches->keys),
                                 kevy_buffer_bytes(&transaction->requests) };
    struct planned planned = {
        .command = kevy_registry_find_any(connection->router->registry, argv[0]),
        .argv = argv,
        .argc = KEVY_COUNT_OF(argv),
        .flags = transaction->flags,
        .intercept = transaction->own_count > 0 ? intercept : NULL,
    };
    unsigned leader = transaction->request_count > 0 ? transaction->leader
                                                     : (unsigned)__builtin_ctzll(watches->shards);
    /* An undo does not bring watches back, so a script must not need a second try. */
    bool needs_all = watches->shards != 0 && (transaction->flags & KEVY_CMD_SCRIPT) != 0;

    forward_plan_whole(connection->router, &planned, leader,
                       needs_all ? router_every_shard(connection->router)
                                 : transaction->shards | watches->shards);
    return forward_planned(connection, &planned, wait_out);
}

/* The shards end the watches themselves. */
static void note_sent(struct connection *connection)
{
    connection->watches.keys.len = 0;
    watched_keys_clear(connection);
    monitor_show_queued(connection);
    connection->transaction.is_open = false;
    if (connection->transaction.own_count == 0) {
        close_transaction(&connection->transaction);
        return;
    }
    push_defer(connection);
    connection_park(connection, WAIT_EXEC);
}

void transaction_note_failed(struct router *router, const struct kevy_request *request)
{
    struct kevy_exec_facts facts;

    if (kevy_bytes_equal(request->command->name, KEVY_BYTES(".exec")) &&
        kevy_struct_of(request->argv[1], &facts, sizeof facts) == KEVY_OK && facts.watch_id != 0)
        marks_remove_range(router, facts.watch_id, facts.watch_id);
}

static void queue_again(struct connection *connection, struct kevy_request request)
{
    struct kevy_buffer *requests = &connection->transaction.requests;
    struct kevy_bytes failure[2] = { KEVY_BYTES(".fail") };
    struct kevy_request asked = scripts_unwrap(connection->router, request);
    struct kevy_error error;

    request.pass = NULL;
    if (access_check_again(connection, &asked, &error)) {
        requests->failed |= !access_add_pass(connection, &request);
    } else {
        failure[1] = kevy_bytes_of(error.message);
        request =
            (struct kevy_request){ kevy_registry_find_any(connection->router->registry, failure[0]),
                                   failure, .argc = KEVY_COUNT_OF(failure) };
    }
    kevy_request_put_stored(&request, requests);
}

/* For when the users have changed since MULTI. False without memory. */
KEVY_RARE static bool check_again(struct connection *connection)
{
    struct transaction *transaction = &connection->transaction;
    struct kevy_buffer old = transaction->requests;
    struct kevy_reader list = kevy_reader_of(kevy_buffer_bytes(&old));
    struct kevy_buffer arguments = { 0 };

    transaction->requests = (struct kevy_buffer){ 0 };
    transaction->users_version = connection->router->access.version;
    while (kevy_reader_has_more(&list) && !transaction->requests.failed) {
        struct kevy_request request = { 0 };

        if (kevy_request_take(connection->router->registry, kevy_request_decode_stored, &list,
                              &arguments, &request) != KEVY_OK)
            transaction->requests.failed = true;
        else if (kevy_bytes_equal(request.command->name, KEVY_BYTES(".fail")))
            kevy_request_put_stored(&request, &transaction->requests);
        else
            queue_again(connection, request);
    }
    kevy_buffer_free(&arguments);
    kevy_buffer_free(&old);
    return !transaction->requests.failed;
}

static enum wait exec(struct connection *connection)
{
    struct transaction *transaction = &connection->transaction;
    uint64_t shards = transaction->shards | connection->watches.shards;
    struct kevy_error refusal;
    enum wait wait = WAIT_NONE;

    if (!transaction->is_open)
        return refuse(connection, "ERR EXEC without MULTI");
    if (transaction->is_spoiled)
        return abort_exec(connection, NULL);
    if (transaction->users_version != connection->router->access.version &&
        !check_again(connection))
        return abort_exec(connection, FORWARD_NO_MEMORY);
    if (forward_refuses(connection, transaction->flags, shards, &refusal))
        return abort_exec(connection, refusal.message);
    if (shards == 0 && !queue_is_empty(&connection->queue))
        return WAIT_REPLIES;
    if (shards == 0) {
        monitor_show_queued(connection);
        transaction->is_open = false;
        push_defer(connection);
        transaction_conclude(connection);
        return WAIT_NONE;
    }
    enum forwarded outcome = send_exec(connection, &wait);

    if (outcome == FORWARD_SENT)
        note_sent(connection);
    else if (outcome == FORWARD_REFUSED)
        discard(connection);
    return wait;
}

bool transaction_is_exec(const struct kevy_command *command)
{
    return command == &transaction_commands[ROW_EXEC];
}

bool transaction_wants(const struct connection *connection, const struct kevy_command *command)
{
    return command == &transaction_commands[ROW_EXEC] ||
           command == &transaction_commands[ROW_WATCH] ||
           (connection->transaction.is_open && (command->flags & KEVY_CMD_NOT_QUEUED) == 0);
}

enum wait transaction_take(struct connection *connection, const struct kevy_registered *command)
{
    if (command->command == &transaction_commands[ROW_EXEC])
        return exec(connection);
    return connection->transaction.is_open ? enqueue(connection, command)
                                           : watched_keys_add(connection);
}

static enum kevy_status cmd_multi(struct kevy_call *call)
{
    struct connection *connection = call_connection(call);

    connection->transaction.is_open = true;
    connection->transaction.users_version = connection->router->access.version;
    connection->transaction.db = connection->db;
    connection->transaction.resp3 = connection->resp3;
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_discard(struct kevy_call *call)
{
    if (!call_connection(call)->transaction.is_open)
        return KEVY_REFUSE(call, "ERR DISCARD without MULTI");
    discard(call_connection(call));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_unwatch(struct kevy_call *call)
{
    watched_keys_clear(call_connection(call));
    return kevy_reply_ok(call->reply);
}

/* The first two have no handler, since the shards answer them. */
const struct kevy_command transaction_commands[] = {
    [ROW_EXEC] = { .name = "exec",
                   .arity = 1,
                   .syntax = "",
                   .summary =
                       "Runs the queued commands as one, unless a watched key has changed." },
    [ROW_WATCH] = { .name = "watch",
                    .arity = -2,
                    .flags = KEVY_CMD_FAST | KEVY_CMD_NO_MULTI,
                    .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO),
                    .syntax = "key [key ...]",
                    .summary = "Makes the next EXEC depend on these keys staying as they are." },
    { .name = "multi",
      .run = cmd_multi,
      .arity = 1,
      .flags = KEVY_CMD_FAST | KEVY_CMD_NO_MULTI,
      .syntax = "",
      .summary = "Starts queueing commands for EXEC." },
    { .name = "discard",
      .run = cmd_discard,
      .arity = 1,
      .flags = KEVY_CMD_FAST | KEVY_CMD_NOT_QUEUED,
      .syntax = "",
      .summary = "Drops the queued commands and the watches." },
    { .name = "unwatch",
      .run = cmd_unwatch,
      .arity = 1,
      .flags = KEVY_CMD_FAST,
      .syntax = "",
      .summary = "Ends the connection's watches." },
    { 0 },
};
