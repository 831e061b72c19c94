/* IDX.QUERY name MATCH text. Scores need the statistics of all shards, so it has a leader. */
#ifndef KEVY_COMMANDS_INDEX_MATCH_H
#define KEVY_COMMANDS_INDEX_MATCH_H
#include "commands/indexing/index_query.h"

enum kevy_status kevy_query_match(struct kevy_query *query);
enum kevy_status kevy_query_lead_match(struct kevy_query *query);

/* For the leader of another query: appends the keys of the best `count` rows over all shards, the
 * best first, each as a blob. Counts a hit. A refusal, such as for an index that is missing, not
 * ready or of another kind, is KEVY_INVALID with words in the call's reply. */
enum kevy_status kevy_best_matches(struct kevy_call *call, struct kevy_bytes index_name,
                                   struct kevy_bytes text, size_t count,
                                   struct kevy_buffer *keys_out);

/* The same from each shard's part of a page, whose rows are a key and a score. */
enum kevy_status kevy_put_best_keys(const struct kevy_call *call, const struct kevy_bytes *pages,
                                    struct kevy_buffer *keys_out);
#endif
