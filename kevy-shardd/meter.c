#include "kevy-shardd/meter.h"

#include "base/clock.h"
#include "commands/blocking.h"
#include "commands/excerpt.h"
#include "kevy-shardd/notices.h"
#include "protocol/answer.h"

#define BRIEF_FLAGS (KEVY_CMD_FAST | KEVY_CMD_BLIND)
#define HEAVY_BYTES (16 * KEVY_KIB)
#define FINDINGS_BYTES_MAX (16 * KEVY_MIB)

enum { LAP_ERROR_US = 1000, SLOW_GROUP_NS_EACH = 4000 };

static struct shard *shard_of(struct kevy_witness *witness)
{
    return (struct shard *)(void *)((char *)witness - offsetof(struct shard, meter.witness));
}

/* A negative one becomes one that nothing reaches. */
static uint64_t threshold_of(const struct shard *shard, enum kevy_excess kind)
{
    return (uint64_t)shard->settings.values.command_logs[kind].threshold;
}

/* A finding that finds no room is dropped. */
static void add_finding(struct meter *meter, const struct kevy_request *request, uint32_t kind,
                        uint64_t amount)
{
    struct kevy_finding finding = { request->asker.id, amount, kind, request->db };
    struct kevy_buffer words = { .limit = FINDINGS_BYTES_MAX };

    if (meter->findings.len > FINDINGS_BYTES_MAX)
        return;
    if (kind == KEVY_FINDING_SCRIPTED)
        kevy_excerpt_quote(&words, request->command->command, request->argv, request->argc);
    else
        kevy_excerpt_put(&words, request->command->command, request->argv, request->argc);
    if (!words.failed) {
        kevy_buffer_put(&meter->findings, &finding, sizeof finding);
        kevy_put_blob(&meter->findings, kevy_buffer_bytes(&words));
    }
    kevy_buffer_free(&words);
}

/* An internal command, such as a transaction's, is logged only for long work that no command inside
 * it answers for, and by its bare name. */
static void judge_internal(struct shard *shard, struct kevy_request request, int64_t elapsed_ns)
{
    struct kevy_bytes name = kevy_bytes_after(request.command->name, 1);
    uint64_t own_us =
        (uint64_t)(elapsed_ns - (int64_t)kevy_min(shard->meter.nested_ns, elapsed_ns)) / 1000;

    request.argv = &name;
    request.argc = 1;
    if (own_us >= kevy_max(threshold_of(shard, KEVY_SLOW), LAP_ERROR_US))
        add_finding(&shard->meter, &request, KEVY_SLOW, own_us);
}

KEVY_RARE static void judge(struct shard *shard, const struct kevy_request *request,
                            int64_t elapsed_ns, size_t reply_bytes)
{
    const struct kevy_command *command = request->command->command;

    kevy_board_note_spike(
        shard->board, &shard->settings.values,
        command->flags & KEVY_CMD_FAST ? KEVY_SPIKE_FAST_COMMAND : KEVY_SPIKE_COMMAND, elapsed_ns);
    if (kevy_command_is_internal(command)) {
        judge_internal(shard, *request, elapsed_ns);
        return;
    }
    if ((uint64_t)elapsed_ns / 1000 >= threshold_of(shard, KEVY_SLOW))
        add_finding(&shard->meter, request, KEVY_SLOW, (uint64_t)elapsed_ns / 1000);
    if (reply_bytes >= threshold_of(shard, KEVY_LARGE_REPLY))
        add_finding(&shard->meter, request, KEVY_LARGE_REPLY, reply_bytes);
}

static void record(struct shard *shard, const struct kevy_request *request, int64_t elapsed_ns,
                   size_t reply_bytes)
{
    kevy_tally_time(shard->meter.tally, request->command->id, (uint64_t)elapsed_ns, 1);
    if ((uint64_t)elapsed_ns >= shard->meter.notable_ns ||
        reply_bytes >= threshold_of(shard, KEVY_LARGE_REPLY))
        judge(shard, request, elapsed_ns, reply_bytes);
}

/* A try that leaves its client waiting is no run of the command yet. */
static void record_wrapped(struct shard *shard, struct kevy_request request, int64_t elapsed_ns,
                           struct kevy_bytes reply)
{
    size_t start = (size_t)request.command->command->wraps_at;

    request.argv += start;
    request.argc -= start;
    request.command = kevy_registry_match(shard->registry, request.argv, request.argc);
    if (request.command != NULL && (reply.len == 0 || reply.data[0] != KEVY_BLOCKED_REPLY))
        record(shard, &request, elapsed_ns, reply.len);
}

static void record_any(struct shard *shard, const struct kevy_request *request, int64_t elapsed_ns,
                       struct kevy_bytes reply)
{
    if (request->command->command->wraps_at != 0)
        record_wrapped(shard, *request, elapsed_ns, reply);
    else
        record(shard, request, elapsed_ns, reply.len);
}

static bool is_script(const struct kevy_request *request)
{
    return (request->command->command->flags & KEVY_CMD_SCRIPT) != 0;
}

static void on_call(struct kevy_witness *witness, const struct kevy_request *request)
{
    struct shard *shard = shard_of(witness);
    struct kevy_registered room;

    if (is_script(request))
        shard->meter.tally->commands[kevy_scripts_unwrap(*request, &room).command->id].calls++;
    else
        shard->meter.tally->commands[request->command->id].calls++;
}

/* An error that a script passes on counts once, as the script's. So each waits for what follows. */
static void count_scripted_error(struct meter *meter, struct kevy_bytes script_reply)
{
    struct kevy_bytes error = kevy_buffer_bytes(&meter->scripted_error);

    if (error.len > 2 &&
        !kevy_bytes_start_with(script_reply, (struct kevy_bytes){ error.data, error.len - 2 }))
        kevy_tally_error(meter->tally, error);
    meter->scripted_error.len = 0;
}

static void on_scripted(struct kevy_witness *witness, const struct kevy_request *request,
                        bool was_admitted, struct kevy_bytes reply)
{
    struct shard *shard = shard_of(witness);
    bool is_error = kevy_answer_is_error(reply);

    if (is_error) {
        count_scripted_error(&shard->meter, KEVY_BYTES(""));
        kevy_buffer_append(&shard->meter.scripted_error, reply);
    }
    if (request->command == NULL)
        return;
    struct kevy_command_counts *counts = &shard->meter.tally->commands[request->command->id];

    counts->calls += was_admitted;
    counts->failed += was_admitted && is_error;
    counts->rejected += !was_admitted;
    if (was_admitted && shard->board->monitoring_routers != 0)
        add_finding(&shard->meter, request, KEVY_FINDING_SCRIPTED, 0);
}

static int64_t on_begin(struct kevy_witness *witness, const struct kevy_request *request)
{
    struct meter *meter = &shard_of(witness)->meter;

    if (request->asker.role == KEVY_AS_MEMBER)
        meter->nested_ns = 0;
    return (request->command->command->flags & meter->brief_flags) != 0 ? 0 : kevy_steady_ns();
}

/* The router counts the errors that are whole replies. */
static void on_end(struct kevy_witness *witness, const struct kevy_request *request,
                   int64_t begun_ns, struct kevy_bytes reply)
{
    struct shard *shard = shard_of(witness);
    struct kevy_registered room;
    struct kevy_request asked;

    if (is_script(request)) {
        count_scripted_error(&shard->meter, reply);
        asked = kevy_scripts_unwrap(*request, &room);
        request = &asked;
    }
    if (request->asker.role == KEVY_AS_QUEUED && kevy_answer_is_error(reply)) {
        shard->meter.tally->commands[request->command->id].failed++;
        kevy_tally_error(shard->meter.tally, reply);
    }
    if (begun_ns == 0)
        return;
    int64_t elapsed_ns = kevy_steady_ns() - begun_ns;

    record_any(shard, request, elapsed_ns, reply);
    shard->meter.nested_ns += elapsed_ns;
}

void meter_open(struct shard *shard)
{
    shard->meter.witness = (struct kevy_witness){ on_call, on_begin, on_end, on_scripted };
    shard->meter.tally = &shard->board->shard_tallies[shard->index];
}

void meter_configure(struct shard *shard)
{
    struct meter *meter = &shard->meter;
    uint64_t spike_ms = (uint64_t)shard->settings.values.spike_threshold_ms;
    uint64_t notable_us = kevy_min(threshold_of(shard, KEVY_SLOW), UINT32_MAX);

    if (spike_ms > 0)
        notable_us = kevy_min(notable_us, kevy_min(spike_ms, UINT32_MAX) * 1000);
    meter->notable_ns = notable_us * 1000;
    meter->is_exact = threshold_of(shard, KEVY_SLOW) < LAP_ERROR_US ||
                      threshold_of(shard, KEVY_LARGE_REPLY) < SHM_INLINE_MAX;
    meter->brief_flags = meter->is_exact ? 0 : BRIEF_FLAGS;
}

void meter_begin_group(struct meter *meter)
{
    meter->group_start_ns = kevy_steady_ns();
    meter->lap_start_ns = meter->group_start_ns;
    meter->lap_first = 0;
    meter->nested_ns = 0;
}

/* Returns its time. */
static int64_t start_next_lap(struct meter *meter, size_t first)
{
    int64_t start_ns = meter->lap_start_ns;

    meter->lap_start_ns = kevy_steady_ns();
    meter->lap_first = first;
    return meter->lap_start_ns - start_ns;
}

static void share_out(struct kevy_tally *tally, const struct kevy_request *request,
                      const struct kevy_request *end, uint64_t each_ns)
{
    while (request < end) {
        const struct kevy_request *first = request;

        while (request < end && request->command == first->command)
            request++;
        kevy_tally_time(tally, first->command->id, each_ns, (uint64_t)(request - first));
    }
}

/* With no request to suspect, the shard itself was held up. */
KEVY_RARE static void blame(struct shard *shard, const struct group *group, size_t first,
                            size_t end, int64_t elapsed_ns)
{
    size_t heaviest = first;
    size_t replies_back = 0;

    for (size_t i = first + 1; i < end; i++) {
        if (kevy_request_size(&group->requests[i]) > kevy_request_size(&group->requests[heaviest]))
            heaviest = i;
    }
    if (end - first > 1 && kevy_request_size(&group->requests[heaviest]) < HEAVY_BYTES) {
        kevy_board_note_spike(shard->board, &shard->settings.values, KEVY_SPIKE_FAST_COMMAND,
                              elapsed_ns);
        return;
    }
    for (size_t i = heaviest; i < end; i++)
        replies_back += group->sources[i].router == group->sources[heaviest].router;
    judge(shard, &group->requests[heaviest], elapsed_ns, 0);
    meter_report(shard, group->sources[heaviest].router, replies_back);
}

KEVY_RARE void meter_end_lap(struct shard *shard, const struct group *group, size_t end)
{
    struct meter *meter = &shard->meter;
    size_t first = meter->lap_first;

    if (end <= first)
        return;
    uint64_t elapsed_ns = (uint64_t)start_next_lap(meter, end);

    share_out(meter->tally, group->requests + first, group->requests + end,
              elapsed_ns / (end - first));
    if (elapsed_ns >= meter->notable_ns)
        blame(shard, group, first, end, (int64_t)elapsed_ns);
}

void meter_end_request(struct shard *shard, const struct group *group, size_t index,
                       struct kevy_bytes reply)
{
    struct meter *meter = &shard->meter;

    share_out(meter->tally, group->requests + meter->lap_first, group->requests + index, 0);
    record_any(shard, &group->requests[index], start_next_lap(meter, index + 1), reply);
    meter->nested_ns = 0;
}

void meter_end_group(struct shard *shard, const struct group *group)
{
    struct meter *meter = &shard->meter;

    meter_end_lap(shard, group, group->count);
    if (group->count == 0 || meter->is_exact)
        return;
    bool was_slow =
        meter->lap_start_ns - meter->group_start_ns > (int64_t)group->count * SLOW_GROUP_NS_EACH;

    meter->brief_flags = was_slow ? 0 : BRIEF_FLAGS;
}

void meter_report(struct shard *shard, unsigned router, size_t replies_back)
{
    struct kevy_buffer *findings = &shard->meter.findings;

    if (findings->len == 0)
        return;
    kevy_buffer_put(findings, &replies_back, sizeof replies_back);
    if (!findings->failed && shm_ring_has_room(&shard->replies[router]))
        notices_push_one(shard, router, KEVY_NOTICE_FINDINGS, kevy_buffer_bytes(findings));
    findings->failed = false;
    kevy_buffer_reuse(findings);
}
