/* Commands on a part of a string, which cost what that part does. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/strings/string_reply.h"

static enum kevy_status reply_length(struct kevy_call *call, const struct kevy_key *key)
{
    return kevy_reply_int(call->reply, (int64_t)kevy_string_length(key));
}

static enum kevy_status cmd_strlen(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    return reply_length(call, &key);
}

static enum kevy_status cmd_append(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(kevy_string_write(&key, kevy_string_length(&key), call->argv[2]));
    return reply_length(call, &key);
}

static enum kevy_status cmd_getrange(struct kevy_call *call)
{
    struct kevy_key key;
    int64_t first;
    int64_t last;

    KEVY_TRY(kevy_integer_of(call->argv[2], &first));
    KEVY_TRY(kevy_integer_of(call->argv[3], &last));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));

    size_t len = kevy_string_length(&key);
    size_t start = kevy_offset_of(first, len);
    size_t end = kevy_min(kevy_offset_of(last, len) + 1, len);

    if (start >= end || (first < 0 && last < first))
        return kevy_reply_text(call->reply, "");
    return kevy_reply_range(call->reply, &key, start, end - start);
}

static enum kevy_status cmd_setrange(struct kevy_call *call)
{
    struct kevy_key key;
    int64_t offset;

    KEVY_TRY(kevy_integer_of(call->argv[2], &offset));
    if (offset < 0)
        return kevy_reply_error(call->reply, "ERR offset is out of range");
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    if (call->argv[3].len > 0)
        KEVY_TRY(kevy_string_write(&key, (uint64_t)offset, call->argv[3]));
    return reply_length(call, &key);
}

const struct kevy_command kevy_string_range_commands[] = {
    { .name = "strlen",
      .run = cmd_strlen,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the bytes of a string." },
    { .name = "append",
      .run = cmd_append,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key value",
      .summary = "Adds bytes to the end of a string." },
    { .name = "getrange",
      .run = cmd_getrange,
      .arity = 4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start end",
      .summary = "Reads a string from one offset through another." },
    { .name = "substr",
      .run = cmd_getrange,
      .arity = 4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start end",
      .summary = "Is the old name of GETRANGE." },
    { .name = "setrange",
      .run = cmd_setrange,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key offset value",
      .summary = "Overwrites a string from an offset, filling any gap with zeros." },
    { 0 },
};
