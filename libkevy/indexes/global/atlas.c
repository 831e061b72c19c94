/* A blob for the rules is followed by the pages. A page is a blob for the name, and one for the
 * details, which may be empty: whether it is a path, the count of the indexed columns, the name,
 * type and direction of each, and the packed points. */
#include "indexes/global/atlas.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/ordering.h"
#include "indexes/global/parts.h"

struct page {
    struct kevy_bytes name;
    struct kevy_bytes details;
};

static void put_details(const struct kevy_global *global, struct kevy_buffer *out)
{
    const struct kevy_index_spec *spec = &global->ordered.index.spec;

    kevy_put_varint(out, spec->is_path);
    kevy_put_varint(out, spec->key_count);
    for (size_t i = 0; i < spec->key_count; i++) {
        kevy_put_blob(out, spec->columns[i].name);
        kevy_put_varint(out, spec->columns[i].type);
        kevy_put_varint(out, spec->columns[i].is_descending);
    }
    kevy_buffer_append(out, kevy_buffer_bytes(&global->packed_points));
}

void kevy_atlas_put(const struct kevy_exchange *exchange, struct kevy_bytes rules,
                    struct kevy_buffer *out)
{
    struct kevy_buffer details = { 0 };
    const struct kevy_global *global;

    kevy_put_blob(out, rules);
    TAILQ_FOREACH(global, &exchange->indexes, link) {
        details.len = 0;
        if (global->has_points)
            put_details(global, &details);
        if (details.failed || out->len + details.len > KEVY_ATLAS_DETAILED_BYTES)
            details.len = 0;
        kevy_put_blob(out, global->ordered.index.spec.name);
        kevy_put_blob(out, kevy_buffer_bytes(&details));
    }
    kevy_buffer_free(&details);
}

bool kevy_atlas_open(struct kevy_atlas *atlas)
{
    struct kevy_reader reader = kevy_reader_of(kevy_buffer_bytes(&atlas->bytes));

    atlas->rules = kevy_read_blob(&reader);
    atlas->pages.len = 0;
    while (kevy_reader_has_more(&reader)) {
        struct page page = { .name = kevy_read_blob(&reader) };

        page.details = kevy_read_blob(&reader);
        kevy_buffer_put(&atlas->pages, &page, sizeof page);
    }
    if (atlas->pages.len > 0)
        qsort(atlas->pages.data, KEVY_ITEM_COUNT(&atlas->pages, struct page), sizeof(struct page),
              kevy_bytes_order);
    return !atlas->bytes.failed && !atlas->pages.failed;
}

static const struct page *find(const struct kevy_atlas *atlas, struct kevy_bytes name)
{
    if (kevy_atlas_is_empty(atlas))
        return NULL;
    return bsearch(&(struct page){ .name = name }, atlas->pages.data,
                   KEVY_ITEM_COUNT(&atlas->pages, struct page), sizeof(struct page),
                   kevy_bytes_order);
}

bool kevy_atlas_has(const struct kevy_atlas *atlas, struct kevy_bytes name)
{
    return find(atlas, name) != NULL;
}

static void read_columns(struct kevy_reader *details, struct kevy_index_spec *spec)
{
    spec->is_path = kevy_read_varint(details);
    spec->key_count = kevy_min(kevy_read_varint(details), KEVY_MAX_PATH_COLUMNS);
    for (size_t i = 0; i < spec->key_count; i++) {
        spec->columns[i].name = kevy_read_blob(details);
        spec->columns[i].type = (enum kevy_scalar_type)kevy_read_varint(details);
        spec->columns[i].is_descending = kevy_read_varint(details);
    }
}

/* A query that will be refused goes to all, like any other that cannot be placed. */
bool kevy_atlas_place(const struct kevy_atlas *atlas, struct kevy_word_list words,
                      unsigned shard_count, struct kevy_cover *cover_out)
{
    const struct page *page = find(atlas, words.words[0]);

    *cover_out = (struct kevy_cover){ 0, (uint8_t)(shard_count - 1) };
    if (page == NULL || page->details.len == 0)
        return page != NULL;
    struct kevy_column columns[KEVY_MAX_PATH_COLUMNS];
    struct kevy_index_spec spec = { .name = page->name, .columns = columns };
    struct kevy_reader details = kevy_reader_of(page->details);
    struct kevy_points points;

    read_columns(&details, &spec);
    kevy_points_unpack(kevy_reader_rest(&details), shard_count, &points);
    kevy_cover_of_query(&spec, &points, (struct kevy_word_list){ words.words + 1, words.count - 1 },
                        kevy_unix_ms(), cover_out);
    return true;
}
