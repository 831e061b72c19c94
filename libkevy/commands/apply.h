/* ".apply facts effects" is the write with which a replica repeats its primary's. Each shard gets
 * the effects on its own keys, and all those on whole databases and on declarations. */
#ifndef KEVY_COMMANDS_APPLY_H
#define KEVY_COMMANDS_APPLY_H
#include "keyspace/bookmark.h"

#define KEVY_APPLY_COMMAND ".apply"

/* The first shard takes part in every step, and all do in those that begin or end a copy. */
enum kevy_apply_step {
    KEVY_APPLY_WRITES,
    KEVY_APPLY_BEGIN_COPY, /* removes all keys and declarations */
    KEVY_APPLY_COPY,
    KEVY_APPLY_END_COPY,
    KEVY_APPLY_BEGIN_IMPORT, /* for a copy from Redis, which leaves the declarations be */
    KEVY_APPLY_END_IMPORT,
};

struct kevy_apply_facts {
    uint64_t step;
    uint64_t tenure;
    struct kevy_token token; /* of the state that it leaves */
};

/* Notes that the shard lacks a write of its primary, be it refused or skipped. */
enum kevy_status kevy_apply_miss(struct kevy_keyspace *keyspace);
#endif
