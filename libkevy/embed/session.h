/* What one thread has of one database: its last message, the replies that it has been lent, and the
 * scratch memory of its calls. */
#ifndef KEVY_EMBED_SESSION_H
#define KEVY_EMBED_SESSION_H
#include "commands/split.h"
#include "embed/database.h"

struct kevy_session {
    struct kevy_database *database;
    struct kevy_atomic_block *block; /* that it is in, or NULL */
    const char *message;
    enum kevy_status status; /* that the message is for */

    /* A call's arguments may lie in the reply before, so the two take turns. */
    struct kevy_buffer replies[2];
    unsigned reply_count;

    uint64_t random_state;
    struct kevy_buffer parts;
    struct kevy_buffer proposal; /* see kevy_engine_proposal() */
    struct kevy_split plan;
    struct kevy_error error;

    /* Under the keeper's lock. */
    LIST_ENTRY(kevy_session) link;
    uint64_t waiter_id;
    bool is_called;
    pthread_cond_t was_called;
};

enum kevy_status kevy_sessions_open(struct kevy_database *database, struct kevy_error *error);
void kevy_sessions_close(struct kevy_database *database);

/* NULL without memory. */
struct kevy_session *kevy_session_new(struct kevy_database *database);

/* How every call begins. */
static inline enum kevy_status kevy_enter(struct kevy *db, struct kevy_session **session_out)
{
    if (db == NULL)
        return KEVY_INVALID;
    *session_out = pthread_getspecific(db->database->session_key);
    if (*session_out == NULL)
        *session_out = kevy_session_new(db->database);
    return *session_out != NULL ? KEVY_OK : KEVY_NO_MEMORY;
}

/* The same for `name`, a call that takes locks of its own, and so suits no block or snapshot. */
enum kevy_status kevy_enter_alone(struct kevy *db, const char *name,
                                  struct kevy_session **session_out);

/* For a call that must work without memory, and so makes no session. */
bool kevy_is_in_block(const struct kevy_database *database);

/* These give `status`. The first is quick, for words that last for ever. */
static inline enum kevy_status kevy_session_say(struct kevy_session *session,
                                                enum kevy_status status, const char *words)
{
    session->message = words;
    session->status = status;
    return status;
}

#define kevy_session_fail(session, status, ...)         \
    (kevy_error_format(&(session)->error, __VA_ARGS__), \
     kevy_session_say(session, status, (session)->error.message))

/* For the status of a callback: words of its own, unless it comes from the last call that failed.
 */
static inline enum kevy_status kevy_session_pass_on(struct kevy_session *session,
                                                    enum kevy_status status, const char *words)
{
    if (status == KEVY_OK || status == session->status)
        return status;
    return kevy_session_say(session, status, words);
}

/* Whether a caller's bytes can be read at all. */
static inline enum kevy_status kevy_session_check_word(struct kevy_session *session,
                                                       struct kevy_bytes word)
{
    if (word.len > KEVY_MAX_STRING_BYTES)
        return kevy_session_fail(session, KEVY_TOO_BIG, "an argument may have %d MB",
                                 (int)(KEVY_MAX_STRING_BYTES / KEVY_MIB));
    if (word.data == NULL && word.len > 0)
        return kevy_session_say(session, KEVY_INVALID, "an argument is at NULL");
    return KEVY_OK;
}

/* For a caller that has no session at hand. */
enum kevy_status kevy_refuse_call(struct kevy *db, enum kevy_status status, const char *words);

static inline enum kevy_status kevy_session_no_memory(struct kevy_session *session)
{
    return kevy_session_say(session, KEVY_NO_MEMORY, "out of memory");
}

/* Empties a buffer of scratch memory, and forgets that it has failed. */
static inline struct kevy_buffer *kevy_scratch(struct kevy_buffer *buffer)
{
    if (buffer->failed || buffer->capacity > 64 * KEVY_KIB)
        kevy_buffer_free(buffer);
    buffer->len = 0;
    buffer->limit = 0;
    return buffer;
}

/* The one that nothing lent lies in. */
static inline struct kevy_buffer *kevy_session_spare_reply(struct kevy_session *session)
{
    return &session->replies[(session->reply_count + 1) % 2];
}

static inline struct kevy_buffer *kevy_session_next_reply(struct kevy_session *session)
{
    return kevy_scratch(&session->replies[++session->reply_count % 2]);
}

/* Wakes the threads that wait under these ids, or with NULL all that wait. */
void kevy_sessions_call(struct kevy_database *database, const struct kevy_buffer *ids);
#endif
