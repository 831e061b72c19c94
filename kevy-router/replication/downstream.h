/* The connections of this server's replicas: their handshake, their acknowledgements, and the way
 * from each one's source (source.h) to its socket. */
#ifndef ROUTER_REPLICATION_DOWNSTREAM_H
#define ROUTER_REPLICATION_DOWNSTREAM_H
#include "kevy-router/connection.h"
#include "replication/message.h"

extern const struct kevy_command downstream_commands[];

/* Whether it has been through PSYNC. */
bool downstream_is_replica(const struct connection *connection);

/* Passes it on to this router's replicas, behind the writes before it. */
void downstream_publish(struct router *router, struct kevy_publication publication);

/* The rest are for a connection that has a `downstream`. */

/* With the turn committed, after some of its output has been sent. */
void downstream_refill(struct connection *connection);

void downstream_free(struct connection *connection);
#endif
