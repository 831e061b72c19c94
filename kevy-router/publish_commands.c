/* Publishing, and asking who listens. Each handler speaks for its own router, and the mesh merges.
 */
#include "commands/access/needs.h"
#include "commands/call.h"
#include "commands/describe.h"
#include "commands/merge.h"
#include "kevy-router/commands.h"
#include "kevy-router/mesh.h"
#include "kevy-router/pubsub.h"
#include "kevy-router/replication/downstream.h"
#include "kevy-router/subscriptions.h"

static void tell_replicas(const struct kevy_call *call, bool is_sharded)
{
    downstream_publish(call_router(call),
                       (struct kevy_publication){ is_sharded, call->argv[1], call->argv[2] });
}

/* PUBLISH channel message */
static enum kevy_status cmd_publish(struct kevy_call *call)
{
    size_t count = pubsub_deliver(call_router(call), call->argv[1], call->argv[2], NULL);

    tell_replicas(call, false);
    return kevy_reply_int(call->reply, (int64_t)count);
}

/* SPUBLISH shardchannel message */
static enum kevy_status cmd_spublish(struct kevy_call *call)
{
    size_t count = pubsub_deliver_sharded(call_router(call), call->argv[1], call->argv[2]);

    tell_replicas(call, true);
    return kevy_reply_int(call->reply, (int64_t)count);
}

static enum kevy_status list_topics(struct kevy_call *call, enum kevy_topic_kind kind)
{
    size_t mark = kevy_reply_mark(call->reply);
    const struct topic *topic;
    size_t count = 0;

    if (call->argc > 3)
        return refuse_arguments(call, "PUBSUB");
    TAILQ_FOREACH(topic, &call_router(call)->subscriptions->topics[kind], link) {
        if (call->argc == 2 || pubsub_matches(call->argv[2], topic->name)) {
            kevy_reply_bulk(call->reply, topic->name);
            count++;
        }
    }
    return kevy_reply_array_at(call->reply, mark, count);
}

static enum kevy_status count_subscribers(struct kevy_call *call, enum kevy_topic_kind kind)
{
    kevy_reply_array(call->reply, 2 * (call->argc - 2));
    for (size_t i = 2; i < call->argc; i++) {
        const struct topic *topic = subscriptions_topic(call_router(call), kind, call->argv[i]);

        kevy_reply_bulk(call->reply, call->argv[i]);
        kevy_reply_int(call->reply, topic != NULL ? (int64_t)topic->count : 0);
    }
    return KEVY_OK;
}

/* PUBSUB CHANNELS [pattern] */
static enum kevy_status cmd_channels(struct kevy_call *call)
{
    return list_topics(call, KEVY_CHANNEL);
}

/* PUBSUB SHARDCHANNELS [pattern] */
static enum kevy_status cmd_shardchannels(struct kevy_call *call)
{
    return list_topics(call, KEVY_SHARD_CHANNEL);
}

/* PUBSUB NUMSUB [channel ...] */
static enum kevy_status cmd_numsub(struct kevy_call *call)
{
    return count_subscribers(call, KEVY_CHANNEL);
}

/* PUBSUB SHARDNUMSUB [shardchannel ...] */
static enum kevy_status cmd_shardnumsub(struct kevy_call *call)
{
    return count_subscribers(call, KEVY_SHARD_CHANNEL);
}

/* PUBSUB NUMPAT. A pattern may be in use on several routers, so a part names its own. */
static enum kevy_status cmd_numpat(struct kevy_call *call)
{
    const struct router *router = call_router(call);

    if (mesh_is_making_part(router))
        return list_topics(call, KEVY_PATTERN);
    return kevy_reply_int(call->reply, (int64_t)router->figures->pubsub.topics[KEVY_PATTERN]);
}

static const struct kevy_command subcommands[] = {
    { .name = "pubsub|channels",
      .run = cmd_channels,
      .merge = kevy_merge_union,
      .arity = -2,
      .flags = KEVY_CMD_PUBSUB,
      .syntax = "[pattern]",
      .summary = "Lists the channels that have subscribers." },
    { .name = "pubsub|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { .name = "pubsub|numpat",
      .run = cmd_numpat,
      .merge = kevy_merge_union_size,
      .arity = 2,
      .flags = KEVY_CMD_PUBSUB,
      .syntax = "",
      .summary = "Counts the different patterns that have subscribers." },
    { .name = "pubsub|numsub",
      .run = cmd_numsub,
      .merge = kevy_merge_named_counts,
      .arity = -2,
      .flags = KEVY_CMD_PUBSUB,
      .syntax = "[channel [channel ...]]",
      .summary = "Counts the subscribers of each channel, without those of patterns." },
    { .name = "pubsub|shardchannels",
      .run = cmd_shardchannels,
      .merge = kevy_merge_union,
      .arity = -2,
      .flags = KEVY_CMD_PUBSUB,
      .syntax = "[pattern]",
      .summary = "Lists the shard channels that have subscribers." },
    { .name = "pubsub|shardnumsub",
      .run = cmd_shardnumsub,
      .merge = kevy_merge_named_counts,
      .arity = -2,
      .flags = KEVY_CMD_PUBSUB,
      .syntax = "[shardchannel [shardchannel ...]]",
      .summary = "Counts the subscribers of each shard channel." },
    { 0 },
};

const struct kevy_command publish_commands[] = {
    { .name = "publish",
      .run = cmd_publish,
      .merge = kevy_merge_sum,
      .arity = 3,
      .flags = KEVY_CMD_PUBSUB | KEVY_CMD_FAST | KEVY_CMD_PAUSED_AS_WRITE,
      .permits = kevy_needs_first_channel,
      .syntax = "channel message",
      .summary = "Sends a message to a channel, and counts those who got it." },
    { .name = "pubsub",
      .arity = -2,
      .subcommands = subcommands,
      .syntax = "",
      .summary = "Asks who listens to what." },
    { .name = "spublish",
      .run = cmd_spublish,
      .merge = kevy_merge_sum,
      .arity = 3,
      .flags = KEVY_CMD_PUBSUB | KEVY_CMD_FAST | KEVY_CMD_PAUSED_AS_WRITE,
      .permits = kevy_needs_first_channel,
      .syntax = "shardchannel message",
      .summary = "Sends a message to a shard channel, and counts those who got it." },
    { 0 },
};
