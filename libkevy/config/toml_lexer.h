/* The tokens of TOML, for toml.c. A function that returns false has set `fault`, unless it says
 * otherwise. */
#ifndef KEVY_CONFIG_TOML_LEXER_H
#define KEVY_CONFIG_TOML_LEXER_H
#include "config/toml.h"

struct kevy_lexer {
    struct kevy_bytes rest;
    unsigned line;
    char *strings; /* where the next key or string goes; none is longer than its source */
    const char *fault;
};

static inline bool kevy_lex_fail(struct kevy_lexer *lexer, const char *fault)
{
    lexer->fault = fault;
    return false;
}

/* Checks that all the rest is UTF-8 without control characters. Everything below relies on it. */
bool kevy_lex_check_text(struct kevy_lexer *lexer);

/* Steps over `token` if it comes next, and says whether it did. Never a fault. */
bool kevy_lex_take(struct kevy_lexer *lexer, const char *token);
void kevy_lex_blanks(struct kevy_lexer *lexer);

/* Steps over blanks and a comment, and says whether the line ends there. Never a fault. */
bool kevy_lex_line_end(struct kevy_lexer *lexer);

/* Steps over blanks, comments and line ends. */
void kevy_lex_gap(struct kevy_lexer *lexer);

/* One part of a dotted key, with the blanks around it. */
bool kevy_lex_key(struct kevy_lexer *lexer, struct kevy_bytes *key_out);

/* A string, an integer or a boolean. */
bool kevy_lex_scalar(struct kevy_lexer *lexer, struct kevy_toml *value);
#endif
