/* How a joint command stores a sorted set. */
#ifndef KEVY_COMMANDS_ZSET_STORE_H
#define KEVY_COMMANDS_ZSET_STORE_H
#include "commands/command.h"

/* Replaces whatever the key holds, and its deadline, with a list of distinct members
 * (values/scored.h), and replies with their count. An empty list deletes the key. The list may be
 * in any order, though ascending is the quickest, and may not be lent by the keyspace. */
enum kevy_status kevy_store_scored(struct kevy_call *call, struct kevy_bytes key,
                                   struct kevy_bytes list);
#endif
