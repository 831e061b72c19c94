#include "commands/edges/edges.h"

#include "base/sharding.h"
#include "indexes/scalar.h"

enum { ID_KEYWORD_AT = 4 };

void kevy_edge_put_start(struct kevy_buffer *out, enum kevy_direction direction,
                         const struct kevy_bytes *names, size_t count)
{
    kevy_buffer_put(out, &(char){ (char)direction }, 1);
    for (size_t i = 0; i < count; i++)
        kevy_scalar_put(out, (struct kevy_scalar){ KEVY_STR, .text = names[i] }, false);
}

struct kevy_edge kevy_edge_of(struct kevy_bytes member)
{
    struct kevy_reader rest = kevy_reader_of(member);
    struct kevy_edge edge = { .direction = kevy_read_byte(&rest) == KEVY_INWARD ? KEVY_INWARD
                                                                                : KEVY_OUTWARD };

    for (size_t i = 0; i < KEVY_EDGE_NAMES; i++)
        edge.keys[i] =
            kevy_read_bytes(&rest, kevy_scalar_key_len(kevy_reader_rest(&rest), KEVY_STR, false));
    edge.fields = kevy_reader_rest(&rest);
    edge.identity = (struct kevy_bytes){ member.data, member.len - edge.fields.len };
    return edge;
}

struct kevy_bytes kevy_edge_name(const struct kevy_edge *edge, size_t which,
                                 struct kevy_buffer *scratch)
{
    struct kevy_bytes key = edge->keys[which];

    return kevy_scalar_take(&key, KEVY_STR, false, scratch).text;
}

void kevy_edges_begin(struct kevy_call *call, struct kevy_edges *edges_out)
{
    edges_out->call = call;
    edges_out->name = kevy_buffer_over(edges_out->memory[0], sizeof *edges_out->memory);
    edges_out->bound = kevy_buffer_over(edges_out->memory[1], sizeof *edges_out->memory);
    edges_out->draft = kevy_buffer_over(edges_out->memory[2], sizeof *edges_out->memory);
    edges_out->scratch = kevy_buffer_over(edges_out->memory[3], sizeof *edges_out->memory);
}

enum kevy_status kevy_edges_end(struct kevy_edges *edges, enum kevy_status status)
{
    struct kevy_buffer *buffers[] = { &edges->name, &edges->bound, &edges->draft, &edges->scratch };

    for (size_t i = 0; i < KEVY_COUNT_OF(buffers); i++) {
        status = buffers[i]->failed ? KEVY_NO_MEMORY : status;
        kevy_buffer_free(buffers[i]);
    }
    return status;
}

enum kevy_status kevy_run_on_edges(struct kevy_call *call, kevy_edge_handler *handler)
{
    struct kevy_edges edges;

    kevy_edges_begin(call, &edges);
    return kevy_edges_end(&edges, handler(&edges));
}

enum kevy_status kevy_edges_name(struct kevy_edges *edges, struct kevy_bytes vertex)
{
    edges->name.len = 0;
    kevy_buffer_append(&edges->name, vertex);
    kevy_buffer_append(&edges->name, KEVY_EDGES_SUFFIX);
    return edges->name.failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_edges_open(struct kevy_edges *edges, struct kevy_bytes vertex)
{
    KEVY_TRY(kevy_edges_name(edges, vertex));
    return kevy_key_open_as(edges->call->db, kevy_buffer_bytes(&edges->name), KEVY_TYPE_ZSET,
                            &edges->key);
}

static enum kevy_status count_ahead_of(struct kevy_edges *edges, struct kevy_bytes bound,
                                       size_t *count_out)
{
    return kevy_zset_count_ahead_of(&edges->key, (struct kevy_scored){ bound, 0 }, count_out);
}

/* A start ends with a direction or with a key's zero byte, so its last byte can be raised. */
enum kevy_status kevy_edges_count_through(struct kevy_edges *edges, struct kevy_bytes start,
                                          size_t *count_out)
{
    edges->bound.len = 0;
    kevy_buffer_append(&edges->bound, start);
    if (edges->bound.failed)
        return KEVY_NO_MEMORY;
    if (start.len > 0)
        edges->bound.data[start.len - 1]++;
    return count_ahead_of(edges, kevy_buffer_bytes(&edges->bound), count_out);
}

enum kevy_status kevy_edges_span(struct kevy_edges *edges, struct kevy_bytes start,
                                 struct kevy_zset_span *span_out)
{
    size_t end;

    KEVY_TRY(count_ahead_of(edges, start, &span_out->first));
    KEVY_TRY(kevy_edges_count_through(edges, start, &end));
    span_out->count = kevy_max(end, span_out->first) - span_out->first;
    return KEVY_OK;
}

static void keep_member(void *member_out, struct kevy_scored scored)
{
    *(struct kevy_bytes *)member_out = scored.member;
}

enum kevy_status kevy_edges_at(struct kevy_edges *edges, size_t rank, struct kevy_bytes *member_out)
{
    *member_out = KEVY_BYTES("");
    return kevy_zset_visit(&edges->key, (struct kevy_zset_span){ rank, 1 }, false, keep_member,
                           member_out);
}

enum kevy_status kevy_edges_find(struct kevy_edges *edges, struct kevy_bytes identity,
                                 struct kevy_bytes *member_out)
{
    size_t rank;

    KEVY_TRY(count_ahead_of(edges, identity, &rank));
    if (rank == kevy_zset_count(&edges->key))
        return KEVY_NOT_FOUND;
    KEVY_TRY(kevy_edges_at(edges, rank, member_out));
    return kevy_bytes_start_with(*member_out, identity) ? KEVY_OK : KEVY_NOT_FOUND;
}

size_t kevy_edge_names_of(const struct kevy_call *call,
                          struct kevy_bytes names_out[KEVY_EDGE_NAMES])
{
    bool has_id = call->argc > ID_KEYWORD_AT + 1 && kevy_bytes_is(call->argv[ID_KEYWORD_AT], "ID");

    names_out[KEVY_EDGE_LABEL] = call->argv[2];
    names_out[KEVY_EDGE_END] = call->argv[3];
    names_out[KEVY_EDGE_ID] = has_id ? call->argv[ID_KEYWORD_AT + 1] : KEVY_BYTES("");
    return ID_KEYWORD_AT + (has_id ? 2 : 0);
}

void kevy_reach_any_vertex(const struct kevy_bytes *argv, size_t argc,
                           struct kevy_found_keys *found)
{
    (void)argv;
    (void)argc;
    found->reaches_any_key = true;
}
