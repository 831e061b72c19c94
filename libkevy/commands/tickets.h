/* The replies that errands will have, and their way to the other shards. For this folder's errand
 * files only. */
#ifndef KEVY_COMMANDS_TICKETS_H
#define KEVY_COMMANDS_TICKETS_H
#include "commands/errands.h"

enum { NO_TICKET = 0 };

/* In an outbox, for what a script has deferred. */
#define DEFERRED_TICKET SIZE_MAX

/* Stands for a reply: its own bytes or else a merge of its parts, and then the replies of its tail.
 * Tickets are numbered from one. */
struct ticket {
    struct kevy_bytes bytes; /* of a merge: which part has each key */
    bool is_awaited;
    bool resp3;
    struct kevy_buffer *room;          /* for the bytes when they come, or NULL for the arena */
    const struct kevy_command *merged; /* its parts are the next tickets */
    size_t part_count;
    size_t first_of_tail;
    size_t last_of_tail;
    size_t next_in_tail;
};

static inline struct ticket *ticket_at(const struct kevy_errands *errands, size_t number)
{
    return KEVY_ITEMS(&errands->tickets, struct ticket) + number - 1;
}

enum kevy_status kevy_tickets_add(struct kevy_errands *errands, size_t count, size_t *first_out);

/* Gives the ticket, if there is one, a reply that was made here. */
enum kevy_status kevy_ticket_keep(const struct kevy_call *call, size_t number,
                                  struct kevy_buffer *reply);

/* Appends all that the ticket stands for, waiting for it if need be. */
enum kevy_status kevy_ticket_write(const struct kevy_call *call, size_t number,
                                   struct kevy_buffer *out);

/* Runs a request, or puts it in an outbox. `ticket` is the last one, or none. */
enum kevy_status kevy_errands_start(const struct kevy_call *call,
                                    const struct kevy_request *request, size_t ticket);

/* The same on a given shard, and with any ticket. */
enum kevy_status kevy_errands_start_on(const struct kevy_call *call, struct kevy_request request,
                                       const struct kevy_split_part *part, size_t ticket);

enum kevy_status kevy_errands_send_away(const struct kevy_call *call, unsigned shard,
                                        const struct kevy_request *request, size_t ticket);

/* The halves of kevy_errands_exchange(). Nothing may be sent away between them. */
enum kevy_status kevy_errands_post(const struct kevy_call *call);
enum kevy_status kevy_errands_collect(const struct kevy_call *call);
#endif
