/* How far a replica has come. It is a key of the system database, written together with the writes
 * that it counts, so every recovery leaves the two agreeing. */
#ifndef KEVY_KEYSPACE_BOOKMARK_H
#define KEVY_KEYSPACE_BOOKMARK_H
#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

#define KEVY_BOOKMARK_KEY "upstream"

struct kevy_keyspace;

/* Names one state of a server's data: see replication/README.md. Zeroed, it names none. */
struct kevy_token {
    uint64_t epoch;
    uint64_t position;
    uint64_t proof;
};

enum kevy_wholeness {
    KEVY_WHOLE,
    KEVY_FILLING,   /* with a full copy, whose declarations are only stored until it ends */
    KEVY_BROKEN,    /* it has missed a write, and only a full copy mends that */
    KEVY_IMPORTING, /* a full copy from Redis, under declarations of its own */
};

/* Stored as it stands. Each shard has its own wholeness; of the rest, the first shard's counts. */
struct kevy_bookmark {
    struct kevy_token token;
    uint64_t tenure; /* see replication/lineage.h */
    uint64_t wholeness;
};

static inline bool kevy_token_equal(struct kevy_token left, struct kevy_token right)
{
    return left.epoch == right.epoch && left.position == right.position &&
           left.proof == right.proof;
}

static inline bool kevy_bookmark_is_loading(struct kevy_bookmark bookmark)
{
    return bookmark.wholeness == KEVY_FILLING || bookmark.wholeness == KEVY_IMPORTING;
}

/* All leave it in `keyspace->bookmark`, which is zeroed if there has never been one. */
enum kevy_status kevy_bookmark_load(struct kevy_keyspace *keyspace);
enum kevy_status kevy_bookmark_store(struct kevy_keyspace *keyspace, struct kevy_bookmark bookmark);
enum kevy_status kevy_bookmark_break(struct kevy_keyspace *keyspace);
#endif
