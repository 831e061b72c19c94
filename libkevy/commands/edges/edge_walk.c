/* EDGE.WALK goes breadth first, in a hold of all shards, with one round trip for each level. */
#include <stdlib.h>

#include "base/ordering.h"
#include "commands/access/needs.h"
#include "commands/edges/edges.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "commands/wordy.h"
#include "keyspace/keyspace.h"
#include "values/name_map.h"

/* The errand's name and its two arguments, which come before the vertices. */
enum { ERRAND_WORDS = 3, USUAL_LIMIT = 1000 };

struct walk {
    struct kevy_call *call;
    struct kevy_error *error;
    struct kevy_word_list labels;
    bool goes_out;
    bool goes_in;
    int64_t depth;
    int64_t limit;

    uint64_t edges_left;
    struct kevy_buffer starts;   /* a blob for each direction and label to follow */
    struct kevy_buffer vertices; /* struct kevy_bytes: all that were found, level by level */
    struct kevy_table found;     /* the same, by name */
    struct kevy_buffer scratch;
};

static enum kevy_status refuse_too_many_edges(struct kevy_call *call)
{
    return KEVY_REFUSE(call, "ERR the walk would follow more than %d edges", KEVY_MAX_WALK_EDGES);
}

static void reply_end(void *context, struct kevy_scored scored)
{
    struct kevy_edges *edges = context;
    struct kevy_edge edge = kevy_edge_of(scored.member);

    kevy_reply_bulk(edges->call->reply, kevy_edge_name(&edge, KEVY_EDGE_END, &edges->scratch));
}

static enum kevy_status reply_ends_of(struct kevy_edges *edges, struct kevy_bytes vertex,
                                      uint64_t most, size_t *count)
{
    struct kevy_reader starts = kevy_reader_of(edges->call->argv[1]);
    struct kevy_zset_span span;

    KEVY_TRY(kevy_edges_open(edges, vertex));
    while (kevy_reader_has_more(&starts)) {
        KEVY_TRY(kevy_edges_span(edges, kevy_read_blob(&starts), &span));
        *count += span.count;
        if (*count > most)
            return refuse_too_many_edges(edges->call);
        KEVY_TRY(kevy_zset_visit(&edges->key, span, false, reply_end, edges));
    }
    return KEVY_OK;
}

/* .EDGE-ENDS starts most vertex [vertex ...]: the other end of each edge. */
static enum kevy_status reply_ends(struct kevy_edges *edges)
{
    struct kevy_call *call = edges->call;
    size_t mark = kevy_reply_mark(call->reply);
    size_t count = 0;
    uint64_t most;

    KEVY_TRY(kevy_struct_of(call->argv[2], &most, sizeof most));
    for (size_t i = ERRAND_WORDS; i < call->argc; i++)
        KEVY_TRY(reply_ends_of(edges, call->argv[i], most, &count));
    return kevy_reply_array_at(call->reply, mark, count);
}

bool kevy_is_walk_clause(struct kevy_bytes word)
{
    return kevy_bytes_equal(word, KEVY_BYTES("DEPTH")) ||
           kevy_bytes_equal(word, KEVY_BYTES("LIMIT")) ||
           kevy_bytes_equal(word, KEVY_BYTES("DIRECTION"));
}

static enum kevy_status parse_direction(struct kevy_words *words, struct walk *walk)
{
    bool is_both = kevy_words_accept(words, "BOTH");

    walk->goes_out = is_both || kevy_words_accept(words, "OUT");
    walk->goes_in = is_both || (!walk->goes_out && kevy_words_accept(words, "IN"));
    if (walk->goes_out || walk->goes_in)
        return KEVY_OK;
    return KEVY_REFUSAL(words->error, "DIRECTION takes OUT, IN or BOTH");
}

static enum kevy_status parse_clause(struct kevy_words *words, struct walk *walk)
{
    if (kevy_words_accept(words, "LABELS"))
        return kevy_words_list(words, kevy_is_walk_clause, &walk->labels);
    if (kevy_words_accept(words, "DEPTH"))
        return kevy_words_integer(words, 1, KEVY_MAX_WALK_DEPTH, &walk->depth);
    if (kevy_words_accept(words, "LIMIT"))
        return kevy_words_integer(words, 0, KEVY_MAX_PAGE_ROWS, &walk->limit);
    if (kevy_words_accept(words, "DIRECTION"))
        return parse_direction(words, walk);
    return kevy_words_unexpected(words);
}

static void add_starts(struct walk *walk, enum kevy_direction direction)
{
    for (size_t i = 0; i < walk->labels.count; i++) {
        walk->scratch.len = 0;
        kevy_edge_put_start(&walk->scratch, direction, &walk->labels.words[i], 1);
        kevy_put_blob(&walk->starts, kevy_buffer_bytes(&walk->scratch));
    }
}

static enum kevy_status parse(struct walk *walk)
{
    struct kevy_words words = kevy_words_from(walk->call, 2, walk->error);

    while (kevy_words_left(&words) > 0)
        KEVY_TRY(parse_clause(&words, walk));
    if (walk->labels.count == 0 || walk->labels.count > KEVY_MAX_WALK_LABELS)
        return KEVY_REFUSAL(walk->error, "a walk needs 1 to %d LABELS", KEVY_MAX_WALK_LABELS);
    if (walk->goes_out)
        add_starts(walk, KEVY_OUTWARD);
    if (walk->goes_in)
        add_starts(walk, KEVY_INWARD);
    return walk->scratch.failed || walk->starts.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static struct kevy_bytes *vertex_at(const struct walk *walk, size_t index)
{
    return KEVY_ITEMS(&walk->vertices, struct kevy_bytes) + index;
}

static size_t vertex_count(const struct walk *walk)
{
    return KEVY_ITEM_COUNT(&walk->vertices, struct kevy_bytes);
}

/* The name lasts until the request ends. The limit leaves out the first vertex. */
static enum kevy_status meet(struct walk *walk, struct kevy_bytes vertex)
{
    if (kevy_name_map_find(&walk->found, vertex) != NULL)
        return KEVY_OK;
    if (vertex_count(walk) > (size_t)walk->limit)
        return KEVY_REFUSAL(walk->error,
                            "the walk reaches more than its LIMIT of %" PRId64 " vertices",
                            walk->limit);
    if (kevy_buffer_reserve(&walk->vertices, sizeof vertex) == NULL ||
        kevy_name_map_add(&walk->found, vertex, walk).data == NULL)
        return KEVY_NO_MEMORY;
    kevy_buffer_put(&walk->vertices, &vertex, sizeof vertex);
    return KEVY_OK;
}

/* From the vertices that were found from `first` on. */
static enum kevy_status find_next_level(struct walk *walk, size_t first)
{
    struct kevy_errand errand = KEVY_ERRAND(".edge-ends", kevy_buffer_bytes(&walk->starts),
                                            KEVY_BYTES_OF_STRUCT(walk->edges_left));
    struct kevy_call of_level = *walk->call;
    struct kevy_bytes answer;
    struct kevy_bytes vertex;

    of_level.argv = vertex_at(walk, 0);
    of_level.argc = vertex_count(walk);
    KEVY_TRY(kevy_ask_with_rest(&of_level, errand, first, NULL, &answer));
    uint64_t count = (uint64_t)kevy_answer_number(&answer);

    if (count > walk->edges_left)
        return refuse_too_many_edges(walk->call);
    walk->edges_left -= count;
    for (uint64_t i = 0; i < count; i++) {
        kevy_answer_string(&answer, &vertex);
        KEVY_TRY(meet(walk, vertex));
    }
    return KEVY_OK;
}

static void reply_level(struct walk *walk, size_t first, int64_t depth)
{
    struct kevy_reply *reply = walk->call->reply;

    qsort(vertex_at(walk, first), vertex_count(walk) - first, sizeof(struct kevy_bytes),
          kevy_bytes_order);
    for (size_t i = first; i < vertex_count(walk); i++) {
        kevy_reply_array(reply, 2);
        kevy_reply_bulk(reply, *vertex_at(walk, i));
        kevy_reply_int(reply, depth);
    }
}

static enum kevy_status go(struct walk *walk)
{
    struct kevy_keyspace *keyspace = walk->call->db->keyspace;
    size_t mark = kevy_reply_mark(walk->call->reply);
    size_t first = 0;

    KEVY_TRY(parse(walk));
    KEVY_TRY(kevy_table_open(&walk->found, keyspace->values.pool.heap, keyspace->seed));
    KEVY_TRY(meet(walk, walk->call->argv[1]));
    for (int64_t depth = 1; depth <= walk->depth && first < vertex_count(walk); depth++) {
        size_t end = vertex_count(walk);

        KEVY_TRY(find_next_level(walk, first));
        reply_level(walk, end, depth);
        first = end;
    }
    return kevy_reply_array_at(walk->call->reply, mark, vertex_count(walk) - 1);
}

static enum kevy_status walk_and_free(struct kevy_call *call, struct kevy_error *error)
{
    struct walk walk = { call,
                         error,
                         .goes_out = true,
                         .depth = 1,
                         .limit = USUAL_LIMIT,
                         .edges_left = KEVY_MAX_WALK_EDGES };
    enum kevy_status status = go(&walk);

    for (size_t i = 0; i < vertex_count(&walk); i++)
        kevy_name_map_remove(&walk.found, *vertex_at(&walk, i));
    kevy_table_free(&walk.found);
    kevy_buffer_free(&walk.starts);
    kevy_buffer_free(&walk.vertices);
    kevy_buffer_free(&walk.scratch);
    return status;
}

static enum kevy_status cmd_walk(struct kevy_call *call)
{
    return kevy_run_wordy(call, walk_and_free);
}

static enum kevy_status cmd_ends(struct kevy_call *call)
{
    return kevy_run_on_edges(call, reply_ends);
}

const struct kevy_command kevy_edge_walk_commands[] = {
    { .name = "edge.walk",
      .run = cmd_walk,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .permits = kevy_needs_all_keys,
      .find_keys = kevy_reach_any_vertex,
      .syntax = "vertex LABELS label [label ...] [DEPTH depth] [DIRECTION <OUT | IN | BOTH>] "
                "[LIMIT limit]",
      .summary = "Lists the vertices within so many edges of one, nearest first." },
    { .name = ".edge-ends",
      .run = cmd_ends,
      .merge = kevy_merge_arrays,
      .arity = -4,
      .keys = KEVY_KEYS(ERRAND_WORDS, -1, KEVY_KEY_RO) },
    { 0 },
};
