/* Commands that block or go in slices (commands/blocking.h). Between two tries the thread holds no
 * lock. */
#include "base/clock.h"
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "embed/shard.h"
#include "embed/task.h"

enum { WRAPPER_ARGUMENTS = 3, SHORTEST_SLEEP_US = 1000, LONGEST_SLEEP_US = 100000 };

struct tries {
    struct kevy_task *task;
    unsigned leader;
    uint64_t shards;
    struct kevy_try try;
    struct kevy_buffer argv;        /* those of ".wait" */
    struct kevy_buffer later_words; /* a blob for each argument, once they have changed */
    struct kevy_buffer progress;
    struct kevy_instalments instalments;
    bool has_only_yielded; /* no try has found its keys empty, so it must not time out yet */
    int64_t deadline_us;
};

/* Runs an internal command where the caller's would run. */
static enum kevy_status run_for(const struct kevy_task *outer, struct kevy_task inner,
                                struct kevy_split_part whole, uint64_t shards)
{
    inner.db = outer->db;
    inner.session = outer->session;
    inner.request = outer->request;
    inner.request.command = kevy_registry_find_any(outer->db->database->registry, whole.argv[0]);
    inner.request.argv = whole.argv;
    inner.request.argc = whole.argc;
    kevy_split_whole(&outer->session->plan, whole, shards);
    return kevy_task_run_in_turn(&inner);
}

static void list_arguments(struct tries *tries)
{
    const struct kevy_request *request = &tries->task->request;
    struct kevy_bytes wrapper[WRAPPER_ARGUMENTS] = { KEVY_BYTES(".wait"),
                                                     KEVY_BYTES_OF_STRUCT(tries->try),
                                                     kevy_buffer_bytes(&tries->progress) };
    struct kevy_reader later = kevy_reader_of(kevy_buffer_bytes(&tries->later_words));

    tries->argv.len = 0;
    kevy_buffer_put(&tries->argv, wrapper, sizeof wrapper);
    for (size_t i = 0; i < request->argc; i++) {
        struct kevy_bytes word =
            kevy_reader_has_more(&later) ? kevy_read_blob(&later) : request->argv[i];

        kevy_buffer_put(&tries->argv, &word, sizeof word);
    }
}

static void expect_call(struct kevy_session *session, uint64_t id)
{
    pthread_mutex_lock(&session->database->keeper.lock);
    session->waiter_id = id;
    session->is_called = false;
    pthread_mutex_unlock(&session->database->keeper.lock);
}

static enum kevy_status try_once(struct tries *tries)
{
    struct kevy_task *task = tries->task;

    list_arguments(tries);
    if (tries->argv.failed || tries->later_words.failed || tries->progress.failed)
        return kevy_session_no_memory(task->session);
    tries->try.is_last = kevy_steady_us() >= tries->deadline_us;
    expect_call(task->session, tries->try.id);
    struct kevy_split_part whole = { tries->leader, KEVY_ITEMS(&tries->argv, struct kevy_bytes),
                                     WRAPPER_ARGUMENTS + task->request.argc };
    struct kevy_task wait = { .flags = task->flags & ~KEVY_CMD_FOLLOWS_TIES,
                              .out = kevy_scratch(task->out) };

    return run_for(task, wait, whole, tries->shards);
}

static void note_progress(struct tries *tries, struct kevy_reader reply)
{
    tries->progress.len = 0;
    kevy_buffer_append(&tries->progress, kevy_read_blob(&reply));
    kevy_instalments_add(&tries->instalments, kevy_reader_rest(&reply));
    kevy_shards_give_way(tries->task->db->database, tries->shards);
}

static void note_blocked(struct tries *tries, struct kevy_reader reply)
{
    struct kevy_blocked facts;

    kevy_read_struct(&reply, &facts, sizeof facts);
    if (tries->try.since == 0) {
        tries->try.since = facts.since;
        if (facts.timeout_ms != 0)
            tries->deadline_us =
                kevy_steady_us() + (int64_t)kevy_min(facts.timeout_ms, INT64_MAX / 2000) * 1000;
    }
    if (kevy_reader_has_more(&reply)) {
        tries->later_words.len = 0;
        kevy_buffer_append(&tries->later_words, kevy_reader_rest(&reply));
    }
    tries->has_only_yielded &= facts.has_yielded != 0;
}

/* Returns whether it has been called. */
static bool sleep_until(struct kevy_session *session, int64_t wake_us)
{
    pthread_mutex_t *lock = &session->database->keeper.lock;
    struct timespec wake = { wake_us / 1000000, wake_us % 1000000 * 1000 };

    pthread_mutex_lock(lock);
    if (!session->is_called)
        pthread_cond_clockwait(&session->was_called, lock, CLOCK_MONOTONIC, &wake);
    bool is_called = session->is_called;

    pthread_mutex_unlock(lock);
    return is_called;
}

/* Returns whether another try is due. */
static bool await_call(const struct tries *tries)
{
    const struct kevy *db = tries->task->db;

    for (;;) {
        int64_t now_us = kevy_steady_us();
        uint64_t wake_us = kevy_max(tries->deadline_us, now_us + SHORTEST_SLEEP_US);

        if (db->has_left != NULL)
            wake_us = kevy_min(wake_us, now_us + LONGEST_SLEEP_US);
        if (sleep_until(tries->task->session, (int64_t)wake_us))
            return true;
        if (db->has_left != NULL && db->has_left(db))
            return false;
        if (kevy_steady_us() >= tries->deadline_us)
            return tries->has_only_yielded;
    }
}

/* KEVY_NOT_FOUND at the timeout. */
static enum kevy_status keep_trying(struct tries *tries)
{
    struct kevy_buffer *out = tries->task->out;

    for (;;) {
        KEVY_TRY(try_once(tries));
        if (out->failed)
            return KEVY_OK;
        struct kevy_reader reply = kevy_reader_of(kevy_buffer_bytes(out));
        char kind = (char)kevy_read_byte(&reply);

        if (kind == KEVY_UNFINISHED_REPLY) {
            note_progress(tries, reply);
        } else if (kind == KEVY_BLOCKED_REPLY) {
            note_blocked(tries, reply);
            if (!await_call(tries))
                return KEVY_NOT_FOUND;
        } else {
            kevy_instalments_join(&tries->instalments, out, 0);
            return KEVY_OK;
        }
    }
}

/* A shard that fails meanwhile loses the marks anyway. */
static void remove_marks(const struct tries *tries)
{
    uint64_t ids[] = { tries->try.id, tries->try.id };
    struct kevy_bytes argv[] = { KEVY_BYTES(".unmark-all"), KEVY_BYTES_OF_STRUCT(ids) };
    const struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, tries->task->db->database, tries->shards) {
        char memory[64];
        struct kevy_buffer unheard = kevy_buffer_over(memory, sizeof memory);

        run_for(tries->task, (struct kevy_task){ .out = &unheard },
                (struct kevy_split_part){ shard->index, argv, KEVY_COUNT_OF(argv) }, 0);
        kevy_buffer_free(&unheard);
    }
}

KEVY_RARE enum kevy_status kevy_task_run_in_tries(struct kevy_task *task)
{
    struct tries tries = {
        .task = task,
        .leader = task->session->plan.parts[0].shard,
        .shards = task->session->plan.shards,
        .try.id = ++task->db->database->last_waiter_id,
        .has_only_yielded = true,
        .deadline_us = INT64_MAX,
    };
    enum kevy_status status = keep_trying(&tries);
    bool was_served = status == KEVY_OK && !task->out->failed && task->out->data[0] != '-';

    if (!was_served && (task->flags & KEVY_CMD_BLOCKING) != 0)
        remove_marks(&tries);
    kevy_buffer_free(&tries.argv);
    kevy_buffer_free(&tries.later_words);
    kevy_buffer_free(&tries.progress);
    kevy_buffer_free(&tries.instalments.elements);
    if (status != KEVY_NOT_FOUND)
        return status;
    return kevy_reply_null_array(
        &(struct kevy_reply){ kevy_scratch(task->out), task->request.resp3 });
}
