#include "kevy-shardd/shard.h"

#include <inttypes.h>
#include <unistd.h>

KEVY_RARE void shard_fail(struct shard *shard, enum kevy_status status, const char *reason)
{
    kevy_report(&shard->reporter, KEVY_ERROR, "%s", reason);
    kevy_error_set(&shard->figures->stop_reason, status, "%s", reason);
    _exit(status == KEVY_CORRUPT ? KEVY_EXIT_DAMAGED : KEVY_EXIT_FAILURE);
}

void shard_publish_counts(struct shard *shard)
{
    const struct kevy_engine_stats *engine = &shard->figures->engine;
    const struct kevy_shard_counts *offsets = &shard->count_offsets;

    shard->figures->counts = (struct kevy_shard_counts){
        .expired_keys = offsets->expired_keys + engine->expired_keys,
        .expired_fields = offsets->expired_fields + engine->expired_fields,
        .evicted_keys = offsets->evicted_keys + engine->evicted_keys,
        .hits = offsets->hits + engine->hits,
        .misses = offsets->misses + engine->misses,
        .freed_objects = offsets->freed_objects + engine->freed_objects,
    };
}

static void zero_counts(struct shard *shard)
{
    const struct kevy_engine_stats *engine = &shard->figures->engine;

    kevy_engine_stats(shard->engine, &shard->figures->engine);
    shard->count_offsets =
        (struct kevy_shard_counts){ -engine->expired_keys, -engine->expired_fields,
                                    -engine->evicted_keys, -engine->hits,
                                    -engine->misses,       -engine->freed_objects };
    shard_publish_counts(shard);
}

void shard_configure(struct shard *shard)
{
    const struct kevy_orders *orders = &shard->settings.values.orders;

    kevy_engine_configure(shard->engine, &shard->settings.values);
    meter_configure(shard);
    if (shard->meter.tally->resets != orders->stats_resets)
        zero_counts(shard);
    kevy_tally_follow(shard->meter.tally, orders->stats_resets);
    shard->is_paused = true; /* until the loop has looked */
}

KEVY_RARE static void skip(struct shard *shard, const struct kevy_request *request,
                           struct kevy_buffer *out)
{
    kevy_report(&shard->reporter, KEVY_ERROR,
                "skipping the %s at position %" PRIu64 ", which was running at two deaths in a row",
                request->command->command->name, request->position);
    shard_check(shard, kevy_engine_skip(shard->engine, request));
    kevy_reply_error(&(struct kevy_reply){ .out = out },
                     "ERR shard %u died twice while running this command, so it was skipped; %s",
                     shard->index,
                     request->shards != 0 ? "its parts on other shards ran" : "it did not run");
}

void shard_run(struct shard *shard, const struct kevy_request *request, struct kevy_buffer *out)
{
    atomic_store_explicit(&shard->shared->running, request->position, memory_order_relaxed);
    if (request->position == shard->skip_position)
        skip(shard, request, out);
    else
        shard_check(shard, kevy_engine_run(shard->engine, request, out));
    shard->position = request->position;
    shard->clock_ms = request->time_ms;
}

KEVY_RARE struct kevy_argument_room shard_argument_room(struct shard *shard, size_t count)
{
    size_t bytes = count * sizeof(struct kevy_bytes);

    /* One request with millions of arguments should not cost their memory for good. */
    if (shard->arguments.capacity > KEVY_MIB && bytes <= KEVY_MIB / 2)
        kevy_buffer_free(&shard->arguments);
    void *room = kevy_buffer_reserve(&shard->arguments, bytes);

    shard_check(shard, room != NULL ? KEVY_OK : KEVY_NO_MEMORY);
    return (struct kevy_argument_room){ room, count };
}
