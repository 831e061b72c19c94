#include "keyspace/screen.h"

#include <math.h>

#include "keyspace/keyspace.h"
#include "keyspace/workbench.h"
#include "values/rope.h"
#include "values/scored.h"
#include "json/node.h"
#include "json/path.h"
#include "json/screen.h"

struct ranking_screener {
    struct kevy_screener screener;
    bool (*takes)(uint64_t number);
    bool is_in_order; /* and not in the map */
    struct kevy_balance balance;
    uint64_t lowest;
    uint64_t highest;
};

static enum kevy_status check_ranked(struct kevy_screener *screener, struct kevy_bytes bytes,
                                     struct kevy_bytes value)
{
    struct ranking_screener *ranking = (struct ranking_screener *)screener;

    KEVY_DEMAND(!ranking->is_in_order || bytes.len >= sizeof(uint64_t));
    struct kevy_ranked ranked = ranking->is_in_order
                                    ? kevy_ranked_of(bytes)
                                    : (struct kevy_ranked){ bytes, kevy_ranking_number_of(value) };
    struct kevy_bytes number = { (const char *)&ranked.number, sizeof ranked.number };

    kevy_balance_enter(&ranking->balance, ranking->is_in_order, number, ranked.member);
    ranking->lowest = kevy_min(ranking->lowest - 1, ranked.number - 1) + 1; /* zero is none yet */
    ranking->highest = kevy_max(ranking->highest, ranked.number);
    return ranking->takes(ranked.number) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_ranking(struct kevy_piece_pool *pool, struct kevy_ranking *ranking,
                                       struct ranking_screener *screener)
{
    screener->screener.check = check_ranked;
    screener->balance = kevy_balance_new();
    KEVY_TRY(kevy_map_screen(pool, &ranking->numbers, &screener->screener));
    screener->is_in_order = true;
    KEVY_TRY(kevy_tree_screen(pool, &ranking->order, true, &screener->screener));
    return screener->balance.sum == 0 ? KEVY_OK : KEVY_INVALID;
}

static bool is_deadline(uint64_t number)
{
    return (int64_t)number > 0;
}

struct field_screener {
    struct kevy_screener screener;
    struct kevy_piece_pool *pool;
    struct kevy_ranking *deadlines;
    uint64_t timed_count;
};

static enum kevy_status count_if_timed(struct kevy_screener *screener, struct kevy_bytes name,
                                       struct kevy_bytes value)
{
    struct field_screener *fields = (struct field_screener *)screener;
    enum kevy_status status = kevy_map_get(fields->pool, &fields->deadlines->numbers, name, &value);

    fields->timed_count += status == KEVY_OK;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status screen_hash(struct kevy_piece_pool *pool, struct kevy_large_hash *hash)
{
    struct ranking_screener deadlines = { .takes = is_deadline };
    struct field_screener fields = { { count_if_timed }, pool, .deadlines = &hash->deadlines };

    KEVY_TRY(screen_ranking(pool, &hash->deadlines, &deadlines));
    KEVY_DEMAND((uint64_t)hash->earliest_ms == deadlines.lowest);
    KEVY_DEMAND((uint64_t)hash->latest_ms == deadlines.highest);
    KEVY_TRY(kevy_map_screen(pool, &hash->fields, &fields.screener));
    return fields.timed_count == kevy_ranking_count(&hash->deadlines) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_rope(const struct kevy_container *rope)
{
    KEVY_DEMAND(rope->size > 0 && rope->size <= KEVY_MAX_STRING_BYTES);
    KEVY_DEMAND(rope->pieces.count == (rope->size + KEVY_PIECE_BYTES - 1) / KEVY_PIECE_BYTES);
    for (size_t i = 0; i < rope->pieces.count; i++)
        KEVY_DEMAND(rope->pieces.items[i].size <= KEVY_PIECE_BYTES);
    return KEVY_OK;
}

static enum kevy_status screen_large_document(struct kevy_piece_pool *pool,
                                              struct kevy_container *rope)
{
    KEVY_TRY(screen_rope(rope));
    KEVY_DEMAND(rope->size <= KEVY_MAX_DOCUMENT_BYTES);
    for (size_t i = 0; i < rope->pieces.count; i++)
        KEVY_DEMAND(rope->pieces.items[i].size >=
                    kevy_min(rope->size - i * KEVY_PIECE_BYTES, KEVY_PIECE_BYTES));
    char *packed = malloc(rope->size);
    enum kevy_status status =
        packed != NULL ? kevy_rope_read(pool, rope, 0, rope->size, packed) : KEVY_NO_MEMORY;

    if (status == KEVY_OK)
        status = kevy_json_screen((struct kevy_bytes){ packed, rope->size }, 0, pool->seed);
    free(packed);
    return status;
}

static enum kevy_status screen_collection(struct kevy_piece_pool *pool, struct kevy_value value)
{
    struct kevy_container *containers[KEVY_CONTAINERS_MAX];
    void *large = kevy_value_large(value);

    KEVY_DEMAND(kevy_value_containers(value, containers) > 0 && containers[0]->size > 0);
    switch (value.encoding) {
    case KEVY_ENCODING_MAP:
        return screen_hash(pool, large);
    case KEVY_ENCODING_LIST:
        return kevy_tree_screen(pool, large, false, NULL);
    case KEVY_ENCODING_SET:
        return kevy_map_screen(pool, large, NULL);
    default:
        return screen_ranking(pool, large,
                              &(struct ranking_screener){ .takes = kevy_is_number_of_score });
    }
}

static enum kevy_status screen_large(struct kevy_piece_pool *pool, struct kevy_value value)
{
    const struct kevy_piece *piece;

    for (size_t i = 0; (piece = kevy_value_piece(value, i)) != NULL; i++)
        KEVY_DEMAND(piece->stored_id == 0 || (piece->size > 0 && pool->store.store != NULL &&
                                              kevy_piece_is_saved(pool, piece)));
    switch (value.encoding) {
    case KEVY_ENCODING_ROPE:
        return screen_rope(kevy_value_large(value));
    case KEVY_ENCODING_LARGE_DOCUMENT:
        return screen_large_document(pool, kevy_value_large(value));
    case KEVY_ENCODING_STREAM:
        return kevy_stream_screen(pool, kevy_value_large(value));
    case KEVY_ENCODING_SERIES:
        return kevy_series_screen(pool, kevy_value_large(value));
    default:
        return screen_collection(pool, value);
    }
}

static enum kevy_status load_and_screen(struct kevy_values *values, const struct kevy_item *item)
{
    struct kevy_value value;

    values->pool.first_lent_id = UINT64_MAX;
    values->pool.first_unsaved_id = UINT64_MAX;
    enum kevy_status status = kevy_value_load(values, item->encoding, item->value, &value);

    if (status != KEVY_OK)
        return status == KEVY_CORRUPT ? KEVY_INVALID : status;
    status = screen_large(&values->pool, value);
    kevy_value_release(values, value);
    kevy_piece_pool_free_some(&values->pool, SIZE_MAX);
    values->pool.retired_ids.len = 0;
    return status;
}

static bool is_sound_packed(enum kevy_encoding encoding, struct kevy_bytes saved)
{
    switch (encoding) {
    case KEVY_ENCODING_STRING:
        return true;
    case KEVY_ENCODING_PACKED_LIST:
        return kevy_packed_list_is_sound(saved);
    case KEVY_ENCODING_PACKED_SET:
        return kevy_packed_set_is_sound(saved);
    case KEVY_ENCODING_PACKED_ZSET:
        return kevy_packed_zset_is_sound(saved);
    default:
        return kevy_encoding_is_row(encoding) && kevy_saved_row_is_sound(saved);
    }
}

enum kevy_status kevy_item_screen(struct kevy_values *values, unsigned db,
                                  const struct kevy_item *item)
{
    KEVY_DEMAND(item->encoding < KEVY_ENCODINGS && item->deadline_ms >= 0);
    KEVY_DEMAND(db != KEVY_SYSTEM_DB || kevy_encoding_type(item->encoding) == KEVY_TYPE_STRING);
    if (kevy_encoding_is_large(item->encoding))
        return load_and_screen(values, item);
    KEVY_DEMAND(item->value.len <= KEVY_ENTRY_VALUE_MAX);
    if (item->encoding == KEVY_ENCODING_DOCUMENT)
        return kevy_json_screen(item->value, 0, values->pool.seed);
    return is_sound_packed(item->encoding, item->value) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_parcel(struct kevy_keyspace **workbench, uint64_t seed,
                                      const struct kevy_effect *effect)
{
    struct kevy_reader parcel = kevy_reader_of(effect->payload);
    struct kevy_item item = { .encoding = kevy_read_byte(&parcel) };
    struct kevy_key unused;

    item.deadline_ms = (int64_t)kevy_read_varint(&parcel);
    item.value = kevy_reader_rest(&parcel);
    enum kevy_status status = kevy_workbench_open(workbench, seed, &unused);

    if (status == KEVY_OK)
        status = kevy_item_screen(&(*workbench)->values, effect->db, &item);
    kevy_workbench_close(workbench, &unused, status, item.value.len);
    return status;
}

/* Only an append has more than one node, and they lie within its array. */
static enum kevy_status screen_document_change(const struct kevy_effect *effect, uint64_t seed)
{
    struct kevy_reader payload = kevy_reader_of(effect->payload);
    bool is_append = effect->kind == KEVY_EFFECT_JSON_APPEND;
    struct kevy_json_path path;
    struct kevy_error unheard;

    KEVY_TRY(kevy_json_path_parse(kevy_read_blob(&payload), &path, &unheard));
    struct kevy_reader nodes = kevy_reader_of(kevy_read_blob(&payload));

    do
        KEVY_TRY(kevy_json_screen(kevy_json_take(&nodes), path.step_count + is_append, seed));
    while (is_append && kevy_reader_has_more(&nodes));
    return kevy_reader_has_more(&nodes) ? KEVY_INVALID : KEVY_OK;
}

static enum kevy_status screen_scores(struct kevy_reader payload)
{
    struct kevy_scored scored;

    kevy_read_varint(&payload);
    while (kevy_scored_next(&payload, &scored))
        KEVY_DEMAND(!isnan(scored.score));
    return payload.failed ? KEVY_INVALID : KEVY_OK;
}

/* The system database holds only strings, which are written whole. */
static bool suits_system_db(enum kevy_effect_kind kind)
{
    return kind == KEVY_EFFECT_STRING_SET || kind == KEVY_EFFECT_PARCEL ||
           kind == KEVY_EFFECT_DELETE;
}

static bool starts_with_deadline(enum kevy_effect_kind kind)
{
    return kind == KEVY_EFFECT_DEADLINE || kind == KEVY_EFFECT_STRING_SET ||
           kind == KEVY_EFFECT_HASH_SET_UNTIL || kind == KEVY_EFFECT_HASH_DEADLINE;
}

enum kevy_status kevy_effect_screen(struct kevy_keyspace **workbench, uint64_t seed,
                                    const struct kevy_effect *effect)
{
    struct kevy_reader payload = kevy_reader_of(effect->payload);

    KEVY_DEMAND(effect->db != KEVY_SYSTEM_DB || suits_system_db(effect->kind));
    if (effect->kind == KEVY_EFFECT_ZSET_ADD)
        return screen_scores(payload);
    if (starts_with_deadline(effect->kind))
        return (int64_t)kevy_read_varint(&payload) >= 0 ? KEVY_OK : KEVY_INVALID;
    if (effect->kind == KEVY_EFFECT_PARCEL)
        return screen_parcel(workbench, seed, effect);
    enum kevy_type type = kevy_replay_type_of(effect->kind);

    if (type == KEVY_TYPE_DOCUMENT && effect->kind != KEVY_EFFECT_JSON_DELETE)
        return screen_document_change(effect, seed);
    return type != KEVY_TYPE_SERIES || kevy_series_effect_is_sound(effect) ? KEVY_OK : KEVY_INVALID;
}
