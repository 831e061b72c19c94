/* Commands that combine several sorted sets. */
#include <stdlib.h>

#include "base/double.h"
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/zsets/zset_combine.h"
#include "commands/zsets/zset_reply.h"
#include "commands/zsets/zset_store.h"

enum outlet { LISTED, STORED, COUNTED };

struct job {
    struct kevy_call *call;
    enum outlet outlet;
    size_t next; /* of the arguments */
    bool with_scores;
    struct kevy_combination combination;
};

static enum kevy_status parse_inputs(struct job *job)
{
    struct kevy_combination *combination = &job->combination;
    struct kevy_call *call = job->call;
    int64_t count;

    KEVY_TRY(kevy_integer_of(call->argv[job->next++], &count));
    if (count < 1)
        return KEVY_REFUSE(call, "ERR at least 1 input key is needed for '%s' command",
                           call->command->name);
    if ((uint64_t)count > call->argc - job->next)
        return KEVY_SYNTAX;
    combination->input_count = (size_t)count;
    combination->inputs = calloc(combination->input_count, sizeof *combination->inputs);
    if (combination->inputs == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < combination->input_count; i++)
        combination->inputs[i] =
            (struct kevy_zset_input){ .key = call->argv[job->next++], .weight = 1, .place = i };
    return kevy_zset_inputs_measure(call, combination->inputs, combination->input_count);
}

static enum kevy_status parse_weights(struct job *job)
{
    for (size_t i = 0; i < job->combination.input_count; i++) {
        if (!kevy_parse_double(job->call->argv[job->next++], &job->combination.inputs[i].weight))
            return KEVY_REFUSE(job->call, "ERR weight value is not a float");
    }
    return KEVY_OK;
}

static enum kevy_status parse_aggregate(struct kevy_bytes word, enum kevy_aggregate *aggregate_out)
{
    if (kevy_bytes_is(word, "SUM"))
        *aggregate_out = KEVY_AGGREGATE_SUM;
    else if (kevy_bytes_is(word, "MIN"))
        *aggregate_out = KEVY_AGGREGATE_MIN;
    else if (kevy_bytes_is(word, "MAX"))
        *aggregate_out = KEVY_AGGREGATE_MAX;
    else
        return KEVY_SYNTAX;
    return KEVY_OK;
}

static enum kevy_status parse_limit(struct job *job)
{
    int64_t limit;

    if (!kevy_parse_integer(job->call->argv[job->next++], &limit) || limit < 0)
        return KEVY_REFUSE(job->call, "ERR LIMIT can't be negative");
    job->combination.count_limit = limit > 0 ? (size_t)limit : SIZE_MAX;
    return KEVY_OK;
}

static enum kevy_status parse_option(struct job *job)
{
    struct kevy_combination *combination = &job->combination;
    struct kevy_bytes word = job->call->argv[job->next++];
    size_t words_left = job->call->argc - job->next;
    bool weighs = job->outlet != COUNTED && combination->operation != KEVY_ZSET_DIFFERENCE;

    if (weighs && words_left >= combination->input_count && kevy_bytes_is(word, "WEIGHTS"))
        return parse_weights(job);
    if (weighs && words_left > 0 && kevy_bytes_is(word, "AGGREGATE"))
        return parse_aggregate(job->call->argv[job->next++], &combination->aggregate);
    if (job->outlet == COUNTED && words_left > 0 && kevy_bytes_is(word, "LIMIT"))
        return parse_limit(job);
    job->with_scores = true;
    return job->outlet == LISTED && kevy_bytes_is(word, "WITHSCORES") ? KEVY_OK : KEVY_SYNTAX;
}

static enum kevy_status list_result(const struct job *job)
{
    const struct kevy_combination *combination = &job->combination;
    struct kevy_reply *reply = job->call->reply;
    kevy_scored_visitor *write = kevy_reply_scored_array(
        reply, combination->count, kevy_scored_form_of(reply, job->with_scores));

    for (size_t i = 0; i < combination->count; i++)
        write(reply, KEVY_ITEMS(&combination->members, struct kevy_scored)[i]);
    return KEVY_OK;
}

static enum kevy_status store_result(const struct job *job)
{
    struct kevy_buffer list = { 0 };
    enum kevy_status status = KEVY_NO_MEMORY;

    for (size_t i = 0; i < job->combination.count; i++)
        kevy_scored_put(&list, KEVY_ITEMS(&job->combination.members, struct kevy_scored)[i]);
    if (!list.failed)
        status = kevy_store_scored(job->call, job->call->argv[1], kevy_buffer_bytes(&list));
    kevy_buffer_free(&list);
    return status;
}

static enum kevy_status carry_out(struct job *job)
{
    struct kevy_combination *combination = &job->combination;

    KEVY_TRY(parse_inputs(job));
    while (job->next < job->call->argc)
        KEVY_TRY(parse_option(job));
    KEVY_TRY(kevy_combine(job->call, combination));
    if (job->outlet == COUNTED)
        return kevy_reply_int(job->call->reply,
                              (int64_t)kevy_min(combination->count, combination->count_limit));
    return job->outlet == STORED ? store_result(job) : list_result(job);
}

static enum kevy_status combine(struct kevy_call *call, enum kevy_zset_operation operation,
                                enum outlet outlet)
{
    struct job job = {
        .call = call,
        .outlet = outlet,
        .next = outlet == STORED ? 2 : 1,
        .combination = { .operation = operation, .count_limit = outlet == COUNTED ? SIZE_MAX : 0 },
    };
    enum kevy_status status = carry_out(&job);

    free(job.combination.inputs);
    kevy_combination_free(&job.combination);
    return status;
}

static enum kevy_status cmd_zunion(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_UNION, LISTED);
}

static enum kevy_status cmd_zunionstore(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_UNION, STORED);
}

static enum kevy_status cmd_zinter(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_INTERSECTION, LISTED);
}

static enum kevy_status cmd_zinterstore(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_INTERSECTION, STORED);
}

static enum kevy_status cmd_zintercard(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_INTERSECTION, COUNTED);
}

static enum kevy_status cmd_zdiff(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_DIFFERENCE, LISTED);
}

static enum kevy_status cmd_zdiffstore(struct kevy_call *call)
{
    return combine(call, KEVY_ZSET_DIFFERENCE, STORED);
}

const struct kevy_command kevy_zset_algebra_commands[] = {
    { .name = "zunion",
      .run = cmd_zunion,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX>] "
                "[WITHSCORES]",
      .summary = "Lists the members that are in any of the sets." },
    { .name = "zunionstore",
      .run = cmd_zunionstore,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_COUNTED_KEYS(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | "
                "MIN | MAX>]",
      .summary = "Replaces a key with the members that are in any of the sets." },
    { .name = "zinter",
      .run = cmd_zinter,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | MIN | MAX>] "
                "[WITHSCORES]",
      .summary = "Lists the members that are in all the sets." },
    { .name = "zinterstore",
      .run = cmd_zinterstore,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_COUNTED_KEYS(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination numkeys key [key ...] [WEIGHTS weight [weight ...]] [AGGREGATE <SUM | "
                "MIN | MAX>]",
      .summary = "Replaces a key with the members that are in all the sets." },
    { .name = "zintercard",
      .run = cmd_zintercard,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "numkeys key [key ...] [LIMIT limit]",
      .summary = "Counts the members that are in all the sets." },
    { .name = "zdiff",
      .run = cmd_zdiff,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_COUNTED_KEYS(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "numkeys key [key ...] [WITHSCORES]",
      .summary = "Lists the first set's members that are in none of the others." },
    { .name = "zdiffstore",
      .run = cmd_zdiffstore,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_COUNTED_KEYS(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination numkeys key [key ...]",
      .summary = "Replaces a key with the first set's members that are in none of the others." },
    { 0 },
};
