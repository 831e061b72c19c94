#include "cli/reply.h"

#include <errno.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/limits.h"
#include "base/number.h"

enum { FORMAT_PREFIX_LEN = sizeof "txt:" - 1 };

/* What the rest of a value's first line holds. */
enum shape { SHAPE_TEXT, SHAPE_LENGTH, SHAPE_COUNT };

static const struct form {
    char marker;
    enum cli_reply_type type;
    enum shape shape;
} forms[] = {
    { '_', CLI_NULL, SHAPE_TEXT },       { '+', CLI_STATUS, SHAPE_TEXT },
    { '-', CLI_ERROR, SHAPE_TEXT },      { ':', CLI_INTEGER, SHAPE_TEXT },
    { '(', CLI_BIG_NUMBER, SHAPE_TEXT }, { ',', CLI_DOUBLE, SHAPE_TEXT },
    { '#', CLI_BOOLEAN, SHAPE_TEXT },    { '$', CLI_STRING, SHAPE_LENGTH },
    { '!', CLI_ERROR, SHAPE_LENGTH },    { '=', CLI_VERBATIM, SHAPE_LENGTH },
    { '*', CLI_ARRAY, SHAPE_COUNT },     { '~', CLI_SET, SHAPE_COUNT },
    { '%', CLI_MAP, SHAPE_COUNT },       { '>', CLI_PUSH, SHAPE_COUNT },
    { '|', CLI_MAP, SHAPE_COUNT }, /* attributes of the value that follows */
};

struct reader {
    FILE *stream;
    char *line;
    size_t line_capacity;
    unsigned depth;
    struct kevy_error *error;
};

static enum kevy_status read_value(struct reader *reader, struct cli_reply *reply);

static enum kevy_status malformed(struct reader *reader)
{
    return kevy_error_set(reader->error, KEVY_CORRUPT, "the server's reply is not valid RESP");
}

static enum kevy_status cut_short(struct reader *reader)
{
    if (feof(reader->stream) || errno == ECONNRESET)
        return kevy_error_set(reader->error, KEVY_NOT_FOUND, "the server closed the connection");
    if (errno == EINTR)
        return kevy_error_set(reader->error, KEVY_IO, "interrupted; the command may have run");
    return kevy_error_set(reader->error, KEVY_IO, "cannot read the reply: %m");
}

static enum kevy_status read_form(struct reader *reader, struct form *form_out)
{
    int marker = getc(reader->stream);

    for (size_t i = 0; i < KEVY_COUNT_OF(forms); i++) {
        *form_out = forms[i];
        if (marker == form_out->marker)
            return KEVY_OK;
    }
    return marker == EOF ? cut_short(reader) : malformed(reader);
}

/* The line, without its end, is lent until the next one is read. */
static enum kevy_status read_line(struct reader *reader, struct kevy_bytes *line_out)
{
    ssize_t len = getline(&reader->line, &reader->line_capacity, reader->stream);

    *line_out = KEVY_BYTES("");
    if (len <= 0 || reader->line[len - 1] != '\n')
        return cut_short(reader);
    if (len < 2 || reader->line[len - 2] != '\r')
        return malformed(reader);
    *line_out = (struct kevy_bytes){ reader->line, (size_t)len - 2 };
    return KEVY_OK;
}

/* Room for the caller to fill in, or NULL. */
static char *make_text(struct cli_reply *reply, size_t len)
{
    char *text = calloc(len + 1, 1);

    reply->text = (struct kevy_bytes){ text, len };
    return text;
}

static enum kevy_status keep_line(struct reader *reader, struct kevy_bytes line,
                                  struct cli_reply *reply)
{
    char *text = make_text(reply, line.len);

    if (text == NULL)
        return kevy_error_no_memory(reader->error);
    kevy_bytes_copy(text, line);
    return KEVY_OK;
}

static enum kevy_status read_string(struct reader *reader, size_t len, struct cli_reply *reply)
{
    size_t prefix_len = reply->type == CLI_VERBATIM ? FORMAT_PREFIX_LEN : 0;
    char prefix[FORMAT_PREFIX_LEN];
    struct kevy_bytes rest;

    if (len < prefix_len || len > KEVY_MAX_REQUEST_BYTES)
        return malformed(reader);

    char *text = make_text(reply, len - prefix_len);

    if (text == NULL)
        return kevy_error_no_memory(reader->error);
    if (fread(prefix, 1, prefix_len, reader->stream) != prefix_len ||
        fread(text, 1, reply->text.len, reader->stream) != reply->text.len)
        return cut_short(reader);
    KEVY_TRY(read_line(reader, &rest));
    return rest.len == 0 ? KEVY_OK : malformed(reader);
}

/* The array grows as elements arrive, so a count alone costs nothing. */
static enum kevy_status read_elements(struct reader *reader, size_t count, struct cli_reply *reply)
{
    struct kevy_buffer elements = { 0 };

    if (reader->depth == KEVY_MAX_REPLY_DEPTH)
        return kevy_error_set(reader->error, KEVY_TOO_BIG, "the reply is nested too deeply");
    reader->depth++;
    while (reply->count < count) {
        if (kevy_buffer_extend(&elements, sizeof *reply) == NULL)
            return kevy_error_no_memory(reader->error);
        reply->elements = KEVY_ITEMS(&elements, struct cli_reply);
        KEVY_TRY(read_value(reader, &reply->elements[reply->count++]));
    }
    reader->depth--;
    return KEVY_OK;
}

static enum kevy_status read_body(struct reader *reader, struct form form, struct cli_reply *reply)
{
    struct kevy_bytes line;
    int64_t number;

    KEVY_TRY(read_line(reader, &line));
    reply->type = form.type;
    if (form.shape == SHAPE_TEXT)
        return keep_line(reader, line, reply);
    if (!kevy_parse_integer(line, &number) || number < -1)
        return malformed(reader);
    if (number == -1) {
        reply->type = CLI_NULL;
        return keep_line(reader, KEVY_BYTES(""), reply);
    }
    if (form.shape == SHAPE_LENGTH)
        return read_string(reader, (size_t)number, reply);
    return read_elements(reader, (size_t)number * (form.type == CLI_MAP ? 2 : 1), reply);
}

/* Leaves `reply` fit to be freed, whatever happens. */
static enum kevy_status read_value(struct reader *reader, struct cli_reply *reply)
{
    struct form form;

    for (;;) {
        *reply = (struct cli_reply){ 0 };
        KEVY_TRY(read_form(reader, &form));
        KEVY_TRY(read_body(reader, form, reply));
        if (form.marker != '|')
            return KEVY_OK;
        cli_reply_free(reply);
    }
}

enum kevy_status cli_reply_read(FILE *stream, struct cli_reply *reply_out, struct kevy_error *error)
{
    struct reader reader = { .stream = stream, .error = error };
    enum kevy_status status = read_value(&reader, reply_out);

    if (status != KEVY_OK)
        cli_reply_free(reply_out);
    free(reader.line);
    return status;
}

void cli_reply_free(struct cli_reply *reply)
{
    for (size_t i = 0; i < reply->count; i++)
        cli_reply_free(&reply->elements[i]);
    free(reply->elements);
    free((void *)reply->text.data);
    *reply = (struct cli_reply){ 0 };
}
