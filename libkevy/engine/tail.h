/* The log from the last checkpoint on, held in memory while a restarted shard loads from it. */
#ifndef KEVY_ENGINE_TAIL_H
#define KEVY_ENGINE_TAIL_H
#include "keyspace/keyspace.h"
#include "storage/frame_reader.h"

/* Zeroed at first. */
struct kevy_tail {
    struct kevy_frame_reader files;
    struct kevy_buffer staged; /* a copy, since the stage itself is soon reused */
    uint64_t last_position;
};

/* Starts loading the keyspace from the store, the log's files and the keyspace's stage, and moves
 * an empty stage to the log's end. Pairs with kevy_tail_close(), after a failure too. */
enum kevy_status kevy_tail_open(struct kevy_tail *tail, struct kevy_keyspace *keyspace,
                                const struct kevy_home *home, struct kevy_store *store,
                                const struct kevy_manifest *manifest);
void kevy_tail_close(struct kevy_tail *tail);

/* Once the load has ended: unmaps a little, since all at once would stall. False when it is closed.
 */
bool kevy_tail_release_some(struct kevy_tail *tail);
#endif
