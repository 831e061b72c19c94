/* A thread's way out to a socket. It never waits unless it is asked to: what the socket does not
 * take stays in memory, or goes to a scratch file. */
#ifndef ROUTER_REPLICATION_OUTLET_H
#define ROUTER_REPLICATION_OUTLET_H
#include <stdio.h>

#include "base/buffer.h"
#include "base/status.h"

/* Zeroed but for `fd` at first. The socket does not block, and stays the caller's. */
struct outlet {
    int fd;
    FILE *file; /* what is in it comes first; may be NULL */
    off_t file_sent;
    off_t file_len;
    struct kevy_buffer pending; /* for the caller to append to */
    size_t pending_sent;
};

void outlet_free(struct outlet *outlet);

static inline bool outlet_is_empty(const struct outlet *outlet)
{
    return outlet->file == NULL && outlet->pending.len == 0;
}

static inline size_t outlet_pending_bytes(const struct outlet *outlet)
{
    return outlet->pending.len - outlet->pending_sent;
}

/* Sends what the socket takes now. KEVY_ABORTED if it has been closed. */
enum kevy_status outlet_push(struct outlet *outlet, struct kevy_error *error);

/* The same, and then moves what is still pending to the file, in `folder`, if that is much. */
enum kevy_status outlet_make_room(struct outlet *outlet, const char *folder,
                                  struct kevy_error *error);
#endif
