/* Commands that read or replace whole strings. */
#include "base/limits.h"
#include "commands/access/needs.h"
#include "commands/arguments.h"
#include "commands/deadline.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "commands/set_options.h"
#include "commands/strings/string_reply.h"

static enum kevy_status check_equal(const struct kevy_key *key, struct kevy_bytes expected,
                                    bool *equal_out)
{
    char stretch[16 * KEVY_KIB];

    *equal_out = kevy_key_exists(key) && kevy_string_length(key) == expected.len;
    for (size_t offset = 0; *equal_out && offset < expected.len; offset += sizeof stretch) {
        size_t len = kevy_min(sizeof stretch, expected.len - offset);

        KEVY_TRY(kevy_string_read(key, offset, len, stretch));
        *equal_out = memcmp(stretch, expected.data + offset, len) == 0;
    }
    return KEVY_OK;
}

static enum kevy_status check_condition(const struct kevy_key *key,
                                        const struct kevy_set_options *options, bool *met_out)
{
    if (options->given & KEVY_SET_IFEQ)
        return check_equal(key, options->expected, met_out);
    *met_out = !(options->given & (kevy_key_exists(key) ? KEVY_SET_NX : KEVY_SET_XX));
    return KEVY_OK;
}

static enum kevy_status store(const struct kevy_call *call, struct kevy_key *key,
                              struct kevy_bytes value, const struct kevy_set_options *options)
{
    if (options->given & KEVY_SET_KEEPTTL)
        return kevy_string_set(key, value, kevy_key_deadline_ms(key));
    if ((options->given & KEVY_SET_TIME) && kevy_deadline_is_due(call, options->deadline_ms))
        return kevy_key_expire(key);
    KEVY_TRY(kevy_string_set(key, value, options->deadline_ms));
    if (options->given & KEVY_SET_TIME)
        kevy_announce(key, KEVY_EVENTS_GENERIC, "expire");
    return KEVY_OK;
}

static enum kevy_status set_with(struct kevy_call *call, struct kevy_bytes value,
                                 const struct kevy_set_options *options)
{
    struct kevy_key key;
    bool met;

    if (options->given & (KEVY_SET_GET | KEVY_SET_IFEQ))
        KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    else
        KEVY_TRY(kevy_key_open_blind(call->db, call->argv[1], &key));
    KEVY_TRY(check_condition(&key, options, &met));
    if (options->given & KEVY_SET_GET) {
        kevy_announce_if_missing(&key);
        KEVY_TRY(kevy_reply_string(call->reply, &key));
    } else if (met) {
        kevy_reply_ok(call->reply);
    } else {
        kevy_reply_null(call->reply);
    }
    return met ? store(call, &key, value, options) : KEVY_OK;
}

/* Also plain SET, which is MSET of one key. */
KEVY_HOT_LOOP static enum kevy_status cmd_mset(struct kevy_call *call)
{
    struct kevy_key key;

    if (call->argc % 2 == 0)
        return KEVY_WRONG_ARITY;
    for (size_t i = 1; i < call->argc; i += 2) {
        KEVY_TRY(kevy_key_open_blind(call->db, call->argv[i], &key));
        KEVY_TRY(kevy_string_set(&key, call->argv[i + 1], KEVY_NO_DEADLINE));
    }
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_set(struct kevy_call *call)
{
    unsigned accepted = KEVY_SET_CONDITIONS | KEVY_SET_GET | KEVY_SET_KEEPTTL | KEVY_SET_TIME;
    struct kevy_set_options options;

    if (call->argc == 3)
        return cmd_mset(call);
    KEVY_TRY(kevy_set_options_parse(call, 3, accepted, &options));
    return set_with(call, call->argv[2], &options);
}

static enum kevy_status cmd_setnx(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_key_open_blind(call->db, call->argv[1], &key));
    if (kevy_key_exists(&key))
        return kevy_reply_int(call->reply, 0);
    KEVY_TRY(kevy_string_set(&key, call->argv[2], KEVY_NO_DEADLINE));
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status set_expiring(struct kevy_call *call, enum kevy_time_form form)
{
    struct kevy_set_options options = { .given = KEVY_SET_TIME };

    KEVY_TRY(kevy_deadline_parse_positive(call, call->argv[2], form, &options.deadline_ms));
    return set_with(call, call->argv[3], &options);
}

static enum kevy_status cmd_setex(struct kevy_call *call)
{
    return set_expiring(call, KEVY_TIME_EX);
}

static enum kevy_status cmd_psetex(struct kevy_call *call)
{
    return set_expiring(call, KEVY_TIME_PX);
}

static enum kevy_status cmd_getset(struct kevy_call *call)
{
    return set_with(call, call->argv[2], &(struct kevy_set_options){ .given = KEVY_SET_GET });
}

static inline enum kevy_status open_and_get(struct kevy_call *call, struct kevy_key *key_out)
{
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, key_out));
    return kevy_reply_string(call->reply, key_out);
}

KEVY_HOT_LOOP static enum kevy_status cmd_get(struct kevy_call *call)
{
    struct kevy_key key;

    return open_and_get(call, &key);
}

static enum kevy_status cmd_getdel(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(open_and_get(call, &key));
    return kevy_key_delete(&key);
}

static enum kevy_status cmd_getex(struct kevy_call *call)
{
    struct kevy_set_options options;
    struct kevy_key key;

    KEVY_TRY(kevy_set_options_parse(call, 2, KEVY_SET_TIME | KEVY_SET_PERSIST, &options));
    KEVY_TRY(open_and_get(call, &key));
    if ((options.given & KEVY_SET_TIME) && kevy_key_exists(&key))
        return kevy_deadline_apply(call, &key, options.deadline_ms);
    if ((options.given & KEVY_SET_PERSIST) && kevy_key_deadline_ms(&key) != KEVY_NO_DEADLINE)
        return kevy_key_set_deadline(&key, KEVY_NO_DEADLINE);
    return KEVY_OK;
}

KEVY_HOT_LOOP static enum kevy_status cmd_mget(struct kevy_call *call)
{
    struct kevy_key key;

    kevy_reply_array(call->reply, call->argc - 1);
    for (size_t i = 1; i < call->argc; i++) {
        KEVY_TRY(kevy_key_open(call->db, call->argv[i], &key));
        if (kevy_key_type(&key) == KEVY_TYPE_STRING)
            KEVY_TRY(kevy_reply_string(call->reply, &key));
        else
            kevy_reply_null(call->reply);
    }
    return KEVY_OK;
}

static enum kevy_status cmd_delifeq(struct kevy_call *call)
{
    struct kevy_key key;
    bool equal;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(check_equal(&key, call->argv[2], &equal));
    if (equal)
        KEVY_TRY(kevy_key_delete(&key));
    return kevy_reply_int(call->reply, equal);
}

const struct kevy_command kevy_string_value_commands[] = {
    { .name = "get",
      .run = cmd_get,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Reads a string." },
    { .name = "set",
      .run = cmd_set,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .permits = kevy_needs_of_set,
      .syntax = "key value [NX | XX | IFEQ comparison-value] [GET] [EX seconds | PX milliseconds | "
                "EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
      .summary = "Stores a string in place of whatever the key held." },
    { .name = "setnx",
      .run = cmd_setnx,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_INSERT),
      .event = "set",
      .syntax = "key value",
      .summary = "Stores a string unless the key exists." },
    { .name = "setex",
      .run = cmd_setex,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .event = "set",
      .syntax = "key seconds value",
      .summary = "Stores a string that lives for so many seconds." },
    { .name = "psetex",
      .run = cmd_psetex,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .event = "set",
      .syntax = "key milliseconds value",
      .summary = "Stores a string that lives for so many milliseconds." },
    { .name = "getset",
      .run = cmd_getset,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .event = "set",
      .syntax = "key value",
      .summary = "Stores a string and answers with the one before." },
    { .name = "getdel",
      .run = cmd_getdel,
      .arity = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_DELETE),
      .event = KEVY_EVENT_MISS,
      .syntax = "key",
      .summary = "Reads a string and deletes it." },
    { .name = "getex",
      .run = cmd_getex,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .event = KEVY_EVENT_MISS,
      .syntax = "key [EX seconds | PX milliseconds | EXAT unix-time-seconds | PXAT "
                "unix-time-milliseconds | PERSIST]",
      .summary = "Reads a string and changes its deadline." },
    { .name = "delifeq",
      .run = cmd_delifeq,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RM | KEVY_KEY_DELETE),
      .syntax = "key value",
      .summary = "Deletes a string if it has the given value." },
    { .name = "mget",
      .run = cmd_mget,
      .merge = kevy_merge_by_key,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_EVERY_KEY(1, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [key ...]",
      .summary = "Reads several strings at one moment." },
    { .name = "mset",
      .run = cmd_mset,
      .merge = kevy_merge_same,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = KEVY_EVERY_KEY(2, KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .event = "set",
      .syntax = "key value [key value ...]",
      .summary = "Stores several strings at one moment." },
    { 0 },
};
