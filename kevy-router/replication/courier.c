#include "kevy-router/replication/courier.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "protocol/reply.h"

#define UNSETTLED_BYTES_MAX (4 * KEVY_MIB)
#define READ_BYTES (16 * KEVY_KIB)

enum { LAST_REPLY_MS = 5000 };

void courier_free(struct courier *courier)
{
    outlet_free(&courier->outlet);
    kevy_buffer_free(&courier->input);
    for (size_t i = 0; i < COURIER_RECEIPTS; i++)
        kevy_shipment_free(&courier->shipments[i]);
}

bool courier_has_room(const struct courier *courier)
{
    return courier->receipts_issued - courier->receipts_settled < COURIER_RECEIPTS &&
           courier->unsettled_bytes < UNSETTLED_BYTES_MAX;
}

void courier_add(struct courier *courier, struct kevy_bytes requests, size_t count)
{
    kevy_buffer_append(&courier->outlet.pending, requests);
    courier->request_count += count;
    courier->unreceipted_bytes += requests.len;
}

void courier_add_command(struct courier *courier, const struct kevy_bytes *argv, size_t argc)
{
    courier->request_count++;
    courier->unreceipted_bytes += kevy_put_request(&courier->outlet.pending, argv, argc);
}

static void issue(struct courier *courier, int64_t offset, bool is_shipment)
{
    courier->receipts[courier->receipts_issued++ % COURIER_RECEIPTS] =
        (struct receipt){ courier->request_count, offset, courier->unreceipted_bytes, is_shipment };
    courier->unsettled_bytes += courier->unreceipted_bytes;
    courier->unreceipted_bytes = 0;
}

void courier_issue_receipt(struct courier *courier, int64_t offset)
{
    issue(courier, offset, false);
}

enum kevy_status courier_deliver(struct courier *courier, struct kevy_apply_facts facts,
                                 struct kevy_bytes effects, int64_t offset, unsigned shard_count,
                                 struct kevy_error *error)
{
    struct kevy_shipment *shipment =
        &courier->shipments[courier->shipments_made++ % COURIER_RECEIPTS];

    shipment->facts = facts;
    KEVY_TRY(kevy_shipment_deal(shipment, effects, shard_count, error));
    courier_add(courier, KEVY_BYTES(KEVY_APPLY_COMMAND "\r\n"), 1);
    courier->unreceipted_bytes += effects.len;
    issue(courier, offset, true);
    return KEVY_OK;
}

static void settle(struct courier *courier)
{
    for (; courier->receipts_settled < courier->receipts_issued; courier->receipts_settled++) {
        struct receipt receipt = courier->receipts[courier->receipts_settled % COURIER_RECEIPTS];

        if (receipt.request_count > courier->answered.replies)
            return;
        courier->unsettled_bytes -= receipt.bytes;
        if (receipt.offset != NO_OFFSET)
            courier->offset = receipt.offset;
        if (receipt.is_shipment)
            kevy_shipment_empty(
                &courier->shipments[courier->shipments_settled++ % COURIER_RECEIPTS]);
    }
}

static enum kevy_status read_replies(struct courier *courier, struct kevy_error *error)
{
    struct kevy_error refusal;
    ssize_t got;

    do {
        char *room = kevy_buffer_reserve(&courier->input, READ_BYTES);

        if (room == NULL)
            return kevy_error_no_memory(error);
        got = read(courier->outlet.fd, room, READ_BYTES);
        if (got == 0 || (got < 0 && errno != EAGAIN))
            return kevy_error_set(error, KEVY_ABORTED, "the link was closed");
        courier->input.len += got > 0 ? (size_t)got : 0;
        courier->has_met_error =
            kevy_reply_count_take(&courier->answered, &courier->input, &refusal) != KEVY_OK;
        if (courier->has_met_error)
            return kevy_error_set(error, KEVY_IO, "a write of the primary failed here: %.900s",
                                  refusal.message);
    } while (got == READ_BYTES);
    return KEVY_OK;
}

/* The router closes its end after a refusal, whose words are worth more than that news. */
enum kevy_status courier_exchange(struct courier *courier, struct kevy_error *error)
{
    KEVY_TRY(read_replies(courier, error));
    settle(courier);
    return outlet_push(&courier->outlet, error);
}

/* The router closes its end once it has answered all that it has taken. */
bool courier_has_left_gap(struct courier *courier)
{
    struct pollfd polled = { .fd = courier->outlet.fd, .events = POLLIN };

    if (!courier->has_met_error)
        return false;
    if (courier->answered.elements_left > 0 || courier->input.len > 0)
        return true;
    shutdown(polled.fd, SHUT_WR);
    return poll(&polled, 1, LAST_REPLY_MS) <= 0 || read(polled.fd, &(char){ 0 }, 1) > 0;
}
