/* kevy-cli export */
#include <inttypes.h>

#include "base/clock.h"
#include "base/hash.h"
#include "base/number.h"
#include "cli/migrate/bookmark.h"
#include "cli/migrate/marker.h"
#include "cli/migrate/meter.h"
#include "cli/migrate/rdb_file.h"
#include "cli/migrate/reader.h"
#include "cli/migrate/rebuild.h"
#include "cli/migrate/scan.h"
#include "cli/migrate/tool.h"
#include "cli/session.h"

enum { PREFIX, RESUME, RDB, FOR, CORE_TYPES };

/* A bookmark costs a sync, so they come further apart as the export goes on. */
enum { FIRST_INTERVAL_MS = 10, LONGEST_INTERVAL_MS = 2000 };

struct job {
    const struct cli_options *options;
    const char *path;
    struct kevy_bytes prefix;
    struct link link;
    struct scan scan;
    struct output output;
    struct reader reader;
    struct rdb_file rdb;
    struct meter meter;
    struct bookmark bookmark;
    int64_t interval_ms;
    int64_t next_bookmark_ms;
    struct kevy_error error;
};

/* The address stands in for the id of a server that gives none. */
static enum kevy_status identify_server(struct job *job)
{
    struct kevy_path address = cli_target_name(&job->options->target);

    KEVY_TRY(link_call(&job->link, WORDS(WORD("INFO"), WORD("server"))));
    const struct cli_reply *info = &job->link.reply;
    const char *line = info->type == CLI_STRING ? strstr(info->text.data, "run_id:") : NULL;
    const char *id = line != NULL ? line : address.text;

    job->bookmark.server = kevy_xxh3((struct kevy_bytes){ id, strcspn(id, "\r\n") }, 0);
    return KEVY_OK;
}

static enum kevy_status take_up_bookmark(struct job *job)
{
    struct bookmark earlier;

    if (!bookmark_load(job->path, &earlier))
        return KEVY_OK;
    if (earlier.request != job->bookmark.request)
        return kevy_error_set(&job->error, KEVY_INVALID,
                              "%s was begun with another prefix, database or format; give the "
                              "same, or leave out --resume",
                              job->path);
    if (earlier.server == job->bookmark.server)
        job->bookmark = earlier;
    else
        cli_complain("the server has restarted, or is another; exporting from the start");
    return KEVY_OK;
}

static enum kevy_status prepare_file(struct job *job)
{
    bool resumes = job->options->own[RESUME] != NULL;

    if (!job->output.is_lasting)
        return tool_do_without_marker(resumes, &job->error);
    KEVY_TRY(identify_server(job));
    if (resumes)
        KEVY_TRY(take_up_bookmark(job));
    KEVY_TRY(bookmark_save(job->path, &job->bookmark, &job->error));
    KEVY_TRY(marker_discard(job->path, &job->error));
    job->rdb.db = (unsigned)job->bookmark.database;
    job->rdb.checksum = job->bookmark.checksum;
    job->reader.key_count = job->bookmark.key_count;
    return output_cut(&job->output, job->bookmark.offset);
}

static enum kevy_status bookmark_if_due(struct job *job)
{
    if (!job->output.is_lasting || job->scan.is_finished ||
        kevy_steady_ms() < job->next_bookmark_ms || !scan_mark(&job->scan, &job->bookmark.mark))
        return KEVY_OK;
    KEVY_TRY(output_settle(&job->output));
    job->bookmark.key_count = job->reader.key_count;
    job->bookmark.offset = job->output.offset;
    job->bookmark.database = job->rdb.db;
    job->bookmark.checksum = job->rdb.checksum;
    job->next_bookmark_ms = kevy_steady_ms() + job->interval_ms;
    job->interval_ms = (int64_t)kevy_min(2 * job->interval_ms, LONGEST_INTERVAL_MS);
    return bookmark_save(job->path, &job->bookmark, &job->error);
}

/* Those of the selected database, from the bookmark on. */
static enum kevy_status write_keys(struct job *job)
{
    const struct cli_reply *names;

    scan_close(&job->scan);
    KEVY_TRY(scan_open(&job->scan, &job->link, job->prefix));
    if (!scan_resume(&job->scan, &job->bookmark.mark))
        return kevy_error_set(&job->error, KEVY_INVALID,
                              "%s was begun by an index of keys that has gone; leave out --resume",
                              job->path);
    meter_clear(&job->meter);
    job->meter = meter_start("keys", job->reader.key_count, scan_share(&job->scan));
    while (!job->scan.is_finished) {
        KEVY_TRY(scan_next(&job->scan, &names));
        KEVY_TRY(reader_read(&job->reader, names));
        KEVY_TRY(bookmark_if_due(job));
        meter_show(&job->meter, job->reader.key_count, scan_share(&job->scan));
    }
    return KEVY_OK;
}

/* KEVY_NOT_FOUND past the server's last. A node of a cluster has only one. */
static enum kevy_status select_database(struct link *link, unsigned db)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    KEVY_TRY(link_call(link, WORDS(WORD("SELECT"), kevy_integer_text(digits, db))));
    if (reply_is_error(&link->reply, "ERR DB index is out of range") ||
        reply_is_error(&link->reply, "ERR SELECT is not allowed in cluster mode"))
        return KEVY_NOT_FOUND;
    return link_check(link, &link->reply, "SELECT");
}

static enum kevy_status write_rdb(struct job *job)
{
    enum kevy_status status;

    if (job->output.offset == 0)
        KEVY_TRY(rdb_file_begin(&job->rdb, job->prefix.len == 0 ? &job->link : NULL));
    for (; (status = select_database(&job->link, job->rdb.db)) == KEVY_OK; job->rdb.db++) {
        KEVY_TRY(write_keys(job));
        job->bookmark.mark = (struct scan_mark){ 0 };
    }
    rdb_file_end(&job->rdb);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status choose_format(struct job *job)
{
    const char *const *own = job->options->own;

    if (own[RDB] == NULL && (own[FOR] != NULL || own[CORE_TYPES] != NULL))
        return kevy_error_set(&job->error, KEVY_SYNTAX, "%s needs --rdb",
                              own[FOR] != NULL ? "--for" : "--core-types");
    if (own[RDB] == NULL)
        return KEVY_OK;
    if (job->options->target.database != 0)
        return kevy_error_set(&job->error, KEVY_SYNTAX,
                              "an RDB file holds all databases, so leave out -n");
    job->reader.sink = &job->rdb.sink;
    KEVY_TRY(rdb_file_into(&job->rdb, &job->output, own[FOR], &job->error));
    job->rdb.only_core_types = own[CORE_TYPES] != NULL;
    return KEVY_OK;
}

/* The file is left alone until the server has answered. */
static enum kevy_status run_job(struct job *job)
{
    const struct cli_options *options = job->options;

    KEVY_TRY(tool_needs(options, 1, "a file, or - for standard output", &job->error));
    KEVY_TRY(choose_format(job));
    job->path = options->words[0];
    job->prefix = kevy_bytes_of(options->own[PREFIX] ? options->own[PREFIX] : "");
    job->bookmark.request = kevy_xxh3(job->prefix, (uint64_t)job->rdb.writer.version << 32 |
                                                       (uint64_t)options->target.database);
    KEVY_TRY(link_open(&job->link, options->target, &job->error));
    KEVY_TRY(output_open(&job->output, job->path, &job->error));
    KEVY_TRY(prepare_file(job));
    KEVY_TRY(options->own[RDB] != NULL ? write_rdb(job) : write_keys(job));
    KEVY_TRY(output_settle(&job->output));
    return job->output.is_lasting ? bookmark_remove(job->path, &job->error) : KEVY_OK;
}

static bool run(const struct cli_options *options)
{
    struct job job = { .options = options, .interval_ms = FIRST_INTERVAL_MS };
    struct rebuild rebuild = rebuild_into(&job.output);

    job.reader = (struct reader){ &job.link, &rebuild.sink, .wants_deadlines = true };
    enum kevy_status status = run_job(&job);

    meter_clear(&job.meter);
    if (status == KEVY_OK)
        fprintf(job.output.is_stdout ? stderr : stdout, "exported %" PRIu64 " keys -> %s\n",
                job.reader.key_count, job.path);
    kevy_rdb_writer_free(&job.rdb.writer);
    output_close(&job.output);
    scan_close(&job.scan);
    link_close(&job.link);
    return tool_conclude(status, &job.error);
}

const struct cli_subcommand cli_export = {
    .name = "export",
    .run = run,
    .options = { [PREFIX] = { "prefix", true },
                 [RESUME] = { "resume", false },
                 [RDB] = { "rdb", false },
                 [FOR] = { "for", true },
                 [CORE_TYPES] = { "core-types", false } },
    .most_words = 1,
};
