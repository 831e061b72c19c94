#include "kevy-router/blocked.h"

#include <event2/event.h>
#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/codec.h"
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "commands/find_keys.h"
#include "kevy-router/access.h"
#include "kevy-router/clients/pause.h"
#include "kevy-router/clients/seats.h"
#include "kevy-router/forward.h"
#include "kevy-router/marks.h"

enum { WRAPPER_ARGUMENTS = 3, SHORTEST_TIMER_US = 1000, LONGEST_TIMER_S = 86400 };

/* A connection keeps this from its first blocking command on. */
struct blocked {
    TAILQ_ENTRY(blocked) link;
    struct connection *connection;
    enum { IDLE, TRYING, ASLEEP } state;
    const struct kevy_registered *command;
    struct kevy_buffer words; /* a blob for each argument */
    struct kevy_buffer argv;  /* those of ".wait", pointing into `words` */
    struct kevy_try try;
    struct kevy_buffer progress; /* of a command in slices */
    struct kevy_instalments instalments;
    uint64_t shards;
    bool is_called;
    bool has_timeout;      /* of its own, and has had to wait */
    bool has_only_yielded; /* no try has found its keys empty, so it must not time out yet */
    int64_t deadline_us;   /* INT64_MAX for none */
    struct event *timer;
    const char *release_error; /* in place of the null of a timeout */
};

static const struct kevy_bytes *own_argv(const struct blocked *blocked)
{
    return KEVY_ITEMS(&blocked->argv, struct kevy_bytes) + WRAPPER_ARGUMENTS;
}

static size_t own_argc(const struct blocked *blocked)
{
    return KEVY_ITEM_COUNT(&blocked->argv, struct kevy_bytes) - WRAPPER_ARGUMENTS;
}

static bool list_arguments(struct blocked *blocked)
{
    struct kevy_bytes wrapper[] = { KEVY_BYTES(".wait"), KEVY_BYTES_OF_STRUCT(blocked->try),
                                    kevy_buffer_bytes(&blocked->progress) };
    struct kevy_reader words = kevy_reader_of(kevy_buffer_bytes(&blocked->words));

    blocked->argv.len = 0;
    kevy_buffer_put(&blocked->argv, wrapper, sizeof wrapper);
    while (kevy_reader_has_more(&words)) {
        struct kevy_bytes word = kevy_read_blob(&words);

        kevy_buffer_put(&blocked->argv, &word, sizeof word);
    }
    return !blocked->words.failed && !blocked->progress.failed && !blocked->argv.failed;
}

static bool reads_feed(const struct blocked *blocked)
{
    return (blocked->command->command->flags & KEVY_CMD_FEED) != 0;
}

static void remove_marks(const struct blocked *blocked)
{
    const struct kevy_bytes *argv = own_argv(blocked);
    struct kevy_found_keys found =
        kevy_find_keys(blocked->command->command, argv, own_argc(blocked));

    if (reads_feed(blocked))
        marks_remove_range(blocked->connection->router, blocked->try.id, blocked->try.id);
    for (size_t i = 0; i < found.runs[0].count; i++)
        marks_remove(blocked->connection->router, blocked->connection->db,
                     argv[found.runs[0].first + i * found.runs[0].step], blocked->try.id);
}

/* A try that is served takes its own marks away. */
static void end(struct blocked *blocked, bool was_served)
{
    struct connection *connection = blocked->connection;
    struct router *router = connection->router;

    if (!was_served)
        remove_marks(blocked);
    TAILQ_REMOVE(&router->blocked, blocked, link);
    router->figures->blocked_clients -= blocked->try.since != 0;
    router->figures->timed_clients -= blocked->has_timeout;
    blocked->state = IDLE;
    if (blocked->deadline_us != INT64_MAX)
        evtimer_del(blocked->timer);
    kevy_buffer_reuse(&blocked->words);
    kevy_buffer_reuse(&blocked->argv);
    kevy_buffer_free(&blocked->progress);
    kevy_buffer_free(&blocked->instalments.elements);
    blocked->instalments.count = 0;
    connection_resume(connection);
}

static void wake(struct blocked *blocked)
{
    struct connection *connection = blocked->connection;

    connection->router->has_worked = true;
    if (blocked->state == ASLEEP && connection->wait == WAIT_BLOCKED) {
        connection->needed_shards = blocked->shards;
        connection_park(connection, WAIT_RETRY);
    }
}

static bool is_late(const struct blocked *blocked)
{
    return blocked->deadline_us != INT64_MAX && kevy_steady_us() >= blocked->deadline_us;
}

static bool must_time_out(const struct blocked *blocked)
{
    return is_late(blocked) && !blocked->has_only_yielded;
}

static void arm_timer(struct blocked *blocked)
{
    int64_t now_us = kevy_steady_us();
    int64_t left_us = blocked->deadline_us > now_us ? blocked->deadline_us - now_us : 0;
    struct timeval left = { (time_t)kevy_min(left_us / 1000000, LONGEST_TIMER_S),
                            (suseconds_t)kevy_max(left_us % 1000000, SHORTEST_TIMER_US) };

    evtimer_add(blocked->timer, &left);
}

static void time_out(struct blocked *blocked)
{
    struct kevy_reply reply = queue_begin_local(blocked->connection);

    if (blocked->release_error != NULL)
        kevy_reply_error(&reply, "%s", blocked->release_error);
    else
        kevy_reply_null_array(&reply);
    queue_end_local(blocked->connection);
    blocked->connection->router->tally->commands[blocked->command->id].failed +=
        blocked->release_error != NULL;
    end(blocked, false);
}

/* The event loop's clock is coarse, so it may be early. A try that is under way is waited for. */
static void on_timer(int fd, short events, void *argument)
{
    struct blocked *blocked = argument;

    (void)fd;
    (void)events;
    blocked->connection->router->has_worked = true;
    if (must_time_out(blocked) && blocked->state == ASLEEP) {
        time_out(blocked);
        return;
    }
    if (is_late(blocked))
        wake(blocked);
    arm_timer(blocked);
}

static void note_first_failure(struct blocked *blocked, struct kevy_blocked facts)
{
    blocked->try.since = facts.since;
    blocked->connection->router->figures->blocked_clients++;
    if (facts.timeout_ms == 0)
        return;
    blocked->has_timeout = true;
    blocked->connection->router->figures->timed_clients++;
    blocked->deadline_us =
        kevy_steady_us() + (int64_t)kevy_min((uint64_t)facts.timeout_ms, INT64_MAX / 2000) * 1000;
    arm_timer(blocked);
}

static void rest(struct blocked *blocked)
{
    blocked->state = ASLEEP;
    if (blocked->connection->wait == WAIT_TRY)
        connection_park(blocked->connection, WAIT_BLOCKED);
}

static void fall_asleep(struct blocked *blocked, struct kevy_reader reply)
{
    struct kevy_blocked facts;

    kevy_read_struct(&reply, &facts, sizeof facts);
    if (blocked->try.since == 0)
        note_first_failure(blocked, facts);
    if (kevy_reader_has_more(&reply)) {
        blocked->words.len = 0;
        kevy_buffer_append(&blocked->words, kevy_reader_rest(&reply));
        if (!list_arguments(blocked))
            router_fail(blocked->connection->router, "out of memory");
    }
    blocked->has_only_yielded &= facts.has_yielded != 0;
    rest(blocked);
    if (blocked->is_called)
        wake(blocked);
}

static void note_progress(struct blocked *blocked, struct kevy_reader reply)
{
    blocked->progress.len = 0;
    kevy_buffer_append(&blocked->progress, kevy_read_blob(&reply));
    kevy_instalments_add(&blocked->instalments, kevy_reader_rest(&reply));
    if (!list_arguments(blocked))
        router_fail(blocked->connection->router, "out of memory");
    rest(blocked);
    wake(blocked);
}

/* The last try's reply is at the end of the output. */
static void answer(struct blocked *blocked, size_t reply_len, bool was_served)
{
    struct kevy_buffer *output = &blocked->connection->output;

    kevy_instalments_join(&blocked->instalments, output, output->len - reply_len);
    end(blocked, was_served);
}

static bool intercept(struct connection *connection, struct kevy_bytes reply)
{
    char kind = reply.len > 0 ? reply.data[0] : '-';

    if (kind == KEVY_BLOCKED_REPLY)
        fall_asleep(connection->blocked, kevy_reader_of(kevy_bytes_after(reply, 1)));
    else if (kind == KEVY_UNFINISHED_REPLY)
        note_progress(connection->blocked, kevy_reader_of(kevy_bytes_after(reply, 1)));
    else
        answer(connection->blocked, reply.len, kind != '-');
    return connection->blocked->state != IDLE;
}

static enum forwarded send_try(struct blocked *blocked, enum wait *wait_out)
{
    struct router *router = blocked->connection->router;
    struct planned planned = {
        .command = kevy_registry_find_any(router->registry, KEVY_BYTES(".wait")),
        .argv = KEVY_ITEMS(&blocked->argv, struct kevy_bytes),
        .argc = KEVY_ITEM_COUNT(&blocked->argv, struct kevy_bytes),
        .flags = blocked->command->command->flags,
        .intercept = intercept,
    };

    /* A plan in one part allocates nothing, so it cannot fail. */
    kevy_split_plan(&router->split, blocked->command->command, own_argv(blocked), own_argc(blocked),
                    router->shard_count);
    blocked->shards = router->split.shards;
    blocked->try.is_last = is_late(blocked);
    forward_plan_whole(router, &planned, router->split.parts[0].shard, blocked->shards);
    enum forwarded outcome = forward_planned(blocked->connection, &planned, wait_out);

    if (outcome == FORWARD_SENT) {
        blocked->state = TRYING;
        blocked->is_called = false;
        connection_park(blocked->connection, WAIT_TRY);
    }
    return outcome;
}

static struct blocked *blocked_of(struct connection *connection)
{
    struct blocked *blocked = connection->blocked;

    if (blocked == NULL)
        blocked = connection->blocked = calloc(1, sizeof *blocked);
    if (blocked != NULL && blocked->timer == NULL)
        blocked->timer = evtimer_new(connection->router->events, on_timer, blocked);
    return blocked != NULL && blocked->timer != NULL ? blocked : NULL;
}

static struct blocked *prepare(struct connection *connection, const struct kevy_registered *command)
{
    const struct kevy_parsed *parsed = &connection->router->parsed;
    struct blocked *blocked = blocked_of(connection);

    if (blocked == NULL)
        return NULL;
    blocked->connection = connection;
    blocked->command = command;
    blocked->try = (struct kevy_try){ .id = marks_new_id(connection) };
    blocked->deadline_us = INT64_MAX;
    blocked->has_timeout = false;
    blocked->has_only_yielded = true;
    blocked->release_error = NULL;
    blocked->words.len = 0;
    for (size_t i = 0; i < parsed->argc; i++)
        kevy_put_blob(&blocked->words, parsed->argv[i]);
    return list_arguments(blocked) ? blocked : NULL;
}

bool blocked_may_wait(const struct router *router, const struct kevy_registered *command)
{
    return !kevy_find_keys(command->command, router->parsed.argv, router->parsed.argc).never_blocks;
}

enum wait blocked_begin(struct connection *connection, const struct kevy_registered *command)
{
    struct blocked *blocked = prepare(connection, command);
    enum wait wait = WAIT_NONE;

    if (blocked == NULL)
        connection_cut_off(connection, "out of memory");
    else if (send_try(blocked, &wait) == FORWARD_SENT)
        TAILQ_INSERT_TAIL(&connection->router->blocked, blocked, link);
    return wait;
}

/* The event loop may not have seen it yet. */
static bool has_hung_up(const struct connection *connection)
{
    return poll(&(struct pollfd){ .fd = connection->fd, .events = POLLRDHUP }, 1, 0) > 0;
}

/* A command in slices runs to its end as any other does, and may be half done by now. */
static bool outlasts_client(const struct blocked *blocked)
{
    return reads_feed(blocked) || (blocked->command->command->flags & KEVY_CMD_IN_SLICES) != 0;
}

bool blocked_outlast_input(struct connection *connection)
{
    struct blocked *blocked = connection->blocked;

    if (connection->wait != WAIT_BLOCKED || !reads_feed(blocked))
        return false;
    blocked->deadline_us = kevy_steady_us();
    arm_timer(blocked);
    return true;
}

/* Its user may have lost the right while it waited. */
static bool end_if_denied(struct blocked *blocked)
{
    struct connection *connection = blocked->connection;
    struct kevy_error error;

    access_refresh(connection->router);
    if (connection->is_finishing || !connection->is_restricted ||
        access_check(connection, blocked->command, own_argv(blocked), own_argc(blocked), &error))
        return connection->is_finishing;
    queue_local_error(connection, error.message);
    end(blocked, false);
    return true;
}

bool blocked_is_waiting(const struct connection *connection)
{
    const struct blocked *blocked = connection->blocked;

    return blocked != NULL && blocked->state != IDLE && blocked->try.since != 0;
}

void blocked_release(struct connection *connection, const char *error)
{
    struct blocked *blocked = connection->blocked;

    blocked->release_error = error;
    blocked->has_only_yielded = false;
    blocked->deadline_us = kevy_steady_us();
    if (blocked->state == ASLEEP)
        time_out(blocked);
    else
        arm_timer(blocked);
}

bool blocked_is_paused(const struct connection *connection)
{
    return pause_stops(connection->router, connection->blocked->command->command->flags);
}

void blocked_retry(struct connection *connection)
{
    struct blocked *blocked = connection->blocked;
    enum wait wait;

    if (end_if_denied(blocked))
        return;
    if (!outlasts_client(blocked) && has_hung_up(connection))
        connection_finish(connection);
    else if (must_time_out(blocked))
        time_out(blocked);
    else if (send_try(blocked, &wait) == FORWARD_REFUSED)
        end(blocked, false);
    else if (wait != WAIT_NONE)
        connection_park(connection, WAIT_RETRY);
}

/* Until it has had to wait, it may be one that has only closed its side after the last request. */
void blocked_close_if_gone(struct connection *connection)
{
    if (connection->fd >= 0 && connection->blocked->try.since != 0 && has_hung_up(connection))
        connection_close(connection);
}

static void call(struct blocked *blocked)
{
    blocked->is_called = true;
    wake(blocked);
}

void blocked_call(struct router *router, struct kevy_bytes ids)
{
    for (uint64_t id; ids.len >= sizeof id; ids = kevy_bytes_after(ids, sizeof id)) {
        memcpy(&id, ids.data, sizeof id);
        const struct connection *connection = seat_on_socket(router, marks_socket_of(id));
        struct blocked *blocked = connection != NULL ? connection->blocked : NULL;

        if (blocked != NULL && blocked->state != IDLE && blocked->try.id == id)
            call(blocked);
    }
}

void blocked_call_all_on(struct router *router, unsigned shard)
{
    struct blocked *blocked;

    TAILQ_FOREACH(blocked, &router->blocked, link) {
        if ((blocked->shards & shard_bit(shard)) != 0)
            call(blocked);
    }
}

void blocked_abandon(struct connection *connection)
{
    if (connection->blocked != NULL && connection->blocked->state == ASLEEP)
        end(connection->blocked, false);
}

void blocked_free(struct connection *connection)
{
    struct blocked *blocked = connection->blocked;

    if (blocked == NULL)
        return;
    if (blocked->state != IDLE)
        end(blocked, false);
    if (blocked->timer != NULL)
        event_free(blocked->timer);
    kevy_buffer_free(&blocked->words);
    kevy_buffer_free(&blocked->argv);
    free(blocked);
}
