#include "indexes/domain.h"

#include <stdlib.h>

#include "indexes/catalog.h"
#include "keyspace/hash_parts.h"

static struct kevy_trie_node *node_at(const struct kevy_domains *domains, size_t number)
{
    return KEVY_ITEMS(&domains->trie, struct kevy_trie_node) + number;
}

static uint32_t add_node(struct kevy_domains *domains, struct kevy_trie_node node)
{
    kevy_buffer_put(&domains->trie, &node, sizeof node);
    return (uint32_t)KEVY_ITEM_COUNT(&domains->trie, struct kevy_trie_node) - 1;
}

/* The trie must have room for the whole prefix. */
static struct kevy_trie_node *find_or_add_node(struct kevy_domains *domains,
                                               struct kevy_bytes prefix)
{
    uint32_t parent = domains->trie.len > 0 ? 0 : add_node(domains, (struct kevy_trie_node){ 0 });

    for (size_t i = 0; i < prefix.len; i++) {
        uint32_t first = node_at(domains, parent)->first_child;
        uint32_t child = first;

        while (child != 0 && node_at(domains, child)->byte != prefix.data[i])
            child = node_at(domains, child)->next_sibling;
        if (child == 0) {
            child = add_node(domains, (struct kevy_trie_node){ NULL, 0, first, prefix.data[i] });
            node_at(domains, parent)->first_child = child;
        }
        parent = child;
    }
    return node_at(domains, parent);
}

static struct kevy_domain *new_domain(struct kevy_domains *domains, struct kevy_bytes prefix)
{
    struct kevy_domain *domain = calloc(1, sizeof *domain + prefix.len);

    if (domain == NULL)
        return NULL;
    TAILQ_INIT(&domain->indexes);
    domain->prefix_len = prefix.len;
    kevy_bytes_copy(domain->prefix, prefix);
    LIST_INSERT_HEAD(&domains->all, domain, link);
    domains->prefix_bytes += prefix.len;
    return domain;
}

enum kevy_status kevy_domains_add(struct kevy_domains *domains, struct kevy_index *index)
{
    struct kevy_bytes prefix = index->spec.prefix;

    if (kevy_buffer_reserve(&domains->trie, (prefix.len + 1) * sizeof(struct kevy_trie_node)) ==
        NULL)
        return KEVY_NO_MEMORY;
    struct kevy_trie_node *node = find_or_add_node(domains, prefix);

    if (node->domain == NULL)
        node->domain = new_domain(domains, prefix);
    struct kevy_domain *domain = node->domain;

    if (LIST_EMPTY(&domains->all)) /* so no removal will free it */
        kevy_buffer_free(&domains->trie);
    if (domain == NULL)
        return KEVY_NO_MEMORY;
    index->domain = domain;
    index->domain->lists_all_keys |= index->spec.kind == KEVY_KEY;
    TAILQ_INSERT_TAIL(&domain->indexes, index, domain_link);
    return KEVY_OK;
}

/* The new trie is smaller than the old, so it has room. */
static void rebuild_trie(struct kevy_domains *domains)
{
    struct kevy_domain *domain;

    domains->trie.len = 0;
    LIST_FOREACH(domain, &domains->all, link)
        find_or_add_node(domains, (struct kevy_bytes){ domain->prefix, domain->prefix_len })
            ->domain = domain;
    if (LIST_EMPTY(&domains->all))
        kevy_buffer_free(&domains->trie);
}

void kevy_domains_remove(struct kevy_domains *domains, struct kevy_index *index)
{
    struct kevy_domain *domain = index->domain;

    if (TAILQ_FIRST(&domain->indexes) != index || TAILQ_NEXT(index, domain_link) != NULL) {
        TAILQ_REMOVE(&domain->indexes, index, domain_link);
        return;
    }
    kevy_domain_forget_deadlines(domain);
    LIST_REMOVE(domain, link);
    find_or_add_node(domains, index->spec.prefix)->domain = NULL;
    domains->prefix_bytes -= domain->prefix_len;
    free(domain);

    /* The nodes that lead nowhere stay until they are most of the trie. */
    if (KEVY_ITEM_COUNT(&domains->trie, struct kevy_trie_node) > 2 * domains->prefix_bytes)
        rebuild_trie(domains);
}

static struct kevy_catalog *catalog_of(const struct kevy_domain *domain)
{
    return TAILQ_FIRST(&domain->indexes)->catalog;
}

void kevy_domain_forget_deadlines(struct kevy_domain *domain)
{
    kevy_container_dispose(&catalog_of(domain)->trash, &kevy_tree_kind,
                           &domain->deadlines.container);
    domain->deadlines = (struct kevy_tree){ 0 };
}

/* A record is the deadline, highest byte first, and the key without the prefix. */
static enum kevy_status set_listed(struct kevy_domain *domain, struct kevy_bytes key,
                                   int64_t deadline_ms, bool must_be_listed)
{
    struct kevy_piece_pool *pool = &catalog_of(domain)->pool;
    uint64_t swapped = __builtin_bswap64((uint64_t)deadline_ms);
    struct kevy_tree_record record = { KEVY_BYTES_OF_STRUCT(swapped),
                                       kevy_bytes_after(key, domain->prefix_len) };
    struct kevy_tree_cursor cursor;
    struct kevy_bytes next;

    if (deadline_ms == KEVY_NO_DEADLINE)
        return KEVY_OK;
    KEVY_TRY(kevy_tree_seek(pool, &domain->deadlines, record, &cursor));
    bool is_listed = kevy_tree_next(&cursor, &next) == KEVY_OK &&
                     memcmp(next.data, &swapped, sizeof swapped) == 0 &&
                     kevy_bytes_equal(kevy_bytes_after(next, sizeof swapped), record.tail);

    if (is_listed == must_be_listed)
        return KEVY_OK;
    return is_listed ? kevy_tree_remove(pool, &domain->deadlines, record)
                     : kevy_tree_insert(pool, &domain->deadlines, record);
}

enum kevy_status kevy_domain_move_deadline(struct kevy_domain *domain, struct kevy_bytes key,
                                           int64_t before_ms, int64_t after_ms)
{
    KEVY_TRY(set_listed(domain, key, before_ms, false));
    return set_listed(domain, key, after_ms, true);
}

enum kevy_status kevy_first_due(struct kevy_catalog *catalog, struct kevy_tree *deadlines,
                                struct kevy_bytes *record_out)
{
    struct kevy_tree_cursor cursor;
    uint64_t swapped;

    if (deadlines->container.size == 0)
        return KEVY_NOT_FOUND;
    KEVY_TRY(kevy_tree_go_to(&catalog->pool, deadlines, 0, &cursor));
    KEVY_TRY(kevy_tree_next(&cursor, record_out));
    memcpy(&swapped, record_out->data, sizeof swapped);
    return (int64_t)__builtin_bswap64(swapped) < catalog->keyspace->now_ms ? KEVY_OK
                                                                           : KEVY_NOT_FOUND;
}

static enum kevy_status first_due(struct kevy_domain *domain, struct kevy_buffer *key_out)
{
    struct kevy_bytes first;

    KEVY_TRY(kevy_first_due(catalog_of(domain), &domain->deadlines, &first));
    key_out->len = 0;
    kevy_buffer_put(key_out, domain->prefix, domain->prefix_len);
    kevy_buffer_append(key_out, kevy_bytes_after(first, sizeof(uint64_t)));
    return key_out->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

/* To the indexes, the veil passing over a row is a write. */
static enum kevy_status veil_due_rows(struct kevy_domain *domain, int64_t old_veil_ms)
{
    struct kevy_catalog *catalog = catalog_of(domain);
    struct kevy_keyspace *keyspace = catalog->keyspace;
    struct kevy_key row;

    for (;;) {
        KEVY_TRY(first_due(domain, &catalog->purged_key));
        KEVY_TRY(kevy_key_open_unswept(kevy_catalog_rows(catalog),
                                       kevy_buffer_bytes(&catalog->purged_key), &row));
        keyspace->veil_ms = old_veil_ms;
        catalog->observer.before(&catalog->observer, &row, NULL);
        keyspace->veil_ms = keyspace->now_ms;
        KEVY_TRY(catalog->observer.after(&catalog->observer, &row));
    }
}

/* There is one veil, so it moves for all domains at once. */
static enum kevy_status draw_veil(struct kevy_catalog *catalog)
{
    int64_t old_veil_ms = catalog->keyspace->veil_ms;
    struct kevy_domain *domain;

    if (catalog->keyspace->now_ms <= old_veil_ms)
        return KEVY_NOT_FOUND;
    LIST_FOREACH(domain, &catalog->domains.all, link) {
        enum kevy_status status = veil_due_rows(domain, old_veil_ms);

        if (status != KEVY_NOT_FOUND)
            return status;
    }
    return KEVY_NOT_FOUND;
}

/* Opening a row removes what is due, and the write path then brings the tree up to date. */
enum kevy_status kevy_domain_purge(struct kevy_domain *domain, size_t limit)
{
    struct kevy_catalog *catalog = catalog_of(domain);
    struct kevy_key row;

    if (domain->deadlines.container.size == 0)
        return KEVY_NOT_FOUND;
    if (catalog->keyspace->sender == KEVY_FROM_READER)
        return draw_veil(catalog);
    for (; limit > 0; limit--) {
        KEVY_TRY(first_due(domain, &catalog->purged_key));
        KEVY_TRY(kevy_key_outline(kevy_catalog_rows(catalog),
                                  kevy_buffer_bytes(&catalog->purged_key), &row));
        if (kevy_key_exists(&row))
            KEVY_TRY(kevy_hash_sweep(&row, SIZE_MAX));
    }
    return KEVY_OK;
}
