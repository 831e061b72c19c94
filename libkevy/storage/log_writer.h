/* Writes a shard's log files. A write names its offset, so repeating one after a crash is safe. */
#ifndef KEVY_STORAGE_LOG_WRITER_H
#define KEVY_STORAGE_LOG_WRITER_H
#include "storage/series.h"

struct kevy_log_writer {
    const struct kevy_home *home;
    int fd; /* -1 if the next write starts a file */
    uint64_t file_start;
    bool is_preallocated;
    _Atomic bool has_spare; /* see kevy_log_prepare_spare() */
    uint64_t end;           /* of the last write that succeeded */
};

/* Goes on from `offset`, over any bytes that are there. Pairs with _close(). */
enum kevy_status kevy_log_writer_open(struct kevy_log_writer *writer, const struct kevy_home *home,
                                      uint64_t offset, struct kevy_error *error);

/* The writer stays usable: its next write starts a file. */
void kevy_log_writer_close(struct kevy_log_writer *writer);

/* Writes whole frames at the writer's end. After a failure, with errno set, the next write must
 * start with the same bytes. */
enum kevy_status kevy_log_write(struct kevy_log_writer *writer, struct kevy_bytes frames,
                                struct kevy_error *error);

/* While a sync finds blocks for a file, writes to that file wait, for many milliseconds at times.
 * So a busy log goes on in a spare: an empty file that has its blocks already. Call this beside the
 * writer, on another thread. It does nothing if there is one, or the disk is short of space. */
void kevy_log_prepare_spare(struct kevy_log_writer *writer);
void kevy_log_drop_spare(struct kevy_log_writer *writer);

/* After a failed write: gives the file blocks for its next `bytes`, if the disk has so many. */
void kevy_log_claim_room(struct kevy_log_writer *writer, size_t bytes);

/* Makes the frames in [from, to) durable. Safe beside a writer on another thread.
 *
 * A failed sync leaves pages that the kernel takes for clean, and a second sync would succeed
 * without them. So if one may have failed, ask to `rewrite` the frames, and check them, first. */
enum kevy_status kevy_log_sync(const struct kevy_home *home, uint64_t from, uint64_t to,
                               bool rewrite, struct kevy_error *error);

/* Has the kernel drop its copy of what the newest files hold before `offset`, which is synced. */
void kevy_log_uncache(const struct kevy_home *home, uint64_t offset);
#endif
