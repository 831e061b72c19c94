/* XINFO. */
#include "commands/describe.h"
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

enum { DEFAULT_FULL_LIMIT = 10 };

struct report {
    struct kevy_reply *reply;
    struct kevy_key key;
    int64_t now_ms;
    uint64_t limit; /* on each list of entries in a full report */
};

typedef enum kevy_status party_reporter(const struct report *report,
                                        const struct kevy_party *party);

/* Writes the name of a field, whose value is to follow. */
static struct kevy_reply *field(const struct report *report, const char *name)
{
    kevy_reply_text(report->reply, name);
    return report->reply;
}

static enum kevy_status report_parties(const struct report *report, const struct kevy_party *group,
                                       party_reporter *report_party)
{
    struct kevy_party party;
    uint64_t count;

    KEVY_TRY(kevy_party_count(&report->key, group, &count));
    kevy_reply_array(report->reply, count);
    for (uint64_t i = 0; i < count; i++) {
        KEVY_TRY(kevy_party_at(&report->key, group, i, &party));
        KEVY_TRY(report_party(report, &party));
    }
    return KEVY_OK;
}

static enum kevy_status report_party_count(const struct report *report, const char *name,
                                           const struct kevy_party *group)
{
    uint64_t count;

    KEVY_TRY(kevy_party_count(&report->key, group, &count));
    return kevy_reply_int(field(report, name), (int64_t)count);
}

static enum kevy_status report_pending_count(const struct report *report, const char *name,
                                             const struct kevy_party *party)
{
    uint64_t count;

    KEVY_TRY(kevy_pending_count(&report->key, party, &count));
    return kevy_reply_int(field(report, name), (int64_t)count);
}

/* Three fields. */
static enum kevy_status report_progress(const struct report *report,
                                        struct kevy_group_progress progress)
{
    int64_t lag;
    enum kevy_status status = kevy_progress_lag(&report->key, progress, &lag);

    kevy_reply_id(field(report, "last-delivered-id"), progress.last_id);
    if (progress.read_count != KEVY_STREAM_UNKNOWN)
        kevy_reply_int(field(report, "entries-read"), progress.read_count);
    else
        kevy_reply_null(field(report, "entries-read"));
    if (status == KEVY_NOT_FOUND)
        return kevy_reply_null(field(report, "lag"));
    return status == KEVY_OK ? kevy_reply_int(field(report, "lag"), lag) : status;
}

static void start_party(const struct report *report, const struct kevy_party *party,
                        size_t field_count)
{
    kevy_reply_map(report->reply, field_count);
    kevy_reply_bulk(field(report, "name"), party->name);
}

static enum kevy_status report_group(const struct report *report, const struct kevy_party *group)
{
    start_party(report, group, 6);
    KEVY_TRY(report_party_count(report, "consumers", group));
    KEVY_TRY(report_pending_count(report, "pending", group));
    return report_progress(report, group->progress);
}

static int64_t time_since(const struct report *report, int64_t then_ms)
{
    if (then_ms == KEVY_STREAM_UNKNOWN)
        return -1;
    return report->now_ms > then_ms ? report->now_ms - then_ms : 0;
}

static enum kevy_status report_consumer(const struct report *report,
                                        const struct kevy_party *consumer)
{
    start_party(report, consumer, 4);
    KEVY_TRY(report_pending_count(report, "pending", consumer));
    kevy_reply_int(field(report, "idle"), time_since(report, consumer->times.seen_ms));
    return kevy_reply_int(field(report, "inactive"), time_since(report, consumer->times.active_ms));
}

/* With the consumer's name, if a group is given. */
static enum kevy_status report_delivery(const struct report *report, const struct kevy_party *group,
                                        const struct kevy_pending *pending)
{
    struct kevy_party consumer;

    kevy_reply_array(report->reply, group != NULL ? 4 : 3);
    kevy_reply_id(report->reply, pending->id);
    if (group != NULL) {
        KEVY_TRY(kevy_party_by_serial(&report->key, group, pending->consumer_serial, &consumer));
        kevy_reply_bulk(report->reply, consumer.name);
    }
    kevy_reply_int(report->reply, pending->delivered_ms);
    return kevy_reply_int(report->reply, (int64_t)pending->delivery_count);
}

/* Two fields. */
static enum kevy_status report_pending(const struct report *report, const struct kevy_party *party)
{
    struct kevy_pending_walk walk;
    struct kevy_pending pending;

    KEVY_TRY(kevy_pending_walk(&report->key, party, KEVY_ALL_IDS, KEVY_OLDEST_FIRST, &walk));
    kevy_reply_int(field(report, "pel-count"), (int64_t)walk.span.left);
    walk.span.left = kevy_min(walk.span.left, report->limit);
    kevy_reply_array(field(report, "pending"), walk.span.left);
    while (walk.span.left > 0) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        KEVY_TRY(report_delivery(report, party->owner == 0 ? party : NULL, &pending));
    }
    return KEVY_OK;
}

static enum kevy_status report_full_consumer(const struct report *report,
                                             const struct kevy_party *consumer)
{
    start_party(report, consumer, 5);
    kevy_reply_int(field(report, "seen-time"), consumer->times.seen_ms);
    kevy_reply_int(field(report, "active-time"), consumer->times.active_ms);
    return report_pending(report, consumer);
}

static enum kevy_status report_full_group(const struct report *report,
                                          const struct kevy_party *group)
{
    start_party(report, group, 7);
    KEVY_TRY(report_progress(report, group->progress));
    KEVY_TRY(report_pending(report, group));
    field(report, "consumers");
    return report_parties(report, group, report_full_consumer);
}

/* Seven fields. Batches stand in for the nodes of a radix tree, which has a root besides. */
static enum kevy_status report_outline(const struct report *report)
{
    struct kevy_stream_history history = kevy_stream_history_of(&report->key);
    int64_t batch_count = (int64_t)kevy_stream_batch_count(&report->key);
    struct kevy_stream_id first_id;

    KEVY_TRY(kevy_stream_end_id(&report->key, KEVY_OLDEST_FIRST, &first_id));
    kevy_reply_int(field(report, "length"), (int64_t)kevy_stream_length(&report->key));
    kevy_reply_int(field(report, "radix-tree-keys"), batch_count);
    kevy_reply_int(field(report, "radix-tree-nodes"), batch_count + 1);
    kevy_reply_id(field(report, "last-generated-id"), history.last_id);
    kevy_reply_id(field(report, "max-deleted-entry-id"), history.max_deleted_id);
    kevy_reply_int(field(report, "entries-added"), (int64_t)history.added_count);
    return kevy_reply_id(field(report, "recorded-first-entry-id"), first_id);
}

static enum kevy_status report_end(const struct report *report, const char *name,
                                   enum kevy_stream_order order)
{
    struct kevy_stream_walk walk;
    struct kevy_stream_entry entry;

    KEVY_TRY(kevy_stream_walk(&report->key, KEVY_ALL_IDS, order, &walk));
    if (walk.span.left == 0)
        return kevy_reply_null(field(report, name));
    KEVY_TRY(kevy_stream_next(&walk, &entry));
    return kevy_reply_entry(field(report, name), entry);
}

static enum kevy_status report_stream(const struct report *report)
{
    kevy_reply_map(report->reply, 10);
    KEVY_TRY(report_outline(report));
    KEVY_TRY(report_party_count(report, "groups", NULL));
    KEVY_TRY(report_end(report, "first-entry", KEVY_OLDEST_FIRST));
    return report_end(report, "last-entry", KEVY_NEWEST_FIRST);
}

static enum kevy_status report_full_stream(const struct report *report)
{
    struct kevy_stream_walk walk;

    kevy_reply_map(report->reply, 9);
    KEVY_TRY(report_outline(report));
    KEVY_TRY(kevy_stream_walk(&report->key, KEVY_ALL_IDS, KEVY_OLDEST_FIRST, &walk));
    walk.span.left = kevy_min(walk.span.left, report->limit);
    KEVY_TRY(kevy_reply_entries(field(report, "entries"), &walk));
    field(report, "groups");
    return report_parties(report, NULL, report_full_group);
}

static enum kevy_status start_report(const struct kevy_call *call, struct report *report_out)
{
    *report_out = (struct report){ .reply = call->reply, .now_ms = call->now_ms };
    KEVY_TRY(kevy_key_open_as(call->db, call->argv[2], KEVY_TYPE_STREAM, &report_out->key));
    return kevy_key_exists(&report_out->key) ? KEVY_OK : KEVY_NOT_FOUND;
}

static enum kevy_status read_full_limit(struct kevy_call *call, uint64_t *limit_out)
{
    bool has_count = call->argc == 6 && kevy_bytes_is(call->argv[4], "COUNT");
    int64_t count = -1;

    if (!kevy_bytes_is(call->argv[3], "FULL") || (call->argc > 4 && !has_count))
        return kevy_refuse_subcommand_syntax(call, "XINFO");
    if (has_count)
        KEVY_TRY(kevy_integer_of(call->argv[5], &count));
    if (count < 0)
        count = DEFAULT_FULL_LIMIT;
    *limit_out = count > 0 ? (uint64_t)count : UINT64_MAX;
    return KEVY_OK;
}

static enum kevy_status cmd_stream(struct kevy_call *call)
{
    struct report report;

    KEVY_TRY(start_report(call, &report));
    if (call->argc == 3)
        return report_stream(&report);
    KEVY_TRY(read_full_limit(call, &report.limit));
    return report_full_stream(&report);
}

static enum kevy_status cmd_groups(struct kevy_call *call)
{
    struct report report;

    KEVY_TRY(start_report(call, &report));
    return report_parties(&report, NULL, report_group);
}

static enum kevy_status cmd_consumers(struct kevy_call *call)
{
    struct report report;
    struct kevy_party group;

    KEVY_TRY(start_report(call, &report));
    KEVY_TRY(kevy_find_group_of_subcommand(call, &report.key, &group));
    return report_parties(&report, &group, report_consumer);
}

static const struct kevy_command subcommands[] = {
    { .name = "xinfo|stream",
      .run = cmd_stream,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [FULL [COUNT count]]",
      .summary = "Describes a stream; in full, with its entries, groups and consumers." },
    { .name = "xinfo|groups",
      .run = cmd_groups,
      .arity = 3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key",
      .summary = "Lists the groups of a stream, and how far each has read." },
    { .name = "xinfo|consumers",
      .run = cmd_consumers,
      .arity = 4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_KEY_AT(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key group",
      .summary = "Lists the consumers of a group, and how long each has been idle." },
    { .name = "xinfo|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { 0 },
};

const struct kevy_command kevy_stream_info_commands[] = {
    { .name = "xinfo",
      .arity = -2,
      .subcommands = subcommands,
      .summary = "Describes streams, groups and consumers." },
    { 0 },
};
