/* VIEW.VERIFY and VIEW.EXPLAIN. */
#include "commands/blocking.h"
#include "commands/groups.h"
#include "commands/indexing/index_inspection.h"
#include "commands/indexing/index_verify.h"
#include "commands/indexing/views.h"
#include "indexes/views/follower.h"
#include "protocol/answer.h"

static enum kevy_status reply_verified(struct kevy_reply *reply, const struct kevy_figures *totals)
{
    struct kevy_pairs pairs = kevy_pairs_begin(reply);
    bool is_rebuilding = totals->state != KEVY_INDEX_READY;

    kevy_pairs_number(&pairs, "members",
                      is_rebuilding ? totals->entries : totals->found.own[KEVY_FOUND_MEMBERS]);
    kevy_pairs_number(&pairs, "bytes", totals->bytes);
    kevy_pairs_number(&pairs, "order_excluded", totals->found.own[KEVY_FOUND_ORDER_EXCLUDED]);
    kevy_pairs_number(&pairs, "rebuilding", is_rebuilding);
    kevy_pairs_faults(&pairs, &totals->found);
    return kevy_pairs_end(&pairs);
}

/* Refuses a view whose indexes are not ready, and gives the figures of its follower. */
static enum kevy_status measure(struct kevy_call *call, struct kevy_view *view,
                                struct kevy_figures *totals_out, struct kevy_error *error)
{
    struct kevy_inspection inspection = { .call = call };

    for (size_t i = 0; i < view->formula.index_count; i++) {
        KEVY_TRY(kevy_inspection_measure(&inspection, &view->formula.indexes[i], 1, totals_out));
        if (totals_out->state != KEVY_INDEX_READY)
            return kevy_index_refuse(view->formula.indexes[i], totals_out->state, error);
    }
    return kevy_inspection_measure(&inspection, &view->follower, 1, totals_out);
}

static enum kevy_status verify_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_figures totals = { .state = KEVY_INDEX_READY };
    struct kevy_error error = { "" };
    struct kevy_view *view;

    KEVY_TRY(kevy_call_end(call, kevy_named_view(call, &view, &error), &error));
    if (state->len == 0)
        KEVY_TRY(kevy_call_end(call, measure(call, view, &totals, &error), &error));
    if (totals.state == KEVY_INDEX_READY)
        KEVY_TRY(kevy_verify_slice(call, state, &view->follower, 1, &totals));
    return reply_verified(call->reply, &totals);
}

static enum kevy_status cmd_verify(struct kevy_call *call)
{
    return kevy_run_in_slices(call, verify_slice);
}

/* A part is the tree, and an integer for each leaf. */
static enum kevy_status explain(struct kevy_call *call, struct kevy_buffer *tree,
                                struct kevy_error *error)
{
    struct kevy_view *view;
    uint64_t count;

    KEVY_TRY(kevy_named_view(call, &view, error));
    const struct kevy_formula *formula = &view->formula;

    for (size_t i = 0; i < formula->index_count; i++)
        KEVY_TRY(kevy_catalog_settle(formula->indexes[i], error));
    kevy_formula_describe(formula, tree);
    kevy_reply_bulk(call->reply, kevy_buffer_bytes(tree));
    for (size_t i = 0; i < formula->leaf_count; i++) {
        KEVY_TRY(kevy_extent_count(formula->leaves[i].index, &formula->leaves[i].extent, &count));
        kevy_reply_int(call->reply, (int64_t)count);
    }
    return tree->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status cmd_explain(struct kevy_call *call)
{
    struct kevy_error error = { "" };
    struct kevy_buffer tree = { 0 };
    enum kevy_status status = explain(call, &tree, &error);

    kevy_buffer_free(&tree);
    return kevy_call_end(call, status, &error);
}

static void merge_explained(struct kevy_merge *merge)
{
    struct kevy_pairs pairs = kevy_pairs_begin(merge->reply);
    struct kevy_buffer counts = { 0 };

    kevy_buffer_append(kevy_pairs_label(&pairs, "tree")->out, kevy_answer_element(merge->parts));
    for (size_t i = 1; i < merge->part_count; i++)
        kevy_answer_element(&merge->parts[i]);
    while (merge->parts[0].len > 0) {
        long long count = 0;

        for (size_t i = 0; i < merge->part_count; i++)
            count += kevy_answer_number(&merge->parts[i]);
        kevy_buffer_printf(&counts, "%s%lld", counts.len > 0 ? "," : "", count);
    }
    kevy_pairs_bytes(&pairs, "leaf_counts", kevy_buffer_bytes(&counts));
    kevy_pairs_end(&pairs);
    merge->reply->out->failed |= counts.failed;
    kevy_buffer_free(&counts);
}

const struct kevy_command kevy_view_inspection_commands[] = {
    { .name = "view.verify",
      .run = cmd_verify,
      .needs_hold = kevy_always_needs_hold,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .syntax = "view",
      .summary = "Counts a view's members, and compares what it holds with the rows." },
    { .name = "view.explain",
      .run = cmd_explain,
      .merge = merge_explained,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .syntax = "view",
      .summary = "Shows a view's tree, and the number of rows in each leaf." },
    { 0 },
};
