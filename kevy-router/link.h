/* Sends requests to the shards and collects their replies. */
#ifndef ROUTER_LINK_H
#define ROUTER_LINK_H
#include "kevy-router/connection.h"

bool links_open(struct router *router);

/* Updates `down_shards` and `lost_shards`. */
void links_refresh(struct router *router);

/* Whether all these shards are up and have room for a request. */
static inline bool links_can_take(struct router *router, uint64_t shards)
{
    if (shards & router->down_shards)
        return false;
    for (; shards != 0; shards &= shards - 1) {
        if (!shm_ring_has_room(&router->requests[__builtin_ctzll(shards)]))
            return false;
    }
    return true;
}

/* Adds every part of the router's planned request to the turn, or none and returns false. */
bool links_send(struct connection *connection, const struct kevy_registered *command);

/* Hands the replies that are in, and those that the marks have freed, to their connections. */
void links_collect(struct router *router);

static inline bool link_owes_replies(const struct link *link)
{
    return link->awaited.len > 0;
}

/* Answers the shard's requests with an error. Its own replies will be dropped. */
void link_give_up(struct link *link, const char *cause);
#endif
