/* Follows a primary that is kevy: see libkevy/replication/README.md. */
#include "base/file.h"
#include "base/step.h"
#include "kevy-router/replication/uplink.h"

#define OFFSET_MAX ((uint64_t)1 << 62)

static enum kevy_status refuse_message(struct uplink *uplink)
{
    return kevy_error_set(&uplink->error, KEVY_CORRUPT, "the primary's stream is malformed");
}

static enum kevy_status load_parts(struct uplink *uplink, struct kevy_reader copy)
{
    struct kevy_message message = { 0 };

    KEVY_TRY(uplink_begin_load(uplink, KEVY_APPLY_BEGIN_COPY));
    while (kevy_reader_has_more(&copy)) {
        kevy_read_struct(&copy, &message, sizeof message);
        KEVY_TRY(uplink_deliver(uplink, KEVY_APPLY_COPY, message.token,
                                kevy_read_bytes(&copy, message.len), NO_OFFSET));
        KEVY_TRY(uplink_tend(uplink));
        kevy_step("replication.loading");
    }
    return KEVY_OK;
}

static enum kevy_status load(struct uplink *uplink, struct kevy_token token)
{
    struct kevy_bytes copy;

    KEVY_TRY(uplink_map_spool(uplink, &copy));
    enum kevy_status status = load_parts(uplink, kevy_reader_of(copy));

    kevy_file_unmap(copy);
    KEVY_TRY(status);
    return uplink_deliver(uplink, KEVY_APPLY_END_COPY, token, KEVY_BYTES(""),
                          (int64_t)token.position);
}

/* A copy comes first or not at all. */
static enum kevy_status take(struct uplink *uplink, const struct kevy_message *message,
                             struct kevy_bytes whole)
{
    struct kevy_bytes body = kevy_bytes_after(whole, sizeof *message);
    bool may_copy = uplink->courier.request_count == 0;

    if (message->kind == KEVY_MESSAGE_BEAT)
        return KEVY_OK;
    if (message->kind == KEVY_MESSAGE_FAILURE)
        return kevy_error_set(&uplink->error, KEVY_IO, "the primary has stopped sending: %.*s",
                              (int)kevy_min(body.len, 900), body.data);
    if (message->kind == KEVY_MESSAGE_COPY && may_copy)
        return uplink_spool(uplink, whole);
    uplink->figures->epoch = message->token.epoch;
    if (message->kind == KEVY_MESSAGE_COPY_END && may_copy)
        return load(uplink, message->token);
    if (message->kind != KEVY_MESSAGE_WRITES || uplink->spool != NULL)
        return refuse_message(uplink);
    return uplink_deliver(uplink, KEVY_APPLY_WRITES, message->token, body,
                          (int64_t)message->token.position);
}

enum kevy_status uplink_follow_kevy(struct uplink *uplink)
{
    struct kevy_message message;

    uplink->kind = PRIMARY_KEVY;
    for (;;) {
        KEVY_TRY(uplink_need(uplink, sizeof message));
        memcpy(&message, uplink_unread(uplink).data, sizeof message);
        if (message.len > OFFSET_MAX || message.token.position > OFFSET_MAX)
            return refuse_message(uplink);
        KEVY_TRY(uplink_need(uplink, sizeof message + message.len));
        struct kevy_bytes whole = { uplink_unread(uplink).data, sizeof message + message.len };

        uplink->input_done += whole.len;
        uplink->figures->primary_offset = message.newest;
        KEVY_TRY(take(uplink, &message, whole));
    }
}
