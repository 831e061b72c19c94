#include "embed/atomic.h"

#include "embed/task.h"

enum kevy_status kevy_block_note(struct kevy_atomic_block *block, enum kevy_status status)
{
    if (!kevy_status_is_failure(status))
        return status;
    block->failure = status;
    return kevy_turn_word(&block->turn, status);
}

enum kevy_status kevy_block_check(struct kevy_atomic_block *block)
{
    return kevy_block_note(block, block->failure);
}

/* Until its rules are known, a series is planned for all shards, and so the block has them all. */
static bool is_within_own_shard(const struct kevy_task *task, const struct kevy_atomic_block *block)
{
    const struct kevy_split *plan = &task->session->plan;

    if ((task->flags & KEVY_CMD_FOLLOWS_TIES) != 0 && plan->shards == block->turn.shards)
        return plan->parts[0].shard == block->own_shard;
    return plan->shards == kevy_shard_bit(block->own_shard);
}

static const char *objection_to(const struct kevy_task *task, const struct kevy_atomic_block *block)
{
    if ((task->flags & KEVY_CMD_NO_MULTI) != 0)
        return "cannot run inside an atomic block";
    if (block->is_of_all_shards)
        return NULL;
    if ((task->flags & KEVY_CMD_ALL_SHARDS) != 0)
        return "is a question for every shard; use kevy_atomic_all_shards()";
    if (!is_within_own_shard(task, block))
        return "needs a key of another shard; give the keys one {hashtag}, or use "
               "kevy_atomic_all_shards()";
    return NULL;
}

KEVY_RARE enum kevy_status kevy_task_run_in_block(struct kevy_task *task)
{
    struct kevy_atomic_block *block = task->session->block;
    const char *objection = objection_to(task, block);

    KEVY_TRY(kevy_block_check(block));
    if (objection == NULL && kevy_task_widen(task) && !block->is_of_all_shards)
        objection = "writes to a row of a unique index with ENFORCE; use kevy_atomic_all_shards()";
    if (objection != NULL)
        return KEVY_TASK_REFUSE(task, "ERR '%s' %s", task->request.command->command->name,
                                objection);
    if (!kevy_turn_admits(&block->turn, task->flags, task->session->plan.shards, task->out))
        return KEVY_OK;
    return kevy_block_note(block,
                           kevy_task_execute(task, task->db->database->engines, &block->turn));
}

/* One that has only read is undone too, which spares the logs its empty frames. */
static enum kevy_status end(struct kevy_atomic_block *block, enum kevy_status verdict)
{
    struct kevy_turn *turn = &block->turn;
    enum kevy_status status = block->failure;

    if (verdict != KEVY_OK)
        turn->admitted_flags = 0;
    if (status == KEVY_OK)
        status = kevy_holds_end(turn->session->database->engines, turn,
                                (turn->admitted_flags & KEVY_CMD_WRITE) != 0);
    KEVY_TRY(kevy_turn_end(turn, status));
    return kevy_session_pass_on(turn->session, verdict, "the block has undone its work");
}

static enum kevy_status run(struct kevy *db, struct kevy_atomic_block *block,
                            kevy_block_callback *work, void *context)
{
    struct kevy_session *session = block->turn.session;

    if (work == NULL)
        return kevy_session_say(session, KEVY_INVALID, "the block is NULL");
    block->turn.flags = KEVY_CMD_WRITE;
    KEVY_TRY(kevy_turn_begin(&block->turn));
    kevy_holds_begin(db->database->engines, &block->turn);
    session->block = block;
    session->status = KEVY_OK;
    enum kevy_status verdict = work(db, context);

    session->block = NULL;
    enum kevy_status status = end(block, verdict);

    kevy_adopt_proposal(db, session);
    return status;
}

enum kevy_status kevy_atomic(struct kevy *db, struct kevy_bytes key, kevy_block_callback *block,
                             void *context)
{
    struct kevy_session *session;

    KEVY_TRY(kevy_enter_alone(db, __func__, &session));
    KEVY_TRY(kevy_session_check_word(session, key));
    uint64_t all = kevy_every_shard(db->database);
    unsigned shard = kevy_shard_of_key(key, db->database->directory.shard_count);
    uint64_t shards = db->database->ties.settled_shards == all ? kevy_shard_bit(shard) : all;

    return run(db, &(struct kevy_atomic_block){ { session, .shards = shards }, .own_shard = shard },
               block, context);
}

enum kevy_status kevy_atomic_all_shards(struct kevy *db, kevy_block_callback *block, void *context)
{
    struct kevy_session *session;

    KEVY_TRY(kevy_enter_alone(db, __func__, &session));
    struct kevy_atomic_block whole = { { session, .shards = kevy_every_shard(db->database) },
                                       .is_of_all_shards = true };

    return run(db, &whole, block, context);
}
