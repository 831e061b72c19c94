/* The router's own commands in a transaction, for transaction.c. They run once the shards have
 * answered the others. */
#ifndef ROUTER_TRANSACTION_OWN_H
#define ROUTER_TRANSACTION_OWN_H
#include "kevy-router/connection.h"

void transaction_queue_own(struct transaction *transaction, const struct kevy_command *command,
                           const struct kevy_parsed *parsed);

/* Runs them, and answers the EXEC with their replies in among the shards' `replies`. */
void transaction_interleave(struct connection *connection, struct kevy_bytes replies);
#endif
