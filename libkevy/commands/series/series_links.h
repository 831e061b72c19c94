/* Follows the links between series (keyspace/series_rules.h), by errands. A command that does so
 * has KEVY_CMD_FOLLOWS_TIES, and may then run on another shard than its key's. */
#ifndef KEVY_COMMANDS_SERIES_LINKS_H
#define KEVY_COMMANDS_SERIES_LINKS_H
#include "commands/errand.h"
#include "keyspace/series_rules.h"

/* Starts an errand's answer that is no RESP, and so keeps it from looking like an error. */
#define KEVY_RAW_ANSWER KEVY_BYTES("=")

/* For a request that was planned before its key was tied. */
#define KEVY_NEWLY_TIED "TRYAGAIN the series has just been given a rule; the command did not run"

/* The shards that errands can go to, a bit for each. */
uint64_t kevy_reachable_shards(const struct kevy_call *call);

/* Changes one link. It must be one that cannot be refused. */
enum kevy_status kevy_ask_link(struct kevy_call *call, const char *event, struct kevy_bytes key,
                               struct kevy_link link, struct kevy_bytes other);

/* Takes a source's deliveries to their targets, and drops the rules that have lost theirs. */
enum kevy_status kevy_deliver(struct kevy_call *call, struct kevy_bytes source,
                              struct kevy_bytes deliveries);

/* Whether the target has a link to the source. */
enum kevy_status kevy_ask_is_target(struct kevy_call *call, struct kevy_bytes target,
                                    struct kevy_bytes source, bool *is_target_out);

/* What a series is the target of. */
struct kevy_upstream {
    struct kevy_bytes target; /* for the caller to set */
    bool is_in_force;
    struct kevy_bytes source;
    struct kevy_point open_bucket; /* or KEVY_NO_POINT */
    size_t ticket;
};

/* Takes two round trips, however many they are. */
enum kevy_status kevy_ask_upstream(struct kevy_call *call, struct kevy_upstream *upstreams,
                                   size_t count);
#endif
