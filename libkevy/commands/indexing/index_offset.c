/* A far OFFSET with no other selection clause: finds the entry of a given rank among all shards by
 * halving, so that no shard walks the rows before the page. */
#include "base/number.h"
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "indexes/ordered.h"

/* Up to here, walking is quicker. */
enum { NEAR_OFFSET = 1000 };

/* For each shard, the ranks among which the entry may still be. */
struct search {
    struct kevy_query *query;
    uint64_t first[KEVY_MAX_SHARDS];
    uint64_t end[KEVY_MAX_SHARDS];
};

bool kevy_query_has_far_offset(const struct kevy_bytes *argv, size_t argc)
{
    int64_t offset;

    for (size_t i = 4; i + 1 < argc; i++) {
        if (kevy_bytes_is(argv[i], "OFFSET") && kevy_parse_integer(argv[i + 1], &offset) &&
            offset > NEAR_OFFSET)
            return true;
    }
    return false;
}

/* How many records each shard has below the bound, and all of them together. */
static enum kevy_status rank_everywhere(const struct search *search, struct kevy_bytes bound,
                                        uint64_t *ranks_out, uint64_t *total_out)
{
    struct kevy_query *query = search->query;
    struct kevy_bytes answers[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_ask_each(query->call, KEVY_ERRAND(".idx-rank", query->argv[1], bound), answers));
    *total_out = 0;
    for (unsigned shard = 0; shard < query->call->shard_count; shard++) {
        ranks_out[shard] = (uint64_t)kevy_answer_number(&answers[shard]);
        *total_out += ranks_out[shard];
    }
    return KEVY_OK;
}

static unsigned widest_shard(const struct search *search)
{
    unsigned widest = 0;

    for (unsigned shard = 1; shard < search->query->call->shard_count; shard++) {
        if (search->end[shard] - search->first[shard] > search->end[widest] - search->first[widest])
            widest = shard;
    }
    return widest;
}

static enum kevy_status find_entry(struct search *search, uint64_t wanted,
                                   struct kevy_bytes *entry_out)
{
    struct kevy_query *query = search->query;
    uint64_t ranks[KEVY_MAX_SHARDS] = { 0 };
    struct kevy_bytes answer;

    for (uint64_t total = UINT64_MAX; total != wanted;) {
        unsigned shard = widest_shard(search);
        uint64_t middle = (search->first[shard] + search->end[shard]) / 2;

        if (search->first[shard] == search->end[shard])
            return KEVY_REFUSAL(query->words.error, "the index has drifted; see IDX.VERIFY");
        KEVY_TRY(kevy_ask_shard(
            query->call, shard,
            KEVY_ERRAND(".idx-entry", query->argv[1], KEVY_BYTES_OF_STRUCT(middle)), &answer));
        kevy_answer_string(&answer, entry_out);
        KEVY_TRY(rank_everywhere(search, *entry_out, ranks, &total));
        ranks[shard] += total < wanted;
        memcpy(total < wanted ? search->first : search->end, ranks,
               query->call->shard_count * sizeof *ranks);
    }
    return KEVY_OK;
}

static bool is_plain_offset(const struct kevy_clauses *clauses)
{
    return (clauses->given & (KEVY_FILTER | KEVY_UNPAGED)) == KEVY_OFFSET;
}

static enum kevy_status entry_at(struct kevy_index *index, uint64_t rank,
                                 struct kevy_bytes *entry_out)
{
    struct kevy_tree_cursor cursor;
    struct kevy_bytes record;

    KEVY_TRY(kevy_tree_go_to(index->pool, kevy_ordered_tree(index), rank, &cursor));
    KEVY_TRY(kevy_tree_next(&cursor, &record));
    *entry_out = kevy_ordered_candidate(&index->spec, record).entry;
    return KEVY_OK;
}

/* For a query that lies in one partition of a global index, and so comes with no hold. */
static enum kevy_status skip_alone(struct kevy_query *part, const struct kevy_extent *extent,
                                   const struct kevy_clauses *clauses)
{
    uint64_t first;
    uint64_t count;

    KEVY_TRY(kevy_ordered_rank(part->index, kevy_buffer_bytes(&extent->low), &first));
    KEVY_TRY(kevy_extent_count(part->index, extent, &count));
    uint64_t skipped = is_plain_offset(clauses) ? kevy_min((uint64_t)clauses->offset, count) : 0;

    if (skipped > 0)
        KEVY_TRY(entry_at(part->index,
                          first + (clauses->given & KEVY_REV ? count - skipped : skipped - 1),
                          &part->briefing));
    part->index->hits++;
    return kevy_query_extent(part);
}

static enum kevy_status lead(struct kevy_query *query, struct kevy_extent *extent)
{
    struct kevy_query part = *query;
    struct search search = { .query = query };
    struct kevy_clauses clauses;
    struct kevy_bytes last_skipped = KEVY_BYTES("");
    uint64_t first;
    uint64_t end;

    KEVY_TRY(kevy_query_check_placed(query->call, query->index, query->words.error));
    KEVY_TRY(kevy_extent_parse(&query->index->spec, &query->words, query->call->now_ms, extent));
    KEVY_TRY(kevy_clauses_parse(&query->words, &kevy_extent_rules, &clauses));
    if (query->call->shard_count > 1 && query->call->errands->peers == NULL)
        return skip_alone(&part, extent, &clauses);
    if (!is_plain_offset(&clauses))
        return kevy_query_gather(query, last_skipped);
    KEVY_TRY(rank_everywhere(&search, kevy_buffer_bytes(&extent->low), search.first, &first));
    KEVY_TRY(rank_everywhere(&search, kevy_buffer_bytes(&extent->high), search.end, &end));
    uint64_t skipped = kevy_min((uint64_t)clauses.offset, end - kevy_min(first, end));

    if (skipped > 0)
        KEVY_TRY(find_entry(&search, clauses.given & KEVY_REV ? end - skipped : first + skipped - 1,
                            &last_skipped));
    return kevy_query_gather(query, last_skipped);
}

enum kevy_status kevy_query_lead_extent(struct kevy_query *query)
{
    return kevy_query_with_extent(query, lead);
}

static enum kevy_status open_ordered(struct kevy_call *call, struct kevy_index **index_out)
{
    struct kevy_error error = { "" };
    enum kevy_status status = kevy_named_index(call, call->argv[1], index_out, &error);

    if (status == KEVY_OK)
        status =
            kevy_is_ordered(*index_out) ? kevy_catalog_settle(*index_out, &error) : KEVY_INVALID;
    return kevy_call_end(call, status, &error);
}

/* .IDX-RANK index bound */
static enum kevy_status cmd_rank(struct kevy_call *call)
{
    struct kevy_index *index;
    uint64_t rank;

    KEVY_TRY(open_ordered(call, &index));
    KEVY_TRY(kevy_ordered_rank(index, call->argv[2], &rank));
    return kevy_reply_int(call->reply, (int64_t)rank);
}

/* .IDX-ENTRY index rank */
static enum kevy_status cmd_entry(struct kevy_call *call)
{
    struct kevy_index *index;
    struct kevy_bytes entry;
    uint64_t rank;

    KEVY_TRY(open_ordered(call, &index));
    KEVY_TRY(kevy_struct_of(call->argv[2], &rank, sizeof rank));
    KEVY_TRY(entry_at(index, rank, &entry));
    return kevy_reply_bulk(call->reply, entry);
}

const struct kevy_command kevy_index_offset_commands[] = {
    { .name = ".idx-rank", .run = cmd_rank, .arity = 3 },
    { .name = ".idx-entry", .run = cmd_entry, .arity = 3 },
    { 0 },
};
