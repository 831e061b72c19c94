#include "commands/geo/geo_text.h"

#include <math.h>

#include "base/double.h"
#include "base/number.h"
#include "commands/call.h"

#define DEGREE_SCALE UINT64_C(100000000000000000)
#define DISTANCE_SCALE UINT64_C(10000)

enum kevy_status kevy_geo_point_of(struct kevy_call *call, const struct kevy_bytes words[2],
                                   struct kevy_geo_point *point_out)
{
    if (!kevy_parse_double(words[0], &point_out->longitude) ||
        !kevy_parse_double(words[1], &point_out->latitude))
        return KEVY_NOT_FLOAT;
    if (!kevy_geo_point_is_on_grid(*point_out))
        return KEVY_REFUSE(call, "ERR invalid longitude,latitude pair %s,%s",
                           kevy_fixed_of(point_out->longitude, 6).text,
                           kevy_fixed_of(point_out->latitude, 6).text);
    return KEVY_OK;
}

enum kevy_status kevy_unit_of(struct kevy_call *call, struct kevy_bytes word, double *unit_m_out)
{
    static const struct {
        const char *name;
        double length_m;
    } units[] = { { "M", 1 }, { "KM", 1000 }, { "FT", 0.3048 }, { "MI", 1609.34 } };

    for (size_t i = 0; i < KEVY_COUNT_OF(units); i++) {
        *unit_m_out = units[i].length_m;
        if (kevy_bytes_is(word, units[i].name))
            return KEVY_OK;
    }
    return KEVY_REFUSE(call, "ERR unsupported unit provided. please use M, KM, FT, MI");
}

/* Writes `scaled / scale` with all its places. The point takes the place of a leading one, which
 * keeps the fraction's zeros. */
static char *write_fixed(char *to, uint64_t scaled, uint64_t scale)
{
    char *point = kevy_write_unsigned(to, scaled / scale);
    char *end = kevy_write_unsigned(point, scale + scaled % scale);

    *point = '.';
    return end;
}

/* Exact, and rounds a half to even, as printf() does at many times the cost. The middle of a cell
 * is far enough from zero for the shift. */
static uint64_t scaled_degrees(double degrees)
{
    int exponent;
    __uint128_t product = (uint64_t)(frexp(degrees, &exponent) * 0x1p53);
    unsigned shift = (unsigned)(53 - exponent);

    product *= DEGREE_SCALE;
    product += ((__uint128_t)1 << (shift - 1)) - 1 + (product >> shift & 1);
    return (uint64_t)(product >> shift);
}

static enum kevy_status reply_degrees(struct kevy_reply *reply, double degrees)
{
    char text[KEVY_DOUBLE_TEXT_MAX] = "-";
    char *end = write_fixed(text + (degrees < 0), scaled_degrees(fabs(degrees)), DEGREE_SCALE);

    while (end[-1] == '0')
        end--;
    if (end[-1] == '.')
        end--;
    return kevy_reply_double_text(reply, (struct kevy_bytes){ text, (size_t)(end - text) });
}

enum kevy_status kevy_reply_point(struct kevy_reply *reply, struct kevy_geo_point point)
{
    kevy_reply_array(reply, 2);
    reply_degrees(reply, point.longitude);
    return reply_degrees(reply, point.latitude);
}

enum kevy_status kevy_reply_distance(struct kevy_reply *reply, double distance)
{
    char text[KEVY_DOUBLE_TEXT_MAX];
    char *end = write_fixed(text, (uint64_t)llrint(distance * DISTANCE_SCALE), DISTANCE_SCALE);

    return kevy_reply_bulk(reply, (struct kevy_bytes){ text, (size_t)(end - text) });
}
