/* Commands that add and remove edges. They are joint, so both ends change at once. */
#include "base/sharding.h"
#include "commands/access/needs.h"
#include "commands/blocking.h"
#include "commands/edges/edges.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "indexes/refusal.h"
#include "indexes/rows.h"

enum { EDGES_PER_SLICE = 128 };

/* A vertex is a row, which need not exist. */
static enum kevy_status open_vertex(struct kevy_edges *edges)
{
    struct kevy_key row;

    if (kevy_is_edges_key(edges->call->argv[1]))
        return KEVY_REFUSE(edges->call, "ERR the name of a vertex cannot end with '@edges'");
    KEVY_TRY(kevy_outline_first(edges->call, &row));
    if (kevy_key_exists(&row) && !kevy_key_is_row(&row))
        return KEVY_WRONG_TYPE;
    return kevy_edges_open(edges, edges->call->argv[1]);
}

/* .EDGE-CHECK vertex */
static enum kevy_status check(struct kevy_edges *edges)
{
    KEVY_TRY(open_vertex(edges));
    return kevy_reply_ok(edges->call->reply);
}

/* Copies the member into `scratch`, which stays empty if there is none. */
static enum kevy_status copy_member(struct kevy_edges *edges, struct kevy_bytes identity)
{
    struct kevy_bytes member;
    enum kevy_status status = kevy_edges_find(edges, identity, &member);

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? KEVY_OK : status;
    kevy_buffer_append(&edges->scratch, member);
    return edges->scratch.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status remove_copied(struct kevy_edges *edges)
{
    struct kevy_bytes member = kevy_buffer_bytes(&edges->scratch);

    return member.len > 0 ? kevy_zset_delete(&edges->key, &member, 1, &(size_t){ 0 }) : KEVY_OK;
}

/* .EDGE-PUT vertex member. The old member goes last, so that the key never does. */
static enum kevy_status put(struct kevy_edges *edges)
{
    struct kevy_bytes member = edges->call->argv[2];
    struct kevy_zset_tally tally;

    KEVY_TRY(open_vertex(edges));
    KEVY_TRY(copy_member(edges, kevy_edge_of(member).identity));
    kevy_scored_put(&edges->draft, (struct kevy_scored){ member, 0 });
    if (edges->draft.failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_zset_add(&edges->key, kevy_buffer_bytes(&edges->draft), 0, &tally));
    if (tally.added > 0)
        KEVY_TRY(remove_copied(edges));
    return kevy_reply_int(edges->call->reply, edges->scratch.len == 0);
}

/* .EDGE-CUT vertex identity. It refuses nothing. */
static enum kevy_status cut(struct kevy_edges *edges)
{
    enum kevy_status status = kevy_edges_open(edges, edges->call->argv[1]);

    if (status == KEVY_WRONG_TYPE)
        return kevy_reply_int(edges->call->reply, 0);
    KEVY_TRY(status);
    KEVY_TRY(copy_member(edges, edges->call->argv[2]));
    KEVY_TRY(remove_copied(edges));
    return kevy_reply_int(edges->call->reply, edges->scratch.len > 0);
}

/* Sets `draft` to the call's edge as its source has it, and `scratch` as its destination does.
 * Returns the number of arguments taken. */
static size_t draft_identities(struct kevy_edges *edges)
{
    struct kevy_bytes names[KEVY_EDGE_NAMES];
    size_t taken = kevy_edge_names_of(edges->call, names);

    kevy_edge_put_start(&edges->draft, KEVY_OUTWARD, names, KEVY_EDGE_NAMES);
    names[KEVY_EDGE_END] = edges->call->argv[1];
    kevy_edge_put_start(&edges->scratch, KEVY_INWARD, names, KEVY_EDGE_NAMES);
    return taken;
}

static enum kevy_status check_field_names(struct kevy_call *call, size_t first)
{
    size_t count = (call->argc - first) / 2;

    if (count > KEVY_MAX_EDGE_FIELDS)
        return KEVY_REFUSE(call, "ERR an edge may have at most %d fields", KEVY_MAX_EDGE_FIELDS);
    for (size_t later = first; later < call->argc; later += 2) {
        for (size_t earlier = first; earlier < later; earlier += 2) {
            if (kevy_bytes_equal(call->argv[earlier], call->argv[later]))
                return KEVY_REFUSE(call, "ERR the field " KEVY_QUOTED " is given twice",
                                   KEVY_QUOTE(call->argv[later]));
        }
    }
    return KEVY_OK;
}

static enum kevy_status draft_fields(struct kevy_edges *edges, size_t keyword_at)
{
    struct kevy_call *call = edges->call;
    size_t first = keyword_at + 1;

    if (!kevy_bytes_is(call->argv[keyword_at], "FIELDS"))
        return KEVY_SYNTAX;
    if (first == call->argc || (call->argc - first) % 2 != 0)
        return KEVY_REFUSE(call, "ERR FIELDS comes last, and takes names, each with a value");
    KEVY_TRY(check_field_names(call, first));
    for (size_t i = first; i < call->argc; i++) {
        kevy_put_blob(&edges->draft, call->argv[i]);
        kevy_put_blob(&edges->scratch, call->argv[i]);
    }
    return KEVY_OK;
}

static enum kevy_status add(struct kevy_edges *edges)
{
    struct kevy_call *call = edges->call;
    size_t taken = draft_identities(edges);
    struct kevy_bytes answer;

    if (taken < call->argc)
        KEVY_TRY(draft_fields(edges, taken));
    if (edges->draft.failed || edges->scratch.failed)
        return KEVY_NO_MEMORY;
    struct kevy_bytes outward = kevy_buffer_bytes(&edges->draft);
    struct kevy_bytes inward = kevy_buffer_bytes(&edges->scratch);

    KEVY_TRY(kevy_ask(call, KEVY_ERRAND(".edge-check", call->argv[3]), &answer));
    KEVY_TRY(kevy_ask(call, KEVY_ERRAND(".edge-put", call->argv[1], outward), &answer));
    KEVY_TRY(kevy_tell(call, KEVY_ERRAND(".edge-put", call->argv[3], inward)));
    return kevy_reply_int(call->reply, kevy_answer_number(&answer));
}

static enum kevy_status del(struct kevy_edges *edges)
{
    struct kevy_call *call = edges->call;
    struct kevy_bytes answer;

    if (draft_identities(edges) < call->argc)
        return KEVY_SYNTAX;
    if (edges->draft.failed || edges->scratch.failed)
        return KEVY_NO_MEMORY;
    struct kevy_bytes outward = kevy_buffer_bytes(&edges->draft);
    struct kevy_bytes inward = kevy_buffer_bytes(&edges->scratch);

    KEVY_TRY(kevy_tell(call, KEVY_ERRAND(".edge-cut", call->argv[3], inward)));
    KEVY_TRY(kevy_ask(call, KEVY_ERRAND(".edge-cut", call->argv[1], outward), &answer));
    return kevy_reply_int(call->reply, kevy_answer_number(&answer));
}

/* A loop is two members of one set, and counts by the one that comes first. */
static enum kevy_status cut_other_end(struct kevy_edges *edges, struct kevy_bytes member,
                                      uint64_t *removed)
{
    struct kevy_bytes vertex = edges->call->argv[1];
    struct kevy_edge edge = kevy_edge_of(member);
    bool is_outward = edge.direction == KEVY_OUTWARD;
    struct kevy_bytes names[] = { kevy_edge_name(&edge, KEVY_EDGE_LABEL, &edges->scratch), vertex };

    edges->draft.len = 0;
    kevy_edge_put_start(&edges->draft, is_outward ? KEVY_INWARD : KEVY_OUTWARD, names,
                        KEVY_COUNT_OF(names));
    kevy_buffer_append(&edges->draft, edge.keys[KEVY_EDGE_ID]);
    struct kevy_bytes other = kevy_edge_name(&edge, KEVY_EDGE_END, &edges->scratch);

    if (edges->draft.failed || edges->scratch.failed)
        return KEVY_NO_MEMORY;
    *removed += !is_outward || !kevy_bytes_equal(other, vertex);
    return kevy_tell(edges->call,
                     KEVY_ERRAND(".edge-cut", other, kevy_buffer_bytes(&edges->draft)));
}

/* Removes some edges, whole. KEVY_NOT_FOUND if there may be more. */
static enum kevy_status cut_some(struct kevy_edges *edges, struct kevy_buffer *room,
                                 uint64_t *removed)
{
    struct kevy_bytes answer;
    struct kevy_bytes member;
    char digits[KEVY_INTEGER_TEXT_MAX];

    KEVY_TRY(kevy_edges_name(edges, edges->call->argv[1]));
    struct kevy_errand pop = KEVY_ERRAND("zpopmin", kevy_buffer_bytes(&edges->name),
                                         kevy_integer_text(digits, EDGES_PER_SLICE));

    KEVY_TRY(kevy_ask_into(edges->call, kevy_errand_as("edge.del", pop), room, &answer));
    int64_t count = kevy_answer_number(&answer) / 2;

    for (int64_t i = 0; i < count; i++) {
        kevy_answer_string(&answer, &member);
        kevy_answer_element(&answer);
        KEVY_TRY(cut_other_end(edges, member, removed));
    }
    return count == EDGES_PER_SLICE ? KEVY_NOT_FOUND : KEVY_OK;
}

/* The state is the count so far. The row goes with the last of its edges. */
static enum kevy_status delete_slice(struct kevy_call *call, struct kevy_buffer *state)
{
    struct kevy_reader so_far = kevy_reader_of(kevy_buffer_bytes(state));
    uint64_t removed = kevy_read_varint(&so_far);
    bool takes_row = call->argc == 2;
    struct kevy_buffer room = { 0 };
    struct kevy_edges edges;

    if (takes_row)
        KEVY_TRY(
            kevy_ask(call, KEVY_ERRAND(".edge-check", call->argv[1]), &(struct kevy_bytes){ 0 }));
    kevy_edges_begin(call, &edges);
    enum kevy_status status = kevy_edges_end(&edges, cut_some(&edges, &room, &removed));

    kevy_buffer_free(&room);
    state->len = 0;
    kevy_put_varint(state, removed);
    KEVY_TRY(status);
    if (takes_row)
        KEVY_TRY(kevy_tell(call, KEVY_ERRAND("del", call->argv[1])));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_delvertex(struct kevy_call *call)
{
    if (call->argc > 3 || (call->argc == 3 && !kevy_bytes_is(call->argv[2], "KEEPROW")))
        return KEVY_SYNTAX;
    return kevy_run_in_slices(call, delete_slice);
}

static enum kevy_status cmd_add(struct kevy_call *call)
{
    return kevy_run_on_edges(call, add);
}

static enum kevy_status cmd_del(struct kevy_call *call)
{
    return kevy_run_on_edges(call, del);
}

static enum kevy_status cmd_check(struct kevy_call *call)
{
    return kevy_run_on_edges(call, check);
}

static enum kevy_status cmd_put(struct kevy_call *call)
{
    return kevy_run_on_edges(call, put);
}

static enum kevy_status cmd_cut(struct kevy_call *call)
{
    return kevy_run_on_edges(call, cut);
}

const struct kevy_command kevy_edge_change_commands[] = {
    { .name = "edge.add",
      .run = cmd_add,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = { .first = 1, .last = 3, .step = 2, .use = KEVY_KEY_RW | KEVY_KEY_UPDATE },
      .syntax = "source label destination [ID id] [FIELDS field value [field value ...]]",
      .summary = "Adds an edge between two vertices, or gives one other fields." },
    { .name = "edge.del",
      .run = cmd_del,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = { .first = 1, .last = 3, .step = 2, .use = KEVY_KEY_RW | KEVY_KEY_DELETE },
      .syntax = "source label destination [ID id]",
      .summary = "Removes an edge." },
    { .name = "edge.delvertex",
      .run = cmd_delvertex,
      .arity = -2,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_IN_SLICES,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RM | KEVY_KEY_DELETE),
      .permits = kevy_needs_to_change_all_keys,
      .find_keys = kevy_reach_any_vertex,
      .syntax = "vertex [KEEPROW]",
      .summary = "Removes all the edges of a vertex, and then its row." },
    { .name = ".edge-check", .run = cmd_check, .arity = 2, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { .name = ".edge-put",
      .run = cmd_put,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW),
      .event = "edge.add" },
    { .name = ".edge-cut",
      .run = cmd_cut,
      .arity = 3,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW),
      .event = "edge.del" },
    { 0 },
};
