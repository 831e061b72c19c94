/* The mesh's rings, and answering the questions of other routers. */
#include <stdlib.h>

#include "kevy-router/clients/tracker.h"
#include "kevy-router/commands.h"
#include "kevy-router/mesh_parts.h"
#include "kevy-router/monitoring/monitor.h"
#include "kevy-router/watch.h"

static bool open_peer(struct router *router, unsigned other)
{
    const struct shm_hub *hub = &router->hub;
    struct peer *peer = &router->mesh->peers[other];
    unsigned self = router->index;

    router->mesh->others |= 1U << other;
    peer->process = &hub->control->routers[other].process;
    peer->bell = hub->layout.router_bells[other];
    return shm_hub_open_asker(hub, self, other, &peer->questions_out, &peer->answers_in) &&
           shm_hub_open_answerer(hub, other, self, &peer->questions_in, &peer->answers_out);
}

bool mesh_open(struct router *router)
{
    if (router->hub.layout.router_count == 1)
        return true;
    struct mesh *mesh = calloc(1, sizeof *mesh);

    if (mesh == NULL)
        return false;
    router->mesh = mesh;
    mesh->first_number = router->hub.control->routers[router->index].next_question;
    mesh->oldest_open = mesh->first_number;
    mesh->stand_in = (struct connection){ .router = router, .fd = -1 };
    for (unsigned other = 0; other < router->hub.layout.router_count; other++) {
        if (other != router->index && !open_peer(router, other))
            return false;
    }
    return true;
}

bool mesh_push(struct shm_ring *ring, struct kevy_bytes bytes, uint32_t note, uint64_t number)
{
    return shm_ring_push(ring, bytes.data, bytes.len, note, number);
}

bool mesh_peek(struct router *router, struct shm_ring *ring, struct shm_message *message_out)
{
    enum shm_status status = shm_ring_peek(ring, message_out);

    if (status != SHM_OK && status != SHM_AGAIN)
        router_fail(router, "cannot read another router's message");
    return status == SHM_OK;
}

void mesh_wake(const struct peer *peer)
{
    shm_bell_wake(peer->process, peer->bell, SHM_ASLEEP);
}

bool mesh_is_making_part(const struct router *router)
{
    return router->mesh != NULL && router->mesh->is_making_part;
}

void mesh_make_part(struct connection *connection, const struct kevy_command *command,
                    const struct kevy_bytes *argv, size_t argc, struct kevy_buffer *out)
{
    struct mesh *mesh = connection->router->mesh;

    mesh->is_making_part = true;
    run_handler(connection, command, argv, argc, (struct kevy_reply){ out, connection->resp3 });
    mesh->is_making_part = false;
}

void mesh_clear_reply(struct mesh *mesh)
{
    mesh->reply.failed = false;
    kevy_buffer_reuse(&mesh->reply);
}

static void run_question(struct router *router, struct kevy_bytes request)
{
    struct mesh *mesh = router->mesh;
    struct kevy_parsed *parsed = &mesh->parsed;
    struct kevy_parse_progress progress = { 0 };
    const struct kevy_registered *found = NULL;

    if (kevy_parse_request(&progress, request, false, parsed) == KEVY_PARSE_DONE &&
        parsed->argc > 0)
        found = kevy_registry_match(router->registry, parsed->argv, parsed->argc);
    if (found != NULL && found->of_host && kevy_command_takes(found->command, parsed->argc))
        mesh_make_part(&mesh->stand_in, found->command, parsed->argv, parsed->argc, &mesh->reply);
    else
        mesh->reply.failed = true;
    if (parsed->arguments.capacity > KEVY_MIB || parsed->arguments.failed)
        kevy_parsed_free(parsed);
}

static void hear(struct router *router, struct kevy_bytes message)
{
    if (message.data[0] == TIDING_INVALIDATION)
        tracker_hear(router, kevy_bytes_after(message, 1));
    else if (message.data[0] == TIDING_MONITORED)
        monitor_hear(router, kevy_bytes_after(message, 1));
    else
        run_question(router, message);
}

/* A question for an earlier life of this router has been given up, or is about to be. */
static void answer(struct router *router, struct peer *peer, const struct shm_message *question)
{
    struct mesh *mesh = router->mesh;
    uint32_t note = shm_ring_envelope(&peer->questions_in, peer->questions_in.cursor)->note;

    mesh->stand_in.resp3 = note & 1;
    if (note != mesh_note(router->process->restarts, mesh->stand_in.resp3))
        return;
    hear(router, (struct kevy_bytes){ question->data, question->len });
    if (mesh->reply.failed ||
        !mesh_push(&peer->answers_out, kevy_buffer_bytes(&mesh->reply), 0, question->position))
        mesh_push(&peer->answers_out, KEVY_BYTES(MESH_NO_MEMORY), 0, question->position);
    mesh_clear_reply(mesh);
}

static void answer_peer(struct router *router, struct peer *peer)
{
    struct shm_ring *questions = &peer->questions_in;
    struct shm_message question;

    if (!shm_ring_look(questions) || !shm_ring_has_room(&peer->answers_out))
        return;
    router_refresh_settings(router);
    while (shm_ring_has_room(&peer->answers_out) && mesh_peek(router, questions, &question)) {
        answer(router, peer, &question);
        questions->cursor = question.end;
        shm_beat(router->process);
    }
    shm_ring_publish(&peer->answers_out);
    shm_ring_release(questions);
    mesh_wake(peer);
    router->has_worked = true;
    watch_start(router);
}

void mesh_exchange(struct router *router)
{
    if (router->mesh == NULL)
        return;
    mesh_advance_questions(router);
    for (uint32_t rest = router->mesh->others; rest != 0; rest &= rest - 1)
        answer_peer(router, &router->mesh->peers[__builtin_ctz(rest)]);
}

bool mesh_watch(struct router *router, int64_t now_ms)
{
    bool has_more = false;

    if (router->mesh == NULL)
        return false;
    for (uint32_t rest = router->mesh->others; rest != 0; rest &= rest - 1) {
        struct peer *peer = &router->mesh->peers[__builtin_ctz(rest)];

        has_more |= mesh_watch_peer(router, __builtin_ctz(rest), now_ms);
        has_more |= shm_ring_tidy(&peer->questions_out);
        has_more |= shm_ring_tidy(&peer->answers_out);
    }
    return has_more;
}
