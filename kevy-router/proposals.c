#include "kevy-router/proposals.h"

#include "base/codec.h"
#include "kevy-router/forward.h"
#include "kevy-router/link.h"

void proposal_take(struct router *router, struct kevy_bytes words)
{
    kevy_buffer_free(&router->proposal);
    kevy_put_blob(&router->proposal, KEVY_BYTES(".table-adopt"));
    kevy_buffer_append(&router->proposal, words);
    router->has_worked = true;
}

static void send_everywhere(struct router *router, const struct kevy_bytes *argv, size_t argc)
{
    const struct kevy_registered *adopt = kevy_registry_find_any(router->registry, argv[0]);
    const struct kevy_split *split = &router->split;
    struct kevy_error unheard;

    if (kevy_split_plan(&router->split, adopt->command, argv, argc, router->shard_count) ==
            KEVY_OK &&
        router->role.barred_flags == 0 &&
        !forward_is_refused(router, KEVY_FROM_CLIENT, adopt->command->flags, split->shards,
                            &unheard) &&
        links_can_take(router, split->shards))
        links_send_unawaited(router, adopt, split);
}

void proposal_send(struct router *router)
{
    struct kevy_reader words = kevy_reader_of(kevy_buffer_bytes(&router->proposal));
    struct kevy_buffer argv = { 0 };

    while (kevy_reader_has_more(&words)) {
        struct kevy_bytes word = kevy_read_blob(&words);

        kevy_buffer_put(&argv, &word, sizeof word);
    }
    router_begin_turn(router);
    if (argv.len > 0 && !argv.failed && !router->proposal.failed)
        send_everywhere(router, KEVY_ITEMS(&argv, struct kevy_bytes),
                        KEVY_ITEM_COUNT(&argv, struct kevy_bytes));
    kevy_buffer_free(&argv);
    kevy_buffer_free(&router->proposal);
}
