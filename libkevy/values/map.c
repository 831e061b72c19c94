#include "values/map.h"

#include "values/journal.h"
#include "values/map_layout.h"
#include "values/table.h"

static struct kevy_record record_in(const struct kevy_piece *bucket, size_t slot)
{
    return kevy_record_at(bucket, kevy_bucket_of(bucket)->slots[slot].offset);
}

/* Gives the record of a long field its name and value. */
static enum kevy_status complete(struct kevy_piece_pool *pool, struct kevy_map *map,
                                 struct kevy_record *record)
{
    if (record->piece == 0)
        return KEVY_OK;
    struct kevy_piece *own = &map->container.pieces.items[record->piece];

    KEVY_TRY(kevy_piece_need(pool, own));
    *record = kevy_record_at(own, 0);
    return KEVY_OK;
}

/* Leaves the spot at the field, or else behind the last slot of its tag. */
static enum kevy_status search(struct kevy_piece_pool *pool, struct kevy_map *map,
                               struct kevy_map_spot *spot)
{
    spot->bucket = kevy_map_bucket(map, spot->hash);
    KEVY_TRY(kevy_piece_need(pool, spot->bucket));
    const struct kevy_bucket_slot *slots = kevy_bucket_of(spot->bucket)->slots;
    struct kevy_bucket_label label = kevy_bucket_label_of(spot->bucket);
    unsigned tag = kevy_bucket_tag(spot->hash, label.depth);

    for (spot->slot = kevy_bucket_seek(spot->bucket, tag);
         spot->slot < label.slot_count && slots[spot->slot].tag == tag; spot->slot++) {
        if (slots[spot->slot].offset == 0)
            continue;
        struct kevy_record record = record_in(spot->bucket, spot->slot);

        if (record.piece != 0 && record.hash != spot->hash)
            continue;
        KEVY_TRY(complete(pool, map, &record));
        spot->value = record.value;
        spot->exists = kevy_bytes_equal(record.name, spot->name);
        if (spot->exists)
            break;
    }
    return KEVY_OK;
}

KEVY_FLAT enum kevy_status kevy_map_find(struct kevy_piece_pool *pool, struct kevy_map *map,
                                         struct kevy_bytes name, struct kevy_map_spot *spot_out)
{
    *spot_out = (struct kevy_map_spot){ .name = name };
    if (map->directory == NULL)
        return KEVY_OK;
    pool->has_searched_map = true;
    spot_out->hash = kevy_xxh3(name, map->seed);
    return search(pool, map, spot_out);
}

void kevy_map_prefetch(const struct kevy_map *map, struct kevy_bytes name, bool has_slot)
{
    __asm__ volatile(""); /* GCC drops calls to a function that only prefetches */
    uint64_t hash = kevy_xxh3(name, map->seed);
    const struct kevy_piece *piece = map->directory != NULL ? kevy_map_bucket(map, hash) : NULL;

    if (piece == NULL || piece->data == NULL)
        return;
    const struct kevy_bucket *bucket = kevy_bucket_of(piece);
    struct kevy_bucket_label label = kevy_bucket_label_of(piece);
    unsigned tag = kevy_bucket_tag(hash, label.depth);

    if (!has_slot) {
        kevy_prefetch_all((const char *)&bucket->slots[tag * label.slot_count >> 16] - 32, 128);
        __builtin_prefetch(bucket);
        return;
    }
    size_t slot = kevy_bucket_seek(piece, tag);
    bool is_there = slot < label.slot_count && bucket->slots[slot].tag == tag;

    __builtin_prefetch(piece->data +
                       (is_there ? bucket->slots[slot].offset : bucket->records_start));
}

enum kevy_status kevy_map_get(struct kevy_piece_pool *pool, struct kevy_map *map,
                              struct kevy_bytes name, struct kevy_bytes *value_out)
{
    struct kevy_map_spot spot;

    KEVY_TRY(kevy_map_find(pool, map, name, &spot));
    if (!spot.exists)
        return KEVY_NOT_FOUND;
    *value_out = spot.value;
    return KEVY_OK;
}

static enum kevy_status revert(struct kevy_piece_pool *pool, void *map, struct kevy_reader note)
{
    struct kevy_bytes name = kevy_read_blob(&note);

    if (!kevy_reader_has_more(&note))
        return kevy_map_delete(pool, map, name);
    return kevy_map_set(pool, map, name, kevy_read_blob(&note));
}

static void note_change(struct kevy_piece_pool *pool, struct kevy_map *map,
                        const struct kevy_map_spot *spot)
{
    struct kevy_buffer *note = kevy_container_note(pool, &map->container, revert);

    if (note == NULL)
        return;
    kevy_put_blob(note, spot->name);
    if (spot->exists)
        kevy_put_blob(note, spot->value);
}

static enum kevy_status vacate(struct kevy_piece_pool *pool, struct kevy_map *map,
                               const struct kevy_map_spot *spot)
{
    struct kevy_record record = record_in(spot->bucket, spot->slot);

    KEVY_TRY(kevy_piece_edit(pool, spot->bucket, 0));
    kevy_bucket_remove(spot->bucket, spot->slot, kevy_record_size(&record));
    map->container.size--;
    if (record.piece != 0)
        KEVY_TRY(kevy_map_drop_piece(pool, map, record.piece));
    if (kevy_bucket_is_slack(kevy_map_bucket(map, spot->hash)))
        return kevy_map_tighten(pool, map, spot->hash);
    return KEVY_OK;
}

enum kevy_status kevy_map_remove(struct kevy_piece_pool *pool, struct kevy_map *map,
                                 const struct kevy_map_spot *spot)
{
    note_change(pool, map, spot);
    return vacate(pool, map, spot);
}

enum kevy_status kevy_map_delete(struct kevy_piece_pool *pool, struct kevy_map *map,
                                 struct kevy_bytes name)
{
    struct kevy_map_spot spot;

    KEVY_TRY(kevy_map_find(pool, map, name, &spot));
    return spot.exists ? kevy_map_remove(pool, map, &spot) : KEVY_NOT_FOUND;
}

/* Moves the field to a piece of its own, and leaves in `record` the way there. */
static enum kevy_status set_apart(struct kevy_piece_pool *pool, struct kevy_map *map, uint64_t hash,
                                  struct kevy_record *record)
{
    uint32_t number = map->container.pieces.count;

    KEVY_TRY(kevy_pieces_extend(pool, &map->container.pieces, number + 1));
    struct kevy_piece *own = &map->container.pieces.items[number];

    own->label = hash | KEVY_LONG_FIELD_BIT;
    KEVY_TRY(kevy_piece_edit(pool, own, kevy_record_size(record)));
    kevy_record_write(own->data, record);
    *record = (struct kevy_record){ .piece = number, .hash = hash };
    return KEVY_OK;
}

/* All that may have to come before an insertion. Any of it moves the spot. */
KEVY_RARE static enum kevy_status prepare(struct kevy_piece_pool *pool, struct kevy_map *map,
                                          struct kevy_map_spot *spot, struct kevy_record *record)
{
    if (map->directory == NULL) {
        KEVY_TRY(kevy_map_start(pool, map, spot->name));
        spot->hash = kevy_xxh3(spot->name, map->seed);
    }
    if (spot->exists)
        KEVY_TRY(vacate(pool, map, spot));
    if (kevy_record_size(record) > KEVY_PLAIN_RECORD_MAX)
        KEVY_TRY(set_apart(pool, map, spot->hash, record));
    if (!kevy_bucket_has_room(kevy_map_bucket(map, spot->hash), kevy_record_size(record)))
        KEVY_TRY(kevy_map_make_room(pool, map, spot->hash, kevy_record_size(record)));
    return search(pool, map, spot);
}

static enum kevy_status insert(struct kevy_piece_pool *pool, struct kevy_map *map,
                               struct kevy_map_spot *spot, struct kevy_record record)
{
    size_t size = kevy_record_size(&record);

    if (spot->bucket == NULL || spot->exists || size > KEVY_PLAIN_RECORD_MAX ||
        !kevy_bucket_has_room(spot->bucket, size))
        KEVY_TRY(prepare(pool, map, spot, &record));
    struct kevy_bucket_label label = kevy_bucket_label_of(spot->bucket);

    KEVY_TRY(kevy_piece_edit(pool, spot->bucket, 0));
    kevy_bucket_insert(spot->bucket, spot->slot, kevy_bucket_tag(spot->hash, label.depth), &record);
    map->container.size++;
    map->fullest = (uint32_t)kevy_max(map->fullest, label.count + 1);
    return KEVY_OK;
}

enum kevy_status kevy_map_put(struct kevy_piece_pool *pool, struct kevy_map *map,
                              struct kevy_map_spot *spot, struct kevy_bytes value)
{
    note_change(pool, map, spot);
    if (!spot->exists || spot->value.len != value.len ||
        record_in(spot->bucket, spot->slot).piece != 0)
        return insert(pool, map, spot, (struct kevy_record){ .name = spot->name, .value = value });
    size_t offset = (size_t)(spot->value.data - spot->bucket->data);

    KEVY_TRY(kevy_piece_edit(pool, spot->bucket, 0));
    kevy_bytes_copy(spot->bucket->data + offset, value);
    return KEVY_OK;
}

enum kevy_status kevy_map_set(struct kevy_piece_pool *pool, struct kevy_map *map,
                              struct kevy_bytes name, struct kevy_bytes value)
{
    struct kevy_map_spot spot;

    KEVY_TRY(kevy_map_find(pool, map, name, &spot));
    return kevy_map_put(pool, map, &spot, value);
}

struct scan {
    uint64_t place;
    size_t left;
    unsigned last_tag;
    kevy_field_visitor *visit;
    void *context;
};

/* Stops only between two tags, since a place cannot tell the fields of one tag apart. */
static enum kevy_status scan_bucket(struct kevy_piece_pool *pool, struct kevy_map *map,
                                    struct scan *scan)
{
    struct kevy_piece *piece = kevy_map_bucket(map, scan->place << 16);
    struct kevy_bucket_label label = kevy_bucket_label_of(piece);
    uint64_t start = (uint64_t)label.prefix << (48 - label.depth);

    KEVY_TRY(kevy_piece_need(pool, piece));
    const struct kevy_bucket_slot *slots = kevy_bucket_of(piece)->slots;
    size_t slot = kevy_bucket_seek(piece, kevy_bucket_tag(scan->place << 16, label.depth));

    for (; slot < label.slot_count; slot++) {
        if (slots[slot].offset == 0)
            continue;
        if (scan->left == 0 && slots[slot].tag != scan->last_tag) {
            scan->place = start + ((uint64_t)slots[slot].tag << (32 - label.depth));
            return KEVY_OK;
        }
        struct kevy_record field = record_in(piece, slot);

        KEVY_TRY(complete(pool, map, &field));
        scan->visit(scan->context, field.name, field.value);
        scan->left -= scan->left > 0;
        scan->last_tag = slots[slot].tag;
    }
    scan->place = start + (KEVY_PLACE_END >> label.depth);
    return KEVY_OK;
}

enum kevy_status kevy_map_scan(struct kevy_piece_pool *pool, struct kevy_map *map, uint64_t *cursor,
                               size_t limit, kevy_field_visitor *visit, void *context)
{
    struct scan scan = { *cursor, kevy_max(limit, 1), 0, visit, context };

    if (map->container.size == 0)
        scan.place = KEVY_PLACE_END;
    while (scan.left > 0 && scan.place < KEVY_PLACE_END)
        KEVY_TRY(scan_bucket(pool, map, &scan));
    *cursor = scan.place < KEVY_PLACE_END ? scan.place : 0;
    return KEVY_OK;
}

/* Keeps a drawn bucket with a chance in proportion to its fields. Since small buckets merge, that
 * takes a few draws however the map has grown and shrunk. */
static struct kevy_piece *draw_bucket(const struct kevy_map *map, uint64_t *random_state)
{
    const struct kevy_pieces *pieces = &map->container.pieces;
    size_t fullest = kevy_min(map->fullest, map->container.size);

    for (;;) {
        struct kevy_piece *piece =
            &pieces->items[kevy_scale(kevy_random(random_state), pieces->count)];

        if (kevy_piece_is_bucket(piece) &&
            kevy_scale(kevy_random(random_state), fullest) < kevy_bucket_label_of(piece).count)
            return piece;
    }
}

enum kevy_status kevy_map_pick(struct kevy_piece_pool *pool, struct kevy_map *map,
                               uint64_t *random_state, struct kevy_bytes *name_out,
                               struct kevy_bytes *value_out)
{
    struct kevy_piece *piece = draw_bucket(map, random_state);
    size_t slot;

    KEVY_TRY(kevy_piece_need(pool, piece));
    do
        slot = kevy_scale(kevy_random(random_state), kevy_bucket_label_of(piece).slot_count);
    while (kevy_bucket_of(piece)->slots[slot].offset == 0);
    struct kevy_record field = record_in(piece, slot);

    KEVY_TRY(complete(pool, map, &field));
    *name_out = field.name;
    *value_out = field.value;
    return KEVY_OK;
}
