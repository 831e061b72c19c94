#include "storage/ledger.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/ordering.h"
#include "base/step.h"

enum { RETRY_MS = 250, CHANGES_PER_TRANSACTION = 1024 };

/* False if the worker is told to stop meanwhile. */
static bool pause_before_retry(struct kevy_worker *worker)
{
    int64_t until_ms = kevy_steady_ms() + RETRY_MS;

    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping && kevy_steady_ms() < until_ms)
        kevy_worker_wait_until(worker, until_ms);
    pthread_mutex_unlock(&worker->lock);
    return !worker->is_stopping;
}

enum kevy_status kevy_ledger_commit(struct kevy_ledger *ledger)
{
    enum kevy_status status;

    if (ledger->worker.is_stopping)
        return KEVY_IO;
    kevy_rewrite_follow(&ledger->rewrite, &ledger->batch);
    do {
        status = kevy_store_commit(&ledger->batch, &ledger->error);
        kevy_worker_note(&ledger->worker, status, &ledger->error);
    } while (status == KEVY_IO && pause_before_retry(&ledger->worker));
    kevy_step("snapshot.transaction");
    return status;
}

enum kevy_status kevy_ledger_commit_if_large(struct kevy_ledger *ledger)
{
    const struct kevy_store_batch *batch = &ledger->batch;

    if (batch->changes.len < KEVY_TRANSACTION_BYTES && batch->count < CHANGES_PER_TRANSACTION)
        return KEVY_OK;
    return kevy_ledger_commit(ledger);
}

enum kevy_status kevy_ledger_switch(struct kevy_ledger *ledger,
                                    const struct kevy_manifest *manifest)
{
    kevy_store_put_manifest(&ledger->batch, manifest);
    kevy_step("snapshot.switching");
    KEVY_TRY(kevy_ledger_commit(ledger));
    ledger->manifest = *manifest;
    kevy_step("snapshot.switched");
    return KEVY_OK;
}

enum kevy_status kevy_ledger_new_run(struct kevy_ledger *ledger, struct kevy_run *run_out)
{
    if (ledger->next_run_id == 0)
        KEVY_TRY(kevy_store_unused_id(ledger->batch.store, KEVY_SHELF_SEGMENTS,
                                      &ledger->next_run_id, &ledger->error));
    *run_out = (struct kevy_run){ .id = ledger->next_run_id++ };
    return KEVY_OK;
}

/* Removes the records of a shelf whose ids are below `below_id` and not among the sorted `kept`. */
static enum kevy_status sweep(struct kevy_ledger *ledger, enum kevy_shelf shelf,
                              const uint64_t *kept, size_t kept_count, uint64_t below_id)
{
    struct kevy_address address = { .shelf = shelf };
    size_t next_kept = 0;

    for (;;) {
        enum kevy_status status = kevy_store_seek(ledger->batch.store, &address, &ledger->error);

        if (status == KEVY_NOT_FOUND || (status == KEVY_OK && address.id >= below_id))
            return kevy_ledger_commit(ledger);
        KEVY_TRY(status);
        while (next_kept < kept_count && kept[next_kept] < address.id)
            next_kept++;
        if (next_kept < kept_count && kept[next_kept] == address.id)
            address.hash = UINT64_MAX;
        else
            kevy_store_remove(&ledger->batch, address);
        if (++address.hash == 0)
            address.id++;
        KEVY_TRY(kevy_ledger_commit_if_large(ledger));
    }
}

static size_t sort_ids(struct kevy_buffer *ids)
{
    size_t count = KEVY_ITEM_COUNT(ids, uint64_t);

    if (count > 1)
        qsort(ids->data, count, sizeof(uint64_t), kevy_number_order);
    return count;
}

enum kevy_status kevy_ledger_sweep_runs(struct kevy_ledger *ledger, uint64_t unfinished_id)
{
    uint64_t kept[KEVY_SPACES * KEVY_MAX_RUNS + 1] = { unfinished_id };
    size_t count = 1;

    for (int db = 0; db < KEVY_SPACES; db++) {
        const struct kevy_stored_space *space = &ledger->manifest.spaces[db];

        for (size_t i = 0; i < space->run_count; i++)
            kept[count++] = space->runs[i].id;
    }
    qsort(kept, count, sizeof *kept, kevy_number_order);

    /* The segments go last, since they keep a run's id from being taken again. */
    KEVY_TRY(sweep(ledger, KEVY_SHELF_TAGS, kept, count, UINT64_MAX));
    return sweep(ledger, KEVY_SHELF_SEGMENTS, kept, count, UINT64_MAX);
}

enum kevy_status kevy_ledger_sweep_pieces(struct kevy_ledger *ledger, enum kevy_shelf shelf,
                                          struct kevy_buffer *kept_ids, uint64_t below_id)
{
    size_t count = sort_ids(kept_ids);

    return sweep(ledger, shelf, KEVY_ITEMS(kept_ids, uint64_t), count, below_id);
}

enum kevy_status kevy_ledger_remove_pieces(struct kevy_ledger *ledger, enum kevy_shelf shelf,
                                           struct kevy_buffer *ids)
{
    size_t count = sort_ids(ids);

    for (size_t i = 0; i < count; i++) {
        struct kevy_address address = { shelf, KEVY_ITEMS(ids, uint64_t)[i], 0 };

        kevy_store_remove(&ledger->batch, address);
        KEVY_TRY(kevy_ledger_commit_if_large(ledger));
    }
    return kevy_ledger_commit(ledger);
}
