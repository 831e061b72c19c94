#include "commands/errands.h"

#include "commands/call.h"
#include "commands/enforcement.h"
#include "commands/foresight.h"
#include "commands/script.h"
#include "commands/tickets.h"
#include "commands/witness.h"
#include "keyspace/db.h"

enum { SMALL_REPLY_BYTES = 256 };

/* A write cannot be refused once it has run, and replies with no more than it held. Reads share one
 * limit with all the answers that are being kept. */
static size_t reply_limit(const struct kevy_call *call, const struct kevy_command *command)
{
    size_t kept_bytes = kevy_min(call->errands->answers.bytes, KEVY_MAX_REPLY_BYTES - KEVY_MIB);

    return (command->flags & KEVY_CMD_READONLY) != 0 && !kevy_command_is_internal(command)
               ? KEVY_MAX_REPLY_BYTES - kept_bytes
               : 0;
}

static enum kevy_status run_witnessed(struct kevy_call *call, const struct kevy_request *request)
{
    struct kevy_witness *witness = call->errands->witness;
    struct kevy_buffer *out = call->reply->out;
    size_t start = out->len;
    int64_t begun = witness->begin(witness, request);

    KEVY_TRY(kevy_call_run_on_keys(call, request->event));
    witness->end(witness, request, begun, kevy_bytes_after(kevy_buffer_bytes(out), start));
    return KEVY_OK;
}

static enum kevy_status run_for_asker(struct kevy_call *call, const struct kevy_request *request)
{
    struct kevy_asker *asker = kevy_db_asker(call->db);
    struct kevy_asker outer = *asker;
    bool is_clients = request->asker.role != KEVY_AS_ERRAND;

    *asker = request->asker;
    if (is_clients)
        asker->is_reading = kevy_command_reads_keys(call->command);
    enum kevy_status status = is_clients && call->errands->witness != NULL
                                  ? run_witnessed(call, request)
                                  : kevy_call_run_on_keys(call, request->event);

    *asker = outer;
    return status;
}

static enum kevy_status run_into(const struct kevy_call *parent, const struct kevy_request *request,
                                 struct kevy_buffer *out)
{
    struct kevy_reply reply = { out, request->resp3 };
    struct kevy_call call = *parent;
    size_t outer_limit = out->limit;

    call.command = request->command->command;
    call.argv = request->argv;
    call.argc = request->argc;
    call.reply = &reply;
    call.db = kevy_db_sibling(parent->db, request->db);
    call.try = NULL;
    if (request->pass != NULL)
        call.pass = request->pass;
    out->limit = reply_limit(parent, call.command);
    if (out->limit != 0)
        out->limit = kevy_max(out->limit, out->len + KEVY_MIB);
    enum kevy_status status = run_for_asker(&call, request);

    out->limit = outer_limit;
    return status;
}

static enum kevy_status run_here(const struct kevy_call *call, const struct kevy_request *request,
                                 size_t ticket)
{
    struct kevy_errands *errands = call->errands;
    char memory[SMALL_REPLY_BYTES];
    struct kevy_buffer own = kevy_buffer_over(memory, sizeof memory);
    struct kevy_buffer *room = ticket != NO_TICKET ? ticket_at(errands, ticket)->room : NULL;
    size_t outer = errands->running;

    errands->running = ticket;
    enum kevy_status status = run_into(call, request, room != NULL ? room : &own);

    errands->running = outer;
    if (status == KEVY_OK)
        status = kevy_ticket_keep(call, ticket, room != NULL ? room : &own);
    kevy_buffer_free(&own);
    return status;
}

enum kevy_status kevy_errands_start_on(const struct kevy_call *call, struct kevy_request request,
                                       const struct kevy_split_part *part, size_t ticket)
{
    request.argv = part->argv;
    request.argc = part->argc;
    if (part->shard == call->errands->shard)
        return run_here(call, &request, ticket);
    return kevy_errands_send_away(call, part->shard, &request, ticket);
}

/* The handler of a split command sends no errands, so the plan stays as it is meanwhile. */
static enum kevy_status start_parts(const struct kevy_call *call,
                                    const struct kevy_request *request, size_t number)
{
    struct kevy_errands *errands = call->errands;
    const struct kevy_split *split = &errands->split;
    size_t first = NO_TICKET;

    if (number != NO_TICKET) {
        KEVY_TRY(kevy_tickets_add(errands, split->part_count, &first));
        struct ticket *ticket = ticket_at(errands, number);

        ticket->merged = request->command->command;
        ticket->part_count = split->part_count;
        ticket->resp3 = request->resp3;
        if (!kevy_arena_copy(&errands->answers, kevy_buffer_bytes(&split->part_of_key),
                             &ticket->bytes))
            return KEVY_NO_MEMORY;
    }
    for (size_t i = 0; i < split->part_count; i++)
        KEVY_TRY(kevy_errands_start_on(call, *request, &split->parts[i],
                                       first != NO_TICKET ? first + i : 0));
    return KEVY_OK;
}

/* A command that runs others has no keys of its own, and so runs anywhere. */
static bool runs_anywhere(const struct kevy_command *command)
{
    return command->keys.first == 0 && command->find_keys == NULL &&
           (command->flags & KEVY_CMD_ALL_SHARDS) == 0;
}

static enum kevy_status start_script(const struct kevy_call *call,
                                     const struct kevy_request *request, size_t ticket)
{
    struct kevy_interpreter *interpreter = call->errands->interpreter;
    unsigned shard = interpreter->place(interpreter, request);

    if (shard == call->errands->shard)
        return run_here(call, request, ticket);
    return kevy_errands_send_away(call, shard, request, ticket);
}

enum kevy_status kevy_errands_start(const struct kevy_call *call,
                                    const struct kevy_request *request, size_t ticket)
{
    const struct kevy_command *command = request->command->command;
    struct kevy_split *split = &call->errands->split;

    if ((command->flags & KEVY_CMD_SCRIPT) != 0)
        return start_script(call, request, ticket);
    if (runs_anywhere(command))
        return run_here(call, request, ticket);
    KEVY_TRY(kevy_split_plan(split, command, request->argv, request->argc, call->shard_count));
    if (split->needs_hold)
        return run_here(call, request, ticket);
    if (split->needs_merge)
        return start_parts(call, request, ticket);
    return kevy_errands_start_on(call, *request, &split->parts[0], ticket);
}

static void add_to_tail(struct kevy_errands *errands, size_t ticket)
{
    struct ticket *running = ticket_at(errands, errands->running);

    if (running->first_of_tail == NO_TICKET)
        running->first_of_tail = ticket;
    else
        ticket_at(errands, running->last_of_tail)->next_in_tail = ticket;
    running->last_of_tail = ticket;
}

void kevy_errands_adopt(const struct kevy_call *call, struct kevy_request *request,
                        enum kevy_asker_role role)
{
    struct kevy_witness *witness = call->errands->witness;

    request->asker = *kevy_db_asker(call->db);
    request->asker.role = role;
    if (witness != NULL && role == KEVY_AS_QUEUED)
        witness->note_call(witness, request);
}

enum kevy_status kevy_errands_forward(struct kevy_call *call, const struct kevy_request *request)
{
    struct kevy_errands *errands = call->errands;
    size_t ticket;

    if (errands->peers == NULL && (request->command->command->flags & KEVY_CMD_ALL_SHARDS) == 0)
        return run_into(call, request, call->reply->out);
    KEVY_TRY(kevy_tickets_add(errands, 1, &ticket));
    KEVY_TRY(kevy_errands_start(call, request, ticket));
    if (errands->peers == NULL)
        return kevy_ticket_write(call, ticket, call->reply->out);
    add_to_tail(errands, ticket);
    return KEVY_OK;
}

static enum kevy_status check_reach(const struct kevy_call *call,
                                    const struct kevy_request *request)
{
    struct kevy_errands *errands = call->errands;
    uint64_t held = errands->peers != NULL ? errands->peers->shards : (uint64_t)1 << errands->shard;

    if (runs_anywhere(request->command->command))
        return KEVY_OK;
    KEVY_TRY(kevy_split_plan(&errands->split, request->command->command, request->argv,
                             request->argc, call->shard_count));
    return (errands->split.shards & ~held) == 0 ? KEVY_OK : KEVY_NOT_FOUND;
}

/* Errands without a ticket can wait for company. */
static enum kevy_status await_tickets(const struct kevy_call *call)
{
    return call->errands->is_awaiting ? kevy_errands_exchange(call) : KEVY_OK;
}

static enum kevy_status run_to_end(const struct kevy_call *call, const struct kevy_request *request,
                                   struct kevy_buffer *out)
{
    size_t ticket;

    KEVY_TRY(kevy_tickets_add(call->errands, 1, &ticket));
    ticket_at(call->errands, ticket)->room = out;
    KEVY_TRY(kevy_errands_start(call, request, ticket));
    KEVY_TRY(await_tickets(call));
    return ticket_at(call->errands, ticket)->merged != NULL ? kevy_ticket_write(call, ticket, out)
                                                            : KEVY_OK;
}

/* With no ticket under way before or after, all tickets and answers in between are this request's.
 */
enum kevy_status kevy_errands_run(struct kevy_call *call, const struct kevy_request *request,
                                  struct kevy_buffer *out)
{
    const struct kevy_command *command = request->command->command;
    struct kevy_errands *errands = call->errands;

    if (kevy_command_has_one_key(command) &&
        kevy_shard_of_key(request->argv[command->keys.first], call->shard_count) == errands->shard)
        return run_into(call, request, out);
    KEVY_TRY(check_reach(call, request));
    KEVY_TRY(await_tickets(call));
    struct kevy_arena earlier_answers = errands->answers;
    size_t earlier_ticket_bytes = errands->tickets.len;

    errands->answers = (struct kevy_arena){ 0 };
    enum kevy_status status = run_to_end(call, request, out);

    kevy_arena_free(&errands->answers);
    errands->answers = earlier_answers;
    errands->tickets.len = earlier_ticket_bytes;
    return status;
}

bool kevy_errands_can_defer(const struct kevy_call *call, const struct kevy_request *request)
{
    const struct kevy_split *split = &call->errands->split;

    return call->errands->peers != NULL && !runs_anywhere(request->command->command) &&
           check_reach(call, request) == KEVY_OK && !split->needs_hold && !split->needs_merge &&
           split->parts[0].shard != call->errands->shard;
}

enum kevy_status kevy_errands_defer(const struct kevy_call *call,
                                    const struct kevy_request *request)
{
    return kevy_errands_start_on(call, *request, &call->errands->split.parts[0], DEFERRED_TICKET);
}

/* A reply's length goes in front of it once it is known. */
static size_t begin_counted(struct kevy_buffer *out)
{
    kevy_buffer_extend(out, sizeof(uint64_t));
    return out->len;
}

static enum kevy_status end_counted(struct kevy_buffer *out, size_t start)
{
    uint64_t len = out->len - start;

    if (out->failed)
        return KEVY_NO_MEMORY;
    memcpy(out->data + start - sizeof len, &len, sizeof len);
    return KEVY_OK;
}

static enum kevy_status serve_one(struct kevy_call *call, const struct kevy_request *request)
{
    size_t reply_start = begin_counted(call->reply->out);

    KEVY_TRY(run_into(call, request, call->reply->out));
    return end_counted(call->reply->out, reply_start);
}

static enum kevy_status run_enforced(const struct kevy_call *lead,
                                     const struct kevy_request *request, size_t ticket)
{
    char memory[SMALL_REPLY_BYTES];
    struct kevy_buffer out = kevy_buffer_over(memory, sizeof memory);
    struct kevy_call call = *lead;

    call.reply = &(struct kevy_reply){ &out, request->resp3 };
    enum kevy_status status = kevy_enforce(&call, request);

    if (status == KEVY_OK)
        status = kevy_ticket_keep(lead, ticket, &out);
    kevy_buffer_free(&out);
    return status;
}

static enum kevy_status start_one(struct kevy_call *call, const struct kevy_request *request)
{
    size_t ticket;

    kevy_foresight_begin_request(call->errands->foresight, request);
    KEVY_TRY(kevy_tickets_add(call->errands, 1, &ticket));
    add_to_tail(call->errands, ticket);
    if (kevy_needs_enforcing(kevy_catalog_of(call->db), call, request))
        return run_enforced(call, request, ticket);
    return kevy_errands_start(call, request, ticket);
}

static enum kevy_status start_all(struct kevy_call *call, struct kevy_bytes requests)
{
    struct kevy_foresight foresight = { 0 };

    call->errands->foresight = &foresight;
    enum kevy_status status = kevy_errands_each(call, kevy_request_decode, requests, start_one);

    call->errands->foresight = NULL;
    return status;
}

enum kevy_status kevy_errands_serve(struct kevy_call *call, struct kevy_bytes requests)
{
    return kevy_errands_each(call, kevy_request_decode_errand, requests, serve_one);
}

/* All are started before any is awaited, so those that ask nothing share one round trip. */
enum kevy_status kevy_errands_lead(struct kevy_call *call, struct kevy_bytes requests)
{
    struct kevy_errands *errands = call->errands;
    struct kevy_buffer *out = call->reply->out;

    KEVY_TRY(kevy_tickets_add(errands, 1, &errands->running));
    KEVY_TRY(start_all(call, requests));
    errands->peers->is_ending = true;
    KEVY_TRY(kevy_errands_exchange(call));
    for (size_t next = ticket_at(errands, errands->running)->first_of_tail; next != NO_TICKET;
         next = ticket_at(errands, next)->next_in_tail) {
        size_t reply_start = begin_counted(out);

        KEVY_TRY(kevy_ticket_write(call, next, out));
        KEVY_TRY(end_counted(out, reply_start));
    }
    return KEVY_OK;
}

KEVY_RARE void kevy_errands_forget(struct kevy_errands *errands)
{
    for (; errands->unsent_shards != 0; errands->unsent_shards &= errands->unsent_shards - 1) {
        struct kevy_outbox *outbox = &errands->outboxes[__builtin_ctzll(errands->unsent_shards)];

        kevy_buffer_reuse(&outbox->requests);
        kevy_buffer_reuse(&outbox->tickets);
    }
    errands->is_awaiting = false;
    errands->running = NO_TICKET;
    kevy_buffer_reuse(&errands->tickets);
    kevy_buffer_reuse(&errands->inbox);
    kevy_buffer_reuse(&errands->split.arguments);
    kevy_arena_free(&errands->answers);
}

void kevy_errands_free(struct kevy_errands *errands)
{
    for (unsigned shard = 0; shard < KEVY_MAX_SHARDS; shard++) {
        kevy_buffer_free(&errands->outboxes[shard].requests);
        kevy_buffer_free(&errands->outboxes[shard].tickets);
    }
    kevy_buffer_free(&errands->tickets);
    kevy_buffer_free(&errands->inbox);
    kevy_arena_free(&errands->answers);
    kevy_split_free(&errands->split);
}
