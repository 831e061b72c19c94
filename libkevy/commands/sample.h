/* Random members of a collection. */
#ifndef KEVY_COMMANDS_SAMPLE_H
#define KEVY_COMMANDS_SAMPLE_H
#include "commands/collection.h"
#include "commands/command.h"

/* The handler of "key [count [values-option]]". A positive count asks for distinct members. A
 * negative one allows repeats, and is refused past the sample limits of base/limits.h. */
enum kevy_status kevy_sample_collection(struct kevy_call *call,
                                        const struct kevy_collection *collection);
#endif
