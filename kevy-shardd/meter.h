/* Times the commands that a shard runs, for the tally, the command logs and LATENCY.
 *
 * A look at the clock would cost a *brief* command a tenth of its time, so those in a row share one
 * *lap*, and its time evenly. What makes a brief command slow is a large request or reply, which
 * gives it away, or else the disk or an index, which slow the next group too. So after a slow group
 * no command counts as brief. Nor does any while a log's threshold is as low as a lap's error. */
#ifndef SHARDD_METER_H
#define SHARDD_METER_H
#include "commands/witness.h"
#include "kevy-shardd/group.h"

struct shard;

struct meter {
    struct kevy_witness witness;
    struct kevy_tally *tally;
    unsigned brief_flags; /* a command with any of these is brief */
    bool is_exact;        /* the settings allow none */
    uint64_t notable_ns;  /* nothing shorter is noted anywhere but in the tally */

    int64_t group_start_ns;
    int64_t lap_start_ns;
    size_t lap_first;                  /* its first request's index in the group */
    int64_t nested_ns;                 /* that the commands inside the running one were timed at */
    struct kevy_buffer scripted_error; /* a script's last, which is yet to be counted */
    struct kevy_buffer findings;       /* see server/hold.h */
};

/* Before the engine is opened with its witness. */
void meter_open(struct shard *shard);
void meter_configure(struct shard *shard);

void meter_begin_group(struct meter *meter);
void meter_end_group(struct shard *shard, const struct group *group);

/* For the requests before `end`, whose replies have been pushed. */
void meter_end_lap(struct shard *shard, const struct group *group, size_t end);

/* Ends a lap with the request at `index`, which takes all its time. Its reply is yet to be pushed.
 */
void meter_end_request(struct shard *shard, const struct group *group, size_t index,
                       struct kevy_bytes reply);

/* Tells a router what was found of the request whose reply is that far back in its ring. */
void meter_report(struct shard *shard, unsigned router, size_t replies_back);
#endif
