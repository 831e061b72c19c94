/* Connections whose next request has to wait: see enum wait. */
#ifndef ROUTER_PARKED_H
#define ROUTER_PARKED_H
#include "kevy-router/router.h"

/* Goes on with those whose wait is over. */
void parked_go_on(struct router *router);
#endif
