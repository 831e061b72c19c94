#include "values/journal.h"

struct note {
    kevy_reverter *revert;
    void *target;
    size_t start; /* of its bytes, which end where the next note's start */
};

struct kevy_buffer *kevy_journal_note(struct kevy_journal *journal, kevy_reverter *revert,
                                      void *target)
{
    struct note note = { revert, target, journal->bytes.len };

    kevy_buffer_put(&journal->notes, &note, sizeof note);
    return &journal->bytes;
}

bool kevy_journal_repeats(struct kevy_journal *journal, const void *owner, uint64_t hash)
{
    struct kevy_recent_note *recent = &journal->recent[hash % KEVY_RECENT_NOTES];

    if (recent->serial == journal->serial && recent->owner == owner && recent->hash == hash)
        return true;
    *recent = (struct kevy_recent_note){ journal->serial, owner, hash };
    return false;
}

bool kevy_journal_has_failed(const struct kevy_journal *journal)
{
    return journal->notes.failed || journal->bytes.failed || journal->created.failed ||
           journal->released.failed;
}

struct kevy_journal_mark kevy_journal_mark(struct kevy_journal *journal)
{
    journal->serial++;
    return (struct kevy_journal_mark){ journal->notes.len, journal->bytes.len, journal->created.len,
                                       journal->released.len };
}

enum kevy_status kevy_journal_revert(struct kevy_journal *journal, struct kevy_piece_pool *pool)
{
    return kevy_journal_revert_to(journal, (struct kevy_journal_mark){ 0 }, pool);
}

enum kevy_status kevy_journal_revert_to(struct kevy_journal *journal, struct kevy_journal_mark mark,
                                        struct kevy_piece_pool *pool)
{
    struct kevy_bytes bytes = kevy_buffer_bytes(&journal->bytes);
    size_t kept_count = mark.notes / sizeof(struct note);

    for (size_t i = KEVY_ITEM_COUNT(&journal->notes, struct note); i > kept_count; i--) {
        const struct note *note = KEVY_ITEMS(&journal->notes, struct note) + i - 1;

        KEVY_TRY(
            note->revert(pool, note->target, kevy_reader_of(kevy_bytes_after(bytes, note->start))));
        bytes.len = note->start;
    }
    journal->serial++;
    journal->notes.len = mark.notes;
    journal->bytes.len = mark.bytes;
    journal->released.len = mark.released;
    return KEVY_OK;
}

void kevy_journal_clear(struct kevy_journal *journal)
{
    kevy_buffer_reuse(&journal->notes);
    kevy_buffer_reuse(&journal->bytes);
    kevy_buffer_reuse(&journal->created);
    kevy_buffer_reuse(&journal->released);
}

void kevy_journal_free(struct kevy_journal *journal)
{
    kevy_buffer_free(&journal->notes);
    kevy_buffer_free(&journal->bytes);
    kevy_buffer_free(&journal->created);
    kevy_buffer_free(&journal->released);
}
