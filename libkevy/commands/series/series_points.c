/* Commands that add and remove points. Each is a *change* to one series, made on its shard, which
 * gives a number or a refusal, and deliveries for the targets of its rules. */
#include <math.h>

#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "commands/series/series_links.h"
#include "commands/series/series_text.h"

enum verb { ADD, ADD_TO_EXISTING, INCREASE, DECREASE, DELETE };

enum { WORDS_PER_POINT = 3 };

/* Flat, so that it can travel as bytes. */
struct order {
    uint64_t verb;
    uint64_t reachable_shards;
};

struct change {
    struct kevy_call *call;
    struct order order;
    struct kevy_words words; /* the key first */
    struct kevy_key key;
    int64_t result;
    struct kevy_buffer deliveries;
};

/* `ms` is that of a new point, or negative for a deletion. */
KEVY_RARE static enum kevy_status check_reach(const struct change *change, int64_t ms)
{
    struct kevy_series_rule rule;

    for (size_t i = 0; i < kevy_series_rule_count(&change->key); i++) {
        KEVY_TRY(kevy_series_rule_at(&change->key, i, &rule));
        unsigned shard = kevy_shard_of_key(rule.target, change->call->shard_count);

        if ((change->order.reachable_shards >> shard & 1) == 0 &&
            (ms < 0 || kevy_series_may_deliver(&change->key, rule.terms, ms)))
            return kevy_error_set(change->words.error, KEVY_INVALID, KEVY_NEWLY_TIED);
    }
    return KEVY_OK;
}

KEVY_RARE static enum kevy_status word_refusal(enum kevy_status status, struct kevy_error *error)
{
    if (status == KEVY_NOT_FOUND)
        return KEVY_SERIES_REFUSAL(error, "Timestamp is older than retention");
    if (status == KEVY_NOT_FLOAT)
        return KEVY_SERIES_REFUSAL(error, "the sum is not a finite number");
    if (status == KEVY_INVALID)
        return KEVY_SERIES_REFUSAL(error, "Error at upsert, update is not supported when "
                                          "DUPLICATE_POLICY is set to BLOCK mode");
    return status;
}

static enum kevy_status put(struct change *change, struct kevy_point point,
                            enum kevy_duplicate_policy policy, bool skips_rules)
{
    if (!skips_rules && kevy_series_rule_count(&change->key) > 0)
        KEVY_TRY(check_reach(change, point.ms));
    enum kevy_status status =
        kevy_series_add(&change->key, point, policy, skips_rules ? NULL : &change->deliveries);

    change->result = point.ms;
    return status == KEVY_OK ? KEVY_OK : word_refusal(status, change->words.error);
}

static enum kevy_status parse_time(const struct change *change, struct kevy_bytes word,
                                   int64_t *ms_out)
{
    *ms_out = change->call->now_ms;
    if (kevy_bytes_equal(word, KEVY_BYTES("*")))
        return KEVY_OK;
    return kevy_time_parse(word, ms_out, change->words.error);
}

static enum kevy_status open_or_create(struct change *change, struct kevy_bytes name,
                                       const struct kevy_series_options *options)
{
    if (change->order.verb == ADD_TO_EXISTING)
        return kevy_series_open(change->call->db, name, &change->key, change->words.error);
    KEVY_TRY(kevy_key_open_as(change->call->db, name, KEVY_TYPE_SERIES, &change->key));
    return kevy_key_exists(&change->key) ? KEVY_OK : kevy_series_define_by(&change->key, options);
}

static bool is_ignored(const struct kevy_key *key, struct kevy_point point)
{
    const struct kevy_series_settings *settings = kevy_series_settings(key);
    struct kevy_point last = kevy_series_last(key);

    return settings->policy == KEVY_DUPLICATE_LAST && kevy_point_exists(last) &&
           point.ms >= last.ms && point.ms - last.ms <= settings->ignored_ms &&
           fabs(point.value - last.value) <= settings->ignored_difference;
}

static enum kevy_status add(struct change *change)
{
    struct kevy_series_options options = kevy_series_default_options();
    const struct kevy_bytes *words = change->words.next;
    struct kevy_point point;

    change->words.next += WORDS_PER_POINT;
    KEVY_TRY(parse_time(change, words[1], &point.ms));
    KEVY_TRY(kevy_value_parse(words[2], &point.value, change->words.error));
    if (kevy_words_left(&change->words) > 0)
        KEVY_TRY(kevy_series_options_parse(
            &change->words, KEVY_TAKES_ENCODING | KEVY_TAKES_ON_DUPLICATE, &options));
    KEVY_TRY(open_or_create(change, words[0], &options));
    if (options.on_duplicate != KEVY_DUPLICATE_POLICIES)
        return put(change, point, options.on_duplicate, options.skips_rules);
    if (!is_ignored(&change->key, point))
        return put(change, point, kevy_series_settings(&change->key)->policy, options.skips_rules);
    change->result = kevy_series_last(&change->key).ms;
    return KEVY_OK;
}

KEVY_RARE static enum kevy_status increment(struct change *change)
{
    struct kevy_series_options options = kevy_series_default_options();
    const struct kevy_bytes *words = change->words.next;
    struct kevy_error *error = change->words.error;
    struct kevy_point point;

    change->words.next += 2;
    KEVY_TRY(kevy_value_parse(words[1], &point.value, error));
    KEVY_TRY(kevy_series_options_parse(&change->words, KEVY_TAKES_ENCODING | KEVY_TAKES_TIMESTAMP,
                                       &options));
    KEVY_TRY(parse_time(change, options.timestamp, &point.ms));
    KEVY_TRY(open_or_create(change, words[0], &options));
    struct kevy_point last = kevy_series_last(&change->key);

    if (point.ms < last.ms)
        return KEVY_SERIES_REFUSAL(
            error, "timestamp must be equal to or higher than the maximum existing timestamp");
    point.value = last.value + (change->order.verb == INCREASE ? point.value : -point.value);
    if (!isfinite(point.value))
        return word_refusal(KEVY_NOT_FLOAT, error);
    return put(change, point, KEVY_DUPLICATE_LAST, false);
}

/* A bucket that has lost points to the retention cannot be summed up again. */
static enum kevy_status check_buckets(const struct change *change, struct kevy_period period)
{
    const struct kevy_key *key = &change->key;
    enum kevy_status status = kevy_series_extent(key, period, &period);
    struct kevy_series_rule rule;

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? KEVY_OK : status;
    for (size_t i = 0; i < kevy_series_rule_count(key); i++) {
        KEVY_TRY(kevy_series_rule_at(key, i, &rule));
        if (kevy_grid_stamp(kevy_grid_bucket(rule.terms.grid, period.from_ms), 0) <
            kevy_series_horizon_ms(key))
            return KEVY_SERIES_REFUSAL(change->words.error,
                                       "a rule's bucket starts before the retention period; "
                                       "delete with NORULES to leave its destination as it is");
    }
    return check_reach(change, -1);
}

KEVY_RARE static enum kevy_status erase(struct change *change)
{
    struct kevy_words *words = &change->words;
    struct kevy_bytes name = *words->next++;
    struct kevy_period period;
    uint64_t removed;

    KEVY_TRY(kevy_period_parse(words, &period));
    bool skips_rules = kevy_words_accept(words, "NORULES");

    if (kevy_words_left(words) > 0)
        return kevy_words_unexpected(words);
    KEVY_TRY(kevy_series_open(change->call->db, name, &change->key, words->error));
    if (!skips_rules)
        KEVY_TRY(check_buckets(change, period));
    KEVY_TRY(kevy_series_delete(&change->key, period, skips_rules ? NULL : &change->deliveries,
                                &removed));
    change->result = (int64_t)removed;
    return KEVY_OK;
}

/* Any refusal is KEVY_INVALID, with words. */
static enum kevy_status make_here(struct change *change)
{
    enum kevy_status status;

    if (change->order.verb == DELETE)
        status = erase(change);
    else
        status = change->order.verb <= ADD_TO_EXISTING ? add(change) : increment(change);
    if (status == KEVY_WRONG_TYPE)
        return kevy_error_set(change->words.error, KEVY_INVALID, KEVY_WRONG_TYPE_WORDS);
    return status;
}

/* .TS-CHANGE order key argument...: a blob for any refusal, the result, and the deliveries. */
static enum kevy_status cmd_change(struct kevy_call *call)
{
    struct kevy_error error;
    struct change change = { call, .words = kevy_words_from(call, 2, &error) };
    struct kevy_buffer *out = call->reply->out;

    KEVY_TRY(kevy_struct_of(call->argv[1], &change.order, sizeof change.order));
    enum kevy_status status = make_here(&change);

    kevy_buffer_append(out, KEVY_RAW_ANSWER);
    kevy_put_blob(out, kevy_bytes_of(status == KEVY_INVALID ? error.message : ""));
    kevy_put_varint(out, (uint64_t)change.result);
    kevy_buffer_append(out, kevy_buffer_bytes(&change.deliveries));
    kevy_buffer_free(&change.deliveries);
    return status == KEVY_INVALID ? KEVY_OK : status;
}

KEVY_RARE static enum kevy_status make_elsewhere(struct change *change)
{
    struct kevy_errand errand = KEVY_ERRAND(".ts-change", KEVY_BYTES_OF_STRUCT(change->order));
    struct kevy_call own = *change->call;
    struct kevy_bytes answer;

    own.argc = (size_t)(change->words.end - own.argv);
    KEVY_TRY(kevy_ask_with_rest(&own, kevy_errand_as(kevy_event_of(own.command), errand),
                                (size_t)(change->words.next - own.argv), NULL, &answer));
    struct kevy_reader outcome = kevy_reader_of(kevy_bytes_after(answer, KEVY_RAW_ANSWER.len));
    struct kevy_bytes refusal = kevy_read_blob(&outcome);

    if (refusal.len > 0)
        return kevy_error_set(change->words.error, KEVY_INVALID, "%.*s", (int)refusal.len,
                              refusal.data);
    change->result = (int64_t)kevy_read_varint(&outcome);
    kevy_buffer_append(&change->deliveries, kevy_reader_rest(&outcome));
    return change->deliveries.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

/* Adds one element to the reply, for `count` of the call's arguments. */
KEVY_HOT_LOOP static enum kevy_status perform(struct kevy_call *call, enum verb verb, size_t first,
                                              size_t count)
{
    struct kevy_error error;
    const struct kevy_bytes *words = call->argv + first;
    struct change change = { call,
                             { verb, kevy_reachable_shards(call) },
                             .words = { words, words + count, &error } };
    bool is_here = call->errands->peers == NULL || kevy_is_here(call, *words);

    error.message[0] = '\0';
    enum kevy_status status = is_here ? make_here(&change) : make_elsewhere(&change);

    if (status == KEVY_INVALID)
        return kevy_reply_error(call->reply, "%s", error.message);
    if (change.deliveries.data != NULL) {
        if (status == KEVY_OK)
            status = kevy_deliver(call, *words, kevy_buffer_bytes(&change.deliveries));
        kevy_buffer_free(&change.deliveries);
    }
    return status == KEVY_OK ? kevy_reply_int(call->reply, change.result) : status;
}

static enum kevy_status cmd_add(struct kevy_call *call)
{
    return perform(call, ADD, 1, call->argc - 1);
}

static enum kevy_status cmd_madd(struct kevy_call *call)
{
    if ((call->argc - 1) % WORDS_PER_POINT != 0)
        return KEVY_WRONG_ARITY;
    kevy_reply_array(call->reply, (call->argc - 1) / WORDS_PER_POINT);
    for (size_t first = 1; first < call->argc; first += WORDS_PER_POINT)
        KEVY_TRY(perform(call, ADD_TO_EXISTING, first, WORDS_PER_POINT));
    return KEVY_OK;
}

static enum kevy_status cmd_incrby(struct kevy_call *call)
{
    return perform(call, INCREASE, 1, call->argc - 1);
}

static enum kevy_status cmd_decrby(struct kevy_call *call)
{
    return perform(call, DECREASE, 1, call->argc - 1);
}

static enum kevy_status cmd_del(struct kevy_call *call)
{
    return perform(call, DELETE, 1, call->argc - 1);
}

#define ADDS (KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FOLLOWS_TIES)

const struct kevy_command kevy_series_point_commands[] = {
    { .name = "ts.add",
      .run = cmd_add,
      .arity = -4,
      .flags = ADDS | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key timestamp value [ON_DUPLICATE policy] [NORULES] " KEVY_NEW_SERIES_SYNTAX,
      .summary = "Adds a point to a series, which it creates if need be." },
    { .name = "ts.madd",
      .run = cmd_madd,
      .merge = kevy_merge_by_key,
      .arity = -4,
      .flags = ADDS,
      .keys = KEVY_EVERY_KEY(WORDS_PER_POINT, KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "ts.add",
      .syntax = "key timestamp value [key timestamp value ...]",
      .summary = "Adds points to series that exist, and answers for each." },
    { .name = "ts.incrby",
      .run = cmd_incrby,
      .arity = -3,
      .flags = ADDS | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key addend [TIMESTAMP timestamp] " KEVY_NEW_SERIES_SYNTAX,
      .summary = "Adds a point that is so much more than the last." },
    { .name = "ts.decrby",
      .run = cmd_decrby,
      .arity = -3,
      .flags = ADDS | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key subtrahend [TIMESTAMP timestamp] " KEVY_NEW_SERIES_SYNTAX,
      .summary = "Adds a point that is so much less than the last." },
    { .name = "ts.del",
      .run = cmd_del,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FOLLOWS_TIES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key from to [NORULES]",
      .summary = "Removes the points of a period." },
    { .name = ".ts-change",
      .run = cmd_change,
      .arity = -4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RW) },
    { 0 },
};
