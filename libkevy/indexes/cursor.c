#include "indexes/cursor.h"

#include "base/hash.h"
#include "base/hex.h"
#include "indexes/refusal.h"

static uint16_t checksum_of(struct kevy_bytes entry)
{
    return (uint16_t)kevy_xxh3(entry, 0);
}

void kevy_reply_cursor(struct kevy_reply *reply, struct kevy_bytes entry)
{
    uint16_t checksum = checksum_of(entry);
    char *room = kevy_reply_bulk_room(reply, 2 * (entry.len + sizeof checksum));

    if (room != NULL)
        kevy_write_hex(kevy_write_hex(room, entry), KEVY_BYTES_OF_STRUCT(checksum));
}

enum kevy_status kevy_cursor_parse(struct kevy_bytes cursor, struct kevy_buffer *entry_out,
                                   struct kevy_error *error)
{
    bool is_hex = kevy_put_unhexed(entry_out, cursor);
    uint16_t checksum;

    if (entry_out->failed)
        return KEVY_NO_MEMORY;
    if (!is_hex || entry_out->len < sizeof checksum)
        return KEVY_REFUSAL(error, "invalid cursor");
    entry_out->len -= sizeof checksum;
    memcpy(&checksum, entry_out->data + entry_out->len, sizeof checksum);
    if (checksum != checksum_of(kevy_buffer_bytes(entry_out)))
        return KEVY_REFUSAL(error, "invalid cursor");
    return KEVY_OK;
}
