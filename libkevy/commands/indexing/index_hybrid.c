/* IDX.QUERY HYBRID. The leader gets the best keys of each leg over all shards and fuses them, and
 * the shards then make the page from the rows that they have.
 *
 * A briefing is a byte for the round. For the page, the fusion follows. */
#include <math.h>

#include "base/double.h"
#include "commands/access/guards.h"
#include "commands/indexing/index_match.h"
#include "commands/indexing/index_vectors.h"
#include "indexes/vectors/fusion.h"

enum round { NEAREST = 'N', PAGE = 'P' };
enum { TEXT_LEG, VECTOR_LEG, LEGS };
enum { DEPTH_PER_ROW = 4, DEFAULT_RRFK = 60 };

struct hybrid {
    struct kevy_bytes names[LEGS];
    struct kevy_bytes text;
    struct kevy_bytes vector;
    struct kevy_clauses clauses;
    double rrfk;
};

static enum kevy_status parse_leg(struct kevy_words *words, const char *keyword,
                                  struct kevy_bytes *name_out, struct kevy_bytes *argument_out)
{
    KEVY_TRY(kevy_words_take(words, name_out));
    KEVY_TRY(kevy_words_expect(words, keyword));
    return kevy_words_take(words, argument_out);
}

static enum kevy_status parse(struct kevy_words *words, struct hybrid *hybrid_out)
{
    static const struct kevy_clause_rules rules = {
        .allowed = KEVY_LIMIT | KEVY_RRFK | KEVY_EF | KEVY_FIELDS,
        .default_limit = 10,
        .most_limit = 1000,
    };
    struct kevy_clauses *clauses = &hybrid_out->clauses;

    words->next++;
    KEVY_TRY(parse_leg(words, "MATCH", &hybrid_out->names[TEXT_LEG], &hybrid_out->text));
    KEVY_TRY(parse_leg(words, "KNN", &hybrid_out->names[VECTOR_LEG], &hybrid_out->vector));
    KEVY_TRY(kevy_clauses_parse(words, &rules, clauses));
    hybrid_out->rrfk = DEFAULT_RRFK;
    if ((clauses->given & KEVY_RRFK) != 0 &&
        (!kevy_parse_double(clauses->rrfk, &hybrid_out->rrfk) || hybrid_out->rrfk <= 0 ||
         isinf(hybrid_out->rrfk)))
        return KEVY_REFUSAL(words->error, "RRFK must be a positive number");
    return KEVY_OK;
}

static enum kevy_status write_nearest(struct kevy_query *query, struct hybrid *hybrid)
{
    struct kevy_bytes name = hybrid->names[VECTOR_LEG];

    KEVY_TRY(kevy_query_index(query->call, name, &query->index, query->words.error));
    if (query->index->spec.kind != KEVY_ANN)
        return KEVY_REFUSAL(query->words.error,
                            "KNN does not suit " KEVY_QUOTED ", which is of KIND %s",
                            KEVY_QUOTE(name), kevy_kind_name(query->index->spec.kind));
    hybrid->clauses.limit *= DEPTH_PER_ROW;
    hybrid->clauses.fields.count = 0;
    return kevy_write_nearest(query, hybrid->vector, &hybrid->clauses);
}

static enum kevy_status write_page(struct kevy_query *query, const struct hybrid *hybrid)
{
    struct kevy_error *error = query->words.error;
    struct kevy_selection selection;

    KEVY_TRY(kevy_named_index(query->call, hybrid->names[VECTOR_LEG], &query->index, error));
    enum kevy_status status =
        kevy_selection_open(&selection, query->index, &hybrid->clauses, error);

    if (status == KEVY_OK)
        status = kevy_fusion_select(kevy_bytes_after(query->briefing, 1), &selection);
    if (status == KEVY_OK)
        status = kevy_selection_write(&selection, NULL, query->call->reply);
    kevy_selection_close(&selection);
    return status;
}

enum kevy_status kevy_query_hybrid(struct kevy_query *query)
{
    struct hybrid hybrid;

    KEVY_TRY(parse(&query->words, &hybrid));
    return query->briefing.data[0] == PAGE ? write_page(query, &hybrid)
                                           : write_nearest(query, &hybrid);
}

static enum kevy_status fuse_legs(struct kevy_query *query, const struct hybrid *hybrid,
                                  struct kevy_buffer legs[LEGS], struct kevy_buffer *briefing)
{
    size_t limit = (size_t)hybrid->clauses.limit;
    struct kevy_bytes pages[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_best_matches(query->call, hybrid->names[TEXT_LEG], hybrid->text,
                               DEPTH_PER_ROW * limit, &legs[TEXT_LEG]));
    KEVY_TRY(kevy_query_ask(query, (struct kevy_bytes){ &(char){ NEAREST }, 1 }, pages));
    KEVY_TRY(kevy_put_best_keys(query->call, pages, &legs[VECTOR_LEG]));
    const struct kevy_bytes rankings[] = { kevy_buffer_bytes(&legs[TEXT_LEG]),
                                           kevy_buffer_bytes(&legs[VECTOR_LEG]) };

    kevy_put_varint(briefing, PAGE);
    return kevy_fuse(rankings, LEGS, hybrid->rrfk, limit, briefing);
}

enum kevy_status kevy_query_lead_hybrid(struct kevy_query *query)
{
    struct kevy_buffer legs[LEGS] = { 0 };
    struct kevy_buffer briefing = { 0 };
    struct hybrid hybrid;

    KEVY_TRY(parse(&query->words, &hybrid));
    for (size_t leg = 0; leg < LEGS; leg++)
        KEVY_TRY(kevy_guard_index(query->call, hybrid.names[leg], query->words.error));
    enum kevy_status status = fuse_legs(query, &hybrid, legs, &briefing);

    if (status == KEVY_OK)
        status = kevy_query_gather(query, kevy_buffer_bytes(&briefing));
    kevy_buffer_free(&legs[TEXT_LEG]);
    kevy_buffer_free(&legs[VECTOR_LEG]);
    kevy_buffer_free(&briefing);
    return status;
}
