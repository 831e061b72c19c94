#include "storage/snapshot.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/machine.h"
#include "base/step.h"
#include "storage/merge.h"

struct job {
    STAILQ_ENTRY(job) link;
    enum kevy_status (*run)(struct kevy_snapshot *snapshot, struct job *job);
    uint64_t number;
    struct kevy_buffer content;
};

struct kevy_snapshot {
    /* Under the worker's lock. */
    STAILQ_HEAD(, job) jobs;
    struct kevy_snapshot_progress progress;

    /* The thread's own. */
    struct kevy_ledger ledger;
    struct kevy_run_merge merge;
    bool may_merge;
    uint64_t rewrites_wanted;
    bool is_rewriting;
    struct kevy_checkpoint_plan plan; /* its manifest gains the runs */
    struct kevy_run_writer run;       /* its id is zero between runs */
    unsigned run_db;
    struct kevy_buffer kept_ids;
    uint64_t sweep_below_id;
};

static bool has_room_for_runs(const struct kevy_manifest *manifest)
{
    for (int db = 0; db < KEVY_SPACES; db++) {
        if (manifest->spaces[db].run_count == KEVY_MAX_RUNS)
            return false;
    }
    return true;
}

static void inherit_runs(struct kevy_stored_space *space, const struct kevy_manifest *current)
{
    for (int db = 0; db < KEVY_SPACES; db++) {
        const struct kevy_stored_space *stored = &current->spaces[db];

        if (stored->id == space->id) {
            space->run_count = stored->run_count;
            memcpy(space->runs, stored->runs, sizeof space->runs);
        }
    }
}

static enum kevy_status run_begin(struct kevy_snapshot *snapshot, struct job *job)
{
    struct kevy_checkpoint_plan *plan = &snapshot->plan;

    while (!has_room_for_runs(&snapshot->ledger.manifest))
        KEVY_TRY(kevy_run_merge_step(&snapshot->merge, &snapshot->ledger));
    snapshot->may_merge = false;
    memcpy(plan, job->content.data, sizeof *plan);
    for (int db = 0; db < KEVY_SPACES; db++) {
        if (!plan->is_whole[db])
            inherit_runs(&plan->manifest.spaces[db], &snapshot->ledger.manifest);
    }
    return KEVY_OK;
}

static void finish_run(struct kevy_snapshot *snapshot)
{
    struct kevy_stored_space *space = &snapshot->plan.manifest.spaces[snapshot->run_db];

    if (snapshot->run.run.id == 0)
        return;
    struct kevy_run run = kevy_run_writer_finish(&snapshot->run);

    if (run.bytes > 0)
        space->runs[space->run_count++] = run;
    snapshot->run.run.id = 0;
}

static enum kevy_status start_run(struct kevy_snapshot *snapshot, unsigned db)
{
    snapshot->run_db = db;
    snapshot->run = (struct kevy_run_writer){
        .batch = &snapshot->ledger.batch,
        .is_oldest = snapshot->plan.manifest.spaces[db].run_count == 0,
    };
    KEVY_TRY(kevy_ledger_new_run(&snapshot->ledger, &snapshot->run.run));
    snapshot->run.run.weight = snapshot->plan.weight[db];
    return KEVY_OK;
}

static enum kevy_status run_items(struct kevy_snapshot *snapshot, struct job *job)
{
    if (job->number != snapshot->run_db)
        finish_run(snapshot);
    if (snapshot->run.run.id == 0)
        KEVY_TRY(start_run(snapshot, (unsigned)job->number));
    kevy_run_writer_add_unsorted(&snapshot->run, kevy_buffer_bytes(&job->content), KEVY_BIN_BITS,
                                 snapshot->ledger.home->seed);
    return kevy_ledger_commit_if_large(&snapshot->ledger);
}

static enum kevy_status run_pieces(struct kevy_snapshot *snapshot, struct job *job)
{
    struct kevy_ledger *ledger = &snapshot->ledger;

    for (size_t i = 0; i < KEVY_ITEM_COUNT(&job->content, struct kevy_lent_piece); i++) {
        struct kevy_lent_piece piece = KEVY_ITEMS(&job->content, struct kevy_lent_piece)[i];

        kevy_store_put(&ledger->batch, (struct kevy_address){ KEVY_SHELF_PIECES, piece.id, 0 },
                       piece.bytes);
        pthread_mutex_lock(&ledger->worker.lock);
        snapshot->progress.pieces_written = piece.id;
        pthread_mutex_unlock(&ledger->worker.lock);
        KEVY_TRY(kevy_ledger_commit_if_large(ledger));
        sched_yield();
    }
    return KEVY_OK;
}

static enum kevy_status remove_garbage(struct kevy_snapshot *snapshot,
                                       struct kevy_buffer *retired_ids)
{
    struct kevy_ledger *ledger = &snapshot->ledger;

    KEVY_TRY(kevy_ledger_sweep_runs(ledger, snapshot->merge.output.run.id));
    KEVY_TRY(kevy_ledger_remove_pieces(ledger, KEVY_SHELF_PIECES, retired_ids));
    KEVY_TRY(kevy_ledger_sweep_pieces(ledger, KEVY_SHELF_PIECES, &snapshot->kept_ids,
                                      snapshot->sweep_below_id));
    kevy_buffer_free(&snapshot->kept_ids);
    snapshot->sweep_below_id = 0;
    return KEVY_OK;
}

static enum kevy_status run_commit(struct kevy_snapshot *snapshot, struct job *job)
{
    struct kevy_ledger *ledger = &snapshot->ledger;

    finish_run(snapshot);
    KEVY_TRY(kevy_ledger_switch(ledger, &snapshot->plan.manifest));

    /* A file that stays costs only space, and the next checkpoint tries again. */
    if (kevy_retention_trim(ledger->home, ledger->manifest.log_offset, snapshot->plan.retention,
                            &ledger->error) != KEVY_OK)
        kevy_report(ledger->worker.host.reporter, KEVY_WARNING, "%s", ledger->error.message);
    pthread_mutex_lock(&ledger->worker.lock);
    snapshot->progress.commits++;
    pthread_mutex_unlock(&ledger->worker.lock);
    kevy_worker_wake_host(&ledger->worker);
    snapshot->may_merge = true;
    if (snapshot->plan.rewrites_wanted > snapshot->rewrites_wanted) {
        snapshot->rewrites_wanted = snapshot->plan.rewrites_wanted;
        snapshot->is_rewriting = true;
        snapshot->merge.whole_dbs = UINT32_MAX;
        kevy_rewrite_end(&ledger->rewrite, ledger->batch.store);
    }
    return remove_garbage(snapshot, &job->content);
}

static enum kevy_status run_keep_only(struct kevy_snapshot *snapshot, struct job *job)
{
    snapshot->kept_ids = job->content;
    snapshot->sweep_below_id = job->number;
    job->content = (struct kevy_buffer){ 0 };
    return KEVY_OK;
}

static enum kevy_status run_add_leaves(struct kevy_snapshot *snapshot, struct job *job)
{
    struct kevy_reader leaves = kevy_reader_of(kevy_buffer_bytes(&job->content));
    struct kevy_address address = { .shelf = KEVY_SHELF_WINDOWS };
    struct kevy_ledger *ledger = &snapshot->ledger;

    while (kevy_reader_has_more(&leaves)) {
        address.id = kevy_read_varint(&leaves);
        kevy_store_put(&ledger->batch, address, kevy_read_blob(&leaves));
        sched_yield();
    }
    KEVY_TRY(kevy_ledger_commit(ledger));
    pthread_mutex_lock(&ledger->worker.lock);
    snapshot->progress.leaves_written = address.id;
    pthread_mutex_unlock(&ledger->worker.lock);
    return KEVY_OK;
}

static enum kevy_status run_remove_leaves(struct kevy_snapshot *snapshot, struct job *job)
{
    return kevy_ledger_remove_pieces(&snapshot->ledger, KEVY_SHELF_WINDOWS, &job->content);
}

static enum kevy_status run_discard_leaves(struct kevy_snapshot *snapshot, struct job *job)
{
    return kevy_ledger_sweep_pieces(&snapshot->ledger, KEVY_SHELF_WINDOWS, &job->content,
                                    job->number);
}

static enum kevy_status rewrite_a_little(struct kevy_snapshot *snapshot)
{
    struct kevy_ledger *ledger = &snapshot->ledger;
    struct kevy_rewrite *rewrite = &ledger->rewrite;
    enum kevy_status status = kevy_rewrite_step(rewrite, ledger->batch.store, &ledger->error);

    if (status != KEVY_NOT_FOUND)
        return status;
    if (rewrite->status != KEVY_OK)
        kevy_report(ledger->worker.host.reporter, KEVY_WARNING,
                    "the snapshot stays as large as it is: %s", rewrite->error.message);
    snapshot->is_rewriting = false;
    pthread_mutex_lock(&ledger->worker.lock);
    snapshot->progress.rewrites_done = snapshot->rewrites_wanted;
    snapshot->progress.has_rewrite_failed = rewrite->status != KEVY_OK;
    pthread_mutex_unlock(&ledger->worker.lock);
    kevy_worker_wake_host(&ledger->worker);
    return KEVY_OK;
}

static enum kevy_status merge_a_little(struct kevy_snapshot *snapshot)
{
    enum kevy_status status = kevy_run_merge_step(&snapshot->merge, &snapshot->ledger);

    if (status == KEVY_NOT_FOUND && snapshot->is_rewriting)
        return rewrite_a_little(snapshot);
    if (status != KEVY_NOT_FOUND)
        return status;

    /* Nothing is left to do until the next checkpoint, which may be far off. */
    snapshot->may_merge = false;
    kevy_store_batch_free(&snapshot->ledger.batch);
    kevy_machine_trim();
    return KEVY_OK;
}

static void free_job(struct job *job)
{
    if (job != NULL)
        kevy_buffer_free(&job->content);
    free(job);
}

/* Called and returns with the lock held. */
static void work_once(struct kevy_snapshot *snapshot)
{
    struct kevy_worker *worker = &snapshot->ledger.worker;
    struct job *job = STAILQ_FIRST(&snapshot->jobs);
    size_t bytes = job != NULL ? job->content.len : 0;

    if (job != NULL)
        STAILQ_REMOVE_HEAD(&snapshot->jobs, link);
    pthread_mutex_unlock(&worker->lock);
    enum kevy_status status = job != NULL ? job->run(snapshot, job) : merge_a_little(snapshot);

    free_job(job);
    if (!worker->is_stopping)
        kevy_worker_note(worker, status, &snapshot->ledger.error);
    pthread_mutex_lock(&worker->lock);
    snapshot->progress.backlog_bytes -= bytes;
    snapshot->progress.status = status;
    if (status != KEVY_OK)
        kevy_worker_wake_host(worker);
}

static void *run_thread(void *argument)
{
    struct kevy_snapshot *snapshot = argument;
    struct kevy_worker *worker = &snapshot->ledger.worker;

    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping && snapshot->progress.status == KEVY_OK) {
        if (STAILQ_EMPTY(&snapshot->jobs) && !snapshot->may_merge)
            pthread_cond_wait(&worker->changed, &worker->lock);
        else
            work_once(snapshot);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static enum kevy_status submit(struct kevy_snapshot *snapshot, struct job wanted,
                               struct kevy_buffer *content)
{
    struct kevy_worker *worker = &snapshot->ledger.worker;
    struct job *job = content->failed ? NULL : malloc(sizeof *job);

    if (job == NULL) {
        kevy_buffer_free(content);
        return KEVY_NO_MEMORY;
    }
    *job = wanted;
    job->content = *content;
    *content = (struct kevy_buffer){ 0 };
    pthread_mutex_lock(&worker->lock);
    STAILQ_INSERT_TAIL(&snapshot->jobs, job, link);
    snapshot->progress.backlog_bytes += job->content.len;
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_signal(&worker->changed);
    return KEVY_OK;
}

enum kevy_status kevy_snapshot_begin(struct kevy_snapshot *snapshot,
                                     const struct kevy_checkpoint_plan *plan)
{
    struct kevy_buffer copy = { 0 };

    kevy_buffer_put(&copy, plan, sizeof *plan);
    return submit(snapshot, (struct job){ .run = run_begin }, &copy);
}

enum kevy_status kevy_snapshot_add_items(struct kevy_snapshot *snapshot, unsigned db,
                                         struct kevy_buffer *items)
{
    return submit(snapshot, (struct job){ .run = run_items, .number = db }, items);
}

enum kevy_status kevy_snapshot_add_pieces(struct kevy_snapshot *snapshot,
                                          struct kevy_buffer *pieces)
{
    return submit(snapshot, (struct job){ .run = run_pieces }, pieces);
}

enum kevy_status kevy_snapshot_commit(struct kevy_snapshot *snapshot,
                                      struct kevy_buffer *retired_ids)
{
    return submit(snapshot, (struct job){ .run = run_commit }, retired_ids);
}

enum kevy_status kevy_snapshot_keep_only(struct kevy_snapshot *snapshot, struct kevy_buffer *ids,
                                         uint64_t first_new_id)
{
    return submit(snapshot, (struct job){ .run = run_keep_only, .number = first_new_id }, ids);
}

enum kevy_status kevy_snapshot_add_leaves(struct kevy_snapshot *snapshot,
                                          struct kevy_buffer *leaves)
{
    return submit(snapshot, (struct job){ .run = run_add_leaves }, leaves);
}

enum kevy_status kevy_snapshot_remove_leaves(struct kevy_snapshot *snapshot,
                                             struct kevy_buffer *ids)
{
    return submit(snapshot, (struct job){ .run = run_remove_leaves }, ids);
}

enum kevy_status kevy_snapshot_discard_leaves(struct kevy_snapshot *snapshot, uint64_t below_id)
{
    return submit(snapshot, (struct job){ .run = run_discard_leaves, .number = below_id },
                  &(struct kevy_buffer){ 0 });
}

struct kevy_snapshot_progress kevy_snapshot_progress(struct kevy_snapshot *snapshot)
{
    pthread_mutex_lock(&snapshot->ledger.worker.lock);
    struct kevy_snapshot_progress progress = snapshot->progress;

    pthread_mutex_unlock(&snapshot->ledger.worker.lock);
    return progress;
}

bool kevy_snapshot_failure(struct kevy_snapshot *snapshot, struct kevy_error *error_out)
{
    return kevy_worker_failure(&snapshot->ledger.worker, error_out);
}

enum kevy_status kevy_snapshot_open(const struct kevy_home *home, struct kevy_store *store,
                                    const struct kevy_manifest *manifest, struct kevy_host host,
                                    struct kevy_snapshot **snapshot_out, struct kevy_error *error)
{
    struct kevy_snapshot *snapshot = calloc(1, sizeof *snapshot);

    if (snapshot == NULL)
        return kevy_error_no_memory(error);
    STAILQ_INIT(&snapshot->jobs);
    snapshot->ledger.home = home;
    snapshot->ledger.batch.store = store;
    snapshot->ledger.manifest = *manifest;
    enum kevy_status status = kevy_worker_start(&snapshot->ledger.worker, "checkpoint", host,
                                                run_thread, snapshot, error);

    if (status != KEVY_OK)
        free(snapshot);
    else
        *snapshot_out = snapshot;
    return status;
}

void kevy_snapshot_close(struct kevy_snapshot *snapshot)
{
    if (snapshot == NULL)
        return;
    kevy_worker_stop(&snapshot->ledger.worker);
    while (!STAILQ_EMPTY(&snapshot->jobs)) {
        struct job *job = STAILQ_FIRST(&snapshot->jobs);

        STAILQ_REMOVE_HEAD(&snapshot->jobs, link);
        free_job(job);
    }
    kevy_run_merge_abandon(&snapshot->merge);
    kevy_rewrite_end(&snapshot->ledger.rewrite, snapshot->ledger.batch.store);
    kevy_store_batch_free(&snapshot->ledger.batch);
    kevy_run_writer_free(&snapshot->run);
    kevy_buffer_free(&snapshot->kept_ids);
    free(snapshot);
}
