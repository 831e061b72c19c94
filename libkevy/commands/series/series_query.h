/* The arguments of the commands that read series. */
#ifndef KEVY_COMMANDS_SERIES_QUERY_H
#define KEVY_COMMANDS_SERIES_QUERY_H
#include "commands/series/series_text.h"

enum kevy_series_form { KEVY_OF_RANGE, KEVY_OF_LAST, KEVY_OF_NAMES };

struct kevy_series_query {
    /* For the caller to set. */
    enum kevy_series_form form;
    bool is_of_many; /* series, which filters pick */

    struct kevy_series_range range;
    bool wants_open_bucket;

    struct kevy_word_list filters;
    bool wants_all_labels;
    struct kevy_word_list selected_labels;
    bool is_grouped;
    struct kevy_bytes group_label;
    enum kevy_aggregator reducer;
};

/* Takes all the words, which for a range start with its period. */
enum kevy_status kevy_series_query_parse(struct kevy_words *words, bool is_backward,
                                         struct kevy_series_query *query);

/* For a row's `needs_hold`. It may also take a label for the keyword. */
bool kevy_says_latest(const struct kevy_bytes *argv, size_t argc);

/* What TS.GET shows. */
struct kevy_point kevy_latest_of(const struct kevy_key *key, struct kevy_point open_bucket);

#define KEVY_RANGE_SYNTAX                                                                  \
    "from to [LATEST] [FILTER_BY_TS timestamp [timestamp ...]] [FILTER_BY_VALUE min max] " \
    "[COUNT count] [OFFSET offset] [ALIGN align] [AGGREGATION aggregator duration] "       \
    "[BUCKETTIMESTAMP place] [EMPTY]"
#endif
