/* Repeats the effects of streams. */
#include "keyspace/stream_group.h"
#include "keyspace/stream_layout.h"

static enum kevy_status read_struct(struct kevy_replayed *effect, void *object, size_t size)
{
    struct kevy_bytes blob = kevy_read_blob(&effect->payload);

    if (blob.len != size)
        return KEVY_INVALID;
    memcpy(object, blob.data, size);
    return KEVY_OK;
}

/* Into the scratch buffer, where the items are aligned. */
static enum kevy_status read_items(struct kevy_replayed *effect, size_t item_size)
{
    struct kevy_bytes blob = kevy_read_blob(&effect->payload);

    effect->scratch->len = 0;
    kevy_buffer_append(effect->scratch, blob);
    if (effect->scratch->failed)
        return KEVY_NO_MEMORY;
    return blob.len > 0 && blob.len % item_size == 0 ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status replay_add(struct kevy_key *key, struct kevy_replayed *effect)
{
    struct kevy_stream_id id = kevy_read_id(&effect->payload);
    const struct kevy_bytes *pairs;
    size_t count;

    KEVY_TRY(kevy_replayed_list(effect, 2, &pairs, &count));
    if (!kevy_id_is_below(kevy_stream_history_of(key).last_id, id))
        return KEVY_INVALID;
    return kevy_stream_add(key, id, pairs, count / 2);
}

static enum kevy_status replay_trim(struct kevy_key *key, struct kevy_replayed *effect)
{
    struct kevy_stream_trim trim = { .kind = KEVY_TRIM_TO_LENGTH,
                                     .max_length = kevy_read_varint(&effect->payload) };
    uint64_t removed;

    return effect->payload.failed ? KEVY_INVALID : kevy_stream_trim(key, &trim, &removed);
}

/* Of entries, or of a group's pending entries. */
static enum kevy_status replay_removal(struct kevy_key *key, const struct kevy_party *group,
                                       struct kevy_replayed *effect)
{
    KEVY_TRY(read_items(effect, sizeof(struct kevy_stream_id)));
    const struct kevy_stream_id *ids = KEVY_ITEMS(effect->scratch, struct kevy_stream_id);
    size_t count = KEVY_ITEM_COUNT(effect->scratch, struct kevy_stream_id);
    size_t removed;

    if (group == NULL)
        return kevy_stream_delete(key, ids, count, &removed);
    return kevy_pending_acknowledge(key, group, ids, count, &removed);
}

static enum kevy_status replay_history(struct kevy_key *key, struct kevy_replayed *effect)
{
    struct kevy_stream_history history;
    struct kevy_stream_id newest_id;

    KEVY_TRY(read_struct(effect, &history, sizeof history));
    KEVY_TRY(kevy_stream_end_id(key, KEVY_NEWEST_FIRST, &newest_id));
    if (!kevy_key_exists(key) || kevy_id_is_below(history.last_id, newest_id))
        return KEVY_INVALID;
    return kevy_stream_set_history(key, history);
}

/* Finds the party that the payload names next, which must be missing exactly if `is_new`. */
static enum kevy_status read_party(const struct kevy_key *key, const struct kevy_party *group,
                                   struct kevy_replayed *effect, bool is_new,
                                   struct kevy_party *party_out)
{
    enum kevy_status status =
        kevy_party_find(key, group, kevy_read_blob(&effect->payload), party_out);

    if (kevy_status_is_failure(status))
        return status;
    return !effect->payload.failed && is_new == (status == KEVY_NOT_FOUND) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status replay_claim(struct kevy_key *key, const struct kevy_party *group,
                                     struct kevy_party *consumer, struct kevy_replayed *effect)
{
    struct kevy_claim claim = { .is_forced = true, .counting = KEVY_COUNT_GIVEN };
    struct kevy_claim_times times;

    KEVY_TRY(read_struct(effect, &times, sizeof times));
    KEVY_TRY(read_items(effect, sizeof(struct kevy_delivery)));
    size_t count = KEVY_ITEM_COUNT(effect->scratch, struct kevy_delivery);

    claim.delivered_ms = times.delivered_ms;
    consumer->times = times.of_consumer;
    return kevy_pending_claim(key, group, consumer, &claim,
                              KEVY_ITEMS(effect->scratch, struct kevy_delivery), &count);
}

static enum kevy_status replay_on_consumer(struct kevy_key *key, const struct kevy_party *group,
                                           struct kevy_replayed *effect)
{
    bool is_new = effect->kind == KEVY_EFFECT_CONSUMER_CREATE;
    struct kevy_party consumer;
    int64_t now_ms;

    KEVY_TRY(read_party(key, group, effect, is_new, &consumer));
    if (effect->kind == KEVY_EFFECT_PENDING_CLAIM)
        return replay_claim(key, group, &consumer, effect);
    if (!is_new)
        return kevy_consumer_delete(key, group, &consumer);
    KEVY_TRY(read_struct(effect, &now_ms, sizeof now_ms));
    return kevy_consumer_create(key, group, consumer.name, now_ms, &consumer);
}

static enum kevy_status replay_on_group(struct kevy_key *key, struct kevy_replayed *effect)
{
    bool is_new = effect->kind == KEVY_EFFECT_GROUP_CREATE;
    struct kevy_party group;

    KEVY_TRY(read_party(key, NULL, effect, is_new, &group));
    switch (effect->kind) {
    case KEVY_EFFECT_GROUP_CREATE:
    case KEVY_EFFECT_GROUP_SET:
    case KEVY_EFFECT_GROUP_ADVANCE:
        KEVY_TRY(read_struct(effect, &group.progress, sizeof group.progress));
        return is_new ? kevy_group_create(key, group.name, group.progress)
                      : kevy_group_set(key, &group);
    case KEVY_EFFECT_GROUP_DESTROY:
        return kevy_group_destroy(key, &group);
    case KEVY_EFFECT_PENDING_REMOVE:
        return replay_removal(key, &group, effect);
    default:
        return replay_on_consumer(key, &group, effect);
    }
}

enum kevy_status kevy_stream_replay(struct kevy_key *key, struct kevy_replayed *effect)
{
    switch (effect->kind) {
    case KEVY_EFFECT_STREAM_ADD:
        return replay_add(key, effect);
    case KEVY_EFFECT_STREAM_TRIM:
        return replay_trim(key, effect);
    case KEVY_EFFECT_STREAM_DELETE:
        return replay_removal(key, NULL, effect);
    case KEVY_EFFECT_STREAM_HISTORY:
        return replay_history(key, effect);
    default:
        return replay_on_group(key, effect);
    }
}
