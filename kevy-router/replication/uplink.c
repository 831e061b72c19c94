#include "kevy-router/replication/uplink.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "kevy-router/replication/logs.h"
#include "libsecurity/transport.h"
#include "protocol/reply.h"

#define READ_BYTES (256 * KEVY_KIB)
#define RECEIPT_BYTES (64 * KEVY_KIB)

enum {
    ACKNOWLEDGE_MS = 750, /* so that, with the polls, there is one in every second */
    GRACE_MS = 500,       /* for a timeout that is no longer than the time between two beats */
    IDLE_POLL_MS = 200,
    SYNC_POLL_MS = 10,
    LONGEST_LINE = 4096,
};

static enum kevy_status fail_on_socket(struct uplink *uplink, const char *verb)
{
    if (tls_failure(uplink->tls) != NULL)
        return kevy_error_set(&uplink->error, KEVY_IO, "TLS failed: %s", tls_failure(uplink->tls));
    return kevy_error_set(&uplink->error, KEVY_IO, "cannot %s the primary: %m", verb);
}

static bool poll_one(int fd, short events, int timeout_ms)
{
    return poll(&(struct pollfd){ .fd = fd, .events = events }, 1, timeout_ms) > 0;
}

/* So little is sent that a socket stays full only if the primary reads nothing at all. */
static enum kevy_status send_all(struct uplink *uplink, struct kevy_bytes bytes)
{
    while (bytes.len > 0) {
        ssize_t sent = transport_send(uplink->fd, uplink->tls, bytes.data, bytes.len);

        if (sent >= 0)
            bytes = kevy_bytes_after(bytes, (size_t)sent);
        else if (errno != EAGAIN || !poll_one(uplink->fd, POLLOUT, ACKNOWLEDGE_MS))
            return fail_on_socket(uplink, "write to");
    }
    return KEVY_OK;
}

enum kevy_status uplink_say(struct uplink *uplink, const char *const *words)
{
    char memory[256];
    struct kevy_buffer bytes = kevy_buffer_over(memory, sizeof memory);
    struct kevy_reply request = { .out = &bytes };
    size_t count = 0;

    while (words[count] != NULL)
        count++;
    kevy_reply_array(&request, count);
    for (size_t i = 0; i < count; i++)
        kevy_reply_text(&request, words[i]);
    enum kevy_status status = bytes.failed ? kevy_error_no_memory(&uplink->error)
                                           : send_all(uplink, kevy_buffer_bytes(&bytes));

    kevy_buffer_free(&bytes);
    return status;
}

/* Redis takes any ACK to mean that the copy is loaded, and a blank line as a sign of life. */
static enum kevy_status acknowledge(struct uplink *uplink)
{
    char offset[KEVY_INTEGER_TEXT_MAX + 1];
    char synced[KEVY_INTEGER_TEXT_MAX + 1];

    uplink->acknowledged = uplink->courier.offset;
    uplink->acknowledged_ms = kevy_steady_ms();
    if (uplink->kind == PRIMARY_REDIS && uplink->acknowledged == NO_OFFSET)
        return send_all(uplink, KEVY_BYTES("\n"));
    *kevy_write_integer(offset, uplink->acknowledged) = '\0';
    *kevy_write_integer(synced, uplink->synced) = '\0';
    return uplink_say(uplink, (const char *[]){ "REPLCONF", "ACK", offset,
                                                uplink->synced != NO_OFFSET ? "FACK" : NULL, synced,
                                                NULL });
}

/* Returns whether the disk has more than it had. */
static bool follow_disk(struct uplink *uplink)
{
    int64_t before = uplink->synced;

    if (!uplink->settings.values.aof)
        return false;
    if (uplink->syncing == uplink->synced) {
        uplink->syncing = uplink->courier.offset;
        uplink->syncing_position = logs_newest(uplink->router);
    }
    if (logs_have_synced(uplink->router, uplink->syncing_position))
        uplink->synced = uplink->syncing;
    return uplink->synced != before;
}

static void show_progress(struct uplink *uplink)
{
    struct kevy_link_figures *figures = uplink->figures;
    const struct kevy_endpoint *primary = &uplink->settings.values.replicaof;

    kevy_chase_note(&figures->chase, (uint64_t)uplink->courier.offset, figures->primary_offset);
    if (uplink->was_up)
        return;
    uplink->was_up = true;
    uplink->router->board->replication.is_loading = false;
    figures->failure.message[0] = '\0';
    figures->state = KEVY_LINK_UP;
    kevy_report(&uplink->router->reporter, KEVY_INFO, "following %s:%" PRId64, primary->host,
                primary->port);
}

enum kevy_status uplink_tend(struct uplink *uplink)
{
    KEVY_TRY(courier_exchange(&uplink->courier, &uplink->error));
    if (uplink->courier.offset != NO_OFFSET)
        show_progress(uplink);
    if (uplink->was_up && uplink->router->board->replication.partial_shards != 0)
        return kevy_error_set(&uplink->error, KEVY_IO, "a shard has lost some of its data");
    if (uplink->kind == PRIMARY_UNKNOWN)
        return KEVY_OK;
    if (follow_disk(uplink) || uplink->acknowledged != uplink->courier.offset ||
        kevy_steady_ms() - uplink->acknowledged_ms >= ACKNOWLEDGE_MS)
        return acknowledge(uplink);
    return KEVY_OK;
}

/* The caller may be waiting for the very replies that this has just read. */
enum kevy_status uplink_await(struct uplink *uplink, short events, bool *is_ready_out)
{
    struct courier *courier = &uplink->courier;
    bool is_syncing = uplink->settings.values.aof && uplink->synced != courier->offset;
    uint64_t progress = courier->receipts_settled + courier->answered.replies;

    KEVY_TRY(uplink_tend(uplink));
    struct pollfd polled[] = {
        { .fd = events != 0 ? uplink->fd : -1, .events = events },
        { .fd = courier->outlet.fd,
          .events = outlet_is_empty(&courier->outlet) ? POLLIN : POLLIN | POLLOUT },
    };
    bool has_news = courier->receipts_settled + courier->answered.replies != progress;
    int timeout_ms = is_syncing ? SYNC_POLL_MS : IDLE_POLL_MS;

    poll(polled, KEVY_COUNT_OF(polled), has_news ? 0 : timeout_ms);
    *is_ready_out = polled[0].revents != 0;
    return KEVY_OK;
}

enum kevy_status uplink_await_primary(struct uplink *uplink, short events)
{
    int64_t since_ms = kevy_steady_ms();
    bool is_ready = false;

    while (!is_ready) {
        KEVY_TRY(uplink_await(uplink, events, &is_ready));
        if (is_ready)
            break;
        kevy_board_refresh(uplink->router->board, &uplink->latest);
        if (kevy_steady_ms() - since_ms > uplink->latest.values.repl_timeout_s * 1000 + GRACE_MS)
            return kevy_error_set(&uplink->error, KEVY_IO,
                                  "the primary has been silent for repl_timeout");
    }
    return KEVY_OK;
}

static enum kevy_status await_room(struct uplink *uplink)
{
    while (!courier_has_room(&uplink->courier))
        KEVY_TRY(uplink_await(uplink, 0, &(bool){ false }));
    return KEVY_OK;
}

enum kevy_status uplink_await_answers(struct uplink *uplink)
{
    while (!courier_is_settled(&uplink->courier))
        KEVY_TRY(uplink_await(uplink, 0, &(bool){ false }));
    return KEVY_OK;
}

/* The buffer grows with the bytes that have come, whatever a length has claimed. */
static enum kevy_status read_more(struct uplink *uplink)
{
    struct kevy_buffer *input = &uplink->input;

    KEVY_TRY(uplink_await_primary(uplink, POLLIN));
    kevy_buffer_drop(input, uplink->input_done);
    uplink->input_done = 0;
    if (input->len == 0 && input->capacity > 8 * READ_BYTES)
        kevy_buffer_free(input);
    char *room = kevy_buffer_reserve(input, READ_BYTES);

    if (room == NULL)
        return kevy_error_no_memory(&uplink->error);
    ssize_t got = transport_receive(uplink->fd, uplink->tls, room, READ_BYTES);

    if (got == 0)
        return kevy_error_set(&uplink->error, KEVY_IO, "the primary closed the connection");
    if (got < 0)
        return errno == EAGAIN ? KEVY_OK : fail_on_socket(uplink, "read from");
    input->len += (size_t)got;
    uplink->figures->heard_ms = kevy_steady_ms();
    return KEVY_OK;
}

enum kevy_status uplink_need(struct uplink *uplink, uint64_t len)
{
    while (uplink_unread(uplink).len < len)
        KEVY_TRY(read_more(uplink));
    return KEVY_OK;
}

enum kevy_status uplink_read_line(struct uplink *uplink, struct kevy_bytes *line_out)
{
    for (line_out->len = 0; line_out->len == 0;) {
        struct kevy_bytes unread = uplink_unread(uplink);
        const char *end = memchr(unread.data, '\n', kevy_min(unread.len, LONGEST_LINE));

        if (end == NULL && unread.len >= LONGEST_LINE)
            return kevy_error_set(&uplink->error, KEVY_IO, "the primary does not speak RESP");
        if (end == NULL) {
            KEVY_TRY(read_more(uplink));
            continue;
        }
        *line_out = (struct kevy_bytes){ unread.data, (size_t)(end - unread.data) };
        uplink->input_done += line_out->len + 1;
        line_out->len -= line_out->len > 0 && end[-1] == '\r';
    }
    return KEVY_OK;
}

enum kevy_status uplink_issue_receipt(struct uplink *uplink, int64_t offset)
{
    KEVY_TRY(await_room(uplink));
    courier_issue_receipt(&uplink->courier, offset);
    return uplink_tend(uplink);
}

enum kevy_status uplink_pass_on(struct uplink *uplink, const struct kevy_bytes *argv, size_t argc)
{
    courier_add_command(&uplink->courier, argv, argc);
    if (uplink->courier.unreceipted_bytes < RECEIPT_BYTES)
        return KEVY_OK;
    return uplink_issue_receipt(uplink, NO_OFFSET);
}

enum kevy_status uplink_deliver(struct uplink *uplink, enum kevy_apply_step step,
                                struct kevy_token token, struct kevy_bytes effects, int64_t offset)
{
    KEVY_TRY(await_room(uplink));
    return courier_deliver(&uplink->courier,
                           (struct kevy_apply_facts){ step, uplink->tenure, token }, effects,
                           offset, uplink->router->shard_count, &uplink->error);
}

void uplink_show_transfer(struct uplink *uplink)
{
    uplink->figures->copied_bytes = 0;
    uplink->figures->state = KEVY_LINK_SYNCING;
}

static const char *spool_folder(const struct uplink *uplink)
{
    return uplink->settings.values.aof ? uplink->settings.values.data_dir : P_tmpdir;
}

enum kevy_status uplink_spool(struct uplink *uplink, struct kevy_bytes bytes)
{
    if (uplink->spool == NULL) {
        KEVY_TRY(kevy_file_open_scratch(spool_folder(uplink), &uplink->spool, &uplink->error));
        uplink_show_transfer(uplink);
    }
    if (!kevy_file_write_at(fileno(uplink->spool), bytes, uplink->figures->copied_bytes))
        return kevy_error_set(&uplink->error, KEVY_INVALID,
                              "cannot keep the primary's data in %.800s: %m", spool_folder(uplink));
    uplink->figures->copied_bytes += bytes.len;
    return KEVY_OK;
}

enum kevy_status uplink_map_spool(struct uplink *uplink, struct kevy_bytes *content_out)
{
    KEVY_TRY(uplink_spool(uplink, KEVY_BYTES("")));
    KEVY_TRY(kevy_file_map(kevy_path_format("/proc/self/fd/%d", fileno(uplink->spool)).text,
                           content_out, &uplink->error));
    fclose(uplink->spool);
    uplink->spool = NULL;
    return KEVY_OK;
}
