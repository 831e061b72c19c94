#include "commands/indexing/index_vectors.h"
#include "indexes/vectors/nearest.h"

enum kevy_status kevy_write_nearest(struct kevy_query *query, struct kevy_bytes vector,
                                    const struct kevy_clauses *clauses)
{
    struct kevy_selection selection;
    enum kevy_status status =
        kevy_selection_open(&selection, query->index, clauses, query->words.error);

    if (status == KEVY_OK)
        status = kevy_ann_select(query->index, vector, &selection, query->words.error);
    if (status == KEVY_OK && !query->is_only_checked)
        status = kevy_selection_write(&selection, NULL, query->call->reply);
    kevy_selection_close(&selection);
    return status;
}

enum kevy_status kevy_query_knn(struct kevy_query *query)
{
    static const struct kevy_clause_rules rules = {
        .allowed = KEVY_LIMIT | KEVY_EF | KEVY_FILTER | KEVY_FIELDS,
        .default_limit = 10,
        .most_limit = 1000,
    };
    struct kevy_clauses clauses;
    struct kevy_bytes vector;

    KEVY_TRY(kevy_words_expect(&query->words, "KNN"));
    KEVY_TRY(kevy_words_take(&query->words, &vector));
    KEVY_TRY(kevy_clauses_parse(&query->words, &rules, &clauses));
    if (query->is_only_checked)
        clauses.limit = 0;
    return kevy_write_nearest(query, vector, &clauses);
}
