#include "commands/indexing/index_query.h"

#include <stdlib.h>

#include "base/hash.h"
#include "commands/access/guards.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/indexing/index_match.h"
#include "commands/indexing/index_vectors.h"
#include "indexes/groups.h"
#include "indexes/page.h"
#include "keyspace/keyspace.h"

enum { ORDERED = 1 << KEVY_RANGE | 1 << KEVY_UNIQUE, BOUNDED = ORDERED | 1 << KEVY_KEY };

static const struct kevy_query_form forms[] = {
    { "COMPOSE", .make_part = kevy_query_compose },
    { "RANGE", BOUNDED, kevy_query_extent, kevy_query_lead_extent, kevy_query_has_far_offset },
    { "EQ", BOUNDED, kevy_query_extent, kevy_query_lead_extent, kevy_query_has_far_offset },
    { "WHERE", ORDERED, kevy_query_extent, kevy_query_lead_extent, kevy_query_has_far_offset },
    { "PREFIX", 1 << KEVY_KEY, kevy_query_extent, kevy_query_lead_extent,
      kevy_query_has_far_offset },
    { "GROUP", 1 << KEVY_AGG, .make_part = kevy_query_group },
    { "GROUPS", 1 << KEVY_AGG, .make_part = kevy_query_groups },
    { "MATCH", 1 << KEVY_TEXT, kevy_query_match, .lead = kevy_query_lead_match },
    { "KNN", 1 << KEVY_ANN, .make_part = kevy_query_knn },
    { "HYBRID", 0, kevy_query_hybrid, .lead = kevy_query_lead_hybrid },
};

static const struct kevy_query_form *form_of(const struct kevy_bytes *argv)
{
    const struct kevy_query_form *found = NULL;

    for (const struct kevy_query_form *form = forms; form < forms + KEVY_COUNT_OF(forms); form++) {
        if (form->kinds == 0 && kevy_bytes_is(argv[1], form->word))
            return form;
        if (form->kinds != 0 && found == NULL && kevy_bytes_is(argv[2], form->word))
            found = form;
    }
    return found;
}

static bool is_led(const struct kevy_query_form *form, const struct kevy_bytes *argv, size_t argc)
{
    return form != NULL && form->lead != NULL &&
           (form->needs_lead == NULL || form->needs_lead(argv, argc));
}

static bool needs_hold(const struct kevy_bytes *argv, size_t argc)
{
    return is_led(form_of(argv), argv, argc);
}

enum kevy_status kevy_named_index(struct kevy_call *call, struct kevy_bytes name,
                                  struct kevy_index **index_out, struct kevy_error *error)
{
    *index_out = kevy_catalog_find(kevy_catalog_of(call->db), name);
    if (*index_out == NULL)
        return KEVY_REFUSAL(error, "no such index " KEVY_QUOTED, KEVY_QUOTE(name));
    return kevy_guard_index(call, name, error);
}

enum kevy_status kevy_query_index(struct kevy_call *call, struct kevy_bytes name,
                                  struct kevy_index **index_out, struct kevy_error *error)
{
    KEVY_TRY(kevy_named_index(call, name, index_out, error));
    KEVY_TRY(kevy_catalog_settle(*index_out, error));
    if (call->db->keyspace->tier.is_rehearsing)
        return KEVY_OK;
    (*index_out)->hits++;
    (*index_out)->last_hit_s = call->now_ms / 1000;
    return KEVY_OK;
}

static enum kevy_status check_form(struct kevy_query *query, const struct kevy_query_form *form)
{
    struct kevy_error *error = query->words.error;

    query->words.next++;
    if (form == NULL) {
        kevy_words_unexpected(&query->words);
        return KEVY_INVALID;
    }
    if ((form->kinds >> query->index->spec.kind & 1) == 0)
        return KEVY_REFUSAL(error, "%s does not suit " KEVY_QUOTED ", which is of KIND %s",
                            form->word, KEVY_QUOTE(query->argv[1]),
                            kevy_kind_name(query->index->spec.kind));
    return KEVY_OK;
}

enum kevy_status kevy_query_check_form(struct kevy_query *query)
{
    return check_form(query, form_of(query->argv));
}

enum kevy_status kevy_query_check_arguments(struct kevy_query *query)
{
    query->is_only_checked = true;
    return form_of(query->argv)->make_part(query);
}

static enum kevy_status open_index(struct kevy_query *query, const struct kevy_query_form *form)
{
    KEVY_TRY(kevy_query_index(query->call, query->argv[1], &query->index, query->words.error));
    return check_form(query, form);
}

/* A leader's hit is counted when it makes its own part. */
static enum kevy_status answer(struct kevy_query *query, bool may_lead)
{
    const struct kevy_query_form *form = form_of(query->argv);

    if (form == NULL || form->kinds != 0)
        KEVY_TRY(open_index(query, form));
    if (!may_lead || !is_led(form, query->argv, query->argc))
        return form->make_part(query);
    if (query->index != NULL)
        query->index->hits--;
    return form->lead(query);
}

static enum kevy_status run(struct kevy_call *call, size_t skipped, struct kevy_bytes briefing)
{
    struct kevy_error error;
    struct kevy_query query = { call, call->argv + skipped, call->argc - skipped, briefing,
                                .words = kevy_call_words(call, &error) };

    query.words.next += skipped;
    return kevy_call_end(call, answer(&query, skipped == 0), &error);
}

static enum kevy_status cmd_query(struct kevy_call *call)
{
    enum kevy_status status = run(call, 0, KEVY_BYTES(""));

    if (status != KEVY_INVALID || kevy_command_is_internal(call->command))
        return status;
    /* Only its leader sees a query that is led. */
    if (kevy_query_is_witness(call) || needs_hold(call->argv, call->argc))
        return kevy_query_note_refusal(call);
    return status;
}

/* .IDX-PART briefing IDX.QUERY ... */
static enum kevy_status cmd_part(struct kevy_call *call)
{
    return run(call, 2, call->argv[1]);
}

enum kevy_status kevy_query_ask(struct kevy_query *query, struct kevy_bytes briefing,
                                struct kevy_bytes *parts_out)
{
    struct kevy_bytes *argv = calloc(2 + query->argc, sizeof *argv);

    if (argv == NULL)
        return KEVY_NO_MEMORY;
    argv[0] = KEVY_BYTES(".idx-part");
    argv[1] = briefing;
    memcpy(argv + 2, query->argv, query->argc * sizeof *argv);
    struct kevy_errand errand = { argv, 2 + query->argc, .resp3 = query->call->reply->resp3 };
    enum kevy_status status = kevy_ask_each(query->call, errand, parts_out);

    free(argv);
    return status;
}

enum kevy_status kevy_query_gather(struct kevy_query *query, struct kevy_bytes briefing)
{
    struct kevy_call *call = query->call;
    struct kevy_bytes parts[KEVY_MAX_SHARDS];

    KEVY_TRY(kevy_query_ask(query, briefing, parts));
    kevy_merge_query(&(struct kevy_merge){ .parts = parts,
                                           .part_count = call->shard_count,
                                           .reply = call->reply,
                                           .random_state = call->random_state });
    return KEVY_OK;
}

void kevy_merge_query(struct kevy_merge *merge)
{
    if (merge->parts[0].data[0] == KEVY_GROUPS_TAG)
        kevy_groups_merge(merge->parts, merge->part_count, merge->reply);
    else
        kevy_page_merge(merge->parts, merge->part_count, kevy_random(merge->random_state),
                        merge->reply);
}

const struct kevy_command kevy_index_query_commands[] = {
    { .name = ".idx-part", .run = cmd_part, .arity = -5 },
    { .name = "idx.query",
      .run = cmd_query,
      .merge = kevy_merge_query,
      .needs_hold = needs_hold,
      .arity = -3,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_ALL_SHARDS | KEVY_CMD_PLACED,
      .syntax = "index shape [clause ...]",
      .summary = "Reads a page of rows, groups or matches from an index." },
    { 0 },
};
