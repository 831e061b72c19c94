#include "commands/series/series_text.h"

#include <math.h>

#include "base/double.h"
#include "keyspace/labels.h"

enum kevy_status kevy_series_open(struct kevy_db *db, struct kevy_bytes name,
                                  struct kevy_key *key_out, struct kevy_error *error)
{
    KEVY_TRY(kevy_key_open_as(db, name, KEVY_TYPE_SERIES, key_out));
    return kevy_key_exists(key_out) ? KEVY_OK
                                    : KEVY_SERIES_REFUSAL(error, "the key does not exist");
}

enum kevy_status kevy_time_parse(struct kevy_bytes word, int64_t *ms_out, struct kevy_error *error)
{
    if (kevy_parse_integer(word, ms_out) && *ms_out >= 0)
        return KEVY_OK;
    return KEVY_SERIES_REFUSAL(error, "invalid timestamp, must be a nonnegative integer");
}

enum kevy_status kevy_value_parse(struct kevy_bytes word, double *value_out,
                                  struct kevy_error *error)
{
    if (kevy_parse_double(word, value_out) && isfinite(*value_out))
        return KEVY_OK;
    return KEVY_SERIES_REFUSAL(error, "invalid value, must be a finite number");
}

static enum kevy_status parse_bound(struct kevy_words *words, const char *open_end, int64_t *ms)
{
    return kevy_words_accept(words, open_end) ? KEVY_OK
                                              : kevy_time_parse(*words->next++, ms, words->error);
}

enum kevy_status kevy_period_parse(struct kevy_words *words, struct kevy_period *period_out)
{
    *period_out = KEVY_ALL_TIME;
    KEVY_TRY(parse_bound(words, "-", &period_out->from_ms));
    return parse_bound(words, "+", &period_out->to_ms);
}

enum kevy_status kevy_aggregator_parse(struct kevy_bytes word, enum kevy_aggregator *aggregator_out,
                                       struct kevy_error *error)
{
    for (*aggregator_out = 0; *aggregator_out < KEVY_AGGREGATORS; ++*aggregator_out) {
        if (kevy_bytes_is(word, kevy_aggregator_names[*aggregator_out]))
            return KEVY_OK;
    }
    return KEVY_SERIES_REFUSAL(error, "Unknown aggregation type " KEVY_QUOTED, KEVY_QUOTE(word));
}

enum kevy_status kevy_duration_parse(struct kevy_words *words, int64_t *ms_out)
{
    struct kevy_bytes word;

    KEVY_TRY(kevy_words_take(words, &word));
    if (kevy_parse_integer(word, ms_out) && *ms_out > 0)
        return KEVY_OK;
    return KEVY_SERIES_REFUSAL(words->error, "bucketDuration must be greater than zero");
}

static void reply_value(struct kevy_reply *reply, double value)
{
    char text[KEVY_DOUBLE_TEXT_MAX + 1];

    if (reply->resp3) {
        kevy_reply_double(reply, value);
        return;
    }
    *kevy_write_double(text, value) = '\0';
    kevy_reply_simple(reply, isnan(value) ? "NaN" : text);
}

struct rows {
    struct kevy_reply *reply;
    size_t width;
    size_t count;
};

static void reply_row(void *context, int64_t ms, const double *values)
{
    struct rows *rows = context;

    kevy_reply_array(rows->reply, 1 + rows->width);
    kevy_reply_int(rows->reply, ms);
    for (size_t i = 0; i < rows->width; i++)
        reply_value(rows->reply, values[i]);
    rows->count++;
}

enum kevy_status kevy_reply_series_point(struct kevy_reply *reply, struct kevy_point point)
{
    if (!kevy_point_exists(point))
        return kevy_reply_array(reply, 0);
    reply_row(&(struct rows){ reply, .width = 1 }, point.ms, &point.value);
    return KEVY_OK;
}

enum kevy_status kevy_visit_rows(const struct kevy_key *key, const struct kevy_series_range *range,
                                 kevy_row_visitor *visit, void *context, struct kevy_error *error)
{
    enum kevy_status status = kevy_series_visit(key, range, visit, context);

    if (status != KEVY_TOO_BIG)
        return status;
    return KEVY_SERIES_REFUSAL(error, "EMPTY would give more than %d buckets; add a COUNT",
                               KEVY_MAX_EMPTY_BUCKETS);
}

enum kevy_status kevy_reply_rows(struct kevy_reply *reply, const struct kevy_key *key,
                                 const struct kevy_series_range *range, struct kevy_error *error)
{
    struct rows rows = { reply, .width = kevy_max(range->aggregator_count, 1) };
    size_t mark = kevy_reply_mark(reply);

    KEVY_TRY(kevy_visit_rows(key, range, reply_row, &rows, error));
    return kevy_reply_array_at(reply, mark, rows.count);
}

static size_t count_blobs(struct kevy_bytes blobs)
{
    size_t count = 0;

    for (struct kevy_reader rest = kevy_reader_of(blobs); kevy_reader_has_more(&rest); count++)
        kevy_read_blob(&rest);
    return count;
}

void kevy_reply_labels(struct kevy_reply *reply, struct kevy_bytes labels,
                       const struct kevy_bytes *selected)
{
    size_t count = selected != NULL ? count_blobs(*selected) : count_blobs(labels) / 2;
    struct kevy_reader rest = kevy_reader_of(selected != NULL ? *selected : labels);

    (reply->resp3 ? kevy_reply_map : kevy_reply_array)(reply, count);
    for (size_t i = 0; i < count; i++) {
        struct kevy_series_label label = { .name = kevy_read_blob(&rest) };

        if (!reply->resp3)
            kevy_reply_array(reply, 2);
        kevy_reply_bulk(reply, label.name);
        if (selected == NULL)
            kevy_reply_bulk(reply, kevy_read_blob(&rest));
        else if (kevy_label_find(labels, label.name, &label.value))
            kevy_reply_bulk(reply, label.value);
        else
            kevy_reply_null(reply);
    }
}
