/* Points and lengths, as the geo commands read and write them. */
#ifndef KEVY_COMMANDS_GEO_TEXT_H
#define KEVY_COMMANDS_GEO_TEXT_H
#include "commands/command.h"
#include "values/geohash.h"

/* A longitude and a latitude, on the grid. */
enum kevy_status kevy_geo_point_of(struct kevy_call *call, const struct kevy_bytes words[2],
                                   struct kevy_geo_point *point_out);

/* Such as "km". Gives its length. */
enum kevy_status kevy_unit_of(struct kevy_call *call, struct kevy_bytes word, double *unit_m_out);

/* The point is that of a score. */
enum kevy_status kevy_reply_point(struct kevy_reply *reply, struct kevy_geo_point point);

/* Between two points, in any unit. */
enum kevy_status kevy_reply_distance(struct kevy_reply *reply, double distance);
#endif
