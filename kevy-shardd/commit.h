/* Makes a batch count, in an order that survives a death at any point:
 *
 * 1. Its effects are in the stage and its replies in the rings, both unseen by anyone.
 * 2. One store makes the note of their ends, and of the requests read, the current one. A process
 *    that dies before it has the batch run again; one that dies after it, never.
 * 3. The stage goes to the log, and a second note says so before the stage is reused.
 * 4. The entries for global indexes leave. Then the marks and replies are published, and the
 * requests released. */
#ifndef SHARDD_COMMIT_H
#define SHARDD_COMMIT_H
#include "kevy-shardd/shard.h"

/* Takes up the rings and the stage as the last commit left them. False, with errno set, if not. */
bool commit_resume(struct shard *shard);

/* For a hold: steps 1 and 2, but for the store. */
void commit_prepare(struct shard *shard);

void commit_batch(struct shard *shard);

/* After a commit: gives back the room that large writes took in the stage. */
void commit_tidy(struct shard *shard);
#endif
