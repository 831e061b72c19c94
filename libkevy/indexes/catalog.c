#include "indexes/catalog.h"

#include <stdlib.h>

#include "base/clock.h"
#include "indexes/aggregate.h"
#include "indexes/build.h"
#include "indexes/declarations.h"
#include "indexes/feed.h"
#include "indexes/global/global.h"
#include "indexes/ordered.h"
#include "indexes/text/text.h"
#include "indexes/vectors/ann.h"
#include "keyspace/keyspace.h"
#include "values/name_map.h"

enum { PIECES_FREED_AT_ONCE = 256 };

static const struct kevy_index_kind *const kinds[KEVY_KINDS] = {
    [KEVY_RANGE] = &kevy_ordered_kind, [KEVY_UNIQUE] = &kevy_ordered_kind,
    [KEVY_AGG] = &kevy_aggregate_kind, [KEVY_TEXT] = &kevy_text_kind,
    [KEVY_ANN] = &kevy_ann_kind,       [KEVY_KEY] = &kevy_ordered_kind,
};

enum kevy_status kevy_catalog_open(struct kevy_catalog *catalog, struct kevy_keyspace *keyspace,
                                   unsigned shard, unsigned shard_count, const uint64_t *position)
{
    struct kevy_piece_pool pool = { .heap = keyspace->values.pool.heap,
                                    .seed = keyspace->seed,
                                    .first_lent_id = UINT64_MAX,
                                    .is_derived = true };

    *catalog = (struct kevy_catalog){ kevy_feed_observer, keyspace, shard,
                                      shard_count,        pool,     .trash = pool };
    catalog->first_epoch = catalog->last_epoch = (uint64_t)kevy_steady_us() * 1000;
    TAILQ_INIT(&catalog->indexes);
    TAILQ_INIT(&catalog->with_chores);
    kevy_exchange_open(&catalog->exchange, position);
    keyspace->observer = &catalog->observer;
    KEVY_TRY(kevy_table_open(&catalog->indexes_by_name, pool.heap, keyspace->seed));
    KEVY_TRY(kevy_tables_open(catalog));
    KEVY_TRY(kevy_views_open(catalog));
    catalog->is_serving = true;
    return keyspace->bookmark.wholeness == KEVY_FILLING ? KEVY_OK
                                                        : kevy_declarations_restore(catalog);
}

/* Returns whether anything is left. */
static bool free_some_trash(struct kevy_catalog *catalog)
{
    if (catalog->remains != NULL) {
        struct kevy_remains *next = catalog->remains->next;

        if (catalog->remains->free_some(catalog->remains))
            catalog->remains = next;
    }
    return kevy_piece_pool_free_some(&catalog->trash, PIECES_FREED_AT_ONCE) ||
           catalog->remains != NULL;
}

void kevy_catalog_close(struct kevy_catalog *catalog)
{
    if (catalog->keyspace == NULL)
        return;
    catalog->is_serving = false;
    kevy_views_close(catalog);
    for (struct kevy_index *next = TAILQ_FIRST(&catalog->indexes); next != NULL;) {
        struct kevy_index *index = next;

        next = TAILQ_NEXT(index, link);
        kevy_catalog_remove(index);
    }
    kevy_exchange_close(&catalog->exchange);
    kevy_table_free(&catalog->indexes_by_name);
    kevy_tables_close(catalog);
    kevy_constraints_free(&catalog->constraints);
    kevy_advice_free(&catalog->advice);
    kevy_piece_pool_close(&catalog->pool);
    while (catalog->remains != NULL)
        free_some_trash(catalog);
    kevy_piece_pool_close(&catalog->trash);
    kevy_buffer_free(&catalog->watched);
    kevy_buffer_free(&catalog->images);
    kevy_buffer_free(&catalog->deadlines);
    kevy_buffer_free(&catalog->purged_key);
    kevy_buffer_free(&catalog->records[0]);
    kevy_buffer_free(&catalog->records[1]);
    kevy_arena_free(&catalog->field_text);
    kevy_arena_free(&catalog->column_texts);
}

struct kevy_catalog *kevy_catalog_of(const struct kevy_db *db)
{
    return (struct kevy_catalog *)db->keyspace->observer;
}

struct kevy_db *kevy_catalog_rows(const struct kevy_catalog *catalog)
{
    return &catalog->keyspace->dbs[0];
}

struct kevy_index *kevy_catalog_find(const struct kevy_catalog *catalog, struct kevy_bytes name)
{
    return kevy_name_map_find(&catalog->indexes_by_name, name);
}

struct kevy_index *kevy_catalog_find_unlisted(const struct kevy_catalog *catalog,
                                              struct kevy_bytes prefix, struct kevy_bytes name)
{
    if (LIST_EMPTY(&catalog->domains.all))
        return NULL;
    struct kevy_domain_walk walk = kevy_domain_walk_of(&catalog->domains, prefix);
    struct kevy_domain *domain;
    struct kevy_index *index;

    while ((domain = kevy_domain_next(&walk)) != NULL) {
        TAILQ_FOREACH(index, &domain->indexes, domain_link) {
            if (domain->prefix_len == prefix.len && kevy_bytes_equal(index->spec.name, name) &&
                index != kevy_catalog_find(catalog, name))
                return index;
        }
    }
    return NULL;
}

enum kevy_status kevy_catalog_check(const struct kevy_catalog *catalog,
                                    const struct kevy_index_spec *spec, struct kevy_error *error)
{
    if (kevy_bytes_is(spec->name, "COMPOSE") || kevy_bytes_is(spec->name, "HYBRID"))
        return KEVY_REFUSAL(error, KEVY_QUOTED " cannot name an index, since it starts a query",
                            KEVY_QUOTE(spec->name));
    if (spec->is_enforced)
        return kevy_constraints_admit(catalog, spec, error);
    return spec->is_global ? kevy_global_check(catalog, spec, error) : KEVY_OK;
}

static bool own_bytes(struct kevy_arena *arena, struct kevy_bytes *bytes)
{
    return kevy_arena_copy(arena, *bytes, bytes);
}

/* The arrays lie behind the kind's struct. */
static struct kevy_index *new_index(const struct kevy_index_spec *spec,
                                    const struct kevy_index_kind *kind)
{
    size_t column_bytes = kevy_column_count(spec) * sizeof *spec->columns;
    char *memory =
        calloc(1, kind->bytes + column_bytes + spec->splits.count * sizeof(struct kevy_bytes));
    struct kevy_index *index = (void *)memory;

    if (memory == NULL)
        return NULL;
    struct kevy_bytes *splits = (void *)(memory + kind->bytes + column_bytes);

    index->spec = *spec;
    index->spec.columns = memcpy(memory + kind->bytes, spec->columns, column_bytes);
    index->spec.splits.words = splits;
    index->kind = kind;
    bool is_whole = own_bytes(&index->strings, &index->spec.name) &&
                    own_bytes(&index->strings, &index->spec.prefix) &&
                    own_bytes(&index->strings, &index->spec.table);

    for (size_t i = 0; i < kevy_column_count(spec); i++)
        is_whole = is_whole && own_bytes(&index->strings, &index->spec.columns[i].name);
    for (size_t i = 0; i < spec->splits.count; i++)
        is_whole = is_whole && kevy_arena_copy(&index->strings, spec->splits.words[i], &splits[i]);
    if (is_whole)
        return index;
    kevy_arena_free(&index->strings);
    free(index);
    return NULL;
}

static void note_change(struct kevy_catalog *catalog)
{
    catalog->version++;
    kevy_catalog_rows(catalog)->observer =
        LIST_EMPTY(&catalog->domains.all) ? NULL : &catalog->observer;
}

enum kevy_status kevy_catalog_add_unlisted(struct kevy_catalog *catalog,
                                           const struct kevy_index_spec *spec,
                                           const struct kevy_index_kind *kind,
                                           struct kevy_index **index_out)
{
    struct kevy_index *index = new_index(spec, kind);

    if (index == NULL)
        return KEVY_NO_MEMORY;
    index->catalog = catalog;
    index->pool = &catalog->pool;
    index->epoch = index->birth_epoch = ++catalog->last_epoch;
    index->state = KEVY_INDEX_READY;
    index->budget_shares = catalog->shard_count;
    if (kevy_domains_add(&catalog->domains, index) != KEVY_OK) {
        kevy_arena_free(&index->strings);
        free(index);
        return KEVY_NO_MEMORY;
    }
    kevy_build_begin(index);
    note_change(catalog);
    *index_out = index;
    return KEVY_OK;
}

enum kevy_status kevy_catalog_add(struct kevy_catalog *catalog, const struct kevy_index_spec *spec,
                                  struct kevy_index **index_out)
{
    const struct kevy_index_kind *kind =
        spec->is_global ? kevy_global_kind(catalog) : kinds[spec->kind];

    KEVY_TRY(kevy_catalog_add_unlisted(catalog, spec, kind, index_out));
    enum kevy_status status = kind->open != NULL ? kind->open(*index_out) : KEVY_OK;

    if (kevy_name_map_add(&catalog->indexes_by_name, spec->name, *index_out).data == NULL) {
        kevy_catalog_remove(*index_out);
        return KEVY_NO_MEMORY;
    }
    TAILQ_INSERT_TAIL(&catalog->indexes, *index_out, link);
    catalog->index_count++;
    catalog->window_count += spec->window.span != 0;
    if (spec->is_enforced)
        KEVY_TRY(kevy_constraints_list_anew(catalog));
    return status == KEVY_OK ? kevy_views_bind_to(catalog, spec->name) : status;
}

void kevy_catalog_remove(struct kevy_index *index)
{
    struct kevy_catalog *catalog = index->catalog;

    if (kevy_catalog_find(catalog, index->spec.name) == index) {
        kevy_views_unbind_from(catalog, index->spec.name);
        kevy_name_map_remove(&catalog->indexes_by_name, index->spec.name);
        TAILQ_REMOVE(&catalog->indexes, index, link);
        catalog->index_count--;
        catalog->window_count -= index->spec.window.span != 0;
        if (index->spec.is_enforced)
            kevy_constraints_list_anew(catalog); /* a shorter list needs no memory */
    }
    kevy_index_clear(index);
    if (index->kind->close != NULL)
        index->kind->close(index);
    kevy_build_set_state(index, KEVY_INDEX_READY);
    kevy_tidy_pass(&catalog->tidy, index);
    kevy_domains_remove(&catalog->domains, index);
    kevy_arena_free(&index->strings);
    free(index);
    note_change(catalog);
}

enum kevy_status kevy_catalog_settle(struct kevy_index *index, struct kevy_error *error)
{
    if (index->state == KEVY_INDEX_BUILDING)
        KEVY_TRY(kevy_build_hurry(index));
    if (index->state == KEVY_INDEX_BUILDING)
        return kevy_index_refuse(index, index->state, error);
    enum kevy_status status = kevy_index_purge(index, SIZE_MAX);

    if (status != KEVY_NOT_FOUND)
        return status;
    if (index->state != KEVY_INDEX_READY)
        return kevy_index_refuse(index, index->state, error);
    return KEVY_OK;
}

/* Indexes with chores take turns. */
static enum kevy_status do_chore(struct kevy_index *index)
{
    kevy_index_set_chores(index, false);
    kevy_index_set_chores(index, true);
    return kevy_index_do_chore(index);
}

enum kevy_status kevy_catalog_step(struct kevy_catalog *catalog)
{
    bool has_trash = free_some_trash(catalog);
    bool may_build = catalog->building_count > 0 && !catalog->exchange.is_crowded;

    if (!may_build && TAILQ_EMPTY(&catalog->with_chores))
        return has_trash ? KEVY_OK : KEVY_NOT_FOUND;
    if (may_build)
        KEVY_TRY(kevy_build_step(catalog));
    return TAILQ_EMPTY(&catalog->with_chores) ? KEVY_OK
                                              : do_chore(TAILQ_FIRST(&catalog->with_chores));
}
