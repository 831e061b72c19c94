/* Commands that store several strings, all of them or none. */
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/set_options.h"

struct pairs {
    const struct kevy_bytes *words; /* key, value, key, value... */
    size_t count;
};

/* A key that is named twice counts twice. */
static enum kevy_status count_existing(struct kevy_call *call, struct pairs pairs,
                                       size_t *count_out)
{
    struct kevy_bytes memory[32];
    struct kevy_buffer room = kevy_buffer_over((char *)memory, sizeof memory);
    struct kevy_bytes *argv = kevy_buffer_extend(&room, (1 + pairs.count) * sizeof *argv);
    struct kevy_bytes answer = { 0 };

    if (argv == NULL)
        return KEVY_NO_MEMORY;
    argv[0] = KEVY_BYTES("exists");
    for (size_t i = 0; i < pairs.count; i++)
        argv[1 + i] = pairs.words[2 * i];
    enum kevy_status status =
        kevy_ask(call, (struct kevy_errand){ .argv = argv, .argc = 1 + pairs.count }, &answer);

    kevy_buffer_free(&room);
    *count_out = (size_t)kevy_answer_number(&answer);
    return status;
}

static enum kevy_status store(struct kevy_call *call, struct kevy_bytes key,
                              struct kevy_bytes value, const struct kevy_set_options *options)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    if (options->given & KEVY_SET_KEEPTTL)
        return kevy_tell(call, KEVY_ERRAND("set", key, value, KEVY_BYTES("KEEPTTL")));
    if ((options->given & KEVY_SET_TIME) == 0)
        return kevy_tell(call, KEVY_ERRAND("set", key, value));
    struct kevy_bytes deadline = kevy_integer_text(digits, options->deadline_ms);

    return kevy_tell(call, KEVY_ERRAND("set", key, value, KEVY_BYTES("PXAT"), deadline));
}

static enum kevy_status store_all(struct kevy_call *call, struct pairs pairs,
                                  const struct kevy_set_options *options)
{
    size_t existing;

    if (options->given & KEVY_SET_CONDITIONS) {
        KEVY_TRY(count_existing(call, pairs, &existing));
        if (existing != (options->given & KEVY_SET_XX ? pairs.count : 0))
            return kevy_reply_int(call->reply, 0);
    }
    for (size_t i = 0; i < pairs.count; i++)
        KEVY_TRY(store(call, pairs.words[2 * i], pairs.words[2 * i + 1], options));
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status cmd_msetnx(struct kevy_call *call)
{
    if (call->argc % 2 == 0)
        return KEVY_WRONG_ARITY;
    return store_all(call, (struct pairs){ call->argv + 1, call->argc / 2 },
                     &(struct kevy_set_options){ .given = KEVY_SET_NX });
}

static enum kevy_status cmd_msetex(struct kevy_call *call)
{
    unsigned accepted = KEVY_SET_NX | KEVY_SET_XX | KEVY_SET_KEEPTTL | KEVY_SET_TIME;
    struct kevy_set_options options;
    int64_t count;

    if (!kevy_parse_integer(call->argv[1], &count) || count < 1 || count > INT32_MAX)
        return KEVY_REFUSE(call, "ERR invalid numkeys value or out of range");
    struct pairs pairs = { call->argv + 2, (size_t)count };

    if (2 + 2 * pairs.count > call->argc)
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_set_options_parse(call, 2 + 2 * pairs.count, accepted, &options));
    return store_all(call, pairs, &options);
}

const struct kevy_command kevy_string_group_commands[] = {
    { .name = "msetnx",
      .run = cmd_msetnx,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = KEVY_EVERY_KEY(2, KEVY_KEY_OW | KEVY_KEY_INSERT),
      .syntax = "key value [key value ...]",
      .summary = "Stores several strings unless one of the keys exists." },
    { .name = "msetex",
      .run = cmd_msetex,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_BLIND,
      .keys = { .first = 1, .step = 2, .use = KEVY_KEY_OW | KEVY_KEY_UPDATE, .is_counted = true },
      .syntax = "numkeys key value [key value ...] [NX | XX] [EX seconds | PX milliseconds | "
                "EXAT unix-time-seconds | PXAT unix-time-milliseconds | KEEPTTL]",
      .summary = "Stores several strings with one deadline, all of them or none." },
    { 0 },
};
