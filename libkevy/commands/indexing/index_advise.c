/* IDX.ADVISE, and the declarations that come of AUTODECLARE. */
#include "commands/access/guards.h"
#include "commands/access/needs.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "commands/merge.h"
#include "indexes/tables/shape.h"
#include "keyspace/keyspace.h"

/* Who may not read a table has no say in its indexes. */
static bool has_say(const struct kevy_call *call, struct kevy_word_list query)
{
    struct kevy_shape shape;

    return call->pass == NULL || (kevy_shape_of(kevy_catalog_of(call->db), query, &shape) &&
                                  kevy_may_see_rows(call, shape.table->schema.prefix));
}

enum kevy_status kevy_query_note_refusal(struct kevy_call *call)
{
    struct kevy_word_list query = { call->argv + 1, call->argc - 1 };
    struct kevy_error error = { "" };

    if (call->db->keyspace->tier.is_rehearsing || !has_say(call, query))
        return KEVY_INVALID;
    KEVY_TRY(
        kevy_call_end(call, kevy_advice_note(kevy_catalog_of(call->db), query, &error), &error));
    return KEVY_INVALID;
}

static enum kevy_status cmd_advise(struct kevy_call *call)
{
    kevy_advice_put_part(kevy_catalog_of(call->db), call->reply->out);
    return KEVY_OK;
}

static void merge_advice(struct kevy_merge *merge)
{
    kevy_advice_merge(merge->parts, merge->part_count, merge->reply);
}

/* .TABLE-ADOPT index table clause..., from a proposal */
static enum kevy_status cmd_adopt(struct kevy_call *call)
{
    struct kevy_error error;
    enum kevy_status status =
        kevy_tables_adopt(kevy_catalog_of(call->db), kevy_call_words(call, &error));

    KEVY_TRY(kevy_call_end(call, status, &error));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_index_advise_commands[] = {
    { .name = ".table-adopt",
      .run = cmd_adopt,
      .merge = kevy_merge_same,
      .arity = -6,
      .flags = KEVY_CMD_DECLARES | KEVY_CMD_DENYOOM },
    { .name = "idx.advise",
      .run = cmd_advise,
      .merge = merge_advice,
      .arity = 1,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS,
      .permits = kevy_needs_all_keys,
      .summary = "Says which paths refused queries have wanted, and which indexes are unused." },
    { 0 },
};
