/* VIEW.QUERY, and IDX.QUERY COMPOSE, which is a view for one request in the order of keys. */
#include "commands/access/guards.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/indexing/views.h"
#include "indexes/cursor.h"
#include "indexes/views/search.h"

static const struct kevy_clause_rules rules = {
    .allowed = KEVY_LIMIT | KEVY_CURSOR | KEVY_FIELDS,
    .default_limit = 100,
    .most_limit = KEVY_MAX_PAGE_ROWS,
};

/* `view` is NULL for a COMPOSE. */
static enum kevy_status make_part(struct kevy_call *call, const struct kevy_formula *formula,
                                  const struct kevy_view *view, const struct kevy_clauses *clauses,
                                  struct kevy_error *error)
{
    struct kevy_selection selection;
    struct kevy_index *index;

    for (size_t i = 0; i < formula->index_count; i++)
        KEVY_TRY(kevy_query_index(call, formula->indexes[i]->spec.name, &index, error));
    char memory[128];
    struct kevy_buffer after = kevy_buffer_over(memory, sizeof memory);
    enum kevy_status status =
        clauses->cursor.len > 0 ? kevy_cursor_parse(clauses->cursor, &after, error) : KEVY_OK;

    kevy_search_open(&selection, formula, clauses);
    if (status == KEVY_OK)
        status = view != NULL ? kevy_view_select(view, &selection, kevy_buffer_bytes(&after))
                              : kevy_search(&selection, formula, kevy_buffer_bytes(&after));
    if (status == KEVY_OK)
        status = kevy_selection_write(&selection, NULL, call->reply);
    kevy_selection_close(&selection);
    kevy_buffer_free(&after);
    return status;
}

enum kevy_status kevy_query_compose(struct kevy_query *query)
{
    struct kevy_call *call = query->call;
    struct kevy_formula formula = { 0 };
    struct kevy_clauses clauses;

    query->words.next++;
    KEVY_TRY(kevy_formula_parse_pair(&query->words, &formula));
    KEVY_TRY(kevy_clauses_parse(&query->words, &rules, &clauses));
    KEVY_TRY(
        kevy_formula_bind(&formula, kevy_catalog_of(call->db), call->now_ms, query->words.error));
    enum kevy_status status = make_part(call, &formula, NULL, &clauses, query->words.error);

    kevy_formula_unbind(&formula);
    return status;
}

static enum kevy_status parse(struct kevy_call *call, struct kevy_words words,
                              struct kevy_view **view_out, struct kevy_clauses *clauses_out)
{
    words.next++;
    KEVY_TRY(kevy_named_view(call, view_out, words.error));
    KEVY_TRY(kevy_clauses_parse(&words, &rules, clauses_out));
    if (clauses_out->fields.count > 0 && (*view_out)->via.len == 0)
        return KEVY_REFUSAL(words.error, "FIELDS needs a view that was declared with VIA");
    return clauses_out->fields.count > 0 ? kevy_guard_via(call, *view_out, words.error) : KEVY_OK;
}

/* Any FIELDS are the leader's to read. */
static enum kevy_status make_view_part(struct kevy_call *call, struct kevy_words words)
{
    struct kevy_clauses clauses;
    struct kevy_view *view;

    KEVY_TRY(parse(call, words, &view, &clauses));
    clauses.given = view->is_descending ? KEVY_REV : 0;
    clauses.fields.count = 0;
    return make_part(call, &view->formula, view, &clauses, words.error);
}

/* .VIEW-PART view [clause ...] */
static enum kevy_status cmd_part(struct kevy_call *call)
{
    struct kevy_error error;

    return kevy_call_end(call, make_view_part(call, kevy_call_words(call, &error)), &error);
}

static enum kevy_status gather(struct kevy_call *call, struct kevy_buffer *page)
{
    struct kevy_bytes parts[KEVY_MAX_SHARDS];
    struct kevy_buffer argv = { 0 };

    kevy_buffer_put(&argv, &KEVY_BYTES(".view-part"), sizeof *call->argv);
    kevy_buffer_put(&argv, call->argv + 1, (call->argc - 1) * sizeof *call->argv);
    struct kevy_errand errand = { .argv = KEVY_ITEMS(&argv, struct kevy_bytes),
                                  .argc = call->argc };
    enum kevy_status status = argv.failed ? KEVY_NO_MEMORY : kevy_ask_each(call, errand, parts);

    kevy_buffer_free(&argv);
    KEVY_TRY(status);
    kevy_page_merge(parts, call->shard_count, 0, &(struct kevy_reply){ .out = page });
    return page->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status lead(struct kevy_call *call, struct kevy_words words)
{
    struct kevy_buffer page = { 0 };
    struct kevy_clauses clauses;
    struct kevy_view *view;

    KEVY_TRY(parse(call, words, &view, &clauses));
    enum kevy_status status = gather(call, &page);

    if (status == KEVY_OK)
        status = kevy_reply_page_via(call, kevy_buffer_bytes(&page), view->via, clauses.fields);
    kevy_buffer_free(&page);
    return status;
}

/* Targets may be on any shard. The word is no valid LIMIT or CURSOR, so it starts a clause. */
static bool has_fields(const struct kevy_bytes *argv, size_t argc)
{
    for (size_t i = 2; i < argc; i++) {
        if (kevy_bytes_is(argv[i], "FIELDS"))
            return true;
    }
    return false;
}

static enum kevy_status cmd_query(struct kevy_call *call)
{
    struct kevy_error error;

    if (!has_fields(call->argv, call->argc))
        return cmd_part(call);
    return kevy_call_end(call, lead(call, kevy_call_words(call, &error)), &error);
}

const struct kevy_command kevy_view_query_commands[] = {
    { .name = ".view-part", .run = cmd_part, .arity = -2 },
    { .name = "view.query",
      .run = cmd_query,
      .merge = kevy_merge_query,
      .needs_hold = has_fields,
      .arity = -2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .syntax = "view [LIMIT count] [CURSOR cursor] [FIELDS field [field ...]]",
      .summary = "Reads a page of a view." },
    { 0 },
};
