#include "engine/request.h"

#include "base/codec.h"
#include "base/limits.h"

/* Then the shards, if the flag says so, and for each argument after the name a 32-bit length and
 * the bytes. A stored request has a blob with the command's name in front. */
struct header {
    uint16_t command_id;
    uint8_t db;
    uint8_t flags;
    uint32_t argc;
};

enum { RESP3 = 1, HAS_SHARDS = 2 };

size_t kevy_request_size(const struct kevy_request *request)
{
    size_t size = sizeof(struct header) + (request->shards != 0 ? sizeof request->shards : 0);

    for (size_t i = 1; i < request->argc; i++)
        size += sizeof(uint32_t) + request->argv[i].len;
    return size;
}

char *kevy_request_encode(const struct kevy_request *request, char *to)
{
    struct header header = {
        .command_id = request->command->id,
        .db = (uint8_t)request->db,
        .flags = (request->resp3 ? RESP3 : 0) | (request->shards != 0 ? HAS_SHARDS : 0),
        .argc = (uint32_t)request->argc,
    };

    to = mempcpy(to, &header, sizeof header);
    if (request->shards != 0)
        to = mempcpy(to, &request->shards, sizeof request->shards);
    for (size_t i = 1; i < header.argc; i++) {
        struct kevy_bytes argument = request->argv[i];
        uint32_t len = (uint32_t)argument.len;

        to = kevy_bytes_copy(mempcpy(to, &len, sizeof len), argument);
    }
    return to;
}

/* False if there are too few bytes. */
static inline bool take(struct kevy_bytes *bytes, void *to, size_t len)
{
    if (bytes->len < len)
        return false;
    memcpy(to, bytes->data, len);
    *bytes = kevy_bytes_after(*bytes, len);
    return true;
}

static inline bool read_header(struct kevy_bytes *bytes, struct header *header_out,
                               uint64_t *shards_out)
{
    *shards_out = 0;
    return take(bytes, header_out, sizeof *header_out) &&
           (!(header_out->flags & HAS_SHARDS) || take(bytes, shards_out, sizeof *shards_out));
}

static inline bool read_arguments(struct kevy_bytes bytes, struct kevy_bytes *argv, size_t argc)
{
    for (size_t i = 1; i < argc; i++) {
        uint32_t len;

        if (!take(&bytes, &len, sizeof len) || len > bytes.len)
            return false;
        argv[i] = (struct kevy_bytes){ bytes.data, len };
        bytes = kevy_bytes_after(bytes, len);
    }
    return true;
}

/* `command` is NULL to go by the id. */
static inline enum kevy_status decode(const struct kevy_registry *registry,
                                      const struct kevy_registered *command,
                                      struct kevy_bytes bytes, struct kevy_argument_room room,
                                      struct kevy_request *request)
{
    struct header header;

    if (!read_header(&bytes, &header, &request->shards) || header.db >= KEVY_DATABASES)
        return KEVY_CORRUPT;
    if (command == NULL)
        command = kevy_registry_at(registry, header.command_id);
    if (command == NULL || command->of_host || !kevy_command_takes(command->command, header.argc))
        return KEVY_CORRUPT;
    request->argc = header.argc;
    if (header.argc > room.count)
        return header.argc <= bytes.len + 1 ? KEVY_TOO_BIG : KEVY_CORRUPT;
    request->command = command;
    request->argv = room.arguments;
    request->db = header.db;
    request->resp3 = header.flags & RESP3;
    room.arguments[0] = command->name;
    return read_arguments(bytes, room.arguments, header.argc) ? KEVY_OK : KEVY_CORRUPT;
}

enum kevy_status kevy_request_decode(const struct kevy_registry *registry, struct kevy_bytes bytes,
                                     struct kevy_argument_room room,
                                     struct kevy_request *request_out)
{
    return decode(registry, NULL, bytes, room, request_out);
}

uint64_t kevy_request_store(const struct kevy_registry *registry, struct kevy_bytes bytes,
                            struct kevy_buffer *out)
{
    struct kevy_bytes rest = bytes;
    struct header header;
    uint64_t shards;
    const struct kevy_registered *command =
        read_header(&rest, &header, &shards) ? kevy_registry_at(registry, header.command_id) : NULL;

    kevy_put_blob(out, command != NULL ? command->name : KEVY_BYTES(""));
    kevy_buffer_append(out, bytes);
    return shards;
}

enum kevy_status kevy_request_decode_stored(const struct kevy_registry *registry,
                                            struct kevy_bytes bytes, struct kevy_argument_room room,
                                            struct kevy_request *request_out)
{
    struct kevy_reader reader = kevy_reader_of(bytes);
    const struct kevy_registered *command = kevy_registry_find(registry, kevy_read_blob(&reader));

    if (command == NULL)
        return KEVY_CORRUPT;
    return decode(registry, command, kevy_reader_rest(&reader), room, request_out);
}
