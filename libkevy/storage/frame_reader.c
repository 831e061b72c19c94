#include "storage/frame_reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "storage/witness.h"

enum { SECTOR_BYTES = 512 };

static enum kevy_status map_file(struct kevy_frame_reader *reader, size_t file,
                                 struct kevy_error *error)
{
    const struct kevy_series *series = &reader->series;
    struct kevy_path path = kevy_series_path(series->home, series->name, series->files[file].start);
    struct kevy_series_header header = { 0 };
    struct kevy_bytes content;

    KEVY_TRY(kevy_file_map(path.text, &content, error));
    reader->contents[file] = content;
    memcpy(&header, content.data, content.len >= sizeof header ? sizeof header : 0);

    /* Any other flaw in the header is harmless: the frames vouch for themselves. */
    if (memcmp(header.magic, kevy_series_header.magic, sizeof header.magic) == 0)
        return kevy_format_check(header.version, path.text, error);
    return KEVY_OK;
}

/* The witness comes first, since a server may be adding files meanwhile. */
static enum kevy_status list_files(struct kevy_frame_reader *reader, const struct kevy_home *home,
                                   const char *series, struct kevy_error *error)
{
    enum kevy_status status = strcmp(series, KEVY_LOG_SERIES) == 0
                                  ? kevy_witness_read(home, &reader->lacking_start, error)
                                  : KEVY_NOT_FOUND;

    if (status != KEVY_OK && status != KEVY_NOT_FOUND)
        return status;
    KEVY_TRY(kevy_series_list(home, series, &reader->series, error));
    size_t count = reader->series.count;

    reader->lacks_file = status == KEVY_OK && (count == 0 || reader->series.files[count - 1].start <
                                                                 reader->lacking_start);
    return KEVY_OK;
}

enum kevy_status kevy_frame_reader_open(struct kevy_frame_reader *reader,
                                        const struct kevy_home *home, const char *series,
                                        uint64_t offset, struct kevy_error *error)
{
    *reader = (struct kevy_frame_reader){ .offset = offset };
    KEVY_TRY(list_files(reader, home, series, error));
    const struct kevy_series_file *files = reader->series.files;
    size_t count = reader->series.count;

    if (offset == KEVY_FROM_FIRST_FILE)
        reader->offset = count > 0 ? files[0].start : 0;
    while (reader->file < count && files[reader->file].start < reader->offset &&
           files[reader->file].end <= reader->offset)
        reader->file++;
    reader->contents = calloc(count + 1, sizeof *reader->contents);
    if (reader->contents == NULL)
        return kevy_error_no_memory(error);
    for (size_t file = reader->file; file < count; file++)
        KEVY_TRY(map_file(reader, file, error));
    return KEVY_OK;
}

void kevy_frame_reader_close(struct kevy_frame_reader *reader)
{
    for (size_t file = 0; reader->contents != NULL && file < reader->series.count; file++)
        kevy_file_unmap(reader->contents[file]);
    free(reader->contents);
    reader->contents = NULL;
    kevy_buffer_free(&reader->staged.bytes);
    kevy_series_free(&reader->series);
}

/* The bytes of a file from `offset` on, if it has that offset. */
static struct kevy_bytes bytes_from(const struct kevy_frame_reader *reader, size_t file,
                                    uint64_t offset)
{
    uint64_t start = reader->series.files[file].start;
    struct kevy_bytes content = reader->contents[file];
    uint64_t skipped = offset < start ? content.len : kevy_series_byte_in_file(start, offset);

    return kevy_bytes_after(content, kevy_min(skipped, content.len));
}

static bool read_at(const struct kevy_frame_reader *reader, size_t file, uint64_t offset,
                    struct kevy_frame *frame_out)
{
    return kevy_frame_read(bytes_from(reader, file, offset), offset, reader->series.home->seed,
                           frame_out);
}

bool kevy_frame_reader_next(struct kevy_frame_reader *reader, struct kevy_frame *frame_out)
{
    const struct kevy_series *series = &reader->series;

    if (reader->file + 1 < series->count && series->files[reader->file + 1].start == reader->offset)
        reader->file++;
    if ((reader->file == series->count ||
         !read_at(reader, reader->file, reader->offset, frame_out)) &&
        (reader->staged.bytes.len == 0 ||
         !kevy_staged_frame(&reader->staged, reader->offset, series->home->seed, frame_out)))
        return false;
    reader->offset += kevy_frame_size(frame_out);
    return true;
}

/* A power cut can lose any unsynced sector and keep later ones. What it lost reads as zeros up to
 * the end of a sector or file, or is missing from the end of a file that has a successor. */
static bool looks_unwritten(const struct kevy_frame_reader *reader, uint64_t next_good_offset)
{
    static const char zeros[SECTOR_BYTES];
    struct kevy_series_file file = reader->series.files[reader->file];
    struct kevy_bytes bad = bytes_from(reader, reader->file, reader->offset);
    size_t stretch =
        SECTOR_BYTES - kevy_series_byte_in_file(file.start, reader->offset) % SECTOR_BYTES;

    if (next_good_offset > file.end || file.start > reader->offset)
        return true;
    bad.len = next_good_offset - reader->offset;
    for (; bad.len >= stretch; stretch = SECTOR_BYTES) {
        if (memcmp(bad.data, zeros, stretch) == 0)
            return true;
        bad = kevy_bytes_after(bad, stretch);
    }
    return next_good_offset == file.end && bad.len > 0 && memcmp(bad.data, zeros, bad.len) == 0;
}

static void weigh_later_frame(const struct kevy_frame_reader *reader,
                              const struct kevy_frame *frame, struct kevy_remainder *remainder)
{
    if (remainder->last_position == 0 && !looks_unwritten(reader, frame->offset))
        remainder->is_damage = true;
    if (kevy_frame_synced_offset(frame) > reader->offset)
        remainder->is_damage = true;
    remainder->last_position = frame->header.position;
}

struct kevy_remainder kevy_frame_reader_remainder(const struct kevy_frame_reader *reader)
{
    struct kevy_remainder remainder = { 0 };
    struct kevy_frame frame;

    for (size_t file = reader->file; file < reader->series.count; file++) {
        uint64_t offset = kevy_max(reader->series.files[file].start, reader->offset);
        uint64_t end = kevy_max(reader->series.files[file].end, offset);

        remainder.bytes += end - offset;
        while (offset < end) {
            bool found = read_at(reader, file, offset, &frame);

            if (found)
                weigh_later_frame(reader, &frame, &remainder);
            offset += found ? kevy_frame_size(&frame) : 1;
        }
    }
    remainder.is_end_missing = reader->lacks_file && reader->lacking_start >= reader->offset;
    remainder.is_damage |= remainder.is_end_missing;
    return remainder;
}

bool kevy_frame_reader_is_spent(const struct kevy_frame_reader *reader)
{
    struct kevy_remainder remainder = kevy_frame_reader_remainder(reader);

    return remainder.bytes == 0 && !remainder.is_damage;
}

enum kevy_status kevy_frame_reader_fail(const struct kevy_frame_reader *reader,
                                        struct kevy_error *error)
{
    const struct kevy_series *series = &reader->series;
    uint64_t start = reader->offset;

    if (reader->file < series->count && !(reader->lacks_file && reader->lacking_start == start))
        start = kevy_min(series->files[reader->file].start, start);
    return kevy_error_set(error, KEVY_CORRUPT,
                          "%s is damaged or missing from byte %" PRIu64
                          ". Restore the data directory from a backup, or start kevyd once with "
                          "--discard-damaged-log to give up this shard's writes from there on",
                          kevy_series_path(series->home, series->name, start).text,
                          kevy_series_byte_in_file(start, reader->offset));
}
