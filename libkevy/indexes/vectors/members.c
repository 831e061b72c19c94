#include "indexes/vectors/members.h"

#include "indexes/catalog.h"
#include "indexes/handle.h"
#include "indexes/rows.h"
#include "keyspace/prefetch.h"

void kevy_member_record(const struct kevy_index *index, uint64_t fingerprint, uint32_t number,
                        struct kevy_bytes key, const struct kevy_bytes *values,
                        struct kevy_buffer *out)
{
    uint64_t sorted = htobe64(fingerprint);

    kevy_buffer_reuse(out);
    kevy_buffer_put(out, &sorted, sizeof sorted);
    kevy_buffer_put(out, &number, sizeof number);
    kevy_handle_put(out, kevy_index_suffix(index, key));
    kevy_put_varint(out, 0);
    kevy_index_put_stored(index, values, out);
}

static enum kevy_status seek(struct kevy_index *index, uint64_t fingerprint, struct kevy_bytes rest,
                             struct kevy_tree_cursor *cursor_out)
{
    uint64_t sorted = htobe64(fingerprint);
    struct kevy_tree_record bound = { KEVY_BYTES_OF_STRUCT(sorted), rest };

    return kevy_tree_seek(index->pool, kevy_ordered_tree(index), bound, cursor_out);
}

enum kevy_status kevy_members_seek(struct kevy_index *index, uint64_t fingerprint,
                                   struct kevy_tree_cursor *cursor_out)
{
    return seek(index, fingerprint, KEVY_BYTES(""), cursor_out);
}

/* No node has the number that is all ones. */
enum kevy_status kevy_members_skip(struct kevy_index *index, const struct kevy_member *member,
                                   struct kevy_tree_cursor *cursor)
{
    return seek(index, member->fingerprint, KEVY_BYTES("\xff\xff\xff\xff"), cursor);
}

enum kevy_status kevy_members_find(struct kevy_index *index, uint64_t fingerprint,
                                   struct kevy_member *member_out)
{
    struct kevy_tree_cursor cursor;

    KEVY_TRY(kevy_members_seek(index, fingerprint, &cursor));
    KEVY_TRY(kevy_members_next(&cursor, member_out));
    return member_out->fingerprint == fingerprint ? KEVY_OK : KEVY_NOT_FOUND;
}

void kevy_members_prefetch(struct kevy_index *index, const struct kevy_member *members,
                           size_t count)
{
    struct kevy_buffer *keys = &index->catalog->records[0];
    struct kevy_bytes names[KEVY_MEMBERS_AT_ONCE] = { 0 };
    size_t starts[KEVY_MEMBERS_AT_ONCE + 1] = { 0 };

    kevy_buffer_reuse(keys);
    for (size_t i = 0; i < count; i++) {
        kevy_handle_put_key(keys, index->spec.prefix, members[i].handle);
        starts[i + 1] = keys->len;
    }
    for (size_t i = 0; i < count; i++)
        names[i] = (struct kevy_bytes){ kevy_buffer_bytes(keys).data + starts[i],
                                        starts[i + 1] - starts[i] };
    kevy_keys_prefetch(kevy_catalog_rows(index->catalog), names, count);
}

enum kevy_status kevy_member_vector(struct kevy_index *index, const struct kevy_member *member,
                                    kevy_key_opener *open_key, struct kevy_bytes *text_out)
{
    struct kevy_buffer *key = &index->catalog->records[0];
    struct kevy_key row;

    kevy_buffer_reuse(key);
    kevy_handle_put_key(key, index->spec.prefix, member->handle);
    if (key->failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(open_key(kevy_catalog_rows(index->catalog), kevy_buffer_bytes(key), &row));
    return kevy_key_field(&row, index->spec.columns[0].name, text_out);
}
