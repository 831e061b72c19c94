/* How a map is laid out in its pieces, of which none is unused. For this folder only. Pieces may
 * move in any function here that changes the map. */
#ifndef KEVY_VALUES_MAP_LAYOUT_H
#define KEVY_VALUES_MAP_LAYOUT_H
#include "base/hash.h"
#include "values/bucket.h"
#include "values/map.h"

enum { KEVY_PLAIN_RECORD_MAX = 2048 };

static inline struct kevy_piece *kevy_map_bucket(const struct kevy_map *map, uint64_t hash)
{
    return &map->container.pieces.items[map->directory[kevy_hash_prefix(hash, map->depth)]];
}

/* Gives an empty map its seed and its first bucket. */
enum kevy_status kevy_map_start(struct kevy_piece_pool *pool, struct kevy_map *map,
                                struct kevy_bytes first_name);

/* Both work on the bucket that `hash` falls in, whose bytes are in memory. The first rebuilds or
 * splits it to make room for a record, and the second rebuilds or merges it to save memory. */
enum kevy_status kevy_map_make_room(struct kevy_piece_pool *pool, struct kevy_map *map,
                                    uint64_t hash, size_t record_bytes);
enum kevy_status kevy_map_tighten(struct kevy_piece_pool *pool, struct kevy_map *map,
                                  uint64_t hash);

/* For a piece that nothing refers to any more. */
enum kevy_status kevy_map_drop_piece(struct kevy_piece_pool *pool, struct kevy_map *map,
                                     uint32_t number);
#endif
