/* Sends requests to the shards and collects their replies. */
#ifndef ROUTER_LINK_H
#define ROUTER_LINK_H
#include "kevy-router/connection.h"

bool links_open(struct router *router);

/* Updates `down_shards` and `lost_shards`. */
void links_refresh(struct router *router);

/* Whether the shard is up and has room for a request. */
static inline bool link_can_take(struct router *router, unsigned shard)
{
    return (router->down_shards >> shard & 1) == 0 && shm_ring_has_room(&router->requests[shard]);
}

static inline bool links_can_take(struct router *router, uint64_t shards)
{
    for (; shards != 0; shards &= shards - 1) {
        if (!link_can_take(router, (unsigned)__builtin_ctzll(shards)))
            return false;
    }
    return true;
}

/* Adds every part of a request to the turn, or, without memory, none and returns false. */
bool links_send(struct connection *connection, const struct kevy_registered *command,
                const struct kevy_split *split);

/* The same for a request in one part that needs no merge, and has a slot prepared. */
bool links_send_whole(struct connection *connection, const struct kevy_registered *command,
                      const struct kevy_split_part *whole);

/* Hands the replies that are in, and those that the marks have freed, to their connections. */
void links_collect(struct router *router);

static inline bool link_owes_replies(const struct link *link)
{
    return link->awaited.len > 0;
}

/* Answers the shard's requests with an error. Its own replies will be dropped. */
void link_give_up(struct link *link, const char *cause);
#endif
