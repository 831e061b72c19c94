#include "commands/describe.h"

#include "base/glob.h"
#include "commands/access/needs.h"
#include "commands/call.h"
#include "commands/excerpt.h"
#include "commands/facts.h"
#include "commands/find_keys.h"
#include "commands/request.h"

typedef void entry_writer(struct kevy_reply *reply, const struct kevy_registered *entry);

/* The next command that is no subcommand, or NULL. */
static const struct kevy_registered *after_family(const struct kevy_registry *registry,
                                                  const struct kevy_registered *entry)
{
    return kevy_registry_at(registry, entry->id + 1 + kevy_subcommand_count(entry->command));
}

static size_t family_count(const struct kevy_registry *registry)
{
    const struct kevy_registered *entry =
        kevy_registry_at(registry, kevy_registry_first_public(registry));
    size_t count = 0;

    for (; entry != NULL; entry = after_family(registry, entry))
        count++;
    return count;
}

static enum kevy_status reply_families(struct kevy_call *call, entry_writer *write)
{
    const struct kevy_registered *entry =
        kevy_registry_at(call->registry, kevy_registry_first_public(call->registry));

    for (; entry != NULL; entry = after_family(call->registry, entry))
        write(call->reply, entry);
    return KEVY_OK;
}

static enum kevy_status cmd_command(struct kevy_call *call)
{
    kevy_reply_array(call->reply, family_count(call->registry));
    return reply_families(call, kevy_reply_command_info);
}

static enum kevy_status cmd_count(struct kevy_call *call)
{
    return kevy_reply_int(call->reply, (int64_t)family_count(call->registry));
}

static enum kevy_status cmd_info(struct kevy_call *call)
{
    if (call->argc == 2)
        return cmd_command(call);
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        const struct kevy_registered *entry = kevy_registry_find(call->registry, call->argv[i]);

        if (entry != NULL)
            kevy_reply_command_info(call->reply, entry);
        else
            kevy_reply_null(call->reply);
    }
    return KEVY_OK;
}

static enum kevy_status cmd_docs(struct kevy_call *call)
{
    size_t known = 0;

    if (call->argc == 2) {
        kevy_reply_map(call->reply, family_count(call->registry));
        return reply_families(call, kevy_reply_command_docs);
    }
    for (size_t i = 2; i < call->argc; i++)
        known += kevy_registry_find(call->registry, call->argv[i]) != NULL;
    kevy_reply_map(call->reply, known);
    for (size_t i = 2; i < call->argc; i++) {
        const struct kevy_registered *entry = kevy_registry_find(call->registry, call->argv[i]);

        if (entry != NULL)
            kevy_reply_command_docs(call->reply, entry);
    }
    return KEVY_OK;
}

static bool has_valid_filter(const struct kevy_call *call)
{
    const struct kevy_bytes *argv = call->argv;

    return call->argc == 5 && kevy_bytes_is(argv[2], "FILTERBY") &&
           (kevy_bytes_is(argv[3], "PATTERN") || kevy_bytes_is(argv[3], "ACLCAT") ||
            kevy_bytes_is(argv[3], "MODULE"));
}

/* No command comes from a module. */
static bool passes_filter(const struct kevy_registered *entry, struct kevy_bytes kind,
                          struct kevy_bytes value)
{
    if (kevy_bytes_is(kind, "PATTERN"))
        return kevy_glob_match(value, kevy_bytes_of(entry->command->name), true);
    return kevy_bytes_is(kind, "ACLCAT") && kevy_command_in_category(entry, value);
}

static enum kevy_status cmd_list(struct kevy_call *call)
{
    const struct kevy_registered *entry;
    size_t mark = kevy_reply_mark(call->reply);
    size_t count = 0;

    if (call->argc > 2 && !has_valid_filter(call))
        return KEVY_SYNTAX;
    for (size_t id = kevy_registry_first_public(call->registry);
         (entry = kevy_registry_at(call->registry, id)) != NULL; id++) {
        if (call->argc == 2 || passes_filter(entry, call->argv[3], call->argv[4])) {
            kevy_reply_text(call->reply, entry->command->name);
            count++;
        }
    }
    return kevy_reply_array_at(call->reply, mark, count);
}

static void list_keys(struct kevy_reply *reply, const struct kevy_key_run *run,
                      const struct kevy_bytes *argv, bool with_use)
{
    for (size_t i = 0; i < run->count; i++) {
        if (with_use)
            kevy_reply_array(reply, 2);
        kevy_reply_bulk(reply, argv[run->first + i * run->step]);
        if (with_use)
            kevy_reply_key_use(reply, run->use);
    }
}

static enum kevy_status reply_keys_of_request(struct kevy_call *call, bool with_use)
{
    const struct kevy_bytes *argv = call->argv + 2;
    size_t argc = call->argc - 2;
    const struct kevy_registered *entry = kevy_registry_match(call->registry, argv, argc);

    if (entry == NULL)
        return KEVY_REFUSE(call, "ERR Invalid command specified");
    if (entry->command->keys.first == 0 && entry->command->find_keys == NULL)
        return KEVY_REFUSE(call, "ERR The command has no key arguments");
    if (!kevy_command_takes(entry->command, argc))
        return KEVY_REFUSE(call, "ERR Invalid number of arguments specified for command");
    struct kevy_found_keys found = kevy_find_keys(entry->command, argv, argc);

    if (found.runs[0].count + found.runs[1].count == 0 &&
        (entry->command->flags & KEVY_CMD_SCRIPT) == 0)
        return KEVY_REFUSE(call, "ERR Invalid arguments specified for command");
    found.runs[0].use =
        kevy_narrow_key_use(&(struct kevy_request){ entry, argv, .argc = argc }, found.runs[0].use);
    kevy_reply_array(call->reply, found.runs[0].count + found.runs[1].count);
    list_keys(call->reply, &found.runs[0], argv, with_use);
    list_keys(call->reply, &found.runs[1], argv, with_use);
    return KEVY_OK;
}

static enum kevy_status cmd_getkeys(struct kevy_call *call)
{
    return reply_keys_of_request(call, false);
}

static enum kevy_status cmd_getkeysandflags(struct kevy_call *call)
{
    return reply_keys_of_request(call, true);
}

/* A simple string: the name in capitals, and then any arguments. */
static void reply_usage(struct kevy_buffer *out, const char *name, const char *arguments)
{
    kevy_buffer_append(out, KEVY_BYTES("+"));
    for (; *name != '\0'; name++)
        kevy_buffer_printf(out, "%c", kevy_ascii_upper((uint8_t)*name));
    if (arguments != NULL && arguments[0] != '\0')
        kevy_buffer_printf(out, " %s", arguments);
    kevy_buffer_append(out, KEVY_BYTES("\r\n"));
}

enum kevy_status kevy_command_help(struct kevy_call *call)
{
    struct kevy_bytes name = { call->command->name, strcspn(call->command->name, "|") };
    const struct kevy_registered *parent = kevy_registry_find(call->registry, name);
    size_t count = kevy_subcommand_count(parent->command);
    struct kevy_buffer *out = call->reply->out;

    kevy_reply_array(call->reply, 1 + 2 * count);
    reply_usage(out, parent->command->name,
                "<subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
    for (size_t i = 1; i <= count; i++) {
        const struct kevy_command *child = parent[i].command;

        reply_usage(out, kevy_command_own_name(child), child->syntax);
        kevy_buffer_printf(out, "+    %s\r\n", child->summary);
    }
    return KEVY_OK;
}

static const struct kevy_command subcommands[] = {
    { .name = "command|count", .run = cmd_count, .arity = 2, .summary = "Counts the commands." },
    { .name = "command|list",
      .run = cmd_list,
      .arity = -2,
      .syntax = "[FILTERBY <MODULE module-name | ACLCAT category | PATTERN pattern>]",
      .summary = "Names the commands and subcommands." },
    { .name = "command|info",
      .run = cmd_info,
      .arity = -2,
      .syntax = "[command-name ...]",
      .summary = "Gives the arity, flags and key positions of some commands, or of all." },
    { .name = "command|docs",
      .run = cmd_docs,
      .arity = -2,
      .syntax = "[command-name ...]",
      .summary = "Gives the summary and arguments of some commands, or of all." },
    { .name = "command|getkeys",
      .run = cmd_getkeys,
      .arity = -3,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "command [arg ...]",
      .summary = "Tells which arguments of a request are keys." },
    { .name = "command|getkeysandflags",
      .run = cmd_getkeysandflags,
      .arity = -3,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "command [arg ...]",
      .summary = "Tells which arguments of a request are keys, and what it may do to them." },
    { .name = "command|help",
      .run = kevy_command_help,
      .arity = 2,
      .summary = "Lists these subcommands." },
    { 0 },
};

const struct kevy_command kevy_describe_commands[] = {
    { .name = "command",
      .run = cmd_command,
      .arity = -1,
      .subcommands = subcommands,
      .summary = "Gives the arity, flags and key positions of every command." },
    { 0 },
};
