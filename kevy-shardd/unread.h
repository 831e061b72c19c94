/* The requests that kevyd saved while this shard was down: see storage/rescue.h. */
#ifndef SHARDD_UNREAD_H
#define SHARDD_UNREAD_H
#include "kevy-shardd/shard.h"

/* Runs those from before kevyd's start that the log lacks. Later ones are still in the rings. */
void unread_run(struct shard *shard);

/* Removes the files once the synced log has all that they hold. */
void unread_tidy(struct shard *shard);
#endif
