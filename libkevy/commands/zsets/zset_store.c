#include "commands/zsets/zset_store.h"

#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/refill.h"
#include "keyspace/zset.h"

/* A list travels, and is logged, in parts of about this size. */
#define PART_BYTES (256 * KEVY_KIB)

enum kevy_status kevy_store_scored(struct kevy_call *call, struct kevy_bytes key,
                                   struct kevy_bytes list)
{
    struct kevy_reader rest = kevy_reader_of(list);
    struct kevy_scored scored;
    int64_t count = 0;

    KEVY_TRY(kevy_refill_clear(call, key, list.len > 0));
    while (kevy_reader_has_more(&rest)) {
        struct kevy_bytes part = { rest.at, 0 };

        for (; part.len < PART_BYTES && kevy_scored_next(&rest, &scored); count++)
            part.len = (size_t)(rest.at - part.data);
        KEVY_TRY(kevy_refill_part(call, KEVY_ERRAND(".zadd", key, part), part.data == list.data));
    }
    return kevy_reply_int(call->reply, count);
}

/* .ZADD key list */
static enum kevy_status cmd_add_list(struct kevy_call *call)
{
    struct kevy_zset_tally tally;
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    KEVY_TRY(kevy_zset_add(&key, call->argv[2], 0, &tally));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_zset_store_commands[] = {
    { .name = ".zadd",
      .run = cmd_add_list,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW) },
    { 0 },
};
