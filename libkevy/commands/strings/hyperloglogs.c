/* Commands that estimate how many different elements they have seen. */
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "keyspace/hyperloglog.h"
#include "values/hll_estimate.h"

/* For a status from keyspace/hyperloglog.h. */
static enum kevy_status worded(struct kevy_call *call, enum kevy_status status)
{
    if (status == KEVY_WRONG_TYPE)
        return KEVY_REFUSE(call, "WRONGTYPE Key is not a valid HyperLogLog string value.");
    if (status == KEVY_INVALID)
        return KEVY_REFUSE(call, "INVALIDOBJ Corrupted HLL object detected");
    return status;
}

static enum kevy_status cmd_pfadd(struct kevy_call *call)
{
    struct kevy_key key;
    bool changed;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(worded(call, kevy_hyperloglog_add(&key, call->argv + 2, call->argc - 2, &changed)));
    return kevy_reply_int(call->reply, changed);
}

/* .PFUNION key [key ...]. Replies with a struct kevy_hll_union. */
static enum kevy_status cmd_pfunion(struct kevy_call *call)
{
    struct kevy_hll_union *all = kevy_buffer_extend(call->reply->out, sizeof *all);

    if (all == NULL)
        return KEVY_NO_MEMORY;
    memset(all, 0, sizeof *all);
    for (size_t i = 1; i < call->argc; i++) {
        struct kevy_key key;

        KEVY_TRY(kevy_key_open_as(call->db, call->argv[i], KEVY_TYPE_STRING, &key));
        KEVY_TRY(worded(call, kevy_hyperloglog_add_to_union(&key, all)));
    }
    return KEVY_OK;
}

static void merge_unions(struct kevy_merge *merge)
{
    struct kevy_hll_union *all = kevy_buffer_extend(merge->reply->out, sizeof *all);

    if (all == NULL)
        return;
    memcpy(all, merge->parts[0].data, sizeof *all);
    for (size_t i = 1; i < merge->part_count; i++)
        kevy_hll_join_unions(all, (const struct kevy_hll_union *)merge->parts[i].data);
}

/* Each shard unites the keys that it has. Of their refusals the first key's must win, so after one
 * the keys are tried in turn. */
static enum kevy_status unite(struct kevy_call *call, struct kevy_buffer *room,
                              struct kevy_bytes *union_out)
{
    enum kevy_status status =
        kevy_ask_with_rest(call, KEVY_ERRAND(".pfunion", call->argv[1]), 2, room, union_out);

    for (size_t i = 1; status == KEVY_INVALID && i < call->argc; i++)
        KEVY_TRY(kevy_ask_into(call, KEVY_ERRAND(".pfunion", call->argv[i]), room, union_out));
    return status;
}

static enum kevy_status with_union(struct kevy_call *call,
                                   enum kevy_status (*use)(struct kevy_call *, struct kevy_bytes))
{
    char memory[sizeof(struct kevy_hll_union) + 1];
    struct kevy_buffer room = kevy_buffer_over(memory, sizeof memory);
    struct kevy_bytes all;
    enum kevy_status status = unite(call, &room, &all);

    if (status == KEVY_OK)
        status = use(call, all);
    kevy_buffer_free(&room);
    return status;
}

static enum kevy_status count_union(struct kevy_call *call, struct kevy_bytes all)
{
    uint32_t tally[KEVY_HLL_RANKS];

    kevy_hll_tally_union((const struct kevy_hll_union *)all.data, tally);
    return kevy_reply_int(call->reply, (int64_t)kevy_hll_estimate(tally));
}

/* With one key, the handler always runs where that is. */
static enum kevy_status cmd_pfcount(struct kevy_call *call)
{
    struct kevy_key key;
    uint64_t count;

    if (call->argc > 2)
        return with_union(call, count_union);
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(worded(call, kevy_hyperloglog_count(&key, &count)));
    return kevy_reply_int(call->reply, (int64_t)count);
}

/* .PFSTORE key union */
static enum kevy_status cmd_pfstore(struct kevy_call *call)
{
    struct kevy_key key;
    struct kevy_hll_union all;

    KEVY_TRY(kevy_struct_of(call->argv[2], &all, sizeof all));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(kevy_hyperloglog_store_union(&key, &all));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status store_union(struct kevy_call *call, struct kevy_bytes all)
{
    KEVY_TRY(kevy_tell(call, KEVY_ERRAND(".pfstore", call->argv[1], all)));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_pfmerge(struct kevy_call *call)
{
    return with_union(call, store_union);
}

const struct kevy_command kevy_hyperloglog_commands[] = {
    { .name = ".pfunion",
      .run = cmd_pfunion,
      .merge = merge_unions,
      .arity = -2,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { .name = ".pfstore",
      .run = cmd_pfstore,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW),
      .event = "pfadd" },
    { .name = "pfadd",
      .run = cmd_pfadd,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key [element [element ...]]",
      .summary = "Shows elements to a HyperLogLog, and tells whether that changed it." },
    { .name = "pfcount",
      .run = cmd_pfcount,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_PAUSED_AS_WRITE,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RW | KEVY_KEY_ACCESS),
      .syntax = "key [key ...]",
      .summary = "Estimates how many different elements HyperLogLogs have seen between them." },
    { .name = "pfmerge",
      .run = cmd_pfmerge,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_INSERT),
      .more_keys = KEVY_KEYS(2, -1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destkey [sourcekey [sourcekey ...]]",
      .summary = "Adds to one HyperLogLog all that others have seen." },
    { 0 },
};
