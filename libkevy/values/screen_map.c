/* Screens a map: see bucket.h for what must hold. */
#include "values/map_layout.h"
#include "values/screen.h"

struct screening {
    struct kevy_piece_pool *pool;
    struct kevy_map *map;
    struct kevy_screener *screener;
    size_t used_pieces;

    /* Of the bucket at hand. */
    struct kevy_piece *bucket;
    size_t live_bytes;
    size_t count;
    uint64_t hashes[KEVY_BUCKET_SLOTS_MAX];
    struct kevy_claims claims;
};

/* Returns the size of the record at the offset, or zero if it is malformed. */
static size_t measure_record(const struct kevy_piece *piece, size_t offset)
{
    struct kevy_reader rest = { piece->data + offset, .end = piece->data + piece->size };
    uint64_t lead = kevy_read_varint(&rest);

    kevy_read_bytes(&rest, lead != 0 ? (lead - 1) / 2 : sizeof(uint32_t) + sizeof(uint64_t));
    if (lead != 0 && lead % 2 == 0)
        kevy_read_blob(&rest);
    if (rest.failed)
        return 0;
    struct kevy_record record = kevy_record_at(piece, offset);
    size_t size = kevy_record_size(&record);

    return rest.at == piece->data + offset + size ? size : 0;
}

static enum kevy_status screen_field(struct screening *screening, struct kevy_record field,
                                     unsigned tag)
{
    const struct kevy_map *map = screening->map;
    unsigned depth = kevy_bucket_label_of(screening->bucket).depth;
    uint64_t hash = kevy_xxh3(field.name, map->seed);

    KEVY_DEMAND(kevy_map_bucket(map, hash) == screening->bucket);
    KEVY_DEMAND(kevy_bucket_tag(hash, depth) == tag);
    for (size_t i = screening->count;
         i-- > 0 && kevy_bucket_tag(screening->hashes[i], depth) == tag;)
        KEVY_DEMAND(screening->hashes[i] != hash);
    screening->hashes[screening->count++] = hash;
    if (screening->screener == NULL)
        return KEVY_OK;
    return screening->screener->check(screening->screener, field.name, field.value);
}

static enum kevy_status screen_long_field(struct screening *screening, struct kevy_record way,
                                          unsigned tag)
{
    KEVY_DEMAND(way.piece < screening->map->container.pieces.count);
    struct kevy_piece *own = &screening->map->container.pieces.items[way.piece];

    KEVY_TRY(kevy_piece_need(screening->pool, own));
    KEVY_DEMAND(own->label == (way.hash | KEVY_LONG_FIELD_BIT));
    KEVY_DEMAND(own->size > 0 && measure_record(own, 0) != 0 && kevy_record_at(own, 0).piece == 0);
    KEVY_TRY(screen_field(screening, kevy_record_at(own, 0), tag));
    kevy_piece_let_go(screening->pool, own);
    screening->used_pieces++;
    return screening->hashes[screening->count - 1] == way.hash ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_slot(struct screening *screening, struct kevy_bucket_slot slot)
{
    const struct kevy_piece *piece = screening->bucket;

    KEVY_DEMAND(slot.offset >= kevy_bucket_of(piece)->records_start && slot.offset < piece->size);
    size_t size = measure_record(piece, slot.offset);

    KEVY_DEMAND(size > 0 && size <= KEVY_PLAIN_RECORD_MAX);
    KEVY_DEMAND(kevy_claim_range(&screening->claims, slot.offset, size));
    screening->live_bytes += size;
    struct kevy_record record = kevy_record_at(piece, slot.offset);

    return record.piece != 0 ? screen_long_field(screening, record, slot.tag)
                             : screen_field(screening, record, slot.tag);
}

static bool has_sound_header(const struct kevy_piece *piece)
{
    const struct kevy_bucket *bucket = kevy_bucket_of(piece);
    struct kevy_bucket_label label = kevy_bucket_label_of(piece);

    if (piece->size < sizeof *bucket || piece->size > KEVY_PIECE_BYTES)
        return false;
    size_t slots_end = sizeof *bucket + label.slot_count * sizeof *bucket->slots;

    return kevy_bucket_needed_bytes(label.count, 0) <= slots_end &&
           slots_end <= bucket->records_start && bucket->records_start <= piece->size;
}

static enum kevy_status screen_bucket(struct screening *screening, struct kevy_piece *piece)
{
    struct kevy_bucket_label label = kevy_bucket_label_of(piece);

    KEVY_TRY(kevy_piece_need(screening->pool, piece));
    KEVY_DEMAND(has_sound_header(piece));
    const struct kevy_bucket *bucket = kevy_bucket_of(piece);

    screening->bucket = piece;
    screening->live_bytes = 0;
    screening->count = 0;
    memset(&screening->claims, 0, piece->size);
    for (size_t i = 0; i < label.slot_count; i++) {
        KEVY_DEMAND(i == 0 || bucket->slots[i - 1].tag <= bucket->slots[i].tag);
        if (bucket->slots[i].offset != 0)
            KEVY_TRY(screen_slot(screening, bucket->slots[i]));
    }
    KEVY_DEMAND(screening->count == label.count && screening->live_bytes == bucket->live_bytes);
    kevy_piece_let_go(screening->pool, piece);
    screening->used_pieces++;
    return KEVY_OK;
}

/* The buckets must follow each other without a gap or an overlap, and no piece may be left over. */
static enum kevy_status screen_buckets(struct screening *screening)
{
    struct kevy_map *map = screening->map;
    uint64_t hash = 0;

    KEVY_DEMAND(kevy_piece_is_bucket(map->container.pieces.items));
    do {
        struct kevy_bucket_label label = kevy_bucket_label_of(kevy_map_bucket(map, hash));

        KEVY_DEMAND(kevy_prefix_start(label.prefix, label.depth) == hash);
        KEVY_TRY(screen_bucket(screening, kevy_map_bucket(map, hash)));
        hash += kevy_prefix_start(1, label.depth);
    } while (hash != 0);
    return screening->used_pieces == map->container.pieces.count ? KEVY_OK : KEVY_INVALID;
}

enum kevy_status kevy_map_screen(struct kevy_piece_pool *pool, struct kevy_map *map,
                                 struct kevy_screener *screener)
{
    struct screening screening; /* too large to be zeroed for each map */

    screening.pool = pool;
    screening.map = map;
    screening.screener = screener;
    screening.used_pieces = 0;
    return map->container.pieces.count > 0 ? screen_buckets(&screening) : KEVY_OK;
}
