/* Ends waits that have gone on too long: for a shard, for the log, or for a client to read. */
#ifndef ROUTER_WATCH_H
#define ROUTER_WATCH_H
#include "kevy-router/router.h"

bool watch_open(struct router *router);

void watch_arm(struct router *router);

/* Call when a wait begins. The watch stops by itself when none is left. */
static inline void watch_start(struct router *router)
{
    if (!router->is_watching)
        watch_arm(router);
}

/* Why a lost shard does not answer. */
struct kevy_error watch_describe_shard(const struct router *router, unsigned shard);

/* Why the log refuses writes, if it does. */
bool watch_describe_log(const struct router *router, struct kevy_error *cause_out);
#endif
