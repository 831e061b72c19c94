#include "kevy-router/link.h"

#include "kevy-router/access.h"
#include "kevy-router/blocked.h"
#include "kevy-router/clients/tracking.h"
#include "kevy-router/events.h"
#include "kevy-router/holds.h"
#include "kevy-router/monitoring/findings.h"
#include "kevy-router/proposals.h"
#include "server/hold.h"

/* Whatever a connection's limit is, replies that are already on their way may pass it this far. */
enum { OUTPUT_LIMIT_SLACK = 8 };

/* Zeroed if nobody wants the reply. */
struct awaited {
    struct connection *connection;
    union {
        size_t slot;
        struct hold *hold; /* without a connection */
    };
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
                 shm_pulse(process) != router->links[shard].pulse)
            router->lost_shards &= ~shard_bit(shard);
        if (life != SHM_SERVING)
            router->down_shards |= shard_bit(shard);
        if (process->pid != router->links[shard].pid) {
            if (router->links[shard].pid != 0) /* The end of its trail may have died with it. */
                tracking_invalidate_all(router);
            router->links[shard].pid = process->pid;
            blocked_call_all_on(router, shard);
        }
    }
    router->down_shards |= router->lost_shards;
}

KEVY_RARE static bool push_spilled(struct shm_ring *ring, const struct kevy_request *request,
                                   uint32_t note)
{
    size_t size = kevy_request_size(request);
    char *draft = shm_ring_spill_draft(ring, size);

    if (draft == NULL)
        return false;
    kevy_request_encode(request, draft);
    shm_ring_push_spill_draft(ring, size, note, 0);
    return true;
}

static uint32_t kind_of_shared(const struct kevy_request *request)
{
    return request->command->command->flags & KEVY_CMD_HOLD ? SHM_HELD_WRITE : SHM_SHARED_WRITE;
}

/* Adds a part to its ring, and makes sure of the memory to await its reply. */
static bool push(struct router *router, unsigned shard, const struct kevy_request *request)
{
    struct shm_ring *ring = &router->requests[shard];
    uint32_t note = router->turn_places | (request->shards != 0 ? kind_of_shared(request) : 0);
    size_t size = kevy_request_size(request);
    char *draft = shm_ring_draft(ring);

    if (kevy_buffer_reserve(&router->links[shard].awaited, sizeof(struct awaited)) == NULL)
        return false;
    if (size > SHM_INLINE_MAX)
        return push_spilled(ring, request, note);
    shm_ring_push_draft(ring, (uint32_t)size, note, 0);
    kevy_request_encode(request, draft);
    return true;
}

static void add_awaited(struct link *link, struct awaited awaited)
{
    *(struct awaited *)(void *)(link->awaited.data + link->awaited.len) = awaited;
    link->awaited.len += sizeof awaited;
}

static void await(struct connection *connection, unsigned shard, bool is_write)
{
    connection->awaited_count++;
    add_awaited(
        &connection->router->links[shard],
        (struct awaited){ connection, { queue_expect(&connection->queue, shard, is_write) } });
}

bool links_send_whole(struct connection *connection, unsigned shard,
                      const struct kevy_request *request)
{
    if (!push(connection->router, shard, request))
        return false;
    await(connection, shard, request->command->command->flags & KEVY_CMD_WRITE);
    connection->router->turn_places++;
    return true;
}

static bool push_parts(struct router *router, struct kevy_request request,
                       const struct kevy_split_part *parts, size_t part_count)
{
    uint64_t cursors[KEVY_MAX_SHARDS];

    for (size_t i = 0; i < part_count; i++) {
        request.argv = parts[i].argv;
        request.argc = parts[i].argc;
        cursors[i] = router->requests[parts[i].shard].cursor;
        if (push(router, parts[i].shard, &request))
            continue;
        for (size_t pushed = 0; pushed < i; pushed++)
            router->requests[parts[pushed].shard].cursor = cursors[pushed];
        return false;
    }
    router->turn_places++;
    return true;
}

KEVY_HOT_LOOP bool links_send(struct connection *connection, const struct kevy_registered *command,
                              bool is_write, const struct kevy_split *split)
{
    struct kevy_request request = link_request(connection, command, split->parts);

    request.shards = is_write && split->part_count > 1 ? split->shards : 0;
    if (!access_add_pass(connection, &request) ||
        !push_parts(connection->router, request, split->parts, split->part_count))
        return false;
    if (split->needs_merge)
        queue_expect_merge(connection, command, split);
    for (size_t i = 0; i < split->part_count; i++)
        await(connection, split->parts[i].shard, is_write);
    return true;
}

bool links_send_hold(struct router *router, struct hold *hold, const struct kevy_split_part *parts,
                     size_t part_count, uint64_t written_shards, enum kevy_sender sender)
{
    struct kevy_request request = {
        .command = kevy_registry_find_any(router->registry, KEVY_BYTES(".hold")),
        .shards = written_shards,
        .sender = sender,
    };

    if (!push_parts(router, request, parts, part_count))
        return false;
    for (size_t i = 0; i < part_count; i++)
        add_awaited(&router->links[parts[i].shard], (struct awaited){ .hold = hold });
    return true;
}

void links_send_unawaited(struct router *router, const struct kevy_registered *command,
                          const struct kevy_split *split)
{
    struct kevy_request request = { .command = command,
                                    .shards = split->part_count > 1 ? split->shards : 0 };

    if (!push_parts(router, request, split->parts, split->part_count))
        return;
    for (size_t i = 0; i < split->part_count; i++)
        add_awaited(&router->links[split->parts[i].shard], (struct awaited){ 0 });
}

/* Without memory, starting again is the one way left to be rid of the marks. */
void link_tell(struct router *router, unsigned db, const struct kevy_split_part *whole)
{
    struct kevy_buffer *untold = &router->links[whole->shard].untold;
    struct kevy_request request = { kevy_registry_find_any(router->registry, whole->argv[0]),
                                    whole->argv, whole->argc, .db = db };

    kevy_request_put(&request, untold);
    if (untold->failed)
        router_fail(router, "out of memory");
    router->untold_shards |= shard_bit(whole->shard);
}

static void send_untold(struct router *router, unsigned shard)
{
    struct link *link = &router->links[shard];
    struct kevy_reader untold = kevy_reader_of(kevy_buffer_bytes(&link->untold));
    struct kevy_bytes memory[4];
    struct kevy_buffer arguments = kevy_buffer_over((char *)memory, sizeof memory);
    struct kevy_request request;

    while (kevy_reader_has_more(&untold) && link_can_take(router, shard)) {
        enum kevy_status status =
            kevy_request_take(router->registry, kevy_request_decode, &untold, &arguments, &request);

        request.sender = router->role.sender;
        if (status != KEVY_OK || !push(router, shard, &request))
            router_fail(router, "out of memory");
        add_awaited(link, (struct awaited){ 0 });
        router->turn_places++;
    }
    kevy_buffer_free(&arguments);
    kevy_buffer_drop(&link->untold, link->untold.len - kevy_reader_rest(&untold).len);
    if (link->untold.len == 0) {
        kevy_buffer_reuse(&link->untold);
        router->untold_shards &= ~shard_bit(shard);
    }
}

void links_send_untold(struct router *router)
{
    router_begin_turn(router);
    for (uint64_t rest = router->untold_shards & ~router->down_shards; rest != 0; rest &= rest - 1)
        send_untold(router, (unsigned)__builtin_ctzll(rest));
}

static bool has_unheard(const struct link *link)
{
    const struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);

    for (size_t i = link->awaited_done; i < KEVY_ITEM_COUNT(&link->awaited, struct awaited); i++) {
        if (awaited[i].connection == NULL && awaited[i].hold == NULL)
            return true;
    }
    return link->untold.len > 0;
}

bool links_have_unheard(const struct router *router)
{
    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (has_unheard(&router->links[shard]))
            return true;
    }
    return false;
}

void link_give_up(struct router *router, unsigned shard, const char *cause)
{
    struct link *link = &router->links[shard];
    struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);
    struct kevy_error error = queue_uncertain(cause);

    for (size_t i = link->awaited_done; i < KEVY_ITEM_COUNT(&link->awaited, struct awaited); i++) {
        struct awaited given_up = awaited[i];

        awaited[i] = (struct awaited){ 0 };
        if (given_up.connection == NULL && given_up.hold != NULL)
            hold_give_up(given_up.hold, shard, cause);
        else if (connection_settle(given_up.connection) != NULL)
            queue_fail(given_up.connection, given_up.slot, error.message);
    }
}

void link_refuse_reads(struct router *router, unsigned shard, const char *error)
{
    struct link *link = &router->links[shard];
    struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);

    for (size_t i = link->awaited_done; i < KEVY_ITEM_COUNT(&link->awaited, struct awaited); i++) {
        struct awaited read = awaited[i];

        if (read.connection == NULL || read.connection->fd < 0 || read.connection->is_upstream ||
            queue_slots(&read.connection->queue)[read.slot].facts.is_write)
            continue;
        awaited[i] = (struct awaited){ 0 };
        queue_fail(connection_settle(read.connection), read.slot, error);
    }
}

/* A notice is published with the replies that it is about, so their connections are still there. */
static void take_findings(struct router *router, const struct link *link, size_t done,
                          struct kevy_bytes content)
{
    const struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);
    size_t back;

    if (content.len < sizeof back)
        return;
    content.len -= sizeof back;
    memcpy(&back, content.data + content.len, sizeof back);
    findings_take(router,
                  back - 1 < done - link->awaited_done ? awaited[done - back].connection : NULL,
                  content);
}

/* A message with an early position is a notice, or a reply for a router that died. `done` of the
 * link's awaited replies came before it. */
KEVY_RARE static void take_notice(struct router *router, const struct link *link, size_t done,
                                  const struct shm_message *message)
{
    if (message->position != KEVY_NOTICE_POSITION || message->len == 0)
        return;
    struct kevy_bytes content = { message->data + 1, message->len - 1 };

    if (message->data[0] == KEVY_NOTICE_CALLED)
        blocked_call(router, content);
    else if (message->data[0] == KEVY_NOTICE_PROPOSAL)
        proposal_take(router, content);
    else if (message->data[0] == KEVY_NOTICE_EVENTS)
        events_deliver(router, content);
    else if (message->data[0] == KEVY_NOTICE_TRAIL_LOST)
        tracking_invalidate_all(router);
    else if (message->data[0] == KEVY_NOTICE_FINDINGS)
        take_findings(router, link, done, content);
}

KEVY_HOT_LOOP static void lend_replies(struct router *router, struct link *link)
{
    const struct awaited *awaited = KEVY_ITEMS(&link->awaited, struct awaited);
    size_t count = KEVY_ITEM_COUNT(&link->awaited, struct awaited);
    size_t done = link->awaited_done;
    struct shm_message reply;
    enum shm_status status;

    while ((status = shm_ring_peek(&link->replies, &reply)) == SHM_OK) {
        link->replies.cursor = reply.end;
        if (reply.position < router->first_position) {
            take_notice(router, link, done, &reply);
            continue;
        }
        if (done == count)
            router_fail(router, "a shard sent a reply that nobody awaits");
        struct awaited next = awaited[done++];

        if (connection_settle(next.connection) != NULL)
            queue_lend(&next.connection->queue, next.slot, &reply);
        else if (next.connection == NULL && next.hold != NULL)
            hold_take_reply(next.hold, (unsigned)(link - router->links), &reply);
    }
    if (status != SHM_AGAIN)
        router_fail(router, "cannot read a shard's reply");
    link->awaited_done = done;
}

static void take_lent_replies(struct router *router)
{
    size_t limit = (size_t)router->settings.values.client_output_limit_bytes;
    struct connection *connection;

    TAILQ_FOREACH(connection, &router->touched, touched_link) {
        if (connection->fd < 0 || connection->queue.lent_count == 0)
            continue;
        if (connection_unsent_bytes(connection) / OUTPUT_LIMIT_SLACK > limit)
            connection_cut_off(connection, "its unsent replies are far past client_output_limit");
        else
            queue_advance(connection, NULL);
    }
}

static void release_replies(struct router *router, unsigned shard)
{
    struct link *link = &router->links[shard];
    bool was_crowded = link->replies.cursor - link->replies.cursors->released > SHM_RING_BYTES / 2;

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
static bool read_marks(struct router *router, uint64_t shards)
{
    enum shm_mark mark =
        router->settings.values.appendfsync == KEVY_SYNC_ALWAYS ? SHM_SYNCED : SHM_WRITTEN;
    uint64_t watermark = shm_order_advance_watermark(&router->hub, mark, router->watermarks[mark]);
    bool has_moved = false;

    router->watermarks[mark] = watermark;
    for (; shards != 0; shards &= shards - 1) {
        unsigned shard = (unsigned)__builtin_ctzll(shards);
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
        if (connection->fd >= 0)
            queue_advance(connection, NULL);
    }
}

/* A shard raises its marks before it publishes, so reading them second seldom holds a reply. */
void links_collect(struct router *router)
{
    uint64_t every_shard = router_every_shard(router);
    uint64_t answered = 0;

    for (unsigned shard = 0; shard < router->shard_count; shard++) {
        if (shm_ring_look(&router->links[shard].replies))
            answered |= shard_bit(shard);
    }
    if (answered == 0 && TAILQ_EMPTY(&router->held))
        return;
    if (read_marks(router, TAILQ_EMPTY(&router->held) ? answered : every_shard))
        release_held(router);
    for (uint64_t rest = answered; rest != 0; rest &= rest - 1)
        lend_replies(router, &router->links[__builtin_ctzll(rest)]);
    take_lent_replies(router);
    for (uint64_t rest = answered; rest != 0; rest &= rest - 1)
        release_replies(router, (unsigned)__builtin_ctzll(rest));
    router->has_worked |= !TAILQ_EMPTY(&router->touched);
}
