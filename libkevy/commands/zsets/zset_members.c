/* Commands on single members of a sorted set, and those that scan or sample it. */
#include "base/double.h"
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/sample.h"
#include "commands/scan.h"
#include "keyspace/zset.h"

/* These follow the bits of enum kevy_zset_condition. */
enum { COUNTS_CHANGES = 1 << 4, INCREMENTS = 1 << 5, CONDITIONS = COUNTS_CHANGES - 1 };

static unsigned option_of(struct kevy_bytes word)
{
    static const char *const by_bit[] = { "NX", "XX", "GT", "LT", "CH", "INCR" };

    /* A score, as it mostly is. */
    if (word.len == 0 || word.data[0] <= '9')
        return 0;
    return kevy_keyword_bit(word, by_bit, KEVY_COUNT_OF(by_bit));
}

static enum kevy_status check_options(struct kevy_call *call, unsigned options, size_t words_left)
{
    unsigned rivals = options & (KEVY_ZSET_ONLY_NEW | KEVY_ZSET_ONLY_GREATER | KEVY_ZSET_ONLY_LESS);

    if (words_left == 0 || words_left % 2 != 0)
        return KEVY_SYNTAX;
    if ((options & KEVY_ZSET_ONLY_NEW) != 0 && (options & KEVY_ZSET_ONLY_EXISTING) != 0)
        return KEVY_REFUSE(call, "ERR XX and NX options at the same time are not compatible");
    if ((rivals & (rivals - 1)) != 0)
        return KEVY_REFUSE(call,
                           "ERR GT, LT, and/or NX options at the same time are not compatible");
    if ((options & INCREMENTS) != 0 && words_left > 2)
        return KEVY_REFUSE(call, "ERR INCR option supports a single increment-element pair");
    return KEVY_OK;
}

static enum kevy_status parse_pair(const struct kevy_bytes *pair, struct kevy_scored *scored_out)
{
    scored_out->member = pair[1];
    return kevy_parse_double(pair[0], &scored_out->score) ? KEVY_OK : KEVY_NOT_FLOAT;
}

static enum kevy_status increment(struct kevy_call *call, size_t first, unsigned options)
{
    struct kevy_scored step;
    struct kevy_key key;
    double score = 0;

    KEVY_TRY(parse_pair(&call->argv[first], &step));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    kevy_name_event(call->db, "zincr");
    enum kevy_status status = kevy_zset_increment(&key, step, options & CONDITIONS, &score);

    if (status == KEVY_NOT_FOUND)
        return kevy_reply_null(call->reply);
    if (status == KEVY_NOT_FLOAT)
        return KEVY_REFUSE(call, "ERR resulting score is not a number (NaN)");
    return status == KEVY_OK ? kevy_reply_double(call->reply, score) : status;
}

static enum kevy_status add(struct kevy_call *call, size_t first, unsigned options,
                            struct kevy_buffer *list)
{
    struct kevy_zset_tally tally;
    struct kevy_scored scored;
    struct kevy_key key;

    for (size_t i = first; i < call->argc; i += 2) {
        KEVY_TRY(parse_pair(&call->argv[i], &scored));
        kevy_scored_put(list, scored);
    }
    if (list->failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    KEVY_TRY(kevy_zset_add(&key, kevy_buffer_bytes(list), options & CONDITIONS, &tally));
    size_t count = tally.added + ((options & COUNTS_CHANGES) != 0 ? tally.updated : 0);

    return kevy_reply_int(call->reply, (int64_t)count);
}

static enum kevy_status add_with(struct kevy_call *call, unsigned options)
{
    char memory[4 * KEVY_KIB];
    struct kevy_buffer list = kevy_buffer_over(memory, sizeof memory);
    size_t first = 2;

    for (; first < call->argc && option_of(call->argv[first]) != 0; first++)
        options |= option_of(call->argv[first]);
    KEVY_TRY(check_options(call, options, call->argc - first));
    if ((options & INCREMENTS) != 0)
        return increment(call, first, options);
    enum kevy_status status = add(call, first, options, &list);

    kevy_buffer_free(&list);
    return status;
}

static enum kevy_status cmd_zadd(struct kevy_call *call)
{
    return add_with(call, 0);
}

static enum kevy_status cmd_zincrby(struct kevy_call *call)
{
    return add_with(call, INCREMENTS);
}

static enum kevy_status cmd_zrem(struct kevy_call *call)
{
    struct kevy_key key;
    size_t removed;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    KEVY_TRY(kevy_zset_delete(&key, call->argv + 2, call->argc - 2, &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_zcard(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    return kevy_reply_int(call->reply, (int64_t)kevy_zset_count(&key));
}

static enum kevy_status reply_score(struct kevy_reply *reply, const struct kevy_key *key,
                                    struct kevy_bytes member)
{
    double score;
    enum kevy_status status = kevy_zset_score(key, member, &score);

    if (status == KEVY_NOT_FOUND)
        return kevy_reply_null(reply);
    return status == KEVY_OK ? kevy_reply_double(reply, score) : status;
}

static enum kevy_status cmd_zscore(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    return reply_score(call->reply, &key, call->argv[2]);
}

static enum kevy_status cmd_zmscore(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        KEVY_TRY(reply_score(call->reply, &key, call->argv[i]));
    return KEVY_OK;
}

static enum kevy_status reply_rank(struct kevy_call *call, bool backwards)
{
    bool with_score = call->argc == 4;
    struct kevy_key key;
    size_t rank;
    double score;

    if (call->argc > 4)
        return KEVY_WRONG_ARITY;
    if (with_score && !kevy_bytes_is(call->argv[3], "WITHSCORE"))
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    enum kevy_status status = kevy_zset_rank(&key, call->argv[2], &rank, &score);

    if (status == KEVY_NOT_FOUND)
        return with_score ? kevy_reply_null_array(call->reply) : kevy_reply_null(call->reply);
    KEVY_TRY(status);
    if (with_score)
        kevy_reply_array(call->reply, 2);
    kevy_reply_int(call->reply, (int64_t)(backwards ? kevy_zset_count(&key) - 1 - rank : rank));
    return with_score ? kevy_reply_double(call->reply, score) : KEVY_OK;
}

static enum kevy_status cmd_zrank(struct kevy_call *call)
{
    return reply_rank(call, false);
}

static enum kevy_status cmd_zrevrank(struct kevy_call *call)
{
    return reply_rank(call, true);
}

static enum kevy_status reply_stored_score(struct kevy_reply *reply, struct kevy_bytes stored)
{
    return kevy_reply_double(reply, kevy_score_of_stored(stored));
}

static const struct kevy_collection sorted_sets = {
    .type = KEVY_TYPE_ZSET,
    .values_option = "WITHSCORES",
    .reply_value = reply_stored_score,
    .count = kevy_zset_count,
    .scan = kevy_zset_scan,
    .pick = kevy_zset_pick,
};

static enum kevy_status cmd_zscan(struct kevy_call *call)
{
    return kevy_scan_collection(call, &sorted_sets);
}

static enum kevy_status cmd_zrandmember(struct kevy_call *call)
{
    return kevy_sample_collection(call, &sorted_sets);
}

const struct kevy_command kevy_zset_member_commands[] = {
    { .name = "zadd",
      .run = cmd_zadd,
      .arity = -4,
      .member_at = -1,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
      .summary = "Adds members to a sorted set, or changes their scores." },
    { .name = "zincrby",
      .run = cmd_zincrby,
      .arity = 4,
      .member_at = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key increment member",
      .summary = "Adds to a member's score, which starts at zero." },
    { .name = "zrem",
      .run = cmd_zrem,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key member [member ...]",
      .summary = "Removes members from a sorted set." },
    { .name = "zcard",
      .run = cmd_zcard,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the members of a sorted set." },
    { .name = "zscore",
      .run = cmd_zscore,
      .arity = 3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member",
      .summary = "Reads a member's score." },
    { .name = "zmscore",
      .run = cmd_zmscore,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member [member ...]",
      .summary = "Reads the scores of several members." },
    { .name = "zrank",
      .run = cmd_zrank,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member [WITHSCORE]",
      .summary = "Counts the members that come before this one." },
    { .name = "zrevrank",
      .run = cmd_zrevrank,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member [WITHSCORE]",
      .summary = "Counts the members that come after this one." },
    { .name = "zscan",
      .run = cmd_zscan,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key cursor [MATCH pattern] [COUNT count] [NOSCORES]",
      .summary = "Lists the members of a sorted set a page at a time." },
    { .name = "zrandmember",
      .run = cmd_zrandmember,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [count [WITHSCORES]]",
      .summary = "Picks members at random, with repeats if the count is negative." },
    { 0 },
};
