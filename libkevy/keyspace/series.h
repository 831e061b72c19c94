/* Time series. Unless a function says otherwise, the key must be one. A series stays when its last
 * point goes. What it lends is good until the next write, and may not be given to a change.
 *
 * Points that are older than its last by more than the retention are gone for good. */
#ifndef KEVY_KEYSPACE_SERIES_H
#define KEVY_KEYSPACE_SERIES_H
#include "keyspace/replay.h"
#include "values/point_tally.h"

/* What becomes of a point whose millisecond has one already. The numbers are stored. */
enum kevy_duplicate_policy {
    KEVY_DUPLICATE_BLOCK,
    KEVY_DUPLICATE_FIRST,
    KEVY_DUPLICATE_LAST,
    KEVY_DUPLICATE_MIN,
    KEVY_DUPLICATE_MAX,
    KEVY_DUPLICATE_SUM,
    KEVY_DUPLICATE_KEEP, /* it goes behind; the other policies act on the last of several */
    KEVY_DUPLICATE_POLICIES
};

/* In lower case. */
extern const char *const kevy_duplicate_policy_names[KEVY_DUPLICATE_POLICIES];

enum { KEVY_LEAST_CHUNK_SIZE = 48 };

/* Flat, and stored. */
struct kevy_series_settings {
    int64_t retention_ms; /* zero for ever */
    uint64_t policy;

    /* These are only kept here, for the commands. */
    int64_t ignored_ms;
    double ignored_difference;
    int64_t chunk_bytes;
    uint64_t is_uncompressed;
};

const struct kevy_series_settings *kevy_series_settings(const struct kevy_key *key);

/* Labels are blobs: name, value, name, value... No name comes twice. */
enum kevy_status kevy_series_labels(const struct kevy_key *key, struct kevy_bytes *labels_out);

/* Creates a missing key. NULL leaves the labels as they are. */
enum kevy_status kevy_series_define(struct kevy_key *key, struct kevy_series_settings settings,
                                    const struct kevy_bytes *labels);

/* KEVY_NO_POINT if it is empty. */
struct kevy_point kevy_series_last(const struct kevy_key *key);

/* The earliest time that the retention allows. */
int64_t kevy_series_horizon_ms(const struct kevy_key *key);

enum kevy_status kevy_series_count(const struct kevy_key *key, uint64_t *count_out);

/* The times of the first and the last point within a period, or KEVY_NOT_FOUND. */
enum kevy_status kevy_series_extent(const struct kevy_key *key, struct kevy_period period,
                                    struct kevy_period *extent_out);

/* The last chunk is empty if the series is. The first may have points that are gone. */
uint64_t kevy_series_chunk_count(const struct kevy_key *key);
enum kevy_status kevy_series_chunk(const struct kevy_key *key, uint64_t rank,
                                   struct kevy_chunk *chunk_out);

/* These two append to `deliveries`, unless that is NULL, what the targets of its rules are due
 * (series_rules.h).
 *
 * The value is finite. KEVY_NOT_FOUND for a point before the horizon, KEVY_INVALID for a duplicate
 * that is blocked, and KEVY_NOT_FLOAT for a sum that is not finite. */
enum kevy_status kevy_series_add(struct kevy_key *key, struct kevy_point point,
                                 enum kevy_duplicate_policy policy, struct kevy_buffer *deliveries);
enum kevy_status kevy_series_delete(struct kevy_key *key, struct kevy_period period,
                                    struct kevy_buffer *deliveries, uint64_t *removed_out);

/* For the write path, when a series has been put under a key: has what is derived from it follow.
 * One that had another name loses its links. */
enum kevy_status kevy_series_adopt(const struct kevy_key *key);

kevy_replayer kevy_series_replay;
#endif
