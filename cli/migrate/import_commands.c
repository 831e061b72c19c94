/* Imports a file of commands, so that it can be resumed after a kill at any moment.
 *
 * The server may have run more than the marker says, and resuming sends that again.
 * 1. Most commands do no harm when they are repeated in order.
 * 2. One that would, but is part of a rebuild (command_file.h), is repeated from that one's DEL.
 * 3. Any other goes in a transaction that also stores its end's offset in a key, the *receipt*.
 *    Resuming starts no earlier than that. An export has no such commands. */
#include "base/number.h"
#include "cli/migrate/command_file.h"
#include "cli/migrate/import.h"

struct job {
    struct loader *loader;
    struct link *link;
    struct command_file file;
    struct import_name receipt;
    int64_t home_database; /* which has the receipt */
    int64_t database;
    uint64_t end_offset; /* of the last command that was added */
    bool is_in_own_transaction;
    bool owes_receipt; /* in the transaction at hand */
    bool has_left_receipt;
};

static void put_select(struct kevy_buffer *out, int64_t database)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    kevy_put_request(out, WORDS(WORD("SELECT"), kevy_integer_text(digits, database)));
}

static struct kevy_buffer *add_extra(struct job *job)
{
    return loader_add(job->loader, (struct slip){ .is_extra = true });
}

static void add_receipt(struct job *job, uint64_t offset)
{
    char digits[KEVY_INTEGER_TEXT_MAX];
    bool is_away = job->database != job->home_database;

    if (is_away)
        put_select(add_extra(job), job->home_database);
    kevy_put_request(add_extra(job), WORDS(WORD("SET"), kevy_bytes_of(job->receipt.text),
                                           kevy_integer_text(digits, (int64_t)offset)));
    if (is_away)
        put_select(add_extra(job), job->database);
    job->has_left_receipt = true;
}

/* Moves the marker up to any receipt, and then deletes that. Selects the home database. */
static enum kevy_status cash_receipt(struct job *job, bool is_ours)
{
    struct kevy_bytes key = kevy_bytes_of(job->receipt.text);

    if (job->database != job->home_database) {
        put_select(&job->link->queue, job->home_database);
        KEVY_TRY(link_expect(job->link, "SELECT"));
    }
    KEVY_TRY(link_call(job->link, WORDS(WORD("GET"), key)));
    if (job->link->reply.type != CLI_STRING)
        return KEVY_OK;
    if (is_ours)
        KEVY_TRY(marker_advance(job->loader->marker, (uint64_t)reply_number(&job->link->reply),
                                job->link->error));
    return link_demand(job->link, WORDS(WORD("DEL"), key));
}

static void begin_own_transaction(struct job *job)
{
    kevy_put_request(loader_add(job->loader, (struct slip){ .is_extra = true, .is_multi = true }),
                     WORDS(WORD("MULTI")));
    job->is_in_own_transaction = true;
}

static void end_own_transaction(struct job *job)
{
    if (!job->is_in_own_transaction)
        return;
    add_receipt(job, job->end_offset);
    kevy_put_request(loader_add(job->loader, (struct slip){ .is_extra = true, .is_exec = true }),
                     WORDS(WORD("EXEC")));
    job->is_in_own_transaction = false;
    job->owes_receipt = false;
}

/* Adds what must come before the command at hand. */
static void safeguard(struct job *job)
{
    const struct command_file *file = &job->file;

    if (file->nature == CUMULATIVE && !file->is_in_rebuild) {
        if (!job->is_in_own_transaction && !file->is_in_transaction)
            begin_own_transaction(job);
        job->owes_receipt = true;
    } else if (file->nature != CUMULATIVE && file->nature != REPEATABLE) {
        end_own_transaction(job);
        if (file->nature == COMMITS && job->owes_receipt)
            add_receipt(job, file->input->offset);
        job->owes_receipt &= file->is_in_transaction;
    }
}

static void follow_select(struct job *job)
{
    if (job->file.nature == SELECTS)
        kevy_parse_integer(job->file.argv[1], &job->database);
}

static void add_command(struct job *job)
{
    const struct command_file *file = &job->file;
    struct slip slip = { .place = file->offset,
                         .is_multi = file->nature == OPENS,
                         .is_exec = file->nature == COMMITS };

    if (job->loader->marker->is_open)
        safeguard(job);
    if (file->frame.len > 0)
        kevy_buffer_append(loader_add(job->loader, slip), file->frame);
    else
        kevy_put_request(loader_add(job->loader, slip), file->argv, file->argc);
    follow_select(job);
    job->end_offset = file->input->offset;
}

static enum kevy_status send_batch(struct job *job)
{
    end_own_transaction(job);
    return loader_send(job->loader, job->end_offset);
}

/* All before a fault in the file is loaded, but for the batch of a transaction that it cuts off. */
static enum kevy_status send_commands(struct job *job)
{
    struct command_file *file = &job->file;
    enum kevy_status status;

    job->loader->meter = meter_start("commands", 0, input_share(file->input));
    job->end_offset = file->input->offset;
    while ((status = command_file_next(file)) == KEVY_OK) {
        add_command(job);
        if (loader_is_full(job->loader) && !file->is_in_transaction)
            KEVY_TRY(send_batch(job));
    }
    if (status == KEVY_NOT_FOUND)
        job->end_offset = file->input->offset;
    if (!file->is_in_transaction)
        KEVY_TRY(send_batch(job));
    KEVY_TRY(loader_finish(job->loader));
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

/* Passes all that is loaded, which proves that the marker lies between two commands. */
static enum kevy_status pass_loaded(struct job *job)
{
    struct command_file *file = &job->file;
    uint64_t offset = job->loader->marker->offset;

    while (file->input->offset < offset) {
        enum kevy_status status = command_file_next(file);

        if (status == KEVY_NOT_FOUND)
            break;
        if (status != KEVY_OK)
            return status == KEVY_CORRUPT ? import_refuse_marker(job->loader) : status;
        follow_select(job);
    }
    if (file->input->offset != offset || file->is_in_transaction)
        return import_refuse_marker(job->loader);
    return KEVY_OK;
}

/* The start of the rebuild that the marker is in, if the rest of that cannot be repeated alone. */
static uint64_t safe_offset(struct command_file *file)
{
    uint64_t offset = file->input->offset;
    uint64_t rebuild_offset = file->rebuild_offset;

    while (file->is_in_rebuild && command_file_next(file) == KEVY_OK &&
           file->rebuild_offset == rebuild_offset) {
        if (file->is_in_rebuild && file->nature == CUMULATIVE)
            return rebuild_offset;
    }
    return offset;
}

static enum kevy_status resume(struct job *job)
{
    struct command_file *file = &job->file;

    KEVY_TRY(pass_loaded(job));
    KEVY_TRY(input_return_to(file->input, safe_offset(file)));
    file->is_in_rebuild = false;
    file->is_in_transaction = false;
    if (job->database == job->home_database)
        return KEVY_OK;
    put_select(&job->link->queue, job->database);
    return link_expect(job->link, "SELECT");
}

/* After a failure of the connection the receipt stays, for the next run. */
static enum kevy_status run_job(struct job *job, bool resumes)
{
    if (job->loader->marker->is_open)
        KEVY_TRY(cash_receipt(job, resumes));
    if (resumes)
        KEVY_TRY(resume(job));
    enum kevy_status status = send_commands(job);

    if (job->has_left_receipt && status != KEVY_IO && status != KEVY_NO_MEMORY &&
        cli_connection_is_open(&job->link->connection))
        KEVY_TRY(cash_receipt(job, true));
    return status;
}

enum kevy_status import_commands(struct loader *loader, const struct cli_options *options)
{
    struct job job = { .loader = loader,
                       .link = loader->link,
                       .file.input = loader->input,
                       .receipt = import_name_of(options->words[0]),
                       .home_database = options->target.database,
                       .database = options->target.database };

    loader->place_name = "offset";
    enum kevy_status status = run_job(&job, options->own[IMPORT_RESUME] != NULL);

    command_file_free(&job.file);
    return status;
}
