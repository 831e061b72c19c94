/* Declaring and dropping indexes. Each shard comes to the same result, from the same catalog. */
#include "commands/access/guards.h"
#include "commands/blocking.h"
#include "commands/errand.h"
#include "commands/errands.h"
#include "commands/groups.h"
#include "commands/indexing/index_query.h"
#include "commands/indexing/index_vetting.h"
#include "commands/merge.h"
#include "indexes/build.h"
#include "indexes/declarations.h"
#include "indexes/global/global.h"

static enum kevy_status compare(struct kevy_call *call, const struct kevy_index *existing,
                                const struct kevy_index_spec *spec, struct kevy_error *error)
{
    const char *difference = kevy_index_spec_difference(&existing->spec, spec);

    if (difference == NULL)
        return kevy_reply_simple(call->reply, "UNCHANGED");
    return KEVY_REFUSAL(error, "the index " KEVY_QUOTED " exists with a different %s",
                        KEVY_QUOTE(spec->name), difference);
}

/* See kevy_index_spec_parse_stored() for the extra word. */
static enum kevy_status store(struct kevy_catalog *catalog, struct kevy_words words,
                              bool is_enforced)
{
    enum { HEAD = 4 }; /* name ON PREFIX p */
    struct kevy_bytes mark = KEVY_BYTES("ENFORCE");
    struct kevy_buffer list = { 0 };
    enum kevy_status status = KEVY_NO_MEMORY;

    kevy_buffer_put(&list, words.next, HEAD * sizeof mark);
    if (is_enforced)
        kevy_buffer_put(&list, &mark, sizeof mark);
    kevy_buffer_put(&list, words.next + HEAD, (kevy_words_left(&words) - HEAD) * sizeof mark);
    struct kevy_word_list stored = { KEVY_ITEMS(&list, struct kevy_bytes),
                                     KEVY_ITEM_COUNT(&list, struct kevy_bytes) };

    if (!list.failed)
        status = kevy_declaration_store(catalog, "index", stored);
    kevy_buffer_free(&list);
    return status;
}

static bool is_unvetted(const struct kevy_index *index, const struct kevy_index_spec *spec)
{
    return spec->is_enforced && !index->is_vetted &&
           kevy_index_spec_difference(&index->spec, spec) == NULL;
}

static enum kevy_status create(struct kevy_call *call, struct kevy_words words, bool may_exist)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    struct kevy_spec_room room;
    struct kevy_index_spec spec;

    KEVY_TRY(kevy_index_spec_parse(words, &room, &spec));
    KEVY_TRY(kevy_pass_check_prefix(call, spec.prefix, KEVY_MAY_READ_AND_WRITE, words.error));
    KEVY_TRY(kevy_guard_index(call, spec.name, words.error));
    KEVY_TRY(kevy_catalog_check(catalog, &spec, words.error));
    struct kevy_index *index = kevy_catalog_find(catalog, spec.name);

    if (index != NULL)
        return may_exist || is_unvetted(index, &spec)
                   ? compare(call, index, &spec, words.error)
                   : KEVY_REFUSAL(words.error, "index already exists");
    if (catalog->index_count == KEVY_MAX_INDEXES)
        return KEVY_REFUSAL(words.error, "the catalog is full: it holds %d indexes",
                            KEVY_MAX_INDEXES);
    kevy_declaration_note_undo(catalog, spec.name);
    KEVY_TRY(store(catalog, words, spec.is_enforced));
    KEVY_TRY(kevy_catalog_add(catalog, &spec, &index));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status create_here(struct kevy_call *call)
{
    bool may_exist = strcmp(call->command->name, "idx.ensure") == 0;
    struct kevy_error error;

    return kevy_call_end(call, create(call, kevy_call_words(call, &error), may_exist), &error);
}

/* The first shard leads. It decides for all, and keeps the reply back until the rows are vetted. */
static enum kevy_status create_and_vet(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    bool is_new = kevy_catalog_find(catalog, call->argv[1]) == NULL;
    struct kevy_errand same = { call->argv, .argc = call->argc };
    struct kevy_bytes answer;

    if (state->len > 0)
        return kevy_vet_slice(call, state);
    KEVY_TRY(create_here(call));
    if (kevy_catalog_find(catalog, call->argv[1])->is_vetted)
        return KEVY_OK;
    kevy_call_start_over(call);
    for (unsigned shard = 1; is_new && shard < call->shard_count; shard++)
        KEVY_TRY(kevy_ask_shard(call, shard, same, &answer));
    kevy_vet_begin(state, is_new);
    return kevy_vet_slice(call, state);
}

static bool declares_constraint(const struct kevy_bytes *argv, size_t argc)
{
    struct kevy_spec_room room;
    struct kevy_index_spec spec;
    struct kevy_error unheard;

    return kevy_index_spec_parse((struct kevy_words){ argv + 1, argv + argc, &unheard }, &room,
                                 &spec) == KEVY_OK &&
           spec.is_enforced;
}

static enum kevy_status cmd_create(struct kevy_call *call)
{
    if (call->errands->shard == 0 && declares_constraint(call->argv, call->argc))
        return kevy_run_in_slices(call, create_and_vet);
    return create_here(call);
}

static enum kevy_status cmd_drop(struct kevy_call *call)
{
    struct kevy_catalog *catalog = kevy_catalog_of(call->db);
    struct kevy_index *index = kevy_catalog_find(catalog, call->argv[1]);
    struct kevy_error error = { "" };

    if (index == NULL)
        return kevy_reply_int(call->reply, 0);
    KEVY_TRY(kevy_call_end(call, kevy_guard_index(call, call->argv[1], &error), &error));
    if (index->spec.table.len > 0) {
        KEVY_TRY(kevy_call_end(call, kevy_tables_drop_index(index, &error), &error));
    } else {
        kevy_declaration_note_undo(catalog, call->argv[1]);
        KEVY_TRY(kevy_declaration_erase(catalog, "index", call->argv[1]));
        kevy_catalog_remove(index);
    }
    return kevy_reply_int(call->reply, 1);
}

static enum kevy_status cmd_rebuild(struct kevy_call *call)
{
    struct kevy_index *index;
    struct kevy_error error;

    KEVY_TRY(kevy_call_end(call, kevy_named_index(call, call->argv[1], &index, &error), &error));
    if (index->spec.kind != KEVY_ANN && !index->spec.is_global)
        return KEVY_REFUSE(call,
                           "ERR IDX.REBUILD is for ann and global indexes, and " KEVY_QUOTED
                           " is a local one of KIND %s",
                           KEVY_QUOTE(index->spec.name), kevy_kind_name(index->spec.kind));
    kevy_index_clear(index);
    kevy_build_begin(index);
    KEVY_TRY(kevy_global_resample(index));
    return kevy_reply_ok(call->reply);
}

#define DECLARATION "index ON PREFIX prefix FIELD field TYPE type KIND kind [option ...]"

const struct kevy_command kevy_index_catalog_commands[] = {
    { .name = "idx.create",
      .run = cmd_create,
      .merge = kevy_merge_same,
      .needs_hold = declares_constraint,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES | KEVY_CMD_IN_SLICES | KEVY_CMD_DENYOOM,
      .syntax = DECLARATION,
      .summary = "Declares an index on the rows under a prefix." },
    { .name = "idx.ensure",
      .run = cmd_create,
      .merge = kevy_merge_same,
      .needs_hold = declares_constraint,
      .arity = -2,
      .flags = KEVY_CMD_DECLARES | KEVY_CMD_IN_SLICES,
      .syntax = DECLARATION,
      .summary = "Declares an index, unless the same one exists." },
    { .name = "idx.drop",
      .run = cmd_drop,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = "index",
      .summary = "Removes an index, and keeps its rows." },
    { .name = "idx.rebuild",
      .run = cmd_rebuild,
      .merge = kevy_merge_same,
      .arity = 2,
      .flags = KEVY_CMD_DECLARES,
      .syntax = "index",
      .summary = "Empties an ann or a global index, and builds it again." },
    { 0 },
};
