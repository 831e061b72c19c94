/* Commands that take the lowest or the highest members of a sorted set. */
#include "base/double.h"
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/first_pop.h"
#include "commands/groups.h"
#include "commands/zsets/zset_reply.h"

static enum kevy_status take(struct kevy_reply *reply, struct kevy_key *key, struct kevy_pop pop,
                             kevy_scored_visitor *write)
{
    struct kevy_zset_span span = { pop.is_from_back ? kevy_zset_count(key) - pop.count : 0,
                                   pop.count };

    KEVY_TRY(kevy_zset_visit(key, span, pop.is_from_back, write, reply));
    return kevy_zset_delete_span(key, span);
}

static enum kevy_status take_as_array(struct kevy_reply *reply, struct kevy_key *key,
                                      struct kevy_pop pop, enum kevy_scored_form form)
{
    pop.count = kevy_min(pop.count, kevy_zset_count(key));
    return take(reply, key, pop, kevy_reply_scored_array(reply, pop.count, form));
}

/* The count is the last argument, and may be left out. */
static enum kevy_status parse_count(struct kevy_call *call, size_t index, size_t *count_out)
{
    *count_out = 1;
    if (call->argc == index)
        return KEVY_OK;
    if (call->argc > index + 1)
        return KEVY_SYNTAX;
    return kevy_count_of(call, call->argv[index], 0, KEVY_NOT_POSITIVE, count_out);
}

static enum kevy_status pop_end(struct kevy_call *call, bool is_from_back)
{
    struct kevy_pop pop = { .is_from_back = is_from_back };
    struct kevy_key key;

    KEVY_TRY(parse_count(call, 2, &pop.count));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    return take_as_array(call->reply, &key, pop,
                         call->argc > 2 ? kevy_scored_form_of(call->reply, true) : KEVY_FLAT_PAIRS);
}

static enum kevy_status cmd_zpopmin(struct kevy_call *call)
{
    return pop_end(call, false);
}

static enum kevy_status cmd_zpopmax(struct kevy_call *call)
{
    return pop_end(call, true);
}

static enum kevy_status cmd_zpopmin_below(struct kevy_call *call)
{
    struct kevy_pop pop = { 0 };
    struct kevy_key key;
    size_t below;
    double bound;

    if (!kevy_parse_double(call->argv[2], &bound))
        return KEVY_NOT_FLOAT;
    KEVY_TRY(parse_count(call, 3, &pop.count));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    KEVY_TRY(kevy_zset_count_below(&key, bound, false, &below));
    pop.count = kevy_min(pop.count, below);
    return take_as_array(call->reply, &key, pop, KEVY_FLAT_PAIRS);
}

/* .ZPOP key pop. Answers as ZMPOP or BZPOPMIN does, but with an integer for a missing key. */
static enum kevy_status cmd_pop_named(struct kevy_call *call)
{
    struct kevy_key key;
    struct kevy_pop pop;

    KEVY_TRY(kevy_struct_of(call->argv[2], &pop, sizeof pop));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    if (!kevy_key_exists(&key))
        return kevy_reply_int(call->reply, 0);
    kevy_name_event(call->db, pop.is_from_back ? "zpopmax" : "zpopmin");
    kevy_reply_array(call->reply, pop.count > 0 ? 2 : 3);
    kevy_reply_bulk(call->reply, call->argv[1]);
    if (pop.count > 0)
        return take_as_array(call->reply, &key, pop, KEVY_NESTED_PAIRS);
    pop.count = 1;
    return take(call->reply, &key, pop, kevy_reply_scored);
}

static enum kevy_status pop_named(struct kevy_call *call, struct kevy_bytes key,
                                  struct kevy_pop pop)
{
    struct kevy_errand errand = KEVY_ERRAND(".zpop", key, KEVY_BYTES_OF_STRUCT(pop));
    struct kevy_bytes answer;

    errand.resp3 = call->reply->resp3;
    KEVY_TRY(kevy_ask(call, errand, &answer));
    if (answer.data[0] == ':')
        return KEVY_NOT_FOUND;
    kevy_buffer_append(call->reply->out, answer);
    return KEVY_OK;
}

static const struct kevy_poppable sorted_sets = { KEVY_TYPE_ZSET, "MIN", "MAX", "zcard",
                                                  pop_named };

static enum kevy_status cmd_bzpopmin(struct kevy_call *call)
{
    return kevy_pop_one_from_first(call, &sorted_sets, false);
}

static enum kevy_status cmd_bzpopmax(struct kevy_call *call)
{
    return kevy_pop_one_from_first(call, &sorted_sets, true);
}

/* And BZMPOP. */
static enum kevy_status cmd_zmpop(struct kevy_call *call)
{
    return kevy_pop_many_from_first(call, &sorted_sets);
}

const struct kevy_command kevy_zset_pop_commands[] = {
    { .name = "zpopmin",
      .run = cmd_zpopmin,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [count]",
      .summary = "Takes the members with the lowest scores." },
    { .name = "zpopmax",
      .run = cmd_zpopmax,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [count]",
      .summary = "Takes the members with the highest scores." },
    { .name = "zpopmin.below",
      .run = cmd_zpopmin_below,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .event = "zpopmin",
      .syntax = "key bound [count]",
      .summary = "Takes the members with the lowest scores, as far as those are below a bound." },
    { .name = ".zpop",
      .run = cmd_pop_named,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW) },
    { .name = "bzpopmin",
      .run = cmd_bzpopmin,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING | KEVY_CMD_FAST,
      .keys = KEVY_KEYS(1, -2, KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [key ...] timeout",
      .summary = "Takes the lowest member of the first set that exists, or waits for one." },
    { .name = "bzpopmax",
      .run = cmd_bzpopmax,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING | KEVY_CMD_FAST,
      .keys = KEVY_KEYS(1, -2, KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [key ...] timeout",
      .summary = "Takes the highest member of the first set that exists, or waits for one." },
    { .name = "zmpop",
      .run = cmd_zmpop,
      .arity = -4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "numkeys key [key ...] <MIN | MAX> [COUNT count]",
      .summary = "Takes members from one end of the first set that exists." },
    { .name = "bzmpop",
      .run = cmd_zmpop,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING,
      .keys = KEVY_COUNTED_KEYS(2, KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "timeout numkeys key [key ...] <MIN | MAX> [COUNT count]",
      .summary = "Takes members from one end of the first set that exists, or waits for one." },
    { 0 },
};
