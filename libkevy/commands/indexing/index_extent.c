/* Queries and counts over an extent of an ordered index. */
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "commands/merge.h"
#include "indexes/selection.h"

const struct kevy_clause_rules kevy_extent_rules = {
    .allowed = KEVY_REV | KEVY_LIMIT | KEVY_CURSOR | KEVY_FILTER | KEVY_UNPAGED | KEVY_FIELDS,
    .default_limit = 100,
    .most_limit = KEVY_MAX_PAGE_ROWS,
};

static enum kevy_status select_extent(struct kevy_query *query, struct kevy_extent *extent)
{
    struct kevy_clauses clauses;
    struct kevy_selection selection;

    KEVY_TRY(kevy_query_check_placed(query->call, query->index, query->words.error));
    KEVY_TRY(kevy_extent_parse(&query->index->spec, &query->words, query->call->now_ms, extent));
    KEVY_TRY(kevy_clauses_parse(&query->words, &kevy_extent_rules, &clauses));
    if (clauses.cursor.len > 0)
        KEVY_TRY(kevy_extent_resume_at(extent, clauses.cursor, clauses.given & KEVY_REV,
                                       query->words.error));
    /* A leader has found the last entry that the offset skips. */
    if (query->briefing.len > 0) {
        kevy_extent_resume(extent, query->briefing, clauses.given & KEVY_REV);
        clauses.offset = 0;
    }
    enum kevy_status status =
        kevy_selection_open(&selection, query->index, &clauses, query->words.error);

    if (status == KEVY_OK)
        status = kevy_selection_offer_extent(&selection, query->index, extent);
    if (status == KEVY_NOT_FOUND)
        status = kevy_selection_write(&selection, NULL, query->call->reply);
    kevy_selection_close(&selection);
    return status;
}

enum kevy_status kevy_query_with_extent(struct kevy_query *query, kevy_extent_work *work)
{
    struct kevy_extent extent;

    kevy_extent_open(&extent);
    enum kevy_status status = work(query, &extent);

    kevy_extent_free(&extent);
    return status;
}

enum kevy_status kevy_query_extent(struct kevy_query *query)
{
    return kevy_query_with_extent(query, select_extent);
}

static enum kevy_status count_filtered(struct kevy_index *index, const struct kevy_extent *extent,
                                       const struct kevy_filters *filters, uint64_t *count_out)
{
    struct kevy_extent_walk walk;
    struct kevy_bytes record;
    enum kevy_status status = kevy_extent_walk_open(index, extent, false, &walk);

    while (status == KEVY_OK && (status = kevy_extent_walk_next(&walk, &record)) == KEVY_OK)
        *count_out +=
            kevy_filters_hold(filters, kevy_ordered_candidate(&index->spec, record).stored);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status count_extent(struct kevy_call *call, struct kevy_words words,
                                     struct kevy_extent *extent)
{
    static const struct kevy_clause_rules rules = { .allowed = KEVY_FILTER };
    struct kevy_index *index;
    struct kevy_clauses clauses;
    struct kevy_filters filters;
    uint64_t count = 0;

    KEVY_TRY(kevy_query_index(call, *words.next++, &index, words.error));
    if (!kevy_is_ordered(index))
        return KEVY_REFUSAL(words.error, "IDX.COUNT does not suit an index of KIND %s",
                            kevy_kind_name(index->spec.kind));
    KEVY_TRY(kevy_query_check_placed(call, index, words.error));
    KEVY_TRY(kevy_extent_parse(&index->spec, &words, call->now_ms, extent));
    KEVY_TRY(kevy_clauses_parse(&words, &rules, &clauses));
    KEVY_TRY(kevy_filters_bind(index, &clauses, &filters, words.error));
    KEVY_TRY(filters.count > 0 ? count_filtered(index, extent, &filters, &count)
                               : kevy_extent_count(index, extent, &count));
    return kevy_reply_int(call->reply, (int64_t)count);
}

static enum kevy_status cmd_count(struct kevy_call *call)
{
    struct kevy_error error;
    struct kevy_extent extent;

    kevy_extent_open(&extent);
    enum kevy_status status = count_extent(call, kevy_call_words(call, &error), &extent);

    kevy_extent_free(&extent);
    status = kevy_call_end(call, status, &error);
    return status == KEVY_INVALID && kevy_query_is_witness(call) ? kevy_query_note_refusal(call)
                                                                 : status;
}

const struct kevy_command kevy_index_count_commands[] = {
    { .name = "idx.count",
      .run = cmd_count,
      .merge = kevy_merge_sum,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_PLACED,
      .syntax = "index shape [filter ...]",
      .summary = "Counts the rows in an extent of an index." },
    { 0 },
};
