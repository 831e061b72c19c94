/* Running requests. */
#include "commands/call.h"
#include "engine/parts.h"

/* About as many misses as the cache can have under way and still hold when they are needed. */
enum { PREFETCHES_MAX = 96 };

void kevy_engine_prefetch(struct kevy_engine *engine, const struct kevy_request *requests,
                          size_t count)
{
    struct kevy_prefetch prefetches[PREFETCHES_MAX];
    size_t started = 0;

    for (const struct kevy_request *request = requests; request < requests + count; request++) {
        const struct kevy_key_spec *keys = &request->command->command->keys;
        size_t last = keys->last < 0 ? request->argc + keys->last : (size_t)keys->last;

        for (size_t i = keys->first; i != 0 && i <= last && started < PREFETCHES_MAX;
             i += keys->step)
            prefetches[started++] =
                kevy_prefetch_slot(&engine->keyspace.dbs[request->db], request->argv[i]);
    }
    for (size_t i = 0; i < started; i++)
        kevy_prefetch_entry(prefetches[i]);
}

enum kevy_status kevy_engine_run(struct kevy_engine *engine, const struct kevy_request *request,
                                 struct kevy_buffer *out)
{
    struct kevy_reply reply = { out, request->resp3 };
    struct kevy_call call = {
        .command = request->command->command,
        .argv = request->argv,
        .argc = request->argc,
        .reply = &reply,
        .random_state = &engine->random_state,
        .db = &engine->keyspace.dbs[request->db],
        .now_ms = request->time_ms,
        .shard_count = engine->options.shard_count,
    };

    kevy_engine_begin(engine, request->position, request->time_ms, request->shards);
    KEVY_TRY(kevy_call_run(&call));
    return engine->options.stage != NULL && engine->options.stage->bytes.failed ? KEVY_NO_MEMORY
                                                                                : KEVY_OK;
}

void kevy_engine_skip(struct kevy_engine *engine, const struct kevy_request *request)
{
    kevy_engine_begin(engine, request->position, request->time_ms, request->shards);
}
