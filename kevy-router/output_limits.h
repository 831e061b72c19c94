/* When a client that does not take its output is closed. client_output_limit pauses it first, and
 * client_output_buffer_limit, as in Valkey, does not. */
#ifndef ROUTER_OUTPUT_LIMITS_H
#define ROUTER_OUTPUT_LIMITS_H
#include "kevy-router/connection.h"

/* Less output than this is never held against a class's limits, so that none locks operators out.
 */
#define OUTPUT_ALLOWANCE_BYTES (16 * KEVY_KIB)

/* The most unsent output that a push may leave a connection with, whatever its class. */
size_t output_limit_for_pushes(const struct router *router);

bool output_is_past_hard_limit(const struct connection *connection, size_t more_bytes);

/* Closes those whose time is up. Returns whether any other's is running. */
bool output_limits_watch(struct router *router, int64_t now_ms);
#endif
