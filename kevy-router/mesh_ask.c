/* The mesh's asking side. A question stays in the backlog until it is settled, and goes into each
 * ring when that has room. An answer stays in its ring until it is merged. Routers answer in order,
 * so the oldest open question is first in every ring, and full rings cannot hold it up. */
#include "kevy-router/clients/tracking.h"
#include "kevy-router/mesh_parts.h"
#include "kevy-router/watch.h"

#define CROWDED_BYTES KEVY_MIB

struct question {
    struct connection *connection; /* NULL for a tiding */
    const struct kevy_command *command;
    size_t slot;
    size_t request_len;
    size_t part_len;
    uint32_t audience; /* a bit for each other router */
    bool resp3;
    bool has_failed;
    alignas(size_t) char bytes[]; /* the request, then this router's part */
};

static struct question *question_at(const struct mesh *mesh, uint64_t number)
{
    return (struct question *)(void *)(mesh->backlog.data + (number - mesh->first_number));
}

static size_t size_of(const struct question *question)
{
    size_t unit = alignof(struct question);

    return sizeof *question + (question->request_len + question->part_len + unit - 1) / unit * unit;
}

static uint64_t next_number(const struct mesh *mesh)
{
    return mesh->first_number + mesh->backlog.len;
}

bool mesh_is_crowded(const struct router *router)
{
    const struct mesh *mesh = router->mesh;

    return mesh != NULL && next_number(mesh) - mesh->oldest_open > CROWDED_BYTES;
}

static void give_up_on(const struct mesh *mesh, struct peer *peer)
{
    peer->first_awaited = next_number(mesh);
    peer->next_to_send = next_number(mesh);
}

/* Returns whether it can be asked. */
static bool refresh_peer(const struct mesh *mesh, struct peer *peer)
{
    uint64_t restarts = peer->process->restarts;
    bool is_serving = peer->process->life == SHM_SERVING;

    if (restarts != peer->restarts || !is_serving)
        give_up_on(mesh, peer);
    peer->restarts = restarts;
    if (peer->is_lost && shm_pulse(peer->process) != peer->pulse)
        peer->is_lost = false;
    return is_serving && !peer->is_lost;
}

static uint32_t reachable_of(struct mesh *mesh, uint32_t routers)
{
    for (uint32_t rest = routers; rest != 0; rest &= rest - 1) {
        if (!refresh_peer(mesh, &mesh->peers[__builtin_ctz(rest)]))
            routers &= ~(1U << __builtin_ctz(rest));
    }
    return routers;
}

static bool has_listeners(const struct kevy_pubsub_figures *figures)
{
    return figures->subscriptions != 0 || figures->replicas != 0;
}

static uint32_t audience_of(const struct router *router, const struct kevy_command *command)
{
    uint32_t audience = 0;

    for (uint32_t rest = router->mesh->others; rest != 0; rest &= rest - 1) {
        unsigned other = __builtin_ctz(rest);

        if ((command->flags & KEVY_CMD_PUBSUB) == 0 ||
            has_listeners(&router->board->routers[other].pubsub))
            audience |= 1U << other;
    }
    return reachable_of(router->mesh, audience);
}

/* Without memory, leaves the backlog as it was and returns false. */
static bool add_question(struct question *question, const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_buffer *backlog = &question->connection->router->mesh->backlog;
    size_t start = backlog->len;

    kevy_buffer_extend(backlog, sizeof *question);
    question->request_len = kevy_put_request(backlog, argv, argc);
    if (!backlog->failed)
        mesh_make_part(question->connection, question->command, argv, argc, backlog);
    question->part_len = backlog->len - start - sizeof *question - question->request_len;
    if (backlog->failed ||
        kevy_buffer_extend(backlog, start + size_of(question) - backlog->len) == NULL) {
        backlog->len = start;
        backlog->failed = false;
        return false;
    }
    question->slot = queue_expect(&question->connection->queue, 0, false);
    question->connection->awaited_count++;
    memcpy(backlog->data + start, question, sizeof *question);
    return true;
}

bool mesh_ask(struct connection *connection, const struct kevy_command *command,
              const struct kevy_bytes *argv, size_t argc)
{
    struct router *router = connection->router;
    struct question question = { connection, command, .resp3 = connection->resp3 };

    if (router->mesh != NULL && command->merge != NULL)
        question.audience = audience_of(router, command);
    if (question.audience == 0)
        return false;
    if (!queue_prepare(&connection->queue, 1) || !add_question(&question, argv, argc))
        connection_cut_off(connection, "out of memory");
    router->hub.control->routers[router->index].next_question = next_number(router->mesh);
    watch_start(router);
    return true;
}

void mesh_tell(struct router *router, uint32_t routers, enum tiding kind, struct kevy_bytes content)
{
    struct mesh *mesh = router->mesh;
    struct question told = { .request_len = 1 + content.len,
                             .audience = reachable_of(mesh, routers) };

    if (told.audience == 0)
        return;
    struct question *question = kevy_buffer_extend(&mesh->backlog, size_of(&told));

    if (question == NULL)
        router_fail(router, "out of memory");
    watch_start(router);
    *question = told;
    question->bytes[0] = (char)kind;
    kevy_bytes_copy(question->bytes + 1, content);
    router->hub.control->routers[router->index].next_question = next_number(mesh);
}

static void send_question(struct peer *peer, unsigned index, struct question *question)
{
    struct kevy_bytes request = { question->bytes, question->request_len };

    if ((question->audience >> index & 1) == 0 ||
        mesh_push(&peer->questions_out, request, mesh_note(peer->restarts, question->resp3),
                  peer->next_to_send))
        return;
    question->audience &= ~(1U << index);
    question->has_failed = true;
    peer->has_missed = true;
}

static void send_questions(struct mesh *mesh, unsigned index)
{
    struct peer *peer = &mesh->peers[index];
    uint64_t old_cursor = peer->questions_out.cursor;

    peer->next_to_send = kevy_max(peer->next_to_send, mesh->oldest_open);
    while (peer->next_to_send < next_number(mesh) && shm_ring_has_room(&peer->questions_out)) {
        struct question *question = question_at(mesh, peer->next_to_send);

        send_question(peer, index, question);
        peer->next_to_send += size_of(question);
    }
    if (peer->questions_out.cursor == old_cursor)
        return;
    shm_ring_publish(&peer->questions_out);
    mesh_wake(peer);
}

/* Passes over the answers to settled questions, and returns whether the oldest open one's is next.
 */
static bool find_answer(struct router *router, struct peer *peer, struct shm_message *answer_out)
{
    while (mesh_peek(router, &peer->answers_in, answer_out)) {
        if (answer_out->position >= router->mesh->oldest_open)
            return answer_out->position == router->mesh->oldest_open;
        peer->answers_in.cursor = answer_out->end;
    }
    return false;
}

/* Returns whether all that can be expected for the oldest open question are in. */
static bool gather_parts(struct router *router, const struct question *question,
                         struct kevy_merge *merge)
{
    for (unsigned index = 0; index < router->hub.layout.router_count; index++) {
        struct peer *peer = &router->mesh->peers[index];
        struct shm_message answer;

        if (index == router->index)
            merge->parts[merge->part_count++] =
                (struct kevy_bytes){ question->bytes + question->request_len, question->part_len };
        else if ((question->audience >> index & 1) == 0)
            continue;
        else if (find_answer(router, peer, &answer))
            merge->parts[merge->part_count++] = (struct kevy_bytes){ answer.data, answer.len };
        else if (router->mesh->oldest_open >= peer->first_awaited)
            return false;
    }
    return true;
}

static void reply_merged(const struct question *question, struct kevy_merge *merge)
{
    struct connection *connection = question->connection;
    const struct kevy_buffer *out = merge->reply->out;
    struct kevy_bytes reply = KEVY_BYTES(MESH_NO_MEMORY);

    kevy_split_merge(question->command, merge);
    if (!out->failed && !question->has_failed)
        reply = kevy_buffer_bytes(out);
    queue_lend(&connection->queue, question->slot,
               &(struct shm_message){ .data = reply.data, .len = reply.len });
    queue_advance(connection, NULL);
}

static bool settle_oldest(struct router *router)
{
    struct mesh *mesh = router->mesh;
    const struct question *question = question_at(mesh, mesh->oldest_open);
    struct kevy_bytes parts[SHM_MAX_ROUTERS];
    struct kevy_merge merge = {
        .parts = parts,
        .reply = &(struct kevy_reply){ &mesh->reply, question->resp3 },
        .random_state = &router->random_state,
    };

    if (!gather_parts(router, question, &merge))
        return false;
    if (connection_settle(question->connection) != NULL)
        reply_merged(question, &merge);
    mesh_clear_reply(mesh);
    mesh->oldest_open += size_of(question);
    return true;
}

static void release_answers(struct router *router, struct peer *peer)
{
    struct shm_ring *answers = &peer->answers_in;
    struct shm_message next;

    find_answer(router, peer, &next);
    if (answers->cursor == answers->cursors->released)
        return;
    shm_ring_release(answers);
    /* Only a router with questions unread can be waiting for this room. */
    if (peer->questions_out.cursors->released != peer->questions_out.cursor)
        mesh_wake(peer);
}

static void drop_settled(struct mesh *mesh)
{
    size_t settled_bytes = mesh->oldest_open - mesh->first_number;

    if (settled_bytes == 0 || settled_bytes < mesh->backlog.len / 2)
        return;
    kevy_buffer_drop(&mesh->backlog, settled_bytes);
    mesh->first_number = mesh->oldest_open;
    if (mesh->backlog.len == 0 && mesh->backlog.capacity > 4 * CROWDED_BYTES)
        kevy_buffer_free(&mesh->backlog);
}

void mesh_advance_questions(struct router *router)
{
    struct mesh *mesh = router->mesh;

    for (uint32_t rest = mesh->others; rest != 0; rest &= rest - 1) {
        struct peer *peer = &mesh->peers[__builtin_ctz(rest)];

        if (mesh->oldest_open < next_number(mesh) && refresh_peer(mesh, peer))
            send_questions(mesh, __builtin_ctz(rest));
        shm_ring_look(&peer->answers_in);
    }
    while (mesh->oldest_open < next_number(mesh) && settle_oldest(router))
        router->has_worked = true;
    for (uint32_t rest = mesh->others; rest != 0; rest &= rest - 1)
        release_answers(router, &mesh->peers[__builtin_ctz(rest)]);
    drop_settled(mesh);
}

/* A router that has read all its questions may be silent because it sleeps. */
bool mesh_watch_peer(struct router *router, unsigned index, int64_t now_ms)
{
    struct peer *peer = &router->mesh->peers[index];
    bool is_open = router->mesh->oldest_open < next_number(router->mesh);
    uint64_t pulse = shm_pulse(peer->process);

    if (!refresh_peer(router->mesh, peer) || !is_open ||
        peer->questions_out.cursors->released == peer->questions_out.cursor) {
        peer->silent_since_ms = 0;
    } else if (pulse != peer->pulse || peer->silent_since_ms == 0) {
        peer->pulse = pulse;
        peer->silent_since_ms = now_ms;
    } else if (now_ms - peer->silent_since_ms >= ROUTER_PATIENCE_MS) {
        kevy_report(&router->reporter, KEVY_WARNING,
                    "router %u is not answering; going on without it", index);
        peer->is_lost = true;
        peer->has_missed = true;
        give_up_on(router->mesh, peer);
    }
    if (peer->has_missed && !peer->is_lost) {
        peer->has_missed = false;
        tracking_invalidate_all(router);
    }
    return is_open || peer->has_missed;
}
