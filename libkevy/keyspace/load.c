#include "keyspace/load.h"

#include <stdlib.h>

#include "keyspace/replay.h"
#include "keyspace/write.h"
#include "storage/run_reader.h"
#include "storage/run_writer.h"

#define TAIL_BYTES_PER_RANGE (128 * KEVY_KIB)

enum { RANGE_BITS_MAX = 20, PIECES_PER_STEP = 4, EFFECTS_AHEAD = 12 };

struct range {
    struct kevy_buffer effects; /* where each starts in the tail */
    bool is_loaded;
};

struct kevy_space_load {
    struct kevy_db *db;
    struct kevy_run_reader runs;
    struct kevy_buffer scratch;
    struct kevy_buffer large_names; /* blobs: the keys whose pieces are yet to be read */
    size_t large_names_done;
    uint32_t next_piece;
    size_t next_range;
    unsigned bits;
    struct range ranges[];
};

static size_t range_count(const struct kevy_space_load *load)
{
    return (size_t)1 << load->bits;
}

static size_t range_of(const struct kevy_space_load *load, uint64_t place)
{
    return kevy_hash_prefix(place << 16, load->bits);
}

static enum kevy_status start_load(struct kevy_db *db, const struct kevy_stored_space *stored,
                                   uint64_t tail_bytes)
{
    uint64_t wanted = tail_bytes / TAIL_BYTES_PER_RANGE;
    unsigned bits = 0;

    for (size_t i = 0; i < stored->run_count; i++)
        wanted += stored->runs[i].bytes / KEVY_SEGMENT_BYTES;
    while (bits < RANGE_BITS_MAX && wanted >> bits > 1)
        bits++;
    struct kevy_space_load *load = calloc(1, sizeof *load + (sizeof *load->ranges << bits));

    if (load == NULL)
        return KEVY_NO_MEMORY;
    load->db = db;
    load->bits = bits;
    kevy_run_reader_open(&load->runs, &db->keyspace->values.pool.store, db->keyspace->seed,
                         stored->runs, stored->run_count);
    db->space->load = load;
    return KEVY_OK;
}

void kevy_load_follow(struct kevy_db *db)
{
    if (db->space->load != NULL)
        db->space->load->db = db;
}

void kevy_space_load_free(struct kevy_space *space)
{
    struct kevy_space_load *load = space->load;

    if (load == NULL)
        return;
    for (size_t i = 0; i < range_count(load); i++)
        kevy_buffer_free(&load->ranges[i].effects);
    kevy_run_reader_close(&load->runs);
    kevy_buffer_free(&load->scratch);
    kevy_buffer_free(&load->large_names);
    free(load);
    space->load = NULL;
}

enum kevy_status kevy_load_begin(struct kevy_keyspace *keyspace, struct kevy_store *store,
                                 const struct kevy_manifest *manifest, uint64_t tail_bytes)
{
    struct kevy_piece_pool *pool = &keyspace->values.pool;

    pool->store.store = store;
    pool->shelf = KEVY_SHELF_PIECES;
    KEVY_TRY(kevy_store_unused_id(store, KEVY_SHELF_PIECES, &pool->next_id, &keyspace->error));
    pool->first_lent_id = pool->next_id;
    pool->first_unsaved_id = pool->next_id;
    keyspace->tier.lookup.reader = &pool->store;
    for (unsigned db = 0; db < KEVY_SPACES; db++) {
        const struct kevy_stored_space *stored = &manifest->spaces[db];
        struct kevy_space *space = keyspace->dbs[db].space;

        /* A store that has had no checkpoint names no spaces. */
        if (stored->id != 0)
            space->id = stored->id;
        space->key_count = stored->key_count;
        space->expiring_count = stored->expiring_count;
        keyspace->next_space_id = kevy_max(keyspace->next_space_id, stored->id);
        if (stored->run_count > 0)
            KEVY_TRY(start_load(&keyspace->dbs[db], stored, tail_bytes));
    }
    return KEVY_OK;
}

static enum kevy_status add_swap(struct kevy_db *db, struct kevy_reader payload)
{
    uint64_t other = kevy_read_varint(&payload);

    if (other >= KEVY_SPACES)
        return KEVY_CORRUPT;
    kevy_keyspace_swap_dbs(db, &db->keyspace->dbs[other]);
    return KEVY_OK;
}

static enum kevy_status add_flush(struct kevy_db *db)
{
    return db->space->key_count > 0 ? kevy_keyspace_empty_db(db) : KEVY_OK;
}

static enum kevy_status add_flush_all(struct kevy_keyspace *keyspace)
{
    for (unsigned index = 0; index < KEVY_DATABASES; index++)
        KEVY_TRY(add_flush(&keyspace->dbs[index]));
    return KEVY_OK;
}

static enum kevy_status add_effect(struct kevy_db *db, const struct kevy_effect *effect,
                                   const char *start, uint64_t tail_bytes)
{
    static const struct kevy_stored_space nothing_stored;

    if (effect->kind == KEVY_EFFECT_FLUSH)
        return add_flush(db);
    if (effect->kind == KEVY_EFFECT_FLUSH_ALL)
        return add_flush_all(db->keyspace);
    if (effect->kind == KEVY_EFFECT_SWAP)
        return add_swap(db, kevy_reader_of(effect->payload));
    if (db->space->load == NULL)
        KEVY_TRY(start_load(db, &nothing_stored, tail_bytes));
    struct kevy_space_load *load = db->space->load;
    uint64_t place = kevy_place_of(kevy_xxh3(effect->key, db->keyspace->seed));
    struct kevy_buffer *effects = &load->ranges[range_of(load, place)].effects;

    kevy_buffer_put(effects, (const void *)&start, sizeof start);
    kevy_space_count(db->space, effect->before, effect->after);
    return effects->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_load_add_frame(struct kevy_keyspace *keyspace, const struct kevy_frame *frame,
                                     uint64_t tail_bytes, uint64_t *position_out)
{
    struct kevy_reader effects = kevy_reader_of(frame->payload);
    struct kevy_effect effect;

    *position_out = frame->header.position;
    while (kevy_reader_has_more(&effects)) {
        const char *start = effects.at;

        if (!kevy_effect_read(&effects, &effect))
            return KEVY_CORRUPT;
        *position_out += effect.position_step;
        KEVY_TRY(add_effect(&keyspace->dbs[effect.db], &effect, start, tail_bytes));
    }
    return KEVY_OK;
}

static enum kevy_status note_large(struct kevy_space_load *load, struct kevy_bytes name,
                                   struct kevy_value value)
{
    struct kevy_buffer *ids = &load->db->keyspace->loaded_piece_ids;
    struct kevy_container *containers[KEVY_CONTAINERS_MAX];

    kevy_put_blob(&load->large_names, name);
    for (size_t count = kevy_value_containers(value, containers); count > 0; count--) {
        const struct kevy_pieces *pieces = &containers[count - 1]->pieces;

        for (size_t i = 0; i < pieces->count; i++)
            kevy_buffer_put(ids, &pieces->items[i].stored_id, sizeof(uint64_t));
    }
    return load->large_names.failed || ids->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status load_item(void *context, const struct kevy_sorted_item *sorted)
{
    struct kevy_space_load *load = context;
    struct kevy_keyspace *keyspace = load->db->keyspace;
    struct kevy_value value;

    if (sorted->item.encoding == KEVY_ITEM_DELETED)
        return KEVY_OK;
    enum kevy_status status =
        kevy_value_load(&keyspace->values, sorted->item.encoding, sorted->item.value, &value);

    if (status == KEVY_CORRUPT)
        return kevy_store_fail(load->runs.store->store, "a value is malformed", &keyspace->error);
    KEVY_TRY(status);
    KEVY_TRY(kevy_write_loaded(load->db, sorted, value));
    return kevy_value_large(value) != NULL ? note_large(load, sorted->item.key, value) : KEVY_OK;
}

static enum kevy_status replay_effects(struct kevy_space_load *load, const struct range *range)
{
    const char **starts = KEVY_ITEMS(&range->effects, const char *);
    size_t count = KEVY_ITEM_COUNT(&range->effects, const char *);
    struct kevy_effect effect;

    for (size_t i = 0; i < count; i++) {
        /* The effect was checked when it was added, so its end need not be known here. */
        struct kevy_reader reader = { .at = starts[i], .end = starts[i] + 1024 * KEVY_GIB };

        if (i + EFFECTS_AHEAD < count) {
            __builtin_prefetch(starts[i + EFFECTS_AHEAD]);
            __builtin_prefetch(starts[i + EFFECTS_AHEAD] + 63);
        }
        kevy_effect_read(&reader, &effect);
        KEVY_TRY(kevy_replay(load->db, &effect, &load->scratch));
    }
    return KEVY_OK;
}

/* Nothing expires during a replay: the log itself says when each key went. */
static enum kevy_status load_range(struct kevy_space_load *load, size_t index)
{
    struct kevy_keyspace *keyspace = load->db->keyspace;
    struct range *range = &load->ranges[index];
    int64_t now_ms = keyspace->now_ms;

    range->is_loaded = true;
    KEVY_TRY(kevy_run_reader_visit(&load->runs, kevy_prefix_start(index, load->bits),
                                   kevy_prefix_start(index + 1, load->bits) - 1, load_item, load,
                                   &keyspace->error));
    keyspace->is_replaying = true;
    keyspace->now_ms = 0;
    enum kevy_status status = replay_effects(load, range);

    keyspace->now_ms = now_ms;
    keyspace->is_replaying = false;
    kevy_buffer_free(&range->effects);
    return status;
}

KEVY_RARE enum kevy_status kevy_load_place(struct kevy_db *db, uint64_t place)
{
    struct kevy_space_load *load = db->space->load;
    size_t index = range_of(load, place);
    struct kevy_piece_pool *pool = &db->keyspace->values.pool;
    struct kevy_journal *journal = pool->journal;

    if (load->ranges[index].is_loaded)
        return KEVY_OK;
    /* Loading is no change, so an undo must leave it be. */
    pool->journal = NULL;
    enum kevy_status status = load_range(load, index);

    pool->journal = journal;
    return status;
}

uint64_t kevy_load_range_end(const struct kevy_space *space, uint64_t place)
{
    if (space->load == NULL)
        return KEVY_PLACE_END;
    return (range_of(space->load, place) + 1) * (KEVY_PLACE_END >> space->load->bits);
}

bool kevy_load_has_every_key(const struct kevy_space *space)
{
    return space->load == NULL || space->load->next_range == range_count(space->load);
}

static struct kevy_piece *piece_of(const struct kevy_entry *entry, size_t number)
{
    return entry != NULL ? kevy_value_piece(kevy_value_of(entry), number) : NULL;
}

static enum kevy_status load_pieces(struct kevy_space_load *load)
{
    const struct kevy_table *table = &load->db->space->table;
    struct kevy_reader names = kevy_reader_of(
        kevy_bytes_after(kevy_buffer_bytes(&load->large_names), load->large_names_done));
    struct kevy_bytes name = kevy_read_blob(&names);
    struct kevy_spot spot;
    struct kevy_entry *entry = kevy_table_find(table, kevy_xxh3(name, table->seed), name, &spot);

    for (int i = 0; piece_of(entry, load->next_piece) != NULL; i++) {
        if (i == PIECES_PER_STEP)
            return KEVY_OK;
        KEVY_TRY(
            kevy_piece_need(&load->db->keyspace->values.pool, piece_of(entry, load->next_piece++)));
    }
    load->next_piece = 0;
    load->large_names_done += kevy_blob_size(name);
    return KEVY_OK;
}

/* Checksums cannot show that a whole segment is gone, but the count of keys does. */
static enum kevy_status finish_space(struct kevy_db *db)
{
    uint64_t count = 0;

    for (uint64_t place = 0; place < KEVY_PLACE_END;) {
        struct kevy_stretch stretch = kevy_table_stretch(&db->space->table, place);

        count += stretch.page->count;
        place = stretch.page_end;
    }
    kevy_space_load_free(db->space);
    if (count == db->space->key_count)
        return KEVY_OK;
    return kevy_store_fail(db->keyspace->values.pool.store.store, "keys are missing",
                           &db->keyspace->error);
}

enum kevy_status kevy_load_step(struct kevy_keyspace *keyspace)
{
    for (unsigned db = 0; db < KEVY_SPACES; db++) {
        struct kevy_space_load *load = keyspace->dbs[db].space->load;

        if (load == NULL)
            continue;
        for (; load->next_range < range_count(load); load->next_range++) {
            if (!load->ranges[load->next_range].is_loaded)
                return load_range(load, load->next_range);
        }
        if (load->large_names_done < load->large_names.len && kevy_tier_has_room(keyspace))
            return load_pieces(load);
        return finish_space(load->db);
    }
    return KEVY_NOT_FOUND;
}
