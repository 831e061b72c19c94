#include "values/map_layout.h"

enum {
    DEPTH_MAX = 25,      /* enough for 256 GiB, with a directory of 128 MiB */
    UPPER_HALF = 0x8000, /* the first bit of a tag says which half of a bucket its field is in */
    SPLIT_BYTES = KEVY_PIECE_BYTES - KEVY_PIECE_BYTES / 16,
    MERGE_BYTES = KEVY_PIECE_BYTES / 2,
};

static void finish(struct kevy_piece_pool *pool, struct kevy_container *container)
{
    struct kevy_map *map = (struct kevy_map *)container;

    kevy_heap_release(pool->heap, map->directory, sizeof *map->directory << map->depth);
}

static void enter_bucket(struct kevy_map *map, uint32_t number)
{
    struct kevy_bucket_label label = kevy_bucket_label_of(&map->container.pieces.items[number]);
    size_t span = (size_t)1 << (map->depth - label.depth);

    for (size_t i = 0; i < span; i++)
        map->directory[label.prefix * span + i] = number;
    map->fullest = (uint32_t)kevy_max(map->fullest, label.count);
}

/* Makes the directory anew from the labels, at least `depth` deep. */
static enum kevy_status index_buckets(struct kevy_piece_pool *pool, struct kevy_map *map,
                                      unsigned depth)
{
    const struct kevy_pieces *pieces = &map->container.pieces;

    for (const struct kevy_piece *piece = pieces->items; piece < pieces->items + pieces->count;
         piece++) {
        if (kevy_piece_is_bucket(piece))
            depth = (unsigned)kevy_max(depth, kevy_bucket_label_of(piece).depth);
    }
    uint32_t *directory = kevy_heap_take(pool->heap, sizeof *directory << depth);

    if (directory == NULL)
        return KEVY_NO_MEMORY;
    finish(pool, &map->container);
    map->directory = memset(directory, 0, sizeof *directory << depth);
    map->depth = depth;
    map->fullest = 0;
    for (uint32_t number = 0; number < pieces->count; number++) {
        if (kevy_piece_is_bucket(&pieces->items[number]))
            enter_bucket(map, number);
    }
    return KEVY_OK;
}

/* Tells a long field's record the new number of its piece. */
static enum kevy_status enter_long_field(struct kevy_piece_pool *pool, struct kevy_map *map,
                                         uint32_t old_number, uint32_t number)
{
    uint64_t hash = map->container.pieces.items[number].label;
    struct kevy_piece *piece = kevy_map_bucket(map, hash);
    struct kevy_bucket_label label = kevy_bucket_label_of(piece);

    KEVY_TRY(kevy_piece_edit(pool, piece, 0));
    for (size_t slot = kevy_bucket_seek(piece, kevy_bucket_tag(hash, label.depth));
         slot < label.slot_count; slot++) {
        size_t offset = kevy_bucket_of(piece)->slots[slot].offset;

        if (offset != 0 && kevy_record_at(piece, offset).piece == old_number) {
            struct kevy_record record = kevy_record_at(piece, offset);

            record.piece = number;
            kevy_record_write(piece->data + offset, &record);
            break;
        }
    }
    return KEVY_OK;
}

/* The last piece takes its place. */
KEVY_RARE enum kevy_status kevy_map_drop_piece(struct kevy_piece_pool *pool, struct kevy_map *map,
                                               uint32_t number)
{
    struct kevy_pieces *pieces = &map->container.pieces;
    uint32_t last = --pieces->count;

    kevy_piece_clear(pool, &pieces->items[number]);
    pieces->items[number] = pieces->items[last];
    if (number != last && kevy_piece_is_bucket(&pieces->items[number]))
        enter_bucket(map, number);
    else if (number != last)
        KEVY_TRY(enter_long_field(pool, map, last, number));
    if (pieces->count > pieces->capacity / 4)
        return KEVY_OK;
    KEVY_TRY(kevy_pieces_resize(pool, pieces, 2 * pieces->count));
    return index_buckets(pool, map, 0);
}

/* The fields may lie in the bucket that is replaced. */
static enum kevy_status replace(struct kevy_piece_pool *pool, struct kevy_piece *piece,
                                struct kevy_bucket_label label, struct kevy_moving_field *fields)
{
    struct kevy_piece built;

    KEVY_TRY(kevy_bucket_build(pool, label, fields, 0, &built));
    kevy_piece_clear(pool, piece);
    *piece = built;
    return KEVY_OK;
}

static enum kevy_status rebuild(struct kevy_piece_pool *pool, struct kevy_piece *piece,
                                size_t extra_bytes)
{
    struct kevy_piece built;

    KEVY_TRY(kevy_bucket_rebuild(pool, piece, extra_bytes, &built));
    kevy_piece_clear(pool, piece);
    *piece = built;
    return KEVY_OK;
}

/* Gives each field the tag that it has one level deeper, which reorders only those whose tags were
 * equal. Returns how many are in the lower half. */
KEVY_HOT_LOOP static size_t deepen_tags(const struct kevy_map *map, struct kevy_bucket_label label,
                                        struct kevy_moving_field *fields)
{
    size_t lower_count = 0;

    for (size_t i = 0; i < label.count; i++) {
        struct kevy_moving_field field = fields[i];
        struct kevy_record record = kevy_record_at(field.piece, field.offset);
        uint64_t hash = record.piece != 0 ? record.hash : kevy_xxh3(record.name, map->seed);
        size_t first = field.tag < UPPER_HALF ? 0 : lower_count;
        size_t at = i;

        lower_count += field.tag < UPPER_HALF;
        field.tag = (uint16_t)kevy_bucket_tag(hash, label.depth + 1);
        for (; at > first && fields[at - 1].tag > field.tag; at--)
            fields[at] = fields[at - 1];
        fields[at] = field;
    }
    return lower_count;
}

static enum kevy_status split(struct kevy_piece_pool *pool, struct kevy_map *map, uint64_t hash)
{
    struct kevy_moving_field fields[KEVY_BUCKET_SLOTS_MAX];
    struct kevy_pieces *pieces = &map->container.pieces;
    struct kevy_bucket_label whole = kevy_bucket_label_of(kevy_map_bucket(map, hash));
    struct kevy_bucket_label lower = { .depth = whole.depth + 1, .prefix = whole.prefix * 2 };
    struct kevy_bucket_label upper = { .depth = whole.depth + 1, .prefix = lower.prefix + 1 };
    uint32_t upper_number = pieces->count;

    if (whole.depth == DEPTH_MAX)
        return KEVY_NO_MEMORY;
    if (whole.depth == map->depth)
        KEVY_TRY(index_buckets(pool, map, whole.depth + 1));
    KEVY_TRY(kevy_pieces_extend(pool, pieces, upper_number + 1));
    kevy_bucket_list(kevy_map_bucket(map, hash), fields);
    lower.count = (unsigned)deepen_tags(map, whole, fields);
    upper.count = whole.count - lower.count;
    KEVY_TRY(replace(pool, &pieces->items[upper_number], upper, fields + lower.count));
    KEVY_TRY(replace(pool, kevy_map_bucket(map, hash), lower, fields));
    enter_bucket(map, upper_number);
    return KEVY_OK;
}

static size_t needed_bytes(const struct kevy_piece *piece, size_t extra_bytes)
{
    return kevy_bucket_needed_bytes(kevy_bucket_label_of(piece).count + 1,
                                    kevy_bucket_of(piece)->live_bytes + extra_bytes);
}

enum kevy_status kevy_map_make_room(struct kevy_piece_pool *pool, struct kevy_map *map,
                                    uint64_t hash, size_t record_bytes)
{
    while (needed_bytes(kevy_map_bucket(map, hash), record_bytes) > SPLIT_BYTES)
        KEVY_TRY(split(pool, map, hash));
    if (kevy_bucket_has_room(kevy_map_bucket(map, hash), record_bytes))
        return KEVY_OK;
    return rebuild(pool, kevy_map_bucket(map, hash), record_bytes);
}

static enum kevy_status merge(struct kevy_piece_pool *pool, struct kevy_map *map,
                              struct kevy_piece *lower, struct kevy_piece *upper)
{
    struct kevy_moving_field fields[KEVY_BUCKET_SLOTS_MAX];
    struct kevy_bucket_label half = kevy_bucket_label_of(lower);
    struct kevy_bucket_label whole = { .depth = half.depth - 1, .prefix = half.prefix / 2 };

    KEVY_TRY(kevy_piece_need(pool, lower));
    KEVY_TRY(kevy_piece_need(pool, upper));
    size_t lower_count = kevy_bucket_list(lower, fields);

    whole.count = (unsigned)(lower_count + kevy_bucket_list(upper, fields + lower_count));
    for (size_t i = 0; i < whole.count; i++)
        fields[i].tag = fields[i].tag / 2 + (i < lower_count ? 0 : UPPER_HALF);
    KEVY_TRY(replace(pool, lower, whole, fields));
    enter_bucket(map, (uint32_t)(lower - map->container.pieces.items));
    return kevy_map_drop_piece(pool, map, (uint32_t)(upper - map->container.pieces.items));
}

/* False if the bucket has no other half, or the two are too large to be one. */
static bool find_halves(const struct kevy_map *map, uint64_t hash, struct kevy_piece **lower_out,
                        struct kevy_piece **upper_out)
{
    unsigned depth = kevy_bucket_label_of(kevy_map_bucket(map, hash)).depth;
    uint64_t last_bit = kevy_prefix_start(1, depth);

    *lower_out = kevy_map_bucket(map, hash & ~last_bit);
    *upper_out = kevy_map_bucket(map, hash | last_bit);
    return depth > 0 &&
           kevy_bucket_label_of(*lower_out).depth == kevy_bucket_label_of(*upper_out).depth &&
           (*lower_out)->size + (*upper_out)->size <= MERGE_BYTES;
}

KEVY_RARE enum kevy_status kevy_map_tighten(struct kevy_piece_pool *pool, struct kevy_map *map,
                                            uint64_t hash)
{
    struct kevy_piece *lower;
    struct kevy_piece *upper;

    KEVY_TRY(rebuild(pool, kevy_map_bucket(map, hash), 0));
    while (find_halves(map, hash, &lower, &upper))
        KEVY_TRY(merge(pool, map, lower, upper));
    return KEVY_OK;
}

/* Maps that shared a seed would fill each other in the order of their hashes, which crowds the
 * slots. The first name makes a seed that a replay arrives at again, so cursors outlive a crash. */
enum kevy_status kevy_map_start(struct kevy_piece_pool *pool, struct kevy_map *map,
                                struct kevy_bytes first_name)
{
    map->seed = kevy_xxh3(first_name, pool->seed);
    KEVY_TRY(kevy_pieces_extend(pool, &map->container.pieces, 1));
    KEVY_TRY(replace(pool, map->container.pieces.items, (struct kevy_bucket_label){ 0 }, NULL));
    return index_buckets(pool, map, 0);
}

static void save(const struct kevy_container *container, struct kevy_buffer *out)
{
    kevy_put_varint(out, ((const struct kevy_map *)container)->seed);
}

static enum kevy_status restore(struct kevy_piece_pool *pool, struct kevy_container *container,
                                struct kevy_reader *saved)
{
    struct kevy_map *map = (struct kevy_map *)container;
    struct kevy_pieces *pieces = &container->pieces;
    uint64_t size = 0;
    uint64_t covered = 0; /* in buckets of the greatest depth */

    map->seed = kevy_read_varint(saved);
    for (uint32_t number = 0; number < pieces->count; number++) {
        struct kevy_bucket_label label = kevy_bucket_label_of(&pieces->items[number]);

        if (!kevy_piece_is_bucket(&pieces->items[number]))
            continue;
        if (label.depth > DEPTH_MAX || (uint64_t)label.prefix >> label.depth != 0)
            return KEVY_CORRUPT;
        size += label.count;
        covered += (uint64_t)1 << (DEPTH_MAX - label.depth);
    }
    if (size != container->size || covered != (pieces->count > 0 ? 1U << DEPTH_MAX : 0))
        return KEVY_CORRUPT;
    return pieces->count > 0 ? index_buckets(pool, map, 0) : KEVY_OK;
}

static void compact(struct kevy_piece_pool *pool, struct kevy_container *container, size_t number)
{
    struct kevy_map *map = (struct kevy_map *)container;

    if (number == 0)
        map->directory =
            kevy_heap_gather(pool->heap, map->directory, sizeof *map->directory << map->depth);
}

const struct kevy_container_kind kevy_map_kind = { save, restore, finish, compact };
