/* What the leader of a hold asks of all shards, in one slice of IDX.LIST or of a VERIFY. */
#ifndef KEVY_COMMANDS_INDEX_INSPECTION_H
#define KEVY_COMMANDS_INDEX_INSPECTION_H
#include "commands/command.h"
#include "indexes/figures.h"

/* Zeroed at the start of a slice, but for the call. */
struct kevy_inspection {
    struct kevy_call *call;
    size_t work;
    struct kevy_buffer *repeat; /* optional: see kevy_census_merge() */
};

/* Whether the slice may do more. */
bool kevy_inspection_has_time(const struct kevy_inspection *inspection);

/* Finishes small builds, and sweeps a few rows that are past their deadlines. Then gives the totals
 * of each index as it stands. */
enum kevy_status kevy_inspection_measure(struct kevy_inspection *inspection,
                                         struct kevy_index *const *indexes, size_t count,
                                         struct kevy_figures *totals_out);

/* Whether to measure again in another slice before trusting these totals, since they count rows
 * that are due. `tries` starts at zero, and ends the wait where rows fall due all the time. */
bool kevy_inspection_must_wait(const struct kevy_figures *totals, uint64_t *tries);

/* One step each, on an index that is ready. `progress` is empty at first. KEVY_NOT_FOUND after the
 * last step. */
enum kevy_status kevy_inspection_count(struct kevy_inspection *inspection,
                                       const struct kevy_index *index, struct kevy_buffer *progress,
                                       struct kevy_figures *totals);
enum kevy_status kevy_inspection_audit(struct kevy_inspection *inspection,
                                       const struct kevy_index *index, struct kevy_buffer *progress,
                                       struct kevy_findings *found);

#endif
