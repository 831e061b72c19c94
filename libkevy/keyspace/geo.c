#include "keyspace/geo.h"

#include "keyspace/zset.h"

/* A visit cannot be stopped, so a search makes short ones. */
enum { VISIT_MIN = 16, VISIT_MAX = 256 };

enum kevy_status kevy_geo_position(const struct kevy_key *key, struct kevy_bytes member,
                                   struct kevy_geo_point *point_out)
{
    double score;

    KEVY_TRY(kevy_zset_score(key, member, &score));
    *point_out = kevy_geo_point_of_score(score);
    return KEVY_OK;
}

struct search {
    const struct kevy_geo_shape *shape;
    size_t limit;
    size_t found;
    struct kevy_buffer *hits;
};

static void consider(void *context, struct kevy_scored scored)
{
    struct search *search = context;
    struct kevy_geo_hit hit = { .scored = scored, .serial = search->found };

    if (search->found < search->limit &&
        kevy_geo_contains(search->shape, kevy_geo_point_of_score(scored.score), &hit.distance_m)) {
        kevy_buffer_put(search->hits, &hit, sizeof hit);
        search->found++;
    }
}

static enum kevy_status search_cell(const struct kevy_key *key, struct kevy_geo_cell cell,
                                    struct search *search)
{
    struct kevy_zset_span span;
    size_t end;

    KEVY_TRY(kevy_zset_count_below(key, kevy_geo_first_score(cell), false, &span.first));
    KEVY_TRY(kevy_zset_count_below(key, kevy_geo_end_score(cell), false, &end));
    for (; span.first < end && search->found < search->limit; span.first += span.count) {
        size_t wanted = kevy_min(search->limit - search->found, VISIT_MAX);

        span.count = kevy_min(end - span.first, kevy_max(wanted, VISIT_MIN));
        KEVY_TRY(kevy_zset_visit(key, span, false, consider, search));
    }
    return KEVY_OK;
}

enum kevy_status kevy_geo_search(const struct kevy_key *key, const struct kevy_geo_shape *shape,
                                 size_t limit, struct kevy_buffer *hits)
{
    struct search search = { .shape = shape, .limit = limit, .hits = hits };
    struct kevy_geo_cell cells[KEVY_GEO_COVER_MAX];
    size_t cell_count = kevy_geo_cover(shape, cells);

    for (size_t i = 0; i < cell_count && search.found < limit; i++)
        KEVY_TRY(search_cell(key, cells[i], &search));
    return hits->failed ? KEVY_NO_MEMORY : KEVY_OK;
}
