/* Lets a block of writes be taken back, in memory and in the stage, at the cost of what it changed.
 * No slice of background work may run, and no stage be flushed, while a block is open. */
#ifndef KEVY_KEYSPACE_UNDO_H
#define KEVY_KEYSPACE_UNDO_H
#include "keyspace/key.h"
#include "storage/stage.h"
#include "values/journal.h"

struct kevy_keyspace;

/* Between requests. Pairs with one of the next two. */
void kevy_undo_begin(struct kevy_keyspace *keyspace);
void kevy_undo_discard(struct kevy_keyspace *keyspace);
enum kevy_status kevy_undo_all(struct kevy_keyspace *keyspace);

/* Lets the writes of one request be taken back, whether or not a block is open. */
struct kevy_savepoint {
    bool is_in_block;
    struct kevy_journal_mark journal;
    struct kevy_stage_mark stage;
    size_t event_bytes;
};

/* Pairs with the next, unless the block around it is undone first. */
struct kevy_savepoint kevy_savepoint_begin(struct kevy_keyspace *keyspace);
enum kevy_status kevy_savepoint_end(struct kevy_keyspace *keyspace,
                                    const struct kevy_savepoint *savepoint, bool is_kept);

/* For the write path, in an open block: notes the key as it is. */
void kevy_undo_note_key(const struct kevy_key *key, bool is_observed);

/* And, after its change, that the observer has heard of that. */
void kevy_undo_note_observed(const struct kevy_key *key);
#endif
