/* Declaring, dropping and showing tables. */
#include <inttypes.h>

#include "commands/access/guards.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "commands/merge.h"
#include "indexes/pairs.h"
#include "indexes/tables/describe.h"

enum kevy_status kevy_named_table(struct kevy_call *call, struct kevy_declared_table **table_out)
{
    struct kevy_error error;
    enum kevy_status status =
        kevy_tables_expect(kevy_catalog_of(call->db), call->argv[1], table_out, &error);

    if (status == KEVY_OK)
        status = kevy_guard_table(call, call->argv[1], &error);
    return kevy_call_end(call, status, &error);
}

static enum kevy_status declare(struct kevy_call *call, enum kevy_if_declared action)
{
    struct kevy_error error;
    struct kevy_words words = kevy_call_words(call, &error);

    KEVY_TRY(kevy_call_end(call, kevy_guard_new_table(call, words), &error));
    enum kevy_status status = kevy_tables_declare(kevy_catalog_of(call->db), words, action);

    if (status == KEVY_NOT_FOUND)
        return kevy_reply_simple(call->reply, "UNCHANGED");
    KEVY_TRY(kevy_call_end(call, status, &error));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status cmd_declare(struct kevy_call *call)
{
    return declare(call, KEVY_THEN_REFUSE);
}

static enum kevy_status cmd_ensure(struct kevy_call *call)
{
    return declare(call, KEVY_THEN_COMPARE);
}

static enum kevy_status cmd_replace(struct kevy_call *call)
{
    return declare(call, KEVY_THEN_REPLACE);
}

static enum kevy_status cmd_drop(struct kevy_call *call)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    struct kevy_declared_table *table = kevy_tables_find(catalog, call->argv[1]);
    struct kevy_error error;

    if (table == NULL)
        return kevy_reply_int(call->reply, 0);
    KEVY_TRY(kevy_call_end(call, kevy_guard_table(call, call->argv[1], &error), &error));
    KEVY_TRY(kevy_tables_drop(catalog, table));
    return kevy_reply_int(call->reply, 1);
}

static struct kevy_pairs begin_table(struct kevy_reply *reply, const struct kevy_schema *schema)
{
    struct kevy_pairs pairs = kevy_pairs_begin(reply);

    kevy_pairs_bytes(&pairs, "name", schema->name);
    kevy_pairs_bytes(&pairs, "prefix", schema->prefix);
    kevy_pairs_bytes(&pairs, "pk", schema->pk);
    return pairs;
}

static void reply_window(struct kevy_reply *reply, const struct kevy_schema *schema)
{
    struct kevy_buffer text = { 0 };

    if (schema->window.span == 0) {
        kevy_reply_text(reply, "-");
        return;
    }
    kevy_buffer_append(&text, schema->window_column);
    kevy_buffer_printf(&text, ":%" PRId64 ":%" PRId64, schema->window.span, schema->window.bucket);
    kevy_reply_bulk_and_free(reply, &text);
}

static void reply_listed(struct kevy_reply *reply, const struct kevy_declared_table *table)
{
    struct kevy_index *indexes[KEVY_MAX_TABLE_PATHS];
    size_t plain_count = kevy_tables_sort_indexes(table, indexes);
    struct kevy_pairs pairs = begin_table(reply, &table->schema);

    kevy_pairs_number(&pairs, "columns", kevy_schema_column_count(&table->schema));
    kevy_pairs_number(&pairs, "indexes", plain_count);
    kevy_pairs_number(&pairs, "orderpaths", table->index_count - plain_count);
    reply_window(kevy_pairs_label(&pairs, "window"), &table->schema);
    kevy_pairs_end(&pairs);
}

static enum kevy_status cmd_list(struct kevy_call *call)
{
    const struct kevy_tables *tables = &kevy_catalog_of(call->db)->tables;
    const struct kevy_declared_table *table;
    size_t count = 0;

    TAILQ_FOREACH(table, &tables->all, link) {
        if (kevy_may_see_rows(call, table->schema.prefix)) {
            reply_listed(call->reply, table);
            count++;
        }
    }
    return kevy_reply_array_at(call->reply, call->reply_start, count);
}

static void reply_automatic(struct kevy_reply *reply, const struct kevy_declared_table *table)
{
    size_t declared_count = kevy_schema_path_count(&table->schema);

    kevy_reply_array(reply, table->index_count - declared_count);
    for (size_t i = declared_count; i < table->index_count; i++)
        kevy_reply_bulk(reply, table->indexes[i]->spec.name);
}

static void reply_declaration(struct kevy_reply *reply, const struct kevy_declared_table *table)
{
    struct kevy_buffer blobs = { 0 };
    size_t mark = kevy_reply_mark(reply);
    size_t count = 0;

    kevy_tables_put_declaration(table, &blobs);
    struct kevy_reader words = kevy_reader_of(kevy_buffer_bytes(&blobs));

    for (; kevy_reader_has_more(&words); count++)
        kevy_reply_bulk(reply, kevy_read_blob(&words));
    kevy_reply_array_at(reply, mark, count);
    reply->out->failed |= blobs.failed;
    kevy_buffer_free(&blobs);
}

static enum kevy_status cmd_describe(struct kevy_call *call)
{
    struct kevy_declared_table *table;

    KEVY_TRY(kevy_named_table(call, &table));
    struct kevy_pairs pairs = begin_table(call->reply, &table->schema);

    reply_automatic(kevy_pairs_label(&pairs, "auto"), table);
    reply_declaration(kevy_pairs_label(&pairs, "declaration"), table);
    return kevy_pairs_end(&pairs);
}

#define DECLARATION "table PREFIX prefix PK column COLUMN column type [clause ...]"

const struct kevy_command kevy_table_catalog_commands[] = {
    { .name = "table.declare",
      .run = cmd_declare,
      .merge = kevy_merge_same,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES | KEVY_CMD_DENYOOM,
      .syntax = DECLARATION,
      .summary = "Declares the columns and the indexes of the rows under a prefix." },
    { .name = "table.ensure",
      .run = cmd_ensure,
      .merge = kevy_merge_same,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = DECLARATION,
      .summary = "Declares a table, unless the same one exists." },
    { .name = "table.replace",
      .run = cmd_replace,
      .merge = kevy_merge_same,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = DECLARATION,
      .summary = "Declares a table in place of any of its name, and builds its indexes anew." },
    { .name = "table.drop",
      .run = cmd_drop,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = "table",
      .summary = "Removes a table and its indexes, and keeps its rows." },
    { .name = "table.list",
      .run = cmd_list,
      .arity = 1,
      .flags = KEVY_CMD_READONLY,
      .summary = "Lists the tables." },
    { .name = "table.describe",
      .run = cmd_describe,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .syntax = "table",
      .summary = "Gives the declaration that would make a table again." },
    { 0 },
};
