/* A view's SELECT as it was written, in the only form that kevy can serve: columns of one table,
 * comparisons joined by AND, an order and a limit. */
#ifndef CLI_SQL_SELECT_H
#define CLI_SQL_SELECT_H
#include "cli/sql/lexer.h"
#include "cli/sql/types.h"

enum sql_operand_kind {
    SQL_ABSENT,
    SQL_COLUMN_NAME,
    SQL_ALL_COLUMNS,
    SQL_NUMBER_CONSTANT,
    SQL_STRING_CONSTANT,
    SQL_TRUTH_CONSTANT, /* the text is "true" or "false" */
    SQL_SLOT,           /* the text is "$1" or the like */
    SQL_CONDITION,      /* one that the select has already */
};

struct sql_operand {
    enum sql_operand_kind kind;
    const char *text;
    struct sql_position position;
    struct sql_list casts; /* types, the innermost first */
    bool is_qualified;
    struct sql_column *meaning; /* of a column's name, or NULL; see view_source.c */
};

enum sql_operator {
    SQL_EQUAL,
    SQL_LESS,
    SQL_AT_MOST,
    SQL_MORE,
    SQL_AT_LEAST,
    SQL_PRESENT, /* IS NOT NULL, which has no value */
    SQL_HOLDS,   /* a column that is a condition by itself, and equals the value */
};

struct sql_comparison {
    struct sql_operand column;
    enum sql_operator test;
    struct sql_operand value;
};

struct sql_output {
    struct sql_operand column;
    const char *alias; /* or NULL */
};

enum sql_nulls { SQL_NULLS_UNSAID, SQL_NULLS_FIRST, SQL_NULLS_LAST };

struct sql_ordering {
    struct sql_operand column; /* or the number of an output */
    bool is_descending;
    enum sql_nulls nulls;
};

struct sql_select {
    struct sql_list outputs;
    struct sql_list comparisons;
    struct sql_list orderings;
    struct sql_operand limit;
    struct sql_operand offset;
    size_t question_marks;
};
#endif
