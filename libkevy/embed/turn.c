#include "embed/turn.h"

#include "base/clock.h"
#include "base/step.h"
#include "commands/script.h"
#include "embed/durable.h"
#include "embed/keeper.h"
#include "embed/limit.h"
#include "embed/shard.h"

#define FLUSHED_AT_BYTES (64 * KEVY_KIB)
#define PACED_AT_BYTES (64 * KEVY_KIB)

/* A page of the feed shows writes, so it waits for the log as they do. */
enum { NEEDS_LOG = KEVY_CMD_WRITE | KEVY_CMD_FEED };

static void unlock(const struct kevy_turn *turn)
{
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards)
        kevy_shard_unlock(shard);
    if (turn->spanned != 0)
        pthread_mutex_unlock(&turn->session->database->spanning_lock);
}

KEVY_RARE static enum kevy_status revive_all(const struct kevy_turn *turn)
{
    struct kevy_session *session = turn->session;
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, session->database, turn->shards) {
        enum kevy_status status = kevy_shard_revive(shard, &session->error);

        if (status != KEVY_OK) {
            unlock(turn);
            return kevy_session_say(session, status, session->error.message);
        }
    }
    return KEVY_OK;
}

/* Whoever sees a later position must know that this write is not durable yet. */
static void take_position(struct kevy_turn *turn)
{
    struct kevy_database *database = turn->session->database;
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, database, turn->spanned)
        shard->last_spanning = UINT64_MAX;
    turn->position = (turn->flags & (NEEDS_LOG | KEVY_CMD_BLOCKING)) != 0
                         ? ++database->last_position
                         : database->last_position;
    KEVY_EACH_SHARD(shard, database, turn->spanned)
        shard->last_spanning = turn->position;
}

static void take_time(struct kevy_turn *turn)
{
    struct kevy_shard *shard;

    turn->time_ms = kevy_unix_ms();
    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards)
        turn->time_ms = kevy_shard_clock_ms(shard, turn->time_ms);
}

enum kevy_status kevy_turn_begin(struct kevy_turn *turn)
{
    struct kevy_database *database = turn->session->database;
    bool is_several = (turn->shards & (turn->shards - 1)) != 0;
    bool is_any_stopped = false;
    struct kevy_shard *shard;

    turn->spanned = is_several && (turn->flags & KEVY_CMD_WRITE) != 0 ? turn->shards : 0;
    if (turn->spanned != 0)
        pthread_mutex_lock(&database->spanning_lock);
    KEVY_EACH_SHARD(shard, database, turn->shards) {
        kevy_shard_lock(shard);
        is_any_stopped |= kevy_engine_of(shard) == NULL;
    }
    if (is_any_stopped)
        KEVY_TRY(revive_all(turn));
    take_position(turn);
    take_time(turn);
    return KEVY_OK;
}

KEVY_RARE static bool lacks_memory(struct kevy_database *database, uint64_t shards)
{
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, database, shards) {
        shard->memory = kevy_engine_memory(kevy_engine_of(shard));
        if (kevy_limit_refuses(shard))
            return true;
    }
    return false;
}

KEVY_RARE static bool refuse_for_disk(struct kevy_database *database, struct kevy_buffer *out)
{
    kevy_reply_error(&(struct kevy_reply){ .out = out }, "MISCONF %.900s; the command did not run",
                     kevy_log_failure_of(database).message);
    return false;
}

bool kevy_turn_admits(struct kevy_turn *turn, unsigned flags, uint64_t shards,
                      struct kevy_buffer *out)
{
    struct kevy_database *database = turn->session->database;

    if ((flags & KEVY_CMD_DENYOOM) != 0 && database->settings.maxmemory_bytes > 0 &&
        lacks_memory(database, shards)) {
        kevy_reply_error(&(struct kevy_reply){ .out = out }, KEVY_MEMORY_REFUSAL);
        return false;
    }
    if ((flags & KEVY_CMD_WRITE) != 0 && database->failing_logs != 0)
        return refuse_for_disk(database, out);
    turn->admitted_flags |= flags;
    return true;
}

KEVY_RARE enum kevy_status kevy_turn_word(const struct kevy_turn *turn, enum kevy_status status)
{
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards) {
        const char *words = kevy_engine_failure(kevy_engine_of(shard), KEVY_OK);

        if (words[0] != '\0')
            return kevy_session_fail(turn->session, status, "%s", words);
    }
    return kevy_session_say(turn->session, status, kevy_status_text(status));
}

KEVY_RARE static enum kevy_status abandon(const struct kevy_turn *turn, enum kevy_status status)
{
    struct kevy_shard *shard;

    kevy_turn_word(turn, status);
    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards)
        kevy_shard_abandon(shard);
    unlock(turn);
    return status;
}

static enum kevy_status seal_all(const struct kevy_turn *turn)
{
    struct kevy_shard *shard;

    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards) {
        if (shard->stage.bytes.failed)
            return KEVY_NO_MEMORY;
    }
    KEVY_EACH_SHARD(shard, turn->session->database, turn->shards) {
        kevy_shard_seal(shard);
        kevy_step("embedded.sealed");
    }
    return KEVY_OK;
}

/* What is left to do once the locks are gone. */
struct sequel {
    uint64_t needy_shards;
    bool is_unsaved;
};

static void write_if_due(const struct kevy_turn *turn, struct kevy_shard *shard,
                         struct sequel *sequel)
{
    bool cannot_wait = (turn->admitted_flags & KEVY_CMD_FEED) != 0 ||
                       (shard->sealed_bytes > 0 && !kevy_stage_is_in_file(&shard->stage));
    bool is_full = shard->sealed_bytes >= FLUSHED_AT_BYTES;

    if (cannot_wait || is_full)
        kevy_shard_flush(shard);
    sequel->is_unsaved |= cannot_wait && shard->sealed_bytes > 0;
    sequel->needy_shards |= (uint64_t)is_full << shard->index;
}

KEVY_RARE static bool has_grown(struct kevy_shard *shard)
{
    shard->memory = kevy_engine_memory(kevy_engine_of(shard));
    shard->paced_bytes = kevy_min(shard->paced_bytes, shard->memory.held_bytes);
    return shard->memory.held_bytes >= shard->paced_bytes + PACED_AT_BYTES;
}

static void publish(const struct kevy_turn *turn, struct kevy_shard *shard, struct sequel *sequel)
{
    struct kevy_buffer *proposal = kevy_engine_proposal(kevy_engine_of(shard));

    write_if_due(turn, shard, sequel);
    kevy_shard_call_waiters(shard);
    if (proposal->data != NULL || proposal->failed) {
        kevy_buffer_free(&turn->session->proposal);
        turn->session->proposal = *proposal;
        *proposal = (struct kevy_buffer){ 0 };
    }
    if (kevy_has_limit(shard->database) && has_grown(shard))
        sequel->needy_shards |= kevy_shard_bit(shard->index);
    if (!shard->has_called_keeper)
        kevy_keeper_call(shard->database, KEVY_FLUSH_DELAY_MS);
    shard->has_called_keeper = true;
}

enum kevy_status kevy_turn_end(struct kevy_turn *turn, enum kevy_status status)
{
    struct kevy_database *database = turn->session->database;
    struct sequel sequel = { 0 };
    struct kevy_shard *shard;

    if (status == KEVY_OK)
        status = seal_all(turn);
    if (status != KEVY_OK)
        return abandon(turn, status);
    KEVY_EACH_SHARD(shard, database, turn->shards)
        publish(turn, shard, &sequel);
    unlock(turn);
    KEVY_EACH_SHARD(shard, database, sequel.needy_shards)
        kevy_shard_help(shard);
    if ((turn->admitted_flags & NEEDS_LOG) == 0)
        return KEVY_OK;
    if (sequel.is_unsaved)
        return kevy_fail_unsaved(turn->session);
    if (database->settings.aof && database->settings.appendfsync == KEVY_SYNC_ALWAYS)
        return kevy_await_sync(turn->session, turn->shards, turn->position);
    return KEVY_OK;
}
