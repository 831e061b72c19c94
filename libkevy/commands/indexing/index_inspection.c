/* Each errand has the addresses of its indexes as its first argument. An address is a blob for the
 * name, and one for the prefix of an unlisted index. */
#include "commands/indexing/index_inspection.h"

#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "indexes/audit.h"
#include "indexes/build.h"
#include "indexes/census.h"

/* A slice does about as much as one step of an audit, which is some 100 microseconds. */
enum { WORK_PER_ROUND = 8, CENSUS_BYTES_PER_WORK = 64 };

/* No answer may start as an error does. */
#define ANSWER_MARK KEVY_BYTES("=")

/* An answer to ".idx-audit" or ".idx-claims" has this, a blob for the progress, and claims. */
struct report {
    struct kevy_findings found;
    uint64_t work;
};

/* A shard's progress is never this, since it starts with a varint. */
#define FINISHED KEVY_BYTES("\xff")

static void put_address(struct kevy_buffer *out, const struct kevy_index *index)
{
    bool is_listed = kevy_catalog_find(index->catalog, index->spec.name) == index;

    kevy_put_blob(out, index->spec.name);
    kevy_put_blob(out, is_listed ? KEVY_BYTES("") : index->spec.prefix);
}

static enum kevy_status take_address(struct kevy_call *call, struct kevy_reader *addresses,
                                     struct kevy_index **index_out)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    struct kevy_bytes name = kevy_read_blob(addresses);
    struct kevy_bytes prefix = kevy_read_blob(addresses);

    *index_out = prefix.len == 0 ? kevy_catalog_find(catalog, name)
                                 : kevy_catalog_find_unlisted(catalog, prefix, name);
    if (*index_out == NULL)
        return KEVY_REFUSE(call, "ERR no such index " KEVY_QUOTED, KEVY_QUOTE(name));
    return KEVY_OK;
}

static enum kevy_status begin_answer(struct kevy_call *call, struct kevy_index **index_out)
{
    struct kevy_reader address = kevy_reader_of(call->argv[1]);

    kevy_buffer_append(call->reply->out, ANSWER_MARK);
    return take_address(call, &address, index_out);
}

/* One hurry and one sweep are all that a request has time for. */
struct allowance {
    bool has_hurried;
    bool is_out_of_sweeps;
};

static enum kevy_status measure(struct kevy_index *index, struct allowance *allowance,
                                struct kevy_buffer *out)
{
    if (index->state == KEVY_INDEX_BUILDING && !allowance->has_hurried) {
        allowance->has_hurried = true;
        KEVY_TRY(kevy_build_hurry(index));
    }
    size_t limit = allowance->is_out_of_sweeps ? 0 : KEVY_ROWS_SWEPT_AT_ONCE;
    enum kevy_status status = kevy_index_purge(index, limit);
    struct kevy_figures figures = kevy_figures_of(index);

    figures.has_due_rows = status == KEVY_OK;
    allowance->is_out_of_sweeps |= figures.has_due_rows;
    kevy_buffer_put(out, &figures, sizeof figures);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

/* .IDX-MEASURE addresses nothing */
static enum kevy_status cmd_measure(struct kevy_call *call)
{
    struct kevy_reader addresses = kevy_reader_of(call->argv[1]);
    struct allowance allowance = { 0 };
    struct kevy_index *index;

    kevy_buffer_append(call->reply->out, ANSWER_MARK);
    while (kevy_reader_has_more(&addresses)) {
        KEVY_TRY(take_address(call, &addresses, &index));
        KEVY_TRY(measure(index, &allowance, call->reply->out));
    }
    return KEVY_OK;
}

/* .IDX-CENSUS address progress */
static enum kevy_status cmd_census(struct kevy_call *call)
{
    struct kevy_index *index;

    KEVY_TRY(begin_answer(call, &index));
    return kevy_census_step(index, call->argv[2], call->reply->out);
}

static enum kevy_status end_report(struct kevy_call *call, struct kevy_audit *audit,
                                   struct kevy_bytes progress, enum kevy_status status)
{
    struct report report = { audit->found, audit->work };

    kevy_buffer_put(call->reply->out, &report, sizeof report);
    kevy_put_blob(call->reply->out, status == KEVY_NOT_FOUND ? FINISHED : progress);
    kevy_buffer_append(call->reply->out, kevy_buffer_bytes(&audit->claims));
    kevy_audit_free(audit);
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static struct kevy_bytes blob_at(struct kevy_bytes blobs, unsigned number)
{
    struct kevy_reader reader = kevy_reader_of(blobs);

    for (unsigned i = 0; i < number; i++)
        kevy_read_blob(&reader);
    return kevy_read_blob(&reader);
}

/* .IDX-AUDIT address a-blob-of-progress-for-each-shard */
static enum kevy_status cmd_audit(struct kevy_call *call)
{
    struct kevy_audit audit = { 0 };
    struct kevy_buffer next = { 0 };

    KEVY_TRY(begin_answer(call, &audit.index));
    struct kevy_bytes progress = blob_at(call->argv[2], audit.index->catalog->shard);
    enum kevy_status status = kevy_bytes_equal(progress, FINISHED)
                                  ? KEVY_NOT_FOUND
                                  : kevy_audit_step(&audit, progress, &next);

    status = end_report(call, &audit, kevy_buffer_bytes(&next), status);
    kevy_buffer_free(&next);
    return status;
}

/* .IDX-CLAIMS address claims */
static enum kevy_status cmd_claims(struct kevy_call *call)
{
    struct kevy_audit audit = { 0 };

    KEVY_TRY(begin_answer(call, &audit.index));
    return end_report(call, &audit, FINISHED, kevy_audit_check_claims(&audit, call->argv[2]));
}

const struct kevy_command kevy_index_inspection_commands[] = {
    { .name = ".idx-measure", .run = cmd_measure, .arity = 3 },
    { .name = ".idx-census", .run = cmd_census, .arity = 3 },
    { .name = ".idx-audit", .run = cmd_audit, .arity = 3 },
    { .name = ".idx-claims", .run = cmd_claims, .arity = 3 },
    { 0 },
};

bool kevy_inspection_has_time(const struct kevy_inspection *inspection)
{
    return inspection->work < KEVY_AUDIT_STEP_WORK;
}

/* The answers come without their marks. */
static enum kevy_status ask(struct kevy_inspection *inspection, const char *errand,
                            const struct kevy_index *const *indexes, size_t count,
                            const struct kevy_buffer *argument, struct kevy_bytes *answers_out)
{
    char memory[128];
    struct kevy_buffer addresses = kevy_buffer_over(memory, sizeof memory);

    for (size_t i = 0; i < count; i++)
        put_address(&addresses, indexes[i]);
    struct kevy_bytes argv[] = { kevy_bytes_of(errand), kevy_buffer_bytes(&addresses),
                                 kevy_buffer_bytes(argument) };
    struct kevy_errand request = { .argv = argv, .argc = KEVY_COUNT_OF(argv) };
    enum kevy_status status = addresses.failed || argument->failed
                                  ? KEVY_NO_MEMORY
                                  : kevy_ask_each(inspection->call, request, answers_out);

    for (unsigned shard = 0; status == KEVY_OK && shard < inspection->call->shard_count; shard++)
        answers_out[shard] = kevy_bytes_after(answers_out[shard], ANSWER_MARK.len);
    inspection->work += WORK_PER_ROUND + count;
    kevy_buffer_free(&addresses);
    return status;
}

enum kevy_status kevy_inspection_measure(struct kevy_inspection *inspection,
                                         struct kevy_index *const *indexes, size_t count,
                                         struct kevy_figures *totals_out)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    struct kevy_figures part;

    KEVY_TRY(ask(inspection, ".idx-measure", (const struct kevy_index *const *)indexes, count,
                 &(struct kevy_buffer){ 0 }, answers));
    memset(totals_out, 0, count * sizeof *totals_out);
    for (unsigned shard = 0; shard < inspection->call->shard_count; shard++) {
        struct kevy_reader answer = kevy_reader_of(answers[shard]);

        for (size_t i = 0; i < count; i++) {
            kevy_read_struct(&answer, &part, sizeof part);
            kevy_figures_add(&totals_out[i], &part);
        }
    }
    return KEVY_OK;
}

bool kevy_inspection_must_wait(const struct kevy_figures *totals, uint64_t *tries)
{
    if (!totals->has_due_rows || totals->state != KEVY_INDEX_READY)
        return false;
    if (*tries == 0)
        *tries = 2 + totals->rows * 2 / KEVY_ROWS_SWEPT_AT_ONCE;
    *tries -= *tries > 1;
    return *tries > 1;
}

enum kevy_status kevy_inspection_count(struct kevy_inspection *inspection,
                                       const struct kevy_index *index, struct kevy_buffer *progress,
                                       struct kevy_figures *totals)
{
    struct kevy_bytes parts[KEVY_MAX_SHARDS];

    if (kevy_inspector_of(index)->list_values == NULL)
        return KEVY_NOT_FOUND;
    KEVY_TRY(ask(inspection, ".idx-census", &index, 1, progress, parts));
    for (unsigned shard = 0; shard < inspection->call->shard_count; shard++)
        inspection->work += parts[shard].len / CENSUS_BYTES_PER_WORK;
    return kevy_census_merge(parts, inspection->call->shard_count, progress, totals,
                             inspection->repeat);
}

/* What the shards have said in one step of an audit. */
struct round {
    struct kevy_findings *found;
    struct kevy_buffer *progress;
    struct kevy_buffer claims;
    bool has_more;
};

static enum kevy_status hear_reports(struct kevy_inspection *inspection, const char *errand,
                                     const struct kevy_index *index,
                                     const struct kevy_buffer *argument, struct round *round)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    struct report report;
    size_t most_work = 0;

    KEVY_TRY(ask(inspection, errand, &index, 1, argument, answers));
    round->progress->len = 0;
    for (unsigned shard = 0; shard < inspection->call->shard_count; shard++) {
        struct kevy_reader answer = kevy_reader_of(answers[shard]);

        kevy_read_struct(&answer, &report, sizeof report);
        struct kevy_bytes progress = kevy_read_blob(&answer);

        kevy_findings_add(round->found, &report.found);
        kevy_put_blob(round->progress, progress);
        kevy_buffer_append(&round->claims, kevy_reader_rest(&answer));
        round->has_more |= !kevy_bytes_equal(progress, FINISHED);
        most_work = kevy_max(most_work, report.work);
    }
    inspection->work += most_work;
    return round->progress->failed || round->claims.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_inspection_audit(struct kevy_inspection *inspection,
                                       const struct kevy_index *index, struct kevy_buffer *progress,
                                       struct kevy_findings *found)
{
    struct kevy_buffer ignored = { 0 };
    struct round walk = { .found = found, .progress = progress };
    struct round check = { .found = found, .progress = &ignored };
    enum kevy_status status = hear_reports(inspection, ".idx-audit", index, progress, &walk);

    if (status == KEVY_OK && walk.claims.len > 0)
        status = hear_reports(inspection, ".idx-claims", index, &walk.claims, &check);
    kevy_buffer_free(&walk.claims);
    kevy_buffer_free(&check.claims);
    kevy_buffer_free(&ignored);
    return status == KEVY_OK && !walk.has_more ? KEVY_NOT_FOUND : status;
}
