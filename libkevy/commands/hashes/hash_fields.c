/* Commands on the fields of a hash that the request names. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "keyspace/hash.h"

struct field {
    struct kevy_bytes value; /* empty if the field is missing */
    bool exists;
};

static enum kevy_status get_field(const struct kevy_key *key, struct kevy_bytes name,
                                  struct field *field_out)
{
    enum kevy_status status = kevy_hash_get(key, name, &field_out->value);

    field_out->exists = status == KEVY_OK;
    if (status != KEVY_NOT_FOUND)
        return status;
    field_out->value = KEVY_BYTES("");
    return KEVY_OK;
}

static enum kevy_status open_field(struct kevy_call *call, struct kevy_key *key_out,
                                   struct field *field_out)
{
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, key_out));
    return get_field(key_out, call->argv[2], field_out);
}

static enum kevy_status reply_field(struct kevy_reply *reply, struct field field)
{
    return field.exists ? kevy_reply_bulk(reply, field.value) : kevy_reply_null(reply);
}

KEVY_HOT_LOOP static enum kevy_status cmd_hget(struct kevy_call *call)
{
    struct kevy_key key;
    struct field field;

    KEVY_TRY(open_field(call, &key, &field));
    return reply_field(call->reply, field);
}

static enum kevy_status cmd_hexists(struct kevy_call *call)
{
    struct kevy_key key;
    struct field field;

    KEVY_TRY(open_field(call, &key, &field));
    return kevy_reply_int(call->reply, field.exists);
}

static enum kevy_status cmd_hstrlen(struct kevy_call *call)
{
    struct kevy_key key;
    struct field field;

    KEVY_TRY(open_field(call, &key, &field));
    return kevy_reply_int(call->reply, (int64_t)field.value.len);
}

static enum kevy_status cmd_hmget(struct kevy_call *call)
{
    struct kevy_key key;
    struct field field;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, &key));
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        KEVY_TRY(get_field(&key, call->argv[i], &field));
        reply_field(call->reply, field);
    }
    return KEVY_OK;
}

static enum kevy_status set_fields(struct kevy_call *call, size_t *added_out)
{
    struct kevy_key key;

    if (call->argc % 2 != 0)
        return KEVY_WRONG_ARITY;
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, &key));
    return kevy_hash_set(&key, call->argv + 2, (call->argc - 2) / 2, KEVY_NO_DEADLINE, added_out);
}

KEVY_HOT_LOOP static enum kevy_status cmd_hset(struct kevy_call *call)
{
    size_t added;

    KEVY_TRY(set_fields(call, &added));
    return kevy_reply_int(call->reply, (int64_t)added);
}

static enum kevy_status cmd_hmset(struct kevy_call *call)
{
    size_t added;

    KEVY_TRY(set_fields(call, &added));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_hsetnx(struct kevy_call *call)
{
    struct kevy_key key;
    struct field field;
    size_t added = 0;

    KEVY_TRY(open_field(call, &key, &field));
    if (!field.exists)
        KEVY_TRY(kevy_hash_set(&key, call->argv + 2, 1, KEVY_NO_DEADLINE, &added));
    return kevy_reply_int(call->reply, (int64_t)added);
}

static enum kevy_status cmd_hdel(struct kevy_call *call)
{
    struct kevy_field_change change = { .names = call->argv + 2,
                                        .count = call->argc - 2,
                                        .fate = KEVY_FIELD_DELETED };
    struct kevy_key key;
    size_t removed;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, &key));
    KEVY_TRY(kevy_hash_change(&key, &change, &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

const struct kevy_command kevy_hash_field_commands[] = {
    { .name = "hget",
      .run = cmd_hget,
      .arity = 3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key field",
      .summary = "Reads a field." },
    { .name = "hmget",
      .run = cmd_hmget,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key field [field ...]",
      .summary = "Reads several fields." },
    { .name = "hexists",
      .run = cmd_hexists,
      .arity = 3,
      .member_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key field",
      .summary = "Tells whether a hash has a field." },
    { .name = "hstrlen",
      .run = cmd_hstrlen,
      .arity = 3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key field",
      .summary = "Counts the bytes of a field's value." },
    { .name = "hset",
      .run = cmd_hset,
      .arity = -4,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key field value [field value ...]",
      .summary = "Stores fields and counts the new ones." },
    { .name = "hmset",
      .run = cmd_hmset,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "hset",
      .syntax = "key field value [field value ...]",
      .summary = "Stores fields and answers OK." },
    { .name = "hsetnx",
      .run = cmd_hsetnx,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .event = "hset",
      .syntax = "key field value",
      .summary = "Stores a field unless the hash has it." },
    { .name = "hdel",
      .run = cmd_hdel,
      .arity = -3,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key field [field ...]",
      .summary = "Deletes fields, and the hash with its last one." },
    { 0 },
};
