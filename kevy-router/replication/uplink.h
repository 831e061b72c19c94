/* One attempt to follow the primary, from dialling until something fails. It has a thread, which
 * may wait, but goes on meanwhile with the courier and the acknowledgements. */
#ifndef ROUTER_REPLICATION_UPLINK_H
#define ROUTER_REPLICATION_UPLINK_H
#include "kevy-router/replication/courier.h"
#include "kevy-router/router.h"
#include "replication/message.h"

/* How far the data has come in the stream of a Redis. It is not stored, since those writes are not
 * logged together with an offset. Zeroed, it is nowhere. */
struct redis_place {
    char id[KEVY_REPLICATION_ID_LEN + 1];
    int64_t offset;
    int64_t db;
    uint64_t tenure;
};

enum primary_kind { PRIMARY_UNKNOWN, PRIMARY_KEVY, PRIMARY_REDIS };

struct uplink {
    /* The router's, before the thread starts. */
    const struct router *router;
    struct kevy_link_figures *figures;
    struct kevy_settings_copy settings;

    /* The router's again, once `is_done`. */
    struct redis_place redis;
    enum kevy_status status; /* KEVY_INVALID if trying again soon would be in vain */
    bool was_up;
    _Atomic bool is_done;

    struct courier courier;
    uint64_t tenure;
    struct kevy_error error;

    int fd;
    struct tls_session *tls;
    struct kevy_buffer input;
    size_t input_done;
    enum primary_kind kind;
    struct kevy_settings_copy latest; /* for the timeout */
    FILE *spool;                      /* a full copy, until all of it has come; may be NULL */

    /* Of the primary's offsets. */
    int64_t acknowledged;
    int64_t acknowledged_ms;
    int64_t synced;
    int64_t syncing; /* it is on the disk once the logs have synced the next */
    uint64_t syncing_position;
};

/* follow.c */

/* The thread. It ends when the router closes the courier's socket, at the latest. */
void *uplink_run(void *argument);

/* Whether the server holds nothing that a load would cost it: no data, or none that it serves. */
bool uplink_has_nothing_to_lose(const struct uplink *uplink);

/* Puts the data out of the clients' reach, and removes it. Until then a failure has cost nothing.
 */
enum kevy_status uplink_begin_load(struct uplink *uplink, enum kevy_apply_step step);

/* uplink.c */

/* Does the work that goes on beside any other. */
enum kevy_status uplink_tend(struct uplink *uplink);

/* Does that, and waits a little for these events on the primary's socket, or for the courier
 * without any. */
enum kevy_status uplink_await(struct uplink *uplink, short events, bool *is_ready_out);

/* Waits until they have come. */
enum kevy_status uplink_await_primary(struct uplink *uplink, short events);

/* Waits until the router has answered every request. */
enum kevy_status uplink_await_answers(struct uplink *uplink);

static inline struct kevy_bytes uplink_unread(const struct uplink *uplink)
{
    return kevy_bytes_after(kevy_buffer_bytes(&uplink->input), uplink->input_done);
}

/* Waits until `len` bytes are unread. They may move. */
enum kevy_status uplink_need(struct uplink *uplink, uint64_t len);

/* The next line that is not blank, without its end. Lent until more is read. */
enum kevy_status uplink_read_line(struct uplink *uplink, struct kevy_bytes *line_out);

/* Sends a command, whose words end with NULL. */
enum kevy_status uplink_say(struct uplink *uplink, const char *const *words);

/* These give the courier a receipt; a command, with a receipt now and then; and a shipment. */
enum kevy_status uplink_issue_receipt(struct uplink *uplink, int64_t offset);
enum kevy_status uplink_pass_on(struct uplink *uplink, const struct kevy_bytes *argv, size_t argc);
enum kevy_status uplink_deliver(struct uplink *uplink, enum kevy_apply_step step,
                                struct kevy_token token, struct kevy_bytes effects, int64_t offset);

/* Before the first bytes of a copy. The spool calls it by itself. */
void uplink_show_transfer(struct uplink *uplink);

/* The spool is opened by the first bytes, and closed by the mapping, which pairs with
 * kevy_file_unmap(). */
enum kevy_status uplink_spool(struct uplink *uplink, struct kevy_bytes bytes);
enum kevy_status uplink_map_spool(struct uplink *uplink, struct kevy_bytes *content_out);

/* dial.c: connects, and gives the reply to PSYNC. */
enum kevy_status uplink_dial(struct uplink *uplink, const struct kevy_token_words *place,
                             struct kevy_bytes *reply_out);

/* from_kevy.c and from_redis.c. Neither returns KEVY_OK. */
enum kevy_status uplink_follow_kevy(struct uplink *uplink);
enum kevy_status uplink_follow_redis(struct uplink *uplink, struct kevy_bytes reply);
#endif
