/* Sorted sets whose scores are points (values/geohash.h). The key must be a sorted set or missing.
 */
#ifndef KEVY_KEYSPACE_GEO_H
#define KEVY_KEYSPACE_GEO_H
#include "keyspace/key.h"
#include "values/geo_hits.h"
#include "values/geo_shape.h"

/* KEVY_NOT_FOUND for a missing member. */
enum kevy_status kevy_geo_position(const struct kevy_key *key, struct kevy_bytes member,
                                   struct kevy_geo_point *point_out);

/* Fills an empty buffer with a struct kevy_geo_hit for each member in the shape, and stops at
 * `limit`. Reads only the cells that cover it. The members are lent until the next write. */
enum kevy_status kevy_geo_search(const struct kevy_key *key, const struct kevy_geo_shape *shape,
                                 size_t limit, struct kevy_buffer *hits);
#endif
