#include "keyspace/keyspace.h"

#include "keyspace/load.h"

enum { PIECES_FREED_AT_ONCE = 256 };

enum kevy_status kevy_keyspace_open(struct kevy_keyspace *keyspace, uint64_t seed,
                                    struct kevy_stage *stage)
{
    struct kevy_values *values = &keyspace->values;

    memset(keyspace, 0, sizeof *keyspace);
    keyspace->seed = seed;
    keyspace->stage = stage;
    keyspace->changed_flag = KEVY_SLOT_CHANGED_A;
    keyspace->earliest_deadline_ms = INT64_MAX;
    values->pool.error = &keyspace->error;
    values->pool.heap = kevy_heap_new();
    if (values->pool.heap == NULL)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_table_open(&values->shapes, values->pool.heap, seed));
    for (unsigned index = 0; index < KEVY_DATABASES; index++) {
        keyspace->dbs[index] = (struct kevy_db){ .keyspace = keyspace, .index = index };
        KEVY_TRY(kevy_keyspace_empty_db(&keyspace->dbs[index]));
    }
    return KEVY_OK;
}

static void retire_space(struct kevy_db *db)
{
    if (db->space == NULL)
        return;
    kevy_space_load_free(db->space);
    SLIST_INSERT_HEAD(&db->keyspace->flushed, db->space, link);
    db->space = NULL;
}

enum kevy_status kevy_keyspace_empty_db(struct kevy_db *db)
{
    struct kevy_keyspace *keyspace = db->keyspace;
    struct kevy_space *space =
        kevy_space_new(&keyspace->values, ++keyspace->next_space_id, keyspace->seed);

    if (space == NULL)
        return KEVY_NO_MEMORY;

    /* Each flush frees a page too, so that a stream of flushes cannot pile up spaces. */
    kevy_keyspace_free_some(keyspace);
    retire_space(db);
    db->space = space;
    return KEVY_OK;
}

static bool free_flushed_page(struct kevy_keyspace *keyspace)
{
    struct kevy_space **link = &SLIST_FIRST(&keyspace->flushed);

    while (*link != NULL && (*link)->copy != NULL)
        link = &SLIST_NEXT(*link, link);
    if (*link == NULL)
        return false;
    struct kevy_space *next = SLIST_NEXT(*link, link);

    if (kevy_space_free_page(&keyspace->values, *link))
        *link = next;
    return true;
}

bool kevy_keyspace_free_some(struct kevy_keyspace *keyspace)
{
    return free_flushed_page(keyspace) ||
           kevy_piece_pool_free_some(&keyspace->values.pool, PIECES_FREED_AT_ONCE);
}

void kevy_keyspace_close(struct kevy_keyspace *keyspace)
{
    struct kevy_values *values = &keyspace->values;

    for (unsigned index = 0; index < KEVY_DATABASES; index++)
        retire_space(&keyspace->dbs[index]);
    while (kevy_keyspace_free_some(keyspace))
        continue;
    if (values->shapes.directory != NULL) {
        for (uint64_t place = 0; place < KEVY_PLACE_END;)
            place = kevy_table_free_page(&values->shapes, place);
        kevy_table_close(&values->shapes);
    }
    kevy_piece_pool_close(&values->pool);
    kevy_heap_free(values->pool.heap);
    kevy_buffer_free(&keyspace->loaded_piece_ids);
}
