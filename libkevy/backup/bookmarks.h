/* Finds a shard's bookmark among its stored items and logged effects. */
#ifndef KEVY_BACKUP_BOOKMARKS_H
#define KEVY_BACKUP_BOOKMARKS_H
#include "base/limits.h"
#include "keyspace/bookmark.h"
#include "storage/effect.h"

static inline bool kevy_is_bookmark(unsigned db, struct kevy_bytes key)
{
    return db == KEVY_SYSTEM_DB && kevy_bytes_equal(key, KEVY_BYTES(KEVY_BOOKMARK_KEY));
}

static inline struct kevy_bookmark kevy_bookmark_of(struct kevy_bytes value)
{
    struct kevy_bookmark bookmark = { 0 };

    memcpy(&bookmark, value.data, kevy_min(value.len, sizeof bookmark));
    return bookmark;
}

/* False unless the effect stores a bookmark. */
static inline bool kevy_bookmark_in_effect(const struct kevy_effect *effect,
                                           struct kevy_bytes *value_out)
{
    struct kevy_reader payload = kevy_reader_of(effect->payload);

    if (effect->kind != KEVY_EFFECT_STRING_SET || !kevy_is_bookmark(effect->db, effect->key))
        return false;
    kevy_read_varint(&payload); /* the deadline */
    *value_out = kevy_reader_rest(&payload);
    return true;
}
#endif
