/* IDX.EXPLAIN. A part is four replies: the state as a number, the rows, the kind and the plan. */
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "indexes/build.h"
#include "indexes/figures.h"
#include "indexes/ordered.h"
#include "indexes/selection.h"
#include "protocol/answer.h"

static void put_clauses(struct kevy_buffer *plan, const struct kevy_clauses *clauses)
{
    static const struct {
        enum kevy_clause clause;
        const char *words;
    } steps[] = {
        { KEVY_FILTER, "filter by stored values" },
        { KEVY_FACET, "count facets" },
        { KEVY_SORT, "sort by a stored value" },
        { KEVY_DISTINCT, "keep the first row of each value" },
        { KEVY_OFFSET, "skip the offset" },
        { KEVY_FIELDS, "fetch fields" },
    };
    bool reads_all = (clauses->given & (KEVY_FACET | KEVY_SORT)) != 0;

    kevy_buffer_printf(plan, "; walk it %s%s", clauses->given & KEVY_REV ? "down" : "up",
                       reads_all ? " to its end" : " until the page is full");
    for (size_t i = 0; i < KEVY_COUNT_OF(steps); i++) {
        if (clauses->given & steps[i].clause)
            kevy_buffer_printf(plan, "; %s", steps[i].words);
    }
}

static void put_shards(struct kevy_buffer *plan, const struct kevy_index *index,
                       const struct kevy_extent *extent)
{
    if (kevy_inspector_of(index)->explain != NULL)
        kevy_inspector_of(index)->explain(index, extent, plan);
    else
        kevy_buffer_printf(plan, "all shards");
}

/* Refuses what the query itself would. */
static enum kevy_status plan_extent(struct kevy_query *query, struct kevy_extent *extent,
                                    struct kevy_buffer *plan, uint64_t *rows_out)
{
    struct kevy_clauses clauses;
    struct kevy_selection selection;

    KEVY_TRY(kevy_extent_parse(&query->index->spec, &query->words, query->call->now_ms, extent));
    KEVY_TRY(kevy_clauses_parse(&query->words, &kevy_extent_rules, &clauses));
    enum kevy_status status =
        kevy_selection_open(&selection, query->index, &clauses, query->words.error);

    kevy_selection_close(&selection);
    KEVY_TRY(status);
    kevy_buffer_printf(plan, "seek the range on ");
    put_shards(plan, query->index, extent);
    put_clauses(plan, &clauses);
    return kevy_extent_count(query->index, extent, rows_out);
}

static enum kevy_status make_part(struct kevy_query *query, struct kevy_extent *extent,
                                  struct kevy_buffer *plan)
{
    struct kevy_reply *reply = query->call->reply;

    KEVY_TRY(kevy_named_index(query->call, query->argv[1], &query->index, query->words.error));
    KEVY_TRY(kevy_query_check_form(query));
    if (query->index->state == KEVY_INDEX_BUILDING)
        KEVY_TRY(kevy_build_hurry(query->index));
    struct kevy_figures figures = kevy_figures_of(query->index);

    if (kevy_is_ordered(query->index)) {
        KEVY_TRY(plan_extent(query, extent, plan, &figures.entries));
    } else {
        KEVY_TRY(kevy_query_check_arguments(query));
        kevy_buffer_printf(plan, "merge the %s index's answers from ",
                           kevy_kind_name(query->index->spec.kind));
        put_shards(plan, query->index, NULL);
    }
    kevy_reply_int(reply, (int64_t)figures.state);
    kevy_reply_int(reply, (int64_t)figures.entries);
    kevy_reply_text(reply, kevy_kind_name(query->index->spec.kind));
    kevy_reply_bulk(reply, kevy_buffer_bytes(plan));
    return plan->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status cmd_explain(struct kevy_call *call)
{
    struct kevy_error error;
    struct kevy_query query = { call, call->argv, call->argc, KEVY_BYTES(""),
                                .words = kevy_call_words(call, &error) };
    struct kevy_buffer plan = { 0 };
    struct kevy_extent extent;

    kevy_extent_open(&extent);
    enum kevy_status status = make_part(&query, &extent, &plan);

    kevy_extent_free(&extent);
    kevy_buffer_free(&plan);
    return kevy_call_end(call, status, &error);
}

static struct kevy_reply *begin_pair(struct kevy_reply *reply, const char *label)
{
    kevy_reply_array(reply, 2);
    kevy_reply_text(reply, label);
    return reply;
}

static void merge_parts(struct kevy_merge *merge)
{
    struct kevy_reply *reply = merge->reply;
    struct kevy_figures totals = { 0 };

    for (size_t i = 0; i < merge->part_count; i++) {
        struct kevy_figures part = { .state = (uint64_t)kevy_answer_number(&merge->parts[i]) };

        part.entries = (uint64_t)kevy_answer_number(&merge->parts[i]);
        kevy_figures_add(&totals, &part);
    }
    kevy_reply_array(reply, 4);
    kevy_buffer_append(begin_pair(reply, "kind")->out, kevy_answer_element(merge->parts));
    kevy_reply_text(begin_pair(reply, "state"), kevy_state_name(totals.state));
    kevy_reply_scalar(begin_pair(reply, "est_rows"),
                      kevy_scalar_of_integer((int64_t)totals.entries));
    kevy_buffer_append(begin_pair(reply, "plan")->out, kevy_answer_element(merge->parts));
}

const struct kevy_command kevy_index_explain_commands[] = {
    { .name = "idx.explain",
      .run = cmd_explain,
      .merge = merge_parts,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .syntax = "index shape [clause ...]",
      .summary = "Says how a query would be answered, without running it." },
    { 0 },
};
