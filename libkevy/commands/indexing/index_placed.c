/* A query or a count on a spread index comes from its router inside ".idx-placed", which vouches
 * that the connection's writes are in, and says which partitions have been asked. */
#include "commands/access/guards.h"
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "commands/merge.h"
#include "commands/registry.h"
#include "indexes/global/global.h"
#include "keyspace/keyspace.h"

enum { WRAPPER_ARGUMENTS = 2 };

static bool is_in_hold(const struct kevy_call *call)
{
    return call->db->keyspace->values.pool.journal != NULL;
}

enum kevy_status kevy_refuse_in_block(const struct kevy_index *index, struct kevy_error *error)
{
    return KEVY_REFUSAL(
        error, "the global index " KEVY_QUOTED " cannot be read inside a transaction or a script",
        KEVY_QUOTE(index->spec.name));
}

/* Outside a block, a bare query is from a router that had not yet heard of the index. */
enum kevy_status kevy_query_check_placed(const struct kevy_call *call,
                                         const struct kevy_index *index, struct kevy_error *error)
{
    if (!kevy_is_spread(index) || kevy_command_is_internal(call->command))
        return KEVY_OK;
    return is_in_hold(call) ? kevy_refuse_in_block(index, error)
                            : kevy_index_refuse(index, KEVY_INDEX_BUILDING, error);
}

/* The index may have been declared anew, or sampled again, since the router placed the query. */
static enum kevy_status check_cover(const struct kevy_call *query, struct kevy_index *index,
                                    struct kevy_cover cover, struct kevy_error *error)
{
    struct kevy_word_list words = { query->argv + 2, query->argc - 2 };
    bool is_covered = kevy_is_spread(index)
                          ? kevy_global_is_covered(index, words, cover)
                          : cover.first == 0 && cover.last == query->shard_count - 1;

    return is_covered ? KEVY_OK : kevy_index_refuse(index, KEVY_INDEX_BUILDING, error);
}

/* .IDX-PLACED cover IDX.QUERY|IDX.COUNT index ... */
static enum kevy_status cmd_placed(struct kevy_call *call)
{
    const struct kevy_registered *inner = kevy_registry_find(call->registry, call->argv[2]);
    struct kevy_call query = *call;
    struct kevy_error error = { "" };
    struct kevy_index *index;
    struct kevy_cover cover;

    query.argv += WRAPPER_ARGUMENTS;
    query.argc -= WRAPPER_ARGUMENTS;
    struct kevy_call as_sent = query;

    as_sent.command = inner->command;
    KEVY_TRY(kevy_struct_of(call->argv[1], &cover, sizeof cover));
    KEVY_TRY(
        kevy_call_end(call, kevy_named_index(&as_sent, query.argv[1], &index, &error), &error));
    KEVY_TRY(kevy_call_end(call, check_cover(&query, index, cover, &error), &error));
    uint64_t hits = index->hits;
    enum kevy_status status = inner->command->run(&query);

    if (!is_in_hold(call) && index->catalog->shard != cover.first)
        return status;
    if (kevy_is_spread(index) && index->hits > hits)
        kevy_global_count_hit(index);
    return status == KEVY_INVALID ? kevy_query_note_refusal(&query) : status;
}

static void merge_placed(struct kevy_merge *merge)
{
    if (merge->parts[0].data[0] == ':')
        kevy_merge_sum(merge);
    else
        kevy_merge_query(merge);
}

/* A router makes its own plan for it, so `needs_hold` is asked only inside a hold. */
const struct kevy_command kevy_index_placed_commands[] = {
    { .name = ".idx-placed",
      .run = cmd_placed,
      .merge = merge_placed,
      .needs_hold = kevy_always_needs_hold,
      .arity = -5,
      .wraps_at = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS },
    { 0 },
};
