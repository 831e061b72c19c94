/* What XREAD and XREADGROUP do with one of their streams, on the shard that has it. */
#ifndef KEVY_COMMANDS_STREAM_READING_H
#define KEVY_COMMANDS_STREAM_READING_H
#include "commands/streams/stream_text.h"

struct kevy_reading {
    const struct kevy_bytes *names; /* of the group and then the consumer; NULL for XREAD */
    uint64_t limit;                 /* on the entries of each stream */
    bool needs_no_ack;
};

/* Makes every check, and changes nothing. Gives the id after which to read, which for a group is
 * KEVY_ID_MAX if it asks for new entries. */
enum kevy_status kevy_reading_start(struct kevy_call *call, const struct kevy_reading *reading,
                                    struct kevy_bytes key_name, struct kevy_bytes id_text,
                                    struct kevy_stream_id *after_out);

/* Replies as the command does if this is its only stream, or gives KEVY_NOT_FOUND. */
enum kevy_status kevy_reading_serve(struct kevy_call *call, const struct kevy_reading *reading,
                                    struct kevy_bytes key_name, struct kevy_bytes id_text);

/* The head of the reply. */
enum kevy_status kevy_reply_stream_count(struct kevy_reply *reply, size_t count);
#endif
