#include "cli/migrate/dialect.h"

static const struct format {
    const char *name;
    bool has_quotes;
    bool has_escapes;
    const char *null_word;
} formats[] = {
    { "csv", true, false, "" },
    { "text", false, true, "\\N" },
    { "mysql", false, true, "NULL" },
    { "outfile", true, true, "\\N" },
};

bool dialect_set_format(struct dialect *dialect, const char *name)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(formats); i++) {
        if (strcasecmp(formats[i].name, name) == 0) {
            dialect->has_quotes = formats[i].has_quotes;
            dialect->has_escapes = formats[i].has_escapes;
            dialect->null_word = formats[i].null_word;
            return true;
        }
    }
    return false;
}

/* What a sample has. */
struct signs {
    bool null_mark; /* a cell of \N */
    bool null_word; /* a cell of NULL */
    bool empty_cell;
    bool quoted_cell;
    bool quoted_empty_cell;
    bool escape;
    bool escaped_quote;  /* where CSV could have no quote */
    bool bare_backslash; /* which is no escape that a database writes */
};

static bool ends_cell(struct kevy_bytes rest, char separator)
{
    return rest.len == 0 || rest.data[0] == separator || rest.data[0] == '\n' ||
           rest.data[0] == '\r';
}

static bool is_cell(struct kevy_bytes rest, struct kevy_bytes word, char separator)
{
    return kevy_bytes_skip(&rest, word) && ends_cell(rest, separator);
}

/* `rest` follows the backslash, and is not empty. */
static void note_backslash(struct signs *signs, struct kevy_bytes rest, char separator)
{
    const char *escapes = separator == '\t' ? "\\0bfnrtv\n" : "\\0\"\r\n";
    struct kevy_bytes after = kevy_bytes_after(rest, 1);

    if (rest.data[0] != separator && strchr(escapes, rest.data[0]) == NULL) {
        signs->bare_backslash = true;
        return;
    }
    signs->escape = true;
    signs->escaped_quote |=
        rest.data[0] == '"' && !ends_cell(after, separator) && after.data[0] != '"';
}

/* Returns the length of the cell. With tabs, a quote may well be only a character. */
static size_t note_cell(struct signs *signs, struct kevy_bytes rest, char separator)
{
    bool may_quote = rest.data[0] == '"' && separator != '\t';
    bool is_within_quotes = false;
    size_t len = 0;

    if (is_cell(rest, KEVY_BYTES("\\N"), separator) || is_cell(rest, KEVY_BYTES("\\."), '\n')) {
        signs->null_mark |= rest.data[1] == 'N';
        return 2;
    }
    signs->null_word |= is_cell(rest, KEVY_BYTES("NULL"), separator);
    signs->quoted_empty_cell |= is_cell(rest, KEVY_BYTES("\"\""), separator);
    signs->quoted_cell |= rest.data[0] == '"';
    while (len < rest.len &&
           (is_within_quotes || !ends_cell(kevy_bytes_after(rest, len), separator))) {
        char byte = rest.data[len++];

        is_within_quotes ^= may_quote && byte == '"';
        if (byte == '\\' && len < rest.len)
            note_backslash(signs, kevy_bytes_after(rest, len++), separator);
    }
    return len;
}

static struct signs signs_of(struct kevy_bytes text, char separator)
{
    struct signs signs = { 0 };

    while (text.len > 0) {
        text = kevy_bytes_after(text, note_cell(&signs, text, separator));
        if (text.len == 0)
            break;
        signs.empty_cell |=
            text.data[0] == separator && ends_cell(kevy_bytes_after(text, 1), separator);
        text = kevy_bytes_after(text, 1);
    }
    return signs;
}

static bool is_valid_csv(const struct dialect *dialect, const struct sample *sample)
{
    struct kevy_bytes rest = sample->text;
    struct record record;

    record_open(&record);
    while (record_split(&record, dialect, rest, sample->is_all) && record.fault == NULL)
        rest = kevy_bytes_after(rest, record.len);
    bool is_valid = record.fault == NULL;

    record_close(&record);
    return is_valid;
}

static struct guess guess_with_tabs(const struct dialect *dialect, const struct sample *sample,
                                    struct signs signs)
{
    const char *escaped = sample->has_header ? "mysql" : "text";

    if (signs.null_mark)
        return (struct guess){ .format = "text" };
    if (signs.null_word)
        return (struct guess){ .format = "mysql" };
    if (signs.quoted_cell && !is_valid_csv(dialect, sample))
        return (struct guess){ escaped, .doubt = "its quotes are taken as characters" };
    if (dialect->has_crlf)
        return (struct guess){ .format = "csv" };
    if (signs.quoted_cell && sample->has_header)
        return (struct guess){ "csv", .doubt = "quotes around a cell are dropped" };
    if (signs.escape)
        return (struct guess){ escaped, .doubt = "its backslashes are taken as escapes" };
    if (!sample->has_header)
        return (struct guess){ .format = "text" };
    return (struct guess){ "csv", .doubt = signs.empty_cell ? "an empty cell is NULL" : NULL,
                           .is_blind = true };
}

/* Only PostgreSQL's plain CSV writes empty cells in both ways. */
static struct guess guess_with_commas(struct signs signs)
{
    const char *doubt = signs.empty_cell ? "\\N is NULL and an empty cell is not" : NULL;

    if (signs.empty_cell && signs.quoted_empty_cell)
        return (struct guess){ .format = "csv" };
    if (signs.bare_backslash && signs.null_mark)
        return (struct guess){ "csv", .null_word = "\\N", .doubt = doubt };
    if (signs.bare_backslash)
        return (struct guess){ .format = "csv" };
    if (signs.null_mark || signs.escaped_quote)
        return (struct guess){ "outfile", .doubt = doubt };
    return (struct guess){ "csv", .doubt = signs.escape ? "its backslashes are kept" : NULL };
}

struct guess dialect_guess(const struct dialect *dialect, const struct sample *sample)
{
    struct signs signs = signs_of(sample->text, dialect->separator);

    if (sample->is_from_spreadsheet && !signs.null_mark)
        return (struct guess){ .format = "csv" };
    if (dialect->separator == '\t' && !signs.bare_backslash)
        return guess_with_tabs(dialect, sample, signs);
    return guess_with_commas(signs);
}
