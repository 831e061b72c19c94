#include "indexes/declarations.h"

#include <stdlib.h>

#include "base/ordering.h"
#include "keyspace/db.h"
#include "keyspace/keyspace.h"
#include "keyspace/string.h"

/* Does to memory what the declaration once did. There is a word in front of the first. */
typedef enum kevy_status restorer(struct kevy_catalog *catalog, struct kevy_words words);

static enum kevy_status restore_index(struct kevy_catalog *catalog, struct kevy_words words)
{
    struct kevy_spec_room room;
    struct kevy_index_spec spec;
    struct kevy_index *index;

    KEVY_TRY(kevy_index_spec_parse_stored(words, &room, &spec));
    KEVY_TRY(kevy_catalog_check(catalog, &spec, words.error));
    return kevy_catalog_add(catalog, &spec, &index);
}

/* Undoes that, if it has been done. It may erase the declaration too. */
typedef enum kevy_status dropper(struct kevy_catalog *catalog, struct kevy_bytes name);

static enum kevy_status drop_index(struct kevy_catalog *catalog, struct kevy_bytes name)
{
    struct kevy_index *index = kevy_catalog_find(catalog, name);
    struct kevy_error unheard;

    if (index != NULL && index->spec.table.len > 0)
        return kevy_tables_drop_index(index, &unheard);
    if (index != NULL)
        kevy_catalog_remove(index);
    return KEVY_OK;
}

static enum kevy_status drop_view(struct kevy_catalog *catalog, struct kevy_bytes name)
{
    struct kevy_view *view = kevy_views_find(catalog, name);

    return view != NULL ? kevy_views_drop(catalog, view) : KEVY_OK;
}

static enum kevy_status drop_table(struct kevy_catalog *catalog, struct kevy_bytes name)
{
    struct kevy_declared_table *table = kevy_tables_find(catalog, name);

    return table != NULL ? kevy_tables_drop(catalog, table) : KEVY_OK;
}

static const struct subject {
    const char *name;
    restorer *restore;
    dropper *drop;
} subjects[] = {
    { "index", restore_index, drop_index },
    { "view", kevy_views_restore, drop_view },
    { KEVY_TABLE_SUBJECT, kevy_tables_restore, drop_table },
    { KEVY_AUTO_SUBJECT, kevy_tables_adopt, drop_index },
};

static struct kevy_db *system_db(const struct kevy_catalog *catalog)
{
    return &catalog->keyspace->dbs[KEVY_SYSTEM_DB];
}

static struct kevy_buffer key_of(const char *subject, struct kevy_bytes name)
{
    struct kevy_buffer full_name = { 0 };

    kevy_buffer_printf(&full_name, "%s:", subject);
    kevy_buffer_append(&full_name, name);
    return full_name;
}

static enum kevy_status read_value(const struct kevy_key *key, struct kevy_buffer *out)
{
    size_t len = kevy_string_length(key);
    char *room = kevy_buffer_extend(out, len);

    if (!kevy_key_exists(key))
        return KEVY_NOT_FOUND;
    return room != NULL ? kevy_string_read(key, 0, len, room) : KEVY_NO_MEMORY;
}

enum kevy_status kevy_note_read(struct kevy_catalog *catalog, const char *subject,
                                struct kevy_bytes name, struct kevy_buffer *out)
{
    struct kevy_buffer full_name = key_of(subject, name);
    enum kevy_status status = KEVY_NO_MEMORY;
    struct kevy_key key;

    if (!full_name.failed)
        status = kevy_key_open(system_db(catalog), kevy_buffer_bytes(&full_name), &key);
    if (status == KEVY_OK)
        status = read_value(&key, out);
    kevy_buffer_free(&full_name);
    return status;
}

/* Erases the key if there is no `value`. */
enum kevy_status kevy_note_store(struct kevy_catalog *catalog, const char *subject,
                                 struct kevy_bytes name, const struct kevy_buffer *value)
{
    struct kevy_buffer full_name = key_of(subject, name);
    enum kevy_status status = KEVY_NO_MEMORY;
    struct kevy_key key;

    if (!full_name.failed && (value == NULL || !value->failed))
        status = kevy_key_open(system_db(catalog), kevy_buffer_bytes(&full_name), &key);
    if (status == KEVY_OK)
        status = value != NULL ? kevy_string_set(&key, kevy_buffer_bytes(value), KEVY_NO_DEADLINE)
                               : kevy_key_delete(&key);
    kevy_buffer_free(&full_name);
    return status;
}

enum kevy_status kevy_declaration_store(struct kevy_catalog *catalog, const char *subject,
                                        struct kevy_word_list words)
{
    struct kevy_buffer value = { 0 };

    kevy_put_varint(&value, catalog->next_serial++);
    for (size_t i = 0; i < words.count; i++)
        kevy_put_blob(&value, words.words[i]);
    enum kevy_status status = kevy_note_store(catalog, subject, words.words[0], &value);

    kevy_buffer_free(&value);
    return status;
}

enum kevy_status kevy_declaration_erase(struct kevy_catalog *catalog, const char *subject,
                                        struct kevy_bytes name)
{
    return kevy_note_store(catalog, subject, name, NULL);
}

struct stored {
    uint64_t serial;
    const struct subject *subject;
    struct kevy_bytes words;
};

struct gathering {
    struct kevy_arena values;
    struct kevy_buffer stored;
};

/* The system database also has keys that are not the catalog's. */
static const struct subject *subject_of(struct kevy_bytes key)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(subjects); i++) {
        size_t len = strlen(subjects[i].name);

        if (key.len > len && key.data[len] == ':' && memcmp(key.data, subjects[i].name, len) == 0)
            return &subjects[i];
    }
    return NULL;
}

static enum kevy_status gather(void *context, uint64_t place, struct kevy_key *key)
{
    struct gathering *gathering = context;
    struct stored stored = { .subject = subject_of(key->name) };
    struct kevy_buffer value = { 0 };

    (void)place;
    if (stored.subject == NULL)
        return KEVY_OK;
    char *room = kevy_buffer_extend(&value, kevy_string_length(key));

    if (room == NULL || !kevy_arena_take(&gathering->values, &value, &stored.words))
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_string_read(key, 0, stored.words.len, room));
    struct kevy_reader reader = kevy_reader_of(stored.words);

    stored.serial = kevy_read_varint(&reader);
    stored.words = kevy_reader_rest(&reader);
    kevy_buffer_put(&gathering->stored, &stored, sizeof stored);
    return gathering->stored.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status restore(struct kevy_catalog *catalog, const struct stored *stored)
{
    struct kevy_reader reader = kevy_reader_of(stored->words);
    struct kevy_bytes word = kevy_bytes_of(stored->subject->name);
    struct kevy_buffer list = { 0 };
    struct kevy_error refusal = { "" };

    kevy_buffer_put(&list, &word, sizeof word);
    while (kevy_reader_has_more(&reader)) {
        word = kevy_read_blob(&reader);
        kevy_buffer_put(&list, &word, sizeof word);
    }
    const struct kevy_bytes *words = KEVY_ITEMS(&list, struct kevy_bytes);
    enum kevy_status status = KEVY_NO_MEMORY;

    if (!list.failed)
        status = stored->subject->restore(
            catalog, (struct kevy_words){ words + 1, words + list.len / sizeof word, &refusal });
    kevy_buffer_free(&list);
    catalog->next_serial = stored->serial + 1;
    if (status == KEVY_OK || kevy_status_is_failure(status))
        return status;
    return kevy_error_set(&catalog->keyspace->error, KEVY_CORRUPT,
                          "this build cannot take a stored %s: %.800s", stored->subject->name,
                          refusal.message);
}

/* `status` says how the gathering went. What is stored already is neither checked nor stored anew.
 */
static enum kevy_status restore_gathered(struct kevy_catalog *catalog, struct gathering *gathering,
                                         enum kevy_status status)
{
    struct stored *stored = KEVY_ITEMS(&gathering->stored, struct stored);
    size_t count = KEVY_ITEM_COUNT(&gathering->stored, struct stored);

    if (count > 0)
        qsort(stored, count, sizeof *stored, kevy_number_order);
    catalog->is_serving = false;
    for (size_t i = 0; i < count && status == KEVY_OK; i++)
        status = restore(catalog, &stored[i]);
    catalog->is_serving = true;
    kevy_buffer_free(&gathering->stored);
    kevy_arena_free(&gathering->values);
    return status;
}

static enum kevy_status follow_key(struct kevy_piece_pool *pool, void *target,
                                   struct kevy_reader note)
{
    struct kevy_catalog *catalog = target;
    struct kevy_bytes key = kevy_reader_rest(&note);
    uint64_t next_serial = catalog->next_serial;

    (void)pool;
    KEVY_TRY(kevy_declaration_drop(catalog, key));
    KEVY_TRY(kevy_declaration_take_up(catalog, key));
    catalog->next_serial = next_serial;
    return KEVY_OK;
}

void kevy_declaration_note_undo(struct kevy_catalog *catalog, struct kevy_bytes index_name)
{
    struct kevy_journal *journal = catalog->keyspace->values.pool.journal;

    if (journal == NULL)
        return;
    struct kevy_buffer *note = kevy_journal_note(journal, follow_key, catalog);

    kevy_buffer_append(note, KEVY_BYTES("index:"));
    kevy_buffer_append(note, index_name);
}

enum kevy_status kevy_declarations_restore(struct kevy_catalog *catalog)
{
    struct gathering gathering = { 0 };
    enum kevy_status status =
        kevy_db_scan_all(system_db(catalog), &(uint64_t){ 0 }, SIZE_MAX, gather, &gathering);

    return restore_gathered(catalog, &gathering, status);
}

enum kevy_status kevy_declaration_take_up(struct kevy_catalog *catalog, struct kevy_bytes key)
{
    struct gathering gathering = { 0 };
    struct kevy_key found;

    KEVY_TRY(kevy_key_open(system_db(catalog), key, &found));
    if (!kevy_key_exists(&found))
        return KEVY_OK;
    return restore_gathered(catalog, &gathering, gather(&gathering, 0, &found));
}

enum kevy_status kevy_declaration_drop(struct kevy_catalog *catalog, struct kevy_bytes key)
{
    const struct subject *subject = subject_of(key);

    if (subject == NULL)
        return KEVY_OK;
    return subject->drop(catalog, kevy_bytes_after(key, strlen(subject->name) + 1));
}

static enum kevy_status list_name(void *names, uint64_t place, struct kevy_key *key)
{
    (void)place;
    kevy_put_blob(names, key->name);
    return ((struct kevy_buffer *)names)->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status drop_listed(struct kevy_catalog *catalog, struct kevy_reader names)
{
    struct kevy_key key;

    while (kevy_reader_has_more(&names)) {
        struct kevy_bytes name = kevy_read_blob(&names);

        KEVY_TRY(kevy_declaration_drop(catalog, name));
        KEVY_TRY(kevy_key_open(system_db(catalog), name, &key));
        KEVY_TRY(kevy_key_delete(&key));
    }
    return KEVY_OK;
}

enum kevy_status kevy_declarations_drop_all(struct kevy_catalog *catalog)
{
    struct kevy_buffer names = { 0 };
    enum kevy_status status =
        kevy_db_scan_all(system_db(catalog), &(uint64_t){ 0 }, SIZE_MAX, list_name, &names);

    if (status == KEVY_OK)
        status = drop_listed(catalog, kevy_reader_of(kevy_buffer_bytes(&names)));
    kevy_buffer_free(&names);
    return status;
}

bool kevy_note_is_local(struct kevy_bytes key)
{
    return kevy_bytes_equal(key, KEVY_BYTES(KEVY_BOOKMARK_KEY)) ||
           kevy_bytes_start_with(key, KEVY_BYTES(KEVY_POINTS_SUBJECT ":"));
}
