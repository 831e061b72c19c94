/* Shapes on a round earth, and the cells that a search for one reads. Lengths are in metres. */
#ifndef KEVY_VALUES_GEO_SHAPE_H
#define KEVY_VALUES_GEO_SHAPE_H
#include "values/geohash.h"

enum kevy_geo_form { KEVY_GEO_CIRCLE, KEVY_GEO_BOX, KEVY_GEO_POLYGON };

/* Made by the next three functions. */
struct kevy_geo_shape {
    enum kevy_geo_form form;
    struct kevy_geo_point centre;
    double reach_m; /* from the centre to the farthest corner */
    double half_width_m;
    double half_height_m;
    struct kevy_geo_area bounds;
    const struct kevy_geo_point *vertices;
    size_t vertex_count;
};

/* The points are on the grid, and no length is negative. */
struct kevy_geo_shape kevy_geo_circle(struct kevy_geo_point centre, double radius_m);
struct kevy_geo_shape kevy_geo_box(struct kevy_geo_point centre, double width_m, double height_m);

/* Borrows the vertices. Its edges are straight on a map of longitudes and latitudes. */
struct kevy_geo_shape kevy_geo_polygon(const struct kevy_geo_point *vertices, size_t count);

double kevy_geo_distance_m(struct kevy_geo_point from, struct kevy_geo_point to);

/* If it does, gives the point's distance from the centre. */
bool kevy_geo_contains(const struct kevy_geo_shape *shape, struct kevy_geo_point point,
                       double *distance_m_out);

/* The centre's cell and those of its neighbours that the shape may reach, at a level where they are
 * about its size. Returns their count. They and their order are Valkey's, which decides the order
 * of a search that is not sorted. */
enum { KEVY_GEO_COVER_MAX = 9 };
size_t kevy_geo_cover(const struct kevy_geo_shape *shape,
                      struct kevy_geo_cell cells_out[KEVY_GEO_COVER_MAX]);
#endif
