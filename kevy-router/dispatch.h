/* Takes a connection's requests in order, and answers, forwards or parks each. Everything that can
 * refuse a request is checked here, before any part of it is in a ring. */
#ifndef ROUTER_DISPATCH_H
#define ROUTER_DISPATCH_H
#include "kevy-router/connection.h"

/* Returns the bytes that it used. The rest must be offered again. */
size_t dispatch_input(struct connection *connection, struct kevy_bytes input);

/* The same for the connection's own buffer. */
void dispatch_buffered(struct connection *connection);

/* Runs one of the router's own commands now. */
void dispatch_own(struct connection *connection, const struct kevy_registered *command,
                  const struct kevy_bytes *argv, size_t argc);
#endif
