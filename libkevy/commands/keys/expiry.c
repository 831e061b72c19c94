/* Commands that set, read and remove the deadline of a key. */
#include "commands/arguments.h"
#include "commands/deadline.h"
#include "commands/groups.h"

enum { REPLY_NO_DEADLINE = -1, REPLY_NO_KEY = -2 };

static enum kevy_status set_deadline(struct kevy_call *call, enum kevy_time_form form)
{
    struct kevy_key key;
    unsigned conditions;
    int64_t deadline_ms;

    KEVY_TRY(kevy_deadline_parse_conditions(call, 3, call->argc, &conditions));
    KEVY_TRY(kevy_deadline_parse(call, call->argv[2], form, &deadline_ms));
    KEVY_TRY(kevy_open_first(call, &key));
    if (!kevy_key_exists(&key) ||
        !kevy_deadline_may_change(conditions, kevy_key_deadline_ms(&key), deadline_ms))
        return kevy_reply_int(call->reply, 0);
    KEVY_TRY(kevy_deadline_apply(call, &key, deadline_ms));
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status reply_deadline(struct kevy_call *call, enum kevy_time_form form)
{
    struct kevy_key key;

    KEVY_TRY(kevy_outline_first(call, &key));

    int64_t deadline_ms = kevy_key_deadline_ms(&key);

    if (deadline_ms != KEVY_NO_DEADLINE)
        return kevy_reply_int(call->reply, kevy_deadline_express(call, deadline_ms, form));
    return kevy_reply_int(call->reply, kevy_key_exists(&key) ? REPLY_NO_DEADLINE : REPLY_NO_KEY);
}

static enum kevy_status cmd_expire(struct kevy_call *call)
{
    return set_deadline(call, KEVY_TIME_EX);
}

static enum kevy_status cmd_pexpire(struct kevy_call *call)
{
    return set_deadline(call, KEVY_TIME_PX);
}

static enum kevy_status cmd_expireat(struct kevy_call *call)
{
    return set_deadline(call, KEVY_TIME_EXAT);
}

static enum kevy_status cmd_pexpireat(struct kevy_call *call)
{
    return set_deadline(call, KEVY_TIME_PXAT);
}

static enum kevy_status cmd_ttl(struct kevy_call *call)
{
    return reply_deadline(call, KEVY_TIME_EX);
}

static enum kevy_status cmd_pttl(struct kevy_call *call)
{
    return reply_deadline(call, KEVY_TIME_PX);
}

static enum kevy_status cmd_expiretime(struct kevy_call *call)
{
    return reply_deadline(call, KEVY_TIME_EXAT);
}

static enum kevy_status cmd_pexpiretime(struct kevy_call *call)
{
    return reply_deadline(call, KEVY_TIME_PXAT);
}

static enum kevy_status cmd_persist(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first(call, &key));
    if (kevy_key_deadline_ms(&key) == KEVY_NO_DEADLINE)
        return kevy_reply_int(call->reply, 0);
    KEVY_TRY(kevy_key_set_deadline(&key, KEVY_NO_DEADLINE));
    return kevy_reply_int(call->reply, 1);
}

const struct kevy_command kevy_expiry_commands[] = {
    { .name = "expire",
      .run = cmd_expire,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key seconds [NX | XX | GT | LT]",
      .summary = "Lets a key live for so many seconds more." },
    { .name = "pexpire",
      .run = cmd_pexpire,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key milliseconds [NX | XX | GT | LT]",
      .summary = "Lets a key live for so many milliseconds more." },
    { .name = "expireat",
      .run = cmd_expireat,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key unix-time-seconds [NX | XX | GT | LT]",
      .summary = "Lets a key live until a Unix time in seconds." },
    { .name = "pexpireat",
      .run = cmd_pexpireat,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key unix-time-milliseconds [NX | XX | GT | LT]",
      .summary = "Lets a key live until a Unix time in milliseconds." },
    { .name = "ttl",
      .run = cmd_ttl,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Tells how many seconds a key has left." },
    { .name = "pttl",
      .run = cmd_pttl,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Tells how many milliseconds a key has left." },
    { .name = "expiretime",
      .run = cmd_expiretime,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Tells a key's deadline as a Unix time in seconds." },
    { .name = "pexpiretime",
      .run = cmd_pexpiretime,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Tells a key's deadline as a Unix time in milliseconds." },
    { .name = "persist",
      .run = cmd_persist,
      .arity = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key",
      .summary = "Takes a key's deadline away." },
    { 0 },
};
