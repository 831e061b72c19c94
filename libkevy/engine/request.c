#include "engine/request.h"

#include "base/codec.h"
#include "base/limits.h"

/* Then the shards, if the flag says so, and a blob for each argument. Saved requests store this. */
struct header {
    uint16_t command_id;
    uint8_t db;
    uint8_t flags;
    uint32_t argc;
};

enum { RESP3 = 1, HAS_SHARDS = 2 };

void kevy_request_encode(const struct kevy_request *request, struct kevy_buffer *out)
{
    struct header header = {
        .command_id = request->command->id,
        .db = (uint8_t)request->db,
        .flags = (request->resp3 ? RESP3 : 0) | (request->shards != 0 ? HAS_SHARDS : 0),
        .argc = (uint32_t)request->argc,
    };
    size_t most = sizeof header + sizeof request->shards;

    for (size_t i = 0; i < request->argc; i++)
        most += KEVY_VARINT_MAX / 2 + request->argv[i].len;
    char *to = kevy_buffer_reserve(out, most);

    if (to == NULL)
        return;
    to = mempcpy(to, &header, sizeof header);
    if (request->shards != 0)
        to = mempcpy(to, &request->shards, sizeof request->shards);
    for (size_t i = 0; i < request->argc; i++)
        to = kevy_write_blob(to, request->argv[i]);
    kevy_buffer_end_at(out, to);
}

static struct header header_of(struct kevy_bytes bytes)
{
    struct header header = { 0 };

    if (bytes.len >= sizeof header)
        memcpy(&header, bytes.data, sizeof header);
    header.argc = (uint32_t)kevy_min(header.argc, bytes.len);
    return header;
}

size_t kevy_request_argc(struct kevy_bytes bytes)
{
    return header_of(bytes).argc;
}

uint64_t kevy_request_shards(struct kevy_bytes bytes)
{
    uint64_t shards = 0;

    if ((header_of(bytes).flags & HAS_SHARDS) && bytes.len >= sizeof(struct header) + sizeof shards)
        memcpy(&shards, bytes.data + sizeof(struct header), sizeof shards);
    return shards;
}

static inline bool read_arguments(struct kevy_bytes bytes, struct kevy_bytes *argv,
                                  struct kevy_request *request)
{
    struct header header = header_of(bytes);
    struct kevy_reader reader = kevy_reader_of(bytes);

    request->shards = kevy_request_shards(bytes);
    kevy_read_bytes(&reader, sizeof header + (request->shards != 0 ? sizeof request->shards : 0));
    for (size_t i = 0; i < header.argc; i++)
        argv[i] = kevy_read_blob(&reader);
    request->argv = argv;
    request->argc = header.argc;
    request->db = header.db;
    request->resp3 = header.flags & RESP3;
    return !reader.failed && header.argc > 0 && header.db < KEVY_DATABASES;
}

static bool can_run(const struct kevy_request *request)
{
    return request->command != NULL && !request->command->of_host &&
           kevy_command_takes(request->command->command, request->argc);
}

bool kevy_request_decode(const struct kevy_registry *registry, struct kevy_bytes bytes,
                         struct kevy_bytes *argv, struct kevy_request *request_out)
{
    request_out->command = kevy_registry_at(registry, header_of(bytes).command_id);
    return read_arguments(bytes, argv, request_out) && can_run(request_out);
}

bool kevy_request_decode_stored(const struct kevy_registry *registry, struct kevy_bytes bytes,
                                struct kevy_bytes *argv, struct kevy_request *request_out)
{
    if (!read_arguments(bytes, argv, request_out))
        return false;
    request_out->command = kevy_registry_match(registry, argv, request_out->argc);
    return can_run(request_out);
}
