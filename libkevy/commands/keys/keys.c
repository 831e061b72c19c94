/* Commands on keys of any type, and on all of a database's at once. */
#include "base/limits.h"
#include "commands/access/needs.h"
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "commands/type_name.h"
#include "keyspace/db.h"

enum action { LOOK, TOUCH, DELETE };

static enum kevy_status count_existing(struct kevy_call *call, enum action action)
{
    struct kevy_key key;
    int64_t count = 0;

    for (size_t i = 1; i < call->argc; i++) {
        KEVY_TRY((action == TOUCH ? kevy_key_open_blind : kevy_key_outline)(call->db, call->argv[i],
                                                                            &key));
        count += kevy_key_exists(&key);
        if (action == DELETE)
            KEVY_TRY(kevy_key_delete(&key));
    }
    return kevy_reply_int(call->reply, count);
}

static enum kevy_status cmd_del(struct kevy_call *call)
{
    return count_existing(call, DELETE);
}

static enum kevy_status cmd_exists(struct kevy_call *call)
{
    return count_existing(call, LOOK);
}

static enum kevy_status cmd_touch(struct kevy_call *call)
{
    return count_existing(call, TOUCH);
}

static enum kevy_status cmd_type(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_outline_first(call, &key));
    return kevy_reply_simple(call->reply, kevy_type_name(kevy_key_type(&key)));
}

static enum kevy_status cmd_dbsize(struct kevy_call *call)
{
    return kevy_reply_int(call->reply, (int64_t)kevy_db_key_count(call->db));
}

/* The modes mean the same here: the keys go at once, and their memory later. */
static enum kevy_status check_flush_mode(const struct kevy_call *call)
{
    if (call->argc == 1)
        return KEVY_OK;

    bool known = kevy_bytes_is(call->argv[1], "ASYNC") || kevy_bytes_is(call->argv[1], "SYNC");

    return known && call->argc == 2 ? KEVY_OK : KEVY_SYNTAX;
}

static enum kevy_status cmd_flushdb(struct kevy_call *call)
{
    KEVY_TRY(check_flush_mode(call));
    KEVY_TRY(kevy_db_flush(call->db));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_flushall(struct kevy_call *call)
{
    KEVY_TRY(check_flush_mode(call));
    KEVY_TRY(kevy_db_flush_all(call->db));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_key_commands[] = {
    { .name = "del",
      .run = cmd_del,
      .merge = kevy_merge_sum,
      .arity = -2,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RM | KEVY_KEY_DELETE),
      .syntax = "key [key ...]",
      .summary = "Deletes keys and counts those that existed." },
    { .name = "unlink",
      .run = cmd_del,
      .merge = kevy_merge_sum,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RM | KEVY_KEY_DELETE),
      .syntax = "key [key ...]",
      .summary = "Is the same as DEL, which also frees large values in the background." },
    { .name = "exists",
      .run = cmd_exists,
      .merge = kevy_merge_sum,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO),
      .syntax = "key [key ...]",
      .summary = "Counts the given keys that exist." },
    { .name = "touch",
      .run = cmd_touch,
      .merge = kevy_merge_sum,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO),
      .syntax = "key [key ...]",
      .summary = "Looks keys up as a read would, and counts those that exist." },
    { .name = "type",
      .run = cmd_type,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Names the data type of a key." },
    { .name = "dbsize",
      .run = cmd_dbsize,
      .merge = kevy_merge_sum,
      .arity = 1,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_ALL_SHARDS,
      .summary = "Counts the keys of the selected database." },
    { .name = "flushdb",
      .run = cmd_flushdb,
      .merge = kevy_merge_same,
      .arity = -1,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DANGEROUS | KEVY_CMD_ALL_SHARDS,
      .syntax = "[ASYNC | SYNC]",
      .summary = "Empties the selected database." },
    { .name = "flushall",
      .run = cmd_flushall,
      .merge = kevy_merge_same,
      .arity = -1,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DANGEROUS | KEVY_CMD_ALL_SHARDS,
      .permits = kevy_needs_all_dbs,
      .syntax = "[ASYNC | SYNC]",
      .summary = "Empties every database." },
    { 0 },
};
