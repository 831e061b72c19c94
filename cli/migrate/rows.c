#include "cli/migrate/rows.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/blanks.h"
#include "base/limits.h"
#include "base/ordering.h"
#include "base/utf8.h"
#include "cli/migrate/tool.h"
#include "protocol/reply.h"

#define UTF8_MARK WORD(KEVY_BYTE_ORDER_MARK)

void split_names(struct kevy_bytes list, struct kevy_buffer *names)
{
    struct kevy_bytes name;

    for (bool has_more = true; has_more;) {
        has_more = kevy_bytes_cut(&list, ',', &name);
        name = kevy_trimmed(name);
        kevy_buffer_put(names, &name, sizeof name);
    }
}

const struct kevy_bytes *sort_and_find_repeat(void *items, size_t count, size_t size)
{
    if (count > 1)
        qsort(items, count, size, kevy_bytes_order);
    for (size_t i = 1; i < count; i++) {
        const void *item = (const char *)items + i * size;

        if (kevy_bytes_order((const char *)item - size, item) == 0)
            return item;
    }
    return NULL;
}

/* NULL for UTF-8, and for bytes that are kept as they are. */
static const char *encoding_of(struct rows *rows, const char *given)
{
    struct kevy_bytes start = input_window(rows->input);

    rows->is_binary = given != NULL && strcasecmp(given, "binary") == 0;
    if (rows->is_binary || kevy_bytes_start_with(start, UTF8_MARK))
        return NULL;
    if (kevy_bytes_start_with(start, WORD("\xff\xfe")))
        return "UTF-16LE";
    return kevy_bytes_start_with(start, WORD("\xfe\xff")) ? "UTF-16BE" : given;
}

enum kevy_status rows_open(struct rows *rows, struct loader *loader,
                           const struct cli_options *options)
{
    struct input *input = loader->input;

    *rows = (struct rows){ .loader = loader,
                           .input = input,
                           .prefix = kevy_bytes_of(options->own[IMPORT_PREFIX]),
                           .line = 1,
                           .resume_offset = loader->marker->offset };
    loader->place_name = "line";
    split_names(kevy_bytes_of(options->own[IMPORT_KEY]), &rows->key_names);
    if (rows->key_names.failed)
        return kevy_error_no_memory(input->error);
    KEVY_TRY(input_reach(input, UTF8_MARK.len));
    const char *encoding = encoding_of(rows, options->own[IMPORT_ENCODING]);

    if (encoding != NULL)
        KEVY_TRY(input_convert(input, encoding));
    KEVY_TRY(input_reach(input, UTF8_MARK.len));
    rows->has_byte_order_mark = kevy_bytes_start_with(input_window(input), UTF8_MARK);
    input_take(input, rows->has_byte_order_mark ? UTF8_MARK.len : 0);
    return KEVY_OK;
}

static enum kevy_status load_the_rest(struct rows *rows, enum kevy_status status)
{
    bool is_file_damaged =
        status == KEVY_CORRUPT && cli_connection_is_open(&rows->loader->link->connection);

    if (status != KEVY_NOT_FOUND && !is_file_damaged)
        return status;
    if (status == KEVY_NOT_FOUND && rows_is_loaded(rows))
        return import_refuse_marker(rows->loader);
    KEVY_TRY(loader_send(rows->loader, rows->input->offset));
    KEVY_TRY(loader_finish(rows->loader));
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

enum kevy_status rows_close(struct rows *rows, enum kevy_status status)
{
    status = load_the_rest(rows, status);
    kevy_buffer_free(&rows->key_names);
    kevy_buffer_free(&rows->fields);
    kevy_buffer_free(&rows->key);
    return status;
}

enum kevy_status rows_grow(struct rows *rows)
{
    if (input_window(rows->input).len < KEVY_MAX_STRING_BYTES)
        return input_grow(rows->input);
    return kevy_error_set(rows->input->error, KEVY_CORRUPT,
                          "%s: line %" PRIu64 ": the row has no end within %zu MiB",
                          rows->input->name, rows->line, KEVY_MAX_STRING_BYTES / KEVY_MIB);
}

void rows_refuse(struct rows *rows, const char *format, ...)
{
    struct kevy_error reason;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(reason.message, sizeof reason.message, format, arguments);
    va_end(arguments);
    loader_refuse(rows->loader, rows->line, reason.message);
}

static bool check_text(struct rows *rows, const struct field *fields, size_t count)
{
    for (size_t i = 0; i < count && !rows->is_binary; i++) {
        if (!kevy_is_utf8(fields[i].name) || !kevy_is_utf8(fields[i].value)) {
            rows_refuse(rows,
                        "\"%s\" is not UTF-8; give the file's --encoding, such as windows-1252, or "
                        "binary to keep the bytes",
                        excerpt_of(fields[i].name).text);
            return false;
        }
    }
    return true;
}

static struct kevy_bytes value_of(struct kevy_bytes name, const struct field *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kevy_bytes_equal(fields[i].name, name))
            return fields[i].value;
    }
    return WORD("");
}

static bool make_key(struct rows *rows, const struct field *fields, size_t count)
{
    rows->key.len = 0;
    for (size_t i = 0; i < KEVY_ITEM_COUNT(&rows->key_names, struct kevy_bytes); i++) {
        struct kevy_bytes name = KEVY_ITEMS(&rows->key_names, struct kevy_bytes)[i];
        struct kevy_bytes value = value_of(name, fields, count);

        if (value.len == 0) {
            rows_refuse(rows, "the key, \"%s\", is missing or empty", excerpt_of(name).text);
            return false;
        }
        kevy_buffer_append(&rows->key, i == 0 ? rows->prefix : WORD(":"));
        kevy_buffer_append(&rows->key, value);
    }
    return true;
}

void rows_add(struct rows *rows)
{
    const struct field *fields = KEVY_ITEMS(&rows->fields, struct field);
    size_t count = KEVY_ITEM_COUNT(&rows->fields, struct field);

    if (!check_text(rows, fields, count) || !make_key(rows, fields, count))
        return;
    struct kevy_bytes key = kevy_buffer_bytes(&rows->key);

    kevy_put_request(loader_add(rows->loader, (struct slip){ .is_extra = true }),
                     WORDS(WORD("DEL"), key));
    struct kevy_reply writer = { .out = loader_add(rows->loader,
                                                   (struct slip){ .place = rows->line }) };

    kevy_reply_array(&writer, 2 + 2 * count);
    kevy_reply_bulk(&writer, WORD("HSET"));
    kevy_reply_bulk(&writer, key);
    for (size_t i = 0; i < count; i++) {
        kevy_reply_bulk(&writer, fields[i].name);
        kevy_reply_bulk(&writer, fields[i].value);
    }
}

enum kevy_status rows_pass(struct rows *rows, size_t len, uint64_t line_count)
{
    struct loader *loader = rows->loader;
    bool was_loaded = rows_is_loaded(rows);

    if (rows->fields.failed || rows->key.failed)
        return kevy_error_no_memory(rows->input->error);
    if (!was_loaded && !rows->has_started) {
        loader->meter = meter_start("rows", 0, input_share(rows->input));
        rows->has_started = true;
    }
    input_take(rows->input, len);
    rows->line += line_count;
    rows->fields.len = 0;
    if (was_loaded && rows->input->offset > rows->resume_offset)
        return import_refuse_marker(loader);
    if (loader_is_full(loader) || (loader->is_strict && loader->error_count > 0))
        return loader_send(loader, rows->input->offset);
    return KEVY_OK;
}
