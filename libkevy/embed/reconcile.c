/* Two walks through a snapshot: one notes the keys that the rows imply, and one ticks them off. */
#include <stdlib.h>

#include "base/arena.h"
#include "base/ordering.h"
#include "base/roster.h"
#include "embed/decoder.h"
#include "embed/session.h"

struct kevy_derived {
    struct kevy_session *session;
    struct kevy_roster keys; /* the note says whether it has been seen */
};

struct job {
    struct kevy_derived derived;
    kevy_derive_callback *derive;
    void *context;
    struct kevy_arena strings;   /* the caller's may be lent, and would not last */
    struct kevy_buffer prefixes; /* that of the rows, and then the others */
    uint64_t row_count;

    /* The findings are put as a reply, which is how an owned result is made. */
    struct kevy_buffer findings;
    size_t found_count;
};

enum kevy_status kevy_derive(struct kevy_derived *derived, struct kevy_bytes key)
{
    if (derived == NULL)
        return KEVY_INVALID;
    KEVY_TRY(kevy_session_check_word(derived->session, key));
    key.data = key.len > 0 ? key.data : "";
    if (kevy_roster_add(&derived->keys, key))
        *kevy_roster_note(&derived->keys, key) = false;
    return derived->keys.names.failed ? kevy_session_no_memory(derived->session) : KEVY_OK;
}

static enum kevy_status note_row(struct kevy *db, struct kevy_bytes key, void *context)
{
    struct job *job = context;
    struct kevy_fields *row;
    enum kevy_status status = kevy_hgetall(db, key, &row);

    if (status != KEVY_OK)
        return status == KEVY_WRONG_TYPE ? KEVY_OK : status;
    job->row_count += row->count > 0;
    if (row->count > 0)
        status = job->derive(key, row, &job->derived, job->context);
    kevy_free(row);
    return status;
}

static bool is_under_derived_prefix(const struct job *job, struct kevy_bytes key)
{
    for (size_t i = 1; i < KEVY_ITEM_COUNT(&job->prefixes, struct kevy_bytes); i++) {
        if (kevy_bytes_start_with(key, KEVY_ITEMS(&job->prefixes, struct kevy_bytes)[i]))
            return true;
    }
    return false;
}

static struct kevy_bytes row_prefix_of(const struct job *job)
{
    return *KEVY_ITEMS(&job->prefixes, struct kevy_bytes);
}

static void add_finding(struct job *job, struct kevy_bytes key)
{
    kevy_reply_bulk(&(struct kevy_reply){ .out = &job->findings }, key);
    job->found_count++;
}

static void end_findings(struct job *job, size_t start)
{
    kevy_reply_array_at(&(struct kevy_reply){ .out = &job->findings }, start, job->found_count);
    job->found_count = 0;
}

static enum kevy_status tick_off(struct kevy *db, struct kevy_bytes key, void *context)
{
    struct job *job = context;
    char *was_seen = kevy_roster_note(&job->derived.keys, key);
    struct kevy_bytes type = { 0 };

    if (was_seen != NULL)
        *was_seen = true;
    if (was_seen != NULL || !is_under_derived_prefix(job, key))
        return KEVY_OK;
    if (kevy_bytes_start_with(key, row_prefix_of(job)))
        KEVY_TRY(kevy_type(db, key, &type));
    if (!kevy_bytes_equal(type, KEVY_BYTES("hash")))
        add_finding(job, key);
    return KEVY_OK;
}

static void add_missing(struct job *job)
{
    struct kevy_reader keys = kevy_reader_of(kevy_buffer_bytes(&job->derived.keys.names));
    size_t start = job->findings.len;

    while (kevy_reader_has_more(&keys)) {
        struct kevy_bytes key = kevy_read_blob(&keys);

        if (!kevy_read_byte(&keys))
            add_finding(job, key);
    }
    end_findings(job, start);
}

static struct kevy_strings decode_sorted(struct kevy_decoder *decoder)
{
    struct kevy_strings keys = kevy_decode_strings(decoder);

    if (keys.count > 0)
        qsort((void *)keys.items, keys.count, sizeof *keys.items, kevy_bytes_order);
    return keys;
}

static void decode_report(struct kevy_decoder *decoder, void *result, const void *context)
{
    struct kevy_reconciliation *report = result;

    report->rows = ((const struct job *)context)->row_count;
    report->orphaned = decode_sorted(decoder);
    report->missing = decode_sorted(decoder);
}

static enum kevy_status compare(struct kevy *db, struct job *job,
                                struct kevy_reconciliation **report_out)
{
    struct kevy_decoding as_report = { sizeof **report_out, decode_report, job };

    KEVY_TRY(kevy_each_key(db, row_prefix_of(job), note_row, job));
    if (job->derived.keys.names.failed)
        return kevy_session_no_memory(job->derived.session);
    KEVY_TRY(kevy_each_key(db, KEVY_BYTES(""), tick_off, job));
    end_findings(job, 0);
    add_missing(job);
    if (job->findings.failed)
        return kevy_session_no_memory(job->derived.session);
    return kevy_decode_owned(db, kevy_buffer_bytes(&job->findings), as_report, (void *)report_out);
}

/* A block has the keys to itself, and so needs no snapshot. */
static enum kevy_status compare_still(struct kevy *db, struct job *job,
                                      struct kevy_reconciliation **report_out)
{
    struct kevy *snapshot;

    if (db->snapshot != NULL || job->derived.session->block != NULL)
        return compare(db, job, report_out);
    KEVY_TRY(kevy_snapshot(db, &snapshot));
    enum kevy_status status = compare(snapshot, job, report_out);

    kevy_snapshot_end(snapshot);
    return status;
}

static enum kevy_status keep_prefixes(struct job *job, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct kevy_bytes copy;

        if (prefixes == NULL || prefixes[i] == NULL)
            return kevy_session_say(job->derived.session, KEVY_INVALID, "a prefix is NULL");
        if (!kevy_arena_copy(&job->strings, kevy_bytes_of(prefixes[i]), &copy))
            return kevy_session_no_memory(job->derived.session);
        kevy_buffer_put(&job->prefixes, &copy, sizeof copy);
    }
    return job->prefixes.failed ? kevy_session_no_memory(job->derived.session) : KEVY_OK;
}

enum kevy_status kevy_reconcile(struct kevy *snapshot, const char *row_prefix,
                                const char *const *derived_prefixes, size_t prefix_count,
                                kevy_derive_callback *derive, void *context,
                                struct kevy_reconciliation **report_out)
{
    struct job job = { .derived.keys.note_bytes = 1, .derive = derive, .context = context };

    kevy_hand_over(NULL, (void *)report_out);
    KEVY_TRY(kevy_enter(snapshot, &job.derived.session));
    if (derive == NULL)
        return kevy_session_say(job.derived.session, KEVY_INVALID, "the callback is NULL");
    job.derived.keys.seed = snapshot->database->directory.seed;
    enum kevy_status status = keep_prefixes(&job, &row_prefix, 1);

    if (status == KEVY_OK)
        status = keep_prefixes(&job, derived_prefixes, prefix_count);
    if (status == KEVY_OK)
        status = compare_still(snapshot, &job, report_out);
    kevy_roster_free(&job.derived.keys);
    kevy_arena_free(&job.strings);
    kevy_buffer_free(&job.prefixes);
    kevy_buffer_free(&job.findings);
    return status;
}
