/* A constraint holds for writes from its declaration on. So the rows that were there before can be
 * vetted at leisure: a duplicate among them can only go.
 *
 * A crash may cut that short, and no note is kept of its end. So declaring a constraint again
 * vets it again, unless this process has seen it pass. */
#ifndef KEVY_COMMANDS_INDEX_VETTING_H
#define KEVY_COMMANDS_INDEX_VETTING_H
#include "commands/blocking.h"

/* Fills an empty state. The reply will be OK for a new index, and else that for one which exists.
 */
void kevy_vet_begin(struct kevy_buffer *state, bool is_new);

/* For the index that the call names first. Waits for its build, and replies unless two rows share a
 * value; then it drops the index, and refuses. It leaves no state empty. */
kevy_slice kevy_vet_slice;
#endif
