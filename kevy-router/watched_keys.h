/* The keys that a connection has named to WATCH. The shards keep the marks; this is the list by
 * which they are checked or removed. */
#ifndef ROUTER_WATCHED_KEYS_H
#define ROUTER_WATCHED_KEYS_H
#include "kevy-router/connection.h"

/* Takes the parsed WATCH, or returns what it must wait for first. */
enum wait watched_keys_add(struct connection *connection);

/* Has the shards remove the marks of those that are still listed. */
void watched_keys_clear(struct connection *connection);
#endif
