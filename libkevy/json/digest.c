#include "json/digest.h"

#include "base/hash.h"
#include "json/node.h"

static uint64_t join(uint64_t first, uint64_t second)
{
    return kevy_xxh3(KEVY_BYTES_OF_STRUCT(second), first);
}

/* A container is the sum of its children, each joined with its name or its index. */
static uint64_t digest(struct kevy_json_node node, size_t depth)
{
    struct kevy_reader children = kevy_reader_of(node.body);
    uint64_t sum = 0;

    if (!kevy_json_is_container(node.head.kind) || depth > KEVY_MAX_DOCUMENT_DEPTH)
        return kevy_xxh3(node.body, node.head.kind);
    for (uint64_t index = 0; kevy_reader_has_more(&children); index++) {
        uint64_t place = node.head.kind == KEVY_JSON_OBJECT
                             ? kevy_xxh3(kevy_json_read(&children).body, 0)
                             : index;

        sum += join(digest(kevy_json_read(&children), depth + 1), place);
    }
    return join(sum, node.head.kind);
}

uint64_t kevy_json_digest(struct kevy_bytes packed)
{
    return digest(kevy_json_node_of(packed), 0);
}
