#include "values/geo_shape.h"

#include <math.h>

#define EARTH_RADIUS_M 6372797.560856
#define MERCATOR_HALF_WIDTH_M 20037726.37
#define DEGREE (M_PI / 180)

static double meridian_distance_m(double from_latitude, double to_latitude)
{
    return EARTH_RADIUS_M * fabs(to_latitude * DEGREE - from_latitude * DEGREE);
}

/* The haversine formula. */
double kevy_geo_distance_m(struct kevy_geo_point from, struct kevy_geo_point to)
{
    double across = sin((to.longitude * DEGREE - from.longitude * DEGREE) / 2);

    if (across == 0)
        return meridian_distance_m(from.latitude, to.latitude);
    double along = sin((to.latitude * DEGREE - from.latitude * DEGREE) / 2);
    double narrowing = cos(from.latitude * DEGREE) * cos(to.latitude * DEGREE);
    double haversine = along * along + narrowing * across * across;

    return 2 * EARTH_RADIUS_M * asin(haversine < 1 ? sqrt(haversine) : 1);
}

/* A shape spans the most longitudes at its edge towards the pole. */
static struct kevy_geo_shape shape_around(struct kevy_geo_point centre, double half_width_m,
                                          double half_height_m)
{
    double rise = half_height_m / EARTH_RADIUS_M / DEGREE;
    double widest_latitude = centre.latitude + (centre.latitude < 0 ? -rise : rise);
    double run = half_width_m / EARTH_RADIUS_M / cos(widest_latitude * DEGREE) / DEGREE;

    return (struct kevy_geo_shape){
        .centre = centre,
        .half_width_m = half_width_m,
        .half_height_m = half_height_m,
        .bounds = { centre.longitude - run, centre.longitude + run, centre.latitude - rise,
                    centre.latitude + rise },
    };
}

struct kevy_geo_shape kevy_geo_circle(struct kevy_geo_point centre, double radius_m)
{
    struct kevy_geo_shape circle = shape_around(centre, radius_m, radius_m);

    circle.form = KEVY_GEO_CIRCLE;
    circle.reach_m = radius_m;
    return circle;
}

struct kevy_geo_shape kevy_geo_box(struct kevy_geo_point centre, double width_m, double height_m)
{
    struct kevy_geo_shape box = shape_around(centre, width_m / 2, height_m / 2);

    box.form = KEVY_GEO_BOX;
    box.reach_m = hypot(box.half_width_m, box.half_height_m);
    return box;
}

/* The point above their mean in space. */
static struct kevy_geo_point centre_of(const struct kevy_geo_point *points, size_t count)
{
    double x = 0;
    double y = 0;
    double z = 0;

    for (const struct kevy_geo_point *point = points; point < points + count; point++) {
        x += cos(point->latitude * DEGREE) * cos(point->longitude * DEGREE);
        y += cos(point->latitude * DEGREE) * sin(point->longitude * DEGREE);
        z += sin(point->latitude * DEGREE);
    }
    return (struct kevy_geo_point){ atan2(y, x) / DEGREE, atan2(z, sqrt(x * x + y * y)) / DEGREE };
}

static struct kevy_geo_area bounds_of(const struct kevy_geo_point *points, size_t count)
{
    struct kevy_geo_area bounds = { INFINITY, -INFINITY, INFINITY, -INFINITY };

    for (const struct kevy_geo_point *point = points; point < points + count; point++) {
        bounds.west = fmin(bounds.west, point->longitude);
        bounds.east = fmax(bounds.east, point->longitude);
        bounds.south = fmin(bounds.south, point->latitude);
        bounds.north = fmax(bounds.north, point->latitude);
    }
    return bounds;
}

struct kevy_geo_shape kevy_geo_polygon(const struct kevy_geo_point *vertices, size_t count)
{
    struct kevy_geo_shape polygon = { .form = KEVY_GEO_POLYGON,
                                      .centre = centre_of(vertices, count),
                                      .bounds = bounds_of(vertices, count),
                                      .vertices = vertices,
                                      .vertex_count = count };

    for (unsigned i = 0; i < 4; i++) {
        struct kevy_geo_point corner = { i % 2 ? polygon.bounds.east : polygon.bounds.west,
                                         i / 2 ? polygon.bounds.north : polygon.bounds.south };

        polygon.reach_m = fmax(polygon.reach_m, kevy_geo_distance_m(polygon.centre, corner));
    }
    return polygon;
}

/* From inside, a line to the east crosses an odd number of edges. */
static bool is_in_polygon(const struct kevy_geo_shape *polygon, struct kevy_geo_point point)
{
    struct kevy_geo_point to = polygon->vertices[polygon->vertex_count - 1];
    bool is_inside = false;

    for (size_t i = 0; i < polygon->vertex_count; i++) {
        struct kevy_geo_point from = polygon->vertices[i];

        if ((from.latitude > point.latitude) != (to.latitude > point.latitude)) {
            double run = (to.longitude - from.longitude) * (point.latitude - from.latitude) /
                         (to.latitude - from.latitude);

            is_inside ^= point.longitude < from.longitude + run;
        }
        to = from;
    }
    return is_inside;
}

static bool is_in_box(const struct kevy_geo_shape *box, struct kevy_geo_point point)
{
    struct kevy_geo_point abreast = { box->centre.longitude, point.latitude };

    return meridian_distance_m(point.latitude, box->centre.latitude) <= box->half_height_m &&
           kevy_geo_distance_m(point, abreast) <= box->half_width_m;
}

/* Spares most points of the cells their sines. The margin is for rounding. */
static bool may_be_in_circle(const struct kevy_geo_shape *circle, struct kevy_geo_point point)
{
    const struct kevy_geo_area *bounds = &circle->bounds;
    const double margin = 1e-9;

    if (point.latitude < bounds->south - margin || point.latitude > bounds->north + margin)
        return false;
    bool passes_an_edge = bounds->south < -90 || bounds->north > 90 ||
                          bounds->west < margin - 180 || bounds->east > 180 - margin;

    return passes_an_edge ||
           (point.longitude >= bounds->west - margin && point.longitude <= bounds->east + margin);
}

bool kevy_geo_contains(const struct kevy_geo_shape *shape, struct kevy_geo_point point,
                       double *distance_m_out)
{
    if ((shape->form == KEVY_GEO_CIRCLE && !may_be_in_circle(shape, point)) ||
        (shape->form == KEVY_GEO_BOX && !is_in_box(shape, point)) ||
        (shape->form == KEVY_GEO_POLYGON && !is_in_polygon(shape, point)))
        return false;
    *distance_m_out = kevy_geo_distance_m(shape->centre, point);
    return shape->form != KEVY_GEO_CIRCLE || *distance_m_out <= shape->reach_m;
}

/* Cells narrow towards the poles, so coarser ones are taken there. */
static unsigned level_for(double reach_m, double latitude)
{
    int level = -1 - (fabs(latitude) > 66) - (fabs(latitude) > 80);

    while (level < KEVY_GEO_FINEST_LEVEL && reach_m < MERCATOR_HALF_WIDTH_M) {
        reach_m *= 2;
        level++;
    }
    return level > 1 ? (unsigned)level : 1;
}

static bool passes_neighbours(struct kevy_geo_area bounds, struct kevy_geo_cell cell)
{
    struct kevy_geo_area north_east = kevy_geo_area_of(kevy_geo_neighbour(cell, 1, 1));
    struct kevy_geo_area south_west = kevy_geo_area_of(kevy_geo_neighbour(cell, -1, -1));

    return bounds.north > north_east.north || bounds.east > north_east.east ||
           bounds.south < south_west.south || bounds.west < south_west.west;
}

/* The centre of a polygon may lie nearer to a pole than the grid goes. */
static struct kevy_geo_cell central_cell(const struct kevy_geo_shape *shape)
{
    struct kevy_geo_point centre = shape->centre;
    unsigned level = level_for(shape->reach_m, centre.latitude);

    if (!kevy_geo_point_is_on_grid(centre))
        centre.latitude = copysign(floor(KEVY_LATITUDE_MAX), centre.latitude);
    if (level > 1 && passes_neighbours(shape->bounds, kevy_geo_cell_of(centre, level)))
        level--;
    return kevy_geo_cell_of(centre, level);
}

struct direction {
    int east;
    int north;
};

static bool ends_before(struct kevy_geo_area bounds, struct kevy_geo_area area,
                        struct direction way)
{
    return (way.north > 0 && bounds.north < area.north) ||
           (way.north < 0 && bounds.south > area.south) ||
           (way.east > 0 && bounds.east < area.east) || (way.east < 0 && bounds.west > area.west);
}

size_t kevy_geo_cover(const struct kevy_geo_shape *shape,
                      struct kevy_geo_cell cells_out[KEVY_GEO_COVER_MAX])
{
    static const struct direction ways[] = { { 0, 1 }, { 0, -1 }, { 1, 0 },  { -1, 0 },
                                             { 1, 1 }, { -1, 1 }, { 1, -1 }, { -1, -1 } };
    struct kevy_geo_cell centre = central_cell(shape);
    struct kevy_geo_area area = kevy_geo_area_of(centre);
    size_t count = 0;

    cells_out[count++] = centre;
    for (size_t i = 0; i < KEVY_COUNT_OF(ways); i++) {
        /* In a grid of two by two, opposite ways lead to the same cell. */
        bool is_needless = centre.level == 1 ? ways[i].east < 0 || ways[i].north < 0
                                             : ends_before(shape->bounds, area, ways[i]);

        if (!is_needless)
            cells_out[count++] = kevy_geo_neighbour(centre, ways[i].east, ways[i].north);
    }
    return count;
}
