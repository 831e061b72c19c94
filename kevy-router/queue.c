#include "kevy-router/queue.h"

#include "base/clock.h"
#include "kevy-router/connection.h"
#include "kevy-router/watch.h"

#define WINDOW_BYTES KEVY_MIB

enum { SMALLEST_WINDOW = 32, WINDOW_BITS_MAX = 6 };

static struct slot *slots_of(const struct queue *queue)
{
    return KEVY_ITEMS(&queue->slots, struct slot);
}

static struct kevy_bytes stashed(const struct queue *queue, const struct slot *slot)
{
    return (struct kevy_bytes){ kevy_buffer_bytes(&queue->stash).data + slot->offset, slot->len };
}

static void stash(struct queue *queue, struct slot *slot, struct kevy_bytes bytes)
{
    slot->offset = queue->stash.len;
    kevy_buffer_append(&queue->stash, bytes);
    slot->len = queue->stash.len - slot->offset;
}

bool queue_is_full(const struct queue *queue)
{
    return queue_length(queue) >= (size_t)SMALLEST_WINDOW << queue->window_bits ||
           queue->stash.len > WINDOW_BYTES;
}

void queue_free(struct queue *queue)
{
    kevy_buffer_free(&queue->slots);
    kevy_buffer_free(&queue->stash);
}

bool queue_reserve(struct connection *connection, const struct kevy_registered *command,
                   const struct kevy_split *split, size_t *first_part_out)
{
    struct queue *queue = &connection->queue;
    size_t count = split->part_count + split->needs_merge;
    struct slot *slot = kevy_buffer_extend(&queue->slots, count * sizeof *slot);

    if (slot == NULL)
        return false;
    if (split->needs_merge) {
        *slot = (struct slot){ .state = SLOT_ARRIVED,
                               .part_count = (uint16_t)split->part_count,
                               .command_id = command->id,
                               .resp3 = connection->resp3 };
        stash(queue, slot++, kevy_buffer_bytes(&split->part_of_key));
    }
    *first_part_out = (size_t)(slot - slots_of(queue));
    for (size_t i = 0; i < split->part_count; i++)
        slot[i] = (struct slot){ .shard = (uint8_t)split->parts[i].shard,
                                 .is_write = command->command->flags & KEVY_CMD_WRITE };
    return !queue->stash.failed;
}

struct kevy_reply queue_begin_local(struct connection *connection)
{
    struct queue *queue = &connection->queue;
    struct slot slot = { .state = SLOT_ARRIVED, .offset = queue->stash.len };

    if (queue_is_empty(queue))
        return (struct kevy_reply){ &connection->output, connection->resp3 };
    kevy_buffer_put(&queue->slots, &slot, sizeof slot);
    return (struct kevy_reply){ &queue->stash, connection->resp3 };
}

void queue_end_local(struct connection *connection)
{
    struct queue *queue = &connection->queue;

    if (!queue_is_empty(queue) && !queue->slots.failed) {
        struct slot *last = slots_of(queue) + queue_length(queue) - 1;

        last->len = queue->stash.len - last->offset;
    }
    connection_touch(connection);
}

static bool is_acknowledged(const struct router *router, const struct slot *slot)
{
    return !slot->is_write || slot->position <= router->links[slot->shard].acknowledged;
}

static void send_uncertain(struct kevy_buffer *out, const char *cause)
{
    kevy_reply_error(&(struct kevy_reply){ .out = out }, "UNCERTAIN %s; the command may have run",
                     cause);
}

static void send_merged(struct connection *connection, const struct slot *head)
{
    struct router *router = connection->router;
    struct kevy_bytes parts[KEVY_MAX_SHARDS];
    struct kevy_reply reply = { &connection->output, head->resp3 };
    struct kevy_merge merge = {
        .parts = parts,
        .part_count = head->part_count,
        .part_of_key = (const uint8_t *)stashed(&connection->queue, head).data,
        .key_count = head->len,
        .reply = &reply,
        .random_state = &router->random_state,
    };

    for (size_t i = 0; i < head->part_count; i++)
        parts[i] = stashed(&connection->queue, head + 1 + i);
    kevy_split_merge(kevy_registry_at(router->registry, head->command_id)->command, &merge);
}

enum outcome { SENT, INCOMPLETE, HELD };

/* Sends the reply of the request whose slots start at `head`, if it can. */
static inline enum outcome send_request(struct connection *connection, const struct slot *head,
                                        const char *cause)
{
    const struct slot *sent = head;
    bool is_held = false;

    for (const struct slot *slot = head; slot <= head + head->part_count; slot++) {
        if (slot->state == SLOT_AWAITED)
            return INCOMPLETE;
        if (slot->state == SLOT_GIVEN_UP)
            sent = slot;
        is_held |= !is_acknowledged(connection->router, slot);
    }
    is_held &= sent->state != SLOT_GIVEN_UP;
    if (is_held && cause == NULL)
        return HELD;
    if (is_held)
        send_uncertain(&connection->output, cause);
    else if (sent->part_count > 0)
        send_merged(connection, head);
    else
        kevy_buffer_append(&connection->output, stashed(&connection->queue, sent));
    return SENT;
}

static void set_held(struct connection *connection, bool is_held)
{
    struct router *router = connection->router;

    if (connection->queue.held_since_ms != 0)
        TAILQ_REMOVE(&router->held, connection, held_link);
    connection->queue.held_since_ms = is_held ? kevy_steady_ms() : 0;
    if (is_held) {
        TAILQ_INSERT_TAIL(&router->held, connection, held_link);
        watch_start(router);
    }
}

static void start_next_window(struct queue *queue)
{
    if (queue->window_bytes > WINDOW_BYTES)
        queue->window_bits = 0;
    else if (queue->window_bytes < WINDOW_BYTES / 2 && queue->window_bits < WINDOW_BITS_MAX &&
             queue_is_full(queue))
        queue->window_bits++;
    queue->window_bytes = 0;
    queue->next = 0;
    queue->slots.len = 0;
    connection_reuse_buffer(&queue->stash);
}

void queue_advance(struct connection *connection, const char *cause)
{
    struct queue *queue = &connection->queue;
    size_t first = queue->next;
    enum outcome outcome = SENT;

    while (queue->next < queue_length(queue) && outcome == SENT && !queue->stash.failed) {
        const struct slot *head = slots_of(queue) + queue->next;

        outcome = send_request(connection, head, cause);
        if (outcome == SENT)
            queue->next += 1 + head->part_count;
    }
    if (queue->next != first)
        connection_touch(connection);
    if (queue->held_since_ms != 0 ? queue->next != first : outcome == HELD)
        set_held(connection, outcome == HELD);
    if (queue->next == queue_length(queue))
        start_next_window(queue);
}

void queue_deliver(struct connection *connection, size_t index, const struct shm_message *reply)
{
    struct queue *queue = &connection->queue;
    struct slot *slot = slots_of(queue) + index;
    struct kevy_bytes bytes = { reply->data, reply->len };

    slot->state = SLOT_ARRIVED;
    slot->position = reply->position;
    queue->window_bytes += bytes.len;
    connection_touch(connection);
    if (index == queue->next && is_acknowledged(connection->router, slot)) {
        kevy_buffer_append(&connection->output, bytes);
        queue->next++;
        queue_advance(connection, NULL);
        return;
    }
    stash(queue, slot, bytes);
    if (index <= queue->next + slots_of(queue)[queue->next].part_count)
        queue_advance(connection, NULL);
}

void queue_give_up(struct connection *connection, size_t index, const char *cause)
{
    struct queue *queue = &connection->queue;
    struct slot *slot = slots_of(queue) + index;

    slot->state = SLOT_GIVEN_UP;
    slot->offset = queue->stash.len;
    send_uncertain(&queue->stash, cause);
    slot->len = queue->stash.len - slot->offset;
    connection_touch(connection);
    queue_advance(connection, NULL);
}
