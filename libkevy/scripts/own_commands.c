#include "scripts/own_commands.h"

#include "base/clock.h"
#include "commands/access/needs.h"
#include "commands/arguments.h"
#include "commands/facts.h"
#include "keyspace/keyspace.h"
#include "protocol/answer.h"

static struct kevy_script_run *run_of(const struct kevy_call *call)
{
    return &((struct kevy_scripts *)call->host)->run;
}

/* PING [message], and ECHO message */
static enum kevy_status cmd_echo(struct kevy_call *call)
{
    if (call->argc > 2)
        return KEVY_WRONG_ARITY;
    return call->argc == 2 ? kevy_reply_bulk(call->reply, call->argv[1])
                           : kevy_reply_simple(call->reply, "PONG");
}

/* SELECT index, until the script ends */
static enum kevy_status cmd_select(struct kevy_call *call)
{
    KEVY_TRY(kevy_db_index_of(call, call->argv[1], &run_of(call)->db));
    return kevy_reply_ok(call->reply);
}

/* TIME, which stands still in a script, as the clock of deadlines does */
static enum kevy_status cmd_time(struct kevy_call *call)
{
    struct kevy_script_run *run = run_of(call);
    char digits[KEVY_INTEGER_TEXT_MAX];

    if (run->time_us == 0)
        run->time_us = kevy_clock_us(CLOCK_REALTIME);
    kevy_reply_array(call->reply, 2);
    kevy_reply_bulk(call->reply, kevy_integer_text(digits, run->time_us / 1000000));
    return kevy_reply_bulk(call->reply, kevy_integer_text(digits, run->time_us % 1000000));
}

/* The routers only count who listens. The message goes the way of keyspace notifications, and so
 * leaves after the commit. */
static enum kevy_status publish(struct kevy_call *call, enum kevy_event_message kind)
{
    struct kevy_script_host *host = ((struct kevy_scripts *)call->host)->host;
    struct kevy_event_list *events = &call->db->keyspace->notifier.events;
    struct kevy_event event = { kind, .name = call->argv[1], .key = call->argv[2] };
    struct kevy_bytes question[] = { call->argv[0], call->argv[1], KEVY_BYTES("") };
    uint64_t dropped_count = events->dropped_count;

    if (!host->has_subscribers(host))
        return kevy_reply_int(call->reply, 0);
    kevy_event_list_add(events, &event);
    if (events->dropped_count != dropped_count)
        return KEVY_REFUSE(call, "ERR the messages of this script are too large to publish");
    host->ask_router(host, run_of(call)->terms.router, KEVY_DESK_RUN,
                     &(struct kevy_request){ .argv = question, .argc = KEVY_COUNT_OF(question) },
                     call->reply);
    if (kevy_answer_is_error(kevy_buffer_bytes(call->reply->out)))
        kevy_reply_int(kevy_call_start_over(call), 0);
    return KEVY_OK;
}

/* PUBLISH channel message */
static enum kevy_status cmd_publish(struct kevy_call *call)
{
    return publish(call, KEVY_EVENT_MESSAGE);
}

/* SPUBLISH shardchannel message */
static enum kevy_status cmd_spublish(struct kevy_call *call)
{
    return publish(call, KEVY_EVENT_SHARD_MESSAGE);
}

/* WAIT numreplicas timeout. Nobody has heard of a script's writes before it ends. */
static enum kevy_status cmd_wait(struct kevy_call *call)
{
    int64_t number;

    for (size_t i = 1; i < call->argc; i++)
        KEVY_TRY(kevy_integer_of(call->argv[i], &number));
    return kevy_reply_int(call->reply, 0);
}

/* WAITAOF numlocal numreplicas timeout */
static enum kevy_status cmd_waitaof(struct kevy_call *call)
{
    kevy_reply_array(call->reply, 2);
    kevy_reply_int(call->reply, 0);
    return cmd_wait(call);
}

#define PUBLISHES \
    .arity = 3, .flags = KEVY_CMD_PUBSUB | KEVY_CMD_FAST, .permits = kevy_needs_first_channel

/* Access control must judge them as it does the router's. */
static const struct own_command {
    const char *group;
    struct kevy_command row;
} commands[] = {
    { "server", { "time", cmd_time, .arity = 1, .flags = KEVY_CMD_FAST } },
    { "pubsub", { "publish", cmd_publish, PUBLISHES } },
    { "pubsub", { "spublish", cmd_spublish, PUBLISHES } },
    { "connection",
      { "select", cmd_select, .arity = 2, .flags = KEVY_CMD_FAST,
        .permits = kevy_needs_named_dbs } },
    { "connection", { "ping", cmd_echo, .arity = -1, .flags = KEVY_CMD_FAST } },
    { "connection", { "echo", cmd_echo, .arity = 2, .flags = KEVY_CMD_FAST } },
    { "connection", { "wait", cmd_wait, .arity = 3, .flags = KEVY_CMD_BLOCKING } },
    { "connection", { "waitaof", cmd_waitaof, .arity = 4, .flags = KEVY_CMD_BLOCKING } },
};

_Static_assert(KEVY_COUNT_OF(commands) == KEVY_OWN_COMMANDS, "each has its entry");

void kevy_own_commands_open(struct kevy_scripts *scripts)
{
    for (size_t i = 0; i < KEVY_OWN_COMMANDS; i++) {
        struct kevy_registered *entry = &scripts->own_commands[i];

        *entry = (struct kevy_registered){ &commands[i].row, kevy_bytes_of(commands[i].row.name),
                                           commands[i].group, .of_host = true };
        entry->categories = kevy_categories_of(entry);
    }
}

/* Its calls are counted under the id that routers have for it. Zero is that of no client's command.
 */
static void identify(struct kevy_scripts *scripts, struct kevy_registered *entry)
{
    char memory[64];
    struct kevy_buffer out = kevy_buffer_over(memory, sizeof memory);

    scripts->host->ask_router(scripts->host, scripts->run.terms.router, KEVY_DESK_IDENTIFY,
                              &(struct kevy_request){ .argv = &entry->name, .argc = 1 },
                              &(struct kevy_reply){ .out = &out });
    struct kevy_bytes answer = kevy_buffer_bytes(&out);

    if (!out.failed && !kevy_answer_is_error(answer))
        entry->id = (uint16_t)kevy_answer_number(&answer);
    kevy_buffer_free(&out);
}

const struct kevy_registered *kevy_own_command_named(struct kevy_scripts *scripts,
                                                     struct kevy_bytes name)
{
    for (size_t i = 0; i < KEVY_OWN_COMMANDS; i++) {
        if (!kevy_bytes_is(name, commands[i].row.name))
            continue;
        if (scripts->own_commands[i].id == 0)
            identify(scripts, &scripts->own_commands[i]);
        return &scripts->own_commands[i];
    }
    return NULL;
}
