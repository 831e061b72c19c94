/* The three ways to name a stretch of a sorted set. */
#ifndef KEVY_COMMANDS_ZSET_BOUNDS_H
#define KEVY_COMMANDS_ZSET_BOUNDS_H
#include "commands/command.h"
#include "keyspace/zset.h"

enum kevy_zset_axis { KEVY_BY_RANK, KEVY_BY_SCORE, KEVY_BY_LEX };

/* For a command that starts "key start stop": reads the bounds, opens the key and finds what lies
 * between them. Backwards, ranks count from the highest and the upper bound comes first. */
enum kevy_status kevy_zset_open_range(struct kevy_call *call, enum kevy_zset_axis axis,
                                      bool backwards, struct kevy_key *key_out,
                                      struct kevy_zset_span *span_out);
#endif
