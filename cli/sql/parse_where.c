/* Operands and conditions. Dumps put parentheses around both, so one grammar reads them, and a
 * condition goes into the select as soon as it is read: there is only AND to join them. */
#include "base/limits.h"
#include "cli/sql/parser.h"

#define KEEP_IT "keep the answer in a column as the row is written, and index that (cookbook §21)"

struct reader {
    struct sql_parser *parser;
    struct sql_select *select;
    size_t depth;
    bool takes_conditions;
};

static const struct {
    const char *symbols;
    enum sql_operator test;
    enum sql_operator mirrored;
} operators[] = {
    { "=|==", SQL_EQUAL, SQL_EQUAL },    { "<", SQL_LESS, SQL_MORE },
    { "<=", SQL_AT_MOST, SQL_AT_LEAST }, { ">", SQL_MORE, SQL_LESS },
    { ">=", SQL_AT_LEAST, SQL_AT_MOST },
};

static const struct {
    const char *words;
    const char *message;
} refused[] = {
    { "<>|!=", "<> is not compilable — make a view of each side, with < and >" },
    { "IN", "IN is not compilable — run a query card with = $1 for each value" },
    { "LIKE|ILIKE|GLOB|REGEXP|RLIKE|SIMILAR|~|MATCH",
      "LIKE and other patterns are not compilable — search a text index (cookbook §18)" },
    { "IS NULL|UNKNOWN", "IS NULL is not compilable — a row without the field is in no index; "
                         "keep a flag column (cookbook §7)" },
    { "IS|NOT", "a negation is not compilable — " KEEP_IT },
};

static struct sql_operand parse_conjunction(struct reader *reader);

static void add_cast(struct sql_parser *parser, struct sql_operand *operand)
{
    /* Without a size, these still cut or round: char is char(1), and MySQL's decimal is whole. */
    bool is_lossy =
        !sql_sees(parser, "CHAR|CHARACTER VARYING") &&
        sql_sees(parser, parser->schema->dialect == SQL_MYSQL ? "DECIMAL|DEC|UNSIGNED"
                                                              : "CHAR|CHARACTER|NCHAR|NAME");
    struct sql_type type = sql_parse_type(parser);

    if (is_lossy)
        sql_fail_at(parser, operand->position,
                    "the cast to %s is not compilable — it may change the value", type.name);
    if (operand->casts.count == KEVY_MAX_SQL_DEPTH || operand->kind == SQL_CONDITION)
        sql_fail(parser, "this cast is not compilable");
    sql_append(parser->pool, &operand->casts, sql_clone(parser->pool, &type, sizeof type));
}

/* MySQL's dumps write -5 as -(5). */
static void take_number(struct sql_parser *parser, struct sql_operand *operand)
{
    const char *sign = sql_sees(parser, "-") ? "-" : "";
    bool is_enclosed = sql_accept(parser, "-|+") && sql_accept(parser, "(");

    if (parser->token.kind != SQL_NUMBER)
        sql_fail_expecting(parser, "a column, a constant or a parameter");
    operand->kind = SQL_NUMBER_CONSTANT;
    operand->text =
        sql_format(parser->pool, "%s%s", sign, sql_text(parser->pool, parser->token.text));
    sql_advance(parser);
    if (is_enclosed && !sql_accept(parser, ")"))
        sql_fail(parser, "an expression is not compilable — " KEEP_IT);
}

static void take_string(struct sql_parser *parser, struct sql_operand *operand)
{
    operand->kind = SQL_STRING_CONSTANT;
    operand->text = sql_unquote(parser->pool, &parser->token);
    if (operand->text == NULL)
        sql_fail(parser, "this string's escapes are not compilable — write its characters");
    sql_advance(parser);
}

static void take_constant(struct sql_parser *parser, struct sql_operand *operand)
{
    if (parser->token.kind == SQL_STRING)
        take_string(parser, operand);
    else
        take_number(parser, operand);
}

static void take_slot(struct reader *reader, struct sql_operand *operand)
{
    struct sql_parser *parser = reader->parser;
    struct kevy_bytes digits = kevy_bytes_after(parser->token.text, 1);
    size_t number = digits.len == 0 ? ++reader->select->question_marks : 0;

    for (size_t i = 0; i < digits.len && number <= KEVY_MAX_SQL_PARAMETERS; i++)
        number = 10 * number + (size_t)(digits.data[i] - '0');
    if (number == 0 || number > KEVY_MAX_SQL_PARAMETERS)
        sql_fail(parser, "parameters go from $1 to $%d", KEVY_MAX_SQL_PARAMETERS);
    operand->kind = SQL_SLOT;
    operand->text = sql_format(parser->pool, "$%zu", number);
    sql_advance(parser);
}

/* There is one table, so whatever qualifies a column can only be that. */
static void take_column(struct sql_parser *parser, struct sql_operand *operand)
{
    bool is_aggregate = sql_sees(parser, "count|sum|min|max|avg");

    do {
        operand->is_qualified = operand->text != NULL;
        operand->kind = sql_accept(parser, "*") ? SQL_ALL_COLUMNS : SQL_COLUMN_NAME;
        operand->text = operand->kind == SQL_COLUMN_NAME ? sql_take_name(parser) : "*";
    } while (sql_accept(parser, "."));
    if (sql_sees(parser, "("))
        sql_fail_at(parser, operand->position, "%s() is not compilable — %s", operand->text,
                    is_aggregate ? "use IDX.COUNT, or an index of KIND agg (cookbook §20)"
                                 : KEEP_IT);
}

/* Such as DATE '2024-02-29'. */
static void take_typed_constant(struct sql_parser *parser, struct sql_operand *operand)
{
    add_cast(parser, operand);
    take_constant(parser, operand);
}

/* With ANSI_QUOTES, MySQL's dumps write "table"."column", which no string can be. */
static bool at_column(const struct sql_parser *parser, const struct sql_token *second)
{
    if (parser->token.kind == SQL_STRING)
        return sql_token_is(second, ".");
    return sql_at_name(parser) && !sql_sees(parser, "FROM|WHERE|AND|ORDER");
}

/* These are never columns, even in a table that has one of the name. */
static bool at_computed_word(const struct sql_parser *parser, const struct sql_token *second)
{
    return sql_sees(parser, "CASE|INTERVAL|CURRENT_DATE|CURRENT_TIME|CURRENT_TIMESTAMP|LOCALTIME|"
                            "LOCALTIMESTAMP|CURRENT_USER") ||
           (sql_is_like_postgresql(parser->schema->dialect) && !sql_token_is(second, ".") &&
            sql_sees(parser, "USER|SESSION_USER|CURRENT_ROLE|CURRENT_SCHEMA|CURRENT_CATALOG"));
}

static struct sql_operand parse_atom(struct reader *reader)
{
    struct sql_parser *parser = reader->parser;
    struct sql_operand operand = { .position = parser->token.position };
    struct sql_token second = sql_second_token(parser);

    if (sql_sees(parser, "NULL")) {
        sql_fail(parser, "NULL is not compilable — a row without the field is in no index");
    } else if (at_computed_word(parser, &second)) {
        sql_fail(parser, "an expression is not compilable — pass its value as a parameter");
    } else if (sql_sees(parser, "TRUE|FALSE")) {
        operand.kind = SQL_TRUTH_CONSTANT;
        operand.text = sql_sees(parser, "TRUE") ? "true" : "false";
        sql_advance(parser);
    } else if (sql_sees(parser, "DATE|TIMESTAMP|TIMESTAMPTZ|UUID") && second.kind == SQL_STRING) {
        take_typed_constant(parser, &operand);
    } else if (parser->token.kind == SQL_PARAMETER) {
        take_slot(reader, &operand);
    } else if (sql_sees(parser, "*") || at_column(parser, &second)) {
        take_column(parser, &operand);
    } else {
        take_constant(parser, &operand);
    }
    return operand;
}

static struct sql_operand parse_operand(struct reader *reader)
{
    struct sql_parser *parser = reader->parser;
    bool is_cast = sql_sees(parser, "CAST (");
    struct sql_operand operand;

    if (reader->depth++ > KEVY_MAX_SQL_DEPTH)
        sql_fail(parser, "parentheses may nest at most %d deep", KEVY_MAX_SQL_DEPTH);
    if (sql_accept(parser, "(") || sql_accept(parser, "CAST (")) {
        operand = reader->takes_conditions ? parse_conjunction(reader) : parse_operand(reader);
        if (is_cast && sql_accept(parser, "AS"))
            add_cast(parser, &operand);
        if (!sql_accept(parser, ")"))
            sql_fail(parser, "an expression is not compilable — " KEEP_IT);
    } else {
        operand = parse_atom(reader);
    }
    while (sql_accept(parser, "::"))
        add_cast(parser, &operand);
    reader->depth--;
    return operand;
}

static struct sql_operand record(struct reader *reader, struct sql_comparison comparison)
{
    struct sql_pool *pool = reader->parser->pool;
    enum sql_operand_kind value = comparison.value.kind;

    if (comparison.column.kind != SQL_COLUMN_NAME || value == SQL_COLUMN_NAME ||
        value == SQL_ALL_COLUMNS || value == SQL_CONDITION)
        sql_fail_at(reader->parser, comparison.column.position,
                    "only a comparison of a column with a constant or a parameter is compilable "
                    "— " KEEP_IT);
    sql_append(pool, &reader->select->comparisons, sql_clone(pool, &comparison, sizeof comparison));
    return (struct sql_operand){ SQL_CONDITION, .position = comparison.column.position };
}

static struct sql_operand record_truth(struct reader *reader, struct sql_operand column, bool truth)
{
    struct sql_operand value = { SQL_TRUTH_CONSTANT, truth ? "true" : "false",
                                 .position = column.position };

    return record(reader, (struct sql_comparison){ column, SQL_HOLDS, value });
}

/* Gives the operand itself if nothing is said of it. */
static struct sql_operand parse_predicate(struct reader *reader, struct sql_operand left)
{
    struct sql_parser *parser = reader->parser;

    if (sql_accept(parser, "IS NOT NULL"))
        return record(reader, (struct sql_comparison){ left, .test = SQL_PRESENT });
    if (sql_accept(parser, "IS TRUE"))
        return record_truth(reader, left, true);
    if (sql_accept(parser, "IS FALSE"))
        return record_truth(reader, left, false);
    if (sql_accept(parser, "BETWEEN")) {
        record(reader, (struct sql_comparison){ left, SQL_AT_LEAST, parse_operand(reader) });
        sql_expect(parser, "AND");
        return record(reader, (struct sql_comparison){ left, SQL_AT_MOST, parse_operand(reader) });
    }
    for (size_t i = 0; i < KEVY_COUNT_OF(refused); i++) {
        if (sql_sees(parser, refused[i].words))
            sql_fail(parser, "%s", refused[i].message);
    }
    return left;
}

/* Only that of a boolean column. */
static struct sql_operand parse_negation(struct reader *reader)
{
    struct sql_parser *parser = reader->parser;
    struct sql_position position = parser->token.position;

    sql_advance(parser);
    struct sql_operand negated = parse_operand(reader);

    if (negated.kind != SQL_COLUMN_NAME || sql_sees(parser, "=|<|>|<=|>=|IS|BETWEEN"))
        sql_fail_at(parser, position, "NOT is not compilable — " KEEP_IT);
    return record_truth(reader, negated, false);
}

static struct sql_operand parse_comparison(struct reader *reader)
{
    if (sql_sees(reader->parser, "NOT"))
        return parse_negation(reader);
    struct sql_operand left = parse_operand(reader);

    for (size_t i = 0; i < KEVY_COUNT_OF(operators); i++) {
        if (!sql_accept(reader->parser, operators[i].symbols))
            continue;
        struct sql_operand right = parse_operand(reader);

        if (left.kind != SQL_COLUMN_NAME && right.kind == SQL_COLUMN_NAME)
            return record(reader, (struct sql_comparison){ right, operators[i].mirrored, left });
        return record(reader, (struct sql_comparison){ left, operators[i].test, right });
    }
    return parse_predicate(reader, left);
}

static struct sql_operand as_condition(struct reader *reader, struct sql_operand operand)
{
    return operand.kind == SQL_CONDITION ? operand : record_truth(reader, operand, true);
}

static struct sql_operand parse_conjunction(struct reader *reader)
{
    struct sql_operand operand = parse_comparison(reader);

    while (sql_accept(reader->parser, "AND")) {
        as_condition(reader, operand);
        operand = as_condition(reader, parse_comparison(reader));
    }
    return operand;
}

struct sql_operand sql_parse_operand(struct sql_parser *parser, struct sql_select *select)
{
    return parse_operand(&(struct reader){ .parser = parser, .select = select });
}

void sql_parse_where(struct sql_parser *parser, struct sql_select *select)
{
    struct reader reader = { parser, select, .takes_conditions = true };

    as_condition(&reader, parse_conjunction(&reader));
}
