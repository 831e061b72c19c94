#include "replication/lineage.h"

#include "storage/frame.h"

#define LINEAGE_FILE "replication"

/* One frame. It outlives a re-homing, so it is not sealed with the directory's secret. */
struct stored {
    struct kevy_frame_header header;
    struct kevy_lineage lineage;
};

enum kevy_status kevy_lineage_read(const struct kevy_directory *directory,
                                   struct kevy_lineage *lineage_out, struct kevy_error *error)
{
    struct kevy_path path = kevy_path_format("%s/" LINEAGE_FILE, directory->path.text);
    struct kevy_bytes content;
    struct kevy_frame frame;

    KEVY_TRY(kevy_file_map(path.text, &content, error));
    bool is_whole = kevy_frame_read(content, 0, KEVY_FORMAT_VERSION, &frame) &&
                    frame.payload.len == sizeof *lineage_out;

    if (is_whole)
        memcpy(lineage_out, frame.payload.data, sizeof *lineage_out);
    kevy_file_unmap(content);
    if (is_whole && lineage_out->epoch_count <= KEVY_MAX_EPOCHS)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_CORRUPT,
                          "%s is damaged. Remove it, and the server takes the role that its "
                          "settings give it",
                          path.text);
}

enum kevy_status kevy_lineage_write(const struct kevy_directory *directory,
                                    const struct kevy_lineage *lineage, struct kevy_error *error)
{
    struct stored stored = { { .payload_bytes = sizeof *lineage }, *lineage };

    kevy_frame_seal((char *)&stored, stored.header, 0, KEVY_FORMAT_VERSION);
    return kevy_file_replace(directory->path.text, LINEAGE_FILE, KEVY_BYTES_OF_STRUCT(stored),
                             error);
}

enum kevy_status kevy_lineage_set_primary(struct kevy_lineage *lineage,
                                          const struct kevy_endpoint *primary,
                                          struct kevy_error *error)
{
    if (!kevy_endpoint_is_set(&lineage->primary))
        KEVY_TRY(kevy_new_seed(&lineage->tenure, error));
    lineage->primary = *primary;
    return KEVY_OK;
}

/* An epoch without positions gives way, so that idle restarts push no other out. */
enum kevy_status kevy_lineage_begin_epoch(struct kevy_lineage *lineage, uint64_t start,
                                          struct kevy_error *error)
{
    struct kevy_epoch epoch = { .start = start };

    KEVY_TRY(kevy_new_seed(&epoch.id, error));
    while (lineage->epoch_count > 1 && lineage->epochs[lineage->epoch_count - 1].start >= start)
        lineage->epoch_count--;
    if (lineage->epoch_count == KEVY_MAX_EPOCHS)
        memmove(lineage->epochs, lineage->epochs + 1, --lineage->epoch_count * sizeof epoch);
    lineage->epochs[lineage->epoch_count++] = epoch;
    return KEVY_OK;
}

uint64_t kevy_lineage_epoch_of(const struct kevy_lineage *lineage, uint64_t position)
{
    size_t count = lineage->epoch_count;

    while (count > 1 && lineage->epochs[count - 1].start >= position)
        count--;
    return lineage->epochs[count - 1].id;
}
