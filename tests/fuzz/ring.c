/* The content of a ring of requests, as a shard takes it apart. */
#include "libshm/ring.h"

#include <stdlib.h>

#include "tests/fuzz/lines.h"

/* The arguments of an internal command come from kevy's own code, which vouches for them. */
static void take_message(struct rig *rig, struct kevy_bytes message, kevy_request_decoder *decode)
{
    struct kevy_bytes arguments[16];
    struct kevy_argument_room room = { arguments, KEVY_COUNT_OF(arguments) };
    struct kevy_request request = { 0 };

    if (decode(rig_registry(), message, room, &request) == KEVY_OK &&
        !kevy_command_is_internal(request.command->command) &&
        request.command->command->run != NULL) {
        rig_run_on(rig, 0, request);
    }
}

static void run_ring(struct kevy_bytes content)
{
    static uint64_t memory[2 * SHM_RING_BYTES / sizeof(uint64_t)];
    struct shm_ring_cursors cursors = { .published = kevy_min(content.len, SHM_RING_BYTES) };
    struct shm_ring ring = { &cursors, (char *)memory, .spill_fd = -1 };
    struct shm_message message;
    struct rig rig = { 0 };

    memcpy(memory, content.data, cursors.published);
    rig_open(&rig, 1);
    for (shm_ring_look(&ring); shm_ring_peek(&ring, &message) == SHM_OK;
         ring.cursor = message.end) {
        kevy_request_decoder *const decoders[] = { kevy_request_decode, kevy_request_decode_stored,
                                                   kevy_request_decode_errand };
        struct kevy_bytes copy = exact_copy((struct kevy_bytes){ message.data, message.len });

        EXPECT(message.data + message.len <= ring.data + cursors.published);
        take_message(&rig, copy, decoders[message.position % KEVY_COUNT_OF(decoders)]);
        free((void *)copy.data);
    }
    memset(memory, 0, cursors.published);
    rig_close(&rig);
}

/* The forms take turns. */
static void put_message(void *content, const struct kevy_bytes *argv, size_t argc)
{
    static void (*const putters[])(const struct kevy_request *, struct kevy_buffer *) = {
        kevy_request_put, kevy_request_put_stored, kevy_request_put_errand
    };
    struct kevy_request request = { kevy_registry_match(rig_registry(), argv, argc), argv, argc,
                                    .shards = argc % 2, .asker.id = argc / 4 };
    struct kevy_buffer list = { 0 };

    if (request.command == NULL)
        return;
    putters[argc % KEVY_COUNT_OF(putters)](&request, &list);
    struct kevy_reader reader = kevy_reader_of(kevy_buffer_bytes(&list));
    struct kevy_bytes message = kevy_read_blob(&reader);
    struct shm_envelope envelope = { (uint32_t)message.len, .position = argc };
    size_t size = shm_footprint(envelope.len);
    char *room = memset(kevy_buffer_extend(content, size), 0, size);

    kevy_bytes_copy(mempcpy(room, &envelope, sizeof envelope), message);
    kevy_buffer_free(&list);
}

static void derive_ring(struct kevy_bytes script, struct sink *sink)
{
    struct kevy_buffer content = { 0 };

    lines_each(script, put_message, &content);
    sink_take_buffer(sink, &content);
}

const struct target ring_target = { "ring", run_ring, .derive = derive_ring };
