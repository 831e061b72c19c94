/* Adds up the parts of one value (digest.h), a few at a step. */
#ifndef KEVY_COMMANDS_DIGEST_VALUE_H
#define KEVY_COMMANDS_DIGEST_VALUE_H
#include "keyspace/key.h"
#include "keyspace/stream_id.h"
#include "values/points.h"

/* Flat, so that it can travel as bytes. Zeroed at first. */
struct kevy_digesting {
    uint64_t content;
    uint64_t type;
    uint64_t cursor;               /* of a stream: zero for its entries, then each group's number */
    struct kevy_stream_id last_id; /* the last entry or pending entry that was added */
    struct kevy_instant next_point; /* of a series */
};

/* KEVY_NOT_FOUND after the last step. The key must be borrowed, and may change between steps. */
enum kevy_status kevy_digest_step(const struct kevy_key *key, struct kevy_digesting *digesting);
#endif
