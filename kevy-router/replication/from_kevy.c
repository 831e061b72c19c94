/* Follows a primary that is kevy: see libkevy/replication/README.md. */
#include "base/file.h"
#include "base/step.h"
#include "kevy-router/replication/uplink.h"

#define OFFSET_MAX ((uint64_t)1 << 62)

/* A copy comes first or not at all. */
enum phase { PHASE_START, PHASE_SPOOLING, PHASE_LOADING, PHASE_STREAM };

static enum kevy_status refuse_message(struct uplink *uplink)
{
    return kevy_error_set(&uplink->error, KEVY_CORRUPT, "the primary's stream is malformed");
}

static enum kevy_status load_part(struct uplink *uplink, struct kevy_bytes effects)
{
    KEVY_TRY(uplink_deliver(uplink, KEVY_APPLY_COPY, (struct kevy_token){ 0 }, effects, NO_OFFSET));
    KEVY_TRY(uplink_tend(uplink));
    kevy_step("replication.loading");
    return KEVY_OK;
}

static enum kevy_status load_parts(struct uplink *uplink, struct kevy_reader copy)
{
    struct kevy_message message = { 0 };

    KEVY_TRY(uplink_begin_load(uplink, KEVY_APPLY_BEGIN_COPY));
    while (kevy_reader_has_more(&copy)) {
        kevy_read_struct(&copy, &message, sizeof message);
        KEVY_TRY(load_part(uplink, kevy_read_bytes(&copy, message.len)));
    }
    return KEVY_OK;
}

static enum kevy_status load_spooled(struct uplink *uplink)
{
    struct kevy_bytes copy;

    KEVY_TRY(uplink_map_spool(uplink, &copy));
    enum kevy_status status = load_parts(uplink, kevy_reader_of(copy));

    kevy_file_unmap(copy);
    return status;
}

/* The spool protects the old data. Where there is none, a copy is loaded as it comes. */
static enum kevy_status take_part(struct uplink *uplink, enum phase *phase, struct kevy_bytes whole)
{
    if (*phase == PHASE_START && uplink_has_nothing_to_lose(uplink)) {
        uplink_show_transfer(uplink);
        KEVY_TRY(uplink_begin_load(uplink, KEVY_APPLY_BEGIN_COPY));
        *phase = PHASE_LOADING;
    }
    if (*phase != PHASE_LOADING) {
        *phase = PHASE_SPOOLING;
        return uplink_spool(uplink, whole);
    }
    uplink->figures->copied_bytes += whole.len;
    return load_part(uplink, kevy_bytes_after(whole, sizeof(struct kevy_message)));
}

static enum kevy_status publish(struct uplink *uplink, struct kevy_reader publications)
{
    struct kevy_publication next;

    while (kevy_publication_read(&publications, &next)) {
        struct kevy_bytes argv[] = { kevy_bytes_of(next.is_sharded ? "SPUBLISH" : "PUBLISH"),
                                     next.channel, next.text };

        KEVY_TRY(uplink_pass_on(uplink, argv, KEVY_COUNT_OF(argv)));
    }
    return kevy_reader_has_more(&publications) ? refuse_message(uplink) : KEVY_OK;
}

/* No shard may take up the copy's declarations if another has refused a part. */
static enum kevy_status finish_parts(struct uplink *uplink, enum phase phase)
{
    if (phase != PHASE_LOADING)
        KEVY_TRY(load_spooled(uplink));
    return uplink_await_answers(uplink);
}

/* For the messages that leave the data in a state with a name. */
static enum kevy_status reach(struct uplink *uplink, enum phase *phase, enum kevy_apply_step step,
                              struct kevy_token token, struct kevy_bytes effects)
{
    if (step == KEVY_APPLY_END_COPY)
        KEVY_TRY(finish_parts(uplink, *phase));
    *phase = PHASE_STREAM;
    uplink->figures->epoch = token.epoch;
    return uplink_deliver(uplink, step, token, effects, (int64_t)token.position);
}

static enum kevy_status take(struct uplink *uplink, enum phase *phase,
                             const struct kevy_message *message, struct kevy_bytes whole)
{
    struct kevy_bytes body = kevy_bytes_after(whole, sizeof *message);

    if (message->kind == KEVY_MESSAGE_BEAT)
        return KEVY_OK;
    if (message->kind == KEVY_MESSAGE_FAILURE)
        return kevy_error_set(&uplink->error, KEVY_IO, "the primary has stopped sending: %.*s",
                              (int)kevy_min(body.len, 900), body.data);
    if (message->kind == KEVY_MESSAGE_COPY && *phase != PHASE_STREAM)
        return take_part(uplink, phase, whole);
    if (message->kind == KEVY_MESSAGE_COPY_END && *phase != PHASE_STREAM)
        return reach(uplink, phase, KEVY_APPLY_END_COPY, message->token, KEVY_BYTES(""));
    if (message->kind == KEVY_MESSAGE_WRITES && (*phase == PHASE_START || *phase == PHASE_STREAM))
        return reach(uplink, phase, KEVY_APPLY_WRITES, message->token, body);
    if (message->kind == KEVY_MESSAGE_PUBLISHED && *phase == PHASE_STREAM)
        return publish(uplink, kevy_reader_of(body));
    return refuse_message(uplink);
}

enum kevy_status uplink_follow_kevy(struct uplink *uplink)
{
    enum phase phase = PHASE_START;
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
        KEVY_TRY(take(uplink, &phase, &message, whole));
    }
}
