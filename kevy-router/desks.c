#include "kevy-router/desks.h"

#include "base/codec.h"
#include "commands/access/pass.h"
#include "commands/merge.h"
#include "commands/script.h"
#include "kevy-router/commands.h"
#include "kevy-router/pubsub.h"

/* They change nothing, and need nothing of a connection. */
static const char *const allowed_families[] = { "command", "info",   "lastsave",
                                                "publish", "pubsub", "spublish" };

struct question {
    enum kevy_desk_task task;
    unsigned db;
    struct kevy_bytes earlier_answer;
    struct kevy_bytes pass;
    const struct kevy_bytes *argv;
    size_t argc;
};

static bool is_allowed(struct kevy_bytes name)
{
    return kevy_keyword_bit(name, allowed_families, KEVY_COUNT_OF(allowed_families)) != 0;
}

/* NULL after a refusal. */
static const struct kevy_registered *
resolve(const struct router *router, const struct question *question, struct kevy_reply *reply)
{
    const struct kevy_registry *registry = router->registry;
    const struct kevy_registered *found =
        kevy_registry_match(registry, question->argv, question->argc);
    bool is_to_run = question->task == KEVY_DESK_RUN;

    if (is_to_run && found == NULL && kevy_registry_match(registry, question->argv, 1) != NULL)
        return kevy_registry_resolve(registry, question->argv, question->argc, reply);
    if (found == NULL)
        kevy_reply_error(reply, KEVY_SCRIPT_UNKNOWN);
    else if (question->task != KEVY_DESK_IDENTIFY &&
             !kevy_command_takes(found->command, question->argc))
        kevy_reply_error(reply, KEVY_SCRIPT_WRONG_ARITY);
    else if (is_to_run && !is_allowed(question->argv[0]))
        kevy_reply_error(reply, KEVY_SCRIPT_NOT_ALLOWED);
    else
        return found;
    if (is_to_run && found != NULL)
        router->tally->commands[found->id].rejected++;
    return NULL;
}

/* A script's message comes later, with its commit, so a PUBLISH only counts. */
static void run(struct router *router, const struct kevy_registered *found,
                const struct question *question, struct kevy_reply reply)
{
    struct connection stand_in = { .router = router, .fd = -1, .resp3 = reply.resp3 };
    bool is_sharded = strcmp(found->command->name, "spublish") == 0;

    if (is_sharded || strcmp(found->command->name, "publish") == 0) {
        kevy_reply_int(&reply, (int64_t)pubsub_count(router, question->argv[1], is_sharded));
        return;
    }
    run_handler(&stand_in, found->command, question->argv, question->argc, reply);
    router->tally->commands[found->id].calls += question->earlier_answer.len == 0;
}

/* Counts can only be added, so a pattern that several routers have counts for each. */
static void run_and_merge(struct router *router, const struct kevy_registered *found,
                          const struct question *question, struct kevy_reply reply)
{
    struct kevy_buffer own = { 0 };

    run(router, found, question, (struct kevy_reply){ &own, reply.resp3 });
    struct kevy_bytes parts[] = { question->earlier_answer, kevy_buffer_bytes(&own) };
    struct kevy_merge merge = { parts, KEVY_COUNT_OF(parts), .reply = &reply,
                                .random_state = &router->random_state };

    if (own.failed)
        reply.out->failed = true;
    else if (parts[0].data[0] == ':')
        kevy_merge_sum(&merge);
    else
        kevy_split_merge(found->command, &merge);
    kevy_buffer_free(&own);
}

static void judge(const struct kevy_registered *found, const struct question *question,
                  struct kevy_reply *reply)
{
    struct kevy_request request = { found, question->argv, question->argc, .db = question->db };
    struct kevy_call script = { .pass = question->pass.len > 0 ? question->pass.data : NULL };

    if (kevy_pass_allows(&script, &request))
        kevy_reply_ok(reply);
    else
        kevy_reply_bulk(reply, found->name);
}

/* Returns whether the other routers have to add to the reply. */
static bool answer(struct router *router, const struct question *question, struct kevy_reply reply)
{
    const struct kevy_registered *found = resolve(router, question, &reply);

    if (found == NULL)
        return false;
    if (question->task == KEVY_DESK_JUDGE)
        judge(found, question, &reply);
    else if (question->task == KEVY_DESK_IDENTIFY)
        kevy_reply_int(&reply, found->id);
    else if (question->earlier_answer.len > 0)
        run_and_merge(router, found, question, reply);
    else
        run(router, found, question, reply);
    return question->task == KEVY_DESK_RUN && (found->command->flags & KEVY_CMD_PUBSUB) != 0;
}

static bool read_question(const struct kevy_desk *desk, struct kevy_buffer *arguments,
                          struct question *question_out)
{
    struct kevy_reader words = kevy_reader_of(
        (struct kevy_bytes){ desk->question, kevy_min(desk->question_len, sizeof desk->question) });

    question_out->task = desk->task;
    question_out->db = desk->db;
    question_out->earlier_answer = kevy_read_blob(&words);
    question_out->pass = kevy_read_blob(&words);
    while (kevy_reader_has_more(&words)) {
        struct kevy_bytes word = kevy_read_blob(&words);

        kevy_buffer_put(arguments, &word, sizeof word);
    }
    question_out->argv = KEVY_ITEMS(arguments, struct kevy_bytes);
    question_out->argc = KEVY_ITEM_COUNT(arguments, struct kevy_bytes);
    return !arguments->failed && question_out->argc > 0;
}

static void serve(struct router *router, struct kevy_desk *desk)
{
    struct kevy_buffer out = kevy_buffer_over(desk->answer, sizeof desk->answer);
    struct kevy_buffer arguments = { 0 };
    struct question question;

    desk->is_partial = read_question(desk, &arguments, &question) &&
                       answer(router, &question, (struct kevy_reply){ &out, desk->resp3 });
    if (out.len == 0 || out.failed || !out.borrowed) {
        kevy_buffer_free(&out);
        out = kevy_buffer_over(desk->answer, sizeof desk->answer);
        kevy_reply_error(&(struct kevy_reply){ .out = &out }, KEVY_DESK_OVERFLOW);
    }
    desk->answer_len = out.len;
    kevy_buffer_free(&arguments);
}

/* The bit is cleared first, so that none is lost for the question after this one. */
KEVY_RARE void desks_answer(struct router *router)
{
    uint64_t askers = atomic_exchange(&router->board->scripts.askers[router->index], 0);

    if (router->desks == NULL)
        router->desks = kevy_script_board_map_desks(
            &router->board->scripts, router->hub.layout.router_count, router->shard_count);
    router->has_worked = true;
    for (unsigned shard = 0; router->desks != NULL && shard < router->shard_count; shard++) {
        struct kevy_desk *desk = &router->desks[router->index * router->shard_count + shard];

        if ((askers & shard_bit(shard)) == 0 || desk->answered == desk->asked)
            continue;
        serve(router, desk);
        desk->answered++;
        shm_bell_wake(&router->hub.control->shards[shard].process,
                      router->hub.layout.shard_bells[shard], SHM_ASLEEP);
    }
}

void desks_open(struct router *router)
{
    if (router->process->restarts > 0)
        router->board->scripts.askers[router->index] = UINT64_MAX;
}
