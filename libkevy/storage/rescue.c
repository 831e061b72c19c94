#include "storage/rescue.h"

#include "base/step.h"
#include "storage/frame_reader.h"
#include "storage/log_writer.h"

static enum kevy_status write_stage(const struct kevy_home *home, const struct kevy_stage *stage,
                                    struct kevy_error *error)
{
    struct kevy_log_writer writer;
    enum kevy_status status = kevy_log_writer_open(&writer, home, stage->offset, error);

    if (status == KEVY_OK && stage->bytes.len > 0)
        status = kevy_log_write(&writer, kevy_buffer_bytes(&stage->bytes), error);
    kevy_log_writer_close(&writer);
    kevy_step("rescue.written");
    KEVY_TRY(status);
    return kevy_log_sync(home, stage->synced_offset, kevy_stage_end(stage), true, error);
}

enum kevy_status kevy_rescue_begin(struct kevy_rescue *rescue, const struct kevy_home *home,
                                   const struct kevy_stage *stage, struct kevy_error *error)
{
    KEVY_TRY(write_stage(home, stage, error));
    kevy_step("rescue.synced");
    return kevy_rescue_open(rescue, home, error);
}

enum kevy_status kevy_rescue_open(struct kevy_rescue *rescue, const struct kevy_home *home,
                                  struct kevy_error *error)
{
    struct kevy_series saved;

    KEVY_TRY(kevy_series_list(home, KEVY_UNREAD_SERIES, &saved, error));
    rescue->home = home;
    rescue->start = saved.count > 0 ? saved.files[saved.count - 1].end : 0;
    kevy_series_free(&saved);
    kevy_buffer_put(&rescue->file, &kevy_series_header, sizeof kevy_series_header);
    return KEVY_OK;
}

void kevy_rescue_add(struct kevy_rescue *rescue, struct kevy_frame_header facts,
                     struct kevy_bytes request)
{
    uint64_t offset = rescue->start + rescue->file.len - sizeof kevy_series_header;
    char *frame = kevy_buffer_extend(&rescue->file, sizeof facts + request.len);

    if (frame == NULL)
        return;
    facts.payload_bytes = request.len;
    kevy_bytes_copy(frame + sizeof facts, request);
    kevy_frame_seal(frame, facts, offset, rescue->home->seed);
}

enum kevy_status kevy_rescue_finish(struct kevy_rescue *rescue, struct kevy_error *error)
{
    enum kevy_status status = KEVY_OK;

    if (rescue->file.failed)
        status = kevy_error_no_memory(error);
    else if (rescue->file.len > sizeof kevy_series_header)
        status = kevy_file_replace(rescue->home->path.text,
                                   kevy_series_file_name(KEVY_UNREAD_SERIES, rescue->start).text,
                                   kevy_buffer_bytes(&rescue->file), error);
    kevy_buffer_free(&rescue->file);
    kevy_step("rescue.saved");
    return status;
}

enum kevy_status kevy_rescue_visit(const struct kevy_home *home, kevy_saved_visitor *visit,
                                   void *context, struct kevy_error *error)
{
    struct kevy_frame_reader reader;
    struct kevy_frame frame;
    enum kevy_status status =
        kevy_frame_reader_open(&reader, home, KEVY_UNREAD_SERIES, KEVY_FROM_FIRST_FILE, error);

    while (status == KEVY_OK && kevy_frame_reader_next(&reader, &frame))
        status = visit(context, &frame);
    if (status == KEVY_OK && !kevy_frame_reader_is_spent(&reader))
        status =
            kevy_error_set(error, KEVY_CORRUPT,
                           "the files %s/" KEVY_UNREAD_SERIES "-* are damaged. Restore the data "
                           "directory from a backup, or remove them to give up their writes",
                           home->path.text);
    kevy_frame_reader_close(&reader);
    return status;
}
