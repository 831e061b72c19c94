/* Commands on the two ends of one list. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/lists/list_reply.h"

static enum kevy_status push(struct kevy_call *call, enum kevy_list_end end, bool may_create)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    if (may_create || kevy_key_exists(&key))
        KEVY_TRY(kevy_list_push(&key, end, call->argv + 2, call->argc - 2));
    return kevy_reply_int(call->reply, (int64_t)kevy_list_count(&key));
}

static enum kevy_status cmd_lpush(struct kevy_call *call)
{
    return push(call, KEVY_LIST_HEAD, true);
}

static enum kevy_status cmd_rpush(struct kevy_call *call)
{
    return push(call, KEVY_LIST_TAIL, true);
}

static enum kevy_status cmd_lpushx(struct kevy_call *call)
{
    return push(call, KEVY_LIST_HEAD, false);
}

static enum kevy_status cmd_rpushx(struct kevy_call *call)
{
    return push(call, KEVY_LIST_TAIL, false);
}

static enum kevy_status pop(struct kevy_call *call, enum kevy_list_end end)
{
    bool has_count = call->argc == 3;
    struct kevy_key key;
    size_t count = 1;

    if (call->argc > 3)
        return KEVY_WRONG_ARITY;
    if (has_count)
        KEVY_TRY(kevy_count_of(call, call->argv[2], 0, KEVY_NOT_POSITIVE, &count));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    if (!kevy_key_exists(&key))
        return has_count ? kevy_reply_null_array(call->reply) : kevy_reply_null(call->reply);
    count = kevy_min(count, kevy_list_count(&key));
    if (has_count)
        kevy_reply_array(call->reply, count);
    KEVY_TRY(kevy_reply_elements(call->reply, &key, end, 0, count));
    return kevy_list_pop(&key, end, count);
}

static enum kevy_status cmd_lpop(struct kevy_call *call)
{
    return pop(call, KEVY_LIST_HEAD);
}

static enum kevy_status cmd_rpop(struct kevy_call *call)
{
    return pop(call, KEVY_LIST_TAIL);
}

const struct kevy_command kevy_list_end_commands[] = {
    { .name = "lpush",
      .run = cmd_lpush,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key element [element ...]",
      .summary = "Puts each element in turn at the head of a list." },
    { .name = "rpush",
      .run = cmd_rpush,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key element [element ...]",
      .summary = "Puts each element in turn at the tail of a list." },
    { .name = "lpushx",
      .run = cmd_lpushx,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .event = "lpush",
      .syntax = "key element [element ...]",
      .summary = "Like LPUSH, but leaves a missing list missing." },
    { .name = "rpushx",
      .run = cmd_rpushx,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .event = "rpush",
      .syntax = "key element [element ...]",
      .summary = "Like RPUSH, but leaves a missing list missing." },
    { .name = "lpop",
      .run = cmd_lpop,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [count]",
      .summary = "Takes elements off the head of a list." },
    { .name = "rpop",
      .run = cmd_rpop,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .syntax = "key [count]",
      .summary = "Takes elements off the tail of a list." },
    { 0 },
};
