/* Imports the rows of a table that was saved as text. */
#include <inttypes.h>

#include "base/blanks.h"
#include "cli/migrate/layout.h"

struct job {
    struct rows rows;
    struct record record;
    struct layout layout;
};

static size_t column_count(const struct job *job)
{
    return KEVY_ITEM_COUNT(&job->layout.names, struct kevy_bytes);
}

/* Empty past the last column. */
static struct kevy_bytes name_of(const struct job *job, size_t index)
{
    return index < column_count(job) ? KEVY_ITEMS(&job->layout.names, struct kevy_bytes)[index]
                                     : WORD("");
}

/* An empty row, the header once more, or the line with which PostgreSQL ends its text. */
static bool holds_no_data(const struct job *job)
{
    const struct record *record = &job->record;
    struct kevy_bytes written = { input_window(job->rows.input).data, record->len };
    bool is_empty = true;
    bool is_header = record_count(record) == column_count(job);

    for (size_t i = 0; i < record_count(record) && (is_empty || is_header); i++) {
        struct kevy_bytes cell = kevy_trimmed(record_cell(record, i));

        is_empty &=
            cell.len == 0 && (!record_is_null(record, i) || !job->layout.dialect.has_escapes);
        is_header &= kevy_bytes_equal(cell, name_of(job, i));
    }
    return is_empty || is_header || kevy_bytes_equal(kevy_trimmed(written), WORD("\\."));
}

/* False if a cell with something in it has no name to go by. */
static bool list_fields(struct job *job)
{
    const struct record *record = &job->record;

    for (size_t i = 0; i < record_count(record); i++) {
        struct field field = { name_of(job, i), record_cell(record, i) };

        if (field.name.len == 0 && field.value.len > 0)
            return false;
        if (field.name.len > 0 && !record_is_null(record, i))
            kevy_buffer_put(&job->rows.fields, &field, sizeof field);
    }
    return true;
}

static bool lacks_cells(const struct job *job)
{
    for (size_t i = record_count(&job->record); i < column_count(job); i++) {
        if (name_of(job, i).len > 0)
            return true;
    }
    return false;
}

static void take_row(struct job *job)
{
    size_t count = record_count(&job->record);

    if (job->record.fault != NULL)
        rows_refuse(&job->rows, "%s", job->record.fault);
    else if (holds_no_data(job))
        return;
    else if (!lacks_cells(job) && list_fields(job))
        rows_add(&job->rows);
    else if (count != column_count(job))
        rows_refuse(&job->rows, "it has %zu cell(s), and there are %zu column(s)", count,
                    column_count(job));
    else
        rows_refuse(&job->rows, "it has a value in a column without a name");
}

/* A database's signs, far down in a file that was taken for a spreadsheet's for want of any. */
static enum kevy_status check_guess(const struct job *job)
{
    const struct record *record = &job->record;

    for (size_t i = 0; i < record_count(record); i++) {
        struct kevy_bytes cell = record_cell(record, i);

        if (kevy_bytes_equal(cell, WORD("NULL")) || memchr(cell.data, '\\', cell.len) != NULL)
            return kevy_error_set(job->rows.input->error, KEVY_CORRUPT,
                                  "%s: line %" PRIu64 ": a NULL or a backslash may be text or not; "
                                  "run again with --format csv, text or mysql",
                                  job->rows.input->name, job->rows.line);
    }
    return KEVY_OK;
}

/* KEVY_NOT_FOUND after the last. */
static enum kevy_status split_next(struct job *job)
{
    struct input *input = job->rows.input;

    while (
        !record_split(&job->record, &job->layout.dialect, input_window(input), input->is_ended)) {
        if (input->is_ended)
            return KEVY_NOT_FOUND;
        KEVY_TRY(rows_grow(&job->rows));
    }
    return job->layout.is_blind_guess && job->record.fault == NULL ? check_guess(job) : KEVY_OK;
}

static enum kevy_status read_rows(struct job *job, struct loader *loader,
                                  const struct cli_options *options)
{
    KEVY_TRY(rows_open(&job->rows, loader, options));
    KEVY_TRY(layout_find(&job->layout, &job->rows, &job->record, options));
    for (;;) {
        KEVY_TRY(split_next(job));
        if (!rows_is_loaded(&job->rows))
            take_row(job);
        KEVY_TRY(rows_pass(&job->rows, job->record.len, job->record.line_count));
    }
}

enum kevy_status import_table(struct loader *loader, const struct cli_options *options)
{
    struct job job = { 0 };

    record_open(&job.record);
    enum kevy_status status = rows_close(&job.rows, read_rows(&job, loader, options));

    layout_free(&job.layout);
    record_close(&job.record);
    return status;
}
