/* The forms of IDX.QUERY that take a vector. */
#ifndef KEVY_COMMANDS_INDEX_VECTORS_H
#define KEVY_COMMANDS_INDEX_VECTORS_H
#include "commands/indexing/index_query.h"

enum kevy_status kevy_query_knn(struct kevy_query *query);

enum kevy_status kevy_query_hybrid(struct kevy_query *query);
enum kevy_status kevy_query_lead_hybrid(struct kevy_query *query);

/* Makes this shard's part of the nearest rows of the query's index. */
enum kevy_status kevy_write_nearest(struct kevy_query *query, struct kevy_bytes vector,
                                    const struct kevy_clauses *clauses);
#endif
