#include "kevy-shardd/notices.h"

#include "kevy-shardd/draft.h"
#include "keyspace/trail.h"

#define EVENT_NOTICE_BYTES (32 * KEVY_KIB)

static void sort_out_called(struct shard *shard, struct kevy_buffer *called)
{
    for (size_t i = 0; i < KEVY_ITEM_COUNT(called, uint64_t); i++) {
        uint64_t id = KEVY_ITEMS(called, uint64_t)[i];

        kevy_buffer_put(&shard->called[id >> KEVY_MARK_ROUTER_SHIFT], &id, sizeof id);
    }
    shard_check(shard, called->failed ? KEVY_NO_MEMORY : KEVY_OK);
    kevy_buffer_reuse(called);
}

void notices_push_one(struct shard *shard, unsigned router, enum kevy_notice kind,
                      struct kevy_bytes content)
{
    struct draft notice;

    draft_begin(&notice, &shard->replies[router]);
    kevy_put_varint(&notice.out, kind);
    kevy_buffer_append(&notice.out, content);
    shard_check(shard, notice.out.failed ? KEVY_NO_MEMORY : KEVY_OK);
    draft_push(&notice, KEVY_NOTICE_POSITION);
}

static void push_called(struct shard *shard, unsigned router)
{
    struct kevy_buffer *called = &shard->called[router];

    if (called->len == 0 || !shm_ring_has_room(&shard->replies[router]))
        return;
    shard_check(shard, called->failed ? KEVY_NO_MEMORY : KEVY_OK);
    notices_push_one(shard, router, KEVY_NOTICE_CALLED, kevy_buffer_bytes(called));
    kevy_buffer_reuse(called);
}

static void count_dropped(struct shard *shard, struct kevy_event_list *events)
{
    shard->figures->dropped_events += events->dropped_count;
    events->dropped_count = 0;
}

/* Events leave half of the ring to replies, since a full one would stop the shard. But so that they
 * cannot starve, one notice may always be on its way. */
static bool has_room_for_events(struct shm_ring *replies, const struct backlog *backlog)
{
    uint64_t released = replies->cursors->released;

    return shm_ring_has_room(replies) &&
           (replies->cursor - released <= SHM_RING_BYTES / 2 || released >= backlog->ring_cursor);
}

static struct kevy_bytes take_some_events(struct backlog *backlog)
{
    struct kevy_bytes unsent =
        kevy_bytes_after(kevy_buffer_bytes(&backlog->events.bytes), backlog->sent_bytes);
    struct kevy_reader rest = kevy_reader_of(unsent);
    struct kevy_event event;

    while ((size_t)(rest.at - unsent.data) < EVENT_NOTICE_BYTES && kevy_event_next(&rest, &event))
        continue;
    unsent.len = (size_t)(rest.at - unsent.data);
    backlog->sent_bytes += unsent.len;
    return unsent;
}

/* Only once it is half of them, so that a long backlog is not moved again and again. */
static void forget_sent(struct backlog *backlog)
{
    struct kevy_buffer *bytes = &backlog->events.bytes;

    if (backlog->sent_bytes * 2 < bytes->len)
        return;
    if (backlog->sent_bytes == bytes->len)
        kevy_buffer_reuse(bytes);
    else
        kevy_buffer_drop(bytes, backlog->sent_bytes);
    backlog->sent_bytes = 0;
}

/* Only the reader's own router need hear of a read. */
static bool is_on_trail_of(const struct kevy_event *event, unsigned router)
{
    return event->channels != KEVY_TRAIL_READ ||
           kevy_trail_number(event) >> KEVY_MARK_ROUTER_SHIFT == router;
}

static void send_backlog(struct shard *shard, unsigned router)
{
    struct shm_ring *replies = &shard->replies[router];
    struct backlog *backlog = &shard->backlogs[router];

    if (backlog->has_lost_trail && has_room_for_events(replies, backlog)) {
        notices_push_one(shard, router, KEVY_NOTICE_TRAIL_LOST, KEVY_BYTES(""));
        backlog->has_lost_trail = false;
    }
    while (backlog->events.bytes.len > 0 && has_room_for_events(replies, backlog)) {
        notices_push_one(shard, router, KEVY_NOTICE_EVENTS, take_some_events(backlog));
        backlog->ring_cursor = replies->cursor;
        forget_sent(backlog);
    }
}

static void push_events(struct shard *shard, unsigned router, const struct kevy_event_list *fresh)
{
    struct kevy_reader rest = kevy_reader_of(kevy_buffer_bytes(&fresh->bytes));
    struct backlog *backlog = &shard->backlogs[router];
    bool has_subscribers = shard->board->routers[router].pubsub.subscriptions != 0;
    bool has_trackers = shard->board->tracking_routers >> router & 1;
    struct kevy_event event;

    if (!has_subscribers && !has_trackers) {
        backlog->has_lost_trail = false;
        backlog->sent_bytes = backlog->events.bytes.len;
        forget_sent(backlog);
        return;
    }
    while (kevy_event_next(&rest, &event)) {
        if (kevy_event_is_of_trail(&event) ? has_trackers && is_on_trail_of(&event, router)
                                           : has_subscribers)
            kevy_event_list_add(&backlog->events, &event);
    }
    backlog->has_lost_trail |=
        has_trackers && fresh->dropped_count + backlog->events.dropped_count > 0;
    count_dropped(shard, &backlog->events);
    send_backlog(shard, router);
}

static bool is_waiting(const struct backlog *backlog)
{
    return backlog->events.bytes.len > 0 || backlog->has_lost_trail;
}

void notices_pass_proposal(struct shard *shard, unsigned router)
{
    struct kevy_buffer *proposal = kevy_engine_proposal(shard->engine);

    if (proposal->len == 0)
        return;
    kevy_buffer_free(&shard->proposals[router]);
    shard->proposals[router] = *proposal;
    *proposal = (struct kevy_buffer){ 0 };
}

static void push_proposal(struct shard *shard, unsigned router)
{
    struct kevy_buffer *proposal = &shard->proposals[router];

    if (proposal->len == 0)
        return;
    if (shm_ring_has_room(&shard->replies[router]))
        notices_push_one(shard, router, KEVY_NOTICE_PROPOSAL, kevy_buffer_bytes(proposal));
    kevy_buffer_free(proposal);
}

void notices_push(struct shard *shard)
{
    struct kevy_event_list *fresh = kevy_engine_events(shard->engine);

    sort_out_called(shard, kevy_engine_called(shard->engine));
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        push_proposal(shard, router);
        push_called(shard, router);
        if (fresh->bytes.len + fresh->dropped_count > 0 || is_waiting(&shard->backlogs[router]))
            push_events(shard, router, fresh);
    }
    count_dropped(shard, fresh);
    kevy_buffer_reuse(&fresh->bytes);
}

bool notices_are_waiting(const struct shard *shard)
{
    for (unsigned router = 0; router < shard->hub.layout.router_count; router++) {
        if (is_waiting(&shard->backlogs[router]))
            return true;
    }
    return false;
}
