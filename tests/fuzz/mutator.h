/* Changes lines of commands by whole words, which gets further than changing bytes. Its dictionary
 * is the table of commands, some awkward values, and the words of the seeds. */
#ifndef TESTS_FUZZ_MUTATOR_H
#define TESTS_FUZZ_MUTATOR_H
#include "base/buffer.h"

void mutator_learn(struct kevy_bytes seed);

/* Appends the lines with one change. If it `may_invent`, that may be a command by its syntax. */
void mutator_change(struct kevy_bytes lines, bool may_invent, uint64_t seed,
                    struct kevy_buffer *out);
#endif
