#include "commands/tickets.h"

#include "commands/script.h"
#include "keyspace/db.h"
#include "protocol/answer.h"

#define OUTBOX_BYTES_MAX KEVY_MIB

enum kevy_status kevy_tickets_add(struct kevy_errands *errands, size_t count, size_t *first_out)
{
    void *added = kevy_buffer_extend(&errands->tickets, count * sizeof(struct ticket));

    if (added == NULL)
        return KEVY_NO_MEMORY;
    memset(added, 0, count * sizeof(struct ticket));
    *first_out = KEVY_ITEM_COUNT(&errands->tickets, struct ticket) - count + 1;
    return KEVY_OK;
}

static enum kevy_status check_deferred(struct kevy_interpreter *interpreter,
                                       struct kevy_bytes reply)
{
    if (!kevy_answer_is_error(reply))
        return KEVY_OK;
    interpreter->note_haste(interpreter);
    return KEVY_ABORTED;
}

static enum kevy_status deliver(const struct kevy_call *call, size_t number,
                                struct kevy_bytes reply)
{
    if (number == DEFERRED_TICKET)
        return check_deferred(call->errands->interpreter, reply);
    if (number == NO_TICKET)
        return kevy_answer_is_error(reply) ? kevy_db_fail(call->db, "an errand was refused")
                                           : KEVY_OK;
    struct ticket *ticket = ticket_at(call->errands, number);

    ticket->is_awaited = false;
    if (ticket->room == NULL)
        return kevy_arena_copy(&call->errands->answers, reply, &ticket->bytes) ? KEVY_OK
                                                                               : KEVY_NO_MEMORY;
    kevy_buffer_append(ticket->room, reply);
    ticket->bytes = kevy_buffer_bytes(ticket->room);
    return ticket->room->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

struct kevy_bytes kevy_errands_next_reply(struct kevy_reader *replies)
{
    uint64_t len;

    kevy_read_struct(replies, &len, sizeof len);
    return kevy_read_bytes(replies, len);
}

static enum kevy_status collect(const struct kevy_call *call, unsigned shard)
{
    struct kevy_errands *errands = call->errands;
    struct kevy_outbox *outbox = &errands->outboxes[shard];

    errands->inbox.len = 0;
    KEVY_TRY(errands->peers->collect(errands->peers, shard, &errands->inbox));
    struct kevy_reader replies = kevy_reader_of(kevy_buffer_bytes(&errands->inbox));

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&outbox->tickets, size_t); i++)
        KEVY_TRY(deliver(call, KEVY_ITEMS(&outbox->tickets, size_t)[i],
                         kevy_errands_next_reply(&replies)));
    kevy_buffer_reuse(&outbox->requests);
    kevy_buffer_reuse(&outbox->tickets);
    return replies.failed ? kevy_db_fail(call->db, "a shard's answers are malformed") : KEVY_OK;
}

enum kevy_status kevy_errands_post(const struct kevy_call *call)
{
    struct kevy_errands *errands = call->errands;

    for (uint64_t rest = errands->unsent_shards; rest != 0; rest &= rest - 1) {
        unsigned shard = (unsigned)__builtin_ctzll(rest);

        KEVY_TRY(errands->peers->post(errands->peers, shard,
                                      kevy_buffer_bytes(&errands->outboxes[shard].requests)));
    }
    return KEVY_OK;
}

enum kevy_status kevy_errands_collect(const struct kevy_call *call)
{
    struct kevy_errands *errands = call->errands;

    for (; errands->unsent_shards != 0; errands->unsent_shards &= errands->unsent_shards - 1)
        KEVY_TRY(collect(call, (unsigned)__builtin_ctzll(errands->unsent_shards)));
    errands->is_awaiting = false;
    return KEVY_OK;
}

enum kevy_status kevy_errands_exchange(const struct kevy_call *call)
{
    KEVY_TRY(kevy_errands_post(call));
    return kevy_errands_collect(call);
}

enum kevy_status kevy_errands_send_away(const struct kevy_call *call, unsigned shard,
                                        const struct kevy_request *request, size_t ticket)
{
    struct kevy_errands *errands = call->errands;
    struct kevy_outbox *outbox = &errands->outboxes[shard];

    if (errands->peers == NULL || (errands->peers->shards >> shard & 1) == 0)
        return kevy_db_fail(call->db, "an errand is for a shard that is not held");
    if (ticket != NO_TICKET && ticket != DEFERRED_TICKET) {
        ticket_at(errands, ticket)->is_awaited = true;
        errands->is_awaiting = true;
    }
    errands->unsent_shards |= (uint64_t)1 << shard;
    kevy_request_put_errand(request, &outbox->requests);
    kevy_buffer_put(&outbox->tickets, &ticket, sizeof ticket);
    if (outbox->requests.failed || outbox->tickets.failed)
        return KEVY_NO_MEMORY;
    return outbox->requests.len > OUTBOX_BYTES_MAX ? kevy_errands_exchange(call) : KEVY_OK;
}

enum kevy_status kevy_ticket_keep(const struct kevy_call *call, size_t number,
                                  struct kevy_buffer *reply)
{
    if (number == NO_TICKET)
        return deliver(call, number, kevy_buffer_bytes(reply));
    struct ticket *ticket = ticket_at(call->errands, number);

    if (ticket->room != NULL)
        ticket->bytes = kevy_buffer_bytes(reply);
    else if (!kevy_arena_take(&call->errands->answers, reply, &ticket->bytes))
        return KEVY_NO_MEMORY;
    return KEVY_OK;
}

static enum kevy_status write_merged(const struct kevy_call *call, size_t number,
                                     struct kevy_buffer *out)
{
    const struct ticket *ticket = ticket_at(call->errands, number);
    struct kevy_bytes parts[KEVY_MAX_SHARDS];
    struct kevy_merge merge = {
        .parts = parts,
        .part_count = ticket->part_count,
        .part_of_key = (const uint8_t *)ticket->bytes.data,
        .key_count = ticket->bytes.len,
        .reply = &(struct kevy_reply){ out, ticket->resp3 },
        .random_state = call->random_state,
    };

    for (size_t i = 0; i < ticket->part_count; i++) {
        if (ticket[1 + i].is_awaited)
            KEVY_TRY(kevy_errands_exchange(call));
        parts[i] = ticket[1 + i].bytes;
    }
    kevy_split_merge(ticket->merged, &merge);
    return KEVY_OK;
}

static enum kevy_status write_own(const struct kevy_call *call, size_t number,
                                  struct kevy_buffer *out)
{
    const struct ticket *ticket = ticket_at(call->errands, number);

    if (ticket->is_awaited)
        KEVY_TRY(kevy_errands_exchange(call));
    if (ticket->merged != NULL)
        return write_merged(call, number, out);
    kevy_buffer_append(out, ticket->bytes);
    return KEVY_OK;
}

/* What is forwarded forwards nothing itself, so a tail has no tails. */
enum kevy_status kevy_ticket_write(const struct kevy_call *call, size_t number,
                                   struct kevy_buffer *out)
{
    size_t next = ticket_at(call->errands, number)->first_of_tail;

    KEVY_TRY(write_own(call, number, out));
    for (; next != NO_TICKET; next = ticket_at(call->errands, next)->next_in_tail)
        KEVY_TRY(write_own(call, next, out));
    return out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}
