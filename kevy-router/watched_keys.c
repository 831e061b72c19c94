#include "kevy-router/watched_keys.h"

#include "kevy-router/forward.h"
#include "kevy-router/marks.h"

void watched_keys_clear(struct connection *connection)
{
    struct watches *watches = &connection->watches;
    struct kevy_reader keys = kevy_reader_of(kevy_buffer_bytes(&watches->keys));

    while (kevy_reader_has_more(&keys)) {
        unsigned db = (unsigned)kevy_read_varint(&keys);

        marks_remove(connection->router, db, kevy_read_blob(&keys), watches->id);
    }
    connection->router->figures->watching_clients -= watches->id != 0;
    kevy_buffer_free(&watches->keys);
    *watches = (struct watches){ 0 };
}

/* A watch that was refused is noted too, so that an EXEC behind it in a pipeline fails. */
static void note_watched(struct connection *connection, uint64_t shards)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;
    struct watches *watches = &connection->watches;

    watches->shards |= shards;
    for (size_t i = 1; i < parsed->argc; i++) {
        kevy_put_varint(&watches->keys, connection->db);
        kevy_put_blob(&watches->keys, parsed->argv[i]);
    }
    if (watches->keys.failed || watches->keys.len > KEVY_MAX_TRANSACTION_GIB * KEVY_GIB)
        connection_cut_off(connection, "it watches too many keys");
}

/* It stays out of holds, so that no removal of its marks can overtake it. */
enum wait watched_keys_add(struct connection *connection)
{
    struct router *router = connection->router;
    struct kevy_bytes head[] = { KEVY_BYTES(".watch"),
                                 KEVY_BYTES_OF_STRUCT(connection->watches.id) };
    struct kevy_buffer argv = { 0 };
    enum wait wait = WAIT_NONE;

    if (connection->hold != NULL)
        return WAIT_HOLD;
    if (connection->watches.id == 0) {
        connection->watches.id = marks_new_id(connection);
        router->figures->watching_clients++;
    }
    kevy_buffer_put(&argv, head, sizeof head);
    kevy_buffer_put(&argv, router->parsed.argv + 1, (router->parsed.argc - 1) * sizeof *head);
    struct planned planned = { kevy_registry_find_any(router->registry, head[0]),
                               KEVY_ITEMS(&argv, struct kevy_bytes),
                               .argc = router->parsed.argc + 1 };

    if (argv.failed)
        connection_cut_off(connection, "out of memory");
    else if (forward_request(connection, &planned, &wait) != FORWARD_WAITS)
        note_watched(connection, router->split.shards);
    kevy_buffer_free(&argv);
    return wait;
}
