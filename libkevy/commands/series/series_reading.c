/* Commands that read one series. */
#include "commands/groups.h"
#include "commands/series/series_links.h"
#include "commands/series/series_query.h"

/* Flat, so that it can travel as bytes. */
struct order {
    enum kevy_series_form form;
    struct kevy_series_range range;
};

static enum kevy_status read_here(struct kevy_call *call, enum kevy_series_form form,
                                  const struct kevy_series_range *range, struct kevy_error *error)
{
    struct kevy_key key;

    KEVY_TRY(kevy_series_open(call->db, call->argv[1], &key, error));
    if (form == KEVY_OF_LAST)
        return kevy_reply_series_point(call->reply, kevy_latest_of(&key, range->extra));
    return kevy_reply_rows(call->reply, &key, range, error);
}

/* .TS-READ key order */
static enum kevy_status read_to_order(struct kevy_call *call, struct kevy_error *error)
{
    struct order order;

    KEVY_TRY(kevy_struct_of(call->argv[2], &order, sizeof order));
    return read_here(call, order.form, &order.range, error);
}

KEVY_RARE static enum kevy_status read_by_errands(struct kevy_call *call,
                                                  const struct kevy_series_query *query)
{
    struct kevy_upstream upstream = { call->argv[1], .open_bucket = KEVY_NO_POINT };
    struct order order = { query->form, query->range };
    struct kevy_errand errand = KEVY_ERRAND(".ts-read", call->argv[1], KEVY_BYTES_OF_STRUCT(order));
    struct kevy_bytes answer;

    KEVY_TRY(kevy_ask_upstream(call, &upstream, query->wants_open_bucket));
    order.range.extra = upstream.open_bucket;
    errand.resp3 = call->reply->resp3;
    KEVY_TRY(kevy_ask(call, errand, &answer));
    kevy_buffer_append(call->reply->out, answer);
    return KEVY_OK;
}

static enum kevy_status read_as(struct kevy_call *call, enum kevy_series_form form,
                                bool is_backward, struct kevy_error *error)
{
    struct kevy_words words = kevy_words_from(call, 2, error);
    struct kevy_series_query query = { .form = form };

    KEVY_TRY(kevy_series_query_parse(&words, is_backward, &query));
    if (query.wants_open_bucket || !kevy_is_here(call, call->argv[1]))
        return read_by_errands(call, &query);
    return read_here(call, form, &query.range, error);
}

static enum kevy_status get(struct kevy_call *call, struct kevy_error *error)
{
    return read_as(call, KEVY_OF_LAST, false, error);
}

static enum kevy_status range(struct kevy_call *call, struct kevy_error *error)
{
    return read_as(call, KEVY_OF_RANGE, strcmp(call->command->name, "ts.revrange") == 0, error);
}

static enum kevy_status cmd_get(struct kevy_call *call)
{
    return kevy_run_wordy(call, get);
}

static enum kevy_status cmd_range(struct kevy_call *call)
{
    return kevy_run_wordy(call, range);
}

static enum kevy_status cmd_read(struct kevy_call *call)
{
    return kevy_run_wordy(call, read_to_order);
}

const struct kevy_command kevy_series_reading_commands[] = {
    { .name = "ts.get",
      .run = cmd_get,
      .needs_hold = kevy_says_latest,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST | KEVY_CMD_FOLLOWS_TIES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [LATEST]",
      .summary = "Gives the last point of a series." },
    { .name = "ts.range",
      .run = cmd_range,
      .needs_hold = kevy_says_latest,
      .arity = -4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FOLLOWS_TIES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key " KEVY_RANGE_SYNTAX,
      .summary = "Gives the points of a period, or sums up its buckets, oldest first." },
    { .name = "ts.revrange",
      .run = cmd_range,
      .needs_hold = kevy_says_latest,
      .arity = -4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FOLLOWS_TIES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key " KEVY_RANGE_SYNTAX,
      .summary = "Gives the points of a period, or sums up its buckets, newest first." },
    { .name = ".ts-read",
      .run = cmd_read,
      .arity = 3,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { 0 },
};
