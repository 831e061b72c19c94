/* What recovery needs to know of one shard's files. */
#ifndef KEVY_STORAGE_SURVEY_H
#define KEVY_STORAGE_SURVEY_H
#include "storage/series.h"

/* A frame that opens with a write to several shards. */
struct kevy_shared_write {
    uint64_t position;
    uint64_t shards;
    uint64_t offset;
    bool is_unread; /* in the saved requests, not in the log */
};

struct kevy_survey {
    bool is_readable; /* if not, nothing else is known */
    uint64_t checkpoint_position;
    uint64_t checkpoint_offset;
    uint64_t synced_offset; /* the log is known to be durable up to here */
    uint64_t last_position; /* in the checkpoint, the log (past any damage) or the saved requests */
    uint64_t good_end;      /* of the log's unbroken frames */
    uint64_t bad_bytes;     /* after those */
    bool is_damaged;        /* and not just torn */
    bool is_end_missing;    /* so `last_position` may be too low */
    struct kevy_buffer shared_writes; /* in order of position */
};

/* The caller frees `shared_writes`, after a failure too. */
enum kevy_status kevy_survey_shard(const struct kevy_home *home, struct kevy_survey *survey_out,
                                   struct kevy_error *error);
#endif
