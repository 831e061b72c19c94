#include "storage/survey.h"

#include "storage/effect.h"
#include "storage/frame_reader.h"
#include "storage/store.h"

static enum kevy_status survey_checkpoint(const struct kevy_home *home, struct kevy_survey *survey,
                                          struct kevy_error *error)
{
    struct kevy_store *store;
    struct kevy_manifest manifest;

    KEVY_TRY(kevy_store_open(home, &store, &manifest, error));
    kevy_store_close(store);
    survey->checkpoint_position = manifest.position;
    survey->checkpoint_offset = manifest.log_offset;
    survey->synced_offset = manifest.log_offset;
    survey->last_position = manifest.position;
    return KEVY_OK;
}

static void note_frame(struct kevy_survey *survey, const struct kevy_frame *frame, bool is_unread)
{
    struct kevy_shared_write write = { frame->header.position, frame->header.shards, frame->offset,
                                       is_unread };

    if (write.shards != 0)
        kevy_buffer_put(&survey->shared_writes, &write, sizeof write);
    survey->last_position = kevy_max(survey->last_position, write.position);
}

static uint64_t position_of_last_effect(const struct kevy_frame *frame)
{
    struct kevy_reader effects = kevy_reader_of(frame->payload);
    struct kevy_effect effect;
    uint64_t position = frame->header.position;

    while (kevy_reader_has_more(&effects) && kevy_effect_read(&effects, &effect))
        position += effect.position_step;
    return position;
}

static enum kevy_status survey_log(const struct kevy_home *home, struct kevy_survey *survey,
                                   struct kevy_error *error)
{
    struct kevy_frame_reader reader;
    struct kevy_frame frame = { .payload = KEVY_BYTES("") };
    enum kevy_status status =
        kevy_frame_reader_open(&reader, home, KEVY_LOG_SERIES, survey->checkpoint_offset, error);

    if (status == KEVY_OK) {
        while (kevy_frame_reader_next(&reader, &frame)) {
            note_frame(survey, &frame, false);
            survey->synced_offset =
                kevy_max(survey->synced_offset, kevy_frame_synced_offset(&frame));
        }
        struct kevy_remainder remainder = kevy_frame_reader_remainder(&reader);

        survey->good_end = reader.offset;
        survey->bad_bytes = remainder.bytes;
        survey->is_damaged = remainder.is_damage;
        survey->is_end_missing = remainder.is_end_missing;
        survey->last_position = kevy_max(survey->last_position, position_of_last_effect(&frame));
        if (remainder.is_damage)
            survey->last_position = kevy_max(survey->last_position, remainder.last_position);
    }
    kevy_frame_reader_close(&reader);
    return status;
}

/* The shard may have run some of the saved requests, and a request may have been saved twice. */
static enum kevy_status survey_unread(const struct kevy_home *home, struct kevy_survey *survey,
                                      struct kevy_error *error)
{
    struct kevy_frame_reader reader;
    struct kevy_frame frame;
    enum kevy_status status =
        kevy_frame_reader_open(&reader, home, KEVY_UNREAD_SERIES, KEVY_FROM_FIRST_FILE, error);

    while (status == KEVY_OK && kevy_frame_reader_next(&reader, &frame)) {
        if (frame.header.position > survey->last_position)
            note_frame(survey, &frame, true);
    }
    kevy_frame_reader_close(&reader);
    return status;
}

enum kevy_status kevy_survey_shard(const struct kevy_home *home, struct kevy_survey *survey_out,
                                   struct kevy_error *error)
{
    *survey_out = (struct kevy_survey){ 0 };
    enum kevy_status status = survey_checkpoint(home, survey_out, error);

    if (status == KEVY_OK)
        status = survey_log(home, survey_out, error);
    if (status == KEVY_OK)
        status = survey_unread(home, survey_out, error);
    if (survey_out->shared_writes.failed)
        return kevy_error_no_memory(error);
    survey_out->is_readable = status == KEVY_OK;
    return status == KEVY_CORRUPT ? KEVY_OK : status;
}
