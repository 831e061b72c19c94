/* A rule sums up the buckets of one series, its *source*, into points of another, its *target*. The
 * two may be on different shards, so each has its own *link* to the other, and a rule is in force
 * while both links are there.
 *
 * The source keeps a tally of the *open* bucket, which is that of its last point. When a bucket
 * closes, or a closed one changes, the source makes a *delivery*, which its caller must take to the
 * target. Each thus has effects of its own. */
#ifndef KEVY_KEYSPACE_SERIES_RULES_H
#define KEVY_KEYSPACE_SERIES_RULES_H
#include "keyspace/series.h"

/* Flat, and stored. */
struct kevy_rule_terms {
    uint64_t aggregator;
    struct kevy_grid grid;
};

struct kevy_series_rule {
    struct kevy_rule_terms terms;
    struct kevy_bytes target;
};

/* The numbers are stored. */
enum kevy_link_action {
    KEVY_SET_SOURCE,
    KEVY_DROP_SOURCE,
    KEVY_SET_RULE,        /* it counts only the points that are yet to come */
    KEVY_SET_FILLED_RULE, /* and those that the open bucket has */
    KEVY_DROP_RULE,
    KEVY_LINK_ACTIONS
};

/* Flat, and stored. */
struct kevy_link {
    uint64_t action;
    struct kevy_rule_terms terms; /* of a rule that is set */
};

/* A rule takes the place of any with the same target. KEVY_TOO_BIG if it would be one too many. */
enum kevy_status kevy_series_link(struct kevy_key *key, struct kevy_link link,
                                  struct kevy_bytes other);

/* KEVY_NOT_FOUND if it has none. */
enum kevy_status kevy_series_source(const struct kevy_key *key, struct kevy_bytes *source_out);

size_t kevy_series_rule_count(const struct kevy_key *key);
enum kevy_status kevy_series_rule_at(const struct kevy_key *key, size_t number,
                                     struct kevy_series_rule *rule_out);
enum kevy_status kevy_series_find_rule(const struct kevy_key *key, struct kevy_bytes target,
                                       size_t *number_out);

/* What the open bucket would give if it were closed now, or KEVY_NO_POINT. */
enum kevy_status kevy_series_open_bucket(const struct kevy_key *key, size_t number,
                                         struct kevy_point *point_out);

/* If not, adding a point at this time makes no delivery for the rule. */
bool kevy_series_may_deliver(const struct kevy_key *key, struct kevy_rule_terms terms, int64_t ms);

/* A delivery is two blobs: the target's name, and a *consignment* for this function. */
enum kevy_status kevy_series_receive(struct kevy_key *key, struct kevy_bytes consignment);
#endif
