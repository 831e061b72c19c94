/* A script is lines of commands, quoted as for kevy-cli. So that a short one can reach large values
 * and every way of running, it also has
 *
 *   SHARDS n          as its first line
 *   SELECT n, HELLO 3
 *   SLEEP ms          which moves the clock, and lets background work run
 *   UNDO command      runs it in a hold that is given up
 *   REPEAT n command  with the round's number in place of a # that ends a word
 *   %n                as a word, for that many bytes */
#ifndef TESTS_FUZZ_LINES_H
#define TESTS_FUZZ_LINES_H
#include "tests/fuzz/rig.h"

unsigned lines_shard_count(struct kevy_bytes script);

/* Takes a line's words. */
typedef void words_visitor(void *context, const struct kevy_bytes *argv, size_t argc);
void lines_each(struct kevy_bytes script, words_visitor *visit, void *context);

void lines_run(struct rig *rig, struct kevy_bytes script);

/* Opens a rig of one shard, whatever the script says, and runs it there. */
void lines_run_alone(struct rig *rig, struct kevy_bytes script);
#endif
