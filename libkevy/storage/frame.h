/* A frame is the unit of the log: a checksummed header and payload, whole or absent after a crash.
 */
#ifndef KEVY_STORAGE_FRAME_H
#define KEVY_STORAGE_FRAME_H
#include "base/bytes.h"

struct kevy_frame_header {
    uint64_t checksum;       /* of all that follows, seeded with the secret and the offset */
    uint32_t mark;           /* from the same two, so that a search for frames is cheap */
    uint32_t unsynced_bytes; /* how far back the log was known to be synced; saturates */
    uint64_t payload_bytes;
    uint64_t position; /* of the first request */
    uint64_t shards;   /* the shards that the first request writes to, if more than this one */
    int64_t time_ms;   /* the clock of all its requests */
};

struct kevy_frame {
    struct kevy_frame_header header;
    struct kevy_bytes payload;
    uint64_t offset; /* in the log */
};

/* Writes the header, with its checksum and mark, in front of a payload that is already in place. */
void kevy_frame_seal(char *start, struct kevy_frame_header header, uint64_t offset, uint64_t seed);

/* False unless `bytes` start with a whole frame that was sealed for this offset. */
bool kevy_frame_read(struct kevy_bytes bytes, uint64_t offset, uint64_t seed,
                     struct kevy_frame *frame_out);

/* The log was durable up to here when the frame was made. */
static inline uint64_t kevy_frame_synced_offset(const struct kevy_frame *frame)
{
    uint32_t unsynced = frame->header.unsynced_bytes;

    return unsynced == UINT32_MAX ? 0 : frame->offset - unsynced;
}

static inline uint64_t kevy_frame_size(const struct kevy_frame *frame)
{
    return sizeof frame->header + frame->payload.len;
}
#endif
