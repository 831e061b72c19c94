/* Points on the earth as scores. A grid of 2^level columns and rows covers all longitudes, and the
 * latitudes of a Mercator map. A score interleaves the bits of a column and a row at the finest
 * level, so each cell of any level is one range of scores. */
#ifndef KEVY_VALUES_GEOHASH_H
#define KEVY_VALUES_GEOHASH_H
#include "base/bytes.h"

#define KEVY_LONGITUDE_MAX 180.0
#define KEVY_LATITUDE_MAX 85.05112878

enum { KEVY_GEO_FINEST_LEVEL = 26, KEVY_GEOHASH_TEXT_BYTES = 11 };

/* In degrees. */
struct kevy_geo_point {
    double longitude;
    double latitude;
};

struct kevy_geo_area {
    double west;
    double east;
    double south;
    double north;
};

/* A point on the grid's eastern or northern edge is in a column or row one past the last. */
struct kevy_geo_cell {
    uint32_t column;
    uint32_t row;
    unsigned level;
};

bool kevy_geo_point_is_on_grid(struct kevy_geo_point point);

/* The point is on the grid. */
struct kevy_geo_cell kevy_geo_cell_of(struct kevy_geo_point point, unsigned level);
double kevy_score_of_point(struct kevy_geo_point point);

/* The middle of the score's cell. Any score gives a point on the grid. */
struct kevy_geo_point kevy_geo_point_of_score(double score);

/* One step east or west, and north or south, around the edges. */
struct kevy_geo_cell kevy_geo_neighbour(struct kevy_geo_cell cell, int east, int north);

struct kevy_geo_area kevy_geo_area_of(struct kevy_geo_cell cell);

/* A cell has the scores from the first up to, but without, the end. */
double kevy_geo_first_score(struct kevy_geo_cell cell);
double kevy_geo_end_score(struct kevy_geo_cell cell);

/* The standard geohash, whose grid reaches the poles. No terminator. */
void kevy_write_geohash(char to[KEVY_GEOHASH_TEXT_BYTES], struct kevy_geo_point point);
#endif
