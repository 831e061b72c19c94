/* kevy-cli sql: its arguments, its input and its exit code. */
#include <sys/stat.h>

#include "base/limits.h"
#include "cli/options.h"
#include "cli/sql/apply.h"
#include "cli/sql/output.h"

enum { APPLY, SKIP_UNSERVED, DIALECT };

struct job {
    const struct cli_options *options;
    struct sql_pool pool;
    const char *path;
    bool is_plan;
    enum sql_dialect dialect;
    struct kevy_bytes mapped;
    struct kevy_buffer piped;
    struct kevy_error error;
};

static enum kevy_status take_dialect(struct job *job, const char *name)
{
    static const char *const names[] = { [SQL_POSTGRESQL] = "postgresql|postgres",
                                         [SQL_MYSQL] = "mysql|mariadb",
                                         [SQL_SQLITE] = "sqlite" };

    for (job->dialect = SQL_POSTGRESQL; job->dialect < KEVY_COUNT_OF(names); job->dialect++) {
        if (sql_is_among(kevy_bytes_of(name), names[job->dialect]))
            return KEVY_OK;
    }
    return kevy_error_set(&job->error, KEVY_SYNTAX, "--dialect takes postgresql, mysql or sqlite");
}

static enum kevy_status take_arguments(struct job *job)
{
    const struct cli_options *options = job->options;
    const char *const *own = options->own;

    if (options->word_count != 2 ||
        (strcmp(options->words[0], "compile") != 0 && strcmp(options->words[0], "plan") != 0))
        return kevy_error_set(&job->error, KEVY_SYNTAX,
                              "usage: sql compile FILE [--apply [--url HOST:PORT]] "
                              "[--skip-unserved], or sql plan FILE");
    job->is_plan = strcmp(options->words[0], "plan") == 0;
    job->path = options->words[1];
    if (job->is_plan && (own[APPLY] != NULL || own[SKIP_UNSERVED] != NULL))
        return kevy_error_set(&job->error, KEVY_SYNTAX,
                              "--apply and --skip-unserved go with compile, not with plan");
    if (options->url.text[0] != '\0' && own[APPLY] == NULL)
        return kevy_error_set(&job->error, KEVY_SYNTAX, "--url goes with --apply");
    return own[DIALECT] != NULL ? take_dialect(job, own[DIALECT]) : KEVY_OK;
}

static enum kevy_status read_stream(struct job *job)
{
    enum { CHUNK_BYTES = 64 * KEVY_KIB };
    FILE *stream = strcmp(job->path, "-") == 0 ? stdin : fopen(job->path, "re");
    enum kevy_status status = KEVY_OK;

    if (stream == NULL)
        return kevy_error_set(&job->error, KEVY_IO, "cannot open %s: %m", job->path);
    while (status == KEVY_OK && !feof(stream)) {
        char *room = kevy_buffer_reserve(&job->piped, CHUNK_BYTES);

        if (room != NULL)
            job->piped.len += fread(room, 1, CHUNK_BYTES, stream);
        if (room == NULL || ferror(stream))
            status = kevy_error_set(&job->error, KEVY_IO, "cannot read %s: %m", job->path);
    }
    if (stream != stdin)
        fclose(stream);
    return status;
}

/* A file is mapped, so that a dump of any size needs no memory of its own. */
static enum kevy_status read_input(struct job *job, struct kevy_bytes *text_out)
{
    struct stat facts;

    if (strcmp(job->path, "-") != 0 && stat(job->path, &facts) == 0 && S_ISREG(facts.st_mode))
        KEVY_TRY(kevy_file_map(job->path, &job->mapped, &job->error));
    else
        KEVY_TRY(read_stream(job));
    *text_out = job->mapped.len > 0 ? job->mapped : kevy_buffer_bytes(&job->piped);
    return KEVY_OK;
}

static enum kevy_status refuse(struct job *job, struct sql_fault fault)
{
    return kevy_error_set(&job->error, KEVY_INVALID, "%s: line %zu, col %zu: %s", job->path,
                          fault.position.line, fault.position.column, fault.message);
}

static enum kevy_status report(struct job *job, const struct sql_program *program)
{
    size_t unserved = sql_unserved_count(program);

    sql_print_report(program, stdout);
    if (unserved == 0)
        return KEVY_OK;
    return kevy_error_set(&job->error, KEVY_INVALID, "%s: %zu quer(ies) not served", job->path,
                          unserved);
}

static enum kevy_status deliver(struct job *job, const struct sql_program *program)
{
    for (size_t i = 0; job->options->own[SKIP_UNSERVED] == NULL && i < program->plans.count; i++) {
        const struct sql_plan *plan = program->plans.items[i];

        if (plan->fault.message != NULL)
            return refuse(job, plan->fault);
    }
    if (job->options->own[APPLY] != NULL)
        return sql_apply(program, &job->options->target, &job->error);
    sql_print_script(program, stdout);
    return KEVY_OK;
}

static enum kevy_status work(struct job *job)
{
    struct sql_program program;
    struct kevy_bytes text;

    KEVY_TRY(take_arguments(job));
    KEVY_TRY(read_input(job, &text));
    enum sql_dialect dialect =
        job->dialect != SQL_STANDARD ? job->dialect : sql_guess_dialect(text);
    struct sql_fault fault = sql_compile(&job->pool, text, dialect, &program);

    if (fault.message != NULL)
        return refuse(job, fault);
    return job->is_plan ? report(job, &program) : deliver(job, &program);
}

static bool run(const struct cli_options *options)
{
    struct job job = { .options = options };
    enum kevy_status status = work(&job);

    if (cli_flush_output(&job.error) != KEVY_OK)
        status = KEVY_IO;
    if (status != KEVY_OK)
        sql_print_line(&job.pool, stderr, "kevy-cli sql: %s", job.error.message);
    kevy_file_unmap(job.mapped);
    kevy_buffer_free(&job.piped);
    sql_pool_free(&job.pool);
    return status == KEVY_OK;
}

const struct cli_subcommand cli_sql = {
    .name = "sql",
    .run = run,
    .options = { [APPLY] = { .name = "apply" },
                 [SKIP_UNSERVED] = { .name = "skip-unserved" },
                 [DIALECT] = { "dialect", true } },
    .most_words = 2,
};
