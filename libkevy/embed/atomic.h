/* An atomic block is one turn, with a hold on each of its shards that can be undone. */
#ifndef KEVY_EMBED_ATOMIC_H
#define KEVY_EMBED_ATOMIC_H
#include "embed/turn.h"

struct kevy_atomic_block {
    struct kevy_turn turn;
    bool is_of_all_shards; /* by the caller's word, even if there is just one */
    unsigned own_shard;    /* otherwise */
    enum kevy_status failure;
};

/* Takes a status of the engines, and gives it back. After a failure the block can only end. */
enum kevy_status kevy_block_note(struct kevy_atomic_block *block, enum kevy_status status);

/* That failure again, or KEVY_OK. */
enum kevy_status kevy_block_check(struct kevy_atomic_block *block);
#endif
