/* Sends requests to the shards and collects their replies. */
#ifndef ROUTER_LINK_H
#define ROUTER_LINK_H
#include "commands/request.h"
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

static inline struct kevy_request link_request(const struct connection *connection,
                                               const struct kevy_registered *command,
                                               const struct kevy_split_part *part)
{
    return (struct kevy_request){ .command = command,
                                  .argv = part->argv,
                                  .argc = part->argc,
                                  .db = connection->db,
                                  .resp3 = connection->resp3,
                                  .is_no_touch = connection->is_no_touch,
                                  .asker = connection->asker,
                                  .sender = connection_sender(connection) };
}

/* Adds every part of a request to the turn, or, without memory, none and returns false. Its slots
 * have been prepared. */
bool links_send(struct connection *connection, const struct kevy_registered *command, bool is_write,
                const struct kevy_split *split);

/* The same for the parts of a hold. `written_shards` are all of them if it may write, or else none.
 */
bool links_send_hold(struct router *router, struct hold *hold, const struct kevy_split_part *parts,
                     size_t part_count, uint64_t written_shards, enum kevy_sender sender);

/* The same for a request in one part that needs no merge. */
bool links_send_whole(struct connection *connection, unsigned shard,
                      const struct kevy_request *request);

/* Adds a write of the router's own, whose replies nobody wants. Without memory it is dropped. */
void links_send_unawaited(struct router *router, const struct kevy_registered *command,
                          const struct kevy_split *split);

/* Queues an internal request whose reply nobody wants, for as long as its shard cannot take it. */
void link_tell(struct router *router, unsigned db, const struct kevy_split_part *whole);
void links_send_untold(struct router *router);

/* Whether some shard has yet to answer a request whose reply nobody wants. */
bool links_have_unheard(const struct router *router);

/* Hands the replies that are in, and those that the marks have freed, to their connections. */
void links_collect(struct router *router);

static inline bool link_owes_replies(const struct link *link)
{
    return link->awaited.len > 0;
}

/* Answers the shard's requests with an error. Its own replies will be dropped. */
void link_give_up(struct router *router, unsigned shard, const char *cause);

/* The same for those that only read, and are in no hold. The error has its code. */
void link_refuse_reads(struct router *router, unsigned shard, const char *error);
#endif
