/* A server's reply, in RESP2 or RESP3, as a tree. */
#ifndef CLI_REPLY_H
#define CLI_REPLY_H
#include <stdio.h>

#include "base/bytes.h"
#include "base/status.h"

enum cli_reply_type {
    CLI_NULL,
    CLI_STATUS,
    CLI_ERROR,
    CLI_STRING,
    CLI_VERBATIM, /* text for people, without its format prefix */
    CLI_INTEGER,
    CLI_BIG_NUMBER,
    CLI_DOUBLE,
    CLI_BOOLEAN, /* the text is "t" or "f" */

    CLI_ARRAY,
    CLI_SET,
    CLI_MAP, /* keys and values in turn */
    CLI_PUSH,
};

struct cli_reply {
    enum cli_reply_type type;
    struct kevy_bytes text; /* of any scalar, with a terminator after it */
    struct cli_reply *elements;
    size_t count;
};

static inline bool cli_reply_is_aggregate(const struct cli_reply *reply)
{
    return reply->type >= CLI_ARRAY;
}

/* Waits for one whole reply, and drops any attributes. KEVY_NOT_FOUND if the stream ends first.
 * After a failure there is nothing to free, and the stream is of no more use. */
enum kevy_status cli_reply_read(FILE *stream, struct cli_reply *reply_out,
                                struct kevy_error *error);
void cli_reply_free(struct cli_reply *reply);
#endif
