#include "cli/migrate/rdb_file.h"

#include "cli/migrate/tool.h"
#include "cli/session.h"
#include "rdb/payload.h"

static enum kevy_status sum_and_drain(struct rdb_file *file, size_t start)
{
    struct kevy_bytes added = kevy_bytes_after(kevy_buffer_bytes(&file->output->pending), start);

    file->checksum = kevy_rdb_checksum(file->checksum, added);
    return output_drain(file->output);
}

static void tell_of_fields(struct rdb_file *file)
{
    if (file->writer.code != KEVY_RDB_TIMED_HASH || file->writer.version != KEVY_RDB_REDIS_7_0 ||
        file->has_told_of_fields)
        return;
    file->has_told_of_fields = true;
    cli_complain("\"%s\" has fields with deadlines, so the file needs Redis 7.4 or later; for "
                 "Valkey give --for valkey",
                 excerpt_of(file->sink.key).text);
}

/* Redis loads no file at all that has a value of a module which it lacks. Documents and series
 * count as such. */
static enum kevy_status leave_out(struct rdb_file *file)
{
    if (!file->has_left_out)
        cli_complain("leaving out \"%s\", and any other key that is of none of Redis's own types",
                     excerpt_of(file->sink.key).text);
    file->has_left_out = true;
    return KEVY_NOT_FOUND;
}

/* A payload is in the form that its server chose, so it is read and written again. */
static enum kevy_status write_key(struct sink *sink, struct kevy_bytes payload, int64_t deadline_ms)
{
    struct rdb_file *file = (struct rdb_file *)sink;
    struct kevy_rdb_key key = { file->db, sink->key, .deadline_ms = deadline_ms };
    size_t start = file->output->pending.len;
    struct kevy_error cause = { "its payload is of an unknown version" };
    bool is_of_module = payload.len > 0 && payload.data[0] == KEVY_RDB_MODULE;

    if (is_of_module && file->only_core_types)
        return leave_out(file);
    if (!kevy_rdb_is_sealed(payload) ||
        kevy_rdb_read_value(payload, key, &file->writer.sink, &cause) != KEVY_OK)
        return kevy_error_set(
            file->output->error, KEVY_INVALID, "cannot export \"%s\": %s%s",
            excerpt_of(sink->key).text, cause.message,
            is_of_module ? "; add --core-types to leave out all but Redis's own types" : "");
    tell_of_fields(file);
    return sum_and_drain(file, start);
}

enum kevy_status rdb_file_into(struct rdb_file *file, struct output *output, const char *loader,
                               struct kevy_error *error)
{
    unsigned version = KEVY_RDB_REDIS_7_0;

    if (loader != NULL && strcasecmp(loader, "redis") == 0)
        version = KEVY_RDB_REDIS_7_4;
    else if (loader != NULL && strcasecmp(loader, "valkey") == 0)
        version = KEVY_RDB_VALKEY_9;
    else if (loader != NULL)
        return kevy_error_set(error, KEVY_SYNTAX, "--for takes redis or valkey");
    *file = (struct rdb_file){ .sink.whole = write_key,
                               .output = output,
                               .writer = kevy_rdb_writer_into(&output->pending, version, true) };
    return KEVY_OK;
}

/* There are none before Redis 7. */
static enum kevy_status write_functions(struct rdb_file *file, struct link *link)
{
    KEVY_TRY(link_call(link, WORDS(WORD("FUNCTION"), WORD("DUMP"))));
    if (reply_is_error(&link->reply, "ERR unknown command"))
        return KEVY_OK;
    KEVY_TRY(link_check(link, &link->reply, "FUNCTION DUMP"));
    if (!kevy_rdb_is_sealed(link->reply.text))
        return kevy_error_set(link->error, KEVY_INVALID, "FUNCTION DUMP gave an unknown version");
    return kevy_rdb_read_libraries(link->reply.text, &file->writer.sink, link->error);
}

enum kevy_status rdb_file_begin(struct rdb_file *file, struct link *link)
{
    kevy_rdb_put_header(&file->output->pending, file->writer.version);
    if (link != NULL)
        KEVY_TRY(write_functions(file, link));
    return sum_and_drain(file, 0);
}

void rdb_file_end(struct rdb_file *file)
{
    kevy_rdb_put_end(&file->output->pending, file->checksum);
}
