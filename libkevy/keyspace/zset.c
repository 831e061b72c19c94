/* Reads sorted sets. zset_change.c changes them. */
#include "keyspace/zset.h"

#include <math.h>

#include "base/hash.h"
#include "keyspace/zset_forms.h"

size_t kevy_zset_count(const struct kevy_key *key)
{
    const struct kevy_ranking *ranking = kevy_zset_ranking(key);

    if (ranking != NULL)
        return kevy_ranking_count(ranking);
    return kevy_packed_zset_count(kevy_zset_packed(key));
}

enum kevy_status kevy_zset_find(const struct kevy_key *key, struct kevy_bytes member,
                                struct kevy_zset_found *found_out)
{
    struct kevy_ranking *ranking = kevy_zset_ranking(key);

    found_out->score = 0;
    if (ranking == NULL) {
        found_out->stretch =
            kevy_packed_zset_find(kevy_zset_packed(key), member, &found_out->score);
        found_out->exists = found_out->stretch.count > 0;
        return KEVY_OK;
    }
    KEVY_TRY(kevy_map_find(kevy_key_pool(key), &ranking->numbers, member, &found_out->spot));
    found_out->exists = found_out->spot.exists;
    if (found_out->exists)
        found_out->score = kevy_score_of_stored(found_out->spot.value);
    return KEVY_OK;
}

enum kevy_status kevy_zset_score(const struct kevy_key *key, struct kevy_bytes member,
                                 double *score_out)
{
    struct kevy_zset_found found;

    KEVY_TRY(kevy_zset_find(key, member, &found));
    *score_out = found.score;
    return found.exists ? KEVY_OK : KEVY_NOT_FOUND;
}

enum kevy_status kevy_zset_count_ahead_of(const struct kevy_key *key, struct kevy_scored bound,
                                          size_t *count_out)
{
    struct kevy_ranking *ranking = kevy_zset_ranking(key);
    struct kevy_ranked ranked = { bound.member, kevy_number_of_score(bound.score) };
    struct kevy_tree_cursor cursor;

    if (ranking == NULL) {
        *count_out = kevy_packed_zset_below(kevy_zset_packed(key), bound).count;
        return KEVY_OK;
    }
    KEVY_TRY(kevy_ranking_seek(kevy_key_pool(key), ranking, ranked, &cursor));
    *count_out = cursor.rank;
    return KEVY_OK;
}

enum kevy_status kevy_zset_rank(const struct kevy_key *key, struct kevy_bytes member,
                                size_t *rank_out, double *score_out)
{
    struct kevy_zset_found found;

    KEVY_TRY(kevy_zset_find(key, member, &found));
    if (!found.exists)
        return KEVY_NOT_FOUND;
    *score_out = found.score;
    if (kevy_zset_ranking(key) != NULL)
        return kevy_zset_count_ahead_of(key, (struct kevy_scored){ member, found.score }, rank_out);
    *rank_out = found.stretch.rank;
    return KEVY_OK;
}

enum kevy_status kevy_zset_count_below(const struct kevy_key *key, double score, bool or_equal,
                                       size_t *count_out)
{
    if (score == (or_equal ? INFINITY : -INFINITY)) {
        *count_out = or_equal ? kevy_zset_count(key) : 0;
        return KEVY_OK;
    }
    double lowest_left_out = kevy_score_of_number(kevy_number_of_score(score) + or_equal);

    return kevy_zset_count_ahead_of(key, (struct kevy_scored){ KEVY_BYTES(""), lowest_left_out },
                                    count_out);
}

static enum kevy_status visit_ranking(const struct kevy_key *key, struct kevy_zset_span span,
                                      bool backwards, kevy_scored_visitor *visit, void *context)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    KEVY_TRY(kevy_tree_go_to(kevy_key_pool(key), &kevy_zset_ranking(key)->order,
                             backwards ? span.first + span.count : span.first, &cursor));
    for (size_t i = 0; i < span.count; i++) {
        KEVY_TRY(backwards ? kevy_tree_previous(&cursor, &record)
                           : kevy_tree_next(&cursor, &record));
        struct kevy_ranked ranked = kevy_ranked_of(record);

        visit(context, (struct kevy_scored){ ranked.member, kevy_score_of_number(ranked.number) });
    }
    return KEVY_OK;
}

static void visit_packed(struct kevy_bytes packed, struct kevy_zset_span span, bool backwards,
                         kevy_scored_visitor *visit, void *context)
{
    struct kevy_reader list =
        kevy_reader_of(kevy_packed_zset_range(packed, span.first, span.count).list);
    struct kevy_scored members[KEVY_PACKED_ZSET_MEMBERS_MAX];
    size_t count = 0;

    while (count < KEVY_COUNT_OF(members) && kevy_scored_next(&list, &members[count]))
        count++;
    for (size_t i = 0; i < count; i++)
        visit(context, members[backwards ? count - 1 - i : i]);
}

enum kevy_status kevy_zset_visit(const struct kevy_key *key, struct kevy_zset_span span,
                                 bool backwards, kevy_scored_visitor *visit, void *context)
{
    if (kevy_zset_ranking(key) != NULL)
        return visit_ranking(key, span, backwards, visit, context);
    visit_packed(kevy_zset_packed(key), span, backwards, visit, context);
    return KEVY_OK;
}

static void add_to_list(void *list, struct kevy_scored scored)
{
    kevy_scored_put(list, scored);
}

enum kevy_status kevy_zset_list(const struct kevy_key *key, struct kevy_zset_span span,
                                struct kevy_buffer *list)
{
    return kevy_zset_visit(key, span, false, add_to_list, list);
}

static void keep(void *scored_out, struct kevy_scored scored)
{
    *(struct kevy_scored *)scored_out = scored;
}

/* Needs the members in order, but not their scores equal. */
static enum kevy_status bisect_by_rank(const struct kevy_key *key, struct kevy_bytes member,
                                       bool or_equal, size_t *count_out)
{
    size_t low = 0;

    for (size_t high = kevy_zset_count(key); low < high;) {
        struct kevy_zset_span middle = { low + (high - low) / 2, 1 };
        struct kevy_scored scored = { KEVY_BYTES(""), 0 };

        KEVY_TRY(kevy_zset_visit(key, middle, false, keep, &scored));
        int order = kevy_bytes_compare(scored.member, member);

        if (order < 0 || (order == 0 && or_equal))
            low = middle.first + 1;
        else
            high = middle.first;
    }
    *count_out = low;
    return KEVY_OK;
}

enum kevy_status kevy_zset_count_before(const struct kevy_key *key, struct kevy_bytes member,
                                        bool or_equal, size_t *count_out)
{
    struct kevy_ranking *ranking = kevy_zset_ranking(key);
    struct kevy_zset_found found = { .exists = false };
    struct kevy_ranked first;
    struct kevy_ranked last;

    if (ranking == NULL)
        return bisect_by_rank(key, member, or_equal, count_out);
    KEVY_TRY(kevy_ranking_at(kevy_key_pool(key), ranking, 0, &first));
    KEVY_TRY(kevy_ranking_at(kevy_key_pool(key), ranking, kevy_zset_count(key) - 1, &last));
    if (first.number != last.number)
        return bisect_by_rank(key, member, or_equal, count_out);
    if (or_equal)
        KEVY_TRY(kevy_zset_find(key, member, &found));
    KEVY_TRY(kevy_zset_count_ahead_of(
        key, (struct kevy_scored){ member, kevy_score_of_number(first.number) }, count_out));
    *count_out += found.exists;
    return KEVY_OK;
}

enum kevy_status kevy_zset_scan(const struct kevy_key *key, uint64_t *cursor, size_t limit,
                                kevy_field_visitor *visit, void *context)
{
    struct kevy_ranking *ranking = kevy_zset_ranking(key);

    if (ranking != NULL)
        return kevy_map_scan(kevy_key_pool(key), &ranking->numbers, cursor, limit, visit, context);
    struct kevy_reader list = kevy_packed_zset_list(kevy_zset_packed(key));

    while (kevy_reader_has_more(&list)) {
        struct kevy_bytes member = kevy_read_blob(&list);

        visit(context, member, kevy_read_blob(&list));
    }
    *cursor = 0;
    return KEVY_OK;
}

enum kevy_status kevy_zset_pick(const struct kevy_key *key, uint64_t *random_state,
                                struct kevy_bytes *member_out, struct kevy_bytes *value_out)
{
    struct kevy_ranking *ranking = kevy_zset_ranking(key);

    if (ranking != NULL)
        return kevy_map_pick(kevy_key_pool(key), &ranking->numbers, random_state, member_out,
                             value_out);
    size_t rank = kevy_scale(kevy_random(random_state), kevy_zset_count(key));
    struct kevy_reader list =
        kevy_reader_of(kevy_packed_zset_range(kevy_zset_packed(key), rank, 1).list);

    *member_out = kevy_read_blob(&list);
    *value_out = kevy_read_blob(&list);
    return KEVY_OK;
}
