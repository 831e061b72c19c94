#include "commands/streams/stream_reading.h"

struct source {
    const struct kevy_reading *reading;
    struct kevy_key key;
    struct kevy_party group;
    struct kevy_stream_id after;
};

static bool is_sign(struct kevy_bytes text, char sign)
{
    return text.len == 1 && text.data[0] == sign;
}

static enum kevy_status start_alone(struct kevy_call *call, struct source *source,
                                    struct kevy_bytes id_text)
{
    if (is_sign(id_text, '>'))
        return KEVY_REFUSE(call, "ERR The > ID can be specified only when calling XREADGROUP using "
                                 "the GROUP <group> <consumer> option.");
    if (!is_sign(id_text, '$') && !is_sign(id_text, '+'))
        return kevy_id_of(call, id_text, &source->after);
    source->after = kevy_stream_history_of(&source->key).last_id;
    if (is_sign(id_text, '+') && !kevy_id_equal(source->after, KEVY_ID_ZERO))
        source->after = kevy_id_before(source->after);
    return KEVY_OK;
}

static enum kevy_status start_in_group(struct kevy_call *call, struct source *source,
                                       struct kevy_bytes id_text)
{
    struct kevy_bytes group_name = source->reading->names[0];
    enum kevy_status status = kevy_party_find(&source->key, NULL, group_name, &source->group);

    if (status == KEVY_NOT_FOUND)
        return KEVY_REFUSE(call,
                           "NOGROUP No such key '%.*s' or consumer group '%.*s' in XREADGROUP with "
                           "GROUP option",
                           KEVY_QUOTED(source->key.name), KEVY_QUOTED(group_name));
    KEVY_TRY(status);
    if (is_sign(id_text, '$') || is_sign(id_text, '+'))
        return KEVY_REFUSE(call,
                           "ERR The %c ID is meaningless in the context of XREADGROUP: you want to "
                           "read the history of this consumer by specifying a proper ID, or use "
                           "the > ID to get new messages. The %c ID would just return an empty "
                           "result set.",
                           id_text.data[0], id_text.data[0]);
    source->after = KEVY_ID_MAX;
    return is_sign(id_text, '>') ? KEVY_OK : kevy_id_of(call, id_text, &source->after);
}

static enum kevy_status open_source(struct kevy_call *call, const struct kevy_reading *reading,
                                    struct kevy_bytes key_name, struct kevy_bytes id_text,
                                    struct source *source_out)
{
    source_out->reading = reading;
    KEVY_TRY(kevy_key_open_as(call->db, key_name, KEVY_TYPE_STREAM, &source_out->key));
    return reading->names != NULL ? start_in_group(call, source_out, id_text)
                                  : start_alone(call, source_out, id_text);
}

enum kevy_status kevy_reading_start(struct kevy_call *call, const struct kevy_reading *reading,
                                    struct kevy_bytes key_name, struct kevy_bytes id_text,
                                    struct kevy_stream_id *after_out)
{
    struct source source;

    KEVY_TRY(open_source(call, reading, key_name, id_text, &source));
    *after_out = source.after;
    return KEVY_OK;
}

enum kevy_status kevy_reply_stream_count(struct kevy_reply *reply, size_t count)
{
    return reply->resp3 ? kevy_reply_map(reply, count) : kevy_reply_array(reply, count);
}

/* All that comes before the array of entries. */
static void start_reply(struct kevy_reply *reply, const struct source *source)
{
    kevy_reply_stream_count(reply, 1);
    if (!reply->resp3)
        kevy_reply_array(reply, 2);
    kevy_reply_bulk(reply, source->key.name);
}

static enum kevy_status walk_after(const struct source *source, struct kevy_stream_id after,
                                   struct kevy_stream_walk *walk_out)
{
    KEVY_TRY(kevy_stream_walk(&source->key, kevy_ids_above(after), KEVY_OLDEST_FIRST, walk_out));
    walk_out->span.left = kevy_min(walk_out->span.left, source->reading->limit);
    return KEVY_OK;
}

static enum kevy_status serve_alone(const struct kevy_call *call, const struct source *source)
{
    struct kevy_stream_walk walk;

    KEVY_TRY(walk_after(source, source->after, &walk));
    if (walk.span.left == 0)
        return KEVY_NOT_FOUND;
    start_reply(call->reply, source);
    return kevy_reply_entries(call->reply, &walk);
}

static enum kevy_status enter(const struct kevy_call *call, struct source *source,
                              struct kevy_party *consumer_out)
{
    return kevy_consumer_enter(&source->key, &source->group, source->reading->names[1],
                               call->now_ms, consumer_out);
}

static enum kevy_status reply_and_list(struct kevy_reply *reply, struct kevy_stream_walk *walk,
                                       struct kevy_id_lists *lists)
{
    struct kevy_stream_entry entry;

    kevy_reply_array(reply, walk->span.left);
    while (walk->span.left > 0) {
        KEVY_TRY(kevy_stream_next(walk, &entry));
        kevy_reply_entry(reply, entry);
        kevy_list_delivery(lists, (struct kevy_delivery){ entry.id, 1 });
    }
    return lists->deliveries.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status deliver(const struct kevy_call *call, struct source *source,
                                struct kevy_party *consumer, struct kevy_id_lists *lists)
{
    struct kevy_claim claim = { .now_ms = call->now_ms,
                                .delivered_ms = call->now_ms,
                                .is_forced = true,
                                .is_activity = true,
                                .counting = KEVY_COUNT_GIVEN };

    KEVY_TRY(kevy_progress_pass(&source->key, &source->group.progress,
                                KEVY_ITEMS(&lists->deliveries, struct kevy_delivery),
                                KEVY_ITEM_COUNT(&lists->deliveries, struct kevy_delivery)));
    KEVY_TRY(kevy_group_advance(&source->key, &source->group));
    if (source->reading->needs_no_ack)
        return KEVY_OK;
    return kevy_claim_listed(&source->key, &source->group, consumer, &claim, lists);
}

static enum kevy_status serve_news(struct kevy_call *call, struct kevy_id_lists *lists,
                                   void *context)
{
    struct source *source = context;
    struct kevy_party consumer;
    struct kevy_stream_walk walk;

    KEVY_TRY(enter(call, source, &consumer));
    KEVY_TRY(walk_after(source, source->group.progress.last_id, &walk));
    if (walk.span.left == 0)
        return KEVY_NOT_FOUND;
    start_reply(call->reply, source);
    KEVY_TRY(reply_and_list(call->reply, &walk, lists));
    return deliver(call, source, &consumer, lists);
}

/* An entry that the stream has lost is shown without fields, and not delivered again. */
static enum kevy_status reply_again(struct kevy_reply *reply, const struct source *source,
                                    struct kevy_stream_id id, struct kevy_id_lists *lists)
{
    struct kevy_stream_entry entry;
    enum kevy_status status = kevy_stream_get(&source->key, id, &entry);

    if (status == KEVY_NOT_FOUND) {
        kevy_reply_array(reply, 2);
        kevy_reply_id(reply, id);
        return kevy_reply_null_array(reply);
    }
    KEVY_TRY(status);
    kevy_list_delivery(lists, (struct kevy_delivery){ .id = id });
    return kevy_reply_entry(reply, entry);
}

static enum kevy_status serve_history(struct kevy_call *call, struct kevy_id_lists *lists,
                                      void *context)
{
    struct kevy_claim claim = { .now_ms = call->now_ms, .delivered_ms = call->now_ms };
    struct source *source = context;
    struct kevy_party consumer;
    struct kevy_pending_walk walk;
    struct kevy_pending pending;

    KEVY_TRY(enter(call, source, &consumer));
    KEVY_TRY(kevy_pending_walk(&source->key, &consumer, kevy_ids_above(source->after),
                               KEVY_OLDEST_FIRST, &walk));
    walk.span.left = kevy_min(walk.span.left, source->reading->limit);
    start_reply(call->reply, source);
    kevy_reply_array(call->reply, walk.span.left);
    while (walk.span.left > 0) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        KEVY_TRY(reply_again(call->reply, source, pending.id, lists));
    }
    return kevy_claim_listed(&source->key, &source->group, &consumer, &claim, lists);
}

enum kevy_status kevy_reading_serve(struct kevy_call *call, const struct kevy_reading *reading,
                                    struct kevy_bytes key_name, struct kevy_bytes id_text)
{
    struct source source;

    KEVY_TRY(open_source(call, reading, key_name, id_text, &source));
    if (reading->names == NULL)
        return serve_alone(call, &source);
    return kevy_with_id_lists(
        call, kevy_id_equal(source.after, KEVY_ID_MAX) ? serve_news : serve_history, &source);
}
