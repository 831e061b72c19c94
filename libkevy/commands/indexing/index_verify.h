/* Audits indexes against their rows, for a command in slices that holds all shards (blocking.h). */
#ifndef KEVY_COMMANDS_INDEX_VERIFY_H
#define KEVY_COMMANDS_INDEX_VERIFY_H
#include "commands/command.h"
#include "indexes/inspector.h"

/* Does one slice, and has all of `state` to itself. The caller finds the indexes anew for each; an
 * unlisted one is known to the other shards by its prefix and its name.
 *
 * KEVY_NOT_FOUND asks for another slice. KEVY_OK comes with the totals of each index, and nothing
 * replied. KEVY_INVALID comes with an error as the reply: an index is not ready, or they are no
 * longer those that the job began with. */
enum kevy_status kevy_verify_slice(struct kevy_call *call, struct kevy_buffer *state,
                                   struct kevy_index *const *indexes, size_t count,
                                   struct kevy_figures *totals_out);

/* Replies the error for something that is no longer what the job began with. */
enum kevy_status kevy_verify_refuse_change(struct kevy_call *call, struct kevy_bytes name);

/* Adds `drift` and `missing` to a reply, unless both are zero. */
void kevy_pairs_faults(struct kevy_pairs *pairs, const struct kevy_findings *found);
#endif
