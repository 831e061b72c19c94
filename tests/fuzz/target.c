#include "tests/fuzz/target.h"

#include <glob.h>
#include <stdlib.h>

#include "base/file.h"

const struct target *const targets[] = {
    &requests_target,    &replies_target, &commands_target, &queries_target,  &ring_target,
    &effects_target,     &values_target,  &log_target,      &segments_target, &backup_target,
    &replication_target, &rdb_target,     &dump_target,     &toml_target,     &sql_target,
    &json_target,        &acl_target,     &lua_target,
};

const size_t target_count = KEVY_COUNT_OF(targets);

static void pass_on(struct kevy_bytes input, struct sink *sink)
{
    sink->take(sink, input);
}

static void each_file(const char *inputs, const char *folder,
                      void (*use)(struct kevy_bytes content, struct sink *sink), struct sink *sink)
{
    glob_t found = { 0 };
    struct kevy_bytes content;
    struct kevy_error error;

    glob(kevy_path_format("%s/%s/*", inputs, folder).text, 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        EXPECT(kevy_file_map(found.gl_pathv[i], &content, &error) == KEVY_OK);
        use(content, sink);
        kevy_file_unmap(content);
    }
    globfree(&found);
}

void target_each_input(const struct target *target, const char *inputs, struct sink *sink)
{
    each_file(inputs, target->name, pass_on, sink);
    if (target->derive != NULL)
        each_file(inputs, commands_target.name, target->derive, sink);
}

void sink_take_buffer(struct sink *sink, struct kevy_buffer *input)
{
    EXPECT(!input->failed);
    sink->take(sink, kevy_buffer_bytes(input));
    kevy_buffer_free(input);
}

struct kevy_bytes exact_copy(struct kevy_bytes bytes)
{
    char *copy = malloc(kevy_max(bytes.len, 1));

    EXPECT(copy != NULL);
    kevy_bytes_copy(copy, bytes);
    return (struct kevy_bytes){ copy, bytes.len };
}

struct kevy_bytes cut_at(struct kevy_bytes *rest, char separator)
{
    const char *end = memchr(rest->data, separator, rest->len);
    struct kevy_bytes front = { rest->data, end != NULL ? (size_t)(end - rest->data) : rest->len };

    *rest = kevy_bytes_after(*rest, front.len + (end != NULL));
    return front;
}

FILE *nowhere(void)
{
    static FILE *stream;

    if (stream == NULL)
        stream = fopen("/dev/null", "we");
    return stream;
}

void report_breach(const char *file, int line, const char *promise)
{
    fprintf(stderr, "%s:%d: expected %s\n", file, line, promise);
    abort();
}
