/* kevy-cli import */
#include "cli/migrate/import.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/hash.h"
#include "cli/migrate/bookmark.h"
#include "cli/migrate/tool.h"
#include "cli/session.h"
#include "rdb/format.h"

struct job {
    const struct cli_options *options;
    const char *path;
    struct link link;
    struct input input;
    struct marker marker;
    struct loader loader;
    struct kevy_error error;
};

struct import_name import_name_of(const char *path)
{
    struct import_name name;
    struct kevy_path whole;
    const char *known = realpath(path, whole.text) != NULL ? whole.text : path;

    snprintf(name.text, sizeof name.text, "kevy-cli:import:%016" PRIx64,
             kevy_xxh3(kevy_bytes_of(known), 0));
    return name;
}

enum kevy_status import_refuse_marker(const struct loader *loader)
{
    return kevy_error_set(loader->input->error, KEVY_INVALID,
                          "offset %" PRIu64
                          " in %s does not fit the file, which must have changed; "
                          "leave out --resume",
                          loader->marker->offset, loader->marker->path.text);
}

static enum kevy_status check_options(struct job *job)
{
    const char *const *own = job->options->own;
    bool has_rows = own[IMPORT_CSV] != NULL || own[IMPORT_JSONL] != NULL;

    KEVY_TRY(tool_needs(job->options, 1, "a file, or - for standard input", &job->error));
    if (own[IMPORT_CSV] != NULL && own[IMPORT_JSONL] != NULL)
        return kevy_error_set(&job->error, KEVY_SYNTAX, "give --csv or --jsonl, not both");
    if (has_rows && (own[IMPORT_PREFIX] == NULL || own[IMPORT_KEY] == NULL))
        return kevy_error_set(&job->error, KEVY_SYNTAX, "rows need --prefix and --key");
    for (int i = has_rows ? IMPORT_FORMAT : IMPORT_PREFIX; i < IMPORT_OPTIONS; i++) {
        if (own[i] != NULL && own[IMPORT_CSV] == NULL)
            return kevy_error_set(&job->error, KEVY_SYNTAX, "--%s needs --csv%s",
                                  cli_import.options[i].name,
                                  i < IMPORT_FORMAT ? " or --jsonl" : "");
    }
    return KEVY_OK;
}

/* This comes before connecting, so that an old marker is gone however early the import dies. */
static enum kevy_status open_marker(struct job *job)
{
    bool resumes = job->options->own[IMPORT_RESUME] != NULL;

    if (!job->input.is_lasting)
        return tool_do_without_marker(resumes, &job->error);
    if (bookmark_exists(job->path))
        return kevy_error_set(&job->error, KEVY_INVALID,
                              "%s is an unfinished export; finish it with export --resume, or "
                              "remove %s.cursor to load what it has",
                              job->path, job->path);
    enum kevy_status status = marker_open(&job->marker, job->path, resumes, &job->error);

    if (status == KEVY_OK || resumes)
        return status;
    cli_complain("%s; this import cannot be resumed", job->error.message);
    return KEVY_OK;
}

/* The server may still hold unread commands of the import that died, and would run them among ours.
 * One that cannot close connections has to do without. */
static enum kevy_status close_predecessor(struct link *link, const char *name)
{
    struct kevy_path label = kevy_path_format(" name=%s ", name);

    KEVY_TRY(link_call(link, WORDS(WORD("CLIENT"), WORD("LIST"))));
    const char *list = link->reply.type == CLI_STRING ? link->reply.text.data : "";
    const char *line = strstr(list, label.text);

    if (line == NULL)
        return KEVY_OK;
    while (line > list && line[-1] != '\n')
        line--;
    line += strcspn(line, "0123456789");
    return link_call(link, WORDS(WORD("CLIENT"), WORD("KILL"), WORD("ID"),
                                 { line, strspn(line, "0123456789") }));
}

static enum kevy_status start(struct job *job)
{
    KEVY_TRY(check_options(job));
    job->path = job->options->words[0];
    KEVY_TRY(input_open(&job->input, job->path, &job->error));
    KEVY_TRY(open_marker(job));
    KEVY_TRY(link_open(&job->link, job->options->target, &job->error));
    if (!job->marker.is_open)
        return KEVY_OK;
    struct import_name name = import_name_of(job->path);

    if (job->options->own[IMPORT_RESUME] != NULL)
        KEVY_TRY(close_predecessor(&job->link, name.text));
    return link_call(&job->link, WORDS(WORD("CLIENT"), WORD("SETNAME"), kevy_bytes_of(name.text)));
}

static enum kevy_status import_by_content(struct loader *loader, const struct cli_options *options)
{
    KEVY_TRY(input_reach(loader->input, KEVY_RDB_HEADER_BYTES));
    struct kevy_bytes start = input_window(loader->input);

    if (kevy_bytes_start_with(start, WORD("\x1f\x8b")))
        return kevy_error_set(loader->input->error, KEVY_INVALID,
                              "%s is compressed with gzip; pipe it through zcat",
                              loader->input->name);
    return kevy_rdb_version_of(start) != 0 ? import_rdb(loader, options)
                                           : import_commands(loader, options);
}

static enum kevy_status load(struct job *job)
{
    const struct cli_options *options = job->options;
    struct loader *loader = &job->loader;
    enum kevy_status status;

    if (options->own[IMPORT_CSV] != NULL)
        status = import_table(loader, options);
    else if (options->own[IMPORT_JSONL] != NULL)
        status = import_json_lines(loader, options);
    else
        status = import_by_content(loader, options);
    meter_clear(&loader->meter);
    printf("imported: %" PRIu64 " ok, %" PRIu64 " errors, offset %" PRIu64 "\n", loader->ok_count,
           loader->error_count, job->marker.offset);
    if (status == KEVY_OK && loader->error_count > 0)
        return kevy_error_set(&job->error, KEVY_INVALID, "not all of %s was loaded",
                              job->input.name);
    return status;
}

/* Where there are no rows for it to be the key of, --key is that of --cert. */
static struct cli_options with_tls_key(struct cli_options options)
{
    if (options.own[IMPORT_CSV] == NULL && options.own[IMPORT_JSONL] == NULL &&
        options.target.tls.cert_file != NULL && options.target.tls.key_file == NULL) {
        options.target.tls.key_file = options.own[IMPORT_KEY];
        options.own[IMPORT_KEY] = NULL;
    }
    return options;
}

static bool run(const struct cli_options *options)
{
    struct cli_options chosen = with_tls_key(*options);
    struct job job = { .options = &chosen };

    job.loader = (struct loader){ &job.link, &job.input, &job.marker,
                                  .is_strict = options->own[IMPORT_STRICT] != NULL };
    enum kevy_status status = start(&job);

    if (status == KEVY_OK)
        status = load(&job);
    loader_free(&job.loader);
    link_close(&job.link);
    marker_close(&job.marker);
    input_close(&job.input);
    return tool_conclude(status, &job.error);
}

const struct cli_subcommand cli_import = {
    .name = "import",
    .run = run,
    .options = { [IMPORT_STRICT] = { "strict", false },
                 [IMPORT_RESUME] = { "resume", false },
                 [IMPORT_CSV] = { "csv", false },
                 [IMPORT_JSONL] = { "jsonl", false },
                 [IMPORT_PREFIX] = { "prefix", true },
                 [IMPORT_KEY] = { "key", true },
                 [IMPORT_ENCODING] = { "encoding", true },
                 [IMPORT_FORMAT] = { "format", true },
                 [IMPORT_SEPARATOR] = { "separator", true },
                 [IMPORT_COLUMNS] = { "columns", true },
                 [IMPORT_NULL] = { "null", true } },
    .most_words = 1,
};
