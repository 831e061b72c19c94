#include "config/toml_lexer.h"

#include "base/hex.h"
#include "base/utf8.h"

#define BARE_KEY_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum { NOT_A_DIGIT = 16 };

/* Zero at the end; the checked text holds none. */
static char peek(const struct kevy_lexer *lexer)
{
    return lexer->rest.len > 0 ? lexer->rest.data[0] : '\0';
}

static bool next_is_one_of(const struct kevy_lexer *lexer, const char *letters)
{
    return peek(lexer) != '\0' && strchr(letters, peek(lexer)) != NULL;
}

static char advance(struct kevy_lexer *lexer)
{
    char letter = peek(lexer);

    lexer->line += letter == '\n';
    lexer->rest = kevy_bytes_after(lexer->rest, lexer->rest.len > 0);
    return letter;
}

bool kevy_lex_take(struct kevy_lexer *lexer, const char *token)
{
    size_t len = strlen(token);

    if (lexer->rest.len < len || memcmp(lexer->rest.data, token, len) != 0)
        return false;
    while (len-- > 0)
        advance(lexer);
    return true;
}

static bool take_newline(struct kevy_lexer *lexer)
{
    return kevy_lex_take(lexer, "\n") || kevy_lex_take(lexer, "\r\n");
}

void kevy_lex_blanks(struct kevy_lexer *lexer)
{
    while (next_is_one_of(lexer, " \t"))
        advance(lexer);
}

bool kevy_lex_line_end(struct kevy_lexer *lexer)
{
    kevy_lex_blanks(lexer);
    if (peek(lexer) == '#') {
        while (lexer->rest.len > 0 && peek(lexer) != '\n')
            advance(lexer);
    }
    return lexer->rest.len == 0 || take_newline(lexer);
}

void kevy_lex_gap(struct kevy_lexer *lexer)
{
    while (lexer->rest.len > 0 && kevy_lex_line_end(lexer))
        continue;
}

bool kevy_lex_check_text(struct kevy_lexer *lexer)
{
    struct kevy_lexer start = *lexer;

    while (lexer->rest.len > 0) {
        if (take_newline(lexer))
            continue;
        uint32_t code;
        size_t len = kevy_utf8_read(lexer->rest, &code);

        if (len == 0 || code == 0)
            return kevy_lex_fail(lexer, "the file is not UTF-8; save it in that encoding");
        if (code == '\r')
            return kevy_lex_fail(lexer, "a line must end with LF or CRLF, not with CR alone");
        if ((code < ' ' && code != '\t') || code == 0x7f)
            return kevy_lex_fail(lexer, "a control character is not allowed here");
        lexer->rest = kevy_bytes_after(lexer->rest, len);
    }
    *lexer = start;
    return true;
}

static unsigned digit_value(char letter)
{
    int value = kevy_hex_value(letter);

    return value >= 0 ? (unsigned)value : NOT_A_DIGIT;
}

static bool scan_code_point(struct kevy_lexer *lexer, unsigned digits)
{
    uint32_t code = 0;

    for (; digits > 0 && digit_value(peek(lexer)) != NOT_A_DIGIT; digits--)
        code = code << 4 | digit_value(advance(lexer));
    if (digits > 0 || !kevy_is_character(code))
        return kevy_lex_fail(lexer, "bad Unicode escape; in 'single quotes' \\ is plain text");
    lexer->strings = kevy_utf8_write(lexer->strings, code);
    return true;
}

/* A backslash that ends a line swallows all the white space after it. */
static bool skip_continuation(struct kevy_lexer *lexer)
{
    kevy_lex_blanks(lexer);
    if (!take_newline(lexer))
        return false;
    while (next_is_one_of(lexer, " \t\r\n"))
        advance(lexer);
    return true;
}

static bool scan_escape(struct kevy_lexer *lexer, bool multiline)
{
    static const char letters[] = "btnfr\"\\";
    static const char meanings[] = "\b\t\n\f\r\"\\";

    if (next_is_one_of(lexer, letters)) {
        *lexer->strings++ = meanings[strchr(letters, advance(lexer)) - letters];
        return true;
    }
    if (next_is_one_of(lexer, "uU"))
        return scan_code_point(lexer, advance(lexer) == 'u' ? 4 : 8);
    return (multiline && skip_continuation(lexer)) ||
           kevy_lex_fail(lexer, "unknown escape; in 'single quotes' \\ is plain text");
}

/* Copies up to the closing quotes. An unclosed string is reported where it starts. */
static bool scan_string_body(struct kevy_lexer *lexer, const char *quotes)
{
    bool multiline = strlen(quotes) > 1;
    unsigned first_line = lexer->line;

    if (multiline)
        take_newline(lexer);
    while (!kevy_lex_take(lexer, quotes)) {
        char letter = advance(lexer);

        if (letter == '\0' || (letter == '\n' && !multiline)) {
            lexer->line = first_line;
            return kevy_lex_fail(lexer, "the string has no closing quote");
        }
        if (letter == '\\' && quotes[0] == '"') {
            if (!scan_escape(lexer, multiline))
                return false;
        } else if (letter != '\r') {
            *lexer->strings++ = letter;
        }
    }
    /* Of four or five quotes in a row, it is the last three that close. */
    for (int extra = 0; multiline && extra < 2 && peek(lexer) == quotes[0]; extra++)
        *lexer->strings++ = advance(lexer);
    return true;
}

static bool scan_string(struct kevy_lexer *lexer, bool may_be_multiline,
                        struct kevy_bytes *string_out)
{
    const char *quotes = peek(lexer) == '"' ? "\"\"\"" : "'''";
    const char *start = lexer->strings;

    if (!may_be_multiline || !kevy_lex_take(lexer, quotes))
        quotes = advance(lexer) == '"' ? "\"" : "'";
    if (!scan_string_body(lexer, quotes))
        return false;
    *string_out = (struct kevy_bytes){ start, (size_t)(lexer->strings - start) };
    return true;
}

static bool scan_bare_key(struct kevy_lexer *lexer, struct kevy_bytes *key_out)
{
    *key_out = (struct kevy_bytes){ lexer->strings, 0 };
    for (; next_is_one_of(lexer, BARE_KEY_LETTERS); key_out->len++)
        *lexer->strings++ = advance(lexer);
    return key_out->len > 0 || kevy_lex_fail(lexer, "expected a name; comments start with #");
}

bool kevy_lex_key(struct kevy_lexer *lexer, struct kevy_bytes *key_out)
{
    kevy_lex_blanks(lexer);
    bool scanned = next_is_one_of(lexer, "\"'") ? scan_string(lexer, false, key_out)
                                                : scan_bare_key(lexer, key_out);

    kevy_lex_blanks(lexer);
    return scanned;
}

/* Digits with single underscores between them. Negative numbers count down, to reach the lowest. */
static bool scan_digits(struct kevy_lexer *lexer, unsigned base, int sign, int64_t *number_out)
{
    *number_out = 0;
    do {
        int64_t digit = digit_value(peek(lexer));

        if (digit >= base)
            return false;
        if (__builtin_mul_overflow(*number_out, base, number_out) ||
            __builtin_add_overflow(*number_out, sign * digit, number_out))
            return kevy_lex_fail(lexer, "the number is too large");
        advance(lexer);
    } while (kevy_lex_take(lexer, "_") || digit_value(peek(lexer)) < base);
    return true;
}

static bool scan_integer(struct kevy_lexer *lexer, int64_t *number_out)
{
    if (kevy_lex_take(lexer, "0x"))
        return scan_digits(lexer, 16, 1, number_out);
    if (kevy_lex_take(lexer, "0o"))
        return scan_digits(lexer, 8, 1, number_out);
    if (kevy_lex_take(lexer, "0b"))
        return scan_digits(lexer, 2, 1, number_out);

    int sign = next_is_one_of(lexer, "+-") && advance(lexer) == '-' ? -1 : 1;

    *number_out = 0;
    return kevy_lex_take(lexer, "0") || scan_digits(lexer, 10, sign, number_out);
}

static bool scan_unquoted(struct kevy_lexer *lexer, struct kevy_toml *value)
{
    value->type = KEVY_TOML_BOOLEAN;
    value->integer = kevy_lex_take(lexer, "true");
    if (value->integer == 1 || kevy_lex_take(lexer, "false"))
        return true;
    value->type = KEVY_TOML_INTEGER;
    return scan_integer(lexer, &value->integer);
}

bool kevy_lex_scalar(struct kevy_lexer *lexer, struct kevy_toml *value)
{
    if (next_is_one_of(lexer, "\"'")) {
        value->type = KEVY_TOML_STRING;
        return scan_string(lexer, true, &value->string);
    }
    if (scan_unquoted(lexer, value) &&
        (lexer->rest.len == 0 || next_is_one_of(lexer, " \t\r\n#,]}")))
        return true;
    if (lexer->fault == NULL)
        lexer->fault = "expected a whole number, true, false or text in \"quotes\"";
    return false;
}
