/* A job takes its indexes in turn. Its state is a struct place, the totals of the indexes that are
 * finished, and the progress of the phase that the next one is in. */
#include "commands/indexing/index_verify.h"

#include "commands/blocking.h"
#include "commands/groups.h"
#include "commands/indexing/index_inspection.h"
#include "commands/indexing/index_query.h"
#include "indexes/global/global.h"

enum phase { SWEEPING, AUDITING, COUNTING };

struct place {
    uint64_t leader_epochs; /* of all the indexes, which tells if they are others */
    uint64_t finished_count;
    uint64_t phase;
    uint64_t tries;
    struct kevy_figures totals; /* so far */
};

struct job {
    struct kevy_inspection inspection;
    struct place place;
    struct kevy_buffer progress;
};

enum kevy_status kevy_verify_refuse_change(struct kevy_call *call, struct kevy_bytes name)
{
    return KEVY_REFUSE(call,
                       "INDEXBUILDING " KEVY_QUOTED
                       " was rebuilt or replaced while it was being verified; try again",
                       KEVY_QUOTE(name));
}

static enum kevy_status refuse_change(struct kevy_call *call, const struct kevy_index *index)
{
    return kevy_verify_refuse_change(call, index->spec.table.len > 0 ? index->spec.table
                                                                     : index->spec.name);
}

/* Brings the figures that are measured up to date, and keeps what has been counted. */
static enum kevy_status measure(struct job *job, struct kevy_index *index)
{
    struct kevy_call *call = job->inspection.call;
    struct kevy_figures *totals = &job->place.totals;
    struct kevy_figures now;
    struct kevy_error error;

    if (kevy_is_spread(index) && call->try == NULL)
        return kevy_call_end(call, kevy_refuse_in_block(index, &error), &error);
    KEVY_TRY(kevy_inspection_measure(&job->inspection, &index, 1, &now));
    if (job->place.phase != SWEEPING && now.epochs != totals->epochs &&
        now.state == KEVY_INDEX_READY)
        return refuse_change(call, index);
    if (now.state != KEVY_INDEX_READY)
        return kevy_call_end(call, kevy_index_refuse(index, now.state, &error), &error);
    now.distinct = totals->distinct;
    now.duplicates = totals->duplicates;
    now.found = totals->found;
    *totals = now;
    return KEVY_OK;
}

/* KEVY_NOT_FOUND after the last of a phase. */
static enum kevy_status step(struct job *job, const struct kevy_index *index)
{
    struct kevy_figures *totals = &job->place.totals;

    if (job->place.phase == AUDITING)
        return kevy_inspection_audit(&job->inspection, index, &job->progress, &totals->found);
    return kevy_inspection_count(&job->inspection, index, &job->progress, totals);
}

/* KEVY_NOT_FOUND if it needs another slice. */
static enum kevy_status work_on(struct job *job, struct kevy_index *index)
{
    struct place *place = &job->place;

    KEVY_TRY(measure(job, index));
    /* A partition has dropped such rows already, so they would seem to be missing. */
    if (kevy_is_spread(index) && place->totals.has_due_rows)
        return KEVY_NOT_FOUND;
    if (place->phase == SWEEPING && kevy_inspection_must_wait(&place->totals, &place->tries))
        return KEVY_NOT_FOUND;
    place->phase = kevy_max(place->phase, AUDITING);
    while (place->phase <= COUNTING) {
        if (!kevy_inspection_has_time(&job->inspection))
            return KEVY_NOT_FOUND;
        enum kevy_status status = step(job, index);

        if (status == KEVY_NOT_FOUND) {
            place->phase++;
            job->progress.len = 0;
        } else if (status != KEVY_OK) {
            return status;
        }
    }
    return KEVY_OK;
}

static enum kevy_status work(struct job *job, struct kevy_index *const *indexes, size_t count,
                             struct kevy_figures *totals_out)
{
    struct place *place = &job->place;

    while (place->finished_count < count) {
        KEVY_TRY(work_on(job, indexes[place->finished_count]));
        totals_out[place->finished_count] = place->totals;
        *place = (struct place){ .leader_epochs = place->leader_epochs,
                                 .finished_count = place->finished_count + 1 };
    }
    return KEVY_OK;
}

enum kevy_status kevy_verify_slice(struct kevy_call *call, struct kevy_buffer *state,
                                   struct kevy_index *const *indexes, size_t count,
                                   struct kevy_figures *totals_out)
{
    struct kevy_reader saved = kevy_reader_of(kevy_buffer_bytes(state));
    struct job job = { .inspection.call = call };
    uint64_t epochs = 0;

    if (count == 0)
        return KEVY_OK;
    for (size_t i = 0; i < count; i++)
        epochs += indexes[i]->epoch;
    kevy_read_struct(&saved, &job.place, sizeof job.place);
    if (state->len > 0 && (job.place.leader_epochs != epochs || job.place.finished_count >= count))
        return refuse_change(call, indexes[0]);
    job.place.leader_epochs = epochs;
    kevy_read_struct(&saved, totals_out, job.place.finished_count * sizeof *totals_out);
    kevy_buffer_append(&job.progress, kevy_reader_rest(&saved));
    enum kevy_status status = work(&job, indexes, count, totals_out);

    state->len = 0;
    kevy_buffer_put(state, &job.place, sizeof job.place);
    kevy_buffer_put(state, totals_out, job.place.finished_count * sizeof *totals_out);
    kevy_buffer_absorb(state, &job.progress);
    return status;
}

void kevy_pairs_faults(struct kevy_pairs *pairs, const struct kevy_findings *found)
{
    if (found->drift + found->missing == 0)
        return;
    kevy_pairs_number(pairs, "drift", found->drift);
    kevy_pairs_number(pairs, "missing", found->missing);
}

static enum kevy_status reply_verified(struct kevy_reply *reply, const struct kevy_index *index,
                                       const struct kevy_figures *totals)
{
    struct kevy_pairs pairs = kevy_pairs_begin(reply);

    if (kevy_inspector_of(index)->reply_verified != NULL)
        kevy_inspector_of(index)->reply_verified(index, totals, &pairs);
    if (!kevy_is_ordered(index))
        kevy_pairs_faults(&pairs, &totals->found);
    return kevy_pairs_end(&pairs);
}

static enum kevy_status verify_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_index *index;
    struct kevy_figures totals = { 0 };
    struct kevy_error error;

    KEVY_TRY(kevy_call_end(call, kevy_named_index(call, call->argv[1], &index, &error), &error));
    KEVY_TRY(kevy_verify_slice(call, state, &index, 1, &totals));
    return reply_verified(call->reply, index, &totals);
}

static enum kevy_status cmd_verify(struct kevy_call *call)
{
    return kevy_run_in_slices(call, verify_slice);
}

const struct kevy_command kevy_index_verify_commands[] = {
    { .name = "idx.verify",
      .run = cmd_verify,
      .needs_hold = kevy_always_needs_hold,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .syntax = "index",
      .summary = "Compares an index with its rows, in both directions." },
    { 0 },
};
