/* The link's thread is a client of its own router, over a pair of sockets, so its writes take the
 * way of all others. This is its end. Sending never waits.
 *
 * A shipment is too large for a request, so the request is only the word ".apply", and the router
 * takes the next of `shipments`. The socket orders the two threads' use of each. */
#ifndef ROUTER_REPLICATION_COURIER_H
#define ROUTER_REPLICATION_COURIER_H
#include "kevy-router/replication/outlet.h"
#include "replication/reply_count.h"
#include "replication/shipment.h"

enum { COURIER_RECEIPTS = 128, NO_OFFSET = -1 };

/* Stands for the requests since the receipt before it. */
struct receipt {
    uint64_t request_count; /* since the start */
    int64_t offset;         /* the primary's, once they are answered; or NO_OFFSET */
    size_t bytes;
    bool is_shipment;
};

/* Zeroed but for `outlet.fd` and `offset`, which is NO_OFFSET, at first. */
struct courier {
    struct outlet outlet;
    struct kevy_buffer input;
    struct kevy_reply_count answered;
    bool has_met_error; /* and `input` has what came after it */
    uint64_t request_count;

    struct receipt receipts[COURIER_RECEIPTS];
    uint64_t receipts_issued;
    uint64_t receipts_settled;
    size_t unsettled_bytes;
    size_t unreceipted_bytes; /* of the requests since the last receipt */
    int64_t offset;           /* of the last receipt that was settled and had one */

    struct kevy_shipment shipments[COURIER_RECEIPTS];
    uint64_t shipments_made;
    uint64_t shipments_settled;
    uint64_t shipments_taken; /* the router's */
};

void courier_free(struct courier *courier);

/* Whether it can issue another receipt. */
bool courier_has_room(const struct courier *courier);

static inline bool courier_is_settled(const struct courier *courier)
{
    return courier->receipts_settled == courier->receipts_issued &&
           courier->answered.replies == courier->request_count;
}

/* Whole requests in RESP. A receipt must follow. */
void courier_add(struct courier *courier, struct kevy_bytes requests, size_t count);
void courier_add_command(struct courier *courier, const struct kevy_bytes *argv, size_t argc);
void courier_issue_receipt(struct courier *courier, int64_t offset);

/* Adds a shipment, with its receipt. */
enum kevy_status courier_deliver(struct courier *courier, struct kevy_apply_facts facts,
                                 struct kevy_bytes effects, int64_t offset, unsigned shard_count,
                                 struct kevy_error *error);

/* Sends requests and reads replies. KEVY_ABORTED once the router has closed its end. */
enum kevy_status courier_exchange(struct courier *courier, struct kevy_error *error);

/* Whether a request has failed and others have run after it, or with it in a transaction. To find
 * out, it sends no more and waits. */
bool courier_has_left_gap(struct courier *courier);
#endif
