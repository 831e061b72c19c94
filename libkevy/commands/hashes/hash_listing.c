/* Commands that count, list, scan or sample the fields of a hash. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/sample.h"
#include "commands/scan.h"
#include "keyspace/hash.h"

static const struct kevy_collection hashes = {
    .type = KEVY_TYPE_HASH,
    .values_option = "WITHVALUES",
    .reply_value = kevy_reply_bulk,
    .count = kevy_hash_count,
    .scan = kevy_hash_scan,
    .pick = kevy_hash_pick,
    .prepare_picks = kevy_hash_prepare_picks,
};

static void reply_value(void *reply, struct kevy_bytes name, struct kevy_bytes value)
{
    (void)name;
    kevy_reply_bulk(reply, value);
}

KEVY_HOT_LOOP static void reply_pair(void *reply, struct kevy_bytes name, struct kevy_bytes value)
{
    kevy_reply_bulk(reply, name);
    kevy_reply_bulk(reply, value);
}

static enum kevy_status list_fields(struct kevy_call *call,
                                    enum kevy_status (*header)(struct kevy_reply *, size_t),
                                    kevy_field_visitor *element)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, &key));
    header(call->reply, kevy_hash_count(&key));
    return kevy_collection_visit(&hashes, &key, element, call->reply);
}

KEVY_HOT_LOOP static enum kevy_status cmd_hgetall(struct kevy_call *call)
{
    return list_fields(call, kevy_reply_map, reply_pair);
}

static enum kevy_status cmd_hkeys(struct kevy_call *call)
{
    return list_fields(call, kevy_reply_array, kevy_reply_name);
}

static enum kevy_status cmd_hvals(struct kevy_call *call)
{
    return list_fields(call, kevy_reply_array, reply_value);
}

static enum kevy_status cmd_hlen(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, &key));
    return kevy_reply_int(call->reply, (int64_t)kevy_hash_count(&key));
}

static enum kevy_status cmd_hscan(struct kevy_call *call)
{
    return kevy_scan_collection(call, &hashes);
}

static enum kevy_status cmd_hrandfield(struct kevy_call *call)
{
    return kevy_sample_collection(call, &hashes);
}

const struct kevy_command kevy_hash_listing_commands[] = {
    { .name = "hlen",
      .run = cmd_hlen,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the fields of a hash." },
    { .name = "hgetall",
      .run = cmd_hgetall,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Lists the fields of a hash with their values." },
    { .name = "hkeys",
      .run = cmd_hkeys,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Lists the names of a hash's fields." },
    { .name = "hvals",
      .run = cmd_hvals,
      .arity = 2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Lists the values of a hash's fields." },
    { .name = "hscan",
      .run = cmd_hscan,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
      .summary = "Lists the fields of a hash a page at a time." },
    { .name = "hrandfield",
      .run = cmd_hrandfield,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [count [WITHVALUES]]",
      .summary = "Picks fields at random, with repeats if the count is negative." },
    { 0 },
};
