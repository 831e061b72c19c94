/* In place of the queries on text and vectors, in a build without search. */
#include "commands/indexing/index_match.h"
#include "commands/indexing/index_vectors.h"

/* Opening an index of those kinds refuses it by its name. HYBRID has opened none yet. */
static enum kevy_status refuse(struct kevy_query *query)
{
    struct kevy_bytes name = query->argv[query->index != NULL ? 1 : 2];
    struct kevy_index *index;

    KEVY_TRY(kevy_query_index(query->call, name, &index, query->words.error));
    return KEVY_REFUSAL(query->words.error, "this build has no search");
}

enum kevy_status kevy_query_match(struct kevy_query *query)
{
    return refuse(query);
}

enum kevy_status kevy_query_lead_match(struct kevy_query *query)
{
    return refuse(query);
}

enum kevy_status kevy_query_knn(struct kevy_query *query)
{
    return refuse(query);
}

enum kevy_status kevy_query_hybrid(struct kevy_query *query)
{
    return refuse(query);
}

enum kevy_status kevy_query_lead_hybrid(struct kevy_query *query)
{
    return refuse(query);
}
