/* How a joint command reads a set, wherever that is. Members travel as a list of blobs. */
#ifndef KEVY_COMMANDS_SET_ERRANDS_H
#define KEVY_COMMANDS_SET_ERRANDS_H
#include "commands/errand.h"

struct kevy_set_source {
    struct kevy_bytes key;
    size_t count;
    struct kevy_bytes members; /* all of them if they came with the count, or else none */
    size_t ticket;
};

/* Counts the members of all the sets in one round trip, and refuses a key of another type. With
 * `wants_members`, those of small sets come along. */
enum kevy_status kevy_set_sources_survey(struct kevy_call *call, struct kevy_set_source *sources,
                                         size_t count, bool wants_members);

/* Goes through a set in growing pages. Zeroed at first, but for `source` and for `page_size`, which
 * is as many members as may be enough. */
struct kevy_set_pager {
    const struct kevy_set_source *source;
    uint64_t cursor;
    size_t page_size;
    bool is_done;
};

/* The page lasts as long as the content of `room`. */
enum kevy_status kevy_set_pager_next(struct kevy_call *call, struct kevy_set_pager *pager,
                                     struct kevy_buffer *room, struct kevy_bytes *members_out);

/* Keeps the members that the set has, or those that it lacks. They must not lie in `room`, and do
 * afterwards. */
enum kevy_status kevy_set_sift(struct kevy_call *call, struct kevy_bytes key, bool keeps_members,
                               struct kevy_buffer *room, struct kevy_bytes *members);
#endif
