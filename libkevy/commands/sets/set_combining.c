/* Commands on several sets. */
#include "commands/arguments.h"
#include "commands/collection.h"
#include "commands/foresight.h"
#include "commands/groups.h"
#include "commands/refill.h"
#include "commands/sets/set_algebra.h"
#include "values/packed_set.h"

/* Few integers come in ascending order, as they would from a stored set. False for other members.
 */
static bool reply_as_integers(struct kevy_reply *reply, struct kevy_reader members)
{
    struct kevy_set_draft draft;
    int64_t number;

    kevy_set_draft_start(&draft, KEVY_BYTES(""));
    while (kevy_reader_has_more(&members)) {
        struct kevy_bytes member = kevy_read_blob(&members);

        if (!kevy_parse_integer(member, &number) || !kevy_set_draft_add(&draft, member))
            return false;
    }
    kevy_packed_set_visit(kevy_set_draft_bytes(&draft), kevy_reply_name, reply);
    return true;
}

static enum kevy_status reply_result(struct kevy_reply *reply, enum kevy_set_operation operation,
                                     const struct kevy_set_result *result)
{
    struct kevy_reader members = kevy_reader_of(kevy_buffer_bytes(&result->members));

    kevy_reply_set(reply, result->count);
    if (operation == KEVY_SET_UNION && reply_as_integers(reply, members))
        return KEVY_OK;
    while (kevy_reader_has_more(&members))
        kevy_reply_bulk(reply, kevy_read_blob(&members));
    return KEVY_OK;
}

/* A command that writes has its destination in front of the sets. */
static enum kevy_status combine(struct kevy_call *call, enum kevy_set_operation operation)
{
    bool stores = (call->command->flags & KEVY_CMD_WRITE) != 0;
    struct kevy_set_formula formula = { operation, call->argv + 1 + stores, call->argc - 1 - stores,
                                        0 };
    struct kevy_set_result result = { 0 };
    enum kevy_status status = kevy_set_evaluate(call, &formula, &result);

    if (status == KEVY_OK && stores)
        status = kevy_refill(call, call->argv[1], "sadd", kevy_buffer_bytes(&result.members));
    else if (status == KEVY_OK)
        status = reply_result(call->reply, operation, &result);
    kevy_buffer_free(&result.members);
    return status;
}

static enum kevy_status cmd_sunion(struct kevy_call *call)
{
    return combine(call, KEVY_SET_UNION);
}

static enum kevy_status cmd_sinter(struct kevy_call *call)
{
    return combine(call, KEVY_SET_INTERSECTION);
}

static enum kevy_status cmd_sdiff(struct kevy_call *call)
{
    return combine(call, KEVY_SET_DIFFERENCE);
}

static enum kevy_status parse_limit(struct kevy_call *call, size_t first, size_t *limit_out)
{
    int64_t limit = 0;

    for (size_t i = first; i < call->argc; i += 2) {
        if (!kevy_bytes_is(call->argv[i], "LIMIT") || i + 1 == call->argc)
            return KEVY_SYNTAX;
        if (!kevy_parse_integer(call->argv[i + 1], &limit) || limit < 0)
            return KEVY_REFUSE(call, "ERR LIMIT can't be negative");
    }
    *limit_out = limit > 0 ? (size_t)limit : SIZE_MAX;
    return KEVY_OK;
}

static enum kevy_status cmd_sintercard(struct kevy_call *call)
{
    struct kevy_set_formula formula = { .operation = KEVY_SET_INTERSECTION,
                                        .keys = call->argv + 2 };
    struct kevy_set_result result = { 0 };

    KEVY_TRY(kevy_count_of(call, call->argv[1], 1, "ERR numkeys should be greater than 0",
                           &formula.key_count));
    if (formula.key_count > call->argc - 2)
        return KEVY_REFUSE(call, "ERR Number of keys can't be greater than number of args");
    KEVY_TRY(parse_limit(call, 2 + formula.key_count, &formula.count_up_to));
    KEVY_TRY(kevy_set_evaluate(call, &formula, &result));
    return kevy_reply_int(call->reply, (int64_t)result.count);
}

static enum kevy_status foresee_move(struct kevy_call *call)
{
    KEVY_TRY(kevy_foresee(call, KEVY_ERRAND("sismember", call->argv[1], call->argv[3]),
                          KEVY_UNTIL_NAMED));
    KEVY_TRY(kevy_foresee(call, KEVY_ERRAND("scard", call->argv[1]), KEVY_UNTIL_NAMED));
    return kevy_foresee(call, KEVY_ERRAND("scard", call->argv[2]), KEVY_THROUGHOUT);
}

/* The destination's type matters only if the source exists. */
static enum kevy_status check_move(struct kevy_call *call, bool *has_member_out)
{
    size_t has_ticket;
    size_t destination_ticket;
    struct kevy_bytes answer;

    *has_member_out = false;
    KEVY_TRY(
        kevy_ask_later(call, KEVY_ERRAND("sismember", call->argv[1], call->argv[3]), &has_ticket));
    KEVY_TRY(kevy_ask_later(call, KEVY_ERRAND("scard", call->argv[2]), &destination_ticket));
    KEVY_TRY(kevy_ask(call, KEVY_ERRAND("scard", call->argv[1]), &answer));
    if (kevy_answer_number(&answer) == 0)
        return KEVY_OK;
    KEVY_TRY(kevy_await(call, destination_ticket, &answer));
    KEVY_TRY(kevy_await(call, has_ticket, &answer));
    *has_member_out = kevy_answer_number(&answer) == 1;
    return KEVY_OK;
}

static enum kevy_status cmd_smove(struct kevy_call *call)
{
    bool has_member;

    KEVY_TRY(kevy_look_ahead(call, foresee_move));
    KEVY_TRY(check_move(call, &has_member));
    if (has_member && !kevy_bytes_equal(call->argv[1], call->argv[2])) {
        KEVY_TRY(kevy_tell(call, KEVY_ERRAND("srem", call->argv[1], call->argv[3])));
        KEVY_TRY(kevy_tell(call, KEVY_ERRAND("sadd", call->argv[2], call->argv[3])));
    }
    return kevy_reply_int(call->reply, has_member);
}

const struct kevy_command kevy_set_combining_commands[] = {
    { .name = "sunion",
      .run = cmd_sunion,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [key ...]",
      .summary = "Lists the members that any of the sets has." },
    { .name = "sunionstore",
      .run = cmd_sunion,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEYS(2, -1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination key [key ...]",
      .summary = "Stores the members that any of the sets has." },
    { .name = "sinter",
      .run = cmd_sinter,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [key ...]",
      .summary = "Lists the members that all of the sets have." },
    { .name = "sinterstore",
      .run = cmd_sinter,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEYS(2, -1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination key [key ...]",
      .summary = "Stores the members that all of the sets have." },
    { .name = "sdiff",
      .run = cmd_sdiff,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [key ...]",
      .summary = "Lists the members that only the first set has." },
    { .name = "sdiffstore",
      .run = cmd_sdiff,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEYS(2, -1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination key [key ...]",
      .summary = "Stores the members that only the first set has." },
    { .name = "sintercard",
      .run = cmd_sintercard,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "numkeys key [key ...] [LIMIT limit]",
      .summary = "Counts the members that all of the sets have." },
    { .name = "smove",
      .run = cmd_smove,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "source destination member",
      .summary = "Moves a member from one set to another." },
    { 0 },
};
