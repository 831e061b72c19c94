#include "keyspace/bookmark.h"

#include "keyspace/keyspace.h"
#include "keyspace/string.h"

static enum kevy_status open_key(struct kevy_keyspace *keyspace, struct kevy_key *key_out)
{
    return kevy_key_open(&keyspace->dbs[KEVY_SYSTEM_DB], KEVY_BYTES(KEVY_BOOKMARK_KEY), key_out);
}

enum kevy_status kevy_bookmark_load(struct kevy_keyspace *keyspace)
{
    struct kevy_key key;

    KEVY_TRY(open_key(keyspace, &key));
    return kevy_string_read(&key, 0, kevy_min(kevy_string_length(&key), sizeof keyspace->bookmark),
                            (char *)&keyspace->bookmark);
}

enum kevy_status kevy_bookmark_store(struct kevy_keyspace *keyspace, struct kevy_bookmark bookmark)
{
    struct kevy_key key;

    keyspace->bookmark = bookmark;
    KEVY_TRY(open_key(keyspace, &key));
    return kevy_string_set(&key, KEVY_BYTES_OF_STRUCT(bookmark), KEVY_NO_DEADLINE);
}

enum kevy_status kevy_bookmark_break(struct kevy_keyspace *keyspace)
{
    return kevy_bookmark_store(keyspace, (struct kevy_bookmark){ .wholeness = KEVY_BROKEN });
}
