/* What an engine tells of itself. Flat, so that another process can read a copy. */
#ifndef KEVY_ENGINE_STATS_H
#define KEVY_ENGINE_STATS_H
#include <stdint.h>

#include "base/limits.h"
#include "base/status.h"
#include "commands/library_stamp.h"
#include "keyspace/bookmark.h"

struct kevy_engine_memory {
    uint64_t held_bytes;

    /* Less what will go back with no more deleting, and plus an allowance for holes. So it falls as
     * soon as a key is deleted, and only then. */
    uint64_t kept_bytes;
    uint64_t keys;
    uint64_t expiring_keys;
    uint64_t edges_keys;
    uint64_t victim_rank;   /* see keyspace/eviction.h */
    uint64_t victim_rounds; /* changes when that is found anew */
    bool is_demoting;
    bool is_behind; /* see tiering.h */
};

struct kevy_tier_stats {
    uint64_t cold_keys;
    uint64_t cold_piece_bytes;
    uint64_t reads;
    uint64_t piece_reads;
    uint64_t promotions;
    uint64_t demotions;
    uint64_t disk_waits;
};

struct kevy_engine_stats {
    struct {
        uint64_t keys;
        uint64_t expiring;
        uint64_t timed_hashes;
    } dbs[KEVY_DATABASES];
    uint64_t system_keys;
    uint64_t used_bytes;
    uint64_t expired_keys;
    uint64_t evicted_keys;
    uint64_t expired_fields;
    uint64_t hits;
    uint64_t misses;
    uint64_t watched_keys;
    uint64_t awaited_keys;
    uint64_t group_awaited_keys;
    uint64_t unfreed_objects;
    uint64_t freed_objects; /* in slices */
    uint64_t index_count;
    uint64_t building_indexes;
    uint64_t index_bytes;
    uint64_t cold_window_bytes;
    uint64_t index_rows_read;
    struct kevy_library_counts library_counts;
    struct kevy_tier_stats tier;
    uint64_t changes_since_checkpoint;
    uint64_t log_bytes; /* since the last checkpoint */
    uint64_t unsynced_bytes;
    uint64_t log_end;         /* the offset up to which its files are written */
    uint64_t logged_position; /* of the last write or checkpoint */
    struct kevy_bookmark bookmark;
    uint64_t checkpoints;
    int64_t checkpoint_time_ms; /* when the current one began; zero if there is none */
    uint64_t saves_done;        /* the highest `saves_wanted` that a checkpoint has answered */
    uint64_t rewrites_done;
    uint64_t has_rewrite_failed;
    bool is_loading;
    bool is_checkpointing;
    bool log_is_failing;
    bool checkpoint_is_failing;
    struct kevy_error log_failure;
    struct kevy_error checkpoint_failure;
};
#endif
