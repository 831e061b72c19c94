/* The structure of a TOML text: tables, arrays, and which keys may be defined where. */
#include "config/toml.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "config/toml_lexer.h"

/* One allocation, which starts with the root. */
struct document {
    struct kevy_toml values[KEVY_MAX_TOML_VALUES];
    char strings[];
};

struct parser {
    struct kevy_lexer lexer;
    const char *text;
    struct document *document;
    size_t value_count;
    unsigned depth;
};

static bool parse_value(struct parser *parser, struct kevy_toml *value);

static size_t offset_of(const struct parser *parser)
{
    return (size_t)(parser->lexer.rest.data - parser->text);
}

static bool expect(struct parser *parser, const char *token, const char *fault)
{
    return kevy_lex_take(&parser->lexer, token) || kevy_lex_fail(&parser->lexer, fault);
}

static struct kevy_toml *refuse(struct parser *parser, const char *fault)
{
    kevy_lex_fail(&parser->lexer, fault);
    return NULL;
}

struct kevy_toml *kevy_toml_find(const struct kevy_toml *table, struct kevy_bytes key)
{
    struct kevy_toml *child = table->first;

    while (child != NULL && !kevy_bytes_equal(child->key, key))
        child = child->next;
    return child;
}

/* The child starts as an implied table. */
static struct kevy_toml *add_child(struct parser *parser, struct kevy_toml *parent,
                                   struct kevy_bytes key)
{
    struct kevy_toml **link = &parent->first;

    if (parser->value_count == KEVY_MAX_TOML_VALUES)
        return refuse(parser, "the file holds too many values");
    while (*link != NULL)
        link = &(*link)->next;
    *link = &parser->document->values[parser->value_count++];
    **link = (struct kevy_toml){ .key = key, .line = parser->lexer.line };
    return *link;
}

/* Finds or adds a table on behalf of `origin`. A header may pass through any table but an inline
 * one; a table is defined once, by its header or by any number of dotted keys. */
static struct kevy_toml *enter_table(struct parser *parser, struct kevy_toml *parent,
                                     struct kevy_bytes key, enum kevy_toml_origin origin)
{
    struct kevy_toml *table = kevy_toml_find(parent, key);

    if (table == NULL)
        table = add_child(parser, parent, key);
    if (table == NULL)
        return NULL;
    if (table->type != KEVY_TOML_TABLE || table->origin == KEVY_TOML_INLINE)
        return refuse(parser, "this key already has a value");
    if (table->origin == KEVY_TOML_IMPLIED)
        table->origin = origin;
    else if (origin == KEVY_TOML_HEADER || (origin == KEVY_TOML_DOTTED && table->origin != origin))
        return refuse(parser, "this section is already defined");
    return table;
}

/* Reads a dotted key, and returns the table that its last part belongs in. */
static struct kevy_toml *parse_path(struct parser *parser, struct kevy_toml *table,
                                    enum kevy_toml_origin origin, struct kevy_bytes *last_out)
{
    while (table != NULL && kevy_lex_key(&parser->lexer, last_out)) {
        if (!kevy_lex_take(&parser->lexer, "."))
            return table;
        table = enter_table(parser, table, *last_out, origin);
    }
    return NULL;
}

static bool parse_pair(struct parser *parser, struct kevy_toml *section)
{
    struct kevy_bytes key;
    struct kevy_toml *table = parse_path(parser, section, KEVY_TOML_DOTTED, &key);

    if (table == NULL || !expect(parser, "=", "expected = after the key"))
        return false;
    if (kevy_toml_find(table, key) != NULL)
        return kevy_lex_fail(&parser->lexer, "this key already has a value");
    kevy_lex_blanks(&parser->lexer);
    return parse_value(parser, add_child(parser, table, key));
}

static bool parse_array(struct parser *parser, struct kevy_toml *array)
{
    array->type = KEVY_TOML_ARRAY;
    do {
        kevy_lex_gap(&parser->lexer);
        if (kevy_lex_take(&parser->lexer, "]"))
            return true;
        if (!parse_value(parser, add_child(parser, array, KEVY_BYTES(""))))
            return false;
        kevy_lex_gap(&parser->lexer);
    } while (kevy_lex_take(&parser->lexer, ","));
    return expect(parser, "]", "expected , or ] in the array");
}

static bool parse_inline_table(struct parser *parser, struct kevy_toml *table)
{
    table->origin = KEVY_TOML_INLINE;
    kevy_lex_blanks(&parser->lexer);
    if (kevy_lex_take(&parser->lexer, "}"))
        return true;
    do {
        if (!parse_pair(parser, table))
            return false;
        kevy_lex_blanks(&parser->lexer);
    } while (kevy_lex_take(&parser->lexer, ","));
    return expect(parser, "}", "expected , or } on the line of the inline table");
}

/* `value` is NULL when there was no room for it. */
static bool parse_value(struct parser *parser, struct kevy_toml *value)
{
    bool parsed;

    if (value == NULL)
        return false;
    if (parser->depth == KEVY_MAX_TOML_DEPTH)
        return kevy_lex_fail(&parser->lexer, "values are nested too deeply");
    parser->depth++;
    value->start = offset_of(parser);
    if (kevy_lex_take(&parser->lexer, "["))
        parsed = parse_array(parser, value);
    else if (kevy_lex_take(&parser->lexer, "{"))
        parsed = parse_inline_table(parser, value);
    else
        parsed = kevy_lex_scalar(&parser->lexer, value);
    value->end = offset_of(parser);
    parser->depth--;
    return parsed;
}

static struct kevy_toml *parse_header(struct parser *parser)
{
    struct kevy_bytes key;

    if (kevy_lex_take(&parser->lexer, "["))
        return refuse(parser, "a section's name goes in single brackets");

    struct kevy_toml *parent =
        parse_path(parser, parser->document->values, KEVY_TOML_IMPLIED, &key);

    if (parent == NULL || !expect(parser, "]", "expected ] after the section's name"))
        return NULL;
    struct kevy_toml *section = enter_table(parser, parent, key, KEVY_TOML_HEADER);

    if (section != NULL)
        section->end = offset_of(parser);
    return section;
}

static bool parse_lines(struct parser *parser)
{
    struct kevy_lexer *lexer = &parser->lexer;
    struct kevy_toml *section = parser->document->values;

    for (kevy_lex_gap(lexer); lexer->rest.len > 0; kevy_lex_gap(lexer)) {
        if (kevy_lex_take(lexer, "["))
            section = parse_header(parser);
        else if (!parse_pair(parser, section))
            return false;
        if (section == NULL)
            return false;
        if (!kevy_lex_line_end(lexer))
            return kevy_lex_fail(lexer, "expected the end of the line or a # comment");
    }
    return true;
}

enum kevy_status kevy_toml_parse(const char *name, struct kevy_bytes text,
                                 struct kevy_toml **root_out, struct kevy_error *error)
{
    struct parser parser = { .lexer = { .rest = text, .line = 1 },
                             .text = text.data,
                             .value_count = 1 };

    if (text.len > KEVY_MAX_TOML_BYTES)
        return kevy_error_set(error, KEVY_TOO_BIG, "%s: the file is larger than %zu MiB", name,
                              KEVY_MAX_TOML_BYTES >> 20);
    parser.document = calloc(1, sizeof *parser.document + text.len);
    if (parser.document == NULL)
        return kevy_error_no_memory(error);
    parser.lexer.strings = parser.document->strings;
    kevy_lex_take(&parser.lexer, KEVY_BYTE_ORDER_MARK);
    if (!kevy_lex_check_text(&parser.lexer) || !parse_lines(&parser)) {
        if (kevy_lex_take(&parser.lexer, "\xc2\xa0")) /* looks right, so no other fault helps */
            parser.lexer.fault = "a no-break space stands here; type a plain one";
        free(parser.document);
        return kevy_error_set(error, KEVY_SYNTAX, "%s:%u: %s", name, parser.lexer.line,
                              parser.lexer.fault);
    }
    *root_out = parser.document->values;
    return KEVY_OK;
}

void kevy_toml_free(struct kevy_toml *root)
{
    free(root);
}
