/* All that is known of a series but its points, for a handler that may be on another shard. */
#ifndef KEVY_COMMANDS_SERIES_OUTLINE_H
#define KEVY_COMMANDS_SERIES_OUTLINE_H
#include "commands/series/series_links.h"

/* Flat, so that it can travel as bytes. */
struct kevy_series_facts {
    struct kevy_series_settings settings;
    struct kevy_period extent; /* zeros if it is empty */
    uint64_t point_count;
    uint64_t chunk_count;
    uint64_t bytes;
    uint64_t rule_count;
};

/* Lent until the request ends. */
struct kevy_series_outline {
    struct kevy_series_facts facts;
    struct kevy_bytes labels;
    struct kevy_upstream upstream;
    struct kevy_series_rule rules[KEVY_MAX_RULES];
    bool is_in_force[KEVY_MAX_RULES];
    size_t count_in_force;
    struct kevy_bytes chunks; /* as TS.INFO replies them, if they were wanted */
};

/* Refuses a key that is no series. */
enum kevy_status kevy_ask_outline(struct kevy_call *call, struct kevy_bytes key, bool wants_chunks,
                                  struct kevy_series_outline *outline_out);
#endif
