/* Commands on the members of one set. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/sample.h"
#include "commands/scan.h"
#include "keyspace/set.h"

static const struct kevy_collection sets = {
    .type = KEVY_TYPE_SET,
    .count = kevy_set_count,
    .scan = kevy_set_scan,
    .pick = kevy_set_pick,
};

KEVY_HOT_LOOP static enum kevy_status cmd_sadd(struct kevy_call *call)
{
    struct kevy_key key;
    size_t added;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    KEVY_TRY(kevy_set_add(&key, call->argv + 2, call->argc - 2, &added));
    return kevy_reply_int(call->reply, (int64_t)added);
}

static enum kevy_status cmd_srem(struct kevy_call *call)
{
    struct kevy_key key;
    size_t removed;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    KEVY_TRY(kevy_set_remove(&key, call->argv + 2, call->argc - 2, &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_scard(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    return kevy_reply_int(call->reply, (int64_t)kevy_set_count(&key));
}

KEVY_HOT_LOOP static enum kevy_status cmd_sismember(struct kevy_call *call)
{
    struct kevy_key key;
    bool has;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    for (size_t i = 2; i < call->argc; i++) {
        KEVY_TRY(kevy_set_has(&key, call->argv[i], &has));
        kevy_reply_int(call->reply, has);
    }
    return KEVY_OK;
}

static enum kevy_status cmd_smismember(struct kevy_call *call)
{
    kevy_reply_array(call->reply, call->argc - 2);
    return cmd_sismember(call);
}

static enum kevy_status cmd_smembers(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    kevy_reply_set(call->reply, kevy_set_count(&key));
    return kevy_collection_visit(&sets, &key, kevy_reply_name, call->reply);
}

static enum kevy_status cmd_spop(struct kevy_call *call)
{
    struct kevy_key key;
    int64_t count = 1;

    if (call->argc > 3)
        return KEVY_SYNTAX;
    if (call->argc == 3 && (!kevy_parse_integer(call->argv[2], &count) || count < 0))
        return KEVY_REFUSE(call, KEVY_NOT_POSITIVE);
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_SET, &key));
    if (call->argc == 3)
        kevy_reply_set(call->reply, kevy_min((uint64_t)count, kevy_set_count(&key)));
    else if (!kevy_key_exists(&key))
        kevy_reply_null(call->reply);
    return kevy_set_pop(&key, (size_t)count, call->random_state, kevy_reply_name, call->reply);
}

static enum kevy_status cmd_srandmember(struct kevy_call *call)
{
    return call->argc > 3 ? KEVY_SYNTAX : kevy_sample_collection(call, &sets);
}

static enum kevy_status cmd_sscan(struct kevy_call *call)
{
    return kevy_scan_collection(call, &sets);
}

const struct kevy_command kevy_set_member_commands[] = {
    { .name = "sadd",
      .run = cmd_sadd,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key member [member ...]",
      .summary = "Adds members to a set and counts the new ones." },
    { .name = "srem",
      .run = cmd_srem,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key member [member ...]",
      .summary = "Removes members, and the set with its last one." },
    { .name = "scard",
      .run = cmd_scard,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the members of a set." },
    { .name = "sismember",
      .run = cmd_sismember,
      .arity = 3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key member",
      .summary = "Tells whether a set has a member." },
    { .name = "smismember",
      .run = cmd_smismember,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member [member ...]",
      .summary = "Tells for each of several members whether a set has it." },
    { .name = "smembers",
      .run = cmd_smembers,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Lists the members of a set." },
    { .name = "spop",
      .run = cmd_spop,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [count]",
      .summary = "Removes members at random and answers with them." },
    { .name = "srandmember",
      .run = cmd_srandmember,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [count]",
      .summary = "Picks members at random, with repeats if the count is negative." },
    { .name = "sscan",
      .run = cmd_sscan,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key cursor [MATCH pattern] [COUNT count]",
      .summary = "Lists the members of a set a page at a time." },
    { 0 },
};
