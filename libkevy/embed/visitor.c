#include "embed/visitor.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/limits.h"
#include "commands/call.h"
#include "embed/task.h"
#include "protocol/request.h"

#define READ_BYTES (16 * KEVY_KIB)
#define SENT_AT_BYTES (64 * KEVY_KIB)

/* The memory is the application's, and nothing that only reads needs more. */

struct talk {
    struct kevy_visitor *visitor;
    struct kevy_session *session;
    struct kevy_buffer input;
    struct kevy_buffer output;
    struct kevy_parse_progress progress;
    struct kevy_parsed parsed;
};

static bool has_left(const struct kevy *db)
{
    struct pollfd socket = { ((const struct kevy_visitor *)db)->fd, .events = POLLRDHUP };

    return poll(&socket, 1, 0) > 0;
}

static bool send_output(struct talk *talk)
{
    struct kevy_bytes rest = kevy_buffer_bytes(&talk->output);
    bool is_sound = !talk->output.failed;

    while (is_sound && rest.len > 0) {
        ssize_t sent = send(talk->visitor->fd, rest.data, rest.len, MSG_NOSIGNAL);

        is_sound = sent >= 0 || errno == EINTR;
        rest = kevy_bytes_after(rest, sent > 0 ? (size_t)sent : 0);
    }
    kevy_scratch(&talk->output);
    talk->visitor->is_leaving |= !is_sound;
    return is_sound;
}

static enum kevy_status run_own(struct talk *talk, const struct kevy_task *task)
{
    struct kevy_call call = {
        .command = task->request.command->command,
        .argv = task->request.argv,
        .argc = task->request.argc,
        .reply = &(struct kevy_reply){ task->out, task->request.resp3 },
        .registry = talk->visitor->registry,
        .host = talk->visitor,
    };

    return kevy_call_run(&call);
}

static enum kevy_status run(struct talk *talk, struct kevy_buffer *out)
{
    struct kevy_visitor *visitor = talk->visitor;
    struct kevy_task task = {
        .db = &visitor->handle,
        .session = talk->session,
        .request = { .argv = talk->parsed.argv,
                     .argc = talk->parsed.argc,
                     .db = visitor->handle.number,
                     .resp3 = visitor->resp3 },
        .out = out,
    };

    task.request.command =
        kevy_registry_resolve(visitor->registry, task.request.argv, task.request.argc,
                              &(struct kevy_reply){ out, visitor->resp3 });
    if (task.request.command == NULL)
        return KEVY_OK;
    task.flags = task.request.command->command->flags;
    if ((task.flags & KEVY_CMD_BLOCKING) != 0)
        send_output(talk);
    return task.request.command->of_host ? run_own(talk, &task) : kevy_task_run(&task);
}

static void answer(struct talk *talk)
{
    struct kevy_buffer *out = kevy_scratch(kevy_session_spare_reply(talk->session));
    enum kevy_status status = run(talk, out);

    if (status == KEVY_OK && !out->failed)
        kevy_buffer_append(&talk->output, kevy_buffer_bytes(out));
    else
        kevy_reply_error(&(struct kevy_reply){ .out = &talk->output }, "ERR %s",
                         status == KEVY_NO_MEMORY || out->failed ? kevy_status_text(KEVY_NO_MEMORY)
                                                                 : talk->session->message);
    kevy_scratch(out);
    if (talk->output.len >= SENT_AT_BYTES)
        send_output(talk);
}

static void refuse_input(struct talk *talk, const char *words)
{
    kevy_reply_error(&(struct kevy_reply){ .out = &talk->output }, "ERR Protocol error: %s", words);
    talk->visitor->is_leaving = true;
}

static void answer_all(struct talk *talk)
{
    struct kevy_bytes rest = kevy_buffer_bytes(&talk->input);
    enum kevy_parse outcome = KEVY_PARSE_DONE;

    while (outcome == KEVY_PARSE_DONE && rest.len > 0 && !talk->visitor->is_leaving) {
        outcome = kevy_parse_request(&talk->progress, rest, false, &talk->parsed);
        if (outcome != KEVY_PARSE_DONE)
            break;
        rest = kevy_bytes_after(rest, talk->parsed.request_bytes);
        if (talk->parsed.argc > 0 && kevy_looks_like_http(talk->parsed.argv[0]))
            talk->visitor->is_leaving = true;
        else if (talk->parsed.argc > 0)
            answer(talk);
    }
    if (outcome == KEVY_PARSE_ERROR)
        refuse_input(talk, talk->parsed.error.message);
    else if (rest.len > KEVY_MAX_VISITOR_REQUEST_BYTES)
        refuse_input(talk, "the request is too big");
    kevy_buffer_drop(&talk->input, talk->input.len - rest.len);
}

static bool receive(struct talk *talk)
{
    if (talk->input.len == 0)
        kevy_scratch(&talk->input);
    char *room = kevy_buffer_reserve(&talk->input, READ_BYTES);
    ssize_t got = room != NULL ? recv(talk->visitor->fd, room, READ_BYTES, 0) : 0;

    talk->input.len += got > 0 ? (size_t)got : 0;
    return got > 0 || (got < 0 && errno == EINTR);
}

void *kevy_visitor_serve(void *argument)
{
    struct kevy_visitor *visitor = argument;
    struct talk talk = { .visitor = visitor };

    visitor->handle.has_left = has_left;
    visitor->is_leaving = kevy_enter(&visitor->handle, &talk.session) != KEVY_OK;
    while (!visitor->is_leaving && receive(&talk)) {
        answer_all(&talk);
        send_output(&talk);
    }
    kevy_buffer_free(&talk.input);
    kevy_buffer_free(&talk.output);
    kevy_parsed_free(&talk.parsed);
    visitor->is_gone = true;
    pthread_mutex_lock(&visitor->worker.lock);
    close(visitor->fd);
    visitor->fd = -1;
    pthread_mutex_unlock(&visitor->worker.lock);
    return NULL;
}
