/* A lookup misses the cache twice, at the slot and at the entry. Given the keys that are about to
 * be opened, each lookup starts fetching the slot of a later key and the entry of a nearer one, so
 * the misses overlap with work. */
#ifndef KEVY_KEYSPACE_HINT_H
#define KEVY_KEYSPACE_HINT_H
#include "keyspace/keyspace.h"
#include "values/map.h"

enum { KEVY_HINTS_MAX = 512, KEVY_ENTRIES_AHEAD = 8, KEVY_SLOTS_AHEAD = 2 * KEVY_ENTRIES_AHEAD };

struct kevy_hint {
    struct kevy_bytes name; /* known again by where it lies */
    uint64_t hash;
    const struct kevy_db *db;        /* NULL past the last */
    const struct kevy_bytes *member; /* that will be looked up in its value; may be NULL */
};

struct kevy_hints {
    struct kevy_hint items[KEVY_HINTS_MAX + KEVY_SLOTS_AHEAD + 1];
    size_t count;
};

/* GCC takes a function that only prefetches for one without effect, and drops calls to it. */
#define KEVY_PREFETCHER __attribute__((always_inline)) static inline void

KEVY_PREFETCHER kevy_hint_fetch_slot(const struct kevy_hint *hint)
{
    if (hint->db == NULL)
        return;
    const struct kevy_page *page = kevy_table_page(&hint->db->space->table, hint->hash);
    const uint64_t *home = kevy_page_home(page, kevy_page_tag(page, hint->hash));

    __builtin_prefetch(home);
    __builtin_prefetch(home + KEVY_SEEK_SLOTS - 1);
}

/* For a missing key the slot is a neighbour's, whose entry is not worth a miss. */
KEVY_PREFETCHER kevy_hint_fetch_entry(const struct kevy_hint *hint)
{
    if (hint->db == NULL)
        return;
    const struct kevy_page *page = kevy_table_page(&hint->db->space->table, hint->hash);
    uint64_t tag = kevy_page_tag(page, hint->hash);
    uint64_t slot = *kevy_page_seek(page, tag);
    const char *entry = (char *)kevy_slot_entry(slot);

    if (kevy_slot_tag(slot) == tag) {
        __builtin_prefetch(entry);
        __builtin_prefetch(entry + 47);
    }
}

/* There must be room. */
static inline void kevy_hints_add(struct kevy_hints *hints, const struct kevy_db *db,
                                  struct kevy_bytes name, const struct kevy_bytes *member)
{
    struct kevy_hint *hint = &hints->items[hints->count];

    *hint = (struct kevy_hint){ name, kevy_xxh3(name, db->keyspace->seed), db, member };
    if (hints->count++ < KEVY_SLOTS_AHEAD)
        kevy_hint_fetch_slot(hint);
}

static inline void kevy_hints_finish(struct kevy_hints *hints)
{
    hints->items[hints->count].name.len = SIZE_MAX;
    for (size_t i = 0; i < KEVY_SLOTS_AHEAD; i++)
        hints->items[hints->count + i].db = NULL;
    for (size_t i = 0; i < KEVY_ENTRIES_AHEAD; i++)
        kevy_hint_fetch_entry(&hints->items[i]);
}

KEVY_PREFETCHER kevy_hint_fetch_member(const struct kevy_hint *hint, bool has_slot)
{
    struct kevy_container *containers[KEVY_CONTAINERS_MAX];
    struct kevy_spot spot;

    if (hint->db == NULL || hint->member == NULL)
        return;
    const struct kevy_entry *entry =
        kevy_table_find(&hint->db->space->table, hint->hash, hint->name, &spot);

    if (entry == NULL || !kevy_encoding_starts_with_map(entry->encoding))
        return;
    kevy_value_containers(kevy_value_of(entry), containers);
    kevy_map_prefetch((const struct kevy_map *)containers[0], *hint->member, has_slot);
}

/* A member of a large value is two more misses away. */
KEVY_PREFETCHER kevy_hint_fetch_members(const struct kevy_hint *running)
{
    kevy_hint_fetch_member(running + KEVY_ENTRIES_AHEAD / 2, false);
    kevy_hint_fetch_member(running + KEVY_ENTRIES_AHEAD / 4, true);
}

/* The hash of a key that is being opened. */
static inline uint64_t kevy_hint_take(struct kevy_keyspace *keyspace, struct kevy_bytes name)
{
    const struct kevy_hint *hint = keyspace->hint;

    if (hint == NULL || hint->name.data != name.data || hint->name.len != name.len)
        return kevy_xxh3(name, keyspace->seed);
    keyspace->hint++;
    kevy_hint_fetch_slot(hint + KEVY_SLOTS_AHEAD);
    kevy_hint_fetch_entry(hint + KEVY_ENTRIES_AHEAD);
    return hint->hash;
}
#endif
