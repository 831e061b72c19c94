/* One shard's part of a client's request, and the bytes that it travels in. */
#ifndef KEVY_ENGINE_REQUEST_H
#define KEVY_ENGINE_REQUEST_H
#include "commands/registry.h"

struct kevy_request {
    const struct kevy_registered *command;
    const struct kevy_bytes *argv;
    size_t argc;
    unsigned db;
    bool resp3;
    uint64_t shards; /* all that it writes to, if more than one; else zero */

    /* Its place in the order of all requests. These travel beside the bytes. */
    uint64_t position;
    int64_t time_ms;
};

void kevy_request_encode(const struct kevy_request *request, struct kevy_buffer *out);

/* `argv` must have room for kevy_request_argc() items, which will point into `bytes`. False if the
 * bytes are no request for the engine. */
bool kevy_request_decode(const struct kevy_registry *registry, struct kevy_bytes bytes,
                         struct kevy_bytes *argv, struct kevy_request *request_out);

/* At most `bytes.len`, whatever the bytes claim. */
size_t kevy_request_argc(struct kevy_bytes bytes);

/* The request's `shards`. */
uint64_t kevy_request_shards(struct kevy_bytes bytes);

/* For a request that another build may have encoded: finds the command by its name instead. */
bool kevy_request_decode_stored(const struct kevy_registry *registry, struct kevy_bytes bytes,
                                struct kevy_bytes *argv, struct kevy_request *request_out);
#endif
