/* Screens a series: see series_layout.h for what must hold. */
#include <math.h>

#include "keyspace/labels.h"
#include "keyspace/screen.h"
#include "keyspace/series_layout.h"
#include "values/tuple.h"

bool kevy_series_settings_are_sound(const struct kevy_series_settings *settings)
{
    return settings->retention_ms >= 0 && settings->policy < KEVY_DUPLICATE_POLICIES &&
           settings->ignored_ms >= 0 && isfinite(settings->ignored_difference) &&
           settings->ignored_difference >= 0 && settings->chunk_bytes >= KEVY_LEAST_CHUNK_SIZE &&
           settings->chunk_bytes <= KEVY_MAX_CHUNK_BYTES && settings->is_uncompressed <= 1;
}

bool kevy_labels_are_sound(struct kevy_bytes labels)
{
    struct kevy_reader rest = kevy_reader_of(labels);
    struct kevy_series_label label;

    for (size_t count = 1; kevy_label_next(&rest, &label); count++) {
        if (count > KEVY_MAX_LABELS || label.name.len == 0 || label.value.len == 0 ||
            kevy_label_find(kevy_reader_rest(&rest), label.name, &(struct kevy_bytes){ 0 }))
            return false;
    }
    return true;
}

static bool are_sound_terms(struct kevy_rule_terms terms)
{
    return terms.aggregator < KEVY_AGGREGATORS && terms.grid.duration_ms > 0 &&
           terms.grid.align_ms >= 0;
}

static bool is_sound_point(struct kevy_point point)
{
    return kevy_point_exists(point) && isfinite(point.value);
}

bool kevy_series_effect_is_sound(const struct kevy_effect *effect)
{
    struct kevy_series_effect read;

    if (!kevy_series_effect_read(effect->kind, kevy_reader_of(effect->payload), &read))
        return false;
    switch (effect->kind) {
    case KEVY_EFFECT_SERIES_DEFINE:
        return kevy_series_settings_are_sound(&read.settings) && kevy_labels_are_sound(read.rest);
    case KEVY_EFFECT_SERIES_ADD:
        return is_sound_point(read.point);
    case KEVY_EFFECT_SERIES_DELETE:
        return read.period.from_ms >= 0 && read.period.from_ms <= read.period.to_ms;
    default:
        return (read.link.action != KEVY_SET_RULE && read.link.action != KEVY_SET_FILLED_RULE) ||
               are_sound_terms(read.link.terms);
    }
}

struct screening {
    struct kevy_screener screener;
    uint64_t rank; /* in the definition */
    uint64_t point_count;
    struct kevy_instant next; /* no later point is before it */
    struct kevy_point points[KEVY_CHUNK_POINTS];
};

static bool is_sound_rule(struct kevy_bytes record)
{
    struct kevy_rule_state state;

    if (record.len != sizeof state)
        return false;
    memcpy(&state, record.data, sizeof state);
    return are_sound_terms(state.terms) && state.before.ms >= KEVY_NO_POINT.ms &&
           state.tally.first.ms >= 0 && state.tally.last.ms >= 0;
}

static enum kevy_status check_definition(struct kevy_screener *screener, struct kevy_bytes record,
                                         struct kevy_bytes unused)
{
    uint64_t rank = ((struct screening *)screener)->rank++;

    (void)unused;
    if (rank == KEVY_LABELS_RANK)
        return kevy_labels_are_sound(record) ? KEVY_OK : KEVY_INVALID;
    KEVY_DEMAND(rank < KEVY_FIRST_RULE_RANK + KEVY_MAX_RULES * KEVY_RECORDS_PER_RULE);
    return rank % KEVY_RECORDS_PER_RULE != 0 || is_sound_rule(record) ? KEVY_OK : KEVY_INVALID;
}

static enum kevy_status screen_chunk(struct screening *screening, struct kevy_chunk chunk)
{
    struct kevy_instant *next = &screening->next;

    KEVY_DEMAND(chunk.count > 0 && kevy_chunk_unpack(&chunk, screening->points) == chunk.count);
    KEVY_DEMAND(chunk.first.ms == screening->points[0].ms);
    KEVY_DEMAND(chunk.first.index == (chunk.first.ms == next->ms ? next->index : 0));
    for (const struct kevy_point *point = screening->points; chunk.count-- > 0; point++) {
        KEVY_DEMAND(is_sound_point(*point) && point->ms >= next->ms);
        *next = (struct kevy_instant){ point->ms, point->ms == next->ms ? next->index + 1 : 1 };
        screening->point_count++;
    }
    return KEVY_OK;
}

static enum kevy_status check_chunk(struct kevy_screener *screener, struct kevy_bytes record,
                                    struct kevy_bytes unused)
{
    struct kevy_chunk chunk = kevy_chunk_of_record(record);
    struct kevy_bytes head = KEVY_TUPLE((uint64_t)chunk.first.ms, chunk.first.index, chunk.count);

    (void)unused;
    KEVY_DEMAND(kevy_bytes_start_with(record, head));
    return screen_chunk((struct screening *)screener, chunk);
}

/* It is written on, so it must be just as packing its points would have left it. */
static enum kevy_status screen_tail(struct screening *screening,
                                    const struct kevy_chunk_writer *tail)
{
    struct kevy_chunk_writer again;

    KEVY_DEMAND(tail->len <= sizeof tail->body);
    if (tail->count > 0 || screening->point_count > 0)
        KEVY_TRY(screen_chunk(screening, kevy_chunk_written(tail)));
    kevy_chunk_start(&again, tail->count > 0 ? tail->first : kevy_start_of_ms(0));
    for (size_t i = 0; i < tail->count && !kevy_chunk_is_full(&again); i++)
        kevy_chunk_add(&again, screening->points[i]);
    size_t used_bytes = offsetof(struct kevy_chunk_writer, body) + again.len;

    return memcmp(&again, tail, used_bytes) == 0 ? KEVY_OK : KEVY_INVALID;
}

enum kevy_status kevy_series_screen(struct kevy_piece_pool *pool, struct kevy_large_series *series)
{
    struct screening screening = { .screener = { check_definition } };
    struct kevy_series_numbers numbers;

    memcpy(&numbers, series->numbers, sizeof numbers);
    KEVY_DEMAND(kevy_series_settings_are_sound(&numbers.settings));
    KEVY_TRY(kevy_tree_screen(pool, &series->definition, false, &screening.screener));
    KEVY_DEMAND(screening.rank < KEVY_FIRST_RULE_RANK ||
                screening.rank % KEVY_RECORDS_PER_RULE == 0);
    screening.screener.check = check_chunk;
    KEVY_TRY(kevy_tree_screen(pool, &series->chunks, true, &screening.screener));
    KEVY_TRY(screen_tail(&screening, &numbers.tail));
    return screening.point_count == numbers.point_count ? KEVY_OK : KEVY_INVALID;
}
