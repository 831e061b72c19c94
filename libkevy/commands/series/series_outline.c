/* TS.INFO, and the errand behind it. */
#include "commands/series/series_outline.h"

#include "commands/groups.h"
#include "commands/series/series_text.h"
#include "keyspace/inspect.h"

enum { SAMPLED_PIECES = 1024, INFO_PAIRS = 14, DEBUG_PAIRS = 2, CHUNK_PAIRS = 5 };

static void reply_number(struct kevy_reply *reply, const char *name, uint64_t number)
{
    kevy_reply_simple(reply, name);
    kevy_reply_int(reply, (int64_t)number);
}

static void reply_chunk(struct kevy_reply *reply, const struct kevy_chunk *chunk)
{
    struct kevy_point points[KEVY_CHUNK_POINTS];
    size_t count = kevy_chunk_unpack(chunk, points);

    kevy_reply_map(reply, CHUNK_PAIRS);
    reply_number(reply, "startTimestamp", (uint64_t)chunk->first.ms);
    reply_number(reply, "endTimestamp", count > 0 ? (uint64_t)points[count - 1].ms : 0);
    reply_number(reply, "samples", count);
    reply_number(reply, "size", chunk->body.len);
    kevy_reply_simple(reply, "bytesPerSample");
    kevy_reply_double(reply, (double)chunk->body.len / (double)kevy_max(count, 1));
}

static enum kevy_status reply_chunks(struct kevy_reply *reply, const struct kevy_key *key)
{
    struct kevy_chunk chunk;

    kevy_reply_array(reply, kevy_series_chunk_count(key));
    for (uint64_t rank = 0; rank < kevy_series_chunk_count(key); rank++) {
        KEVY_TRY(kevy_series_chunk(key, rank, &chunk));
        reply_chunk(reply, &chunk);
    }
    return KEVY_OK;
}

static enum kevy_status put_facts(struct kevy_buffer *out, const struct kevy_key *key)
{
    struct kevy_series_facts facts = { *kevy_series_settings(key),
                                       .chunk_count = kevy_series_chunk_count(key),
                                       .bytes = kevy_key_bytes(key, SAMPLED_PIECES),
                                       .rule_count = kevy_series_rule_count(key) };

    KEVY_TRY(kevy_series_count(key, &facts.point_count));
    if (facts.point_count > 0)
        KEVY_TRY(kevy_series_extent(key, KEVY_ALL_TIME, &facts.extent));
    kevy_put_blob(out, KEVY_BYTES_OF_STRUCT(facts));
    return KEVY_OK;
}

/* .TS-OUTLINE key wants-chunks: blobs for the facts, the labels, and each rule's terms and target.
 * Then any chunks. */
static enum kevy_status outline(struct kevy_call *call, struct kevy_error *error)
{
    struct kevy_buffer *out = call->reply->out;
    struct kevy_bytes labels;
    struct kevy_series_rule rule;
    struct kevy_key key;

    KEVY_TRY(kevy_series_open(call->db, call->argv[1], &key, error));
    kevy_buffer_append(out, KEVY_RAW_ANSWER);
    KEVY_TRY(put_facts(out, &key));
    KEVY_TRY(kevy_series_labels(&key, &labels));
    kevy_put_blob(out, labels);
    for (size_t i = 0; i < kevy_series_rule_count(&key); i++) {
        KEVY_TRY(kevy_series_rule_at(&key, i, &rule));
        kevy_put_blob(out, KEVY_BYTES_OF_STRUCT(rule.terms));
        kevy_put_blob(out, rule.target);
    }
    return call->argv[2].len > 0 ? reply_chunks(call->reply, &key) : KEVY_OK;
}

static enum kevy_status cmd_outline(struct kevy_call *call)
{
    return kevy_run_wordy(call, outline);
}

static enum kevy_status read_rules(struct kevy_call *call, struct kevy_reader *answer,
                                   struct kevy_series_outline *outline)
{
    for (size_t i = 0; i < outline->facts.rule_count; i++) {
        struct kevy_series_rule *rule = &outline->rules[i];

        KEVY_TRY(kevy_struct_of(kevy_read_blob(answer), &rule->terms, sizeof rule->terms));
        rule->target = kevy_read_blob(answer);
        KEVY_TRY(kevy_ask_is_target(call, rule->target, outline->upstream.target,
                                    &outline->is_in_force[i]));
        outline->count_in_force += outline->is_in_force[i];
    }
    return KEVY_OK;
}

enum kevy_status kevy_ask_outline(struct kevy_call *call, struct kevy_bytes key, bool wants_chunks,
                                  struct kevy_series_outline *outline_out)
{
    struct kevy_errand errand =
        KEVY_ERRAND(".ts-outline", key, wants_chunks ? KEVY_BYTES("DEBUG") : KEVY_BYTES(""));
    struct kevy_bytes bytes;

    *outline_out = (struct kevy_series_outline){ .upstream.target = key };
    errand.resp3 = call->reply->resp3;
    KEVY_TRY(kevy_ask(call, errand, &bytes));
    struct kevy_reader answer = kevy_reader_of(kevy_bytes_after(bytes, KEVY_RAW_ANSWER.len));

    KEVY_TRY(
        kevy_struct_of(kevy_read_blob(&answer), &outline_out->facts, sizeof outline_out->facts));
    outline_out->labels = kevy_read_blob(&answer);
    KEVY_TRY(read_rules(call, &answer, outline_out));
    outline_out->chunks = kevy_reader_rest(&answer);
    return kevy_ask_upstream(call, &outline_out->upstream, 1);
}

static void reply_rule(struct kevy_reply *reply, const struct kevy_series_rule *rule)
{
    const char *name = kevy_aggregator_names[rule->terms.aggregator];
    char capitals[sizeof "count"] = { 0 };

    for (size_t i = 0; name[i] != '\0' && i + 1 < sizeof capitals; i++)
        capitals[i] = (char)kevy_ascii_upper((uint8_t)name[i]);
    if (!reply->resp3)
        kevy_reply_array(reply, 4);
    kevy_reply_bulk(reply, rule->target);
    if (reply->resp3)
        kevy_reply_array(reply, 3);
    kevy_reply_int(reply, rule->terms.grid.duration_ms);
    kevy_reply_simple(reply, capitals);
    kevy_reply_int(reply, rule->terms.grid.align_ms);
}

static void reply_links(struct kevy_reply *reply, const struct kevy_series_outline *outline)
{
    kevy_reply_simple(reply, "sourceKey");
    if (outline->upstream.is_in_force)
        kevy_reply_bulk(reply, outline->upstream.source);
    else
        kevy_reply_null(reply);
    kevy_reply_simple(reply, "rules");
    (reply->resp3 ? kevy_reply_map : kevy_reply_array)(reply, outline->count_in_force);
    for (size_t i = 0; i < outline->facts.rule_count; i++) {
        if (outline->is_in_force[i])
            reply_rule(reply, &outline->rules[i]);
    }
}

static void reply_facts(struct kevy_reply *reply, const struct kevy_series_facts *facts)
{
    reply_number(reply, "totalSamples", facts->point_count);
    reply_number(reply, "memoryUsage", facts->bytes);
    reply_number(reply, "firstTimestamp", (uint64_t)facts->extent.from_ms);
    reply_number(reply, "lastTimestamp", (uint64_t)facts->extent.to_ms);
    reply_number(reply, "retentionTime", (uint64_t)facts->settings.retention_ms);
    reply_number(reply, "chunkCount", facts->chunk_count);
    reply_number(reply, "chunkSize", (uint64_t)facts->settings.chunk_bytes);
    kevy_reply_simple(reply, "chunkType");
    kevy_reply_simple(reply, facts->settings.is_uncompressed ? "uncompressed" : "compressed");
    kevy_reply_simple(reply, "duplicatePolicy");
    kevy_reply_simple(reply, kevy_duplicate_policy_names[facts->settings.policy]);
}

static enum kevy_status cmd_info(struct kevy_call *call)
{
    bool is_debug = call->argc == 3 && kevy_bytes_is(call->argv[2], "DEBUG");
    struct kevy_reply *reply = call->reply;
    struct kevy_series_outline outline;

    if (call->argc > 2 && !is_debug)
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_ask_outline(call, call->argv[1], is_debug, &outline));
    kevy_reply_map(reply, INFO_PAIRS + (is_debug ? DEBUG_PAIRS : 0));
    reply_facts(reply, &outline.facts);
    kevy_reply_simple(reply, "labels");
    kevy_reply_labels(reply, outline.labels, NULL);
    reply_links(reply, &outline);
    reply_number(reply, "ignoreMaxTimeDiff", (uint64_t)outline.facts.settings.ignored_ms);
    kevy_reply_simple(reply, "ignoreMaxValDiff");
    kevy_reply_double(reply, outline.facts.settings.ignored_difference);
    if (!is_debug)
        return KEVY_OK;
    kevy_reply_simple(reply, "keySelfName");
    kevy_reply_bulk(reply, call->argv[1]);
    kevy_reply_simple(reply, "Chunks");
    kevy_buffer_append(reply->out, outline.chunks);
    return KEVY_OK;
}

const struct kevy_command kevy_series_outline_commands[] = {
    { .name = "ts.info",
      .run = cmd_info,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FOLLOWS_TIES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [DEBUG]",
      .summary = "Gives the size, settings, labels and rules of a series." },
    { .name = ".ts-outline", .run = cmd_outline, .arity = 3, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { 0 },
};
