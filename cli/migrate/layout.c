#include "cli/migrate/layout.h"

#include <inttypes.h>

#include "base/blanks.h"
#include "base/limits.h"
#include "cli/migrate/dialect.h"
#include "cli/migrate/tool.h"
#include "cli/session.h"

#define SAMPLE_BYTES KEVY_MIB

enum { ROWS_SEARCHED = 50 };

struct search {
    struct layout *layout;
    struct rows *rows;
    struct record *record;
    const char *const *own; /* the options */
    char separators[8];     /* those that it may have */
    struct sample sample;

    /* The row that looks most like the header so far. */
    size_t best_score;
    size_t header_start;
    uint64_t lines_above;
};

static struct kevy_bytes window_of(const struct search *search)
{
    return input_window(search->rows->input);
}

static bool split_at(struct search *search, const struct dialect *dialect, size_t start)
{
    return record_split(search->record, dialect, kevy_bytes_after(window_of(search), start),
                        search->rows->input->is_ended);
}

/* Excel's "sep=;", perhaps in quotes. */
static void take_separator_line(struct search *search)
{
    struct kevy_bytes text = window_of(search);
    size_t at = text.len > 0 && text.data[0] == '"';

    if (text.len < at + sizeof "sep=;" || strncasecmp(text.data + at, "sep=", 4) != 0 ||
        !split_at(search, &search->layout->dialect, 0))
        return;
    snprintf(search->separators, sizeof search->separators, "%c", text.data[at + 4]);
    search->sample.is_from_spreadsheet = true;
    input_take(search->rows->input, search->record->len);
    search->rows->line++;
}

static enum kevy_status take_options(struct search *search)
{
    const char *separator = search->own[IMPORT_SEPARATOR];
    const char *format = search->own[IMPORT_FORMAT];
    struct kevy_error *error = search->rows->input->error;

    if (format != NULL && !dialect_set_format(&(struct dialect){ 0 }, format))
        return kevy_error_set(error, KEVY_SYNTAX, "--format takes csv, text, mysql or outfile");
    if (separator == NULL)
        return KEVY_OK;
    if (strcasecmp(separator, "tab") == 0 || strcmp(separator, "\\t") == 0)
        separator = "\t";
    if (strlen(separator) != 1 || strchr("\"\\\r\n", separator[0]) != NULL)
        return kevy_error_set(error, KEVY_SYNTAX, "--separator takes one character, or tab");
    snprintf(search->separators, sizeof search->separators, "%s", separator);
    return KEVY_OK;
}

static bool is_alike(struct kevy_bytes one, struct kevy_bytes other)
{
    return one.len == other.len && strncasecmp(one.data, other.data, one.len) == 0;
}

static bool has_cell(const struct record *record, struct kevy_bytes name)
{
    for (size_t i = 0; i < record_count(record); i++) {
        if (is_alike(kevy_trimmed(record_cell(record, i)), name))
            return true;
    }
    return false;
}

/* Zero if it cannot be the header. A title may hold the key's name too, but has fewer cells. */
static size_t score_as_header(const struct search *search)
{
    const struct kevy_buffer *key_names = &search->rows->key_names;
    size_t score = 0;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(key_names, struct kevy_bytes); i++) {
        if (!has_cell(search->record, KEVY_ITEMS(key_names, struct kevy_bytes)[i]))
            return 0;
    }
    for (size_t i = 0; i < record_count(search->record); i++)
        score += kevy_trimmed(record_cell(search->record, i)).len > 0;
    return score;
}

static void try_separator(struct search *search, char separator)
{
    struct dialect dialect = search->layout->dialect;
    size_t column_count = KEVY_ITEM_COUNT(&search->layout->names, struct kevy_bytes);
    const struct record *record = search->record;
    size_t fitting_count = 0;
    size_t start = 0;
    uint64_t lines = 0;

    dialect.separator = separator;
    dialect.is_padded = separator != ' ';
    for (int i = 0; i < ROWS_SEARCHED && split_at(search, &dialect, start); i++) {
        size_t score = 0;

        if (record->fault == NULL && search->sample.has_header)
            score = score_as_header(search);
        else if (record->fault == NULL && record_count(record) == column_count)
            score = ++fitting_count;
        if (score > search->best_score) {
            search->best_score = score;
            search->header_start = start;
            search->lines_above = lines;
            search->layout->dialect.separator = separator;
        }
        start += record->len;
        lines += record->line_count;
    }
}

/* As in "id, name, city", typed by hand. */
static bool is_padded(const struct record *record)
{
    for (size_t i = 1; i < record_count(record); i++) {
        if (record_cell(record, i).len == 0 || record_cell(record, i).data[0] != ' ')
            return false;
    }
    return record_count(record) > 1;
}

static void keep_names(struct layout *layout, const struct record *record)
{
    const char *content = kevy_buffer_bytes(&record->content).data;

    kevy_buffer_append(&layout->header, kevy_buffer_bytes(&record->content));
    for (size_t i = 0; i < record_count(record) && !layout->header.failed; i++) {
        struct kevy_bytes name = kevy_trimmed(record_cell(record, i));

        name.data = kevy_buffer_bytes(&layout->header).data + (name.data - content);
        kevy_buffer_put(&layout->names, &name, sizeof name);
    }
}

static enum kevy_status take_header(struct search *search)
{
    struct dialect *dialect = &search->layout->dialect;
    struct rows *rows = search->rows;

    if (search->best_score == 0)
        return kevy_error_set(rows->input->error, KEVY_INVALID,
                              "%s: none of the first %d rows is a header with \"%s\"; name the "
                              "columns with --columns, or check --key, --separator and --encoding",
                              rows->input->name, ROWS_SEARCHED, search->own[IMPORT_KEY]);
    if (kevy_trimmed((struct kevy_bytes){ window_of(search).data, search->header_start }).len > 0)
        cli_complain("%s: the header is line %" PRIu64 "; what is above it is left out",
                     rows->input->name, rows->line + search->lines_above);
    input_take(rows->input, search->header_start);
    split_at(search, dialect, 0);
    dialect->is_padded = is_padded(search->record);
    split_at(search, dialect, 0);
    keep_names(search->layout, search->record);
    input_take(rows->input, search->record->len);
    rows->line += search->lines_above + search->record->line_count;
    return KEVY_OK;
}

static bool respell(struct kevy_bytes *name, const struct layout *layout)
{
    const struct kevy_bytes *found = NULL;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&layout->names, struct kevy_bytes); i++) {
        const struct kevy_bytes *column = KEVY_ITEMS(&layout->names, struct kevy_bytes) + i;

        if (kevy_bytes_equal(*column, *name) || (found == NULL && is_alike(*column, *name)))
            found = column;
    }
    if (found != NULL)
        *name = *found;
    return found != NULL && found->len > 0;
}

static enum kevy_status check_keys(struct search *search)
{
    struct kevy_buffer *key_names = &search->rows->key_names;
    const struct input *input = search->rows->input;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(key_names, struct kevy_bytes); i++) {
        struct kevy_bytes *name = KEVY_ITEMS(key_names, struct kevy_bytes) + i;

        if (!respell(name, search->layout))
            return kevy_error_set(input->error, KEVY_INVALID, "%s: no column is called \"%s\"",
                                  input->name, excerpt_of(*name).text);
    }
    return KEVY_OK;
}

static enum kevy_status check_names(struct search *search)
{
    const struct layout *layout = search->layout;
    const struct input *input = search->rows->input;
    struct kevy_buffer named = { 0 };
    enum kevy_status status = KEVY_OK;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&layout->names, struct kevy_bytes); i++) {
        const struct kevy_bytes *name = KEVY_ITEMS(&layout->names, struct kevy_bytes) + i;

        if (name->len > 0)
            kevy_buffer_put(&named, name, sizeof *name);
    }
    const struct kevy_bytes *repeat = sort_and_find_repeat(
        named.data, KEVY_ITEM_COUNT(&named, struct kevy_bytes), sizeof *repeat);

    if (named.failed || layout->names.failed || layout->header.failed)
        status = kevy_error_no_memory(input->error);
    else if (repeat != NULL)
        status = kevy_error_set(input->error, KEVY_INVALID,
                                "%s: two columns are called \"%s\"; rename one", input->name,
                                excerpt_of(*repeat).text);
    kevy_buffer_free(&named);
    return status;
}

static void choose_format(struct search *search)
{
    struct dialect *dialect = &search->layout->dialect;
    struct guess guess = { .format = search->own[IMPORT_FORMAT] };

    search->sample.text = window_of(search);
    search->sample.is_all = search->rows->input->is_ended;
    if (guess.format == NULL)
        guess = dialect_guess(dialect, &search->sample);
    if (guess.doubt != NULL)
        cli_complain("%s: read as %s, and %s; --format chooses otherwise",
                     search->rows->input->name, guess.format, guess.doubt);
    dialect_set_format(dialect, guess.format);
    if (search->own[IMPORT_NULL] != NULL)
        guess.null_word = search->own[IMPORT_NULL];
    if (guess.null_word != NULL)
        dialect->null_word = guess.null_word;
    search->layout->is_blind_guess = guess.is_blind;
}

static bool has_crlf(struct kevy_bytes text)
{
    const char *end = memchr(text.data, '\n', text.len);

    return end != NULL && end > text.data && end[-1] == '\r';
}

enum kevy_status layout_find(struct layout *layout, struct rows *rows, struct record *record,
                             const struct cli_options *options)
{
    struct search search = { layout, rows, record, options->own, .separators = ",\t;|" };
    const char *columns = options->own[IMPORT_COLUMNS];

    KEVY_TRY(input_reach(rows->input, SAMPLE_BYTES));
    search.sample = (struct sample){ .has_header = columns == NULL,
                                     .is_from_spreadsheet = rows->has_byte_order_mark };
    layout->dialect = (struct dialect){ '\t', .has_crlf = has_crlf(window_of(&search)) };
    dialect_set_format(&layout->dialect, "csv");
    take_separator_line(&search);
    KEVY_TRY(take_options(&search));
    if (kevy_trimmed(window_of(&search)).len == 0)
        return KEVY_NOT_FOUND;
    if (columns != NULL)
        split_names(kevy_bytes_of(columns), &layout->names);
    if (search.separators[1] == '\0')
        layout->dialect.separator = search.separators[0];
    for (const char *separator = search.separators; *separator != '\0'; separator++)
        try_separator(&search, *separator);
    if (columns == NULL)
        KEVY_TRY(take_header(&search));
    KEVY_TRY(check_names(&search));
    KEVY_TRY(check_keys(&search));
    choose_format(&search);
    return KEVY_OK;
}

void layout_free(struct layout *layout)
{
    kevy_buffer_free(&layout->names);
    kevy_buffer_free(&layout->header);
}
