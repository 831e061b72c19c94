#include "replication/strand.h"

#include <inttypes.h>

#include "indexes/declarations.h"
#include "storage/series.h"

enum { PASSES_PER_BEAT = 1024 };

static enum kevy_status read_effect(struct kevy_strand *strand, struct kevy_error *error)
{
    const char *start = strand->rest.at;

    if (!kevy_effect_read(&strand->rest, &strand->effect))
        return kevy_error_set(error, KEVY_CORRUPT,
                              "the log in %s has an unknown effect at offset %" PRIu64,
                              strand->home.path.text, strand->passed);
    strand->bytes = (struct kevy_bytes){ start, (size_t)(strand->rest.at - start) };
    strand->position += strand->effect.position_step;
    return KEVY_OK;
}

static enum kevy_status read_frame(struct kevy_strand *strand, struct kevy_error *error)
{
    struct kevy_frame frame;

    strand->position = KEVY_STRAND_DRAINED;
    if (strand->passed >= strand->end) {
        kevy_log_cursor_rest(&strand->cursor);
        return KEVY_OK;
    }
    KEVY_TRY(kevy_log_cursor_read(&strand->cursor, strand->passed, strand->end, &frame, error));
    strand->frame_end = strand->passed + kevy_frame_size(&frame);
    strand->rest = kevy_reader_of(frame.payload);
    strand->position = frame.header.position;
    strand->effect = (struct kevy_effect){ 0 };
    return frame.payload.len > 0 ? read_effect(strand, error) : KEVY_OK;
}

enum kevy_status kevy_strand_go_to(struct kevy_strand *strand, uint64_t offset,
                                   struct kevy_error *error)
{
    strand->passed = offset;
    return read_frame(strand, error);
}

enum kevy_status kevy_strand_extend(struct kevy_strand *strand, uint64_t end,
                                    struct kevy_error *error)
{
    strand->end = kevy_max(strand->end, end);
    return strand->position == KEVY_STRAND_DRAINED ? read_frame(strand, error) : KEVY_OK;
}

enum kevy_status kevy_strand_pass(struct kevy_strand *strand, struct kevy_error *error)
{
    size_t left = kevy_reader_rest(&strand->rest).len;

    strand->passed = strand->frame_end - left;
    return left > 0 ? read_effect(strand, error) : read_frame(strand, error);
}

enum kevy_status kevy_strand_pass_alive(struct kevy_strand *strand, struct kevy_pulse pulse,
                                        struct kevy_error *error)
{
    KEVY_TRY(kevy_strand_pass(strand, error));
    return ++strand->pass_count % PASSES_PER_BEAT == 0 ? kevy_pulse_beat(pulse, error) : KEVY_OK;
}

/* The last file that starts at or before the position, or else the first. */
static enum kevy_status go_to_file(struct kevy_strand *strand, uint64_t position,
                                   struct kevy_error *error)
{
    struct kevy_series log;
    enum kevy_status status = kevy_series_list(&strand->home, KEVY_LOG_SERIES, &log, error);

    if (status == KEVY_OK)
        status = kevy_strand_go_to(strand, strand->end, error);
    for (size_t i = log.count; i > 0 && status == KEVY_OK && strand->position > position; i--)
        status = kevy_strand_go_to(strand, kevy_min(log.files[i - 1].start, strand->end), error);
    kevy_series_free(&log);
    return status;
}

enum kevy_status kevy_strand_seek(struct kevy_strand *strand, uint64_t position,
                                  struct kevy_pulse pulse, bool *is_certain_out,
                                  struct kevy_error *error)
{
    KEVY_TRY(go_to_file(strand, position, error));
    *is_certain_out = strand->position <= position || strand->passed == 0;
    while (strand->position <= position)
        KEVY_TRY(kevy_strand_pass_alive(strand, pulse, error));
    return KEVY_OK;
}

/* Every shard has the same declarations. */
bool kevy_strand_passes_on(const struct kevy_strand *strand, const struct kevy_effect *effect)
{
    if (effect->db != KEVY_SYSTEM_DB)
        return effect->kind != 0;
    return strand->shard == 0 && !kevy_note_is_local(effect->key);
}
