/* Keeps the open buckets of a series' rules, and makes its deliveries. A consignment is a period to
 * erase, which may be empty, and then the points to put. */
#include <math.h>

#include "keyspace/series_range.h"
#include "keyspace/series_walk.h"

#define NO_PERIOD ((struct kevy_period){ 0, -1 })

static struct kevy_period open_bucket_of(const struct kevy_key *key, struct kevy_rule_terms terms)
{
    struct kevy_point last = kevy_series_last(key);

    return kevy_point_exists(last) ? kevy_grid_bucket(terms.grid, last.ms) : NO_PERIOD;
}

/* A series has only finite values. */
static struct kevy_point point_for(struct kevy_period bucket, double value)
{
    return isfinite(value) ? (struct kevy_point){ kevy_grid_stamp(bucket, 0), value }
                           : KEVY_NO_POINT;
}

static struct kevy_point sum_up(const struct kevy_key *key, struct kevy_rule_state state,
                                struct kevy_point after)
{
    struct kevy_surroundings around = { open_bucket_of(key, state.terms), state.before, after };

    if (state.counts_last)
        kevy_point_tally_add(&state.tally, kevy_series_last(key));
    if (state.tally.count == 0)
        return KEVY_NO_POINT;
    return point_for(around.period,
                     kevy_point_tally_value(&state.tally, state.terms.aggregator, &around));
}

enum kevy_status kevy_series_open_bucket(const struct kevy_key *key, size_t number,
                                         struct kevy_point *point_out)
{
    struct kevy_rule_state state;

    KEVY_TRY(kevy_rule_state_read(key, number, &state));
    *point_out = sum_up(key, state, KEVY_NO_POINT);
    return KEVY_OK;
}

/* A weighted mean also depends on the first point after its bucket. */
bool kevy_series_may_deliver(const struct kevy_key *key, struct kevy_rule_terms terms, int64_t ms)
{
    struct kevy_point last = kevy_series_last(key);

    return kevy_point_exists(last) && (!kevy_period_has(open_bucket_of(key, terms), ms) ||
                                       (terms.aggregator == KEVY_TALLY_TWA && ms <= last.ms));
}

static enum kevy_status consign(const struct kevy_key *key, size_t number,
                                struct kevy_period erased, struct kevy_bytes points,
                                struct kevy_buffer *deliveries)
{
    struct kevy_series_rule rule;

    KEVY_TRY(kevy_series_rule_at(key, number, &rule));
    kevy_put_blob(deliveries, rule.target);
    kevy_put_varint(deliveries, sizeof erased + points.len);
    kevy_buffer_put(deliveries, &erased, sizeof erased);
    kevy_buffer_append(deliveries, points);
    return deliveries->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status close_bucket(const struct kevy_key *key, size_t number,
                                     struct kevy_rule_state *state, struct kevy_point next,
                                     struct kevy_buffer *deliveries)
{
    struct kevy_point point = sum_up(key, *state, next);

    *state = (struct kevy_rule_state){ state->terms, .before = kevy_series_last(key) };
    if (deliveries == NULL || !kevy_point_exists(point))
        return KEVY_OK;
    return consign(key, number, NO_PERIOD, KEVY_BYTES_OF_STRUCT(point), deliveries);
}

KEVY_RARE enum kevy_status kevy_rules_foresee(const struct kevy_key *key, struct kevy_point point,
                                              struct kevy_buffer *deliveries)
{
    struct kevy_rule_state state;

    for (size_t i = 0; i < kevy_series_rule_count(key); i++) {
        KEVY_TRY(kevy_rule_state_read(key, i, &state));
        if (!kevy_period_has(open_bucket_of(key, state.terms), point.ms))
            KEVY_TRY(close_bucket(key, i, &state, point, deliveries));
        else if (state.counts_last)
            kevy_point_tally_add(&state.tally, kevy_series_last(key));
        state.counts_last = true;
        KEVY_TRY(kevy_rule_state_write(key, i, &state));
    }
    return KEVY_OK;
}

enum kevy_status kevy_rule_state_fill(const struct kevy_key *key, struct kevy_rule_state *state)
{
    struct kevy_series_walk walk;
    struct kevy_point point;
    struct kevy_point next;

    *state = (struct kevy_rule_state){ state->terms,
                                       .counts_last = kevy_point_exists(kevy_series_last(key)) };
    kevy_series_walk_begin(key, &walk);
    KEVY_TRY(kevy_series_seek(&walk, kevy_start_of_ms(open_bucket_of(key, state->terms).from_ms)));
    KEVY_TRY(kevy_series_peek(&walk, true, &state->before));
    KEVY_TRY(kevy_series_step(&walk, false, &point));
    for (;; point = next) {
        KEVY_TRY(kevy_series_step(&walk, false, &next));
        if (!kevy_point_exists(next))
            return KEVY_OK;
        kevy_point_tally_add(&state->tally, point);
    }
}

/* A revision, with the nearest points on each side. */
struct revised {
    const struct kevy_key *key;
    const struct kevy_revision *revision;
    struct kevy_point before;
    struct kevy_point after;
};

/* If the last points were erased, the bucket before them is open again. */
static struct kevy_period buckets_reached(const struct revised *revised,
                                          struct kevy_rule_terms terms)
{
    struct kevy_period reach = revised->revision->period;
    bool is_weighted = terms.aggregator == KEVY_TALLY_TWA;
    bool reopens = revised->revision->kind == KEVY_ERASED && !kevy_point_exists(revised->after);

    if ((is_weighted || reopens) && kevy_point_exists(revised->before))
        reach.from_ms = revised->before.ms;
    if (is_weighted && kevy_point_exists(revised->after))
        reach.to_ms = revised->after.ms;
    return (struct kevy_period){ kevy_grid_stamp(kevy_grid_bucket(terms.grid, reach.from_ms), 0),
                                 kevy_grid_bucket(terms.grid, reach.to_ms).to_ms };
}

static enum kevy_status revise_open_bucket(const struct revised *revised,
                                           struct kevy_rule_state *state)
{
    const struct kevy_revision *revision = revised->revision;

    if (revision->kind == KEVY_REPLACED_LAST)
        state->counts_last = true;
    else if (revision->kind == KEVY_INSERTED && state->terms.aggregator != KEVY_TALLY_TWA)
        kevy_point_tally_add(&state->tally,
                             (struct kevy_point){ revision->period.from_ms, revision->value });
    else
        return kevy_rule_state_fill(revised->key, state);
    return KEVY_OK;
}

static void put_if_finite(void *points, int64_t ms, const double *values)
{
    if (isfinite(*values))
        kevy_buffer_put(points, &(struct kevy_point){ ms, *values }, sizeof(struct kevy_point));
}

static enum kevy_status revise_closed_buckets(const struct revised *revised, size_t number,
                                              struct kevy_rule_terms terms,
                                              struct kevy_buffer *deliveries)
{
    struct kevy_period reached = buckets_reached(revised, terms);
    struct kevy_period closed = { 0, open_bucket_of(revised->key, terms).from_ms - 1 };
    struct kevy_series_range range = kevy_series_range_of(kevy_period_within(reached, closed));
    bool erases = revised->revision->kind == KEVY_ERASED;
    struct kevy_buffer points = { 0 };

    range.grid = terms.grid;
    range.aggregators[range.aggregator_count++] = terms.aggregator;
    enum kevy_status status = kevy_series_visit(revised->key, &range, put_if_finite, &points);

    if (status == KEVY_OK && (erases || points.len > 0))
        status = consign(revised->key, number, erases ? reached : NO_PERIOD,
                         kevy_buffer_bytes(&points), deliveries);
    status = points.failed ? KEVY_NO_MEMORY : status;
    kevy_buffer_free(&points);
    return status;
}

static enum kevy_status revise_rule(const struct revised *revised, size_t number,
                                    struct kevy_buffer *deliveries)
{
    struct kevy_rule_state state;

    KEVY_TRY(kevy_rule_state_read(revised->key, number, &state));
    if (buckets_reached(revised, state.terms).to_ms >=
        open_bucket_of(revised->key, state.terms).from_ms) {
        KEVY_TRY(revise_open_bucket(revised, &state));
        KEVY_TRY(kevy_rule_state_write(revised->key, number, &state));
    }
    return deliveries != NULL ? revise_closed_buckets(revised, number, state.terms, deliveries)
                              : KEVY_OK;
}

KEVY_RARE static enum kevy_status revise_all(const struct kevy_key *key,
                                             const struct kevy_revision *revision,
                                             struct kevy_buffer *deliveries)
{
    struct revised revised = { .key = key, .revision = revision };
    struct kevy_series_walk walk;

    kevy_series_walk_begin(key, &walk);
    KEVY_TRY(kevy_series_seek(&walk, kevy_start_of_ms(revision->period.from_ms)));
    KEVY_TRY(kevy_series_peek(&walk, true, &revised.before));
    KEVY_TRY(kevy_series_seek(&walk, kevy_end_of_ms(revision->period.to_ms)));
    KEVY_TRY(kevy_series_peek(&walk, false, &revised.after));
    for (size_t i = 0; i < kevy_series_rule_count(key); i++)
        KEVY_TRY(revise_rule(&revised, i, deliveries));
    return KEVY_OK;
}

enum kevy_status kevy_rules_revise(const struct kevy_key *key, const struct kevy_revision *revision,
                                   struct kevy_buffer *deliveries)
{
    return kevy_series_rule_count(key) > 0 ? revise_all(key, revision, deliveries) : KEVY_OK;
}

/* A point that is too old for the target is no fault of the source's. */
enum kevy_status kevy_series_receive(struct kevy_key *key, struct kevy_bytes consignment)
{
    struct kevy_period erased;
    struct kevy_point point;
    uint64_t removed;

    if (consignment.len < sizeof erased)
        return KEVY_INVALID;
    memcpy(&erased, consignment.data, sizeof erased);
    if (erased.from_ms <= erased.to_ms)
        KEVY_TRY(kevy_series_delete(key, erased, NULL, &removed));
    for (size_t at = sizeof erased; at + sizeof point <= consignment.len; at += sizeof point) {
        memcpy(&point, consignment.data + at, sizeof point);
        if (point.ms >= kevy_series_horizon_ms(key))
            KEVY_TRY(kevy_series_add(key, point, KEVY_DUPLICATE_LAST, NULL));
    }
    return KEVY_OK;
}
