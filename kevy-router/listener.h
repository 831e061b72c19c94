/* Accepts connections on the sockets that kevyd keeps open for all routers. */
#ifndef ROUTER_LISTENER_H
#define ROUTER_LISTENER_H
#include "kevy-router/router.h"

bool listeners_open(struct router *router);
void listeners_close(struct router *router);

/* Of all routers. */
uint64_t listeners_client_count(const struct router *router);
#endif
