/* Starts the children, notices when one dies or hangs, and starts it again. */
#ifndef KEVYD_CHILDREN_H
#define KEVYD_CHILDREN_H
#include "kevyd/server.h"

/* Lists them all as due to start. */
void children_open(struct server *server);

/* Starts those that are due. Returns when the next is, on the steady clock. */
int64_t children_start_due(struct server *server);

/* Deals with those that have died. */
void children_reap(struct server *server);

/* Kills those that have hung, and asks the others for a sign of life. `elapsed_ms` is since the
 * last call, as far as kevyd itself was running. */
void children_check(struct server *server, int64_t elapsed_ms);

/* Tells those of one role to stop, and returns whether any is still running. */
bool children_stop(struct server *server, enum role role);

void children_ring_all(const struct server *server);
#endif
