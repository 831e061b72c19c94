/* The thread that reads the data directory for one replica, and writes its stream of messages. */
#ifndef ROUTER_REPLICATION_SOURCE_H
#define ROUTER_REPLICATION_SOURCE_H
#include "kevy-router/router.h"
#include "keyspace/bookmark.h"

struct source_terms {
    struct kevy_token token; /* the replica's */
    uint64_t era;            /* the stream ends with it */
    struct kevy_endpoint address;
};

/* Returns the socket to read the stream from, or -1. Closing that ends the thread, and the thread's
 * end closes it. Publications that are written to it join the stream. */
int source_start(const struct router *router, const struct source_terms *terms);
#endif
