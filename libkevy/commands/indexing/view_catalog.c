/* Declaring, listing and dropping views. Each shard comes to the same result. */
#include "commands/access/guards.h"
#include "commands/groups.h"
#include "commands/indexing/views.h"
#include "commands/merge.h"
#include "indexes/build.h"
#include "indexes/pairs.h"

enum kevy_status kevy_named_view(struct kevy_call *call, struct kevy_view **view_out,
                                 struct kevy_error *error)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);

    *view_out = kevy_views_find(catalog, call->argv[1]);
    if (*view_out == NULL)
        return KEVY_REFUSAL(error, "no such view");
    KEVY_TRY(kevy_guard_view(call, *view_out, error));
    return kevy_view_bind(*view_out, catalog, error);
}

static enum kevy_status declare(struct kevy_call *call, bool may_exist)
{
    struct kevy_error error;
    struct kevy_words words = kevy_call_words(call, &error);

    KEVY_TRY(kevy_call_end(call, kevy_guard_new_view(call, words), &error));
    enum kevy_status status = kevy_views_declare(kevy_catalog_of(call->db), words, may_exist);

    if (status == KEVY_NOT_FOUND)
        return kevy_reply_simple(call->reply, "UNCHANGED");
    KEVY_TRY(kevy_call_end(call, status, &error));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_create(struct kevy_call *call)
{
    return declare(call, false);
}

static enum kevy_status cmd_ensure(struct kevy_call *call)
{
    return declare(call, true);
}

static enum kevy_status cmd_drop(struct kevy_call *call)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    struct kevy_view *view = kevy_views_find(catalog, call->argv[1]);
    struct kevy_error error;

    KEVY_TRY(kevy_call_end(call, kevy_guard_view(call, view, &error), &error));
    if (view != NULL)
        KEVY_TRY(kevy_views_drop(catalog, view));
    return kevy_reply_int(call->reply, view != NULL);
}

static enum kevy_status cmd_rebuild(struct kevy_call *call)
{
    struct kevy_error error = { "" };
    struct kevy_view *view;

    KEVY_TRY(kevy_call_end(call, kevy_named_view(call, &view, &error), &error));
    kevy_index_clear(view->follower);
    kevy_build_begin(view->follower);
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_list(struct kevy_call *call)
{
    const struct kevy_views *views = &kevy_catalog_of(call->db)->views;
    const struct kevy_view *view;
    size_t count = 0;

    TAILQ_FOREACH(view, &views->all, link) {
        if (!kevy_may_see_view(call, view))
            continue;
        struct kevy_pairs pairs = kevy_pairs_begin(call->reply);

        kevy_pairs_bytes(&pairs, "name", view->name);
        kevy_pairs_text(&pairs, "mode", view->is_materialized ? "materialized" : "virtual");
        kevy_pairs_bytes(&pairs, "order_by", *view->formula.order_name);
        kevy_pairs_number(&pairs, "leaves", view->formula.leaf_count);
        KEVY_TRY(kevy_pairs_end(&pairs));
        count++;
    }
    return kevy_reply_array_at(call->reply, call->reply_start, count);
}

#define DECLARATION "view QUERY tree ORDER BY index [DESC] [MODE mode] [TOPK k] [VIA template]"

const struct kevy_command kevy_view_catalog_commands[] = {
    { .name = "view.create",
      .run = cmd_create,
      .merge = kevy_merge_same,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES | KEVY_CMD_DENYOOM,
      .syntax = DECLARATION,
      .summary = "Declares an ordered view of the rows that a tree of index ranges selects." },
    { .name = "view.ensure",
      .run = cmd_ensure,
      .merge = kevy_merge_same,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = DECLARATION,
      .summary = "Declares a view, unless the same one exists." },
    { .name = "view.drop",
      .run = cmd_drop,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = "view",
      .summary = "Removes a view, and keeps its indexes and rows." },
    { .name = "view.rebuild",
      .run = cmd_rebuild,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = "view",
      .summary = "Empties a materialized view, and builds it again." },
    { .name = "view.list",
      .run = cmd_list,
      .merge = kevy_merge_same,
      .arity = 1,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .summary = "Lists the views." },
    { 0 },
};
