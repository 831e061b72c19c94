#include "indexes/tables/tables.h"

#include <stdlib.h>

#include "indexes/declarations.h"
#include "indexes/rows.h"
#include "indexes/tables/describe.h"
#include "values/name_map.h"

enum kevy_status kevy_tables_open(struct kevy_catalog *catalog)
{
    TAILQ_INIT(&catalog->tables.all);
    return kevy_table_open(&catalog->tables.by_name, catalog->pool.heap, catalog->pool.seed);
}

static void forget(struct kevy_catalog *catalog, struct kevy_declared_table *table)
{
    kevy_name_map_remove(&catalog->tables.by_name, table->schema.name);
    TAILQ_REMOVE(&catalog->tables.all, table, link);
    catalog->tables.count--;
    catalog->version++;
    kevy_schema_free(&table->schema);
    free(table);
}

void kevy_tables_close(struct kevy_catalog *catalog)
{
    for (struct kevy_declared_table *next = TAILQ_FIRST(&catalog->tables.all); next != NULL;) {
        struct kevy_declared_table *table = next;

        next = TAILQ_NEXT(table, link);
        forget(catalog, table);
    }
    kevy_table_free(&catalog->tables.by_name);
}

struct kevy_declared_table *kevy_tables_find(const struct kevy_catalog *catalog,
                                             struct kevy_bytes name)
{
    return kevy_name_map_find(&catalog->tables.by_name, name);
}

enum kevy_status kevy_tables_expect(const struct kevy_catalog *catalog, struct kevy_bytes name,
                                    struct kevy_declared_table **table_out,
                                    struct kevy_error *error)
{
    *table_out = kevy_tables_find(catalog, name);
    if (*table_out == NULL)
        return KEVY_REFUSAL(error, "no such table " KEVY_QUOTED, KEVY_QUOTE(name));
    return KEVY_OK;
}

/* What a start reads is stored already. */
static enum kevy_status store(struct kevy_catalog *catalog, const char *subject,
                              struct kevy_words words)
{
    struct kevy_word_list list = { words.next, kevy_words_left(&words) };

    return catalog->is_serving ? kevy_declaration_store(catalog, subject, list) : KEVY_OK;
}

static enum kevy_status add_index(struct kevy_catalog *catalog, struct kevy_declared_table *table,
                                  const struct kevy_index_spec *spec)
{
    KEVY_TRY(kevy_catalog_add(catalog, spec, &table->indexes[table->index_count]));
    table->index_count++;
    return KEVY_OK;
}

static enum kevy_status remove_index(struct kevy_index *index)
{
    if (index->spec.is_auto)
        KEVY_TRY(kevy_declaration_erase(index->catalog, KEVY_AUTO_SUBJECT, index->spec.name));
    kevy_catalog_remove(index);
    return KEVY_OK;
}

enum kevy_status kevy_tables_drop(struct kevy_catalog *catalog, struct kevy_declared_table *table)
{
    KEVY_TRY(kevy_declaration_erase(catalog, KEVY_TABLE_SUBJECT, table->schema.name));
    while (table->index_count > 0)
        KEVY_TRY(remove_index(table->indexes[--table->index_count]));
    forget(catalog, table);
    return KEVY_OK;
}

/* The table takes the schema over, and leaves it zeroed. */
static enum kevy_status install(struct kevy_catalog *catalog, struct kevy_schema *schema,
                                struct kevy_error *error)
{
    struct kevy_declared_table *table = calloc(1, sizeof *table);
    struct kevy_path_room room;
    struct kevy_index_spec spec;

    if (table == NULL || !kevy_name_map_add(&catalog->tables.by_name, schema->name, table).data) {
        free(table);
        return KEVY_NO_MEMORY;
    }
    table->schema = *schema;
    table->epoch = ++catalog->last_epoch;
    *schema = (struct kevy_schema){ 0 };
    TAILQ_INSERT_TAIL(&catalog->tables.all, table, link);
    catalog->tables.count++;
    catalog->version++;
    for (size_t i = 0; i < kevy_schema_path_count(&table->schema); i++) {
        KEVY_TRY(kevy_path_compile(&table->schema, kevy_schema_path_at(&table->schema, i), &room,
                                   &spec, error));
        KEVY_TRY(add_index(catalog, table, &spec));
    }
    return KEVY_OK;
}

static enum kevy_status check_path(const struct kevy_catalog *catalog,
                                   const struct kevy_schema *schema,
                                   const struct kevy_access_path *path, struct kevy_error *error)
{
    struct kevy_path_room room;
    struct kevy_index_spec spec;

    KEVY_TRY(kevy_path_compile(schema, path, &room, &spec, error));
    const struct kevy_index *namesake = kevy_catalog_find(catalog, spec.name);

    if (namesake != NULL && !kevy_bytes_equal(namesake->spec.table, schema->name))
        return KEVY_REFUSAL(error, "index already exists: " KEVY_QUOTED, KEVY_QUOTE(spec.name));
    return kevy_catalog_check(catalog, &spec, error);
}

/* Not for a stored table, which a build that knew no JSON paths may have accepted. */
static enum kevy_status check_column_names(const struct kevy_schema *schema,
                                           struct kevy_error *error)
{
    for (size_t i = 0; i < kevy_schema_column_count(schema); i++) {
        struct kevy_word_list name = { &kevy_schema_column_at(schema, i)->name, 1 };

        KEVY_TRY(kevy_check_field_names(name, error));
    }
    return KEVY_OK;
}

/* Whether it fits, once any `old` table has gone. */
static enum kevy_status check_fit(const struct kevy_catalog *catalog,
                                  const struct kevy_schema *schema,
                                  const struct kevy_declared_table *old, struct kevy_error *error)
{
    size_t other_indexes = catalog->index_count - (old != NULL ? old->index_count : 0);

    if (old == NULL && catalog->tables.count == KEVY_MAX_TABLES)
        return KEVY_REFUSAL(error, "the catalog is full: it holds %d tables", KEVY_MAX_TABLES);
    if (other_indexes + kevy_schema_path_count(schema) > KEVY_MAX_INDEXES)
        return KEVY_REFUSAL(error, "the catalog is full: it holds %d indexes", KEVY_MAX_INDEXES);
    for (size_t i = 0; i < kevy_schema_path_count(schema); i++)
        KEVY_TRY(check_path(catalog, schema, kevy_schema_path_at(schema, i), error));
    return KEVY_OK;
}

static enum kevy_status declare(struct kevy_catalog *catalog, struct kevy_words words,
                                enum kevy_if_declared action, struct kevy_schema *schema)
{
    KEVY_TRY(kevy_schema_parse(words, schema));
    struct kevy_declared_table *old = kevy_tables_find(catalog, schema->name);

    if (old != NULL && action == KEVY_THEN_REFUSE)
        return KEVY_REFUSAL(words.error, "table already exists");
    if (old != NULL && action == KEVY_THEN_COMPARE) {
        KEVY_TRY(kevy_tables_compare(old, schema, words.error));
        return KEVY_NOT_FOUND;
    }
    if (catalog->is_serving)
        KEVY_TRY(check_column_names(schema, words.error));
    KEVY_TRY(check_fit(catalog, schema, old, words.error));
    if (old != NULL)
        KEVY_TRY(kevy_tables_drop(catalog, old));
    KEVY_TRY(store(catalog, KEVY_TABLE_SUBJECT, words));
    return install(catalog, schema, words.error);
}

enum kevy_status kevy_tables_declare(struct kevy_catalog *catalog, struct kevy_words words,
                                     enum kevy_if_declared action)
{
    struct kevy_schema schema;
    enum kevy_status status = declare(catalog, words, action, &schema);

    kevy_schema_free(&schema);
    return status;
}

enum kevy_status kevy_tables_restore(struct kevy_catalog *catalog, struct kevy_words words)
{
    return kevy_tables_declare(catalog, words, KEVY_THEN_REFUSE);
}

bool kevy_tables_may_adopt(const struct kevy_catalog *catalog,
                           const struct kevy_declared_table *table)
{
    size_t auto_count = table->index_count - kevy_schema_path_count(&table->schema);

    return auto_count < (uint64_t)table->schema.auto_budget &&
           table->index_count < KEVY_MAX_TABLE_PATHS && catalog->index_count < KEVY_MAX_INDEXES;
}

enum kevy_status kevy_tables_adopt(struct kevy_catalog *catalog, struct kevy_words words)
{
    struct kevy_words clause = { words.next + 2, words.end, words.error };
    struct kevy_declared_table *table;
    struct kevy_access_path path;
    struct kevy_path_room room;
    struct kevy_index_spec spec;

    KEVY_TRY(kevy_tables_expect(catalog, words.next[1], &table, words.error));
    KEVY_TRY(kevy_path_parse(&table->schema, &clause, &path));
    KEVY_TRY(kevy_path_compile(&table->schema, &path, &room, &spec, words.error));
    if (!kevy_tables_may_adopt(catalog, table) || kevy_catalog_find(catalog, spec.name) != NULL)
        return KEVY_REFUSAL(words.error, "there is no room for " KEVY_QUOTED,
                            KEVY_QUOTE(spec.name));
    spec.is_auto = true;
    KEVY_TRY(store(catalog, KEVY_AUTO_SUBJECT, words));
    return add_index(catalog, table, &spec);
}

enum kevy_status kevy_tables_drop_index(struct kevy_index *index, struct kevy_error *error)
{
    struct kevy_declared_table *table = kevy_tables_find(index->catalog, index->spec.table);
    size_t kept_count = 0;

    if (!index->spec.is_auto)
        return KEVY_REFUSAL(error,
                            "the index " KEVY_QUOTED " belongs to the table " KEVY_QUOTED
                            "; use TABLE.REPLACE without it, or TABLE.DROP",
                            KEVY_QUOTE(index->spec.name), KEVY_QUOTE(index->spec.table));
    for (size_t i = 0; i < table->index_count; i++) {
        if (table->indexes[i] != index)
            table->indexes[kept_count++] = table->indexes[i];
    }
    table->index_count = kept_count;
    return remove_index(index);
}

static size_t pick_indexes(const struct kevy_declared_table *table, bool is_path,
                           struct kevy_index **indexes_out)
{
    size_t count = 0;

    for (size_t i = 0; i < table->index_count; i++) {
        if (table->indexes[i]->spec.is_path == is_path)
            indexes_out[count++] = table->indexes[i];
    }
    return count;
}

size_t kevy_tables_sort_indexes(const struct kevy_declared_table *table,
                                struct kevy_index **indexes_out)
{
    size_t plain_count = pick_indexes(table, false, indexes_out);

    pick_indexes(table, true, indexes_out + plain_count);
    return plain_count;
}
