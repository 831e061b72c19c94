/* While a block of writes can still be taken back, each change notes its inverse here. An undo runs
 * the notes from the last to the first, so each finds the data as its change left them. */
#ifndef KEVY_VALUES_JOURNAL_H
#define KEVY_VALUES_JOURNAL_H
#include "values/container.h"

/* Takes one change back, given the bytes that were appended to its note. */
typedef enum kevy_status kevy_reverter(struct kevy_piece_pool *pool, void *target,
                                       struct kevy_reader note);

enum { KEVY_RECENT_NOTES = 256 };

/* Zeroed at first. It is in use while the pool points to it. */
struct kevy_journal {
    uint64_t serial;
    struct kevy_buffer notes;
    struct kevy_buffer bytes;
    struct kevy_buffer created;  /* values, which an undo releases */
    struct kevy_buffer released; /* values, which are kept until the block commits */

    /* By hash, some things that were noted whole. Each holds for as long as the serial does. */
    struct kevy_recent_note {
        uint64_t serial;
        const void *owner;
        uint64_t hash;
    } recent[KEVY_RECENT_NOTES];
};

/* Starts a note, and returns the buffer to append its bytes to. */
struct kevy_buffer *kevy_journal_note(struct kevy_journal *journal, kevy_reverter *revert,
                                      void *target);

/* The same for a change to a container, but NULL if no note is needed: there is no journal, or an
 * undo would drop the container whole. */
static inline struct kevy_buffer *kevy_container_note(struct kevy_piece_pool *pool,
                                                      struct kevy_container *container,
                                                      kevy_reverter *revert)
{
    if (pool->journal == NULL || pool->journal->serial == container->born_in)
        return NULL;
    return kevy_journal_note(pool->journal, revert, container);
}

/* For a note that brings back all of something, whatever has happened to it since. Returns whether
 * it is known to have one already, and else trusts that it gets one now. */
bool kevy_journal_repeats(struct kevy_journal *journal, const void *owner, uint64_t hash);

/* Whether a note was lost for lack of memory. */
bool kevy_journal_has_failed(const struct kevy_journal *journal);

/* Runs the notes. The pool must no longer point to the journal. */
enum kevy_status kevy_journal_revert(struct kevy_journal *journal, struct kevy_piece_pool *pool);

/* The lengths of its buffers at some moment. */
struct kevy_journal_mark {
    size_t notes;
    size_t bytes;
    size_t created;
    size_t released;
};

/* Containers that were made before this have their changes noted from now on. */
struct kevy_journal_mark kevy_journal_mark(struct kevy_journal *journal);

/* Runs the notes since then, and forgets them and the values released since. Those created since
 * are the caller's to release and forget. */
enum kevy_status kevy_journal_revert_to(struct kevy_journal *journal, struct kevy_journal_mark mark,
                                        struct kevy_piece_pool *pool);

/* Empties it for the next block. */
void kevy_journal_clear(struct kevy_journal *journal);
void kevy_journal_free(struct kevy_journal *journal);
#endif
