/* Runs a router's command on every router, and merges the replies. That is what a `merge` in its
 * row asks for. On the other routers the handler gets a stand-in for a connection, which has only
 * `router` and `resp3`. A router that is dead, or silent for ROUTER_PATIENCE_MS, is left out. So is
 * one without subscriptions or replicas, if the row has KEVY_CMD_PUBSUB. */
#ifndef ROUTER_MESH_H
#define ROUTER_MESH_H
#include "kevy-router/connection.h"

/* With one router there is no mesh, and the rest of these do nothing. */
bool mesh_open(struct router *router);

/* Whether new questions should wait. mesh_ask() takes them all the same. */
bool mesh_is_crowded(const struct router *router);

/* Runs this router's part now, and takes one slot for the merged reply. If no other router has a
 * part, does nothing and returns false: the handler's reply is then the whole. */
bool mesh_ask(struct connection *connection, const struct kevy_command *command,
              const struct kevy_bytes *argv, size_t argc);

/* What a router may tell others without a client's asking. No request starts with such a byte. */
enum tiding { TIDING_INVALIDATION = 1, TIDING_MONITORED };

/* `routers` has a bit for each. When one that has missed any answers again, all caches are
 * invalidated. */
void mesh_tell(struct router *router, uint32_t routers, enum tiding kind,
               struct kevy_bytes content);

/* For a handler whose parts have a form of their own. */
bool mesh_is_making_part(const struct router *router);

/* Sends questions, answers those of others, and merges the answers that are in. Call it only with
 * the turn committed: whoever hears of a question must find the writes that came before it. */
void mesh_exchange(struct router *router);

/* For the watch. Gives up on silent routers, and returns whether to call again. */
bool mesh_watch(struct router *router, int64_t now_ms);
#endif
