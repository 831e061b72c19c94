/* A shard's life: batches, slices of background work, and sleep. */
#ifndef SHARDD_LOOP_H
#define SHARDD_LOOP_H
#include "kevy-shardd/shard.h"

/* Returns when kevyd has told it to stop and the requests at hand have run. */
void loop_run(struct shard *shard);

/* For the engine's threads. */
void loop_wake(void *context);
#endif
