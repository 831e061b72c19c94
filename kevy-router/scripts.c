#include "kevy-router/scripts.h"

#include <stdlib.h>

#include "base/hash.h"
#include "commands/arguments.h"
#include "commands/find_keys.h"
#include "kevy-router/busy.h"
#include "kevy-router/holds.h"
#include "kevy-router/memory.h"

/* A script whose lesson is pushed out by another's only has its setback again. */
enum { LESSON_SETS = 1024, LESSONS_PER_SET = 4 };

struct lesson {
    uint32_t identity;
    enum kevy_setback_kind kind; /* zero if there is none */
};

struct scripts {
    const struct kevy_registered *wrapper;
    struct kevy_script_terms terms;
    struct kevy_error write_refusal;
    struct kevy_buffer arguments;
    struct lesson lessons[LESSON_SETS][LESSONS_PER_SET]; /* the latest first */
};

bool scripts_open(struct router *router)
{
    router->scripts = calloc(1, sizeof *router->scripts);
    if (router->scripts == NULL)
        return false;
    router->scripts->wrapper = kevy_registry_find_any(router->registry, KEVY_BYTES(".script"));
    return true;
}

void scripts_learn(struct router *router, const struct kevy_setback *setback)
{
    struct lesson *set = router->scripts->lessons[setback->identity % LESSON_SETS];

    if (!kevy_setback_needs_leader(setback->kind))
        return;
    memmove(set + 1, set, (LESSONS_PER_SET - 1) * sizeof *set);
    set[0] = (struct lesson){ setback->identity, setback->kind };
}

static enum kevy_setback_kind lesson_of(const struct scripts *scripts, uint32_t identity)
{
    const struct lesson *set = scripts->lessons[identity % LESSON_SETS];

    for (size_t i = 0; i < LESSONS_PER_SET; i++) {
        if (set[i].identity == identity)
            return set[i].kind;
    }
    return 0;
}

/* For a request that any shard can run. */
static unsigned handy_shard(const struct connection *connection)
{
    uint64_t up = router_every_shard(connection->router) & ~connection->router->down_shards;

    if (connection->hold != NULL)
        return hold_leader(connection->hold);
    return up != 0 ? (unsigned)__builtin_ctzll(up) : 0;
}

/* The keys that a script makes up tend to have the hashtag of its first, if that has one. So it is
 * remembered apart for those requests. */
static uint32_t identity_of(const struct kevy_bytes *argv, struct kevy_key_run keys)
{
    bool has_tag =
        keys.count > 0 && memchr(argv[keys.first].data, '{', argv[keys.first].len) != NULL;

    return (uint32_t)kevy_xxh3(argv[1], has_tag);
}

/* Returns the shards that it needs, and the one that it should start on. */
static uint64_t place_run(struct connection *connection, const struct kevy_command *command,
                          unsigned *leader_out)
{
    struct router *router = connection->router;
    struct kevy_script_terms *terms = &router->scripts->terms;
    const struct kevy_bytes *argv = router->parsed.argv;
    struct kevy_key_run keys = kevy_find_keys(command, argv, router->parsed.argc).runs[0];
    uint64_t shards = 0;

    for (size_t i = keys.count; i > 0; i--) {
        *leader_out = kevy_shard_of_key(argv[keys.first + i - 1], router->shard_count);
        shards |= shard_bit(*leader_out);
    }
    terms->identity = identity_of(argv, keys);
    enum kevy_setback_kind lesson = lesson_of(router->scripts, terms->identity);

    if (lesson == 0 && shards == shard_bit(*leader_out) && !connection->transaction.is_open)
        terms->home = (uint8_t)*leader_out;
    return lesson == KEVY_SETBACK_ROAMS ? router_every_shard(router) : shards;
}

static bool runs_script(const struct kevy_command *command)
{
    return command->keys.first != 0;
}

bool scripts_seems_to_only_read(const struct router *router, const struct kevy_command *command)
{
    if ((command->flags & KEVY_CMD_SCRIPT) == 0 || !runs_script(command) ||
        !kevy_command_takes(command, router->parsed.argc))
        return false;
    struct kevy_bytes subject = router->parsed.argv[1];
    const char *line_end = memchr(subject.data, '\n', subject.len);

    if (script_verb_of(command) != KEVY_EVAL)
        return kevy_script_board_has_reader(&router->board->scripts, subject);
    return kevy_bytes_start_with(subject, KEVY_BYTES("#!")) && line_end != NULL &&
           memmem(subject.data, (size_t)(line_end - subject.data), "no-writes",
                  strlen("no-writes")) != NULL;
}

/* Where writes are refused a script may still read, so it is told instead. One that a pause has let
 * through is held to what it seemed. */
static unsigned flags_of(const struct connection *connection, const struct kevy_command *command)
{
    struct router *router = connection->router;
    struct kevy_error *refusal = &router->scripts->write_refusal;

    refusal->message[0] = '\0';
    if (!runs_script(command) || (command->flags & KEVY_CMD_READONLY) != 0)
        return command->flags;
    if (router->pause != KEVY_NO_PAUSE)
        kevy_error_format(refusal, "TRYAGAIN writes are paused; the command did not run");
    else if (!forward_refuses(connection, KEVY_CMD_WRITE, 0, refusal))
        return command->flags | KEVY_CMD_WRITE;
    return command->flags & ~KEVY_CMD_PAUSED_AS_WRITE;
}

static bool wrap(struct router *router, struct planned *planned)
{
    struct scripts *scripts = router->scripts;
    struct kevy_buffer *arguments = &scripts->arguments;
    struct kevy_bytes wrapper[KEVY_SCRIPT_WRAPPER_ARGUMENTS] = {
        scripts->wrapper->name,
        KEVY_BYTES_OF_STRUCT(scripts->terms),
        kevy_bytes_of(scripts->write_refusal.message),
    };

    arguments->failed = false;
    kevy_buffer_reuse(arguments);
    kevy_buffer_put(arguments, wrapper, sizeof wrapper);
    kevy_buffer_put(arguments, router->parsed.argv, router->parsed.argc * sizeof *wrapper);
    planned->command = scripts->wrapper;
    planned->argv = KEVY_ITEMS(arguments, struct kevy_bytes);
    planned->argc = KEVY_ITEM_COUNT(arguments, struct kevy_bytes);
    return !arguments->failed;
}

struct kevy_request scripts_unwrap(const struct router *router, struct kevy_request request)
{
    if (request.command != router->scripts->wrapper)
        return request;
    request.argv += KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    request.argc -= KEVY_SCRIPT_WRAPPER_ARGUMENTS;
    request.command = kevy_registry_match(router->registry, request.argv, request.argc);
    return request;
}

bool scripts_plan(struct connection *connection, const struct kevy_registered *found,
                  struct planned *planned_out)
{
    struct router *router = connection->router;
    struct kevy_script_terms *terms = &router->scripts->terms;
    const struct kevy_command *command = found->command;
    unsigned leader = handy_shard(connection);
    uint64_t shards = (command->flags & KEVY_CMD_WRITE) != 0 ? router_every_shard(router) : 0;

    *terms = (struct kevy_script_terms){ .serial = terms->serial + 1,
                                         .command_id = found->id,
                                         .verb = (uint8_t)script_verb_of(command),
                                         .home = KEVY_NO_HOME,
                                         .router = (uint8_t)router->index,
                                         .lacks_memory = memory_is_short(router) };
    if (runs_script(command))
        shards = place_run(connection, command, &leader);
    *planned_out = (struct planned){ .flags = flags_of(connection, command) };
    if (!wrap(router, planned_out))
        return false;
    forward_plan_whole(router, planned_out, leader, shards);
    return true;
}

/* No hold undoes a SCRIPT FLUSH, so a second try would find the scripts before it gone. */
enum wait scripts_forward(struct connection *connection, const struct kevy_registered *found)
{
    const struct kevy_command *command = found->command;
    enum kevy_script_verb verb = script_verb_of(command);
    enum wait wait = WAIT_NONE;
    struct planned planned;

    if (verb == KEVY_SCRIPT_FLUSH && connection->hold != NULL)
        return WAIT_HOLD;
    if (verb == KEVY_FUNCTION_STATS && busy_answer_stats(connection))
        return WAIT_NONE;
    if (memory_is_awaited(connection->router) && (command->flags & KEVY_CMD_READONLY) == 0)
        return WAIT_MEMORY;
    if (scripts_plan(connection, found, &planned))
        forward_planned(connection, &planned, &wait);
    else
        queue_local_error(connection, FORWARD_NO_MEMORY);
    return wait;
}
