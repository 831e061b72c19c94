/* What a declaration means: its names must be those of columns, and its paths become indexes. */
#include <stdlib.h>

#include "base/ordering.h"
#include "indexes/tables/schema.h"

const struct kevy_column *kevy_schema_column(const struct kevy_schema *schema,
                                             struct kevy_bytes name)
{
    return bsearch(&(struct kevy_column){ .name = name }, schema->sorted.data,
                   kevy_schema_column_count(schema), sizeof(struct kevy_column), kevy_bytes_order);
}

const struct kevy_access_path *kevy_schema_path(const struct kevy_schema *schema,
                                                struct kevy_bytes name)
{
    for (size_t i = 0; i < kevy_schema_path_count(schema); i++) {
        if (kevy_bytes_equal(kevy_schema_path_at(schema, i)->name, name))
            return kevy_schema_path_at(schema, i);
    }
    return NULL;
}

static enum kevy_status find_column(const struct kevy_schema *schema, const char *clause,
                                    struct kevy_bytes name, struct kevy_column *column_out,
                                    struct kevy_error *error)
{
    const struct kevy_column *column = kevy_schema_column(schema, name);

    if (column == NULL)
        return KEVY_REFUSAL(error, "%s names " KEVY_QUOTED ", which is not a declared COLUMN",
                            clause, KEVY_QUOTE(name));
    *column_out = *column;
    return KEVY_OK;
}

/* Appends it to a list of `*count` columns. */
static enum kevy_status list_column(const struct kevy_schema *schema, const char *clause,
                                    struct kevy_bytes name, struct kevy_column *list, size_t *count,
                                    struct kevy_error *error)
{
    for (size_t i = 0; i < *count; i++) {
        if (kevy_bytes_equal(list[i].name, name))
            return KEVY_REFUSAL(error, "%s names " KEVY_QUOTED " twice", clause, KEVY_QUOTE(name));
    }
    return find_column(schema, clause, name, &list[(*count)++], error);
}

static enum kevy_status compile_columns(const struct kevy_schema *schema,
                                        const struct kevy_access_path *path,
                                        struct kevy_index_spec *spec, struct kevy_error *error)
{
    for (size_t i = 0; i < path->key_count; i++) {
        KEVY_TRY(list_column(schema, path->is_orderpath ? "ORDERPATH" : "INDEX", path->keys[i].name,
                             spec->columns, &spec->key_count, error));
        spec->columns[i].is_descending = path->keys[i].is_descending;
        spec->columns[i].weight = 1;
    }
    for (size_t i = 0; i < path->values.count; i++)
        KEVY_TRY(list_column(schema, "VALUES", path->values.words[i],
                             spec->columns + spec->key_count, &spec->stored_count, error));
    return KEVY_OK;
}

static enum kevy_status compile_name(const struct kevy_schema *schema,
                                     const struct kevy_access_path *path, char *room,
                                     struct kevy_bytes *name_out, struct kevy_error *error)
{
    *name_out = (struct kevy_bytes){ room, schema->name.len + 1 + path->name.len };
    if (name_out->len > KEVY_MAX_NAME_BYTES)
        return KEVY_REFUSAL(error, "with its table's, the name " KEVY_QUOTED " has over %d bytes",
                            KEVY_QUOTE(path->name), KEVY_MAX_NAME_BYTES);
    room = kevy_bytes_copy(room, schema->name);
    *room++ = '.';
    kevy_bytes_copy(room, path->name);
    return KEVY_OK;
}

/* The last entry of such a path has the greatest value of the window's column. */
static bool follows_window(const struct kevy_schema *schema, const struct kevy_access_path *path)
{
    return schema->window.span != 0 && !path->keys[0].is_descending &&
           kevy_bytes_equal(path->keys[0].name, schema->window_column);
}

enum kevy_status kevy_path_compile(const struct kevy_schema *schema,
                                   const struct kevy_access_path *path, struct kevy_path_room *room,
                                   struct kevy_index_spec *spec_out, struct kevy_error *error)
{
    *spec_out = (struct kevy_index_spec){
        .prefix = schema->prefix,
        .kind = path->kind,
        .columns = room->columns,
        .is_global = path->is_global,
        .splits = path->splits,
        .table = schema->name,
        .is_path = path->is_orderpath,
    };
    if (follows_window(schema, path))
        spec_out->window = schema->window;
    KEVY_TRY(compile_name(schema, path, room->name, &spec_out->name, error));
    return compile_columns(schema, path, spec_out, error);
}

static enum kevy_status sort_columns(struct kevy_schema *schema, struct kevy_error *error)
{
    size_t count = kevy_schema_column_count(schema);

    if (count == 0)
        return KEVY_REFUSAL(error, "a table needs one COLUMN or more");
    kevy_buffer_append(&schema->sorted, kevy_buffer_bytes(&schema->columns));
    struct kevy_column *sorted = KEVY_ITEMS(&schema->sorted, struct kevy_column);

    if (schema->sorted.failed)
        return KEVY_NO_MEMORY;
    qsort(sorted, count, sizeof *sorted, kevy_bytes_order);
    for (size_t i = 1; i < count; i++) {
        if (kevy_bytes_equal(sorted[i - 1].name, sorted[i].name))
            return KEVY_REFUSAL(error, "the column " KEVY_QUOTED " is declared twice",
                                KEVY_QUOTE(sorted[i].name));
    }
    return KEVY_OK;
}

static enum kevy_status check_window(const struct kevy_schema *schema, struct kevy_error *error)
{
    struct kevy_column column;
    bool has_path = false;

    KEVY_TRY(find_column(schema, "WINDOW", schema->window_column, &column, error));
    if (column.type != KEVY_I64)
        return KEVY_REFUSAL(error, "WINDOW needs an i64 column, and " KEVY_QUOTED " is %s",
                            KEVY_QUOTE(column.name), kevy_scalar_type_name(column.type));
    for (size_t i = 0; i < kevy_schema_path_count(schema); i++) {
        if (kevy_schema_path_at(schema, i)->is_global)
            return KEVY_REFUSAL(error, "GLOBAL does not go with WINDOW");
        has_path |= follows_window(schema, kevy_schema_path_at(schema, i));
    }
    if (!has_path)
        return KEVY_REFUSAL(error,
                            "WINDOW needs an access path on " KEVY_QUOTED
                            ": an INDEX, or an ORDERPATH that starts with it ascending",
                            KEVY_QUOTE(column.name));
    return KEVY_OK;
}

enum kevy_status kevy_schema_check(struct kevy_schema *schema, struct kevy_error *error)
{
    struct kevy_path_room room;
    struct kevy_index_spec spec;
    struct kevy_column pk;

    KEVY_TRY(sort_columns(schema, error));
    KEVY_TRY(find_column(schema, "PK", schema->pk, &pk, error));
    for (size_t i = 0; i < kevy_schema_path_count(schema); i++)
        KEVY_TRY(kevy_path_compile(schema, kevy_schema_path_at(schema, i), &room, &spec, error));
    return schema->window.span != 0 ? check_window(schema, error) : KEVY_OK;
}
