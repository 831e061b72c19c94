#include "kevy-router/link.h"

#include "engine/request.h"
#include "kevy-router/watch.h"

/* Whatever a connection's limit is, replies that are already on their way may pass it this far. */
enum { OUTPUT_LIMIT_SLACK = 8 };

struct awaited {
    struct connection *connection; /* NULL once it has been given up */
    size_t slot;
};

bool links_open(struct router *router)
{
    router->first_position = router->hub.control->last_position + 1;
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (!shm_hub_open_writer(&router->hub, router->index, shard, SHM_REQUESTS,
                                 &router->requests[shard]) ||
            !shm_hub_open_reader(&router->hub, router->index, shard, SHM_REPLIES,
                                 &router->links[shard].replies))
            return false;
    }
    return true;
}

void links_refresh(struct router *router)
{
    router->down_shards = 0;
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        const struct shm_process *process = &router->hub.control->shards[shard].process;
        enum shm_life life = process->life;

        if (life == SHM_STOPPED)
            router->lost_shards |= shard_bit(shard);
        else if ((router->lost_shards & shard_bit(shard)) != 0 &&
                 process->heartbeat != router->links[shard].heartbeat)
            router->lost_shards &= ~shard_bit(shard);
        if (life != SHM_SERVING)
            router->down_shards |= shard_bit(shard);
    }
    router->down_shards |= router->lost_shards;
}

static bool push_part(struct router *router, struct kevy_request *request,
                      const struct kevy_split_part *part)
{
    struct shm_ring *ring = &router->requests[part->shard];
    struct kevy_buffer bytes = kevy_buffer_over(shm_ring_draft(ring), shm_ring_inline_max(ring));
    uint32_t note = router->turn_places | (request->shards != 0 ? SHM_SHARED_WRITE : 0);

    request->argv = part->argv;
    request->argc = part->argc;
    kevy_request_encode(request, &bytes);
    bool is_pushed =
        !bytes.failed &&
        kevy_buffer_reserve(&router->links[part->shard].awaited, sizeof(struct awaited)) != NULL &&
        shm_ring_push(ring, bytes.data, bytes.len, note, 0) == SHM_OK;

    if (!bytes.borrowed)
        kevy_buffer_free(&bytes);
    return is_pushed;
}

static bool push_parts(struct connection *connection, const struct kevy_registered *command,
                       size_t *first_slot_out)
{
    struct router *router = connection->router;
    const struct kevy_split *split = &router->split;
    bool is_shared = split->part_count > 1 && (command->command->flags & KEVY_CMD_WRITE) != 0;
    struct kevy_request request = { .command = command,
                                    .db = connection->db,
                                    .resp3 = connection->resp3,
                                    .shards = is_shared ? split->shards : 0 };
    uint64_t cursors[KEVY_MAX_SHARDS];
    size_t pushed = 0;

    for (; pushed < split->part_count; pushed++) {
        cursors[pushed] = router->requests[split->parts[pushed].shard].cursor;
        if (!push_part(router, &request, &split->parts[pushed]))
            break;
    }
    if (pushed == split->part_count && queue_reserve(connection, command, split, first_slot_out))
        return true;
    for (size_t i = 0; i < pushed; i++)
        router->requests[split->parts[i].shard].cursor = cursors[i];
    return false;
}

bool links_send(struct connection *connection, const struct kevy_registered *command)
{
    struct router *router = connection->router;
    const struct kevy_split *split = &router->split;
    size_t slot;

    if (!push_parts(connection, command, &slot))
        return false;
    for (size_t i = 0; i < split->part_count; i++) {
        struct kevy_buffer *list = &router->links[split->parts[i].shard].awaited;

        *(struct awaited *)(void *)(list->data + list->len) =
            (struct awaited){ connection, slot + i };
        list->len += sizeof(struct awaited);
    }
    connection->awaited_count += split->part_count;
    router->turn_places++;
    watch_start(router);
    return true;
}

/* The connection, if it still wants the reply. */
static struct connection *settle(struct awaited *awaited)
{
    struct connection *connection = awaited->connection;

    awaited->connection = NULL;
    if (connection == NULL)
        return NULL;
    connection->awaited_count--;
    if (connection->fd >= 0 &&
        connection_unsent_bytes(connection) / OUTPUT_LIMIT_SLACK >
            (size_t)connection->router->settings.values.client_output_limit_bytes)
        connection_cut_off(connection, "its unsent replies are far past client_output_limit");
    connection_touch(connection);
    return connection->fd >= 0 ? connection : NULL;
}

void link_give_up(struct link *link, const char *cause)
{
    struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);

    for (size_t i = link->awaited_done; i < KEVY_ITEM_COUNT(&link->awaited, struct awaited); i++) {
        struct connection *connection = settle(&awaited[i]);

        if (connection != NULL)
            queue_give_up(connection, awaited[i].slot, cause);
    }
}

static void deliver(struct router *router, struct link *link, const struct shm_message *reply)
{
    if (link->awaited_done == KEVY_ITEM_COUNT(&link->awaited, struct awaited))
        router_fail(router, "a shard sent a reply that nobody awaits");
    struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited) + link->awaited_done++;
    struct connection *connection = settle(awaited);

    if (connection != NULL)
        queue_deliver(connection, awaited->slot, reply);
}

static void drain(struct router *router, unsigned shard)
{
    struct link *link = &router->links[shard];
    bool was_crowded = link->replies.limit - link->replies.cursor > link->replies.size / 2;
    struct shm_message reply;
    enum shm_status status;

    while ((status = shm_ring_peek(&link->replies, &reply)) == SHM_OK) {
        if (reply.position >= router->first_position)
            deliver(router, link, &reply);
        link->replies.cursor = reply.end;
    }
    if (status != SHM_AGAIN)
        router_fail(router, "cannot read a shard's reply");
    shm_ring_release(&link->replies);
    if (link->awaited_done * 2 >= KEVY_ITEM_COUNT(&link->awaited, struct awaited)) {
        kevy_buffer_drop(&link->awaited, link->awaited_done * sizeof(struct awaited));
        link->awaited_done = 0;
    }
    if (was_crowded)
        shm_bell_wake(&router->hub.control->shards[shard].process,
                      router->hub.layout.shard_bells[shard], SHM_ASLEEP);
}

/* Returns whether any moved. */
static bool read_marks(struct router *router)
{
    enum shm_mark mark =
        router->settings.values.appendfsync == KEVY_SYNC_ALWAYS ? SHM_SYNCED : SHM_WRITTEN;
    uint64_t watermark = shm_order_watermark(&router->hub, mark);
    bool has_moved = false;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        struct link *link = &router->links[shard];
        uint64_t position =
            kevy_min(watermark, shm_shard_mark(&router->hub.control->shards[shard], mark));

        has_moved |= position > link->acknowledged;
        link->acknowledged = kevy_max(link->acknowledged, position);
    }
    return has_moved;
}

static void release_held(struct router *router)
{
    struct connection *last = TAILQ_LAST(&router->held, connection_list);
    struct connection *next = TAILQ_FIRST(&router->held);

    /* One that is held anew moves to the end of the list. */
    for (struct connection *connection = NULL; connection != last;) {
        connection = next;
        next = TAILQ_NEXT(connection, held_link);
        queue_advance(connection, NULL);
    }
}

/* A shard raises its marks before it publishes, so reading them second seldom holds a reply. */
void links_collect(struct router *router)
{
    uint64_t answered = 0;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (shm_ring_look(&router->links[shard].replies))
            answered |= shard_bit(shard);
    }
    if (answered == 0 && TAILQ_EMPTY(&router->held))
        return;
    if (read_marks(router))
        release_held(router);
    for (; answered != 0; answered &= answered - 1)
        drain(router, (unsigned)__builtin_ctzll(answered));
    router->has_worked |= !TAILQ_EMPTY(&router->touched);
}
