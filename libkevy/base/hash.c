#include "base/hash.h"

/* A call into the shared library would cost as much as hashing a short key. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t kevy_xxh3(struct kevy_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.len, seed);
}
