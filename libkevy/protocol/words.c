/* The words of an inline command. */

#include "base/blanks.h"
#include "base/codec.h"
#include "base/hex.h"
#include "protocol/request.h"

static bool next_is_blank(const struct kevy_reader *line)
{
    return kevy_is_blank(kevy_reader_peek(line));
}

/* As in Redis, a vertical tab or a form feed is a blank only between words. */
static bool is_at_word_end(const struct kevy_reader *line)
{
    return !kevy_reader_has_more(line) ||
           (next_is_blank(line) && *line->at != '\v' && *line->at != '\f');
}

/* What follows a backslash inside double quotes. */
static char read_escape(struct kevy_reader *line)
{
    static const char letters[] = "nrtba";
    static const char meanings[] = "\n\r\t\b\a";
    char letter = (char)kevy_read_byte(line);
    struct kevy_bytes rest = kevy_reader_rest(line);
    const char *known = memchr(letters, letter, sizeof letters - 1);
    int byte = letter == 'x' && rest.len >= 2 ? kevy_hex_number(rest.data, 2) : -1;

    if (byte >= 0) {
        line->at += 2;
        return (char)byte;
    }
    if (known != NULL)
        return meanings[known - letters];
    return letter;
}

/* Copies up to the closing quote; the line fails if there is none. Returns the copy's end. */
static char *read_quoted(struct kevy_reader *line, char quote, char *to)
{
    for (;;) {
        char letter = (char)kevy_read_byte(line);

        if (letter == quote || line->failed)
            return to;
        if (letter == '\\' && quote == '"')
            letter = read_escape(line);
        else if (letter == '\\' && kevy_reader_accept(line, '\''))
            letter = '\'';
        *to++ = letter;
    }
}

static char *read_word(struct kevy_reader *line, char *to)
{
    while (!is_at_word_end(line)) {
        char letter = (char)kevy_read_byte(line);

        if (letter == '"' || letter == '\'')
            to = read_quoted(line, letter, to);
        else
            *to++ = letter;
    }
    return to;
}

enum kevy_parse kevy_parse_words(struct kevy_bytes text, struct kevy_parsed *parsed)
{
    struct kevy_reader line = kevy_reader_of(text);
    char *to = kevy_buffer_reserve(&parsed->words, text.len);

    parsed->arguments.len = 0;
    while (to != NULL && kevy_reader_has_more(&line)) {
        if (next_is_blank(&line)) {
            line.at++;
            continue;
        }
        struct kevy_bytes word = { to, (size_t)(read_word(&line, to) - to) };

        kevy_buffer_put(&parsed->arguments, &word, sizeof word);
        to += word.len;
    }
    if (line.failed || to == NULL || parsed->arguments.failed) {
        kevy_error_set(&parsed->error, KEVY_INVALID,
                       line.failed ? "unbalanced quotes in request" : "out of memory");
        return KEVY_PARSE_ERROR;
    }
    parsed->argv = KEVY_ITEMS(&parsed->arguments, struct kevy_bytes);
    parsed->argc = KEVY_ITEM_COUNT(&parsed->arguments, struct kevy_bytes);
    return KEVY_PARSE_DONE;
}
