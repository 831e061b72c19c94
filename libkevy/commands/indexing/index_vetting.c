/* The state is a struct place, and the progress of a census. */
#include "commands/indexing/index_vetting.h"

#include "base/clock.h"
#include "commands/errand.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/indexing/index_inspection.h"
#include "commands/indexing/index_query.h"
#include "indexes/build.h"

enum { BUILD_SLICE_US = 250 };

struct place {
    uint64_t epochs; /* of the index, when the census began */
    uint64_t tries;
    uint64_t is_new;
};

struct vetting {
    struct kevy_inspection inspection;
    struct kevy_index *index;
    struct place place;
    struct kevy_buffer progress;
    struct kevy_buffer repeat;
};

/* .IDX-BUILD nothing. The holds would otherwise only keep the shards from it. */
static enum kevy_status cmd_build(struct kevy_call *call)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    int64_t end_us = kevy_steady_us() + BUILD_SLICE_US;

    while (catalog->building_count > 0 && !catalog->exchange.is_crowded &&
           kevy_steady_us() < end_us)
        KEVY_TRY(kevy_build_step(catalog));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status give_up(struct vetting *vetting)
{
    struct kevy_call *call = vetting->inspection.call;
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    struct kevy_error error;

    kevy_refuse_duplicate(vetting->index, "existing rows break the unique index",
                          kevy_buffer_bytes(&vetting->repeat), &error);
    KEVY_TRY(kevy_ask_each(call, KEVY_ERRAND("idx.drop", call->argv[1]), answers));
    return KEVY_REFUSE(call, "%s", error.message);
}

static enum kevy_status approve(struct kevy_call *call, bool is_new)
{
    if (!is_new && strcmp(call->command->name, "idx.create") == 0)
        return KEVY_REFUSE(call, "ERR index already exists");
    return kevy_reply_simple(call->reply, is_new ? "OK" : "UNCHANGED");
}

/* KEVY_NOT_FOUND if it needs another slice. */
static enum kevy_status look_for_repeats(struct vetting *vetting)
{
    struct kevy_figures counted = { 0 };
    enum kevy_status status = KEVY_OK;

    while (status == KEVY_OK && counted.duplicates == 0) {
        if (!kevy_inspection_has_time(&vetting->inspection))
            return KEVY_NOT_FOUND;
        status = kevy_inspection_count(&vetting->inspection, vetting->index, &vetting->progress,
                                       &counted);
    }
    if (status != KEVY_OK && status != KEVY_NOT_FOUND)
        return status;
    if (counted.duplicates > 0)
        return give_up(vetting);
    vetting->index->is_vetted = true;
    return approve(vetting->inspection.call, vetting->place.is_new);
}

static enum kevy_status vet(struct vetting *vetting)
{
    struct kevy_call *call = vetting->inspection.call;
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    struct kevy_figures totals;

    if (vetting->index == NULL || !vetting->index->spec.is_enforced)
        return KEVY_REFUSE(call,
                           "ERR the index " KEVY_QUOTED " was dropped while it was being built",
                           KEVY_QUOTE(call->argv[1]));
    KEVY_TRY(kevy_inspection_measure(&vetting->inspection, &vetting->index, 1, &totals));
    if (totals.state != KEVY_INDEX_READY) {
        KEVY_TRY(kevy_ask_each(call, KEVY_ERRAND(".idx-build", KEVY_BYTES("")), answers));
        return KEVY_NOT_FOUND;
    }
    if (kevy_inspection_must_wait(&totals, &vetting->place.tries))
        return KEVY_NOT_FOUND;
    if (vetting->place.epochs != totals.epochs)
        vetting->progress.len = 0;
    vetting->place.epochs = totals.epochs;
    return look_for_repeats(vetting);
}

void kevy_vet_begin(struct kevy_buffer *state, bool is_new)
{
    kevy_buffer_put(state, &(struct place){ .is_new = is_new }, sizeof(struct place));
}

enum kevy_status kevy_vet_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_reader saved = kevy_reader_of(kevy_buffer_bytes(state));
    struct vetting vetting = { .inspection = { call, .repeat = &vetting.repeat },
                               .index =
                                   kevy_catalog_find(kevy_catalog_of(call->db), call->argv[1]) };

    kevy_read_struct(&saved, &vetting.place, sizeof vetting.place);
    kevy_buffer_append(&vetting.progress, kevy_reader_rest(&saved));
    enum kevy_status status = vet(&vetting);

    state->len = 0;
    kevy_buffer_put(state, &vetting.place, sizeof vetting.place);
    kevy_buffer_absorb(state, &vetting.progress);
    kevy_buffer_free(&vetting.repeat);
    return status;
}

const struct kevy_command kevy_index_vetting_commands[] = {
    { .name = ".idx-build", .run = cmd_build, .arity = 2 },
    { 0 },
};
