/* Unions, intersections and differences of sorted sets. An intersection costs its smallest input,
 * and a difference no more than its first, for each of the others. */
#ifndef KEVY_COMMANDS_ZSET_COMBINE_H
#define KEVY_COMMANDS_ZSET_COMBINE_H
#include "base/arena.h"
#include "base/roster.h"
#include "commands/zsets/zset_inputs.h"

enum kevy_zset_operation { KEVY_ZSET_UNION, KEVY_ZSET_INTERSECTION, KEVY_ZSET_DIFFERENCE };
enum kevy_aggregate { KEVY_AGGREGATE_SUM, KEVY_AGGREGATE_MIN, KEVY_AGGREGATE_MAX };

/* Pairs with kevy_combination_free(). */
struct kevy_combination {
    enum kevy_zset_operation operation;
    enum kevy_aggregate aggregate;
    struct kevy_zset_input *inputs; /* measured; they may be reordered */
    size_t input_count;
    size_t count_limit; /* if not zero, an intersection is only counted, and about this far */

    struct kevy_buffer members; /* the result: struct kevy_scored, in order */
    size_t count;

    struct kevy_roster roster; /* a union's members with their scores, or what is subtracted */
    struct kevy_arena copies;  /* of the members of any other result */
    struct kevy_zset_page page;
};

enum kevy_status kevy_combine(struct kevy_call *call, struct kevy_combination *combination);
void kevy_combination_free(struct kevy_combination *combination);
#endif
