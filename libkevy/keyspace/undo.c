#include "keyspace/undo.h"

#include "keyspace/write.h"

enum { SHORT_ENTRY_BYTES = 128 };

void kevy_undo_begin(struct kevy_keyspace *keyspace)
{
    keyspace->journal.serial++;
    keyspace->notifier.bytes_before_block = keyspace->notifier.events.bytes.len;
    keyspace->values.pool.journal = &keyspace->journal;
    if (keyspace->stage == NULL)
        return;
    kevy_stage_seal(keyspace->stage);
    keyspace->stage_bytes_before_block = keyspace->stage->bytes.len;
}

static enum kevy_status revert_key(struct kevy_piece_pool *pool, void *db, struct kevy_reader note)
{
    struct kevy_sorted_item noted;

    (void)pool;
    kevy_item_read(&note, &noted);
    return kevy_write_back(db, &noted.item);
}

/* A loop of small changes to one long entry would otherwise copy it each time. The entry of a large
 * value is short. The catalog follows each step of an undo of its keys. */
static bool is_noted_already(const struct kevy_key *key)
{
    return key->entry != NULL && kevy_entry_value(key->entry).len > SHORT_ENTRY_BYTES &&
           key->db->index != KEVY_SYSTEM_DB &&
           kevy_journal_repeats(&key->db->keyspace->journal, key->db->space, key->hash);
}

/* The entry's bytes are enough, since what they point to is kept until the block ends. */
KEVY_RARE void kevy_undo_note_key(const struct kevy_key *key, bool is_observed)
{
    struct kevy_keyspace *keyspace = key->db->keyspace;
    struct kevy_item item = { .encoding = KEVY_ITEM_DELETED, .key = key->name };

    if (!is_observed && is_noted_already(key))
        return;
    if (key->entry != NULL) {
        item.encoding = key->entry->encoding;
        item.deadline_ms = kevy_entry_deadline_ms(key->entry);
        item.value = kevy_entry_value(key->entry);
    }
    kevy_item_put(kevy_journal_note(&keyspace->journal, revert_key, key->db), &item);
    if (key->entry != NULL)
        kevy_value_note_numbers(&keyspace->values, kevy_value_of(key->entry));
}

static enum kevy_status revert_observed(struct kevy_piece_pool *pool, void *db,
                                        struct kevy_reader note)
{
    (void)pool;
    kevy_write_back_begin(db, kevy_reader_rest(&note));
    return KEVY_OK;
}

void kevy_undo_note_observed(const struct kevy_key *key)
{
    kevy_buffer_append(kevy_journal_note(&key->db->keyspace->journal, revert_observed, key->db),
                       key->name);
}

static void end_block(struct kevy_keyspace *keyspace, const struct kevy_buffer *unwanted_values)
{
    kevy_values_release_all(&keyspace->values, unwanted_values);
    kevy_keyspace_retire_kept(keyspace);
    kevy_journal_clear(&keyspace->journal);
}

void kevy_undo_discard(struct kevy_keyspace *keyspace)
{
    keyspace->values.pool.journal = NULL;
    end_block(keyspace, &keyspace->journal.released);
}

enum kevy_status kevy_undo_all(struct kevy_keyspace *keyspace)
{
    keyspace->values.pool.journal = NULL;
    if (kevy_journal_has_failed(&keyspace->journal))
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_journal_revert(&keyspace->journal, &keyspace->values.pool));
    end_block(keyspace, &keyspace->journal.created);
    keyspace->notifier.events.bytes.len = keyspace->notifier.bytes_before_block;
    keyspace->notifier.is_replacing = false;
    if (keyspace->stage != NULL)
        kevy_stage_cut(keyspace->stage, keyspace->stage_bytes_before_block);
    return KEVY_OK;
}

struct kevy_savepoint kevy_savepoint_begin(struct kevy_keyspace *keyspace)
{
    struct kevy_savepoint savepoint = {
        .is_in_block = keyspace->values.pool.journal != NULL,
        .journal = kevy_journal_mark(&keyspace->journal),
        .event_bytes = keyspace->notifier.events.bytes.len,
    };

    if (keyspace->stage != NULL)
        savepoint.stage = kevy_stage_mark(keyspace->stage);
    keyspace->values.pool.journal = &keyspace->journal;
    return savepoint;
}

static enum kevy_status go_back(struct kevy_keyspace *keyspace,
                                const struct kevy_savepoint *savepoint)
{
    struct kevy_journal *journal = &keyspace->journal;
    struct kevy_bytes created =
        kevy_bytes_after(kevy_buffer_bytes(&journal->created), savepoint->journal.created);

    keyspace->values.pool.journal = NULL;
    if (kevy_journal_has_failed(journal))
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_journal_revert_to(journal, savepoint->journal, &keyspace->values.pool));
    kevy_values_release_all(&keyspace->values, &(struct kevy_buffer){ .data = (char *)created.data,
                                                                      .len = created.len });
    journal->created.len = savepoint->journal.created;
    keyspace->values.pool.journal = journal;
    keyspace->notifier.events.bytes.len = savepoint->event_bytes;
    keyspace->notifier.is_replacing = false;
    if (keyspace->stage != NULL)
        kevy_stage_rewind(keyspace->stage, savepoint->stage);
    return KEVY_OK;
}

enum kevy_status kevy_savepoint_end(struct kevy_keyspace *keyspace,
                                    const struct kevy_savepoint *savepoint, bool is_kept)
{
    if (!is_kept)
        KEVY_TRY(go_back(keyspace, savepoint));
    if (savepoint->is_in_block)
        return KEVY_OK;
    bool has_failed = kevy_journal_has_failed(&keyspace->journal);

    kevy_undo_discard(keyspace);
    return has_failed ? KEVY_NO_MEMORY : KEVY_OK;
}
