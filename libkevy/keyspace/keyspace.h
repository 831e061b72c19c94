/* All the data of one shard. For the engine and this folder; handlers use key.h and db.h. */
#ifndef KEVY_KEYSPACE_KEYSPACE_H
#define KEVY_KEYSPACE_KEYSPACE_H
#include "keyspace/space.h"
#include "storage/stage.h"

struct kevy_db {
    struct kevy_keyspace *keyspace;
    struct kevy_space *space;
    unsigned index;
};

struct kevy_keyspace {
    struct kevy_db dbs[KEVY_DATABASES];
    uint64_t seed;
    const struct kevy_hint *hint; /* for the key that will likely be opened next; may be NULL */
    int64_t now_ms;               /* the running request's clock; zero while the log is replayed */
    struct kevy_stage *stage;     /* NULL for data that is only in memory */
    bool is_replaying;
    uint64_t changed_flag; /* the one that marks a change now */
    uint64_t next_space_id;
    SLIST_HEAD(, kevy_space) flushed;
    struct kevy_buffer loaded_piece_ids;

    int64_t earliest_deadline_ms; /* no loaded key has an earlier one */
    uint64_t change_count;
    uint64_t expired_count;

    struct kevy_error error; /* the words for a failure, unless it is a lack of memory */
    struct kevy_values values;
};

/* Pairs with kevy_keyspace_close(), after a failure too. Must not move while it is open. */
enum kevy_status kevy_keyspace_open(struct kevy_keyspace *keyspace, uint64_t seed,
                                    struct kevy_stage *stage);
void kevy_keyspace_close(struct kevy_keyspace *keyspace);

/* Gives the database an empty space. Logs nothing. */
enum kevy_status kevy_keyspace_empty_db(struct kevy_db *db);

/* Frees a little of what flushes and deletions left behind. Returns whether there is more. */
bool kevy_keyspace_free_some(struct kevy_keyspace *keyspace);
#endif
