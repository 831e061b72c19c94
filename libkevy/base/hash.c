#include "base/hash.h"

/* A call into the shared library would cost as much as hashing a short key. */
#define XXH_INLINE_ALL
#include <xxhash.h>

KEVY_RARE static uint64_t hash_any(struct kevy_bytes bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.data, bytes.len, seed);
}

/* Knowing the bound, the compiler leaves out the code for long inputs and can inline the rest. */
uint64_t kevy_xxh3(struct kevy_bytes bytes, uint64_t seed)
{
    return bytes.len <= 16 ? XXH3_64bits_withSeed(bytes.data, bytes.len, seed)
                           : hash_any(bytes, seed);
}
