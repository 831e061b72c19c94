#include "keyspace/replay.h"

#include "keyspace/hash.h"
#include "keyspace/string.h"
#include "keyspace/write.h"

static enum kevy_status replay_on_hash(struct kevy_key *key, enum kevy_effect_kind kind,
                                       struct kevy_reader payload, struct kevy_buffer *list)
{
    size_t changed;

    for (list->len = 0; kevy_reader_has_more(&payload);) {
        struct kevy_bytes blob = kevy_read_blob(&payload);

        kevy_buffer_put(list, &blob, sizeof blob);
    }
    size_t count = KEVY_ITEM_COUNT(list, struct kevy_bytes);

    if (list->failed)
        return KEVY_NO_MEMORY;
    if (payload.failed || count == 0 || (kind == KEVY_EFFECT_HASH_SET && count % 2 != 0))
        return KEVY_INVALID;
    if (kind == KEVY_EFFECT_HASH_SET)
        return kevy_hash_set(key, KEVY_ITEMS(list, struct kevy_bytes), count / 2, &changed);
    return kevy_hash_delete(key, KEVY_ITEMS(list, struct kevy_bytes), count, &changed);
}

static bool is_missing_or(const struct kevy_key *key, enum kevy_type type)
{
    return !kevy_key_exists(key) || kevy_key_type(key) == type;
}

static enum kevy_status replay_on_key(struct kevy_key *key, const struct kevy_effect *effect,
                                      struct kevy_buffer *scratch)
{
    struct kevy_reader payload = kevy_reader_of(effect->payload);
    struct kevy_reader after_number = payload;
    uint64_t number = kevy_read_varint(&after_number);

    switch (effect->kind) {
    case KEVY_EFFECT_DELETE:
        return kevy_key_delete(key);
    case KEVY_EFFECT_DEADLINE:
        return kevy_key_exists(key) ? kevy_key_set_deadline(key, (int64_t)number) : KEVY_INVALID;
    case KEVY_EFFECT_STRING_SET:
        return kevy_string_set(key, kevy_reader_rest(&after_number), (int64_t)number);
    case KEVY_EFFECT_STRING_WRITE:
        if (!is_missing_or(key, KEVY_TYPE_STRING))
            return KEVY_WRONG_TYPE;
        return kevy_string_write(key, number, kevy_reader_rest(&after_number));
    case KEVY_EFFECT_HASH_SET:
    case KEVY_EFFECT_HASH_DELETE:
        if (!is_missing_or(key, KEVY_TYPE_HASH))
            return KEVY_WRONG_TYPE;
        return replay_on_hash(key, effect->kind, payload, scratch);
    default:
        return KEVY_INVALID;
    }
}

enum kevy_status kevy_replay(struct kevy_db *db, const struct kevy_effect *effect,
                             struct kevy_buffer *scratch)
{
    struct kevy_key key;

    KEVY_TRY(kevy_key_open(db, effect->key, &key));
    enum kevy_status status = kevy_key_exists(&key) == (effect->before != KEVY_ABSENT)
                                  ? replay_on_key(&key, effect, scratch)
                                  : KEVY_INVALID;

    if (status == KEVY_OK || kevy_status_is_failure(status))
        return status;
    return kevy_store_fail(db->keyspace->values.pool.store.store,
                           "it does not match the log beside it", &db->keyspace->error);
}
