/* OBJECT and MEMORY USAGE. None of them counts as a use of its key. */
#include "commands/arguments.h"
#include "commands/describe.h"
#include "commands/groups.h"
#include "keyspace/inspect.h"

#define SWITCHING_NOTE                                                                             \
    "Please note that when switching between policies at runtime LRU and LFU data will take some " \
    "time to adjust."

/* A piece's size is at hand, so looking at many costs less than Valkey's one element. */
enum { PIECES_PER_SAMPLE = 64, DEFAULT_SAMPLES = 5 };

typedef enum kevy_status describer(struct kevy_call *call, struct kevy_key *key);

static enum kevy_status reply_encoding(struct kevy_call *call, struct kevy_key *key)
{
    KEVY_TRY(kevy_key_borrow(key));
    return kevy_reply_text(call->reply, kevy_key_encoding_name(key));
}

static enum kevy_status describe(struct kevy_call *call, describer *reply)
{
    struct kevy_key key;

    KEVY_TRY(kevy_key_outline(call->db, call->argv[2], &key));
    return kevy_key_exists(&key) ? reply(call, &key) : kevy_reply_null(call->reply);
}

static enum kevy_status reply_frequency(struct kevy_call *call, struct kevy_key *key)
{
    if (kevy_key_usage_kind(key) != KEVY_USAGE_FREQUENCY)
        return KEVY_REFUSE(call, "ERR An LFU maxmemory policy is not selected, access frequency "
                                 "not tracked. " SWITCHING_NOTE);
    return kevy_reply_int(call->reply, kevy_key_use(key).frequency);
}

static enum kevy_status reply_idle_time(struct kevy_call *call, struct kevy_key *key)
{
    struct kevy_use use = kevy_key_use(key);

    if (kevy_key_usage_kind(key) == KEVY_USAGE_FREQUENCY)
        return KEVY_REFUSE(
            call,
            "ERR An LFU maxmemory policy is selected, idle time not tracked. " SWITCHING_NOTE);
    if (kevy_key_usage_kind(key) == KEVY_USAGE_UNTRACKED)
        return KEVY_REFUSE(call, "ERR idle time is not tracked; set maxmemory-policy to "
                                 "allkeys-lru or volatile-lru, which needs no maxmemory");
    if (!use.is_known)
        return KEVY_REFUSE(call, "ERR idle time is not known: the key has not been used since "
                                 "maxmemory-policy was set to track it");
    return kevy_reply_int(call->reply, use.idle_ms / 1000);
}

/* No value is shared between keys. */
static enum kevy_status reply_references(struct kevy_call *call, struct kevy_key *key)
{
    (void)key;
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status cmd_encoding(struct kevy_call *call)
{
    return describe(call, reply_encoding);
}

static enum kevy_status cmd_freq(struct kevy_call *call)
{
    return describe(call, reply_frequency);
}

static enum kevy_status cmd_idletime(struct kevy_call *call)
{
    return describe(call, reply_idle_time);
}

static enum kevy_status cmd_refcount(struct kevy_call *call)
{
    return describe(call, reply_references);
}

static enum kevy_status parse_samples(const struct kevy_call *call, size_t *pieces_out)
{
    int64_t samples = DEFAULT_SAMPLES;

    for (size_t i = 3; i < call->argc; i += 2) {
        if (!kevy_bytes_is(call->argv[i], "SAMPLES") || i + 1 == call->argc)
            return KEVY_SYNTAX;
        KEVY_TRY(kevy_integer_of(call->argv[i + 1], &samples));
        if (samples < 0)
            return KEVY_SYNTAX;
    }
    *pieces_out =
        samples == 0 ? SIZE_MAX : kevy_min((uint64_t)samples, UINT32_MAX) * PIECES_PER_SAMPLE;
    return KEVY_OK;
}

/* MEMORY USAGE key [SAMPLES count] */
static enum kevy_status cmd_usage(struct kevy_call *call)
{
    struct kevy_key key;
    size_t pieces;

    KEVY_TRY(parse_samples(call, &pieces));
    KEVY_TRY(kevy_key_peek(call->db, call->argv[2], &key));
    if (!kevy_key_exists(&key))
        return kevy_reply_null(call->reply);
    return kevy_reply_int(call->reply, (int64_t)kevy_key_bytes(&key, pieces));
}

/* A server has rows of its own in the place of those with this handler. */
static enum kevy_status leave_to_host(struct kevy_call *call)
{
    return KEVY_REFUSE(call, "ERR only a server answers '%s', and not in a script",
                       call->command->name);
}

#define OF_ONE_KEY .flags = KEVY_CMD_READONLY, .keys = KEVY_KEY_AT(2, KEVY_KEY_RO)

static const struct kevy_command object_subcommands[] = {
    { .name = "object|encoding",
      .run = cmd_encoding,
      .arity = 3,
      OF_ONE_KEY,
      .event = KEVY_NO_EVENT,
      .syntax = "key",
      .summary = "Names the form in which a value is kept." },
    { .name = "object|freq",
      .run = cmd_freq,
      .arity = 3,
      OF_ONE_KEY,
      .event = KEVY_NO_EVENT,
      .syntax = "key",
      .summary = "Gives a key's logarithmic count of uses, under an LFU policy." },
    { .name = "object|idletime",
      .run = cmd_idletime,
      .arity = 3,
      OF_ONE_KEY,
      .event = KEVY_NO_EVENT,
      .syntax = "key",
      .summary = "Gives the seconds since a key was last used, under an LRU policy." },
    { .name = "object|refcount",
      .run = cmd_refcount,
      .arity = 3,
      OF_ONE_KEY,
      .event = KEVY_NO_EVENT,
      .syntax = "key",
      .summary = "Counts the keys that share a value, which is always one." },
    { .name = "object|help",
      .run = kevy_command_help,
      .arity = 2,
      .summary = "Lists these subcommands." },
    { 0 },
};

const struct kevy_command kevy_object_commands[] = {
    { .name = "object",
      .arity = -2,
      .subcommands = object_subcommands,
      .summary = "Tells how a key is kept and used." },
    { 0 },
};

static const struct kevy_command memory_subcommands[] = {
    { .name = "memory|usage",
      .run = cmd_usage,
      .arity = -3,
      OF_ONE_KEY,
      .event = KEVY_NO_EVENT,
      .syntax = "key [SAMPLES count]",
      .summary = "Gives the bytes that a key takes; SAMPLES 0 looks at all of a large value." },
    { .name = "memory|doctor", .run = leave_to_host, .arity = 2, .summary = "" },
    { .name = "memory|malloc-stats", .run = leave_to_host, .arity = 2, .summary = "" },
    { .name = "memory|purge", .run = leave_to_host, .arity = 2, .summary = "" },
    { .name = "memory|stats", .run = leave_to_host, .arity = 2, .summary = "" },
    { .name = "memory|help",
      .run = kevy_command_help,
      .arity = 2,
      .summary = "Lists these subcommands." },
    { 0 },
};

const struct kevy_command kevy_memory_commands[] = {
    { .name = "memory",
      .arity = -2,
      .subcommands = memory_subcommands,
      .summary = "Tells about the use of memory." },
    { 0 },
};
