#include "values/name_map.h"

void *kevy_name_map_find_hashed(const struct kevy_table *map, struct kevy_bytes name, uint64_t hash)
{
    struct kevy_spot spot;
    const struct kevy_entry *entry = kevy_table_find(map, hash, name, &spot);
    void *item = NULL;

    if (entry != NULL)
        memcpy(&item, kevy_entry_value(entry).data, sizeof item);
    return item;
}

struct kevy_bytes kevy_name_map_add(struct kevy_table *map, struct kevy_bytes name, void *item)
{
    struct kevy_entry_parts parts = { .key = name, .value = KEVY_BYTES_OF_STRUCT(item) };
    struct kevy_entry *entry = kevy_entry_replace(map->heap, NULL, &parts);
    uint64_t hash = kevy_xxh3(name, map->seed);
    struct kevy_spot spot;

    if (entry == NULL)
        return (struct kevy_bytes){ 0 };
    kevy_table_find(map, hash, name, &spot);
    if (kevy_table_insert(map, hash, entry, &spot) == KEVY_OK)
        return kevy_entry_key(entry);
    kevy_entry_release(map->heap, entry);
    return (struct kevy_bytes){ 0 };
}

void kevy_name_map_remove(struct kevy_table *map, struct kevy_bytes name)
{
    struct kevy_spot spot;
    struct kevy_entry *entry = kevy_table_find(map, kevy_xxh3(name, map->seed), name, &spot);

    kevy_table_remove(map, &spot);
    kevy_entry_release(map->heap, entry);
}
