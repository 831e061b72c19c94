#include "commands/enforcement.h"

#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/tickets.h"
#include "commands/wordy.h"
#include "indexes/catalog.h"

/* No answer may start as an error does. */
#define ANSWER_MARK KEVY_BYTES("=")

static bool reaches_all_shards(const struct kevy_call *call)
{
    const struct kevy_peers *peers = call->errands->peers;

    return call->shard_count == 1 ||
           (peers != NULL && (unsigned)__builtin_popcountll(peers->shards) == call->shard_count);
}

enum kevy_coverage kevy_coverage_here(const struct kevy_call *call,
                                      const struct kevy_request *request)
{
    const struct kevy_buffer *rules = &kevy_catalog_of(call->db)->constraints.rules;

    return kevy_coverage_of((struct kevy_rules){ .list = kevy_buffer_bytes(rules) }, call->registry,
                            request);
}

/* A script that lacks some shards asks for them when it comes to a covered write. */
KEVY_RARE bool kevy_is_concerned(const struct kevy_call *call, const struct kevy_request *request)
{
    enum kevy_coverage coverage = kevy_coverage_here(call, request);

    return coverage == KEVY_COVERED || (coverage == KEVY_UNFORESEEABLE && reaches_all_shards(call));
}

/* KEVY_INVALID comes with the error as the reply. */
static enum kevy_status hear_claims(struct kevy_call *call, struct kevy_buffer *claims)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_ask_each(call, KEVY_ERRAND(".probation-claims", KEVY_BYTES("")), answers));
    for (unsigned shard = 0; shard < call->shard_count; shard++)
        kevy_buffer_append(claims, kevy_bytes_after(answers[shard], ANSWER_MARK.len));
    if (claims->failed)
        return KEVY_NO_MEMORY;
    if (claims->len == 0)
        return KEVY_OK;
    return kevy_ask_each(call, KEVY_ERRAND(".probation-judge", kevy_buffer_bytes(claims)), answers);
}

static enum kevy_status start(struct kevy_call *call, const struct kevy_request *request,
                              size_t *ticket_out)
{
    KEVY_TRY(kevy_tickets_add(call->errands, 1, ticket_out));
    return kevy_errands_start(call, request, *ticket_out);
}

/* Errands run in order, so each shard has done its part of the request when it is asked. */
static enum kevy_status run_on_probation(struct kevy_call *call, const struct kevy_request *request,
                                         struct kevy_buffer *claims)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    size_t ticket;

    KEVY_TRY(kevy_tell_others(call, KEVY_ERRAND(".probation-begin", KEVY_BYTES(""))));
    kevy_probation_begin(catalog);
    KEVY_TRY(start(call, request, &ticket));
    enum kevy_status status = hear_claims(call, claims);
    bool is_kept = status == KEVY_OK;

    if (kevy_status_is_failure(status))
        return status;
    KEVY_TRY(kevy_tell_others(call, KEVY_ERRAND(".probation-end", KEVY_BYTES_OF_STRUCT(is_kept))));
    KEVY_TRY(kevy_probation_end(catalog, is_kept));
    return is_kept ? kevy_ticket_write(call, ticket, call->reply->out) : KEVY_OK;
}

/* A transaction that does not run must still end its watches, which it does as an empty one. */
static enum kevy_status turn_away(struct kevy_call *call, struct kevy_request request)
{
    size_t ticket;

    if (kevy_bytes_equal(request.command->name, KEVY_BYTES(".exec"))) {
        struct kevy_bytes argv[] = { request.argv[0], request.argv[1], request.argv[2],
                                     KEVY_BYTES("") };

        request.argv = argv;
        KEVY_TRY(start(call, &request, &ticket));
    }
    return kevy_reply_error(call->reply, KEVY_UNHELD_REFUSAL);
}

KEVY_RARE enum kevy_status kevy_enforce(struct kevy_call *call, const struct kevy_request *request)
{
    char memory[256];
    struct kevy_buffer claims = kevy_buffer_over(memory, sizeof memory);

    call->reply_start = kevy_reply_mark(call->reply);
    enum kevy_status status = reaches_all_shards(call) ? run_on_probation(call, request, &claims)
                                                       : turn_away(call, *request);

    kevy_buffer_free(&claims);
    return status == KEVY_OK && call->reply->out->failed ? KEVY_NO_MEMORY : status;
}

/* .PROBATION-BEGIN nothing */
static enum kevy_status cmd_begin(struct kevy_call *call)
{
    kevy_probation_begin(kevy_catalog_of(call->db));
    return kevy_reply_ok(call->reply);
}

/* .PROBATION-CLAIMS nothing */
static enum kevy_status cmd_claims(struct kevy_call *call)
{
    kevy_buffer_append(call->reply->out, ANSWER_MARK);
    return kevy_probation_put_claims(kevy_catalog_of(call->db), call->reply->out);
}

/* .PROBATION-JUDGE claims */
static enum kevy_status cmd_judge(struct kevy_call *call)
{
    struct kevy_error error;

    error.message[0] = '\0';
    KEVY_TRY(kevy_call_end(
        call, kevy_probation_judge(kevy_catalog_of(call->db), call->argv[1], &error), &error));
    return kevy_reply_ok(call->reply);
}

/* .PROBATION-END is-kept */
static enum kevy_status cmd_end(struct kevy_call *call)
{
    bool is_kept;

    KEVY_TRY(kevy_struct_of(call->argv[1], &is_kept, sizeof is_kept));
    KEVY_TRY(kevy_probation_end(kevy_catalog_of(call->db), is_kept));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_enforcement_commands[] = {
    { .name = ".probation-begin", .run = cmd_begin, .arity = 2 },
    { .name = ".probation-claims", .run = cmd_claims, .arity = 2 },
    { .name = ".probation-judge", .run = cmd_judge, .arity = 2 },
    { .name = ".probation-end", .run = cmd_end, .arity = 2 },
    { 0 },
};
