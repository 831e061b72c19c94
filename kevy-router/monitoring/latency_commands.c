/* LATENCY: the spikes of each kind, and each command's histogram. */
#include <inttypes.h>

#include "base/clock.h"
#include "commands/describe.h"
#include "commands/facts.h"
#include "config/name.h"
#include "kevy-router/commands.h"
#include "kevy-router/monitoring/totals.h"

enum { BAR_WIDTH = 50, FIRST_SHOWN_NS = 1024 };

static const struct {
    const char *name;
    const char *advice;
} kinds[KEVY_SPIKE_KINDS] = {
    [KEVY_SPIKE_COMMAND] = { "command", "SLOWLOG GET names the commands. Each holds up its shard "
                                        "while it runs." },
    [KEVY_SPIKE_FAST_COMMAND] = { "fast-command", "Look for very large values, for cold ones, and "
                                                  "for other programs on the same cores." },
    [KEVY_SPIKE_LOG_WRITE] = { "aof-write",
                               "The disk is slow to take the log. Look for other writers on it." },
    [KEVY_SPIKE_BACKGROUND] = { "background-slice",
                                "A slice of expiry, eviction, indexing or a checkpoint was held "
                                "up. Look for a lack of memory or of cores." },
};

struct history {
    struct kevy_spike samples[KEVY_SPIKE_SAMPLES];
    size_t count;
};

static struct kevy_spikes *spikes_of(const struct kevy_call *call, size_t kind)
{
    return &call_router(call)->board->spikes[kind];
}

/* KEVY_SPIKE_KINDS if there is none. */
static size_t kind_named(struct kevy_bytes name)
{
    size_t kind = 0;

    while (kind < KEVY_SPIKE_KINDS && !kevy_bytes_is(name, kinds[kind].name))
        kind++;
    return kind;
}

static struct history history_of(const struct kevy_call *call, size_t kind)
{
    struct history history = { .count = 0 };

    if (kind < KEVY_SPIKE_KINDS)
        history.count = kevy_spikes_read(spikes_of(call, kind), history.samples);
    return history;
}

static void reply_spike(struct kevy_reply *reply, struct kevy_spike spike)
{
    kevy_reply_int(reply, spike.unix_seconds);
    kevy_reply_int(reply, spike.ms);
}

/* LATENCY LATEST */
static enum kevy_status cmd_latest(struct kevy_call *call)
{
    size_t mark = kevy_reply_mark(call->reply);
    size_t count = 0;

    for (size_t kind = 0; kind < KEVY_SPIKE_KINDS; kind++) {
        const struct kevy_spikes *spikes = spikes_of(call, kind);
        struct history history = history_of(call, kind);

        if (history.count == 0)
            continue;
        kevy_reply_array(call->reply, 6);
        kevy_reply_text(call->reply, kinds[kind].name);
        reply_spike(call->reply, history.samples[history.count - 1]);
        kevy_reply_int(call->reply, (int64_t)spikes->most_ms);
        kevy_reply_int(call->reply, (int64_t)spikes->total_ms);
        kevy_reply_int(call->reply, (int64_t)spikes->count);
        count++;
    }
    return kevy_reply_array_at(call->reply, mark, count);
}

/* LATENCY HISTORY event */
static enum kevy_status cmd_history(struct kevy_call *call)
{
    struct history history = history_of(call, kind_named(call->argv[2]));

    kevy_reply_array(call->reply, history.count);
    for (size_t i = 0; i < history.count; i++) {
        kevy_reply_array(call->reply, 2);
        reply_spike(call->reply, history.samples[i]);
    }
    return KEVY_OK;
}

/* LATENCY RESET [event ...] */
static enum kevy_status cmd_reset(struct kevy_call *call)
{
    unsigned named = 0;
    int64_t count = 0;

    for (size_t i = 2; i < call->argc; i++)
        named |= 1U << kind_named(call->argv[i]);
    for (size_t kind = 0; kind < KEVY_SPIKE_KINDS; kind++)
        count += (call->argc == 2 || (named >> kind & 1) != 0) &&
                 kevy_spikes_reset(spikes_of(call, kind));
    return kevy_reply_int(call->reply, count);
}

static void put_bar(struct kevy_buffer *out, struct kevy_spike spike, uint64_t highest_ms)
{
    size_t width = kevy_max((uint64_t)spike.ms * BAR_WIDTH / kevy_max(highest_ms, 1), 1);

    kevy_buffer_printf(out, "%7" PRId64 " s ago %7" PRIu32 " ms ",
                       kevy_unix_ms() / 1000 - spike.unix_seconds, spike.ms);
    for (size_t i = 0; i < width; i++)
        kevy_buffer_printf(out, "#");
    kevy_buffer_printf(out, "\n");
}

/* LATENCY GRAPH event */
static enum kevy_status cmd_graph(struct kevy_call *call)
{
    size_t kind = kind_named(call->argv[2]);
    struct history history = history_of(call, kind);
    struct kevy_buffer text = { 0 };
    uint64_t highest_ms = 0;
    uint64_t lowest_ms = UINT32_MAX;

    if (history.count == 0)
        return KEVY_REFUSE(call, "ERR No samples available for event '%.*s'",
                           KEVY_SHOWN(call->argv[2]));
    for (size_t i = 0; i < history.count; i++) {
        highest_ms = kevy_max(highest_ms, history.samples[i].ms);
        lowest_ms = kevy_min(lowest_ms, history.samples[i].ms);
    }
    kevy_buffer_printf(
        &text, "%s - high %" PRIu64 " ms, low %" PRIu64 " ms (all time high %" PRIu64 " ms)\n",
        kinds[kind].name, highest_ms, lowest_ms, (uint64_t)spikes_of(call, kind)->most_ms);
    for (size_t i = 0; i < history.count; i++)
        put_bar(&text, history.samples[i], highest_ms);
    return reply_with_text(call, &text);
}

/* LATENCY DOCTOR */
static enum kevy_status cmd_doctor(struct kevy_call *call)
{
    int64_t threshold_ms = call_router(call)->settings.values.spike_threshold_ms;
    struct kevy_buffer text = { 0 };

    for (size_t kind = 0; kind < KEVY_SPIKE_KINDS; kind++) {
        const struct kevy_spikes *spikes = spikes_of(call, kind);

        if (spikes->count > 0)
            kevy_buffer_printf(&text,
                               "%s: %" PRIu64
                               " latency spike(s), of %.0f ms on average and %" PRIu64
                               " ms at most.\n  %s\n",
                               kinds[kind].name, (uint64_t)spikes->count,
                               totals_ratio(spikes->total_ms, spikes->count),
                               (uint64_t)spikes->most_ms, kinds[kind].advice);
    }
    if (text.len == 0 && threshold_ms == 0)
        kevy_buffer_printf(&text, "Latency monitoring is disabled. Set latency-monitor-threshold "
                                  "to the milliseconds that count as a spike.\n");
    else if (text.len == 0)
        kevy_buffer_printf(&text, "No latency spike has reached %" PRId64 " ms.\n", threshold_ms);
    return reply_with_text(call, &text);
}

/* As in Valkey: the count so far at each doubling that adds to it. Returns how many those are. */
static size_t reply_buckets(struct kevy_reply *reply, const struct kevy_command_total *total)
{
    uint64_t shown = 0;
    uint64_t seen = 0;
    size_t count = 0;

    for (size_t bucket = 0; bucket < KEVY_TIME_BUCKETS; bucket++) {
        uint64_t end_ns = kevy_time_bucket_end_ns(bucket);

        seen += total->histogram[bucket];
        if (seen == shown || end_ns < FIRST_SHOWN_NS || (end_ns & (end_ns - 1)) != 0)
            continue;
        kevy_reply_int(reply, (int64_t)(end_ns / 1000));
        kevy_reply_int(reply, (int64_t)seen);
        shown = seen;
        count++;
    }
    return count;
}

/* Frees the pairs. */
static void reply_map(struct kevy_reply *reply, size_t count, struct kevy_buffer *pairs)
{
    kevy_reply_map(reply, count);
    kevy_buffer_absorb(reply->out, pairs);
}

static void reply_histogram(struct kevy_reply *reply, const struct used_command *used)
{
    struct kevy_buffer pairs = { 0 };
    size_t count = reply_buckets(&(struct kevy_reply){ .out = &pairs }, &used->total);

    kevy_reply_text(reply, used->entry->command->name);
    kevy_reply_map(reply, 2);
    kevy_reply_text(reply, "calls");
    kevy_reply_int(reply, (int64_t)used->total.counts.timed);
    kevy_reply_text(reply, "histogram_usec");
    reply_map(reply, count, &pairs);
}

/* A command's name stands for its subcommands too. */
static void mark_named(const struct kevy_call *call, bool *is_wanted)
{
    for (size_t i = 2; i < call->argc; i++) {
        const struct kevy_registered *entry = kevy_registry_find(call->registry, call->argv[i]);

        if (entry != NULL)
            memset(is_wanted + entry->id, true, 1 + kevy_subcommand_count(entry->command));
    }
}

/* LATENCY HISTOGRAM [command ...] */
static enum kevy_status cmd_histogram(struct kevy_call *call)
{
    const struct router *router = call_router(call);
    bool is_wanted[KEVY_MAX_COMMANDS];
    struct kevy_buffer pairs = { 0 };
    size_t count = 0;

    memset(is_wanted, call->argc == 2, sizeof is_wanted);
    mark_named(call, is_wanted);
    for (struct used_command used = { 0 };
         router->settings.values.shows_latencies && totals_next_command(router, &used);) {
        if (is_wanted[used.entry->id] && used.total.counts.timed > 0) {
            reply_histogram(&(struct kevy_reply){ &pairs, call->reply->resp3 }, &used);
            count++;
        }
    }
    reply_map(call->reply, count, &pairs);
    return KEVY_OK;
}

static const struct kevy_command subcommands[] = {
    { .name = "latency|doctor",
      .run = cmd_doctor,
      .arity = 2,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "",
      .summary = "Sums up the spikes, with advice." },
    { .name = "latency|graph",
      .run = cmd_graph,
      .arity = 3,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "event",
      .summary = "Draws the spikes of one kind." },
    { .name = "latency|help",
      .run = kevy_command_help,
      .arity = 2,
      .syntax = "",
      .summary = "Lists these subcommands." },
    { .name = "latency|histogram",
      .run = cmd_histogram,
      .arity = -2,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "[command [command ...]]",
      .summary = "Tells how long the runs of some commands took, or of all." },
    { .name = "latency|history",
      .run = cmd_history,
      .arity = 3,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "event",
      .summary = "Gives the time and the milliseconds of the spikes of one kind." },
    { .name = "latency|latest",
      .run = cmd_latest,
      .arity = 2,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "",
      .summary = "Gives the last and the worst spike of each kind." },
    { .name = "latency|reset",
      .run = cmd_reset,
      .arity = -2,
      .flags = KEVY_CMD_ADMIN | KEVY_CMD_BARRIER,
      .syntax = "[event [event ...]]",
      .summary = "Forgets the spikes of some kinds, or of all." },
    { 0 },
};

const struct kevy_command latency_commands[] = {
    { .name = "latency",
      .arity = -2,
      .subcommands = subcommands,
      .syntax = "",
      .summary = "Tells what has taken long." },
    { 0 },
};
