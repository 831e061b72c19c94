/* What the commands on time series share of their arguments and replies. Where the clients' helpers
 * may have come to know an error by its words, it has those of RedisTimeSeries. */
#ifndef KEVY_COMMANDS_SERIES_TEXT_H
#define KEVY_COMMANDS_SERIES_TEXT_H
#include "commands/arguments.h"
#include "commands/wordy.h"
#include "keyspace/series_range.h"

#define KEVY_SERIES_REFUSAL(error, ...) KEVY_REFUSAL(error, "TSDB: " __VA_ARGS__)

/* Refuses a missing key. */
enum kevy_status kevy_series_open(struct kevy_db *db, struct kevy_bytes name,
                                  struct kevy_key *key_out, struct kevy_error *error);

enum kevy_status kevy_time_parse(struct kevy_bytes word, int64_t *ms_out, struct kevy_error *error);
enum kevy_status kevy_value_parse(struct kevy_bytes word, double *value_out,
                                  struct kevy_error *error);

/* Two words, which are there. */
enum kevy_status kevy_period_parse(struct kevy_words *words, struct kevy_period *period_out);

enum kevy_status kevy_aggregator_parse(struct kevy_bytes word, enum kevy_aggregator *aggregator_out,
                                       struct kevy_error *error);
enum kevy_status kevy_duration_parse(struct kevy_words *words, int64_t *ms_out);

/* The options that a command may have, beside the settings that can be altered. */
enum {
    KEVY_TAKES_ENCODING = 1,
    KEVY_TAKES_ON_DUPLICATE = 2,
    KEVY_TAKES_TIMESTAMP = 4,
};

struct kevy_series_options {
    struct kevy_series_settings settings;
    struct kevy_word_list labels;            /* at NULL if they were not given */
    enum kevy_duplicate_policy on_duplicate; /* KEVY_DUPLICATE_POLICIES likewise */
    struct kevy_bytes timestamp;
    bool skips_rules;
};

#define KEVY_SERIES_SYNTAX                                                   \
    "[RETENTION milliseconds] [CHUNK_SIZE bytes] [DUPLICATE_POLICY policy] " \
    "[IGNORE milliseconds difference] [LABELS label value [label value ...]]"
#define KEVY_NEW_SERIES_SYNTAX "[ENCODING <COMPRESSED | UNCOMPRESSED>] " KEVY_SERIES_SYNTAX

/* Those of a new series. */
struct kevy_series_options kevy_series_default_options(void);

/* Takes all the words that are left. */
enum kevy_status kevy_series_options_parse(struct kevy_words *words, unsigned takes,
                                           struct kevy_series_options *options);
enum kevy_status kevy_series_define_by(struct kevy_key *key,
                                       const struct kevy_series_options *options);

/* An empty array for KEVY_NO_POINT. */
enum kevy_status kevy_reply_series_point(struct kevy_reply *reply, struct kevy_point point);
enum kevy_status kevy_reply_rows(struct kevy_reply *reply, const struct kevy_key *key,
                                 const struct kevy_series_range *range, struct kevy_error *error);

/* kevy_series_visit(), with words for its refusal. */
enum kevy_status kevy_visit_rows(const struct kevy_key *key, const struct kevy_series_range *range,
                                 kevy_row_visitor *visit, void *context, struct kevy_error *error);

/* A map in RESP3, and else an array of pairs. `selected` is a blob for each name that is wanted, or
 * NULL for all. */
void kevy_reply_labels(struct kevy_reply *reply, struct kevy_bytes labels,
                       const struct kevy_bytes *selected);
#endif
