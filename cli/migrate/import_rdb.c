/* Imports an RDB file.
 *
 * Its checksum comes last, so a file that can be read twice is checked first, and a fault in it
 * changes nothing. The commands of a key replace it, so resuming starts after any whole key. */
#include <ctype.h>
#include <inttypes.h>

#include "base/clock.h"
#include "cli/migrate/import.h"
#include "rdb/reader.h"
#include "rdb/rebuilder.h"

/* "redis-cli --rdb -" leaves the 40 hexadecimal digits that end a transfer. */
enum { TAIL_BYTES_MAX = 64 };

struct job {
    struct kevy_rdb_sink idler; /* for what is only read */
    struct loader *loader;
    struct input *input;
    struct kevy_rdb_reader reader;
    struct kevy_rdb_rebuilder rebuilder;
    uint64_t start_offset;
    bool has_met_start;
    struct kevy_rdb_sink *sink_from_start;
    bool has_failed_to_send; /* so a failure is not the file's */
    uint64_t sent_key_offset;
    unsigned db;
};

static enum kevy_status look_for_start(struct kevy_rdb_sink *idler, const struct kevy_rdb_key *key)
{
    struct job *job = (struct job *)idler;

    (void)key;
    if (job->reader.offset == job->start_offset) {
        job->has_met_start = true;
        job->reader.sink = job->sink_from_start;
    }
    return KEVY_OK;
}

static enum kevy_status reach(struct job *job, size_t len)
{
    struct input *input = job->input;
    enum kevy_status status = input_reach(input, len);

    if (status == KEVY_OK)
        return KEVY_OK;
    struct kevy_error cause = *input->error;

    return kevy_error_set(input->error, status, "offset %" PRIu64 ": %s", input->offset,
                          cause.message);
}

static enum kevy_status read_tail(struct job *job)
{
    KEVY_TRY(reach(job, TAIL_BYTES_MAX + 1));
    struct kevy_bytes tail = input_window(job->input);

    for (size_t i = 0; i < tail.len; i++) {
        unsigned char byte = (unsigned char)tail.data[i];

        if (i == TAIL_BYTES_MAX || !(isxdigit(byte) || isspace(byte)))
            return kevy_error_set(job->input->error, KEVY_INVALID,
                                  "offset %" PRIu64 ": more follows the end of the RDB data, as in "
                                  "an append-only file; have the server SAVE, and import that",
                                  job->input->offset);
    }
    return KEVY_OK;
}

/* The sink gets all that comes after the start. */
static enum kevy_status read_file(struct job *job, struct kevy_rdb_sink *sink)
{
    struct input *input = job->input;

    kevy_rdb_reader_free(&job->reader);
    job->reader = (struct kevy_rdb_reader){ job->start_offset == 0 ? sink : &job->idler,
                                            .error = input->error };
    job->sink_from_start = sink;
    for (;;) {
        struct kevy_bytes rest = input_window(input);
        enum kevy_status status = kevy_rdb_read(&job->reader, &rest);

        input_take(input, input_window(input).len - rest.len);
        if (status != KEVY_NOT_FOUND)
            return status == KEVY_OK ? read_tail(job) : status;
        if (input->is_ended)
            return kevy_rdb_refuse_end(&job->reader, rest);
        KEVY_TRY(reach(job, job->reader.wanted));
    }
}

static enum kevy_status blame_file(struct job *job, enum kevy_status status, const char *outcome)
{
    struct kevy_error cause = *job->input->error;

    return kevy_error_set(job->input->error, status, "%s: %s; %s", job->input->name, cause.message,
                          outcome);
}

static enum kevy_status check_file(struct job *job)
{
    enum kevy_status status = read_file(job, &job->idler);
    bool resumes = job->start_offset > 0;

    if (status != KEVY_OK)
        return blame_file(job, status,
                          resumes ? "nothing more was imported" : "nothing was imported");
    if (resumes && !job->has_met_start && job->start_offset != job->input->offset)
        return import_refuse_marker(job->loader);
    return input_return_to(job->input, 0);
}

static void queue_select(struct link *link, unsigned db)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    link_queue(link, WORDS(WORD("SELECT"), kevy_integer_text(digits, db)));
}

/* Ends in the first. */
static enum kevy_status find_empty_databases(struct job *job)
{
    struct link *link = job->loader->link;

    for (unsigned db = KEVY_DATABASES; db-- > 0;) {
        queue_select(link, db);
        KEVY_TRY(link_call(link, WORDS(WORD("DBSIZE"))));
        KEVY_TRY(link_read(link));
        if (link->reply.type == CLI_INTEGER && reply_number(&link->reply) == 0)
            job->rebuilder.empty_dbs |= 1U << db;
    }
    return KEVY_OK;
}

static enum kevy_status settle(struct job *job, uint64_t offset)
{
    KEVY_TRY(loader_send(job->loader, offset));
    return loader_finish(job->loader);
}

/* Keys that were sent behind a SELECT that fails would land in the wrong database. */
static enum kevy_status select_database(struct job *job, unsigned db)
{
    KEVY_TRY(settle(job, job->reader.key_end_offset));
    job->db = db;
    queue_select(job->loader->link, db);
    return link_expect(job->loader->link, "SELECT");
}

static enum kevy_status add_command(struct job *job, const struct kevy_rdb_command *command)
{
    const struct kevy_rdb_reader *reader = &job->reader;
    struct slip slip = { .place = reader->is_in_key ? reader->key_offset : reader->offset,
                         .is_sequel = !command->is_first };

    if (command->db != job->db)
        KEVY_TRY(select_database(job, command->db));
    kevy_put_request(loader_add(job->loader, slip), command->argv, command->argc);
    job->sent_key_offset = slip.place;
    return loader_is_full(job->loader) ? loader_send(job->loader, reader->key_end_offset) : KEVY_OK;
}

static enum kevy_status send_command(void *context, const struct kevy_rdb_command *command)
{
    struct job *job = context;
    enum kevy_status status = add_command(job, command);

    job->has_failed_to_send = status != KEVY_OK;
    return status == KEVY_NOT_FOUND ? KEVY_IO : status;
}

/* All before the fault is loaded, but no part of the key that it is in. */
static enum kevy_status end_at_fault(struct job *job, enum kevy_status status)
{
    const struct kevy_rdb_reader *reader = &job->reader;
    struct loader *loader = job->loader;
    bool has_sent_part = reader->is_in_key && job->sent_key_offset == reader->key_offset;

    if (has_sent_part)
        kevy_put_request(loader_add(loader, (struct slip){ .is_extra = true }),
                         WORDS(WORD("DEL"), reader->key.name));
    KEVY_TRY(settle(job, reader->key_end_offset));
    loader->ok_count -= has_sent_part && !loader->has_failed_unit;
    return blame_file(job, status,
                      "the keys before that were imported, with no checksum to vouch for them");
}

static enum kevy_status run_job(struct job *job)
{
    if (job->input->is_lasting)
        KEVY_TRY(check_file(job));
    if (job->start_offset == 0)
        KEVY_TRY(find_empty_databases(job));
    job->loader->meter = meter_start("keys", 0, 0);
    enum kevy_status status = read_file(job, &job->rebuilder.sink);

    if (status == KEVY_OK)
        return settle(job, job->input->offset);
    return job->has_failed_to_send ? status : end_at_fault(job, status);
}

enum kevy_status import_rdb(struct loader *loader, const struct cli_options *options)
{
    struct job job = { .idler.end = look_for_start,
                       .loader = loader,
                       .input = loader->input,
                       .start_offset = loader->marker->offset };

    if (options->target.database != 0)
        return kevy_error_set(job.input->error, KEVY_SYNTAX,
                              "an RDB file names the database of each key, so leave out -n");
    job.rebuilder = kevy_rdb_rebuilder_for(send_command, &job, job.input->error);
    job.rebuilder.now_ms = kevy_unix_ms();
    loader->place_name = "offset";
    enum kevy_status status = run_job(&job);

    kevy_rdb_rebuilder_free(&job.rebuilder);
    kevy_rdb_reader_free(&job.reader);
    return status;
}
