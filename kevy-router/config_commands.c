/* CONFIG, and TIME. */
#include "base/clock.h"
#include "base/number.h"
#include "commands/describe.h"
#include "config/config_command.h"
#include "kevy-router/commands.h"

/* CONFIG GET pattern [pattern ...] */
static enum kevy_status cmd_get(struct kevy_call *call)
{
    kevy_config_get(&call_router(call)->settings.values, call->argv + 2, call->argc - 2,
                    call->reply);
    return KEVY_OK;
}

static bool apply(struct kevy_settings *settings, void *context)
{
    struct kevy_call *call = context;

    return kevy_config_set(settings, call->argv + 2, call->argc - 2, call->reply);
}

/* CONFIG SET name value [name value ...] */
static enum kevy_status cmd_set(struct kevy_call *call)
{
    struct router *router = call_router(call);

    kevy_board_change(router->board, apply, call);
    router_refresh_settings(router);
    router_wake_shards(router);
    return KEVY_OK;
}

static void reply_digits(struct kevy_reply *reply, int64_t number)
{
    char digits[KEVY_INTEGER_TEXT_MAX];
    const char *end = kevy_write_integer(digits, number);

    kevy_reply_bulk(reply, (struct kevy_bytes){ digits, (size_t)(end - digits) });
}

/* TIME */
static enum kevy_status cmd_time(struct kevy_call *call)
{
    int64_t now_us = kevy_clock_us(CLOCK_REALTIME);

    kevy_reply_array(call->reply, 2);
    reply_digits(call->reply, now_us / 1000000);
    reply_digits(call->reply, now_us % 1000000);
    return KEVY_OK;
}

static const struct kevy_command subcommands[] = {
    { .name = "config|get",
      .run = cmd_get,
      .arity = -3,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS,
      .syntax = "pattern [pattern ...]",
      .summary = "Gives the settings whose names match." },
    { .name = "config|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { .name = "config|set",
      .run = cmd_set,
      .arity = -4,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS | KEVY_CMD_BARRIER,
      .syntax = "name value [name value ...]",
      .summary = "Changes settings until kevyd stops." },
    { 0 },
};

const struct kevy_command config_commands[] = {
    { .name = "config",
      .arity = -2,
      .subcommands = subcommands,
      .syntax = "",
      .summary = "Reads or changes settings." },
    { .name = "time",
      .run = cmd_time,
      .arity = 1,
      .flags = KEVY_CMD_FAST,
      .syntax = "",
      .summary = "Gives the server's clock in seconds and microseconds." },
    { 0 },
};
