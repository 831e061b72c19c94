/* Counts kevy's own RESP2 replies as they arrive, for a sender that wants to know only how many of
 * its requests have been answered, and whether any failed. */
#ifndef KEVY_REPLICATION_REPLY_COUNT_H
#define KEVY_REPLICATION_REPLY_COUNT_H
#include "base/buffer.h"
#include "base/status.h"

/* Zeroed at first. */
struct kevy_reply_count {
    uint64_t replies;
    uint64_t elements_left; /* of the reply that has begun */
    uint64_t bytes_left;    /* of the bulk string that has */
};

/* Takes what it can from the front of `input`. An error, even inside an array, gives KEVY_INVALID
 * and its words. It is the last that is taken, and is not counted. */
enum kevy_status kevy_reply_count_take(struct kevy_reply_count *count, struct kevy_buffer *input,
                                       struct kevy_error *error);
#endif
