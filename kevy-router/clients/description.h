/* What CLIENT LIST says of a connection. */
#ifndef ROUTER_CLIENTS_DESCRIPTION_H
#define ROUTER_CLIENTS_DESCRIPTION_H
#include "kevy-router/connection.h"

enum client_type { CLIENT_NORMAL, CLIENT_PUBSUB, CLIENT_REPLICA, CLIENT_PRIMARY };

/* A letter for each, or "N" for none. */
struct client_flags {
    char letters[16];
};

enum client_type client_type_of(const struct connection *connection);
struct client_flags client_flags_of(struct connection *connection);
int64_t client_age_seconds(const struct connection *connection);
int64_t client_idle_seconds(const struct connection *connection);

/* Appends its line, without the end. `command` is NULL for the one that it sent last. */
void client_describe(struct connection *connection, const char *command, struct kevy_buffer *out);
#endif
