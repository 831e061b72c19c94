/* Reads the frames of a series in order, and tells a torn end from damage. */
#ifndef KEVY_STORAGE_FRAME_READER_H
#define KEVY_STORAGE_FRAME_READER_H
#include "storage/frame.h"
#include "storage/series.h"
#include "storage/stage_file.h"

#define KEVY_FROM_FIRST_FILE UINT64_MAX

struct kevy_frame_reader {
    struct kevy_series series;
    struct kevy_bytes *contents; /* of each file, mapped; empty for one wholly before the start */
    size_t file;
    uint64_t offset;           /* of the next frame */
    struct kevy_staged staged; /* empty, unless the owner gives it frames to follow the files' */
    bool lacks_file;           /* that the witness names, which began at: */
    uint64_t lacking_start;
};

/* What is left when no further frame can be read. */
struct kevy_remainder {
    uint64_t bytes;
    bool is_damage;         /* and not what a crash or a power cut leaves of the last writes */
    uint64_t last_position; /* of the last good frame among them, or zero */
    bool is_end_missing;    /* damage after which there may have been frames of any position */
};

/* Pairs with kevy_frame_reader_close(), which is harmless after a failure. */
enum kevy_status kevy_frame_reader_open(struct kevy_frame_reader *reader,
                                        const struct kevy_home *home, const char *series,
                                        uint64_t offset, struct kevy_error *error);
void kevy_frame_reader_close(struct kevy_frame_reader *reader);

/* The payload is lent until the reader is closed. False at the end, or at bytes that are no frame.
 */
bool kevy_frame_reader_next(struct kevy_frame_reader *reader, struct kevy_frame *frame_out);

struct kevy_remainder kevy_frame_reader_remainder(const struct kevy_frame_reader *reader);

/* Whether the reader stands at the very end, with neither damage nor a torn frame before it. */
bool kevy_frame_reader_is_spent(const struct kevy_frame_reader *reader);

/* Words the damage at which the reader stands, with its file and the way out. */
enum kevy_status kevy_frame_reader_fail(const struct kevy_frame_reader *reader,
                                        struct kevy_error *error);
#endif
