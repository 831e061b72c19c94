/* Running requests. */
#include "commands/apply.h"
#include "commands/call.h"
#include "commands/enforcement.h"
#include "engine/parts.h"

static size_t last_key_of(const struct kevy_request *request, const struct kevy_key_spec *keys)
{
    return keys->last < 0 ? request->argc + keys->last : (size_t)keys->last;
}

static const struct kevy_bytes *member_of(const struct kevy_request *request)
{
    int at = request->command->command->member_at;

    return at != 0 ? request->argv + (at < 0 ? (ptrdiff_t)request->argc + at : at) : NULL;
}

KEVY_HOT_LOOP void kevy_engine_prefetch(struct kevy_engine *engine, struct kevy_request *requests,
                                        size_t count)
{
    struct kevy_hints *hints = &engine->hints;

    hints->count = 0;
    for (struct kevy_request *request = requests; request < requests + count; request++) {
        struct kevy_key_spec keys = request->command->command->keys;
        const struct kevy_db *db = &engine->keyspace.dbs[request->db];
        size_t last = last_key_of(request, &keys);

        request->hint = &hints->items[hints->count];
        for (size_t i = keys.first; i - 1 < last && hints->count < KEVY_HINTS_MAX; i += keys.step)
            kevy_hints_add(hints, db, request->argv[i], member_of(request));
    }
    kevy_hints_finish(hints);
}

/* It would be wasted on small values, so it goes by the request before. */
KEVY_HOT_LOOP static void look_ahead(struct kevy_engine *engine, const struct kevy_request *request)
{
    engine->keyspace.values.pool.has_searched_map = false;
    if (request->hint != NULL && request->command->command->member_at != 0)
        kevy_hint_fetch_members(request->hint);
}

enum kevy_status kevy_engine_run(struct kevy_engine *engine, const struct kevy_request *request,
                                 struct kevy_buffer *out)
{
    struct kevy_reply reply = { out, request->resp3 };

    engine->keyspace.sender = request->sender;
    kevy_engine_begin(engine, request->position, request->time_ms, request->shards);
    struct kevy_call call = kevy_engine_call(engine, &reply, request->db);

    call.command = request->command->command;
    call.argv = request->argv;
    call.argc = request->argc;
    call.pass = request->pass;
    /* A write cannot be refused once it has run, and replies with no more than it held. */
    out->limit = (call.command->flags & KEVY_CMD_WRITE) != 0 ? 0 : KEVY_MAX_REPLY_BYTES;
    if (engine->keyspace.values.pool.has_searched_map)
        look_ahead(engine, request);
    engine->keyspace.hint = request->hint;
    engine->keyspace.asker = request->asker;
    engine->keyspace.asker.is_reading = kevy_command_reads_keys(call.command);
    engine->keyspace.tier.only_borrows = request->is_no_touch;
    enum kevy_status status = kevy_needs_enforcing(&engine->catalog, &call, request)
                                  ? kevy_enforce(&call, request)
                                  : kevy_call_run_on_keys(&call, NULL);

    engine->keyspace.hint = NULL;
    if (engine->errands.tickets.len > 0)
        kevy_errands_forget(&engine->errands);
    return status;
}

/* The request may be among the saved ones, which a later start runs unless the log is past them. */
enum kevy_status kevy_engine_skip(struct kevy_engine *engine, const struct kevy_request *request)
{
    kevy_engine_begin(engine, request->position, request->time_ms, request->shards);
    if (engine->options.stage != NULL)
        kevy_stage_note_request(engine->options.stage);
    if (KEVY_SMALL || request->sender != KEVY_FROM_UPSTREAM)
        return KEVY_OK;
    return kevy_apply_miss(&engine->keyspace);
}

struct kevy_buffer *kevy_engine_called(struct kevy_engine *engine)
{
    if (!KEVY_SMALL && engine->feed != NULL)
        kevy_feed_take_called(engine->feed, &engine->keyspace.called);
    return &engine->keyspace.called;
}

struct kevy_buffer *kevy_engine_proposal(struct kevy_engine *engine)
{
    return &engine->catalog.advice.proposal;
}

struct kevy_event_list *kevy_engine_events(struct kevy_engine *engine)
{
    return &engine->keyspace.notifier.events;
}

struct kevy_exchange *kevy_engine_exchange(struct kevy_engine *engine)
{
    return &engine->catalog.exchange;
}

struct kevy_bytes kevy_engine_rules(const struct kevy_engine *engine)
{
    return kevy_buffer_bytes(&engine->catalog.constraints.rules);
}
