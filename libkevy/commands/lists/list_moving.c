/* The joint commands of lists: moving an element, and popping from the first of several. */
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "commands/errand.h"
#include "commands/first_pop.h"
#include "commands/foresight.h"
#include "commands/groups.h"

enum { TAKEN_FROM = KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE };

/* The words of the errands for one end. */
struct end {
    const char *push;
    const char *pop;
    const char *index;
};

static const struct end left = { "lpush", "lpop", "0" };
static const struct end right = { "rpush", "rpop", "-1" };

static enum kevy_status parse_end(struct kevy_bytes text, const struct end **end_out)
{
    *end_out = kevy_bytes_is(text, "LEFT") ? &left : &right;
    return *end_out == &left || kevy_bytes_is(text, "RIGHT") ? KEVY_OK : KEVY_SYNTAX;
}

struct move {
    const struct end *from;
    const struct end *to;
};

/* A move makes or ends only lists, so whether the destination is of another type lasts. */
static enum kevy_status foresee_move(struct kevy_call *call, const struct end *from)
{
    KEVY_TRY(kevy_foresee(call, KEVY_ERRAND("lindex", call->argv[1], kevy_bytes_of(from->index)),
                          KEVY_UNTIL_NAMED));
    return kevy_foresee(call, KEVY_ERRAND("llen", call->argv[2]), KEVY_THROUGHOUT);
}

static enum kevy_status foresee_lmove(struct kevy_call *call)
{
    const struct end *from;

    return parse_end(call->argv[3], &from) == KEVY_OK ? foresee_move(call, from) : KEVY_OK;
}

static enum kevy_status foresee_rpoplpush(struct kevy_call *call)
{
    return foresee_move(call, &right);
}

/* Only the type can refuse it, so where that has been asked for there is nothing to wait for. */
static enum kevy_status push_onto(struct kevy_call *call, struct kevy_bytes destination,
                                  const struct end *end, struct kevy_bytes element)
{
    struct kevy_bytes argv[] = { kevy_bytes_of(end->push), destination, element };
    struct kevy_errand push = { .argv = argv, .argc = KEVY_COUNT_OF(argv) };
    struct kevy_errand check = KEVY_ERRAND("llen", destination);
    struct kevy_bytes answer;

    if (kevy_foreseen(call, &check) == NULL)
        return kevy_ask(call, push, &answer);
    KEVY_TRY(kevy_ask(call, check, &answer));
    return kevy_tell(call, push);
}

/* The push is the only step that can be refused, and so needs no check before it. Coming before the
 * pop, it also keeps a list alive whose one element moves onto itself. */
static enum kevy_status try_move(struct kevy_call *call, void *context)
{
    const struct move *move = context;
    struct kevy_bytes source = call->argv[1];
    struct kevy_bytes answer;
    struct kevy_bytes element;

    KEVY_TRY(
        kevy_ask(call, KEVY_ERRAND("lindex", source, kevy_bytes_of(move->from->index)), &answer));
    if (!kevy_answer_string(&answer, &element))
        return KEVY_NOT_FOUND;
    struct kevy_bytes pop[] = { kevy_bytes_of(move->from->pop), source };

    KEVY_TRY(push_onto(call, call->argv[2], move->to, element));
    KEVY_TRY(kevy_tell(call, (struct kevy_errand){ .argv = pop, .argc = KEVY_COUNT_OF(pop) }));
    return kevy_reply_bulk(call->reply, element);
}

/* The last argument of a blocking form is its timeout. */
static enum kevy_status move_one(struct kevy_call *call, struct move move)
{
    struct kevy_wait wait = {
        .type = KEVY_TYPE_LIST,
        .keys = call->argv + 1,
        .key_count = 1,
        .rivalry = KEVY_TYPE_LIST,
        .has_null_bulk = true,
    };

    if (kevy_can_block(call))
        KEVY_TRY(kevy_timeout_of(call, call->argv[call->argc - 1], &wait.timeout_ms));
    return kevy_attempt_or_wait(call, &wait, try_move, &move);
}

/* And BLMOVE. */
static enum kevy_status cmd_lmove(struct kevy_call *call)
{
    struct move move;

    KEVY_TRY(parse_end(call->argv[3], &move.from));
    KEVY_TRY(parse_end(call->argv[4], &move.to));
    KEVY_TRY(kevy_look_ahead(call, foresee_lmove));
    return move_one(call, move);
}

/* And BRPOPLPUSH. */
static enum kevy_status cmd_rpoplpush(struct kevy_call *call)
{
    KEVY_TRY(kevy_look_ahead(call, foresee_rpoplpush));
    return move_one(call, (struct move){ &right, &left });
}

static enum kevy_status pop_named(struct kevy_call *call, struct kevy_bytes key,
                                  struct kevy_pop pop)
{
    char digits[KEVY_INTEGER_TEXT_MAX];
    struct kevy_bytes count = kevy_integer_text(digits, (int64_t)pop.count);
    struct kevy_bytes argv[] = { kevy_bytes_of(pop.is_from_back ? right.pop : left.pop), key,
                                 count };
    struct kevy_errand errand = { .argv = argv, .argc = pop.count > 0 ? 3 : 2 };
    struct kevy_bytes answer;

    KEVY_TRY(kevy_ask(call, errand, &answer));
    struct kevy_bytes header = answer;

    if (kevy_answer_number(&header) < 0)
        return KEVY_NOT_FOUND;
    kevy_reply_array(call->reply, 2);
    kevy_reply_bulk(call->reply, key);
    kevy_buffer_append(call->reply->out, answer);
    return KEVY_OK;
}

static const struct kevy_poppable lists = { KEVY_TYPE_LIST, "LEFT", "RIGHT", "llen", pop_named };

static enum kevy_status cmd_blpop(struct kevy_call *call)
{
    return kevy_pop_one_from_first(call, &lists, false);
}

static enum kevy_status cmd_brpop(struct kevy_call *call)
{
    return kevy_pop_one_from_first(call, &lists, true);
}

/* And BLMPOP. */
static enum kevy_status cmd_lmpop(struct kevy_call *call)
{
    return kevy_pop_many_from_first(call, &lists);
}

const struct kevy_command kevy_list_moving_commands[] = {
    { .name = "lmove",
      .run = cmd_lmove,
      .arity = 5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(TAKEN_FROM),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>",
      .summary = "Moves an element from an end of one list to an end of another." },
    { .name = "blmove",
      .run = cmd_lmove,
      .arity = 6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLOCKING,
      .keys = KEVY_ONE_KEY(TAKEN_FROM),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
      .summary = "Like LMOVE, but waits for an element." },
    { .name = "rpoplpush",
      .run = cmd_rpoplpush,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(TAKEN_FROM),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "source destination",
      .summary = "Moves an element from the tail of one list to the head of another." },
    { .name = "brpoplpush",
      .run = cmd_rpoplpush,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLOCKING,
      .keys = KEVY_ONE_KEY(TAKEN_FROM),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "source destination timeout",
      .summary = "Like RPOPLPUSH, but waits for an element." },
    { .name = "blpop",
      .run = cmd_blpop,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING,
      .keys = KEVY_KEYS(1, -2, TAKEN_FROM),
      .syntax = "key [key ...] timeout",
      .summary = "Takes the head of the first list that exists, or waits for one." },
    { .name = "brpop",
      .run = cmd_brpop,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING,
      .keys = KEVY_KEYS(1, -2, TAKEN_FROM),
      .syntax = "key [key ...] timeout",
      .summary = "Takes the tail of the first list that exists, or waits for one." },
    { .name = "lmpop",
      .run = cmd_lmpop,
      .arity = -4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_COUNTED_KEYS(1, TAKEN_FROM),
      .syntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
      .summary = "Takes elements off an end of the first list that exists." },
    { .name = "blmpop",
      .run = cmd_lmpop,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING,
      .keys = KEVY_COUNTED_KEYS(2, TAKEN_FROM),
      .syntax = "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
      .summary = "Like LMPOP, but waits for a list." },
    { 0 },
};
