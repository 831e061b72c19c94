#include "commands/request.h"

#include "base/codec.h"
#include "base/limits.h"

/* Then the shards, the pass and the asker, if the flags say so, and a blob for each argument after
 * the name.
 * A stored request has a blob with the command's name in front, and an errand one with its
 * event, which includes the terminator and is empty for NULL. */
struct header {
    uint16_t command_id;
    uint8_t db;
    uint8_t flags;
    uint32_t argc;
};

enum { RESP3 = 1, HAS_SHARDS = 2, NO_TOUCH = 4, HAS_PASS = 64, HAS_ASKER = 128 };

#define ASKER_BYTES (offsetof(struct kevy_asker, is_reading) + sizeof(bool))

enum { SENDER_SHIFT = 4, SENDER_BITS = 3 << SENDER_SHIFT };

size_t kevy_request_size(const struct kevy_request *request)
{
    size_t size = sizeof(struct header) + (request->shards != 0 ? sizeof request->shards : 0);

    if (request->pass != NULL)
        size += kevy_pass_bytes(request->pass).len;
    size += request->asker.id != 0 ? ASKER_BYTES : 0;
    for (size_t i = 1; i < request->argc; i++)
        size += kevy_blob_size(request->argv[i]);
    return size;
}

char *kevy_request_encode(const struct kevy_request *request, char *to)
{
    struct header header = {
        .command_id = request->command->id,
        .db = (uint8_t)request->db,
        .flags = (request->resp3 ? RESP3 : 0) | (request->shards != 0 ? HAS_SHARDS : 0) |
                 (request->is_no_touch ? NO_TOUCH : 0) | (request->pass != NULL ? HAS_PASS : 0) |
                 (request->asker.id != 0 ? HAS_ASKER : 0) | request->sender << SENDER_SHIFT,
        .argc = (uint32_t)request->argc,
    };

    to = mempcpy(to, &header, sizeof header);
    if (request->shards != 0)
        to = mempcpy(to, &request->shards, sizeof request->shards);
    if (request->pass != NULL)
        to = kevy_bytes_copy(to, kevy_pass_bytes(request->pass));
    if (request->asker.id != 0)
        to = mempcpy(to, &request->asker, ASKER_BYTES);
    for (size_t i = 1; i < header.argc; i++)
        to = kevy_write_blob(to, request->argv[i]);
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

static inline bool read_pass(struct kevy_bytes *bytes, const char **pass_out)
{
    uint32_t len;

    *pass_out = bytes->data;
    if (!take(bytes, &len, sizeof len) || len > bytes->len)
        return false;
    *bytes = kevy_bytes_after(*bytes, len);
    return true;
}

/* A bool that holds any other byte is neither true nor false. */
static inline bool read_asker(struct kevy_bytes *bytes, struct kevy_asker *asker_out)
{
    const uint8_t *raw = (const uint8_t *)bytes->data;

    return take(bytes, asker_out, ASKER_BYTES) &&
           raw[offsetof(struct kevy_asker, is_tracked)] <= true &&
           raw[offsetof(struct kevy_asker, is_reading)] <= true;
}

static inline bool read_arguments(struct kevy_bytes bytes, struct kevy_bytes *argv, size_t argc)
{
    struct kevy_reader reader = kevy_reader_of(bytes);

    for (size_t i = 1; i < argc; i++)
        argv[i] = kevy_read_blob(&reader);
    return !reader.failed;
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
    request->pass = NULL;
    if ((header.flags & HAS_PASS) != 0 && !read_pass(&bytes, &request->pass))
        return KEVY_CORRUPT;
    request->asker = (struct kevy_asker){ 0 };
    if ((header.flags & HAS_ASKER) != 0 && !read_asker(&bytes, &request->asker))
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
    request->is_no_touch = header.flags & NO_TOUCH;
    request->sender = (header.flags & SENDER_BITS) >> SENDER_SHIFT;
    room.arguments[0] = command->name;
    return read_arguments(bytes, room.arguments, header.argc) ? KEVY_OK : KEVY_CORRUPT;
}

enum kevy_status kevy_request_decode(const struct kevy_registry *registry, struct kevy_bytes bytes,
                                     struct kevy_argument_room room,
                                     struct kevy_request *request_out)
{
    return decode(registry, NULL, bytes, room, request_out);
}

bool kevy_request_store(const struct kevy_registry *registry, struct kevy_bytes bytes,
                        struct kevy_buffer *out, uint64_t *shards_out)
{
    struct kevy_bytes rest = bytes;
    struct header header;
    const struct kevy_registered *command = read_header(&rest, &header, shards_out)
                                                ? kevy_registry_at(registry, header.command_id)
                                                : NULL;

    if (command != NULL &&
        (command->command->flags & (KEVY_CMD_WRITE | KEVY_CMD_BLOCKING)) != KEVY_CMD_WRITE)
        return false;
    kevy_put_blob(out, command != NULL ? command->name : KEVY_BYTES(""));
    kevy_buffer_append(out, bytes);
    return true;
}

void kevy_request_put(const struct kevy_request *request, struct kevy_buffer *out)
{
    size_t size = kevy_request_size(request);

    kevy_put_varint(out, size);
    char *room = kevy_buffer_extend(out, size);

    if (room != NULL)
        kevy_request_encode(request, room);
}

static void put_behind(struct kevy_bytes front, const struct kevy_request *request,
                       struct kevy_buffer *out)
{
    size_t size = kevy_request_size(request);

    kevy_put_varint(out, kevy_blob_size(front) + size);
    kevy_put_blob(out, front);
    char *room = kevy_buffer_extend(out, size);

    if (room != NULL)
        kevy_request_encode(request, room);
}

void kevy_request_put_stored(const struct kevy_request *request, struct kevy_buffer *out)
{
    put_behind(request->command->name, request, out);
}

void kevy_request_put_errand(const struct kevy_request *request, struct kevy_buffer *out)
{
    struct kevy_bytes event = KEVY_BYTES("");

    if (request->event != NULL)
        event = (struct kevy_bytes){ request->event, strlen(request->event) + 1 };
    put_behind(event, request, out);
}

enum kevy_status kevy_request_take(const struct kevy_registry *registry,
                                   kevy_request_decoder *decoder, struct kevy_reader *list,
                                   struct kevy_buffer *arguments, struct kevy_request *request_out)
{
    struct kevy_bytes bytes = kevy_read_blob(list);

    for (;;) {
        struct kevy_argument_room room = { KEVY_ITEMS(arguments, struct kevy_bytes),
                                           arguments->capacity / sizeof(struct kevy_bytes) };
        enum kevy_status status = decoder(registry, bytes, room, request_out);

        if (status != KEVY_TOO_BIG)
            return status;
        if (kevy_buffer_reserve(arguments, request_out->argc * sizeof(struct kevy_bytes)) == NULL)
            return KEVY_NO_MEMORY;
    }
}

enum kevy_status kevy_request_decode_stored(const struct kevy_registry *registry,
                                            struct kevy_bytes bytes, struct kevy_argument_room room,
                                            struct kevy_request *request_out)
{
    struct kevy_reader reader = kevy_reader_of(bytes);
    const struct kevy_registered *command =
        kevy_registry_find_any(registry, kevy_read_blob(&reader));

    if (command == NULL)
        return KEVY_CORRUPT;
    return decode(registry, command, kevy_reader_rest(&reader), room, request_out);
}

enum kevy_status kevy_request_decode_errand(const struct kevy_registry *registry,
                                            struct kevy_bytes bytes, struct kevy_argument_room room,
                                            struct kevy_request *request_out)
{
    struct kevy_reader reader = kevy_reader_of(bytes);
    struct kevy_bytes event = kevy_read_blob(&reader);

    if (event.len > 0 && event.data[event.len - 1] != '\0')
        return KEVY_CORRUPT;
    request_out->event = event.len > 0 ? event.data : NULL;
    return decode(registry, NULL, kevy_reader_rest(&reader), room, request_out);
}
