/* Commands that read the edges of one vertex. */
#include "commands/edges/edges.h"
#include "commands/groups.h"
#include "commands/wordy.h"
#include "indexes/cursor.h"

enum { USUAL_PAGE_EDGES = 100 };

static void reply_fields(struct kevy_reply *reply, struct kevy_bytes fields)
{
    for (struct kevy_reader rest = kevy_reader_of(fields); kevy_reader_has_more(&rest);) {
        kevy_reply_bulk(reply, kevy_read_blob(&rest));
        kevy_reply_bulk(reply, kevy_read_blob(&rest));
    }
}

static size_t count_fields(struct kevy_bytes fields)
{
    size_t count = 0;

    for (struct kevy_reader rest = kevy_reader_of(fields); kevy_reader_has_more(&rest); count++) {
        kevy_read_blob(&rest);
        kevy_read_blob(&rest);
    }
    return count;
}

static void reply_edge(void *context, struct kevy_scored scored)
{
    struct kevy_edges *edges = context;
    struct kevy_reply *reply = edges->call->reply;
    struct kevy_edge edge = kevy_edge_of(scored.member);

    kevy_reply_array(reply, KEVY_EDGE_NAMES + 2 * count_fields(edge.fields));
    for (size_t i = 0; i < KEVY_EDGE_NAMES; i++)
        kevy_reply_bulk(reply, kevy_edge_name(&edge, i, &edges->scratch));
    reply_fields(reply, edge.fields);
}

/* `label` may be NULL. */
static enum kevy_status open_span(struct kevy_edges *edges, enum kevy_direction direction,
                                  const struct kevy_bytes *label, struct kevy_zset_span *span_out)
{
    kevy_edge_put_start(&edges->draft, direction, label, label != NULL);
    KEVY_TRY(kevy_edges_open(edges, edges->call->argv[1]));
    return kevy_edges_span(edges, kevy_buffer_bytes(&edges->draft), span_out);
}

/* Leaves in `scratch` the identity that the page comes after, if any. */
static enum kevy_status parse_paging(struct kevy_edges *edges, struct kevy_words *words,
                                     int64_t *limit)
{
    struct kevy_bytes cursor = KEVY_BYTES("0");

    while (kevy_words_left(words) > 0) {
        if (kevy_words_accept(words, "LIMIT"))
            KEVY_TRY(kevy_words_integer(words, 0, INT64_MAX, limit));
        else if (kevy_words_accept(words, "CURSOR"))
            KEVY_TRY(kevy_words_take(words, &cursor));
        else
            return kevy_words_unexpected(words);
    }
    return kevy_bytes_is(cursor, "0") ? KEVY_OK
                                      : kevy_cursor_parse(cursor, &edges->scratch, words->error);
}

static enum kevy_status skip_to_cursor(struct kevy_edges *edges, struct kevy_zset_span *span)
{
    size_t passed;

    KEVY_TRY(kevy_edges_count_through(edges, kevy_buffer_bytes(&edges->scratch), &passed));
    size_t skipped = kevy_min(kevy_max(passed, span->first) - span->first, span->count);

    span->first += skipped;
    span->count -= skipped;
    return KEVY_OK;
}

static enum kevy_status reply_page(struct kevy_edges *edges, struct kevy_zset_span rest,
                                   size_t limit)
{
    struct kevy_zset_span page = { rest.first, kevy_min(rest.count, limit) };
    struct kevy_reply *reply = edges->call->reply;
    struct kevy_bytes last;

    kevy_reply_array(reply, 2);
    if (page.count > 0 && page.count < rest.count) {
        KEVY_TRY(kevy_edges_at(edges, page.first + page.count - 1, &last));
        kevy_reply_cursor(reply, kevy_edge_of(last).identity);
    } else {
        kevy_reply_text(reply, "0");
    }
    kevy_reply_array(reply, page.count);
    return kevy_zset_visit(&edges->key, page, false, reply_edge, edges);
}

/* The options come in pairs, so an odd word is the label, whatever it spells. */
static enum kevy_status list(struct kevy_edges *edges, enum kevy_direction direction)
{
    struct kevy_call *call = edges->call;
    bool has_label = call->argc % 2 == 1;
    struct kevy_error error;
    struct kevy_words words = kevy_words_from(call, 2 + has_label, &error);
    int64_t limit = USUAL_PAGE_EDGES;
    struct kevy_zset_span span;

    error.message[0] = '\0';
    KEVY_TRY(kevy_call_end(call, parse_paging(edges, &words, &limit), &error));
    KEVY_TRY(open_span(edges, direction, has_label ? &call->argv[2] : NULL, &span));
    if (edges->scratch.len > 0)
        KEVY_TRY(skip_to_cursor(edges, &span));
    return reply_page(edges, span, kevy_min((uint64_t)limit, KEVY_MAX_PAGE_ROWS));
}

static enum kevy_status list_outward(struct kevy_edges *edges)
{
    return list(edges, KEVY_OUTWARD);
}

static enum kevy_status list_inward(struct kevy_edges *edges)
{
    return list(edges, KEVY_INWARD);
}

static enum kevy_status count(struct kevy_edges *edges)
{
    struct kevy_words words = kevy_words_from(edges->call, 2, NULL);
    bool is_inward = !kevy_words_accept(&words, "OUT") && kevy_words_accept(&words, "IN");
    struct kevy_zset_span span;

    if (kevy_words_left(&words) > 1)
        return KEVY_SYNTAX;
    KEVY_TRY(open_span(edges, is_inward ? KEVY_INWARD : KEVY_OUTWARD,
                       kevy_words_left(&words) > 0 ? words.next : NULL, &span));
    return kevy_reply_int(edges->call->reply, (int64_t)span.count);
}

static enum kevy_status get(struct kevy_edges *edges)
{
    struct kevy_call *call = edges->call;
    struct kevy_bytes names[KEVY_EDGE_NAMES];
    struct kevy_bytes member;

    if (kevy_edge_names_of(call, names) < call->argc)
        return KEVY_SYNTAX;
    kevy_edge_put_start(&edges->draft, KEVY_OUTWARD, names, KEVY_EDGE_NAMES);
    KEVY_TRY(kevy_edges_open(edges, call->argv[1]));
    enum kevy_status status = kevy_edges_find(edges, kevy_buffer_bytes(&edges->draft), &member);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_null(call->reply) : status;
    kevy_reply_map(call->reply, count_fields(kevy_edge_of(member).fields));
    reply_fields(call->reply, kevy_edge_of(member).fields);
    return KEVY_OK;
}

static enum kevy_status cmd_out(struct kevy_call *call)
{
    return kevy_run_on_edges(call, list_outward);
}

static enum kevy_status cmd_in(struct kevy_call *call)
{
    return kevy_run_on_edges(call, list_inward);
}

static enum kevy_status cmd_count(struct kevy_call *call)
{
    return kevy_run_on_edges(call, count);
}

static enum kevy_status cmd_get(struct kevy_call *call)
{
    return kevy_run_on_edges(call, get);
}

const struct kevy_command kevy_edge_reading_commands[] = {
    { .name = "edge.out",
      .run = cmd_out,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "vertex [label] [LIMIT limit] [CURSOR cursor]",
      .summary = "Gives a page of the edges that leave a vertex, by label and destination." },
    { .name = "edge.in",
      .run = cmd_in,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "vertex [label] [LIMIT limit] [CURSOR cursor]",
      .summary = "Gives a page of the edges that reach a vertex, by label and source." },
    { .name = "edge.count",
      .run = cmd_count,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "vertex [OUT | IN] [label]",
      .summary = "Counts the edges that leave a vertex, or reach it." },
    { .name = "edge.get",
      .run = cmd_get,
      .arity = -4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "source label destination [ID id]",
      .summary = "Gives the fields of an edge, or a null if there is no such edge." },
    { 0 },
};
