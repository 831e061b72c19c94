/* The grammar of a table's declaration. */
#include "indexes/tables/schema.h"

static const char *const keywords[] = { "COLUMN",      "INDEX",  "ORDERPATH", "WINDOW",
                                        "AUTODECLARE", "VALUES", "GLOBAL",    "SPLIT" };

static const char *keyword_of(struct kevy_bytes word)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(keywords); i++) {
        if (kevy_bytes_is(word, keywords[i]))
            return keywords[i];
    }
    return NULL;
}

bool kevy_is_table_keyword(struct kevy_bytes word)
{
    return keyword_of(word) != NULL;
}

bool kevy_ends_values(const struct kevy_schema *schema, struct kevy_bytes word)
{
    const char *keyword = keyword_of(word);

    if (keyword == NULL || kevy_bytes_equal(word, kevy_bytes_of(keyword)))
        return keyword != NULL;
    for (size_t i = 0; i < kevy_schema_column_count(schema); i++) {
        if (kevy_bytes_equal(kevy_schema_column_at(schema, i)->name, word))
            return false;
    }
    return true;
}

static enum kevy_status parse_values(const struct kevy_schema *schema, struct kevy_words *words,
                                     struct kevy_word_list *values_out)
{
    *values_out = (struct kevy_word_list){ words->next, 0 };
    for (; words->next < words->end && !kevy_ends_values(schema, *words->next); words->next++) {
        if (++values_out->count > KEVY_MAX_COLUMNS)
            return KEVY_REFUSAL(words->error, "VALUES takes at most %d columns", KEVY_MAX_COLUMNS);
    }
    if (values_out->count == 0)
        return KEVY_REFUSAL(words->error, "VALUES takes one column or more");
    return KEVY_OK;
}

static enum kevy_status parse_global(struct kevy_words *words, struct kevy_access_path *path)
{
    path->is_global = true;
    if (!kevy_words_accept(words, "SPLIT"))
        return KEVY_OK;
    KEVY_TRY(kevy_words_expect(words, "AT"));
    return kevy_words_list(words, kevy_is_table_keyword, &path->splits);
}

static enum kevy_status parse_options(const struct kevy_schema *schema, struct kevy_words *words,
                                      struct kevy_access_path *path)
{
    for (;;) {
        if (path->values.count == 0 && kevy_words_accept(words, "VALUES"))
            KEVY_TRY(parse_values(schema, words, &path->values));
        else if (!path->is_global && kevy_words_accept(words, "GLOBAL"))
            KEVY_TRY(parse_global(words, path));
        else if (kevy_words_accept(words, "SPLIT"))
            return KEVY_REFUSAL(words->error, "SPLIT AT must follow GLOBAL");
        else
            return KEVY_OK;
    }
}

static enum kevy_status parse_index(struct kevy_words *words, struct kevy_access_path *path)
{
    path->keys[path->key_count++].name = path->name;
    if (kevy_words_accept(words, kevy_kind_name(KEVY_UNIQUE)))
        path->kind = KEVY_UNIQUE;
    else if (!kevy_words_accept(words, kevy_kind_name(KEVY_RANGE)))
        return KEVY_REFUSAL(words->error, "range or unique must follow INDEX " KEVY_QUOTED,
                            KEVY_QUOTE(path->name));
    return KEVY_OK;
}

static enum kevy_status parse_orderpath(struct kevy_words *words, struct kevy_access_path *path)
{
    KEVY_TRY(kevy_words_expect(words, "ON"));
    do {
        if (path->key_count == KEVY_MAX_PATH_COLUMNS)
            return KEVY_REFUSAL(words->error, "the ORDERPATH " KEVY_QUOTED " has over %d columns",
                                KEVY_QUOTE(path->name), KEVY_MAX_PATH_COLUMNS);
        struct kevy_column *key = &path->keys[path->key_count++];

        KEVY_TRY(kevy_words_take(words, &key->name));
        key->is_descending = kevy_words_accept(words, "DESC");
    } while (kevy_words_accept(words, "THEN"));
    return KEVY_OK;
}

enum kevy_status kevy_path_parse(const struct kevy_schema *schema, struct kevy_words *words,
                                 struct kevy_access_path *path_out)
{
    *path_out = (struct kevy_access_path){ .kind = KEVY_RANGE,
                                           .is_orderpath = kevy_words_accept(words, "ORDERPATH") };
    if (!path_out->is_orderpath && !kevy_words_accept(words, "INDEX"))
        return kevy_words_unexpected(words);
    KEVY_TRY(kevy_words_name(words, &path_out->name));
    KEVY_TRY(path_out->is_orderpath ? parse_orderpath(words, path_out)
                                    : parse_index(words, path_out));
    return parse_options(schema, words, path_out);
}

static enum kevy_status add_path(struct kevy_schema *schema, struct kevy_words *words)
{
    size_t place = kevy_schema_path_count(schema);
    struct kevy_access_path path;

    KEVY_TRY(kevy_path_parse(schema, words, &path));
    if (place == KEVY_MAX_TABLE_PATHS)
        return KEVY_REFUSAL(words->error, "a table has at most %d indexes and ORDERPATHs",
                            KEVY_MAX_TABLE_PATHS);
    if (kevy_schema_path(schema, path.name) != NULL)
        return KEVY_REFUSAL(words->error, "two indexes or ORDERPATHs have the name " KEVY_QUOTED,
                            KEVY_QUOTE(path.name));
    if (kevy_buffer_extend(&schema->paths, sizeof path) == NULL)
        return KEVY_NO_MEMORY;
    struct kevy_access_path *paths = KEVY_ITEMS(&schema->paths, struct kevy_access_path);

    for (; !path.is_orderpath && place > 0 && paths[place - 1].is_orderpath; place--)
        paths[place] = paths[place - 1];
    paths[place] = path;
    return KEVY_OK;
}

static enum kevy_status add_column(struct kevy_schema *schema, struct kevy_words *words)
{
    struct kevy_column column = { 0 };
    struct kevy_bytes type;

    KEVY_TRY(kevy_words_name(words, &column.name));
    KEVY_TRY(kevy_words_take(words, &type));
    if (!kevy_scalar_type_of(type, &column.type))
        return KEVY_REFUSAL(words->error,
                            "the column " KEVY_QUOTED " must be i64, f64 or str, not " KEVY_QUOTED,
                            KEVY_QUOTE(column.name), KEVY_QUOTE(type));
    if (kevy_schema_column_count(schema) == KEVY_MAX_TABLE_COLUMNS)
        return KEVY_REFUSAL(words->error, "a table has at most %d columns", KEVY_MAX_TABLE_COLUMNS);
    kevy_buffer_put(&schema->columns, &column, sizeof column);
    return schema->columns.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status parse_window(struct kevy_schema *schema, struct kevy_words *words)
{
    if (schema->window.span != 0)
        return KEVY_REFUSAL(words->error, "WINDOW is given twice");
    KEVY_TRY(kevy_words_take(words, &schema->window_column));
    KEVY_TRY(kevy_words_expect(words, "SPAN"));
    KEVY_TRY(kevy_words_integer(words, 1, INT64_MAX, &schema->window.span));
    KEVY_TRY(kevy_words_expect(words, "BUCKET"));
    return kevy_words_integer(words, 1, schema->window.span, &schema->window.bucket);
}

static enum kevy_status parse_clause(struct kevy_schema *schema, struct kevy_words *words)
{
    if (kevy_words_accept(words, "COLUMN"))
        return add_column(schema, words);
    if (kevy_words_accept(words, "WINDOW"))
        return parse_window(schema, words);
    if (!kevy_words_accept(words, "AUTODECLARE"))
        return add_path(schema, words);
    if (schema->auto_budget != 0)
        return KEVY_REFUSAL(words->error, "AUTODECLARE is given twice");
    return kevy_words_integer(words, 1, INT64_MAX, &schema->auto_budget);
}

/* Makes the words the schema's own, with the one in front of them, which a refusal may name. */
static enum kevy_status own_words(struct kevy_schema *schema, struct kevy_words *words)
{
    size_t count = 1 + kevy_words_left(words);
    struct kevy_bytes *copies = kevy_buffer_extend(&schema->words, count * sizeof *copies);

    if (copies == NULL)
        return KEVY_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (!kevy_arena_copy(&schema->strings, (words->next - 1)[i], &copies[i]))
            return KEVY_NO_MEMORY;
    }
    words->next = copies + 1;
    words->end = copies + count;
    return KEVY_OK;
}

enum kevy_status kevy_schema_parse(struct kevy_words words, struct kevy_schema *schema_out)
{
    *schema_out = (struct kevy_schema){ 0 };
    KEVY_TRY(own_words(schema_out, &words));
    KEVY_TRY(kevy_words_name(&words, &schema_out->name));
    KEVY_TRY(kevy_words_expect(&words, "PREFIX"));
    KEVY_TRY(kevy_words_name(&words, &schema_out->prefix));
    KEVY_TRY(kevy_words_expect(&words, "PK"));
    KEVY_TRY(kevy_words_take(&words, &schema_out->pk));
    while (kevy_words_left(&words) > 0)
        KEVY_TRY(parse_clause(schema_out, &words));
    return kevy_schema_check(schema_out, words.error);
}

void kevy_schema_free(struct kevy_schema *schema)
{
    kevy_buffer_free(&schema->columns);
    kevy_buffer_free(&schema->sorted);
    kevy_buffer_free(&schema->paths);
    kevy_buffer_free(&schema->words);
    kevy_arena_free(&schema->strings);
}
