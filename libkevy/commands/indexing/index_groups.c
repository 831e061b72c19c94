/* The queries on an aggregate. */
#include "commands/indexing/index_query.h"
#include "indexes/groups.h"

enum kevy_status kevy_query_group(struct kevy_query *query)
{
    struct kevy_bytes name;

    query->words.next++;
    KEVY_TRY(kevy_words_take(&query->words, &name));
    if (kevy_words_left(&query->words) > 0)
        return kevy_words_unexpected(&query->words);
    if (query->is_only_checked)
        return KEVY_OK;
    return kevy_groups_put_one((struct kevy_aggregate *)query->index, name,
                               query->call->reply->out);
}

static enum kevy_status order_of(const struct kevy_clauses *clauses,
                                 enum kevy_group_order *order_out, struct kevy_error *error)
{
    static const char *const names[] = { "count", "sum", "min", "max" };

    for (*order_out = KEVY_BY_COUNT; *order_out < KEVY_COUNT_OF(names); (*order_out)++) {
        if ((clauses->given & KEVY_BY) == 0 || kevy_bytes_is(clauses->by, names[*order_out]))
            return KEVY_OK;
    }
    return KEVY_REFUSAL(error, "BY takes count, sum, min or max");
}

enum kevy_status kevy_query_groups(struct kevy_query *query)
{
    static const struct kevy_clause_rules rules = { KEVY_BY | KEVY_LIMIT, 100, KEVY_MAX_TOP_ROWS };
    struct kevy_clauses clauses;
    enum kevy_group_order order;

    query->words.next++;
    KEVY_TRY(kevy_clauses_parse(&query->words, &rules, &clauses));
    KEVY_TRY(order_of(&clauses, &order, query->words.error));
    if (query->is_only_checked)
        return KEVY_OK;
    return kevy_groups_put_all((struct kevy_aggregate *)query->index, order,
                               (uint32_t)clauses.limit, query->call->reply->out);
}
