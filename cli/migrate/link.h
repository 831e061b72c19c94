/* A connection for bulk work: commands are queued, sent together, and answered in turn. */
#ifndef CLI_MIGRATE_LINK_H
#define CLI_MIGRATE_LINK_H
#include "base/buffer.h"
#include "cli/connection.h"
#include "protocol/reply.h"

/* The words of a command, as two arguments: WORDS(WORD("GET"), key). */
#define WORD KEVY_BYTES
#define WORDS(...)                              \
    (const struct kevy_bytes[]){ __VA_ARGS__ }, \
        KEVY_COUNT_OF(((const struct kevy_bytes[]){ __VA_ARGS__ }))

/* A zeroed link is closed. */
struct link {
    struct cli_connection connection;
    struct kevy_buffer queue;
    struct cli_reply reply; /* the last that was read */
    struct kevy_error *error;
};

/* What it reads counts as no use of a key, if the server allows. Close it whatever this returns. */
enum kevy_status link_open(struct link *link, struct cli_target target, struct kevy_error *error);
void link_close(struct link *link);

void link_queue(struct link *link, const struct kevy_bytes *argv, size_t argc);

/* Sends commands that are framed already. The queue must be empty. */
enum kevy_status link_send(struct link *link, struct kevy_bytes commands);

/* Sends what is queued, and reads the next reply, which may be an error. */
enum kevy_status link_read(struct link *link);

/* The same for a caller that wants only errors: a reply of one other line is left as a null. */
enum kevy_status link_skim(struct link *link);

/* These also fail on an error reply, and name the command. */
enum kevy_status link_check(struct link *link, const struct cli_reply *reply, const char *command);
enum kevy_status link_expect(struct link *link, const char *command);
enum kevy_status link_demand(struct link *link, const struct kevy_bytes *argv, size_t argc);

enum kevy_status link_call(struct link *link, const struct kevy_bytes *argv, size_t argc);

/* Makes the last reply the caller's to free. */
struct cli_reply link_take(struct link *link);

/* An element, or a null where the reply has none. */
const struct cli_reply *reply_at(const struct cli_reply *reply, size_t index);

/* The value that follows a name in an array of pairs, or a null. */
const struct cli_reply *reply_named(const struct cli_reply *reply, const char *name);

/* Zero if it is no integer. */
int64_t reply_number(const struct cli_reply *reply);

bool reply_is_error(const struct cli_reply *reply, const char *start);

/* Of all its strings, with what it costs to hold each. */
size_t reply_size(const struct cli_reply *reply);
#endif
