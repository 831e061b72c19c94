/* A member of a large set, sorted set or hash is two cache misses away. A loop over many calls one
 * of these before each, with the members that are left, and so has the misses of a batch overlap.
 * They change nothing, and take a key of any type. */
#ifndef KEVY_KEYSPACE_MEMBERS_H
#define KEVY_KEYSPACE_MEMBERS_H
#include "base/codec.h"
#include "keyspace/key.h"

enum { KEVY_MEMBERS_BATCH = 16 };

/* In a list, each member is the first of `step` items. */
void kevy_members_fetch(const struct kevy_key *key, const struct kevy_bytes *batch, size_t step);
void kevy_members_fetch_blobs(const struct kevy_key *key, struct kevy_reader blobs, size_t step);

static inline void kevy_members_look_ahead(const struct kevy_key *key,
                                           const struct kevy_bytes *next,
                                           const struct kevy_bytes *end, size_t step)
{
    if ((size_t)(end - next) % (KEVY_MEMBERS_BATCH * step) == 0)
        kevy_members_fetch(key, next, step);
}

static inline void kevy_members_look_ahead_in(const struct kevy_key *key, size_t done_count,
                                              struct kevy_reader blobs, size_t step)
{
    if (done_count % KEVY_MEMBERS_BATCH == KEVY_MEMBERS_BATCH - 1)
        kevy_members_fetch_blobs(key, blobs, step);
}
#endif
