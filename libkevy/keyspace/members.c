#include "keyspace/members.h"

#include "values/map.h"
#include "values/value.h"

/* A map of fewer is soon all in the cache. */
enum { PIECES_MIN = 64 };

/* NULL unless it is worth fetching from. */
static const struct kevy_map *large_map_of(const struct kevy_key *key)
{
    struct kevy_container *containers[KEVY_CONTAINERS_MAX];

    if (key->entry == NULL || !kevy_encoding_starts_with_map(key->entry->encoding))
        return NULL;
    kevy_value_containers(kevy_value_of(key->entry), containers);
    return containers[0]->pieces.count >= PIECES_MIN ? (struct kevy_map *)containers[0] : NULL;
}

static void fetch(const struct kevy_map *map, const struct kevy_bytes *batch, size_t step)
{
    for (size_t i = 0; i < KEVY_MEMBERS_BATCH; i++)
        kevy_map_prefetch(map, batch[i * step], false);
    for (size_t i = 0; i < KEVY_MEMBERS_BATCH; i++)
        kevy_map_prefetch(map, batch[i * step], true);
}

void kevy_members_fetch(const struct kevy_key *key, const struct kevy_bytes *batch, size_t step)
{
    const struct kevy_map *map = large_map_of(key);

    if (map != NULL)
        fetch(map, batch, step);
}

/* Past its end, a reader gives empty blobs. */
void kevy_members_fetch_blobs(const struct kevy_key *key, struct kevy_reader blobs, size_t step)
{
    const struct kevy_map *map = large_map_of(key);
    struct kevy_bytes batch[KEVY_MEMBERS_BATCH];

    if (map == NULL)
        return;
    for (size_t i = 0; i < KEVY_MEMBERS_BATCH; i++) {
        batch[i] = kevy_read_blob(&blobs);
        for (size_t skipped = 1; skipped < step; skipped++)
            kevy_read_blob(&blobs);
    }
    fetch(map, batch, 1);
}
