/* ACL: its table, and the subcommands that change no user. */
#include "base/clock.h"
#include "base/limits.h"
#include "commands/access/rules_text.h"
#include "commands/arguments.h"
#include "commands/describe.h"
#include "commands/excerpt.h"
#include "commands/facts.h"
#include "config/name.h"
#include "kevy-router/access.h"
#include "kevy-router/commands.h"
#include "kevy-router/user_changes.h"

enum { DEFAULT_LOG_COUNT = 10, DEFAULT_PASSWORD_BITS = 256 };

static const struct users *users_of(const struct kevy_call *call)
{
    return &call_router(call)->access.users;
}

static enum kevy_status check_one_argument_at_most(struct kevy_call *call)
{
    if (call->argc <= 3)
        return KEVY_OK;
    return refuse_arguments(call, "ACL");
}

/* ACL WHOAMI */
static enum kevy_status cmd_whoami(struct kevy_call *call)
{
    return kevy_reply_bulk(call->reply, connection_user_name(call_connection(call)));
}

/* ACL USERS */
static enum kevy_status cmd_users(struct kevy_call *call)
{
    kevy_reply_array(call->reply, users_count(users_of(call)));
    for (size_t i = 0; i < users_count(users_of(call)); i++)
        kevy_reply_bulk(call->reply, users_at(users_of(call), i)->name);
    return KEVY_OK;
}

/* ACL LIST */
static enum kevy_status cmd_list(struct kevy_call *call)
{
    struct kevy_buffer line = { 0 };

    kevy_reply_array(call->reply, users_count(users_of(call)));
    for (size_t i = 0; i < users_count(users_of(call)); i++) {
        user_put_text(users_at(users_of(call), i), &line);
        kevy_reply_bulk_and_free(call->reply, &line);
    }
    return KEVY_OK;
}

static void reply_subjects(struct kevy_reply *reply, const struct kevy_selector *selector)
{
    static const char *const names[KEVY_SUBJECTS] = { "commands", "keys", "channels", "databases" };
    struct kevy_buffer text = { 0 };

    for (size_t subject = 0; subject < KEVY_SUBJECTS; subject++) {
        kevy_reply_text(reply, names[subject]);
        kevy_selector_put_subject(selector, subject, &text);
        kevy_reply_bulk_and_free(reply, &text);
    }
}

static void reply_login(struct kevy_reply *reply, const struct user *user)
{
    const char *flags[3];
    size_t flag_count = user_flag_words(user, flags);

    kevy_reply_text(reply, "flags");
    kevy_reply_set(reply, flag_count);
    for (size_t i = 0; i < flag_count; i++)
        kevy_reply_text(reply, flags[i]);
    kevy_reply_text(reply, "passwords");
    kevy_reply_array(reply, user->passwords.len / PASSWORD_HASH_LEN);
    for (size_t at = 0; at < user->passwords.len; at += PASSWORD_HASH_LEN)
        kevy_reply_bulk(reply, (struct kevy_bytes){ user->passwords.data + at, PASSWORD_HASH_LEN });
}

static enum kevy_status reply_rules(struct kevy_reply *reply, struct kevy_bytes selectors)
{
    struct kevy_selector selector;
    size_t count = 0;

    kevy_selector_next(&selectors, &selector);
    reply_subjects(reply, &selector);
    kevy_reply_text(reply, "selectors");
    size_t mark = kevy_reply_mark(reply);

    for (; kevy_selector_next(&selectors, &selector); count++) {
        kevy_reply_map(reply, KEVY_SUBJECTS);
        reply_subjects(reply, &selector);
    }
    return kevy_reply_array_at(reply, mark, count);
}

/* ACL GETUSER username */
static enum kevy_status cmd_getuser(struct kevy_call *call)
{
    const struct user *user = users_find(users_of(call), call->argv[2]);

    if (user == NULL)
        return kevy_reply_null(call->reply);
    kevy_reply_map(call->reply, 3 + KEVY_SUBJECTS);
    reply_login(call->reply, user);
    return reply_rules(call->reply, user->rules);
}

static enum kevy_status list_category(struct kevy_call *call)
{
    const struct kevy_registered *entry;
    size_t count = 0;

    if (kevy_category_find(call->argv[2]) < 0)
        return KEVY_REFUSE(call, "ERR Unknown category '%.*s'", KEVY_SHOWN(call->argv[2]));
    for (size_t id = kevy_registry_first_public(call->registry);
         (entry = kevy_registry_at(call->registry, id)) != NULL; id++) {
        if (kevy_command_in_category(entry, call->argv[2])) {
            kevy_reply_bulk(call->reply, entry->name);
            count++;
        }
    }
    return kevy_reply_array_at(call->reply, call->reply_start, count);
}

/* ACL CAT [category] */
static enum kevy_status cmd_cat(struct kevy_call *call)
{
    size_t count = 0;

    KEVY_TRY(check_one_argument_at_most(call));
    if (call->argc == 3)
        return list_category(call);
    for (; kevy_category_name(count) != NULL; count++)
        kevy_reply_text(call->reply, kevy_category_name(count));
    return kevy_reply_array_at(call->reply, call->reply_start, count);
}

/* ACL DRYRUN username command [arg ...] */
static enum kevy_status cmd_dryrun(struct kevy_call *call)
{
    const struct user *user = users_find(users_of(call), call->argv[2]);
    struct kevy_request request = { .argv = call->argv + 3,
                                    .argc = call->argc - 3,
                                    .db = call_connection(call)->db };
    struct kevy_denial denial;

    if (user == NULL)
        return KEVY_REFUSE(call, "ERR User '%.*s' not found", KEVY_SHOWN(call->argv[2]));
    request.command = kevy_registry_match(call->registry, request.argv, request.argc);
    if (request.command == NULL)
        return KEVY_REFUSE(call, "ERR Command '%.*s' not found", KEVY_SHOWN(request.argv[0]));
    if (!kevy_command_takes(request.command->command, request.argc))
        return kevy_reply_wrong_arity(call->reply, request.command->command);
    if (kevy_rules_allow(user->rules, &request, &denial))
        return kevy_reply_ok(call->reply);
    return kevy_reply_text(call->reply, kevy_denial_words(&denial, user->name, true).message);
}

/* ACL GENPASS [bits] */
static enum kevy_status cmd_genpass(struct kevy_call *call)
{
    int64_t bits = DEFAULT_PASSWORD_BITS;
    char digits[KEVY_MAX_PASSWORD_BITS / 4];

    KEVY_TRY(check_one_argument_at_most(call));
    if (call->argc == 3)
        KEVY_TRY(kevy_integer_of(call->argv[2], &bits));
    if (bits <= 0 || bits > KEVY_MAX_PASSWORD_BITS)
        return KEVY_REFUSE(call,
                           "ERR ACL GENPASS argument must be the number of bits for the output "
                           "password, a positive number up to %d",
                           KEVY_MAX_PASSWORD_BITS);
    size_t count = (size_t)(bits + 3) / 4;

    if (!password_generate(digits, count))
        return KEVY_REFUSE(call, "ERR the system has no random bytes to give");
    return kevy_reply_bulk(call->reply, (struct kevy_bytes){ digits, count });
}

/* ACL LOG [count | RESET] */
static enum kevy_status cmd_log(struct kevy_call *call)
{
    struct kevy_denials *denials = &call_router(call)->board->denials;
    int64_t count = DEFAULT_LOG_COUNT;

    KEVY_TRY(check_one_argument_at_most(call));
    if (call->argc == 3 && kevy_bytes_is(call->argv[2], "RESET")) {
        kevy_denials_clear(denials);
        return kevy_reply_ok(call->reply);
    }
    if (call->argc == 3)
        KEVY_TRY(kevy_integer_of(call->argv[2], &count));
    kevy_denials_reply(denials, count > 0 ? (size_t)count : 0, kevy_unix_ms(), call->reply);
    return KEVY_OK;
}

#define ADMIN (KEVY_CMD_ADMIN | KEVY_CMD_DANGEROUS)

static const struct kevy_command subcommands[] = {
    { .name = "acl|cat",
      .run = cmd_cat,
      .arity = -2,
      .syntax = "[category]",
      .summary = "Lists the categories, or the commands in one." },
    { .name = "acl|deluser",
      .run = user_changes_delete,
      .arity = -3,
      .flags = ADMIN,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "username [username ...]",
      .summary = "Removes users, and closes their connections." },
    { .name = "acl|dryrun",
      .run = cmd_dryrun,
      .arity = -4,
      .flags = ADMIN,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "username command [arg ...]",
      .summary = "Says whether a user may send a request, without running it." },
    { .name = "acl|genpass",
      .run = cmd_genpass,
      .arity = -2,
      .syntax = "[bits]",
      .summary = "Makes up a random password, of 256 bits by default." },
    { .name = "acl|getuser",
      .run = cmd_getuser,
      .arity = 3,
      .flags = ADMIN,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "username",
      .summary = "Describes a user." },
    { .name = "acl|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { .name = "acl|list",
      .run = cmd_list,
      .arity = 2,
      .flags = ADMIN,
      .syntax = "",
      .summary = "Gives each user's rules, as the file has them." },
    { .name = "acl|load",
      .run = user_changes_load,
      .arity = 2,
      .flags = ADMIN | KEVY_CMD_BARRIER,
      .syntax = "",
      .summary = "Replaces all users with those in the file." },
    { .name = "acl|log",
      .run = cmd_log,
      .arity = -2,
      .flags = ADMIN | KEVY_CMD_BARRIER,
      .syntax = "[count | RESET]",
      .summary = "Lists the latest refusals, or forgets them." },
    { .name = "acl|save",
      .run = user_changes_save,
      .arity = 2,
      .flags = ADMIN,
      .syntax = "",
      .summary = "Writes the file of users, as every change does." },
    { .name = "acl|setuser",
      .run = user_changes_set,
      .arity = -3,
      .flags = ADMIN,
      .is_secret = kevy_secret_after_subcommand,
      .syntax = "username [rule [rule ...]]",
      .summary = "Makes a user, or applies more rules to one." },
    { .name = "acl|users",
      .run = cmd_users,
      .arity = 2,
      .flags = ADMIN,
      .syntax = "",
      .summary = "Names the users." },
    { .name = "acl|whoami",
      .run = cmd_whoami,
      .arity = 2,
      .syntax = "",
      .summary = "Names the connection's user." },
    { 0 },
};

const struct kevy_command acl_commands[] = {
    { .name = "acl",
      .arity = -2,
      .subcommands = subcommands,
      .syntax = "",
      .summary = "Manages users and what they may do." },
    { 0 },
};
