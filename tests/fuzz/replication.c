/* The stream of a primary that is kevy. This file stands in for the rest of a replica's uplink. */
#include <sys/mman.h>

#include "kevy-router/replication/uplink.h"
#include "tests/fuzz/lines.h"
#include "tests/fuzz/probe.h"

struct follower {
    struct uplink uplink;
    struct rig rig;
    struct kevy_buffer spool;
};

enum kevy_status uplink_tend(struct uplink *uplink)
{
    (void)uplink;
    return KEVY_OK;
}

enum kevy_status uplink_await_answers(struct uplink *uplink)
{
    (void)uplink;
    return KEVY_OK;
}

bool uplink_has_nothing_to_lose(const struct uplink *uplink)
{
    return uplink->input.len % 2 == 0;
}

void uplink_show_transfer(struct uplink *uplink)
{
    (void)uplink;
}

enum kevy_status uplink_pass_on(struct uplink *uplink, const struct kevy_bytes *argv, size_t argc)
{
    rig_run(&((struct follower *)uplink)->rig, argv, argc);
    return KEVY_OK;
}

enum kevy_status uplink_need(struct uplink *uplink, uint64_t len)
{
    return len <= uplink_unread(uplink).len ? KEVY_OK : KEVY_IO;
}

enum kevy_status uplink_deliver(struct uplink *uplink, enum kevy_apply_step step,
                                struct kevy_token token, struct kevy_bytes effects, int64_t offset)
{
    (void)token;
    (void)offset;
    return probe_apply(&((struct follower *)uplink)->rig, step, effects) ? KEVY_OK : KEVY_INVALID;
}

enum kevy_status uplink_begin_load(struct uplink *uplink, enum kevy_apply_step step)
{
    return uplink_deliver(uplink, step, (struct kevy_token){ 0 }, KEVY_BYTES(""), 0);
}

enum kevy_status uplink_spool(struct uplink *uplink, struct kevy_bytes bytes)
{
    kevy_buffer_append(&((struct follower *)uplink)->spool, bytes);
    return KEVY_OK;
}

enum kevy_status uplink_map_spool(struct uplink *uplink, struct kevy_bytes *content_out)
{
    struct kevy_bytes spool = kevy_buffer_bytes(&((struct follower *)uplink)->spool);

    *content_out = spool;
    if (spool.len == 0)
        return KEVY_OK;
    char *map = mmap(NULL, spool.len, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    content_out->data = memcpy(map, spool.data, spool.len);
    return KEVY_OK;
}

static void run_stream(struct kevy_bytes stream)
{
    static struct follower follower;
    struct kevy_link_figures figures = { 0 };

    memset(&follower, 0, sizeof follower);
    follower.uplink.figures = &figures;
    follower.uplink.input = (struct kevy_buffer){ (char *)stream.data, .len = stream.len };
    rig_open(&follower.rig, 2);
    EXPECT(uplink_follow_kevy(&follower.uplink) != KEVY_OK);
    rig_settle(&follower.rig);
    EXPECT(follower.rig.failure != KEVY_CORRUPT);
    rig_close(&follower.rig);
    kevy_buffer_free(&follower.spool);
    follower.uplink.figures = NULL;
}

static void put_message(struct kevy_buffer *out, enum kevy_message_kind kind,
                        struct kevy_bytes body)
{
    struct kevy_message message = { kind, .len = body.len };

    kevy_buffer_put(out, &message, sizeof message);
    kevy_buffer_append(out, body);
}

struct wrapper {
    struct sink sink;
    struct sink *outer;
};

static void wrap(struct sink *sink, struct kevy_bytes effects)
{
    struct kevy_buffer stream = { 0 };

    put_message(&stream, KEVY_MESSAGE_COPY, effects);
    put_message(&stream, KEVY_MESSAGE_COPY_END, KEVY_BYTES(""));
    put_message(&stream, KEVY_MESSAGE_BEAT, KEVY_BYTES(""));
    put_message(&stream, KEVY_MESSAGE_WRITES, KEVY_BYTES("\4\1\0\1n\2\0001"));
    put_message(&stream, KEVY_MESSAGE_PUBLISHED, KEVY_BYTES("\0\1c\1m"));
    put_message(&stream, KEVY_MESSAGE_FAILURE, KEVY_BYTES("that is all"));
    sink_take_buffer(((struct wrapper *)sink)->outer, &stream);
}

static void derive_stream(struct kevy_bytes script, struct sink *sink)
{
    effects_target.derive(script, &(struct wrapper){ { wrap }, sink }.sink);
}

const struct target replication_target = { "replication", run_stream, .derive = derive_stream };
