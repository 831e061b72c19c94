/* Runs requests from the rings, lowest position first. Their replies stay unpublished. */
#ifndef SHARDD_BATCH_H
#define SHARDD_BATCH_H
#include "kevy-shardd/shard.h"

enum batch_end {
    BATCH_DRAINED, /* every request up to the horizon has run */
    BATCH_FULL,    /* more can run after a commit */
    BATCH_BLOCKED, /* the next waits for room for its reply */
};

enum batch_end batch_run(struct shard *shard, uint64_t horizon);
#endif
