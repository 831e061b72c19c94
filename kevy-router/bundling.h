/* A send costs more than all else that a small request takes. So replies that are ready wait for
 * those of the requests that came with them: "+QUEUED" for EXEC's, and one shard's for another's.
 */
#ifndef ROUTER_BUNDLING_H
#define ROUTER_BUNDLING_H
#include "kevy-router/connection.h"

bool bundling_open(struct router *router);

/* For a connection with output to send. If it says to wait, the connection is touched again within
 * a few milliseconds, however long the other replies take. */
bool bundling_says_wait(struct connection *connection);

/* How much of the unsent output has been told to wait. What follows may be half a reply. */
size_t bundling_kept_bytes(const struct connection *connection);

void bundling_forget(struct connection *connection);
#endif
