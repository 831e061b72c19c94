#include "commands/series/series_query.h"

#include <stdlib.h>

#include "base/double.h"
#include "base/ordering.h"

/* What can be judged only when all the clauses are in. */
struct parser {
    struct kevy_words *words;
    struct kevy_series_query *query;
    const struct kevy_bytes *bounds;
    const struct kevy_bytes *align; /* these two are NULL if they were not given */
    const struct kevy_bytes *stamp;
};

static bool is_no_integer(struct kevy_bytes word)
{
    return !kevy_parse_integer(word, &(int64_t){ 0 });
}

static enum kevy_status parse_times(struct kevy_words *words, struct kevy_series_range *range)
{
    struct kevy_word_list list;

    KEVY_TRY(kevy_words_list(words, is_no_integer, &list));
    if (list.count > KEVY_MAX_LISTED_TIMES)
        return KEVY_SERIES_REFUSAL(words->error, "FILTER_BY_TS takes at most %d timestamps",
                                   KEVY_MAX_LISTED_TIMES);
    for (size_t i = 0; i < list.count; i++)
        KEVY_TRY(kevy_time_parse(list.words[i], &range->times_ms[i], words->error));
    range->time_count = list.count;
    qsort(range->times_ms, list.count, sizeof *range->times_ms, kevy_number_order);
    return KEVY_OK;
}

static enum kevy_status parse_values(struct kevy_words *words, struct kevy_series_range *range)
{
    if (kevy_words_left(words) < 2 || !kevy_parse_double(words->next[0], &range->least) ||
        !kevy_parse_double(words->next[1], &range->most))
        return KEVY_SERIES_REFUSAL(words->error, "FILTER_BY_VALUE takes two numbers");
    words->next += 2;
    return KEVY_OK;
}

static enum kevy_status parse_count(struct kevy_words *words, uint64_t *count_out)
{
    int64_t count;

    KEVY_TRY(kevy_words_integer(words, 0, INT64_MAX, &count));
    *count_out = (uint64_t)count;
    return KEVY_OK;
}

/* Several aggregators are joined by commas. */
static enum kevy_status parse_aggregation(struct kevy_words *words, struct kevy_series_range *range)
{
    struct kevy_bytes rest;

    KEVY_TRY(kevy_words_take(words, &rest));
    for (range->aggregator_count = 0; range->aggregator_count < KEVY_MAX_AGGREGATORS;) {
        struct kevy_bytes name;
        bool has_more = kevy_bytes_cut(&rest, ',', &name);

        KEVY_TRY(kevy_aggregator_parse(name, &range->aggregators[range->aggregator_count++],
                                       words->error));
        if (!has_more)
            return kevy_duration_parse(words, &range->grid.duration_ms);
    }
    return KEVY_SERIES_REFUSAL(words->error, "AGGREGATION takes at most %d aggregators",
                               KEVY_MAX_AGGREGATORS);
}

static enum kevy_status note_word(struct kevy_words *words, const struct kevy_bytes **word_out)
{
    *word_out = words->next;
    return kevy_words_take(words, &(struct kevy_bytes){ 0 });
}

/* KEVY_NOT_FOUND if the next word starts none of these. */
static enum kevy_status parse_range_clause(struct parser *parser)
{
    struct kevy_series_range *range = &parser->query->range;
    struct kevy_words *words = parser->words;

    if (kevy_words_accept(words, "COUNT"))
        return parse_count(words, &range->limit);
    if (kevy_words_accept(words, "OFFSET"))
        return parse_count(words, &range->offset);
    if (kevy_words_accept(words, "FILTER_BY_TS"))
        return parse_times(words, range);
    if (kevy_words_accept(words, "FILTER_BY_VALUE"))
        return parse_values(words, range);
    if (kevy_words_accept(words, "AGGREGATION"))
        return parse_aggregation(words, range);
    if (kevy_words_accept(words, "ALIGN"))
        return note_word(words, &parser->align);
    if (kevy_words_accept(words, "BUCKETTIMESTAMP"))
        return note_word(words, &parser->stamp);
    if (!kevy_words_accept(words, "EMPTY"))
        return KEVY_NOT_FOUND;
    range->shows_empty = true;
    return KEVY_OK;
}

static enum kevy_status parse_grouping(struct kevy_words *words, struct kevy_series_query *query)
{
    struct kevy_bytes reducer;

    query->is_grouped = true;
    KEVY_TRY(kevy_words_take(words, &query->group_label));
    KEVY_TRY(kevy_words_expect(words, "REDUCE"));
    KEVY_TRY(kevy_words_take(words, &reducer));
    KEVY_TRY(kevy_aggregator_parse(reducer, &query->reducer, words->error));
    if (query->reducer < KEVY_TALLY_FIRST)
        return KEVY_OK;
    return KEVY_SERIES_REFUSAL(words->error, "Invalid reducer type " KEVY_QUOTED,
                               KEVY_QUOTE(reducer));
}

/* But for FILTER only one in capitals does, so that a label may be called "count". */
static bool starts_clause(struct kevy_bytes word)
{
    static const char *const keywords[] = {
        "LATEST",      "COUNT", "OFFSET",          "FILTER_BY_TS", "FILTER_BY_VALUE", "GROUPBY",
        "AGGREGATION", "ALIGN", "BUCKETTIMESTAMP", "EMPTY",        "WITHLABELS",
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(keywords); i++) {
        if (kevy_bytes_equal(word, kevy_bytes_of(keywords[i])))
            return true;
    }
    return kevy_bytes_is(word, "FILTER");
}

static bool is_no_filter(struct kevy_bytes word)
{
    return memchr(word.data, '=', word.len) == NULL;
}

/* Likewise. */
static enum kevy_status parse_label_clause(struct kevy_words *words,
                                           struct kevy_series_query *query)
{
    if (query->filters.count == 0 && kevy_words_accept(words, "FILTER"))
        return kevy_words_list(words, is_no_filter, &query->filters);
    if (kevy_words_accept(words, "SELECTED_LABELS"))
        return kevy_words_list(words, starts_clause, &query->selected_labels);
    if (query->form == KEVY_OF_RANGE && kevy_words_accept(words, "GROUPBY"))
        return parse_grouping(words, query);
    if (!kevy_words_accept(words, "WITHLABELS"))
        return KEVY_NOT_FOUND;
    query->wants_all_labels = true;
    return KEVY_OK;
}

static enum kevy_status parse_clause(struct parser *parser)
{
    struct kevy_series_query *query = parser->query;
    enum kevy_status status = KEVY_NOT_FOUND;

    if (kevy_words_accept(parser->words, "LATEST")) {
        query->wants_open_bucket = true;
        return KEVY_OK;
    }
    if (query->form == KEVY_OF_RANGE)
        status = parse_range_clause(parser);
    if (status == KEVY_NOT_FOUND && query->is_of_many)
        status = parse_label_clause(parser->words, query);
    return status == KEVY_NOT_FOUND ? kevy_words_unexpected(parser->words) : status;
}

static bool is_either(struct kevy_bytes word, const char *name, const char *sign)
{
    return kevy_bytes_is(word, name) || kevy_bytes_is(word, sign);
}

static enum kevy_status settle_alignment(const struct parser *parser)
{
    struct kevy_series_range *range = &parser->query->range;
    struct kevy_bytes word = *parser->align;

    if (is_either(word, "start", "-") || is_either(word, "end", "+")) {
        word = parser->bounds[is_either(word, "end", "+")];
        if (is_either(word, "-", "+"))
            return KEVY_SERIES_REFUSAL(parser->words->error,
                                       "ALIGN cannot go by an end of the range that is open");
    }
    return kevy_time_parse(word, &range->grid.align_ms, parser->words->error);
}

static enum kevy_status settle_stamp(const struct parser *parser)
{
    struct kevy_series_range *range = &parser->query->range;

    if (is_either(*parser->stamp, "end", "+") || kevy_bytes_is(*parser->stamp, "high"))
        range->stamp_offset_ms = range->grid.duration_ms;
    else if (is_either(*parser->stamp, "mid", "~"))
        range->stamp_offset_ms = range->grid.duration_ms / 2;
    else if (!is_either(*parser->stamp, "start", "-") && !kevy_bytes_is(*parser->stamp, "low"))
        return KEVY_SERIES_REFUSAL(parser->words->error, "BUCKETTIMESTAMP takes start, mid or end");
    return KEVY_OK;
}

static enum kevy_status settle_buckets(const struct parser *parser)
{
    const struct kevy_series_range *range = &parser->query->range;

    if (range->aggregator_count == 0 &&
        (parser->align != NULL || parser->stamp != NULL || range->shows_empty))
        return KEVY_SERIES_REFUSAL(parser->words->error,
                                   "ALIGN, BUCKETTIMESTAMP and EMPTY need an AGGREGATION");
    if (parser->align != NULL)
        KEVY_TRY(settle_alignment(parser));
    return parser->stamp != NULL ? settle_stamp(parser) : KEVY_OK;
}

static enum kevy_status check_labels(const struct kevy_series_query *query,
                                     struct kevy_error *error)
{
    if (query->filters.count == 0)
        return KEVY_SERIES_REFUSAL(error, "missing FILTER argument");
    if (query->wants_all_labels && query->selected_labels.count > 0)
        return KEVY_SERIES_REFUSAL(error, "cannot accept WITHLABELS and SELECTED_LABELS together");
    if (kevy_max(query->filters.count, query->selected_labels.count) > KEVY_MAX_LABELS)
        return KEVY_SERIES_REFUSAL(error, "a query may name at most %d labels", KEVY_MAX_LABELS);
    if (query->is_grouped && query->range.aggregator_count > 1)
        return KEVY_SERIES_REFUSAL(error, "GROUPBY takes only one aggregator");
    return KEVY_OK;
}

enum kevy_status kevy_series_query_parse(struct kevy_words *words, bool is_backward,
                                         struct kevy_series_query *query)
{
    struct parser parser = { words, query, .bounds = words->next };

    query->range = kevy_series_range_of(KEVY_ALL_TIME);
    query->range.is_backward = is_backward;
    if (query->form == KEVY_OF_RANGE)
        KEVY_TRY(kevy_period_parse(words, &query->range.period));
    if (query->form == KEVY_OF_NAMES)
        KEVY_TRY(kevy_words_list_to(words, words->end, &query->filters));
    while (kevy_words_left(words) > 0)
        KEVY_TRY(parse_clause(&parser));
    KEVY_TRY(settle_buckets(&parser));
    return query->is_of_many ? check_labels(query, words->error) : KEVY_OK;
}

bool kevy_says_latest(const struct kevy_bytes *argv, size_t argc)
{
    for (size_t i = 1; i < argc; i++) {
        if (kevy_bytes_is(argv[i], "LATEST"))
            return true;
    }
    return false;
}

struct kevy_point kevy_latest_of(const struct kevy_key *key, struct kevy_point open_bucket)
{
    struct kevy_point last = kevy_series_last(key);

    return open_bucket.ms > last.ms ? open_bucket : last;
}
