/* Commands that list, copy, count or remove a stretch of a sorted set. */
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/zsets/zset_bounds.h"
#include "commands/zsets/zset_reply.h"
#include "commands/zsets/zset_store.h"

enum { NO_LIMIT = -1 };

struct query {
    enum kevy_zset_axis axis;
    bool backwards;
    bool with_scores;
    int64_t offset;
    int64_t limit;
};

enum allowance { SCORES_ALLOWED = 1 << 0, ORDER_ALLOWED = 1 << 1 };

static bool parse_order(struct kevy_bytes word, struct query *query)
{
    if (!query->backwards && kevy_bytes_is(word, "REV"))
        query->backwards = true;
    else if (query->axis == KEVY_BY_RANK && kevy_bytes_is(word, "BYSCORE"))
        query->axis = KEVY_BY_SCORE;
    else if (query->axis == KEVY_BY_RANK && kevy_bytes_is(word, "BYLEX"))
        query->axis = KEVY_BY_LEX;
    else
        return false;
    return true;
}

static enum kevy_status check_options(struct kevy_call *call, const struct query *query)
{
    if (query->limit != NO_LIMIT && query->axis == KEVY_BY_RANK)
        return KEVY_REFUSE(call, "ERR syntax error, LIMIT is only supported in combination with "
                                 "either BYSCORE or BYLEX");
    if (query->with_scores && query->axis == KEVY_BY_LEX)
        return KEVY_REFUSE(call,
                           "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    return KEVY_OK;
}

static enum kevy_status parse_options(struct kevy_call *call, size_t first, unsigned allowed,
                                      struct query *query)
{
    query->limit = NO_LIMIT;
    for (size_t i = first; i < call->argc; i++) {
        struct kevy_bytes word = call->argv[i];

        if (kevy_bytes_is(word, "LIMIT") && i + 2 < call->argc) {
            KEVY_TRY(kevy_integer_of(call->argv[++i], &query->offset));
            KEVY_TRY(kevy_integer_of(call->argv[++i], &query->limit));
        } else if ((allowed & SCORES_ALLOWED) != 0 && kevy_bytes_is(word, "WITHSCORES")) {
            query->with_scores = true;
        } else if ((allowed & ORDER_ALLOWED) == 0 || !parse_order(word, query)) {
            return KEVY_SYNTAX;
        }
    }
    return check_options(call, query);
}

/* Read as unsigned, a negative offset skips all and a negative limit leaves all. */
static enum kevy_status open_selection(struct kevy_call *call, const struct query *query,
                                       struct kevy_key *key_out, struct kevy_zset_span *span_out)
{
    struct kevy_zset_span all;

    KEVY_TRY(kevy_zset_open_range(call, query->axis, query->backwards, key_out, &all));
    size_t skipped = query->axis == KEVY_BY_RANK ? 0 : kevy_min((uint64_t)query->offset, all.count);
    size_t count = kevy_min((uint64_t)query->limit, all.count - skipped);

    span_out->first = all.first + (query->backwards ? all.count - skipped - count : skipped);
    span_out->count = count;
    return KEVY_OK;
}

static enum kevy_status list_range(struct kevy_call *call, enum kevy_zset_axis axis, bool backwards,
                                   unsigned allowed)
{
    struct query query = { .axis = axis, .backwards = backwards };
    struct kevy_zset_span span;
    struct kevy_key key;

    KEVY_TRY(parse_options(call, 4, allowed, &query));
    KEVY_TRY(open_selection(call, &query, &key, &span));
    kevy_scored_visitor *write = kevy_reply_scored_array(
        call->reply, span.count, kevy_scored_form_of(call->reply, query.with_scores));

    return kevy_zset_visit(&key, span, query.backwards, write, call->reply);
}

static enum kevy_status cmd_zrange(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_RANK, false, SCORES_ALLOWED | ORDER_ALLOWED);
}

static enum kevy_status cmd_zrevrange(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_RANK, true, SCORES_ALLOWED);
}

static enum kevy_status cmd_zrangebyscore(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_SCORE, false, SCORES_ALLOWED);
}

static enum kevy_status cmd_zrevrangebyscore(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_SCORE, true, SCORES_ALLOWED);
}

static enum kevy_status cmd_zrangebylex(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_LEX, false, SCORES_ALLOWED);
}

static enum kevy_status cmd_zrevrangebylex(struct kevy_call *call)
{
    return list_range(call, KEVY_BY_LEX, true, SCORES_ALLOWED);
}

/* .ZRANGE key start stop query. The answer is a plus sign and a list. */
static enum kevy_status cmd_fetch_range(struct kevy_call *call)
{
    struct kevy_zset_span span;
    struct kevy_key key;
    struct query query;

    KEVY_TRY(kevy_struct_of(call->argv[4], &query, sizeof query));
    KEVY_TRY(open_selection(call, &query, &key, &span));
    kevy_buffer_append(call->reply->out, KEVY_BYTES("+"));
    return kevy_zset_list(&key, span, call->reply->out);
}

static enum kevy_status cmd_zrangestore(struct kevy_call *call)
{
    const struct kevy_bytes *argv = call->argv;
    struct query query = { 0 };
    struct kevy_bytes answer;

    KEVY_TRY(parse_options(call, 5, ORDER_ALLOWED, &query));
    KEVY_TRY(kevy_ask(
        call, KEVY_ERRAND(".zrange", argv[2], argv[3], argv[4], KEVY_BYTES_OF_STRUCT(query)),
        &answer));
    return kevy_store_scored(call, argv[1], kevy_bytes_after(answer, 1));
}

static enum kevy_status count_range(struct kevy_call *call, enum kevy_zset_axis axis, bool removes)
{
    struct kevy_zset_span span;
    struct kevy_key key;

    KEVY_TRY(kevy_zset_open_range(call, axis, false, &key, &span));
    if (removes)
        KEVY_TRY(kevy_zset_delete_span(&key, span));
    return kevy_reply_int(call->reply, (int64_t)span.count);
}

static enum kevy_status cmd_zcount(struct kevy_call *call)
{
    return count_range(call, KEVY_BY_SCORE, false);
}

static enum kevy_status cmd_zlexcount(struct kevy_call *call)
{
    return count_range(call, KEVY_BY_LEX, false);
}

static enum kevy_status cmd_zremrangebyrank(struct kevy_call *call)
{
    return count_range(call, KEVY_BY_RANK, true);
}

static enum kevy_status cmd_zremrangebyscore(struct kevy_call *call)
{
    return count_range(call, KEVY_BY_SCORE, true);
}

static enum kevy_status cmd_zremrangebylex(struct kevy_call *call)
{
    return count_range(call, KEVY_BY_LEX, true);
}

const struct kevy_command kevy_zset_range_commands[] = {
    { .name = "zrange",
      .run = cmd_zrange,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
      .summary = "Lists the members between two ranks, scores or names." },
    { .name = "zrevrange",
      .run = cmd_zrevrange,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start stop [WITHSCORES]",
      .summary = "Lists the members between two ranks, counted from the highest." },
    { .name = "zrangebyscore",
      .run = cmd_zrangebyscore,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key min max [WITHSCORES] [LIMIT offset count]",
      .summary = "Lists the members between two scores." },
    { .name = "zrevrangebyscore",
      .run = cmd_zrevrangebyscore,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key max min [WITHSCORES] [LIMIT offset count]",
      .summary = "Lists the members between two scores, the highest first." },
    { .name = "zrangebylex",
      .run = cmd_zrangebylex,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key min max [LIMIT offset count]",
      .summary = "Lists the members between two names, where all scores are equal." },
    { .name = "zrevrangebylex",
      .run = cmd_zrevrangebylex,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key max min [LIMIT offset count]",
      .summary = "Lists the members between two names, the last first." },
    { .name = ".zrange",
      .run = cmd_fetch_range,
      .arity = 5,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { .name = "zrangestore",
      .run = cmd_zrangestore,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
      .summary = "Replaces a key with a stretch of a sorted set." },
    { .name = "zcount",
      .run = cmd_zcount,
      .arity = 4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key min max",
      .summary = "Counts the members between two scores." },
    { .name = "zlexcount",
      .run = cmd_zlexcount,
      .arity = 4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key min max",
      .summary = "Counts the members between two names, where all scores are equal." },
    { .name = "zremrangebyrank",
      .run = cmd_zremrangebyrank,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key start stop",
      .summary = "Removes the members between two ranks." },
    { .name = "zremrangebyscore",
      .run = cmd_zremrangebyscore,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key min max",
      .summary = "Removes the members between two scores." },
    { .name = "zremrangebylex",
      .run = cmd_zremrangebylex,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key min max",
      .summary = "Removes the members between two names, where all scores are equal." },
    { 0 },
};
