/* TABLE.VERIFY: the spot check, and then the audit of each index. Its state is a struct place,
 * followed by the audit's own. */
#include "commands/arguments.h"
#include "commands/blocking.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/indexing/index_inspection.h"
#include "commands/indexing/index_query.h"
#include "commands/indexing/index_verify.h"
#include "indexes/tables/spotcheck.h"

struct place {
    uint64_t table_epoch;
    uint64_t is_spotchecked;
    struct kevy_spotcheck spotcheck;
};

/* .TABLE-SPOTCHECK table spotcheck. A part could start as an error does, so it goes in a bulk. */
static enum kevy_status cmd_spotcheck(struct kevy_call *call)
{
    struct kevy_declared_table *table;
    struct kevy_spotcheck check;
    struct kevy_buffer part = { 0 };

    KEVY_TRY(kevy_named_table(call, &table));
    KEVY_TRY(kevy_struct_of(call->argv[2], &check, sizeof check));
    enum kevy_status status =
        kevy_spotcheck_step(kevy_catalog_of(call->db), &table->schema, &check, &part);

    kevy_reply_bulk_and_free(call->reply, &part);
    return status;
}

/* KEVY_NOT_FOUND if it needs another slice. */
static enum kevy_status spotcheck(struct kevy_call *call, struct place *place)
{
    struct kevy_bytes answers[KEVY_MAX_SHARDS];
    struct kevy_bytes parts[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_ask_each(
        call,
        KEVY_ERRAND(".table-spotcheck", call->argv[1], KEVY_BYTES_OF_STRUCT(place->spotcheck)),
        answers));
    for (unsigned shard = 0; shard < call->shard_count; shard++)
        kevy_answer_string(&answers[shard], &parts[shard]);
    place->is_spotchecked = kevy_spotcheck_merge(&place->spotcheck, parts, call->shard_count);
    return place->is_spotchecked ? KEVY_OK : KEVY_NOT_FOUND;
}

static void reply_index(struct kevy_reply *reply, const struct kevy_index *index,
                        const struct kevy_figures *totals)
{
    struct kevy_pairs pairs = kevy_pairs_begin(reply);

    kevy_pairs_bytes(&pairs, "index", index->spec.name);
    kevy_pairs_number(&pairs, "entries", totals->entries);
    kevy_pairs_number(&pairs, "bytes", totals->bytes);
    kevy_pairs_number(&pairs, "coerce_failures", totals->found.unparsable);
    kevy_pairs_number(&pairs, "duplicates", totals->duplicates);
    kevy_pairs_number(&pairs, "drift", totals->found.drift);
    kevy_pairs_number(&pairs, "checked", totals->found.checked);
    kevy_pairs_number(&pairs, "excluded", 0);
    kevy_pairs_number(&pairs, "absent", totals->found.absent);
    kevy_pairs_number(&pairs, "rows", totals->found.rows);
    kevy_pairs_number(&pairs, "missing", totals->found.missing);
    kevy_pairs_end(&pairs);
}

static enum kevy_status reply_spotcheck(struct kevy_reply *reply,
                                        const struct kevy_spotcheck *check)
{
    struct kevy_pairs pairs = kevy_pairs_begin(reply);

    kevy_pairs_number(&pairs, "spotcheck_rows", check->rows);
    kevy_pairs_number(&pairs, "spotcheck_type_mismatches", check->mismatches);
    return kevy_pairs_end(&pairs);
}

static enum kevy_status work(struct kevy_call *call, const struct kevy_declared_table *table,
                             struct place *place, struct kevy_buffer *audit)
{
    struct kevy_index *indexes[KEVY_MAX_TABLE_PATHS];
    struct kevy_figures totals[KEVY_MAX_TABLE_PATHS];

    if (!place->is_spotchecked)
        KEVY_TRY(spotcheck(call, place));
    kevy_tables_sort_indexes(table, indexes);
    KEVY_TRY(kevy_verify_slice(call, audit, indexes, table->index_count, totals));
    kevy_reply_array(call->reply, table->index_count + 1);
    for (size_t i = 0; i < table->index_count; i++)
        reply_index(call->reply, indexes[i], &totals[i]);
    return reply_spotcheck(call->reply, &place->spotcheck);
}

static enum kevy_status verify_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_reader saved = kevy_reader_of(kevy_buffer_bytes(state));
    struct kevy_buffer audit = { 0 };
    struct kevy_declared_table *table;
    struct place place;

    KEVY_TRY(kevy_named_table(call, &table));
    kevy_read_struct(&saved, &place, sizeof place);
    if (state->len > 0 && place.table_epoch != table->epoch)
        return kevy_verify_refuse_change(call, table->schema.name);
    place.table_epoch = table->epoch;
    kevy_buffer_append(&audit, kevy_reader_rest(&saved));
    enum kevy_status status = audit.failed ? KEVY_NO_MEMORY : work(call, table, &place, &audit);

    state->len = 0;
    kevy_buffer_put(state, &place, sizeof place);
    kevy_buffer_absorb(state, &audit);
    return status;
}

static enum kevy_status cmd_verify(struct kevy_call *call)
{
    return kevy_run_in_slices(call, verify_slice);
}

const struct kevy_command kevy_table_verify_commands[] = {
    { .name = ".table-spotcheck", .run = cmd_spotcheck, .arity = 3 },
    { .name = "table.verify",
      .run = cmd_verify,
      .needs_hold = kevy_always_needs_hold,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_IN_SLICES,
      .syntax = "table",
      .summary = "Compares each index of a table with its rows, and checks a few rows' types." },
    { 0 },
};
