#include "tests/unit/embed/fixture.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/file.h"

enum { KEPT_TEXTS = 8, TEXT_BYTES = 4096 };

struct kevy *db;

static char path[] = "/tmp/kevy-embed-XXXXXX";

const char *directory(void)
{
    if (strstr(path, "XXXXXX") != NULL)
        ck_assert_ptr_nonnull(mkdtemp(path));
    return path;
}

void remove_directory(void)
{
    kevy_file_remove_tree(path, &(struct kevy_error){ 0 });
}

static void open_at(const char *place, const char *settings)
{
    struct kevy_error error;

    close_db();
    if (kevy_open(place, settings, &db, &error) != KEVY_OK)
        ck_abort_msg("cannot open: %s", error.message);
}

void open_memory(const char *settings)
{
    open_at(NULL, settings);
}

void open_disk(const char *settings)
{
    open_at(directory(), settings);
}

void close_db(void)
{
    struct kevy_error error;

    if (kevy_close(db, &error) != KEVY_OK)
        ck_abort_msg("cannot close: %s", error.message);
    db = NULL;
}

static void tidy(void)
{
    close_db();
    remove_directory();
}

void add_fixture(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, tidy);
}

void expect(enum kevy_status got, enum kevy_status wanted, const char *words, const char *file,
            int line)
{
    if (got != wanted || (words[0] != '\0' && strstr(kevy_message(db), words) == NULL))
        ck_abort_msg("%s:%d: got \"%s\", and the message is \"%s\"", file, line,
                     kevy_status_text(got), kevy_message(db));
}

const char *text_of(const char *format, ...)
{
    static _Thread_local char texts[KEPT_TEXTS][TEXT_BYTES];
    static _Thread_local unsigned count;
    char *text = texts[count++ % KEPT_TEXTS];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, TEXT_BYTES, format, arguments);
    va_end(arguments);
    return text;
}

static const char *keep(struct kevy_buffer *buffer)
{
    const char *text = text_of("%.*s", (int)buffer->len, kevy_buffer_bytes(buffer).data);

    kevy_buffer_free(buffer);
    return text;
}

/* The room is borrowed so that a test of failing allocations has none of ours to fail. */
const char *joined(struct kevy_strings strings)
{
    char room[TEXT_BYTES];
    struct kevy_buffer text = kevy_buffer_over(room, sizeof room);

    for (size_t i = 0; i < strings.count; i++)
        kevy_buffer_printf(&text, "%s%s", i > 0 ? " " : "",
                           strings.items[i].data != NULL ? strings.items[i].data : "nil");
    return keep(&text);
}

static void render(const struct kevy_result *result, struct kevy_buffer *text)
{
    if (result->type == KEVY_RESULT_INTEGER) {
        kevy_buffer_printf(text, ":%lld", (long long)result->integer);
    } else if (result->type != KEVY_RESULT_ARRAY) {
        kevy_buffer_printf(text, "%s",
                           result->type == KEVY_RESULT_NULL ? "nil" : result->string.data);
    } else {
        kevy_buffer_printf(text, "[");
        for (size_t i = 0; i < result->count; i++) {
            kevy_buffer_put(text, " ", i > 0);
            render(&result->items[i], text);
        }
        kevy_buffer_printf(text, "]");
    }
}

const char *run(struct kevy *handle, const char *line)
{
    char room[TEXT_BYTES];
    struct kevy_buffer text = kevy_buffer_over(room, sizeof room);
    struct kevy_result *result;

    if (kevy_exec(handle, line, &result) != KEVY_OK)
        ck_abort_msg("%s: %s", line, kevy_message(handle));
    render(result, &text);
    kevy_free(result);
    return keep(&text);
}

const char *keys_of(struct kevy_hits *hits)
{
    struct kevy_bytes keys[64];

    ck_assert_uint_le(hits->count, KEVY_COUNT_OF(keys));
    for (size_t i = 0; i < hits->count; i++)
        keys[i] = hits->items[i].key;
    const char *text = joined((struct kevy_strings){ keys, hits->count });

    kevy_free(hits);
    return text;
}
