/* Commands on single bits of a string, and on ranges of them. */
#include "commands/groups.h"
#include "commands/strings/bit_offset.h"
#include "keyspace/bitmap.h"
#include "keyspace/string.h"

static enum kevy_status cmd_getbit(struct kevy_call *call)
{
    struct kevy_key key;
    uint64_t offset;
    bool bit;

    KEVY_TRY(kevy_bit_offset_of(call, call->argv[2], 1, &offset));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(kevy_bitmap_get(&key, offset, &bit));
    return kevy_reply_int(call->reply, bit);
}

static enum kevy_status cmd_setbit(struct kevy_call *call)
{
    struct kevy_key key;
    uint64_t offset;
    int64_t bit;
    bool old;

    KEVY_TRY(kevy_bit_offset_of(call, call->argv[2], 1, &offset));
    if (!kevy_parse_integer(call->argv[3], &bit) || (uint64_t)bit > 1)
        return KEVY_REFUSE(call, "ERR bit is not an integer or out of range");
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(kevy_bitmap_set(&key, offset, bit, &old));
    return kevy_reply_int(call->reply, old);
}

/* "[start [end [BYTE | BIT]]]" */
struct bounds {
    int64_t start;
    int64_t end;
    bool has_end;
    bool in_bits;
};

static enum kevy_status parse_bounds(const struct kevy_bytes *words, size_t count,
                                     struct bounds *bounds_out)
{
    *bounds_out = (struct bounds){ .end = -1, .has_end = count > 1 };
    if (count > 3)
        return KEVY_SYNTAX;
    if (count > 0)
        KEVY_TRY(kevy_integer_of(words[0], &bounds_out->start));
    if (count > 2) {
        bounds_out->in_bits = kevy_bytes_is(words[2], "BIT");
        if (!bounds_out->in_bits && !kevy_bytes_is(words[2], "BYTE"))
            return KEVY_SYNTAX;
    }
    return count > 1 ? kevy_integer_of(words[1], &bounds_out->end) : KEVY_OK;
}

/* False if no bit of the string lies within the bounds. */
static bool range_of(const struct kevy_key *key, struct bounds bounds,
                     struct kevy_bit_range *range_out)
{
    size_t unit = bounds.in_bits ? 1 : 8;
    size_t len = kevy_string_length(key) * 8 / unit;
    size_t start = kevy_offset_of(bounds.start, len);
    size_t end = kevy_min(kevy_offset_of(bounds.end, len) + 1, len);

    *range_out = (struct kevy_bit_range){ start * unit, end * unit - 1 };
    return start < end;
}

static enum kevy_status cmd_bitcount(struct kevy_call *call)
{
    struct kevy_key key;
    struct bounds bounds;
    struct kevy_bit_range range;
    uint64_t count = 0;

    KEVY_TRY(parse_bounds(call->argv + 2, call->argc - 2, &bounds));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    bool is_reversed = bounds.start < 0 && bounds.end < bounds.start;

    if (!is_reversed && range_of(&key, bounds, &range))
        KEVY_TRY(kevy_bitmap_count(&key, range, &count));
    return kevy_reply_int(call->reply, (int64_t)count);
}

/* Unless the search was given an end, it finds a zero just past the string. */
static enum kevy_status reply_position(struct kevy_call *call, const struct kevy_key *key,
                                       struct bounds bounds, bool bit)
{
    struct kevy_bit_range range;
    uint64_t offset;

    if (!kevy_key_exists(key))
        return kevy_reply_int(call->reply, bit ? -1 : 0);
    if (!range_of(key, bounds, &range))
        return kevy_reply_int(call->reply, -1);
    KEVY_TRY(kevy_bitmap_find(key, range, bit, &offset));
    if (offset > range.last && (bit || bounds.has_end))
        return kevy_reply_int(call->reply, -1);
    return kevy_reply_int(call->reply, (int64_t)offset);
}

static enum kevy_status cmd_bitpos(struct kevy_call *call)
{
    struct kevy_key key;
    struct bounds bounds;
    int64_t bit;

    KEVY_TRY(kevy_integer_of(call->argv[2], &bit));
    if ((uint64_t)bit > 1)
        return KEVY_REFUSE(call, "ERR The bit argument must be 1 or 0.");
    KEVY_TRY(parse_bounds(call->argv + 3, call->argc - 3, &bounds));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    return reply_position(call, &key, bounds, bit);
}

const struct kevy_command kevy_bitmap_commands[] = {
    { .name = "getbit",
      .run = cmd_getbit,
      .arity = 3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key offset",
      .summary = "Reads one bit of a string." },
    { .name = "setbit",
      .run = cmd_setbit,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key offset value",
      .summary = "Changes one bit of a string, and gives the old one." },
    { .name = "bitcount",
      .run = cmd_bitcount,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [start [end [BYTE | BIT]]]",
      .summary = "Counts the ones among the bits of a string." },
    { .name = "bitpos",
      .run = cmd_bitpos,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key bit [start [end [BYTE | BIT]]]",
      .summary = "Finds the first one or zero among the bits of a string." },
    { 0 },
};
