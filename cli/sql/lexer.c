#include "cli/sql/lexer.h"

#include <ctype.h>

#include "base/blanks.h"
#include "base/utf8.h"

#define NO_BREAK_SPACE "\xc2\xa0" /* which text from a web page has for blanks */

/* Zero at the end of the text. */
static char peek(const struct sql_lexer *lexer, const char *at)
{
    return at < lexer->end ? *at : '\0';
}

static bool has_bytes(const struct sql_lexer *lexer, const char *at, struct kevy_bytes bytes)
{
    return bytes.len > 0 && (size_t)(lexer->end - at) >= bytes.len && *at == *bytes.data &&
           memcmp(at, bytes.data, bytes.len) == 0;
}

#define HAS(lexer, at, literal) has_bytes(lexer, at, KEVY_BYTES(literal))

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter(char byte)
{
    return isalpha((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static bool is_word_part(char byte)
{
    return is_letter(byte) || is_digit(byte) || byte == '$';
}

static bool is_within_line(char byte)
{
    return byte != '\n' && byte != '\r';
}

static const char *pass(const struct sql_lexer *lexer, const char *at, bool (*belongs)(char byte))
{
    while (at < lexer->end && belongs(*at))
        at++;
    return at;
}

static void move_to(struct sql_lexer *lexer, const char *to)
{
    struct sql_position position = lexer->position;

    for (const char *at = lexer->at; at < to; at++) {
        if (*at == '\n' || (*at == '\r' && peek(lexer, at + 1) != '\n'))
            position = (struct sql_position){ position.line + 1, 1 };
        else
            position.column += (*at & 0xc0) != 0x80;
    }
    lexer->position = position;
    lexer->at = to;
}

struct sql_lexer sql_lexer_of(struct kevy_bytes text, enum sql_dialect dialect)
{
    return (struct sql_lexer){ .start = text.data,
                               .at = text.data,
                               .end = text.data + text.len,
                               .position = { 1, 1 },
                               .dialect = dialect,
                               .strings_have_escapes = dialect == SQL_MYSQL };
}

/* NULL if it has no end. */
static const char *block_comment_end(const struct sql_lexer *lexer)
{
    size_t depth = 1;

    for (const char *at = lexer->at + 2; at < lexer->end; at++) {
        if (HAS(lexer, at, "*/")) {
            if (--depth == 0)
                return at + 2;
            at++;
        } else if (sql_is_like_postgresql(lexer->dialect) && HAS(lexer, at, "/*")) {
            depth++;
            at++;
        }
    }
    return NULL;
}

/* Where the code in a versioned comment starts, or NULL. No server has version 999999, with which
 * MariaDB hides a command for its client. */
static const char *versioned_code(const struct sql_lexer *lexer)
{
    const char *mark = lexer->at + 2 + (peek(lexer, lexer->at + 2) == 'M');

    if (lexer->dialect != SQL_MYSQL || peek(lexer, mark) != '!' || HAS(lexer, mark, "!999999"))
        return NULL;
    return pass(lexer, mark + 1, is_digit);
}

/* To MySQL, 5--1 is six. Its client takes dashes at the start of a line for a comment anyway. */
static bool starts_line_comment(const struct sql_lexer *lexer)
{
    bool has_dashes = HAS(lexer, lexer->at, "--");

    if (lexer->dialect != SQL_MYSQL)
        return has_dashes;
    return peek(lexer, lexer->at) == '#' ||
           (has_dashes && (lexer->position.column == 1 || !is_digit(peek(lexer, lexer->at + 2))));
}

/* Where the blanks or the comment at hand end: right here if there are none, and NULL if never. */
static const char *gap_end(struct sql_lexer *lexer)
{
    const char *at = lexer->at;

    if (starts_line_comment(lexer))
        return pass(lexer, at, is_within_line);
    if (lexer->is_in_versioned_comment && HAS(lexer, at, "*/")) {
        lexer->is_in_versioned_comment = false;
        return at + 2;
    }
    if (HAS(lexer, at, NO_BREAK_SPACE))
        return at + strlen(NO_BREAK_SPACE);
    if (!HAS(lexer, at, "/*"))
        return pass(lexer, at, kevy_is_blank);
    const char *code = versioned_code(lexer);

    lexer->is_in_versioned_comment |= code != NULL;
    return code != NULL ? code : block_comment_end(lexer);
}

/* False at a comment that has no end. Files that were joined have byte order marks anywhere. */
static bool skip_gaps(struct sql_lexer *lexer)
{
    for (;;) {
        while (HAS(lexer, lexer->at, KEVY_BYTE_ORDER_MARK))
            lexer->at += strlen(KEVY_BYTE_ORDER_MARK);
        const char *end = gap_end(lexer);

        if (end == NULL || end == lexer->at)
            return end != NULL;
        move_to(lexer, end);
    }
}

static struct sql_token bad(const char *message)
{
    return (struct sql_token){ SQL_BAD, .text = kevy_bytes_of(message) };
}

static struct sql_token spanning(enum sql_token_kind kind, const char *start, const char *end)
{
    return (struct sql_token){ kind, .text = { start, (size_t)(end - start) } };
}

static struct sql_token scan_quoted(const struct sql_lexer *lexer, enum sql_token_kind kind,
                                    const char *start, bool has_escapes)
{
    char quote = *start == '[' ? ']' : *start;

    for (const char *at = start + 1; at < lexer->end; at++) {
        if (*at == quote && peek(lexer, at + 1) != quote) {
            struct sql_token token = spanning(kind, start, at + 1);

            token.has_escapes = has_escapes;
            return token;
        }
        at += (*at == quote || (has_escapes && *at == '\\')) && at + 1 < lexer->end;
    }
    return bad(kind == SQL_STRING ? "this string is never closed" : "this name is never closed");
}

static struct sql_token scan_word(const struct sql_lexer *lexer)
{
    const char *end = lexer->at + 1;

    while (is_word_part(peek(lexer, end)) && !has_bytes(lexer, end, lexer->delimiter) &&
           !HAS(lexer, end, NO_BREAK_SPACE))
        end++;
    struct sql_token word = spanning(SQL_WORD, lexer->at, end);

    if (peek(lexer, end) != '\'')
        return word;
    if (sql_token_is(&word, "E") && sql_is_like_postgresql(lexer->dialect))
        return scan_quoted(lexer, SQL_STRING, end, true);
    if (sql_token_is(&word, "N|_utf8|_utf8mb3|_utf8mb4|_ascii|_latin1"))
        return scan_quoted(lexer, SQL_STRING, end, lexer->strings_have_escapes);
    return word;
}

/* A MySQL name may start with digits. */
static struct sql_token scan_number(const struct sql_lexer *lexer)
{
    const char *end = pass(lexer, lexer->at, is_digit);

    if (peek(lexer, end) == '.')
        end = pass(lexer, end + 1, is_digit);
    if (peek(lexer, end) == 'e' || peek(lexer, end) == 'E') {
        char sign = peek(lexer, end + 1);
        const char *exponent = end + 1 + (sign == '+' || sign == '-');

        if (is_digit(peek(lexer, exponent)))
            end = pass(lexer, exponent, is_digit);
    }
    if (is_letter(peek(lexer, end)) && is_digit(*lexer->at) && !HAS(lexer, end, NO_BREAK_SPACE))
        return scan_word(lexer);
    return spanning(SQL_NUMBER, lexer->at, end);
}

static struct sql_token scan_dollar(const struct sql_lexer *lexer)
{
    const char *end = lexer->at + 1;

    if (is_digit(peek(lexer, end)))
        return spanning(SQL_PARAMETER, lexer->at, pass(lexer, end, is_digit));
    while (is_letter(peek(lexer, end)) || is_digit(peek(lexer, end)))
        end++;
    if (!sql_is_like_postgresql(lexer->dialect) || peek(lexer, end) != '$')
        return scan_word(lexer);
    size_t tag_len = (size_t)(++end - lexer->at);
    const char *closing = memmem(end, (size_t)(lexer->end - end), lexer->at, tag_len);

    if (closing == NULL)
        return bad("this dollar-quoted string is never closed");
    return spanning(SQL_STRING, lexer->at, closing + tag_len);
}

/* As in SQLite's [name], but not in tags[n] or int []. */
static bool starts_bracketed_name(const struct sql_lexer *lexer)
{
    if (lexer->dialect != SQL_STANDARD || lexer->at == lexer->start)
        return lexer->dialect == SQL_SQLITE;
    return !is_word_part(lexer->at[-1]) && lexer->at[-1] != ')' &&
           is_letter(peek(lexer, lexer->at + 1));
}

static struct sql_token scan_symbol(const struct sql_lexer *lexer)
{
    struct kevy_bytes pair = { lexer->at, kevy_min(2, (size_t)(lexer->end - lexer->at)) };
    bool is_pair = strchr("<>!=:", *lexer->at) != NULL && sql_is_among(pair, "<=|>=|<>|!=|==|::");

    return spanning(SQL_SYMBOL, lexer->at, lexer->at + (is_pair ? pair.len : 1));
}

static struct sql_token scan(const struct sql_lexer *lexer)
{
    const char *at = lexer->at;

    if (at == lexer->end)
        return spanning(SQL_END, at, at);
    if (has_bytes(lexer, at, lexer->delimiter))
        return spanning(SQL_DELIMITER, at, at + lexer->delimiter.len);
    if (HAS(lexer, at, "\xff\xfe") || HAS(lexer, at, "\xfe\xff"))
        return bad("this file is in UTF-16; convert it with iconv -f UTF-16 -t UTF-8");
    if (iscntrl((unsigned char)*at))
        return bad("a control character is no SQL; the file must be plain UTF-8, not compressed");
    if (is_digit(*at) || (*at == '.' && is_digit(peek(lexer, at + 1))))
        return scan_number(lexer);
    if (is_letter(*at))
        return scan_word(lexer);
    if (*at == '\'' || (*at == '"' && lexer->dialect == SQL_MYSQL))
        return scan_quoted(lexer, SQL_STRING, at, lexer->strings_have_escapes);
    if (*at == '"' || (*at == '`' && lexer->dialect != SQL_POSTGRESQL) ||
        (*at == '[' && starts_bracketed_name(lexer)))
        return scan_quoted(lexer, SQL_QUOTED_NAME, at, false);
    if (*at == '$')
        return scan_dollar(lexer);
    if (*at == '?')
        return spanning(SQL_PARAMETER, at, at + 1);
    if (*at == '\\' && sql_is_like_postgresql(lexer->dialect))
        return spanning(SQL_META, at, pass(lexer, at, is_within_line));
    return scan_symbol(lexer);
}

struct sql_token sql_lexer_next(struct sql_lexer *lexer)
{
    struct sql_token token = skip_gaps(lexer) ? scan(lexer) : bad("this comment is never closed");

    if (token.kind == SQL_END && lexer->is_in_versioned_comment)
        token = bad("the file ends inside a comment");
    token.position = lexer->position;
    if (token.kind != SQL_BAD)
        move_to(lexer, token.text.data + token.text.len);
    return token;
}

struct kevy_bytes sql_lexer_line(struct sql_lexer *lexer)
{
    const char *start = lexer->at;
    const char *end = pass(lexer, start, is_within_line);

    move_to(lexer, end);
    while (start < end && kevy_is_blank(*start))
        start++;
    while (start < end && kevy_is_blank(end[-1]))
        end--;
    return (struct kevy_bytes){ start, (size_t)(end - start) };
}

bool sql_lexer_skip_rows(struct sql_lexer *lexer)
{
    for (sql_lexer_line(lexer); lexer->at < lexer->end;) {
        move_to(lexer, lexer->at + 1);
        if (kevy_bytes_is(sql_lexer_line(lexer), "\\."))
            return true;
    }
    return false;
}
