/* Hands a request to its shards. Everything that can refuse it, or make it wait, is checked before
 * any part of it is in a ring. `flags` are as in a command's row, for all that the request may do.
 */
#ifndef ROUTER_FORWARD_H
#define ROUTER_FORWARD_H
#include "kevy-router/connection.h"

#define FORWARD_NO_MEMORY "OOM out of memory; the command did not run"

/* A request with its plan in the router's `split`. */
struct planned {
    const struct kevy_registered *command;
    const struct kevy_bytes *argv;
    size_t argc;
    unsigned flags;
    queue_interceptor *intercept; /* NULL for a reply that just goes to the client */
};

enum forwarded { FORWARD_SENT, FORWARD_REFUSED, FORWARD_WAITS };

/* If so, gives the error with its code. */
bool forward_is_refused(const struct router *router, enum kevy_sender sender, unsigned flags,
                        uint64_t shards, struct kevy_error *refusal_out);

/* The same for a client's request, which the server's role may bar as well. */
bool forward_refuses(const struct connection *connection, unsigned flags, uint64_t shards,
                     struct kevy_error *refusal_out);

/* A refusal has been answered. With FORWARD_WAITS, the connection has not been parked yet. */
enum forwarded forward_planned(struct connection *connection, const struct planned *planned,
                               enum wait *wait_out);

/* For a request that the client knows nothing of: false, and nothing done, unless it goes at once.
 */
bool forward_if_easy(struct connection *connection, const struct planned *planned);

/* Plans a request and forwards it. */
enum forwarded forward_request(struct connection *connection, const struct planned *request,
                               enum wait *wait_out);

/* Plans for a request that runs others, whose keys are on these shards. */
void forward_plan_whole(struct router *router, const struct planned *request, unsigned leader,
                        uint64_t shards);
#endif
