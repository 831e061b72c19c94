/* Verifies what the three LIST commands name. Their replies are lists of labels and values. */
#include "base/number.h"
#include "cli/doctor.h"

static const struct {
    const char *list;
    const char *verify;
    const char *gone; /* the error for one that was dropped after it was listed */
} commands[] = {
    [DOCTOR_TABLE] = { "TABLE.LIST", "TABLE.VERIFY", "ERR no such table" },
    [DOCTOR_INDEX] = { "IDX.LIST", "IDX.VERIFY", "ERR no such index" },
    [DOCTOR_VIEW] = { "VIEW.LIST", "VIEW.VERIFY", "ERR no such view" },
};

struct examination {
    struct cli_connection *connection;
    struct cli_reply lists[KEVY_COUNT_OF(commands)]; /* a table makes those of its indexes null */
    struct doctor_report *report;
    struct kevy_error *error;
};

/* Empty if there is no such label. */
static struct kevy_bytes text_of(const struct cli_reply *pairs, const char *label)
{
    for (size_t i = 0; i + 1 < pairs->count; i += 2) {
        if (pairs->elements[i + 1].type == CLI_STRING &&
            kevy_bytes_is(pairs->elements[i].text, label))
            return pairs->elements[i + 1].text;
    }
    return KEVY_BYTES("");
}

static uint64_t number_of(const struct cli_reply *pairs, const char *label)
{
    int64_t number;

    return kevy_parse_integer(text_of(pairs, label), &number) ? (uint64_t)number : 0;
}

static void add_faults(uint64_t *counts, const struct cli_reply *verified,
                       const struct cli_reply *listed)
{
    if (kevy_bytes_is(text_of(listed, "kind"), "unique"))
        counts[DOCTOR_DUPLICATES] += number_of(verified, "duplicates");
    counts[DOCTOR_DRIFTED] += number_of(verified, "drift");
    counts[DOCTOR_MISSING] += number_of(verified, "missing");
}

/* Each kind has its own word for its entries, and not all say how many rows they leave out. */
static void count_alone(uint64_t *counts, const struct cli_reply *verified,
                        const struct cli_reply *listed)
{
    static const char *const entry_words[] = { "entries", "rows", "docs", "vectors", "members" };
    bool tells = text_of(verified, "coerce_failures").len + text_of(verified, "excluded").len > 0;

    for (size_t i = 0; i < KEVY_COUNT_OF(entry_words); i++)
        counts[DOCTOR_ENTRIES] += number_of(verified, entry_words[i]);
    counts[DOCTOR_EXCLUDED] =
        number_of(verified, "excluded") + number_of(verified, "order_excluded");
    counts[DOCTOR_COERCE_FAILURES] = number_of(tells ? verified : listed, "coerce_failures");
    counts[DOCTOR_ROWS] =
        counts[DOCTOR_ENTRIES] + counts[DOCTOR_EXCLUDED] + counts[DOCTOR_COERCE_FAILURES];
    add_faults(counts, verified, listed);
}

static void count_in_table(uint64_t *counts, const struct cli_reply *verified,
                           struct cli_reply *indexes)
{
    struct cli_reply *listed = &(struct cli_reply){ 0 };

    for (size_t i = 0; i < indexes->count && listed->count == 0; i++) {
        if (kevy_bytes_equal(text_of(&indexes->elements[i], "name"), text_of(verified, "index")))
            listed = &indexes->elements[i];
    }
    counts[DOCTOR_ROWS] = kevy_max(counts[DOCTOR_ROWS], number_of(verified, "rows"));
    counts[DOCTOR_ENTRIES] += number_of(verified, "entries");
    counts[DOCTOR_ABSENT] += number_of(verified, "absent");
    counts[DOCTOR_EXCLUDED] += number_of(verified, "excluded");
    counts[DOCTOR_COERCE_FAILURES] += number_of(verified, "coerce_failures");
    add_faults(counts, verified, listed);
    cli_reply_free(listed);
    *listed = (struct cli_reply){ 0 };
}

static enum doctor_verdict verdict_on(const uint64_t *counts, const struct cli_reply *verified)
{
    if (counts[DOCTOR_DRIFTED] + counts[DOCTOR_MISSING] > 0)
        return DOCTOR_DRIFT;
    if (number_of(verified, "rebuilding") > 0)
        return DOCTOR_BUILDING;
    return counts[DOCTOR_DUPLICATES] > 0 ? DOCTOR_WARN : DOCTOR_OK;
}

/* A table that is refused does not name its indexes. Those that are ready get lines of their own.
 */
static void pass_over_unready(struct cli_reply *indexes, struct kevy_bytes table)
{
    for (struct cli_reply *index = indexes->elements; index < indexes->elements + indexes->count;
         index++) {
        struct kevy_bytes name = text_of(index, "name");

        if (kevy_bytes_start_with(name, table) && name.data[table.len] == '.' &&
            kevy_bytes_is(text_of(index, "state"), "building")) {
            cli_reply_free(index);
            *index = (struct cli_reply){ 0 };
        }
    }
}

static void judge(struct doctor_finding *finding, const struct cli_reply *verified,
                  const struct cli_reply *listed, struct cli_reply *indexes)
{
    if (verified->type == CLI_ERROR) {
        finding->reason = verified->text;
        finding->verdict = kevy_bytes_start_with(verified->text, KEVY_BYTES("INDEXBUILDING"))
                               ? DOCTOR_BUILDING
                               : DOCTOR_FAIL;
        if (finding->subject == DOCTOR_TABLE)
            pass_over_unready(indexes, finding->name);
        return;
    }
    if (finding->subject != DOCTOR_TABLE)
        count_alone(finding->counts, verified, listed);
    for (size_t i = 0; finding->subject == DOCTOR_TABLE && i < verified->count; i++)
        count_in_table(finding->counts, &verified->elements[i], indexes);
    finding->verdict = verdict_on(finding->counts, verified);
    if (finding->verdict == DOCTOR_WARN && number_of(listed, "enforced") > 0) {
        finding->verdict = DOCTOR_FAIL;
        finding->reason = KEVY_BYTES("it has ENFORCE, but older rows share a value: a crash has "
                                     "cut its declaration short, so send that again");
    }
}

static enum kevy_status verify(struct examination *examination, enum doctor_subject subject,
                               const struct cli_reply *listed)
{
    struct doctor_finding finding = { subject, .name = text_of(listed, "name"),
                                      .reason = KEVY_BYTES("") };
    struct kevy_bytes argv[] = { kevy_bytes_of(commands[subject].verify), finding.name };
    enum kevy_status status = KEVY_OK;
    struct cli_reply verified;

    KEVY_TRY(cli_connection_call(examination->connection, argv, KEVY_COUNT_OF(argv), &verified,
                                 examination->error));
    judge(&finding, &verified, listed, &examination->lists[DOCTOR_INDEX]);
    if (!kevy_bytes_start_with(finding.reason, kevy_bytes_of(commands[subject].gone)))
        status = doctor_report_add(examination->report, finding, examination->error);
    cli_reply_free(&verified);
    return status;
}

static enum kevy_status list_and_verify(struct examination *examination)
{
    for (size_t subject = 0; subject < KEVY_COUNT_OF(commands); subject++)
        KEVY_TRY(doctor_demand(examination->connection, commands[subject].list,
                               &examination->lists[subject], examination->error));
    for (size_t subject = 0; subject < KEVY_COUNT_OF(commands); subject++) {
        const struct cli_reply *list = &examination->lists[subject];

        for (size_t i = 0; i < list->count; i++) {
            if (list->elements[i].type != CLI_NULL)
                KEVY_TRY(verify(examination, subject, &list->elements[i]));
        }
    }
    return KEVY_OK;
}

enum kevy_status doctor_examine_catalog(struct cli_connection *connection,
                                        struct doctor_report *report, struct kevy_error *error)
{
    struct examination examination = { connection, .report = report, .error = error };
    enum kevy_status status = list_and_verify(&examination);

    for (size_t subject = 0; subject < KEVY_COUNT_OF(commands); subject++)
        cli_reply_free(&examination.lists[subject]);
    return status;
}
