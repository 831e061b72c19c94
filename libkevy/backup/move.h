/* The parts of a re-homing. For rehome.c only. */
#ifndef KEVY_BACKUP_MOVE_H
#define KEVY_BACKUP_MOVE_H
#include "backup/bookmarks.h"
#include "backup/pulse.h"
#include "backup/tenancy.h"
#include "base/limits.h"
#include "base/sharding.h"
#include "storage/directory.h"

struct kevy_move {
    const struct kevy_directory *from;
    struct kevy_directory to;
    uint64_t position; /* of the last request, and so of all that is moved */
    int64_t time_ms;
    struct kevy_tenancy tenancies[KEVY_MAX_SHARDS]; /* at the ends of the old logs */
    uint64_t marked_shards;  /* the bit of each old shard whose newest bookmark has been seen */
    uint64_t partial_shards; /* of those, the ones that are not whole */
    struct kevy_pulse pulse;
    struct kevy_error *error;
};

/* The new shards in [first, end). */
struct kevy_heirs {
    unsigned first;
    unsigned end;
};

/* Every shard gets the first one's declarations, since only that one has the sampled points. */
static inline struct kevy_heirs kevy_heirs_of(const struct kevy_move *move, unsigned old_shard,
                                              unsigned db, struct kevy_bytes key)
{
    if (db == KEVY_SYSTEM_DB)
        return (struct kevy_heirs){ 0, old_shard == 0 ? move->to.shard_count : 0 };
    unsigned shard = kevy_shard_of_key(key, move->to.shard_count);

    return (struct kevy_heirs){ shard, shard + 1 };
}

static inline void kevy_move_note_bookmark(struct kevy_move *move, unsigned old_shard,
                                           struct kevy_bookmark bookmark)
{
    uint64_t bit = (uint64_t)1 << old_shard;

    move->marked_shards |= bit;
    move->partial_shards &= ~bit;
    move->partial_shards |= bookmark.wholeness != KEVY_WHOLE ? bit : 0;
}

/* Moves the effects since each checkpoint, and finds the tenancies. */
enum kevy_status kevy_move_logs(struct kevy_move *move);

/* Then, what the checkpoints hold. */
enum kevy_status kevy_move_snapshots(struct kevy_move *move);
#endif
