/* One database at a time, the items of the old snapshots are dealt onto a pile for each new shard.
 * An item is copied as it stands, unless it names pieces: those of two old shards have the same
 * ids, so they get new ones. */
#include <stdlib.h>

#include "backup/filling.h"
#include "backup/move.h"
#include "backup/pile.h"
#include "base/step.h"
#include "keyspace/keyspace.h"
#include "storage/run_reader.h"

struct dealing {
    struct kevy_move *move;
    struct kevy_home homes[KEVY_MAX_SHARDS];
    struct kevy_pile piles[KEVY_MAX_SHARDS];
    struct kevy_keyspace workbench; /* only for the memory of one large value's outline */
    struct kevy_buffer scratch;
    struct kevy_buffer item;
    uint64_t last_piece_id;

    /* Of the space that is being read. */
    unsigned shard;
    unsigned db;
    struct kevy_store_reader reader;
};

static enum kevy_status deal_piece(struct dealing *dealing, struct kevy_piece *piece,
                                   struct kevy_heirs heirs)
{
    struct kevy_error *error = dealing->move->error;
    struct kevy_address address = { KEVY_SHELF_PIECES, piece->stored_id, 0 };
    enum kevy_status status = kevy_store_read(&dealing->reader, &address, &dealing->scratch, error);

    if (status == KEVY_NOT_FOUND)
        return kevy_store_fail(dealing->reader.store, "a piece of a value is missing", error);
    KEVY_TRY(status);
    piece->stored_id = ++dealing->last_piece_id;
    for (unsigned shard = heirs.first; shard < heirs.end; shard++)
        KEVY_TRY(kevy_pile_add_piece(&dealing->piles[shard], piece->stored_id,
                                     kevy_buffer_bytes(&dealing->scratch), error));
    return kevy_pulse_beat(dealing->move->pulse, error);
}

/* Leaves the item that names the new pieces in `dealing->item`. */
static enum kevy_status deal_pieces(struct dealing *dealing, struct kevy_item item,
                                    struct kevy_value value, struct kevy_heirs heirs)
{
    struct kevy_piece *piece;

    for (size_t number = 0; (piece = kevy_value_piece(value, number)) != NULL; number++) {
        if (piece->stored_id != 0)
            KEVY_TRY(deal_piece(dealing, piece, heirs));
    }
    dealing->scratch.len = 0;
    kevy_value_save(&dealing->workbench.values, value, KEVY_FOR_CHECKPOINT, &dealing->scratch);
    item.value = kevy_buffer_bytes(&dealing->scratch);
    dealing->item.len = 0;
    kevy_item_put(&dealing->item, &item);
    if (dealing->scratch.failed || dealing->item.failed)
        return kevy_error_no_memory(dealing->move->error);
    return KEVY_OK;
}

static enum kevy_status deal_large(struct dealing *dealing, struct kevy_item item,
                                   struct kevy_heirs heirs)
{
    struct kevy_values *values = &dealing->workbench.values;
    struct kevy_value value;
    enum kevy_status status = kevy_value_load(values, item.encoding, item.value, &value);

    if (status == KEVY_CORRUPT)
        return kevy_store_fail(dealing->reader.store, "a value is malformed", dealing->move->error);
    if (status != KEVY_OK)
        return kevy_error_no_memory(dealing->move->error);
    status = deal_pieces(dealing, item, value, heirs);
    kevy_value_release(values, value);
    kevy_piece_pool_free_some(&values->pool, SIZE_MAX);
    values->pool.retired_ids.len = 0;
    return status;
}

static enum kevy_status deal_item(void *context, const struct kevy_sorted_item *sorted)
{
    struct dealing *dealing = context;
    struct kevy_move *move = dealing->move;
    struct kevy_heirs heirs = kevy_heirs_of(move, dealing->shard, dealing->db, sorted->item.key);
    struct kevy_bytes stored = sorted->stored;

    if (kevy_is_bookmark(dealing->db, sorted->item.key) &&
        (move->marked_shards >> dealing->shard & 1) == 0)
        kevy_move_note_bookmark(move, dealing->shard, kevy_bookmark_of(sorted->item.value));
    if (sorted->item.encoding >= KEVY_ENCODINGS || kevy_encoding_is_large(sorted->item.encoding)) {
        KEVY_TRY(deal_large(dealing, sorted->item, heirs));
        stored = kevy_buffer_bytes(&dealing->item);
    }
    for (unsigned shard = heirs.first; shard < heirs.end; shard++)
        KEVY_TRY(kevy_pile_add_item(&dealing->piles[shard], stored, move->error));
    return kevy_pulse_beat(move->pulse, move->error);
}

static enum kevy_status deal_shard(struct dealing *dealing)
{
    struct kevy_move *move = dealing->move;
    struct kevy_home home = kevy_directory_home(move->from, dealing->shard);
    uint64_t space = move->tenancies[dealing->shard].spaces[dealing->db];
    struct kevy_manifest manifest;

    if (space >= KEVY_SPACES)
        return KEVY_OK;
    KEVY_TRY(kevy_store_view(&home, &dealing->reader.store, &manifest, move->error));
    enum kevy_status status = kevy_stored_space_visit(
        &dealing->reader, home.seed, &manifest.spaces[space], deal_item, dealing, move->error);

    kevy_store_close(dealing->reader.store);
    return status;
}

static enum kevy_status write_empty_manifest(const struct kevy_move *move,
                                             const struct kevy_home *home)
{
    struct kevy_filling store;
    enum kevy_status status = kevy_filling_open(&store, home, move->error);

    if (status == KEVY_OK) {
        store.manifest.position = move->position;
        store.manifest.time_ms = move->time_ms;
        for (unsigned db = 0; db < KEVY_SPACES; db++)
            store.manifest.spaces[db].id = db + 1;
        kevy_store_put_manifest(&store.batch, &store.manifest);
        status = kevy_store_commit(&store.batch, move->error);
    }
    kevy_filling_close(&store);
    return status;
}

static enum kevy_status move_all(struct dealing *dealing)
{
    struct kevy_move *move = dealing->move;

    if (kevy_keyspace_open(&dealing->workbench, 0, NULL) != KEVY_OK)
        return kevy_error_no_memory(move->error);
    dealing->workbench.values.pool.first_lent_id = UINT64_MAX;
    for (unsigned shard = 0; shard < move->to.shard_count; shard++) {
        dealing->homes[shard] = kevy_directory_home(&move->to, shard);
        dealing->piles[shard].home = &dealing->homes[shard];
        KEVY_TRY(write_empty_manifest(move, &dealing->homes[shard]));
    }
    for (dealing->db = 0; dealing->db < KEVY_SPACES; dealing->db++) {
        for (dealing->shard = 0; dealing->shard < move->from->shard_count; dealing->shard++)
            KEVY_TRY(deal_shard(dealing));
        kevy_step("rehome.dealt");
        for (unsigned shard = 0; shard < move->to.shard_count; shard++)
            KEVY_TRY(
                kevy_pile_store(&dealing->piles[shard], dealing->db, move->pulse, move->error));
    }
    return KEVY_OK;
}

enum kevy_status kevy_move_snapshots(struct kevy_move *move)
{
    struct dealing *dealing = calloc(1, sizeof *dealing);

    if (dealing == NULL)
        return kevy_error_no_memory(move->error);
    dealing->move = move;
    enum kevy_status status = move_all(dealing);

    for (unsigned shard = 0; shard < move->to.shard_count; shard++)
        kevy_pile_clear(&dealing->piles[shard]);
    kevy_keyspace_close(&dealing->workbench);
    kevy_store_reader_free(&dealing->reader);
    kevy_buffer_free(&dealing->scratch);
    kevy_buffer_free(&dealing->item);
    free(dealing);
    return status;
}
