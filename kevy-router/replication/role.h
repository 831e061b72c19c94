/* Whether the server is a primary or a replica, and what that bars its clients from. */
#ifndef ROUTER_REPLICATION_ROLE_H
#define ROUTER_REPLICATION_ROLE_H
#include "commands/call.h"
#include "kevy-router/router.h"

extern const struct kevy_command role_commands[];

/* Clears away what a router in this one's place has left on the board. */
bool role_open(struct router *router);

/* Brings `router->role` up to date, after the settings. */
void role_refresh(struct router *router);

/* With the turn committed, if the role `must_fence`: tells the link once this router has sent its
 * last write of a client. */
void role_try_fence(struct router *router);

/* For a request with any of the `barred_flags`. NULL if it need only wait for the next turn. */
const char *role_refusal(const struct router *router, unsigned flags);

static inline bool role_is_replica(const struct router *router)
{
    return kevy_endpoint_is_set(&router->settings.values.replicaof);
}

static inline bool role_is_loading(const struct router *router)
{
    const struct kevy_replication *replication = &router->board->replication;

    return replication->is_loading || replication->has_gap || replication->partial_shards != 0;
}

/* Whether a load into an empty server is unfinished. The next attempt of the link (uplink.h) then
 * empties the server again, even if that has become a primary. */
bool role_may_undo_load(const struct router *router);

/* Of the link to the primary that the settings name. */
enum kevy_link_state role_link_state(const struct router *router);
#endif
