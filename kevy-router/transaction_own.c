#include "kevy-router/transaction_own.h"

#include "base/number.h"
#include "kevy-router/access.h"
#include "kevy-router/dispatch.h"
#include "protocol/answer.h"

/* The commands after these two must be queued as they will find the connection. */
static void foresee(struct transaction *transaction, const struct kevy_command *command,
                    const struct kevy_parsed *parsed)
{
    int64_t number;

    if (parsed->argc < 2 || !kevy_parse_integer(parsed->argv[1], &number))
        return;
    if (strcmp(command->name, "select") == 0 && (uint64_t)number < KEVY_DATABASES)
        transaction->db = (unsigned)number;
    if (strcmp(command->name, "hello") == 0 && (number == 2 || number == 3))
        transaction->resp3 = number == 3;
}

/* Each is the number of the engine's requests before it, its own argc, and the blobs. */
void transaction_queue_own(struct transaction *transaction, const struct kevy_command *command,
                           const struct kevy_parsed *parsed)
{
    kevy_put_varint(&transaction->own_requests, transaction->request_count);
    kevy_put_varint(&transaction->own_requests, parsed->argc);
    for (size_t i = 0; i < parsed->argc; i++)
        kevy_put_blob(&transaction->own_requests, parsed->argv[i]);
    transaction->own_count++;
    transaction->flags |= command->flags & KEVY_CMD_PAUSED_AS_WRITE;
    foresee(transaction, command, parsed);
}

static void pass_on_replies(struct connection *connection, struct kevy_bytes *replies, size_t count)
{
    struct kevy_bytes passed = { replies->data, 0 };

    for (; count > 0; count--)
        passed.len += kevy_answer_element(replies).len;
    queue_pass_on(connection, passed);
}

static void run_if_allowed(struct connection *connection, const struct kevy_bytes *argv,
                           size_t argc)
{
    struct kevy_request request = { kevy_registry_match(connection->router->registry, argv, argc),
                                    argv, argc, .db = connection->db };
    struct kevy_error error;

    if (connection->is_restricted && !access_check_again(connection, &request, &error)) {
        queue_local_error(connection, error.message);
        connection->router->tally->commands[request.command->id].rejected++;
        return;
    }
    dispatch_own(connection, request.command, argv, argc);
    connection->router->tally->commands[request.command->id].calls++;
}

static void run_own(struct connection *connection, struct kevy_reader *requests,
                    struct kevy_buffer *arguments)
{
    size_t argc = kevy_read_varint(requests);
    struct kevy_bytes *argv = (void *)kevy_buffer_reserve(arguments, argc * sizeof *argv);

    for (size_t i = 0; argv != NULL && i < argc; i++)
        argv[i] = kevy_read_blob(requests);
    if (argv != NULL)
        run_if_allowed(connection, argv, argc);
    else
        connection_cut_off(connection, "out of memory");
}

void transaction_interleave(struct connection *connection, struct kevy_bytes replies)
{
    const struct transaction *transaction = &connection->transaction;
    struct kevy_reader requests = kevy_reader_of(kevy_buffer_bytes(&transaction->own_requests));
    struct kevy_reply header = queue_begin_local(connection);
    struct kevy_buffer arguments = { 0 };
    size_t passed = 0;

    kevy_reply_array(&header, transaction->request_count + transaction->own_count);
    queue_end_local(connection);
    while (kevy_reader_has_more(&requests) && !arguments.failed) {
        size_t before = kevy_read_varint(&requests);

        pass_on_replies(connection, &replies, before - passed);
        passed = before;
        run_own(connection, &requests, &arguments);
    }
    pass_on_replies(connection, &replies, transaction->request_count - passed);
    kevy_buffer_free(&arguments);
}
