/* BITFIELD: a list of steps on integers inside a string. */
#include "keyspace/bitfield.h"
#include "commands/access/needs.h"

#include "commands/groups.h"
#include "commands/strings/bit_offset.h"

struct program {
    struct kevy_buffer steps;
    enum kevy_overflow overflow; /* for the steps that follow */
    bool writes;
};

static enum kevy_status parse_overflow(struct kevy_call *call, struct kevy_bytes word,
                                       enum kevy_overflow *overflow_out)
{
    if (kevy_bytes_is(word, "WRAP"))
        *overflow_out = KEVY_OVERFLOW_WRAP;
    else if (kevy_bytes_is(word, "SAT"))
        *overflow_out = KEVY_OVERFLOW_SATURATE;
    else if (kevy_bytes_is(word, "FAIL"))
        *overflow_out = KEVY_OVERFLOW_FAIL;
    else
        return KEVY_REFUSE(call, "ERR Invalid OVERFLOW type specified");
    return KEVY_OK;
}

static bool starts_with(struct kevy_bytes word, char letter)
{
    return word.len > 0 && word.data[0] == letter;
}

/* Such as "i16" and "#3", for the fourth field of that width. */
static enum kevy_status parse_field(struct kevy_call *call, struct kevy_bytes type,
                                    struct kevy_bytes offset, struct kevy_bitfield_step *step)
{
    int64_t width;

    step->is_signed = starts_with(type, 'i');
    if (!(step->is_signed || starts_with(type, 'u')) ||
        !kevy_parse_integer(kevy_bytes_after(type, 1), &width) || width < 1 ||
        width > 63 + step->is_signed)
        return KEVY_REFUSE(call, "ERR Invalid bitfield type. Use something like i16 u8. "
                                 "Note that u64 is not supported but i64 is.");
    step->width = (unsigned)width;
    if (starts_with(offset, '#'))
        return kevy_bit_offset_of(call, kevy_bytes_after(offset, 1), step->width, &step->offset);
    return kevy_bit_offset_of(call, offset, 1, &step->offset);
}

/* Reads the step at `*at`, and moves that past it. */
static enum kevy_status parse_step(struct kevy_call *call, size_t *at, struct program *program)
{
    const struct kevy_bytes *words = call->argv + *at;
    struct kevy_bitfield_step step = { .action = KEVY_BITFIELD_GET, .overflow = program->overflow };

    if (kevy_bytes_is(words[0], "SET"))
        step.action = KEVY_BITFIELD_SET;
    else if (kevy_bytes_is(words[0], "INCRBY"))
        step.action = KEVY_BITFIELD_ADD;
    else if (!kevy_bytes_is(words[0], "GET"))
        return KEVY_SYNTAX;
    *at += step.action == KEVY_BITFIELD_GET ? 3 : 4;
    if (*at > call->argc)
        return KEVY_SYNTAX;
    KEVY_TRY(parse_field(call, words[1], words[2], &step));
    if (step.action != KEVY_BITFIELD_GET) {
        KEVY_TRY(kevy_integer_of(words[3], &step.operand));
        program->writes = true;
    }
    kevy_buffer_put(&program->steps, &step, sizeof step);
    return program->steps.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status parse_program(struct kevy_call *call, struct program *program)
{
    for (size_t at = 2; at < call->argc;) {
        if (kevy_bytes_is(call->argv[at], "OVERFLOW") && at + 1 < call->argc) {
            KEVY_TRY(parse_overflow(call, call->argv[at + 1], &program->overflow));
            at += 2;
        } else {
            KEVY_TRY(parse_step(call, &at, program));
        }
    }
    if (program->writes && (call->command->flags & KEVY_CMD_READONLY) != 0)
        return KEVY_REFUSE(call, "ERR BITFIELD_RO only supports the GET subcommand");
    return KEVY_OK;
}

static enum kevy_status run_program(struct kevy_call *call, struct program *program)
{
    struct kevy_bitfield_step *steps = KEVY_ITEMS(&program->steps, struct kevy_bitfield_step);
    size_t count = KEVY_ITEM_COUNT(&program->steps, struct kevy_bitfield_step);
    struct kevy_key key;

    if (!program->writes)
        kevy_name_event(call->db, KEVY_EVENT_MISS);
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STRING, &key));
    KEVY_TRY(kevy_bitfield_run(&key, steps, count));
    kevy_reply_array(call->reply, count);
    for (size_t i = 0; i < count; i++) {
        if (steps[i].has_failed)
            kevy_reply_null(call->reply);
        else
            kevy_reply_int(call->reply, steps[i].result);
    }
    return KEVY_OK;
}

static enum kevy_status cmd_bitfield(struct kevy_call *call)
{
    struct kevy_bitfield_step memory[32];
    struct program program = { .steps = kevy_buffer_over((char *)memory, sizeof memory) };
    enum kevy_status status = parse_program(call, &program);

    if (status == KEVY_OK)
        status = run_program(call, &program);
    kevy_buffer_free(&program.steps);
    return status;
}

const struct kevy_command kevy_bitfield_commands[] = {
    { .name = "bitfield",
      .run = cmd_bitfield,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .permits = kevy_needs_of_bitfield,
      .event = "setbit",
      .syntax = "key [<GET encoding offset | SET encoding offset value | "
                "INCRBY encoding offset increment | OVERFLOW <WRAP | SAT | FAIL>> ...]",
      .summary = "Reads, sets and adds to integers of any width inside a string." },
    { .name = "bitfield_ro",
      .run = cmd_bitfield,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [GET encoding offset [GET encoding offset ...]]",
      .summary = "Reads integers of any width inside a string." },
    { 0 },
};
