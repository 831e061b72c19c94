/* XACK and XPENDING. */
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

struct inquiry {
    struct kevy_key key;
    struct kevy_party group;
    int64_t min_idle_ms;
    struct kevy_id_range range;
    int64_t limit;
    const struct kevy_bytes *consumer_name; /* NULL for any */
};

static enum kevy_status acknowledge(struct kevy_call *call, struct kevy_id_lists *lists, void *key)
{
    struct kevy_party group;
    size_t removed;
    enum kevy_status status = kevy_party_find(key, NULL, call->argv[2], &group);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_int(call->reply, 0) : status;
    KEVY_TRY(kevy_list_ids(call, 3, &lists->ids));
    KEVY_TRY(kevy_acknowledge_listed(key, &group, lists, &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_xack(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    return kevy_with_id_lists(call, acknowledge, &key);
}

static enum kevy_status reply_id_at(struct kevy_reply *reply, struct kevy_pending_walk walk,
                                    uint64_t index)
{
    struct kevy_tree_cursor *cursor = &walk.span.cursor;
    struct kevy_pending pending;

    if (walk.span.left == 0)
        return kevy_reply_null(reply);
    if (index > 0)
        KEVY_TRY(kevy_tree_go_to(cursor->pool, cursor->tree, cursor->rank + index, cursor));
    KEVY_TRY(kevy_pending_next(&walk, &pending));
    return kevy_reply_id(reply, pending.id);
}

static void reply_holder(struct kevy_reply *reply, struct kevy_bytes name, uint64_t count)
{
    char text[KEVY_INTEGER_TEXT_MAX];
    size_t len = (size_t)(kevy_write_unsigned(text, count) - text);

    kevy_reply_array(reply, 2);
    kevy_reply_bulk(reply, name);
    kevy_reply_bulk(reply, (struct kevy_bytes){ text, len });
}

/* The consumers among whom the group's `unlisted` entries are shared. */
static enum kevy_status reply_holders(struct kevy_reply *reply, const struct inquiry *inquiry,
                                      uint64_t unlisted)
{
    size_t mark = kevy_reply_mark(reply);
    size_t holder_count = 0;
    struct kevy_party consumer;
    uint64_t held;

    for (uint64_t i = 0; unlisted > 0; i++, unlisted -= held) {
        KEVY_TRY(kevy_party_at(&inquiry->key, &inquiry->group, i, &consumer));
        KEVY_TRY(kevy_pending_count(&inquiry->key, &consumer, &held));
        holder_count += held > 0;
        if (held > 0)
            reply_holder(reply, consumer.name, held);
    }
    return kevy_reply_array_at(reply, mark, holder_count);
}

static enum kevy_status reply_summary(struct kevy_reply *reply, const struct inquiry *inquiry)
{
    struct kevy_pending_walk walk;

    KEVY_TRY(
        kevy_pending_walk(&inquiry->key, &inquiry->group, KEVY_ALL_IDS, KEVY_OLDEST_FIRST, &walk));
    uint64_t count = walk.span.left;

    kevy_reply_array(reply, 4);
    kevy_reply_int(reply, (int64_t)count);
    KEVY_TRY(reply_id_at(reply, walk, 0));
    KEVY_TRY(reply_id_at(reply, walk, count - 1));
    return count > 0 ? reply_holders(reply, inquiry, count) : kevy_reply_null_array(reply);
}

/* `consumer` is the last one that was looked up. */
static enum kevy_status reply_pending(const struct kevy_call *call, const struct inquiry *inquiry,
                                      const struct kevy_pending *pending,
                                      struct kevy_party *consumer)
{
    int64_t idle_ms = call->now_ms - pending->delivered_ms;

    if (consumer->serial != pending->consumer_serial)
        KEVY_TRY(kevy_party_by_serial(&inquiry->key, &inquiry->group, pending->consumer_serial,
                                      consumer));
    kevy_reply_array(call->reply, 4);
    kevy_reply_id(call->reply, pending->id);
    kevy_reply_bulk(call->reply, consumer->name);
    kevy_reply_int(call->reply, idle_ms > 0 ? idle_ms : 0);
    return kevy_reply_int(call->reply, (int64_t)pending->delivery_count);
}

static enum kevy_status reply_list(const struct kevy_call *call, const struct inquiry *inquiry,
                                   const struct kevy_party *party)
{
    size_t mark = kevy_reply_mark(call->reply);
    struct kevy_party consumer = { 0 };
    struct kevy_pending_walk walk;
    struct kevy_pending pending;
    int64_t count = 0;

    KEVY_TRY(kevy_pending_walk(&inquiry->key, party, inquiry->range, KEVY_OLDEST_FIRST, &walk));
    while (walk.span.left > 0 && count < inquiry->limit) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        if (!kevy_pending_is_idle(&pending, inquiry->min_idle_ms, call->now_ms))
            continue;
        KEVY_TRY(reply_pending(call, inquiry, &pending, &consumer));
        count++;
    }
    return kevy_reply_array_at(call->reply, mark, (size_t)count);
}

/* Valkey lets a few words after the consumer pass. */
static enum kevy_status read_inquiry(struct kevy_call *call, struct inquiry *inquiry)
{
    const struct kevy_bytes *words = call->argv + 3;
    const struct kevy_bytes *end = call->argv + call->argc;

    if (end - words < 3 || end - words > 6)
        return KEVY_SYNTAX;
    if (kevy_bytes_is(words[0], "IDLE")) {
        KEVY_TRY(kevy_integer_of(words[1], &inquiry->min_idle_ms));
        words += 2;
    }
    if (end - words < 3)
        return KEVY_SYNTAX;
    inquiry->consumer_name = end - words > 3 ? words + 3 : NULL;
    KEVY_TRY(kevy_integer_of(words[2], &inquiry->limit));
    return kevy_id_range_of(call, words[0], words[1], &inquiry->range);
}

static enum kevy_status cmd_xpending(struct kevy_call *call)
{
    struct inquiry inquiry = { 0 };
    struct kevy_party consumer;

    if (call->argc > 3)
        KEVY_TRY(read_inquiry(call, &inquiry));
    KEVY_TRY(kevy_open_group(call, &inquiry.key, &inquiry.group));
    if (call->argc == 3)
        return reply_summary(call->reply, &inquiry);
    if (inquiry.consumer_name == NULL)
        return reply_list(call, &inquiry, &inquiry.group);
    enum kevy_status status =
        kevy_party_find(&inquiry.key, &inquiry.group, *inquiry.consumer_name, &consumer);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_array(call->reply, 0) : status;
    return reply_list(call, &inquiry, &consumer);
}

const struct kevy_command kevy_stream_pending_commands[] = {
    { .name = "xack",
      .run = cmd_xack,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = KEVY_EVENT_MISS,
      .syntax = "key group id [id ...]",
      .summary = "Acknowledges entries, so that they are no longer pending in a group." },
    { .name = "xpending",
      .run = cmd_xpending,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key group [[IDLE min-idle-time] start end count [consumer]]",
      .summary = "Sums up or lists the entries that a group has yet to acknowledge." },
    { 0 },
};
