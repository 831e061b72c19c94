#include "keyspace/write.h"

#include <stdlib.h>

#include "base/sharding.h"
#include "keyspace/copy.h"
#include "keyspace/hash_parts.h"
#include "keyspace/labels.h"
#include "keyspace/marks.h"
#include "keyspace/onlooker.h"
#include "keyspace/series.h"
#include "keyspace/undo.h"

static enum kevy_presence presence_of(const struct kevy_entry *entry)
{
    if (entry == NULL)
        return KEVY_ABSENT;
    return entry->has_deadline ? KEVY_EXPIRING : KEVY_LASTING;
}

KEVY_RARE static bool tell_before(struct kevy_key *key, const struct kevy_touch *touch)
{
    struct kevy_observer *observer = key->db->observer;

    if (key->db->keyspace->is_replaying)
        return false;
    observer->before(observer, key, touch);
    return observer->is_concerned;
}

KEVY_RARE static enum kevy_status tell_after(const struct kevy_key *key)
{
    if (kevy_key_values(key)->pool.journal != NULL)
        kevy_undo_note_observed(key);
    return key->db->observer->after(key->db->observer, key);
}

struct kevy_write kevy_write_begin_touching(struct kevy_key *key, const struct kevy_touch *touch)
{
    struct kevy_space *space = key->db->space;
    struct kevy_write write = { .key = key, .before = presence_of(key->entry) };

    /* These two may warm the key, so they come before the entry is noted. */
    if (key->db->onlooker != NULL && !key->db->keyspace->is_replaying)
        key->db->onlooker->before_change(key->db->onlooker, key);
    write.is_observed = key->db->observer != NULL && tell_before(key, touch);
    if (space->copy != NULL && key->entry != NULL)
        kevy_copy_before_change(space->copy, kevy_place_of(key->hash), key->spot.slot);
    if (kevy_key_values(key)->pool.journal != NULL)
        kevy_undo_note_key(key, write.is_observed);
    return write;
}

static void note_deadline(struct kevy_key *key, int64_t deadline_ms)
{
    struct kevy_keyspace *keyspace = key->db->keyspace;
    struct kevy_page *page = key->spot.page;

    *key->spot.slot &= ~(uint64_t)KEVY_SLOT_EXPIRING;
    if (deadline_ms == KEVY_NO_DEADLINE)
        return;
    *key->spot.slot |= KEVY_SLOT_EXPIRING;
    if (deadline_ms < page->earliest_deadline_ms)
        page->earliest_deadline_ms = deadline_ms;
    if (deadline_ms < keyspace->earliest_deadline_ms)
        keyspace->earliest_deadline_ms = deadline_ms;
}

static enum kevy_status store_entry(struct kevy_key *key, struct kevy_value value,
                                    int64_t deadline_ms)
{
    struct kevy_space *space = key->db->space;
    struct kevy_entry_parts parts = { key->name, value.bytes, value.encoding, deadline_ms,
                                      kevy_usage_stamp(&key->db->keyspace->usage, key->entry) };
    size_t old_size = key->entry != NULL ? kevy_entry_size(key->entry) : 0;
    struct kevy_entry *entry = kevy_entry_replace(space->table.heap, key->entry, &parts);

    if (entry == NULL)
        return KEVY_NO_MEMORY;
    if (key->entry != NULL) {
        kevy_slot_point(key->spot.slot, entry);
    } else if (kevy_table_insert(&space->table, key->hash, entry, &key->spot) == KEVY_OK) {
        space->edges_key_count += kevy_is_edges_key(kevy_entry_key(entry));
    } else {
        kevy_entry_release(space->table.heap, entry);
        return KEVY_NO_MEMORY;
    }
    key->entry = entry;
    space->entry_bytes += kevy_entry_size(entry) - old_size;
    note_deadline(key, deadline_ms);
    return KEVY_OK;
}

static inline enum kevy_status store(struct kevy_key *key, struct kevy_value value,
                                     int64_t deadline_ms)
{
    bool was_timed = key->entry != NULL && key->entry->has_field_deadlines;

    KEVY_TRY(store_entry(key, value, deadline_ms));
    bool is_timed = kevy_may_have_field_deadlines(value.encoding) &&
                    kevy_entry_earliest_field_ms(key->entry) != KEVY_NO_DEADLINE;

    key->entry->has_field_deadlines = is_timed;
    key->db->space->timed_hash_count += (uint64_t)is_timed - was_timed;
    if (is_timed)
        note_deadline(key, kevy_entry_earliest_ms(key->entry));
    return KEVY_OK;
}

/* What is derived from a series hears of it in these two: before it goes, and after it has come. */
static enum kevy_status see_off(const struct kevy_key *key)
{
    bool is_series = key->entry != NULL && key->entry->encoding == KEVY_ENCODING_SERIES;

    return is_series ? kevy_labels_set(key, KEVY_BYTES("")) : KEVY_OK;
}

static enum kevy_status welcome(const struct kevy_key *key, struct kevy_value value)
{
    return value.encoding == KEVY_ENCODING_SERIES ? kevy_series_adopt(key) : KEVY_OK;
}

KEVY_RARE static enum kevy_status replace_owner(struct kevy_key *key, struct kevy_value value,
                                                int64_t deadline_ms)
{
    char address[sizeof(void *)];
    struct kevy_value old = kevy_value_set_aside(kevy_value_of(key->entry), address);

    KEVY_TRY(see_off(key));
    KEVY_TRY(store(key, value, deadline_ms));
    key->db->space->cold_count -= old.encoding >= KEVY_ENCODING_COLD;
    kevy_value_release(kevy_key_values(key), old);
    return KEVY_OK;
}

enum kevy_status kevy_write_value(struct kevy_write *write, struct kevy_value value,
                                  int64_t deadline_ms)
{
    struct kevy_key *key = write->key;
    bool owns_more = key->entry != NULL && key->entry->encoding != KEVY_ENCODING_STRING;
    enum kevy_status status =
        owns_more ? replace_owner(key, value, deadline_ms) : store(key, value, deadline_ms);

    if (status == KEVY_OK)
        return welcome(key, value);
    kevy_value_release(kevy_key_values(key), value);
    return status;
}

enum kevy_status kevy_write_deadline(struct kevy_write *write, int64_t deadline_ms)
{
    return store(write->key, kevy_value_of(write->key->entry), deadline_ms);
}

enum kevy_status kevy_write_repacked(struct kevy_write *write, struct kevy_bytes bytes)
{
    struct kevy_value value = { write->key->entry->encoding, bytes };

    return store(write->key, value, kevy_key_deadline_ms(write->key));
}

static enum kevy_status note_deletion(struct kevy_space *space, const struct kevy_key *key)
{
    if (space->deleted == NULL)
        space->deleted = calloc(1, sizeof *space->deleted);
    if (space->deleted == NULL)
        return KEVY_NO_MEMORY;
    struct kevy_buffer *bin = kevy_bin_of(space->deleted, kevy_place_of(key->hash));
    size_t len_before = bin->len;

    kevy_item_put(bin, &(struct kevy_item){ .encoding = KEVY_ITEM_DELETED, .key = key->name });
    space->changed_bytes += kevy_entry_size(key->entry);
    space->deleted_bytes += bin->len - len_before;
    return bin->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

/* What the value points to is the caller's. */
static enum kevy_status remove_entry(struct kevy_key *key)
{
    struct kevy_space *space = key->db->space;

    KEVY_TRY(see_off(key));
    if (key->entry->is_stored)
        KEVY_TRY(note_deletion(space, key));
    space->entry_bytes -= kevy_entry_size(key->entry);
    space->timed_hash_count -= key->entry->has_field_deadlines;
    space->edges_key_count -= kevy_is_edges_key(kevy_entry_key(key->entry));
    space->cold_count -= kevy_entry_is_cold(key->entry);
    kevy_table_remove(&space->table, &key->spot);
    kevy_entry_release(space->table.heap, key->entry);
    key->entry = NULL;
    return KEVY_OK;
}

enum kevy_status kevy_write_removal(struct kevy_write *write)
{
    char address[sizeof(void *)];
    struct kevy_value old = kevy_value_set_aside(kevy_value_of(write->key->entry), address);

    KEVY_TRY(remove_entry(write->key));
    kevy_value_release(kevy_key_values(write->key), old);
    return KEVY_OK;
}

static void mark_changed(struct kevy_key *key)
{
    uint64_t flag = key->db->keyspace->changed_flag;

    if (key->entry == NULL || (*key->spot.slot & flag) != 0)
        return;
    *key->spot.slot |= flag;
    key->spot.page->flags |= flag;
    key->db->space->changed_bytes += kevy_entry_size(key->entry);
}

static enum kevy_status log_effect(struct kevy_stage *stage, struct kevy_effect effect,
                                   const struct kevy_payload *payload)
{
    effect.payload.len = payload->bytes.len;
    if (payload->has_number)
        effect.payload.len += kevy_varint_size(payload->number);
    for (size_t i = 0; i < payload->list_count; i++)
        effect.payload.len += kevy_blob_size(payload->list[i]);
    char *to = kevy_stage_add(stage, effect);

    if (to == NULL)
        return KEVY_NO_MEMORY;
    if (payload->has_number)
        to = kevy_write_varint(to, payload->number);
    to = kevy_bytes_copy(to, payload->bytes);
    for (size_t i = 0; i < payload->list_count; i++)
        to = kevy_write_blob(to, payload->list[i]);
    return KEVY_OK;
}

/* As in Valkey, what a stream notes beside its entries fails no watch. Most of it is also nothing
 * new to a blocked reader. */
KEVY_RARE static void tell_marks(const struct kevy_write *write, enum kevy_effect_kind kind)
{
    bool is_beside_entries =
        kind >= KEVY_EFFECT_STREAM_HISTORY && kind <= KEVY_EFFECT_PENDING_REMOVE;

    if (!is_beside_entries || write->before == KEVY_ABSENT)
        kevy_marks_note_change(write->key);
    else if (kind == KEVY_EFFECT_GROUP_SET || kind == KEVY_EFFECT_GROUP_DESTROY)
        kevy_marks_call_stream_waiters(write->key);
}

/* One test serves both, since nearly every write has neither. */
static bool has_listeners(const struct kevy_db *db)
{
    return ((uintptr_t)LIST_FIRST(&db->marked) | db->keyspace->notifier.classes) != 0;
}

KEVY_RARE static void tell_listeners(const struct kevy_write *write, enum kevy_effect_kind kind)
{
    if (!LIST_EMPTY(&write->key->db->marked))
        tell_marks(write, kind);
    if (kevy_notify_is_on(write->key->db))
        kevy_notify_effect(write->key, kind, write->before);
}

enum kevy_status kevy_write_commit(struct kevy_write *write, enum kevy_effect_kind kind,
                                   const struct kevy_payload *payload)
{
    struct kevy_key *key = write->key;
    struct kevy_keyspace *keyspace = key->db->keyspace;
    struct kevy_effect effect = {
        .kind = kind,
        .db = key->db->index,
        .before = write->before,
        .after = presence_of(key->entry),
        .key = key->name,
    };

    mark_changed(key);
    if (keyspace->is_replaying)
        return KEVY_OK;
    keyspace->change_count++;
    if (write->is_observed)
        KEVY_TRY(tell_after(key));
    if (has_listeners(key->db))
        tell_listeners(write, kind);
    kevy_space_count(key->db->space, effect.before, effect.after);
    return keyspace->stage != NULL ? log_effect(keyspace->stage, effect, payload) : KEVY_OK;
}

void kevy_write_commit_quietly(struct kevy_write *write)
{
    mark_changed(write->key);
}

enum kevy_status kevy_write_loaded(struct kevy_db *db, const struct kevy_sorted_item *item,
                                   struct kevy_value value)
{
    struct kevy_key key = { .db = db, .name = item->item.key, .hash = item->hash };
    struct kevy_write write = { .key = &key };

    key.entry = kevy_table_find(&db->space->table, key.hash, key.name, &key.spot);
    KEVY_TRY(kevy_write_value(&write, value, item->item.deadline_ms));
    key.entry->is_stored = true;
    if (!kevy_tier_has_room(db->keyspace))
        kevy_tier_chill(db, key.spot.slot);
    return KEVY_OK;
}

static struct kevy_key find_as_it_is(struct kevy_db *db, struct kevy_bytes name)
{
    struct kevy_key key = { .db = db, .name = name, .hash = kevy_xxh3(name, db->keyspace->seed) };

    key.entry = kevy_table_find(&db->space->table, key.hash, name, &key.spot);
    return key;
}

void kevy_write_back_begin(struct kevy_db *db, struct kevy_bytes name)
{
    struct kevy_key key = find_as_it_is(db, name);

    db->keyspace->is_undo_observed = db->observer != NULL && tell_before(&key, NULL);
}

enum kevy_status kevy_write_back(struct kevy_db *db, const struct kevy_item *item)
{
    struct kevy_key key = find_as_it_is(db, item->key);
    bool is_observed = db->keyspace->is_undo_observed;
    enum kevy_presence before = presence_of(key.entry);
    struct kevy_value value = { item->encoding, item->value };

    if (value.encoding >= KEVY_ENCODING_COLD)
        KEVY_TRY(kevy_tier_fetch(&key, &value));
    KEVY_TRY(see_off(&key));
    if (item->encoding != KEVY_ITEM_DELETED)
        KEVY_TRY(store(&key, value, item->deadline_ms));
    else if (key.entry != NULL)
        KEVY_TRY(remove_entry(&key));
    KEVY_TRY(welcome(&key, value));
    mark_changed(&key);
    kevy_space_count(db->space, before, presence_of(key.entry));
    kevy_marks_note_change(&key);
    db->keyspace->is_undo_observed = false;
    return is_observed ? tell_after(&key) : KEVY_OK;
}
