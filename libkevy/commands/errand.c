#include "commands/errand.h"

#include "commands/call.h"
#include "commands/foresight.h"
#include "commands/tickets.h"
#include "keyspace/db.h"

static bool announces_misses(const struct kevy_command *command)
{
    return !kevy_command_is_internal(command) &&
           strcmp(kevy_event_of(command), KEVY_EVENT_MISS) == 0;
}

static enum kevy_status request_of(const struct kevy_call *call, const struct kevy_errand *errand,
                                   struct kevy_request *request_out)
{
    *request_out = (struct kevy_request){
        .command = kevy_registry_find_any(call->registry, errand->argv[0]),
        .argv = errand->argv,
        .argc = errand->argc,
        .db = kevy_db_index(errand->db != NULL ? errand->db : call->db),
        .resp3 = errand->resp3,
        .event = errand->event,
        .asker = *kevy_db_asker(call->db),
    };
    request_out->asker.role = KEVY_AS_ERRAND;
    if (request_out->command == NULL ||
        !kevy_command_takes(request_out->command->command, errand->argc))
        return kevy_db_fail(call->db, "an errand is malformed");
    if (errand->event == NULL && announces_misses(request_out->command->command))
        request_out->event = KEVY_NO_EVENT;
    return KEVY_OK;
}

static enum kevy_status ask_for(struct kevy_call *call, const struct kevy_errand *errand,
                                struct kevy_buffer *room, size_t *ticket_out)
{
    struct kevy_question *foreseen = room == NULL ? kevy_foreseen(call, errand) : NULL;
    struct kevy_request request;

    if (foreseen != NULL) {
        *ticket_out = foreseen->ticket;
        foreseen->ticket = NO_TICKET;
        return KEVY_OK;
    }
    KEVY_TRY(request_of(call, errand, &request));
    KEVY_TRY(kevy_tickets_add(call->errands, 1, ticket_out));
    ticket_at(call->errands, *ticket_out)->room = room;
    return kevy_errands_start(call, &request, *ticket_out);
}

enum kevy_status kevy_ask_later(struct kevy_call *call, struct kevy_errand errand,
                                size_t *ticket_out)
{
    return ask_for(call, &errand, NULL, ticket_out);
}

static enum kevy_status finish_merge(const struct kevy_call *call, size_t number)
{
    struct kevy_buffer own = { 0 };
    struct kevy_buffer *room = ticket_at(call->errands, number)->room;
    enum kevy_status status = kevy_ticket_write(call, number, room != NULL ? room : &own);

    ticket_at(call->errands, number)->merged = NULL;
    if (status == KEVY_OK)
        status = kevy_ticket_keep(call, number, room != NULL ? room : &own);
    kevy_buffer_free(&own);
    return status;
}

enum kevy_status kevy_await(struct kevy_call *call, size_t ticket, struct kevy_bytes *answer_out)
{
    if (ticket_at(call->errands, ticket)->is_awaited)
        KEVY_TRY(kevy_errands_exchange(call));
    if (ticket_at(call->errands, ticket)->merged != NULL)
        KEVY_TRY(finish_merge(call, ticket));
    *answer_out = ticket_at(call->errands, ticket)->bytes;
    if (!kevy_answer_is_error(*answer_out))
        return KEVY_OK;
    kevy_buffer_append(kevy_call_start_over(call)->out, *answer_out);
    return KEVY_INVALID;
}

enum kevy_status kevy_ask_into(struct kevy_call *call, struct kevy_errand errand,
                               struct kevy_buffer *room, struct kevy_bytes *answer_out)
{
    size_t ticket;

    if (room != NULL)
        room->len = 0;
    KEVY_TRY(ask_for(call, &errand, room, &ticket));
    return kevy_await(call, ticket, answer_out);
}

enum kevy_status kevy_ask_with_rest(struct kevy_call *call, struct kevy_errand errand, size_t first,
                                    struct kevy_buffer *room, struct kevy_bytes *answer_out)
{
    struct kevy_bytes memory[64];
    struct kevy_buffer arguments = kevy_buffer_over((char *)memory, sizeof memory);
    size_t rest = call->argc - first;
    struct kevy_bytes *argv = kevy_buffer_extend(&arguments, (errand.argc + rest) * sizeof *argv);

    if (argv == NULL)
        return KEVY_NO_MEMORY;
    memcpy(argv, errand.argv, errand.argc * sizeof *argv);
    memcpy(argv + errand.argc, call->argv + first, rest * sizeof *argv);
    errand.argv = argv;
    errand.argc += rest;
    enum kevy_status status = kevy_ask_into(call, errand, room, answer_out);

    kevy_buffer_free(&arguments);
    return status;
}

enum kevy_status kevy_ask(struct kevy_call *call, struct kevy_errand errand,
                          struct kevy_bytes *answer_out)
{
    return kevy_ask_into(call, errand, NULL, answer_out);
}

enum kevy_status kevy_tell(struct kevy_call *call, struct kevy_errand errand)
{
    struct kevy_request request;

    KEVY_TRY(request_of(call, &errand, &request));
    return kevy_errands_start(call, &request, NO_TICKET);
}

bool kevy_is_here(const struct kevy_call *call, struct kevy_bytes key)
{
    return kevy_shard_of_key(key, call->shard_count) == call->errands->shard;
}

enum kevy_status kevy_ask_shard(struct kevy_call *call, unsigned shard, struct kevy_errand errand,
                                struct kevy_bytes *answer_out)
{
    struct kevy_split_part whole = { shard, errand.argv, errand.argc };
    struct kevy_request request;
    size_t ticket;

    KEVY_TRY(request_of(call, &errand, &request));
    KEVY_TRY(kevy_tickets_add(call->errands, 1, &ticket));
    KEVY_TRY(kevy_errands_start_on(call, request, &whole, ticket));
    return kevy_await(call, ticket, answer_out);
}

enum kevy_status kevy_tell_others(struct kevy_call *call, struct kevy_errand errand)
{
    struct kevy_request request;

    KEVY_TRY(request_of(call, &errand, &request));
    for (unsigned shard = 0; shard < call->shard_count; shard++) {
        if (shard != call->errands->shard)
            KEVY_TRY(kevy_errands_send_away(call, shard, &request, NO_TICKET));
    }
    return KEVY_OK;
}

/* The others are set to work first. */
enum kevy_status kevy_ask_each(struct kevy_call *call, struct kevy_errand errand,
                               struct kevy_bytes *answers_out)
{
    struct kevy_split_part own = { call->errands->shard, errand.argv, errand.argc };
    struct kevy_request request;
    size_t first;

    KEVY_TRY(request_of(call, &errand, &request));
    KEVY_TRY(kevy_tickets_add(call->errands, call->shard_count, &first));
    for (unsigned shard = 0; shard < call->shard_count; shard++) {
        if (shard != own.shard)
            KEVY_TRY(kevy_errands_send_away(call, shard, &request, first + shard));
    }
    KEVY_TRY(kevy_errands_post(call));
    KEVY_TRY(kevy_errands_start_on(call, request, &own, first + own.shard));
    KEVY_TRY(kevy_errands_collect(call));
    for (unsigned shard = 0; shard < call->shard_count; shard++)
        KEVY_TRY(kevy_await(call, first + shard, &answers_out[shard]));
    return KEVY_OK;
}
