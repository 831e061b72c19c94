/* Sends each effect since the checkpoint to the new log of its key: see tenancy.h. */
#include <stdlib.h>

#include "backup/move.h"
#include "backup/trail.h"
#include "base/step.h"
#include "storage/store.h"

#define FRAME_BYTES (64 * KEVY_KIB)

struct heir {
    struct kevy_home home;
    struct kevy_stage stage;
    struct kevy_trail_writer writer;
};

/* One pass over an old shard's log. */
struct pass {
    struct kevy_move *move;
    unsigned shard;
    struct heir *heirs; /* NULL in the first pass, which only finds the tenancy */
    struct kevy_tenancy tenancy;
    uint64_t position;
};

static enum kevy_status write_stage(struct heir *heir, struct kevy_error *error)
{
    struct kevy_stage *stage = &heir->stage;

    kevy_stage_seal(stage);
    KEVY_TRY(kevy_trail_write(&heir->writer, kevy_buffer_bytes(&stage->bytes), error));
    stage->offset += stage->bytes.len;
    kevy_buffer_reuse(&stage->bytes);
    return KEVY_OK;
}

static enum kevy_status give(struct heir *heir, struct kevy_effect effect, struct kevy_error *error)
{
    char *payload = kevy_stage_add(&heir->stage, effect);

    if (payload == NULL)
        return kevy_error_no_memory(error);
    kevy_bytes_copy(payload, effect.payload);
    return heir->stage.bytes.len < FRAME_BYTES ? KEVY_OK : write_stage(heir, error);
}

static enum kevy_status hand_on(struct pass *pass, struct kevy_effect effect)
{
    struct kevy_bytes bookmark;

    if (kevy_bookmark_in_effect(&effect, &bookmark))
        kevy_move_note_bookmark(pass->move, pass->shard, kevy_bookmark_of(bookmark));
    if (!kevy_tenancy_forward(&pass->tenancy, &pass->move->tenancies[pass->shard], &effect))
        return KEVY_OK;
    struct kevy_heirs heirs = kevy_heirs_of(pass->move, pass->shard, effect.db, effect.key);

    for (unsigned shard = heirs.first; shard < heirs.end; shard++)
        KEVY_TRY(give(&pass->heirs[shard], effect, pass->move->error));
    return KEVY_OK;
}

static enum kevy_status take_frame(struct pass *pass, const struct kevy_frame *frame)
{
    struct kevy_reader effects = kevy_reader_of(frame->payload);
    struct kevy_effect effect;

    pass->position = frame->header.position;
    while (kevy_reader_has_more(&effects)) {
        if (!kevy_effect_read(&effects, &effect))
            return kevy_error_set(pass->move->error, KEVY_CORRUPT,
                                  "the log of shard %u has an unknown effect", pass->shard);
        pass->position += effect.position_step;
        if (!kevy_effect_has_key(effect.kind))
            kevy_tenancy_follow(&pass->tenancy, &effect);
        else if (pass->heirs != NULL)
            KEVY_TRY(hand_on(pass, effect));
    }
    return kevy_pulse_beat(pass->move->pulse, pass->move->error);
}

/* Only a shard can run a saved request. */
static enum kevy_status check_nothing_is_saved(const struct pass *pass, struct kevy_trail *trail)
{
    struct kevy_frame frame;

    while (kevy_frame_reader_next(&trail->saved, &frame)) {
        if (frame.header.position > pass->position)
            return kevy_error_set(pass->move->error, KEVY_INVALID,
                                  "shard %u was down at the last stop, and has requests left to "
                                  "run. Start kevyd once with --shards %u first",
                                  pass->shard, pass->move->from->shard_count);
    }
    return KEVY_OK;
}

static enum kevy_status take_trail(struct pass *pass, struct kevy_trail *trail)
{
    struct kevy_frame frame;

    pass->tenancy = kevy_tenancy_at_start();
    while (kevy_frame_reader_next(&trail->log, &frame))
        KEVY_TRY(take_frame(pass, &frame));
    if (!kevy_frame_reader_is_spent(&trail->log))
        return kevy_frame_reader_fail(&trail->log, pass->move->error);
    pass->move->tenancies[pass->shard] = pass->tenancy;
    return check_nothing_is_saved(pass, trail);
}

static enum kevy_status pass_over(struct kevy_move *move, unsigned shard, struct heir *heirs)
{
    struct kevy_home home = kevy_directory_home(move->from, shard);
    struct kevy_store *store;
    struct kevy_manifest manifest;
    struct kevy_trail trail;

    KEVY_TRY(kevy_store_view(&home, &store, &manifest, move->error));
    kevy_store_close(store);
    struct pass pass = { move, shard, heirs, .position = manifest.position };
    enum kevy_status status = kevy_trail_open(&trail, &home, manifest.log_offset, move->error);

    if (status == KEVY_OK)
        status = take_trail(&pass, &trail);
    kevy_trail_close(&trail);
    return status;
}

static enum kevy_status move_to(struct kevy_move *move, struct heir *heirs)
{
    struct heir *end = heirs + move->to.shard_count;

    for (struct heir *heir = heirs; heir < end; heir++) {
        heir->home = kevy_directory_home(&move->to, (unsigned)(heir - heirs));
        heir->stage.seed = heir->home.seed;
        kevy_stage_begin(&heir->stage, move->position, move->time_ms, 0);
        KEVY_TRY(kevy_trail_writer_open(&heir->writer, &heir->home, 0, move->error));
    }
    for (unsigned shard = 0; shard < move->from->shard_count; shard++) {
        KEVY_TRY(pass_over(move, shard, NULL));
        KEVY_TRY(pass_over(move, shard, heirs));
        kevy_step("rehome.log");
    }
    for (struct heir *heir = heirs; heir < end; heir++) {
        KEVY_TRY(write_stage(heir, move->error));
        KEVY_TRY(kevy_trail_writer_finish(&heir->writer, move->error));
    }
    return KEVY_OK;
}

enum kevy_status kevy_move_logs(struct kevy_move *move)
{
    struct heir *heirs = calloc(move->to.shard_count, sizeof *heirs);

    if (heirs == NULL)
        return kevy_error_no_memory(move->error);
    enum kevy_status status = move_to(move, heirs);

    for (unsigned shard = 0; shard < move->to.shard_count; shard++) {
        kevy_trail_writer_close(&heirs[shard].writer);
        kevy_buffer_free(&heirs[shard].stage.bytes);
    }
    free(heirs);
    return status;
}
