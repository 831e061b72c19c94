/* Unions, intersections and differences of sets on any shards. An intersection costs what its
 * smallest set does, and a difference what its first does. */
#ifndef KEVY_COMMANDS_SET_ALGEBRA_H
#define KEVY_COMMANDS_SET_ALGEBRA_H
#include "commands/command.h"

enum kevy_set_operation { KEVY_SET_UNION, KEVY_SET_INTERSECTION, KEVY_SET_DIFFERENCE };

struct kevy_set_formula {
    enum kevy_set_operation operation;
    const struct kevy_bytes *keys;
    size_t key_count;   /* not zero */
    size_t count_up_to; /* unless zero: no members are wanted, nor a count past this one */
};

/* Zeroed at first. The caller frees the buffer, whatever the status. */
struct kevy_set_result {
    struct kevy_buffer members; /* blobs, in the order of the sets that they came from */
    size_t count;
};

enum kevy_status kevy_set_evaluate(struct kevy_call *call, const struct kevy_set_formula *formula,
                                   struct kevy_set_result *result);
#endif
