/* XXH3, for tables and checksums alike. */
#ifndef KEVY_BASE_HASH_H
#define KEVY_BASE_HASH_H
#include "base/bytes.h"

uint64_t kevy_xxh3(struct kevy_bytes bytes, uint64_t seed);

/* The next number of a quick generator (SplitMix64). Not for secrets. */
static inline uint64_t kevy_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;

    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

/* Maps an evenly spread number to [0, bound), keeping its order. */
static inline uint64_t kevy_scale(uint64_t number, uint64_t bound)
{
    return (uint64_t)(((__uint128_t)number * bound) >> 64);
}

/* The first `bits` bits of a hash, as a number. `bits` may be zero. */
static inline uint64_t kevy_hash_prefix(uint64_t hash, unsigned bits)
{
    return hash >> 1 >> (63 - bits);
}

/* The lowest hash that starts with `prefix`. The prefix after the last one gives zero. */
static inline uint64_t kevy_prefix_start(uint64_t prefix, unsigned bits)
{
    return prefix << 1 << (63 - bits);
}
#endif
