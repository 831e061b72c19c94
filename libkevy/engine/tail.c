#include "engine/tail.h"

#include "base/step.h"
#include "keyspace/load.h"

#define RELEASED_AT_ONCE (2 * KEVY_MIB)

struct scan {
    struct kevy_tail *tail;
    struct kevy_keyspace *keyspace;
    uint64_t tail_bytes;
};

static enum kevy_status add_frame(struct scan *scan, const struct kevy_frame *frame)
{
    enum kevy_status status =
        kevy_load_add_frame(scan->keyspace, frame, scan->tail_bytes, &scan->tail->last_position);

    if (status != KEVY_CORRUPT)
        return status;
    scan->tail->files.offset = frame->offset;
    return kevy_frame_reader_fail(&scan->tail->files, &scan->keyspace->error);
}

/* Recovery has cut any torn end, and what a crash has left half written since is in the stage. So
 * anything here that is no frame is damage. */
static enum kevy_status scan_files(struct scan *scan)
{
    struct kevy_frame_reader *files = &scan->tail->files;
    struct kevy_stage *stage = scan->keyspace->stage;
    uint64_t end = stage->bytes.len > 0 ? stage->offset : UINT64_MAX;
    struct kevy_frame frame;

    while (files->offset < end && kevy_frame_reader_next(files, &frame))
        KEVY_TRY(add_frame(scan, &frame));
    if (files->offset < stage->offset ||
        (stage->bytes.len == 0 && !kevy_frame_reader_is_spent(files)))
        return kevy_frame_reader_fail(files, &scan->keyspace->error);
    stage->offset = files->offset;
    return KEVY_OK;
}

static enum kevy_status scan_stage(struct scan *scan)
{
    const struct kevy_stage *stage = scan->keyspace->stage;
    struct kevy_buffer *staged = &scan->tail->staged;
    struct kevy_frame frame;

    kevy_buffer_append(staged, kevy_buffer_bytes(&stage->bytes));
    if (staged->failed)
        return KEVY_NO_MEMORY;
    for (size_t at = 0; at < staged->len; at += kevy_frame_size(&frame)) {
        if (!kevy_frame_read(kevy_bytes_after(kevy_buffer_bytes(staged), at), stage->offset + at,
                             stage->seed, &frame))
            return kevy_error_set(&scan->keyspace->error, KEVY_CORRUPT,
                                  "the log's buffer in shared memory is damaged. Restart kevyd");
        KEVY_TRY(add_frame(scan, &frame));
    }
    return KEVY_OK;
}

enum kevy_status kevy_tail_open(struct kevy_tail *tail, struct kevy_keyspace *keyspace,
                                const struct kevy_home *home, struct kevy_store *store,
                                const struct kevy_manifest *manifest)
{
    struct scan scan = { tail, keyspace, keyspace->stage->bytes.len };

    tail->last_position = manifest->position;
    KEVY_TRY(kevy_frame_reader_open(&tail->files, home, KEVY_LOG_SERIES, manifest->log_offset,
                                    &keyspace->error));
    for (size_t file = 0; file < tail->files.series.count; file++)
        scan.tail_bytes += tail->files.contents[file].len;
    KEVY_TRY(kevy_load_begin(keyspace, store, manifest, scan.tail_bytes));
    KEVY_TRY(scan_files(&scan));
    kevy_step("load.scanned");
    return scan_stage(&scan);
}

bool kevy_tail_release_some(struct kevy_tail *tail)
{
    if (tail->files.contents == NULL)
        return false;
    for (size_t file = 0; file < tail->files.series.count; file++) {
        struct kevy_bytes *content = &tail->files.contents[file];

        if (content->len > 0) {
            size_t kept = (content->len - 1) / RELEASED_AT_ONCE * RELEASED_AT_ONCE;

            kevy_file_unmap(kevy_bytes_after(*content, kept));
            content->len = kept;
            return true;
        }
    }
    kevy_tail_close(tail);
    return true;
}

void kevy_tail_close(struct kevy_tail *tail)
{
    kevy_frame_reader_close(&tail->files);
    kevy_buffer_free(&tail->staged);
}
