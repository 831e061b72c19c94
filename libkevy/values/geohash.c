#include "values/geohash.h"

#include <math.h>

/* Puts a zero above each bit. */
static uint64_t spread(uint64_t bits)
{
    bits = (bits | bits << 16) & 0x0000ffff0000ffff;
    bits = (bits | bits << 8) & 0x00ff00ff00ff00ff;
    bits = (bits | bits << 4) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits << 2) & 0x3333333333333333;
    return (bits | bits << 1) & 0x5555555555555555;
}

static uint32_t gather(uint64_t bits)
{
    bits &= 0x5555555555555555;
    bits = (bits | bits >> 1) & 0x3333333333333333;
    bits = (bits | bits >> 2) & 0x0f0f0f0f0f0f0f0f;
    bits = (bits | bits >> 4) & 0x00ff00ff00ff00ff;
    bits = (bits | bits >> 8) & 0x0000ffff0000ffff;
    return (uint32_t)(bits | bits >> 16);
}

static uint64_t bits_of_cell(struct kevy_geo_cell cell)
{
    return spread(cell.column) << 1 | spread(cell.row);
}

/* An axis runs from -max to max. */
static uint32_t index_of(double degrees, double max, unsigned level)
{
    return (uint32_t)((degrees + max) / (2 * max) * (1 << level));
}

static double edge_of(double index, double max, unsigned level)
{
    return index / (1 << level) * (2 * max) - max;
}

bool kevy_geo_point_is_on_grid(struct kevy_geo_point point)
{
    return fabs(point.longitude) <= KEVY_LONGITUDE_MAX && fabs(point.latitude) <= KEVY_LATITUDE_MAX;
}

struct kevy_geo_cell kevy_geo_cell_of(struct kevy_geo_point point, unsigned level)
{
    return (struct kevy_geo_cell){ index_of(point.longitude, KEVY_LONGITUDE_MAX, level),
                                   index_of(point.latitude, KEVY_LATITUDE_MAX, level), level };
}

double kevy_score_of_point(struct kevy_geo_point point)
{
    return kevy_geo_first_score(kevy_geo_cell_of(point, KEVY_GEO_FINEST_LEVEL));
}

struct kevy_geo_area kevy_geo_area_of(struct kevy_geo_cell cell)
{
    return (struct kevy_geo_area){
        .west = edge_of(cell.column, KEVY_LONGITUDE_MAX, cell.level),
        .east = edge_of(cell.column + 1.0, KEVY_LONGITUDE_MAX, cell.level),
        .south = edge_of(cell.row, KEVY_LATITUDE_MAX, cell.level),
        .north = edge_of(cell.row + 1.0, KEVY_LATITUDE_MAX, cell.level),
    };
}

/* ZADD may have given any score. One that no integer holds reads as it does in Valkey on x86. */
static uint64_t bits_of_score(double score)
{
    if (score >= 0)
        return score < 0x1p64 ? (uint64_t)score : 0;
    return (uint64_t)(int64_t)fmax(score, -0x1p63);
}

static double middle(double low, double high, double max)
{
    double degrees = (low + high) / 2;

    return degrees < max ? degrees : max;
}

struct kevy_geo_point kevy_geo_point_of_score(double score)
{
    uint64_t bits = bits_of_score(score);
    struct kevy_geo_cell cell = { gather(bits >> 1), gather(bits), KEVY_GEO_FINEST_LEVEL };
    struct kevy_geo_area area = kevy_geo_area_of(cell);

    return (struct kevy_geo_point){ middle(area.west, area.east, KEVY_LONGITUDE_MAX),
                                    middle(area.south, area.north, KEVY_LATITUDE_MAX) };
}

struct kevy_geo_cell kevy_geo_neighbour(struct kevy_geo_cell cell, int east, int north)
{
    uint32_t count = 1U << cell.level;

    if (east != 0)
        cell.column = (cell.column + east) % count;
    if (north != 0)
        cell.row = (cell.row + north) % count;
    return cell;
}

static double score_at(uint64_t bits, unsigned level)
{
    return (double)(bits << 2 * (KEVY_GEO_FINEST_LEVEL - level));
}

double kevy_geo_first_score(struct kevy_geo_cell cell)
{
    return score_at(bits_of_cell(cell), cell.level);
}

double kevy_geo_end_score(struct kevy_geo_cell cell)
{
    return score_at(bits_of_cell(cell) + 1, cell.level);
}

void kevy_write_geohash(char to[KEVY_GEOHASH_TEXT_BYTES], struct kevy_geo_point point)
{
    struct kevy_geo_cell cell = kevy_geo_cell_of(point, KEVY_GEO_FINEST_LEVEL);

    cell.row = index_of(point.latitude, 90, cell.level);
    uint64_t bits = bits_of_cell(cell);

    for (unsigned i = 0; i < KEVY_GEOHASH_TEXT_BYTES - 1; i++)
        to[i] = "0123456789bcdefghjkmnpqrstuvwxyz"[bits >> (2 * cell.level - 5 * (i + 1)) & 31];
    to[KEVY_GEOHASH_TEXT_BYTES - 1] = '0'; /* as in Valkey, though two bits are left */
}
