/* Commands that add to a number kept as text, in a string or in a field of a hash. */
#include <math.h>

#include "commands/arguments.h"
#include "commands/floats.h"
#include "commands/groups.h"
#include "keyspace/hash.h"
#include "keyspace/string.h"

/* Adds to `*number` and puts the sum into `room` as text. */
static inline enum kevy_status add_integer(struct kevy_call *call, int64_t *number, int64_t step,
                                           char room[KEVY_INTEGER_TEXT_MAX],
                                           struct kevy_bytes *text_out)
{
    if (__builtin_add_overflow(*number, step, number))
        return KEVY_REFUSE(call, "ERR increment or decrement would overflow");
    *text_out = kevy_integer_text(room, *number);
    return KEVY_OK;
}

static enum kevy_status add_float(struct kevy_call *call, long double number, long double step,
                                  char room[KEVY_FLOAT_TEXT_MAX], struct kevy_bytes *text_out)
{
    if (!isfinite(number + step))
        return KEVY_REFUSE(call, "ERR increment would produce NaN or Infinity");
    *text_out = kevy_format_float(room, number + step);
    return KEVY_OK;
}

/* A missing key reads as "0", and a string too long for `room` as "", which is no number. */
static inline enum kevy_status read_string(struct kevy_call *call, struct kevy_key *key_out,
                                           char *room, size_t capacity, struct kevy_bytes *text_out)
{
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, key_out));
    if (!kevy_key_exists(key_out)) {
        *text_out = KEVY_BYTES("0");
        return KEVY_OK;
    }

    size_t len = kevy_string_length(key_out);

    *text_out = (struct kevy_bytes){ room, len <= capacity ? len : 0 };
    return kevy_string_read(key_out, 0, text_out->len, room);
}

static inline enum kevy_status write_string(struct kevy_key *key, struct kevy_bytes text)
{
    return kevy_string_set(key, text, kevy_key_deadline_ms(key));
}

static enum kevy_status step_string(struct kevy_call *call, int64_t step)
{
    char room[KEVY_INTEGER_TEXT_MAX];
    struct kevy_bytes text;
    struct kevy_key key;
    int64_t number;

    KEVY_TRY(read_string(call, &key, room, sizeof room, &text));
    KEVY_TRY(kevy_integer_of(text, &number));
    KEVY_TRY(add_integer(call, &number, step, room, &text));
    KEVY_TRY(write_string(&key, text));
    return kevy_reply_int(call->reply, number);
}

static enum kevy_status cmd_incr(struct kevy_call *call)
{
    return step_string(call, 1);
}

static enum kevy_status cmd_decr(struct kevy_call *call)
{
    return step_string(call, -1);
}

static enum kevy_status cmd_incrby(struct kevy_call *call)
{
    int64_t step;

    KEVY_TRY(kevy_integer_of(call->argv[2], &step));
    return step_string(call, step);
}

static enum kevy_status cmd_decrby(struct kevy_call *call)
{
    int64_t step;

    KEVY_TRY(kevy_integer_of(call->argv[2], &step));
    if (step == INT64_MIN)
        return kevy_reply_error(call->reply, "ERR decrement would overflow");
    return step_string(call, -step);
}

static enum kevy_status cmd_incrbyfloat(struct kevy_call *call)
{
    char room[KEVY_FLOAT_TEXT_MAX];
    struct kevy_bytes text;
    struct kevy_key key;
    long double number;
    long double step;

    KEVY_TRY(read_string(call, &key, room, sizeof room, &text));
    KEVY_TRY(kevy_float_of(text, &number));
    KEVY_TRY(kevy_float_of(call->argv[2], &step));
    KEVY_TRY(add_float(call, number, step, room, &text));
    KEVY_TRY(write_string(&key, text));
    return kevy_reply_bulk(call->reply, text);
}

/* A missing field reads as "0". */
static enum kevy_status read_field(struct kevy_call *call, struct kevy_key *key_out,
                                   struct kevy_bytes *text_out)
{
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_HASH, key_out));

    enum kevy_status status = kevy_hash_get(key_out, call->argv[2], text_out);

    if (status != KEVY_NOT_FOUND)
        return status;
    *text_out = KEVY_BYTES("0");
    return KEVY_OK;
}

static enum kevy_status write_field(struct kevy_call *call, struct kevy_key *key,
                                    struct kevy_bytes text)
{
    struct kevy_bytes pair[] = { call->argv[2], text };
    size_t added;

    return kevy_hash_set(key, pair, 1, KEVY_SAME_DEADLINE, &added);
}

static enum kevy_status cmd_hincrby(struct kevy_call *call)
{
    char room[KEVY_INTEGER_TEXT_MAX];
    struct kevy_bytes text;
    struct kevy_key key;
    int64_t number;
    int64_t step;

    KEVY_TRY(kevy_integer_of(call->argv[3], &step));
    KEVY_TRY(read_field(call, &key, &text));
    if (!kevy_parse_integer(text, &number))
        return kevy_reply_error(call->reply, "ERR hash value is not an integer");
    KEVY_TRY(add_integer(call, &number, step, room, &text));
    KEVY_TRY(write_field(call, &key, text));
    return kevy_reply_int(call->reply, number);
}

static enum kevy_status cmd_hincrbyfloat(struct kevy_call *call)
{
    char room[KEVY_FLOAT_TEXT_MAX];
    struct kevy_bytes text;
    struct kevy_key key;
    long double number;
    long double step;

    KEVY_TRY(kevy_float_of(call->argv[3], &step));
    if (!isfinite(step))
        return kevy_reply_error(call->reply, "ERR value is NaN or Infinity");
    KEVY_TRY(read_field(call, &key, &text));
    if (kevy_float_of(text, &number) != KEVY_OK)
        return kevy_reply_error(call->reply, "ERR hash value is not a float");
    KEVY_TRY(add_float(call, number, step, room, &text));
    KEVY_TRY(write_field(call, &key, text));
    return kevy_reply_bulk(call->reply, text);
}

const struct kevy_command kevy_string_counter_commands[] = {
    { .name = "incr",
      .run = cmd_incr,
      .arity = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .event = "incrby",
      .syntax = "key",
      .summary = "Adds one to an integer." },
    { .name = "decr",
      .run = cmd_decr,
      .arity = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .event = "incrby",
      .syntax = "key",
      .summary = "Takes one from an integer." },
    { .name = "incrby",
      .run = cmd_incrby,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key increment",
      .summary = "Adds to an integer." },
    { .name = "decrby",
      .run = cmd_decrby,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .event = "incrby",
      .syntax = "key decrement",
      .summary = "Takes from an integer." },
    { .name = "incrbyfloat",
      .run = cmd_incrbyfloat,
      .arity = 3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key increment",
      .summary = "Adds to a number that may have a fraction." },
    { 0 },
};

const struct kevy_command kevy_hash_counter_commands[] = {
    { .name = "hincrby",
      .run = cmd_hincrby,
      .arity = 4,
      .member_at = 2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key field increment",
      .summary = "Adds to the integer in a field." },
    { .name = "hincrbyfloat",
      .run = cmd_hincrbyfloat,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key field increment",
      .summary = "Adds to the number in a field, which may have a fraction." },
    { 0 },
};
