/* Imports one JSON object a line. A member of a nested object becomes the field "outer.inner"; an
 * array, or an object with no members, stays JSON in one field. */
#include <yajl/yajl_gen.h>
#include <yajl/yajl_parse.h>

#include "base/blanks.h"
#include "base/codec.h"
#include "base/limits.h"
#include "cli/migrate/rows.h"
#include "cli/migrate/tool.h"

struct job {
    struct rows rows;
    yajl_gen generator;

    /* Of the line at hand. */
    struct kevy_buffer blobs; /* names and values in turn */
    struct kevy_buffer name;
    size_t name_starts[KEVY_MAX_IMPORTED_DEPTH +
                       1]; /* for each open object: where its members' own parts go */
    size_t object_depth;
    size_t array_depth; /* counts all that is open from the outermost array on */
    bool is_object_empty;
    const char *fault;
};

/* The callbacks return false to end the parse. */
static int fail(struct job *job, const char *fault)
{
    job->fault = fault;
    return false;
}

static int fail_as_no_object(struct job *job)
{
    return fail(job, "it is not a JSON object");
}

static int put_field(struct job *job, struct kevy_bytes value)
{
    if (job->object_depth == 0)
        return fail_as_no_object(job);
    kevy_put_blob(&job->blobs, kevy_buffer_bytes(&job->name));
    kevy_put_blob(&job->blobs, value);
    return job->blobs.len < KEVY_MAX_STRING_BYTES || fail(job, "its fields are too large");
}

static int on_null(void *context)
{
    struct job *job = context;

    if (job->array_depth > 0)
        yajl_gen_null(job->generator);
    return job->object_depth > 0 || fail_as_no_object(job);
}

static int on_number(void *context, const char *text, size_t len)
{
    struct job *job = context;

    if (job->array_depth == 0)
        return put_field(job, (struct kevy_bytes){ text, len });
    yajl_gen_number(job->generator, text, len);
    return true;
}

static int on_boolean(void *context, int is_true)
{
    struct kevy_bytes word = is_true ? WORD("true") : WORD("false");

    return on_number(context, word.data, word.len);
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
    struct job *job = context;

    if (job->array_depth == 0)
        return put_field(job, (struct kevy_bytes){ (const char *)text, len });
    yajl_gen_string(job->generator, text, len);
    return true;
}

static int on_member(void *context, const unsigned char *text, size_t len)
{
    struct job *job = context;

    if (job->array_depth > 0)
        return on_string(context, text, len);
    job->name.len = job->name_starts[job->object_depth];
    kevy_buffer_append(&job->name, job->object_depth > 1 ? WORD(".") : WORD(""));
    kevy_buffer_put(&job->name, text, len);
    job->is_object_empty = false;
    return true;
}

static int has_room_to_nest(struct job *job)
{
    return job->object_depth + job->array_depth < KEVY_MAX_IMPORTED_DEPTH ||
           fail(job, "it nests too deeply");
}

static int on_object(void *context)
{
    struct job *job = context;

    if (job->array_depth > 0) {
        yajl_gen_map_open(job->generator);
        job->array_depth++;
    } else {
        job->name_starts[++job->object_depth] = job->name.len;
        job->is_object_empty = true;
    }
    return has_room_to_nest(job);
}

static int on_object_end(void *context)
{
    struct job *job = context;
    bool was_empty = job->is_object_empty;

    if (job->array_depth > 0) {
        yajl_gen_map_close(job->generator);
        job->array_depth--;
        return true;
    }
    job->is_object_empty = false;
    return --job->object_depth == 0 || !was_empty || put_field(job, WORD("{}"));
}

static int on_array(void *context)
{
    struct job *job = context;

    if (job->object_depth == 0)
        return fail_as_no_object(job);
    if (job->array_depth++ == 0) {
        yajl_gen_reset(job->generator, NULL);
        yajl_gen_clear(job->generator);
    }
    yajl_gen_array_open(job->generator);
    return has_room_to_nest(job);
}

static int on_array_end(void *context)
{
    struct job *job = context;
    const unsigned char *text;
    size_t len;

    yajl_gen_array_close(job->generator);
    if (--job->array_depth > 0)
        return true;
    yajl_gen_get_buf(job->generator, &text, &len);
    return put_field(job, (struct kevy_bytes){ (const char *)text, len });
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_member,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

static void list_fields(struct job *job)
{
    struct kevy_reader blobs = kevy_reader_of(kevy_buffer_bytes(&job->blobs));

    job->rows.fields.len = 0;
    job->rows.fields.failed |= job->blobs.failed || job->name.failed;
    while (kevy_reader_has_more(&blobs)) {
        struct field field;

        field.name = kevy_read_blob(&blobs);
        field.value = kevy_read_blob(&blobs);
        kevy_buffer_put(&job->rows.fields, &field, sizeof field);
    }
}

static void add_row(struct job *job)
{
    struct kevy_buffer *fields = &job->rows.fields;

    list_fields(job);
    const struct kevy_bytes *repeat = sort_and_find_repeat(
        fields->data, KEVY_ITEM_COUNT(fields, struct field), sizeof(struct field));

    if (repeat != NULL) {
        rows_refuse(&job->rows, "two members make the field \"%s\"", excerpt_of(*repeat).text);
        return;
    }
    list_fields(job); /* in their own order again */
    rows_add(&job->rows);
}

static void refuse_syntax(struct job *job, yajl_handle parser)
{
    unsigned char *message = yajl_get_error(parser, false, NULL, 0);
    struct kevy_bytes reason = kevy_trimmed(kevy_bytes_of(message != NULL ? (char *)message : ""));

    rows_refuse(&job->rows, "%.*s; each line must hold one JSON object", (int)reason.len,
                reason.data);
    yajl_free_error(parser, message);
}

/* Whether the text starts with the escape of a surrogate whose second digit is one of these. */
static bool starts_with_half(struct kevy_bytes text, const char *digits)
{
    return text.len >= 4 && text.data[0] == '\\' && text.data[1] == 'u' &&
           (text.data[2] == 'd' || text.data[2] == 'D') &&
           memchr(digits, text.data[3], strlen(digits)) != NULL;
}

/* yajl would turn such a half into other characters, without a word. */
static bool has_lone_surrogate(struct kevy_bytes line)
{
    for (size_t i = 0; i < line.len; i++) {
        if (line.data[i] != '\\')
            continue;
        struct kevy_bytes next = kevy_bytes_after(line, kevy_min(i + strlen("\\ud800"), line.len));

        if (starts_with_half(kevy_bytes_after(line, i++), "89abAB") &&
            !starts_with_half(next, "cdefCDEF"))
            return true;
    }
    return false;
}

static enum kevy_status take_line(struct job *job, struct kevy_bytes line)
{
    yajl_handle parser = yajl_alloc(&callbacks, NULL, job);

    if (parser == NULL)
        return kevy_error_no_memory(job->rows.input->error);
    yajl_config(parser, yajl_dont_validate_strings, 1); /* rows_add() does, and says what helps */
    job->blobs.len = job->name.len = 0;
    job->object_depth = job->array_depth = 0;
    yajl_status status = yajl_parse(parser, (const unsigned char *)line.data, line.len);

    if (status == yajl_status_ok)
        status = yajl_complete_parse(parser);
    if (status == yajl_status_ok && has_lone_surrogate(line))
        rows_refuse(&job->rows, "a \\u escape is only the first half of a character");
    else if (status == yajl_status_ok)
        add_row(job);
    else if (status == yajl_status_client_canceled)
        rows_refuse(&job->rows, "%s", job->fault);
    else
        refuse_syntax(job, parser);
    yajl_free(parser);
    return KEVY_OK;
}

/* With its end. KEVY_NOT_FOUND after the last. */
static enum kevy_status find_line(struct rows *rows, struct kevy_bytes *line_out)
{
    for (;;) {
        *line_out = input_window(rows->input);
        const char *end = memchr(line_out->data, '\n', line_out->len);

        if (end != NULL)
            line_out->len = (size_t)(end + 1 - line_out->data);
        if (end != NULL || rows->input->is_ended)
            return line_out->len > 0 ? KEVY_OK : KEVY_NOT_FOUND;
        KEVY_TRY(rows_grow(rows));
    }
}

static enum kevy_status read_lines(struct job *job, struct loader *loader,
                                   const struct cli_options *options)
{
    struct kevy_bytes line;

    KEVY_TRY(rows_open(&job->rows, loader, options));
    if (job->generator == NULL)
        return kevy_error_no_memory(loader->input->error);
    for (;;) {
        KEVY_TRY(find_line(&job->rows, &line));
        if (!rows_is_loaded(&job->rows) && kevy_trimmed(line).len > 0)
            KEVY_TRY(take_line(job, line));
        KEVY_TRY(rows_pass(&job->rows, line.len, 1));
    }
}

enum kevy_status import_json_lines(struct loader *loader, const struct cli_options *options)
{
    struct job job = { .generator = yajl_gen_alloc(NULL) };
    enum kevy_status status = rows_close(&job.rows, read_lines(&job, loader, options));

    if (job.generator != NULL)
        yajl_gen_free(job.generator);
    kevy_buffer_free(&job.blobs);
    kevy_buffer_free(&job.name);
    return status;
}
