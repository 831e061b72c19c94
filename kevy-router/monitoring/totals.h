/* Adds up what the processes show on the board. */
#ifndef ROUTER_MONITORING_TOTALS_H
#define ROUTER_MONITORING_TOTALS_H
#include "kevy-router/router.h"

/* Of one field over an array of structs. With `tallies`, one for each of those, it leaves out the
 * processes that have yet to hear of a reset. */
uint64_t totals_sum(const struct router *router, const uint64_t *first, size_t stride,
                    unsigned count, const struct kevy_tally *tallies);

#define SUM_OF(router, processes, field, count, tallies)                                       \
    totals_sum(router, &(router)->board->processes->field, sizeof *(router)->board->processes, \
               count, tallies)

#define SHARDS_SUM(router, field) SUM_OF(router, shards, field, (router)->shard_count, NULL)
#define ROUTERS_SUM(router, field) \
    SUM_OF(router, routers, field, (router)->hub.layout.router_count, NULL)

/* For the counts that CONFIG RESETSTAT zeroes. */
#define SHARDS_COUNT(router, field) \
    SUM_OF(router, shards, counts.field, (router)->shard_count, (router)->board->shard_tallies)
#define ROUTERS_COUNT(router, field)                                  \
    SUM_OF(router, routers, field, (router)->hub.layout.router_count, \
           (router)->board->router_tallies)

struct memory_totals {
    uint64_t used_bytes;
    uint64_t peak_bytes;
    uint64_t resident_bytes;
    uint64_t dataset_bytes;
    uint64_t overhead_bytes;
    uint64_t keys;
};

struct memory_totals totals_of_memory(const struct router *router);

struct kernel_totals {
    double user_seconds; /* of all the server's processes, and those that have died */
    double system_seconds;
    uint64_t machine_bytes;
};

/* These take many files to read, so that is done at most once in a tick of the kernel's times. */
struct kernel_totals totals_of_kernel(const struct router *router);

void totals_of_errors(const struct router *router, struct kevy_error_counts *errors_out);

/* For a loop over the commands that have been used. Zeroed at first. */
struct used_command {
    const struct kevy_registered *entry;
    struct kevy_command_total total;
};

bool totals_next_command(const struct router *router, struct used_command *used);

static inline double totals_ratio(uint64_t part, uint64_t whole)
{
    return (double)part / (double)kevy_max(whole, 1);
}
#endif
