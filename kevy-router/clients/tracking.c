#include "kevy-router/clients/tracking.h"

#include <stdlib.h>

#include "base/ordering.h"
#include "kevy-router/access.h"

enum { KEYS_PER_SLICE = 1024 };

struct change {
    struct kevy_bytes key;
    unsigned db;
    uint64_t writer;
};

bool tracking_open(struct router *router)
{
    router->tracking = calloc(1, sizeof *router->tracking);
    if (router->tracking == NULL)
        return false;
    TAILQ_INIT(&router->tracking->trackers);
    return tracked_keys_open(&router->tracking->keys, router);
}

void tracking_invalidate_all(struct router *router)
{
    struct tracker *tracker;

    tracked_keys_forget_all(&router->tracking->keys);
    TAILQ_FOREACH(tracker, &router->tracking->trackers, link) {
        tracker_invalidate_all(tracker);
        router->has_worked = true;
    }
}

static bool is_own_change(const struct tracker *tracker, uint64_t writer)
{
    return tracker->options.skips_own_changes && tracker->connection->asker_id == writer;
}

static void invalidate(struct router *router, struct tracked_key *key, uint64_t writer)
{
    char memory[KEVY_KIB];
    struct kevy_buffer bulk = kevy_buffer_over(memory, sizeof memory);

    kevy_reply_bulk(&(struct kevy_reply){ .out = &bulk }, key->name);
    for (size_t i = 0; i < key->reader_count; i++) {
        const struct connection *reader = seat_of_asker(router, key->readers[i]);
        struct tracker *tracker = reader != NULL ? reader->tracker : NULL;

        if (tracker != NULL && !tracker->options.is_broadcast && !is_own_change(tracker, writer))
            tracker_invalidate(tracker, &bulk, 1);
    }
    kevy_buffer_free(&bulk);
    tracked_keys_remove(&router->tracking->keys, key);
}

/* Returns whether there were too many. */
static bool evict_one(struct router *router)
{
    uint64_t limit = (uint64_t)router->settings.values.tracked_keys_max;

    if (limit == 0 || router->figures->tracking.keys <= limit)
        return false;
    invalidate(router, tracked_keys_oldest(&router->tracking->keys), 0);
    return true;
}

void tracking_trim(struct router *router)
{
    for (size_t i = 0; i < KEYS_PER_SLICE; i++) {
        if (!tracked_keys_free_one(&router->tracking->keys) && !evict_one(router))
            return;
        router->has_worked = true;
    }
}

static void follow_read(struct router *router, struct kevy_bytes name, uint64_t reader)
{
    const struct connection *connection = seat_of_asker(router, reader);

    if (connection == NULL || connection->tracker == NULL)
        return;
    if (tracked_keys_add(&router->tracking->keys, name, reader))
        evict_one(router);
    else
        tracker_invalidate_all(connection->tracker);
}

static void follow_change(struct router *router, struct change change)
{
    struct tracking *tracking = router->tracking;
    struct tracked_key *key = tracked_keys_find(&tracking->keys, change.key);

    if (key != NULL)
        invalidate(router, key, change.writer);
    if (tracking->broadcast_count > 0)
        kevy_buffer_put(&tracking->changes, &change, sizeof change);
}

/* The first shard to tell of a flush is enough: any read before it has its place among the replies.
 */
void tracking_follow(struct router *router, const struct kevy_event *event)
{
    uint64_t number = kevy_trail_number(event);

    if (event->channels == KEVY_TRAIL_READ) {
        follow_read(router, event->key, number);
    } else if (event->channels == KEVY_TRAIL_CHANGE) {
        follow_change(router, (struct change){ event->key, event->db, number });
    } else if (number > router->tracking->flush_position) {
        router->tracking->flush_position = number;
        tracking_invalidate_all(router);
    }
}

static const struct change *first_from(const struct kevy_buffer *changes, struct kevy_bytes prefix)
{
    const struct change *first = KEVY_ITEMS(changes, struct change);

    for (size_t count = KEVY_ITEM_COUNT(changes, struct change); count > 0;) {
        size_t half = count / 2;
        bool is_below = kevy_bytes_compare(first[half].key, prefix) < 0;

        first += is_below ? half + 1 : 0;
        count = is_below ? count - half - 1 : half;
    }
    return first;
}

static void broadcast_prefix(struct tracker *tracker, const struct kevy_buffer *changes,
                             struct kevy_bytes prefix)
{
    const struct change *end =
        KEVY_ITEMS(changes, struct change) + KEVY_ITEM_COUNT(changes, struct change);
    const struct change *last = NULL;
    struct kevy_buffer bulks = { 0 };
    size_t count = 0;

    for (const struct change *change = first_from(changes, prefix);
         change < end && kevy_bytes_start_with(change->key, prefix); change++) {
        if (is_own_change(tracker, change->writer) ||
            !access_may_read(tracker->connection, change->db, change->key) ||
            (last != NULL && kevy_bytes_equal(last->key, change->key)))
            continue;
        kevy_reply_bulk(&(struct kevy_reply){ .out = &bulks }, change->key);
        last = change;
        count++;
    }
    if (count > 0)
        tracker_invalidate(tracker, &bulks, count);
    kevy_buffer_free(&bulks);
}

void tracking_broadcast(struct router *router)
{
    struct kevy_buffer *changes = &router->tracking->changes;
    struct tracker *tracker;

    if (changes->failed) {
        kevy_buffer_free(changes);
        tracking_invalidate_all(router);
    }
    if (changes->len == 0)
        return;
    qsort(changes->data, KEVY_ITEM_COUNT(changes, struct change), sizeof(struct change),
          kevy_bytes_order);
    TAILQ_FOREACH(tracker, &router->tracking->trackers, link) {
        for (size_t i = 0; i < tracker_prefix_count(tracker); i++)
            broadcast_prefix(tracker, changes, tracker_prefix_at(tracker, i));
    }
    kevy_buffer_reuse(changes);
}
