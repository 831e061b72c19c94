#include "kevy-router/queue.h"

#include "base/clock.h"
#include "kevy-router/connection.h"
#include "kevy-router/watch.h"

#define WINDOW_BYTES KEVY_MIB

/* A run of replies that starts with a large one is sent from where they lie, if that needs no
 * further call or copying them would cost more than one. */
#define LARGE_REPLY_BYTES (8 * KEVY_KIB)
#define WORTH_A_SEND_BYTES (64 * KEVY_KIB)

enum { SMALLEST_WINDOW = 32, WINDOW_BITS_MAX = 6 };
enum { NO_MERGE = UINT16_MAX }; /* in place of a command, for a head that only intercepts */

static struct kevy_bytes bytes_of(const struct queue *queue, const struct slot *slot)
{
    if (slot->facts.state == SLOT_LENT)
        return (struct kevy_bytes){ slot->data, slot->len };
    return (struct kevy_bytes){ kevy_buffer_bytes(&queue->stash).data + slot->offset, slot->len };
}

static void stash(struct queue *queue, struct slot *slot, struct kevy_bytes bytes)
{
    slot->facts.state = SLOT_STASHED;
    slot->offset = queue->stash.len;
    kevy_buffer_append(&queue->stash, bytes);
    slot->len = queue->stash.len - slot->offset;
}

size_t queue_room(const struct queue *queue)
{
    size_t window = (size_t)SMALLEST_WINDOW << queue->window_bits;

    return queue->window_bytes > WINDOW_BYTES ? 0 : window - kevy_min(window, queue_length(queue));
}

bool queue_has_write(struct queue *queue)
{
    queue->read_count = kevy_max(queue->read_count, queue->next);
    while (queue->read_count < queue_length(queue) &&
           !queue_slots(queue)[queue->read_count].facts.is_write)
        queue->read_count++;
    return queue->read_count < queue_length(queue);
}

void queue_free(struct queue *queue)
{
    kevy_buffer_free(&queue->slots);
    kevy_buffer_free(&queue->stash);
}

void queue_expect_merge(struct connection *connection, const struct kevy_registered *command,
                        const struct kevy_split *split)
{
    struct queue *queue = &connection->queue;
    size_t length = queue_length(queue);
    bool has_head = length > 0 && queue_slots(queue)[length - 1].facts.is_intercepted;
    struct slot *slot =
        queue_slots(queue) + (has_head ? length - 1 : queue_expect(queue, 0, false));

    slot->facts.part_count = (uint8_t)split->part_count;
    slot->facts.command_id = command->id;
    slot->facts.resp3 = connection->resp3;
    stash(queue, slot, kevy_buffer_bytes(&split->part_of_key));
}

void queue_expect_intercepted(struct queue *queue, queue_interceptor *intercept)
{
    struct slot *slot = queue_slots(queue) + queue_expect(queue, 0, false);

    slot->facts.part_count = 1;
    slot->facts.command_id = NO_MERGE;
    slot->facts.is_intercepted = true;
    stash(queue, slot, KEVY_BYTES(""));
    queue->intercept = intercept;
}

static struct kevy_buffer *local_buffer(struct connection *connection)
{
    return queue_is_empty(&connection->queue) ? &connection->output : &connection->queue.stash;
}

struct kevy_reply queue_begin_local(struct connection *connection)
{
    struct queue *queue = &connection->queue;
    struct slot slot = { .facts.state = SLOT_STASHED, .offset = queue->stash.len };

    if (!queue_is_empty(queue))
        kevy_buffer_put(&queue->slots, &slot, sizeof slot);
    queue->local_start = local_buffer(connection)->len;
    return (struct kevy_reply){ local_buffer(connection), connection->resp3 };
}

static void end_local(struct connection *connection)
{
    struct queue *queue = &connection->queue;

    if (queue->is_muted)
        local_buffer(connection)->len = queue->local_start;
    if (!queue_is_empty(queue) && !queue->slots.failed) {
        struct slot *last = queue_slots(queue) + queue_length(queue) - 1;

        last->len = queue->stash.len - last->offset;
        queue->window_bytes += last->len;
    }
    connection_touch(connection);
}

/* Counts what has been written from `start` on, if it is an error. */
static bool count_error(const struct connection *connection, const struct kevy_buffer *out,
                        size_t start)
{
    if (out->len <= start || out->data[start] != '-')
        return false;
    kevy_tally_error(connection->router->tally, kevy_bytes_after(kevy_buffer_bytes(out), start));
    return true;
}

void queue_end_local(struct connection *connection)
{
    count_error(connection, local_buffer(connection), connection->queue.local_start);
    end_local(connection);
}

void queue_pass_on(struct connection *connection, struct kevy_bytes replies)
{
    kevy_buffer_append(queue_begin_local(connection).out, replies);
    end_local(connection);
}

void queue_local_error(struct connection *connection, const char *error)
{
    struct kevy_reply reply = queue_begin_local(connection);

    kevy_reply_error(&reply, "%s", error);
    queue_end_local(connection);
}

static bool is_acknowledged(const struct router *router, const struct slot *slot)
{
    return !slot->facts.is_write || slot->position <= router->links[slot->facts.shard].acknowledged;
}

struct kevy_error queue_uncertain(const char *cause)
{
    struct kevy_error error;

    kevy_error_format(&error, "UNCERTAIN %.900s; the command may have run", cause);
    return error;
}

static void send_merged(struct connection *connection, const struct slot *head)
{
    struct router *router = connection->router;
    struct kevy_bytes parts[KEVY_MAX_SHARDS];
    struct kevy_reply reply = { &connection->output, head->facts.resp3 };
    struct kevy_merge merge = {
        .parts = parts,
        .part_count = head->facts.part_count,
        .part_of_key = (const uint8_t *)bytes_of(&connection->queue, head).data,
        .key_count = head->len,
        .reply = &reply,
        .random_state = &router->random_state,
    };

    for (size_t i = 0; i < head->facts.part_count; i++)
        parts[i] = bytes_of(&connection->queue, head + 1 + i);
    kevy_split_merge(kevy_registry_at(router->registry, head->facts.command_id)->command, &merge);
}

static void offer_to_interceptor(struct connection *connection, size_t start)
{
    struct kevy_bytes reply = kevy_bytes_after(kevy_buffer_bytes(&connection->output), start);

    if (connection->queue.intercept(connection, reply))
        connection->output.len = start;
}

static bool can_go_as_it_is(const struct connection *connection, const struct slot *slot)
{
    return (slot->facts.state == SLOT_LENT || slot->facts.state == SLOT_STASHED) &&
           slot->facts.part_count == 0 && is_acknowledged(connection->router, slot) &&
           slot->len > 0 && bytes_of(&connection->queue, slot).data[0] != '-';
}

/* Returns how many slots have gone out. */
KEVY_RARE static size_t send_large_run(struct connection *connection, const struct slot *head)
{
    struct queue *queue = &connection->queue;
    size_t left = queue_length(queue) - (size_t)(head - queue_slots(queue));
    struct kevy_bytes replies[CONNECTION_RUN_MAX];
    size_t count = 0;
    size_t lent_count = 0;
    size_t len = 0;

    if (!can_go_as_it_is(connection, head) || head->len < LARGE_REPLY_BYTES)
        return 0;
    for (; count < kevy_min(left, CONNECTION_RUN_MAX) && can_go_as_it_is(connection, head + count);
         count++) {
        replies[count] = bytes_of(queue, head + count);
        lent_count += head[count].facts.state == SLOT_LENT;
        len += head[count].len;
    }
    if (count < left && len < WORTH_A_SEND_BYTES)
        return 0;
    connection_send_run(connection, replies, count);
    queue->lent_count -= lent_count;
    return count;
}

/* `sent` is the head, or a part that was given up. With a `cause`, the outcome is called uncertain.
 */
static void put_reply(struct connection *connection, const struct slot *head,
                      const struct slot *sent, const char *cause)
{
    size_t start = connection->output.len;

    if (cause != NULL)
        kevy_reply_error(&(struct kevy_reply){ .out = &connection->output }, "%s",
                         queue_uncertain(cause).message);
    else if (sent->facts.part_count > 0 && sent->facts.command_id != NO_MERGE)
        send_merged(connection, head);
    else
        kevy_buffer_append(&connection->output,
                           bytes_of(&connection->queue, sent + sent->facts.part_count));
    if (head->facts.is_intercepted)
        offer_to_interceptor(connection, start);
    uint16_t command_id = head[head->facts.part_count].facts.command_id;

    if (command_id != 0 && count_error(connection, &connection->output, start))
        connection->router->tally->commands[command_id].failed++;
}

enum outcome { SENT, INCOMPLETE, HELD };

/* Sends the reply of the request whose slots start at `head`, if it can. */
KEVY_RARE static enum outcome send_request(struct connection *connection, const struct slot *head,
                                           const char *cause)
{
    const struct slot *sent = head;
    size_t lent_count = 0;
    bool is_held = false;

    for (const struct slot *slot = head; slot <= head + head->facts.part_count; slot++) {
        if (slot->facts.state == SLOT_AWAITED)
            return INCOMPLETE;
        if (slot->facts.state == SLOT_GIVEN_UP)
            sent = slot;
        else
            is_held |= !is_acknowledged(connection->router, slot);
        lent_count += slot->facts.state == SLOT_LENT;
    }
    is_held &= sent->facts.state != SLOT_GIVEN_UP;
    if (is_held && cause == NULL)
        return HELD;
    connection->queue.lent_count -= lent_count;
    put_reply(connection, head, sent, is_held ? cause : NULL);
    return SENT;
}

KEVY_HOT_LOOP static enum outcome send_in_order(struct connection *connection, const char *cause)
{
    struct queue *queue = &connection->queue;
    const struct slot *slots = queue_slots(queue);
    size_t next = queue->next;
    size_t end = queue->stash.failed ? next : queue_length(queue);
    enum outcome outcome = SENT;

    while (next < end) {
        const struct slot *head = &slots[next];

        if (can_go_as_it_is(connection, head) && head->len < LARGE_REPLY_BYTES) {
            kevy_buffer_append(&connection->output, bytes_of(queue, head));
            queue->lent_count -= head->facts.state == SLOT_LENT;
            next++;
            continue;
        }
        size_t run_length = send_large_run(connection, head);

        next += run_length;
        if (run_length > 0)
            continue;
        outcome = send_request(connection, head, cause);
        if (outcome != SENT)
            break;
        next += 1 + head->facts.part_count;
    }
    queue->next = next;
    return outcome;
}

KEVY_HOT_LOOP static void stash_lent(struct queue *queue)
{
    for (struct slot *slot = queue_slots(queue) + queue->next; queue->lent_count > 0; slot++) {
        if (slot->facts.state == SLOT_LENT) {
            stash(queue, slot, (struct kevy_bytes){ slot->data, slot->len });
            queue->lent_count--;
        }
    }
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
             queue_room(queue) == 0)
        queue->window_bits++;
    queue->window_bytes = 0;
    queue->next = 0;
    queue->read_count = 0;
    queue->slots.len = 0;
    kevy_buffer_reuse(&queue->stash);
}

void queue_advance(struct connection *connection, const char *cause)
{
    struct queue *queue = &connection->queue;
    size_t first = queue->next;
    size_t start = connection->output.len;
    enum outcome outcome = send_in_order(connection, cause);

    if (queue->is_muted)
        connection->output.len = start;
    if (queue->lent_count > 0)
        stash_lent(queue);
    if (queue->next != first)
        connection_touch(connection);
    if (queue->held_since_ms != 0 ? queue->next != first : outcome == HELD)
        set_held(connection, outcome == HELD);
    if (queue->next == queue_length(queue))
        start_next_window(queue);
}

void queue_fail(struct connection *connection, size_t index, const char *error)
{
    struct queue *queue = &connection->queue;
    struct slot *slot = queue_slots(queue) + index;

    slot->facts.state = SLOT_GIVEN_UP;
    slot->offset = queue->stash.len;
    kevy_reply_error(&(struct kevy_reply){ .out = &queue->stash }, "%s", error);
    slot->len = queue->stash.len - slot->offset;
    connection_touch(connection);
    queue_advance(connection, NULL);
}
