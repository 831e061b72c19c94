#include "keyspace/db.h"

#include "keyspace/hash_parts.h"
#include "keyspace/keyspace.h"
#include "keyspace/load.h"
#include "keyspace/marks.h"
#include "keyspace/onlooker.h"
#include "keyspace/trail.h"

struct kevy_db *kevy_db_sibling(struct kevy_db *db, unsigned index)
{
    return &db->keyspace->dbs[index];
}

unsigned kevy_db_index(const struct kevy_db *db)
{
    return db->index;
}

struct kevy_asker *kevy_db_asker(const struct kevy_db *db)
{
    return &db->keyspace->asker;
}

uint64_t kevy_db_key_count(const struct kevy_db *db)
{
    return db->space->key_count;
}

static enum kevy_status show_to_onlooker(void *onlooker, uint64_t place, struct kevy_key *key)
{
    (void)place;
    KEVY_TRY(kevy_key_borrow(key));
    ((struct kevy_onlooker *)onlooker)->before_change(onlooker, key);
    return KEVY_OK;
}

/* Before a database is given other keys as a whole. */
static enum kevy_status take_leave(struct kevy_db *db)
{
    if (db->onlooker != NULL) {
        KEVY_TRY(kevy_db_scan_all(db, &(uint64_t){ 0 }, SIZE_MAX, show_to_onlooker, db->onlooker));
        db->onlooker->has_seen_all(db->onlooker, db);
    }
    return kevy_marks_note_all(db);
}

/* A shard without keys may still hold entries of a global index, which all must begin anew. */
static enum kevy_status empty(struct kevy_db *db)
{
    if (db->space->key_count == 0 && db->observer == NULL)
        return KEVY_OK;
    KEVY_TRY(take_leave(db));
    db->keyspace->change_count += db->space->key_count;
    return kevy_keyspace_empty_db(db);
}

/* Even if this shard had no keys: the feed's readers find a flush in every shard's stream. */
static enum kevy_status log_flush(const struct kevy_db *db, enum kevy_effect_kind kind)
{
    struct kevy_stage *stage = db->keyspace->stage;
    struct kevy_effect effect = { .kind = kind, .db = db->index };

    kevy_trail_note_flush(db);
    return stage == NULL || kevy_stage_add(stage, effect) != NULL ? KEVY_OK : KEVY_NO_MEMORY;
}

enum kevy_status kevy_db_flush(struct kevy_db *db)
{
    KEVY_TRY(empty(db));
    return log_flush(db, KEVY_EFFECT_FLUSH);
}

enum kevy_status kevy_db_flush_all(struct kevy_db *any)
{
    for (unsigned index = 0; index < KEVY_DATABASES; index++)
        KEVY_TRY(empty(kevy_db_sibling(any, index)));
    return log_flush(any, KEVY_EFFECT_FLUSH_ALL);
}

enum kevy_status kevy_db_swap(struct kevy_db *one, struct kevy_db *other)
{
    struct kevy_keyspace *keyspace = one->keyspace;
    struct kevy_effect effect = { .kind = KEVY_EFFECT_SWAP, .db = one->index, .payload.len = 1 };

    if (one == other)
        return KEVY_OK;
    KEVY_TRY(take_leave(one));
    KEVY_TRY(take_leave(other));
    kevy_keyspace_swap_dbs(one, other);
    kevy_trail_note_flush(one);
    keyspace->change_count++;
    if (keyspace->stage != NULL) {
        char *payload = kevy_stage_add(keyspace->stage, effect);

        if (payload == NULL)
            return KEVY_NO_MEMORY;
        kevy_write_varint(payload, other->index);
    }
    KEVY_TRY(kevy_marks_note_all(one));
    return kevy_marks_note_all(other);
}

enum kevy_status kevy_db_fail(struct kevy_db *db, const char *reason)
{
    return kevy_error_set(&db->keyspace->error, KEVY_IO, "%s", reason);
}

struct placed_entry {
    uint64_t place;
    struct kevy_entry *entry;
};

/* Up to `limit` slots and the rest of the last one's tag. Lowers `*end` to where it stopped. */
static size_t take_slots(const struct kevy_stretch *stretch, size_t limit,
                         struct placed_entry *taken, uint64_t *end)
{
    size_t count = 0;

    for (const uint64_t *slot = stretch->slot; slot < stretch->end; slot++) {
        uint64_t place = kevy_stretch_place(stretch, *slot);

        if (*slot == 0)
            continue;
        if (place >= *end || (count >= limit && place != taken[count - 1].place)) {
            *end = kevy_min(*end, place);
            break;
        }
        taken[count++] = (struct placed_entry){ place, kevy_slot_entry(*slot) };
        __builtin_prefetch(kevy_slot_entry(*slot));
    }
    return count;
}

/* A tag gives only a rough place, and another on a page of another depth. */
static void sort_by_exact_place(struct placed_entry *taken, size_t count, uint64_t seed)
{
    for (size_t i = 0; i < count; i++) {
        struct placed_entry placed = taken[i];
        size_t index = i;

        placed.place = kevy_place_of(kevy_xxh3(kevy_entry_key(placed.entry), seed));
        for (; index > 0 && taken[index - 1].place > placed.place; index--)
            taken[index] = taken[index - 1];
        taken[index] = placed;
    }
}

/* Adds the number of keys that it looked at to `*seen`. */
static enum kevy_status scan_page(struct kevy_db *db, uint64_t *cursor, size_t limit, size_t *seen,
                                  kevy_any_key_visitor *visit, void *context)
{
    struct placed_entry taken[KEVY_PAGE_ENTRIES_MAX];
    struct kevy_stretch stretch = kevy_table_stretch(&db->space->table, *cursor);
    uint64_t end = kevy_min(stretch.page_end, kevy_load_range_end(db->space, *cursor));
    size_t count = take_slots(&stretch, limit - *seen, taken, &end);

    sort_by_exact_place(taken, count, db->keyspace->seed);
    for (size_t i = 0; i < count; i++) {
        struct kevy_key key = { db, kevy_entry_key(taken[i].entry), taken[i].place << 16,
                                .entry = taken[i].entry };

        if (taken[i].place >= *cursor && taken[i].place < end)
            KEVY_TRY(visit(context, taken[i].place, &key));
    }
    *cursor = end;
    *seen += count;
    return KEVY_OK;
}

enum kevy_status kevy_db_scan_all(struct kevy_db *db, uint64_t *cursor, size_t limit,
                                  kevy_any_key_visitor *visit, void *context)
{
    size_t seen = 0;

    limit = kevy_max(limit, 1);
    *cursor = kevy_min(*cursor, KEVY_SCAN_END);
    /* A database that fits the limit is walked to the end, so that the cursor says so. */
    if (db->space->key_count <= limit)
        limit = SIZE_MAX;
    while (*cursor < KEVY_SCAN_END && seen < limit) {
        if (db->space->load != NULL)
            KEVY_TRY(kevy_load_place(db, *cursor));
        kevy_tier_give_back(db->keyspace);
        KEVY_TRY(scan_page(db, cursor, limit, &seen, visit, context));
    }
    return KEVY_OK;
}

struct live_scan {
    kevy_key_visitor *visit;
    void *context;
};

static enum kevy_status visit_if_live(void *context, uint64_t place, struct kevy_key *key)
{
    const struct live_scan *scan = context;
    int64_t now_ms = key->db->keyspace->now_ms;

    if (!kevy_entry_is_expired(key->entry, now_ms) &&
        !kevy_entry_has_only_due_fields(key->entry, now_ms))
        scan->visit(scan->context, place, key->name, kevy_key_type(key));
    return KEVY_OK;
}

KEVY_HOT_LOOP enum kevy_status kevy_db_scan(struct kevy_db *db, uint64_t *cursor, size_t limit,
                                            kevy_key_visitor *visit, void *context)
{
    return kevy_db_scan_all(db, cursor, limit, visit_if_live,
                            &(struct live_scan){ visit, context });
}
