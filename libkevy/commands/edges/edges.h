/* The edges of a vertex are a sorted set, under the vertex's name with KEVY_EDGES_SUFFIX behind it,
 * and so on its shard. All scores are zero, and a member is
 *
 *     direction | label | other end | id | fields
 *
 * The direction is a byte, the next three are keys of strings (indexes/scalar.h), and the fields
 * are blobs. So the edges of one direction and label are neighbours. All but the fields is the
 * edge's *identity*. Each edge is a member at both its ends.
 *
 * Clients can reach such a set with the commands for any other, so no member is trusted. */
#ifndef KEVY_COMMANDS_EDGES_H
#define KEVY_COMMANDS_EDGES_H
#include "commands/arguments.h"
#include "keyspace/zset.h"

enum kevy_direction { KEVY_INWARD = '<', KEVY_OUTWARD = '>' };

/* Appends the start of a member: the direction, and the first `count` of its three names. */
void kevy_edge_put_start(struct kevy_buffer *out, enum kevy_direction direction,
                         const struct kevy_bytes *names, size_t count);

enum { KEVY_EDGE_LABEL, KEVY_EDGE_END, KEVY_EDGE_ID, KEVY_EDGE_NAMES };

/* A member, taken apart. */
struct kevy_edge {
    enum kevy_direction direction;
    struct kevy_bytes keys[KEVY_EDGE_NAMES];
    struct kevy_bytes identity;
    struct kevy_bytes fields;
};

struct kevy_edge kevy_edge_of(struct kevy_bytes member);

/* Lent by the member or by `scratch`, which is overwritten. */
struct kevy_bytes kevy_edge_name(const struct kevy_edge *edge, size_t which,
                                 struct kevy_buffer *scratch);

/* What the handlers work with. Must not move. */
struct kevy_edges {
    struct kevy_call *call;
    struct kevy_key key;
    struct kevy_buffer name;  /* of the key */
    struct kevy_buffer bound; /* for this module */
    struct kevy_buffer draft; /* these two are for the handler */
    struct kevy_buffer scratch;
    char memory[4][128];
};

/* The second frees the buffers, and hands on the status unless one of them has failed. */
void kevy_edges_begin(struct kevy_call *call, struct kevy_edges *edges_out);
enum kevy_status kevy_edges_end(struct kevy_edges *edges, enum kevy_status status);

/* Runs the body of a handler between those two. */
typedef enum kevy_status kevy_edge_handler(struct kevy_edges *edges);
enum kevy_status kevy_run_on_edges(struct kevy_call *call, kevy_edge_handler *handler);

/* Sets `name`. The second also opens the key, which must be on this shard. */
enum kevy_status kevy_edges_name(struct kevy_edges *edges, struct kevy_bytes vertex);
enum kevy_status kevy_edges_open(struct kevy_edges *edges, struct kevy_bytes vertex);

/* Counts the members up to the last that has this start. */
enum kevy_status kevy_edges_count_through(struct kevy_edges *edges, struct kevy_bytes start,
                                          size_t *count_out);

/* The members that have this start. */
enum kevy_status kevy_edges_span(struct kevy_edges *edges, struct kevy_bytes start,
                                 struct kevy_zset_span *span_out);

/* These lend a member until the next write. The second gives KEVY_NOT_FOUND if there is none. */
enum kevy_status kevy_edges_at(struct kevy_edges *edges, size_t rank,
                               struct kevy_bytes *member_out);
enum kevy_status kevy_edges_find(struct kevy_edges *edges, struct kevy_bytes identity,
                                 struct kevy_bytes *member_out);

/* The names of the edge that a call gives as "source label destination [ID id]", as its source has
 * them. Returns the number of arguments that these take, with the command's name. */
size_t kevy_edge_names_of(const struct kevy_call *call,
                          struct kevy_bytes names_out[KEVY_EDGE_NAMES]);

/* Whether the word ends the labels of EDGE.WALK. */
bool kevy_is_walk_clause(struct kevy_bytes word);

/* For a row's `find_keys`. */
void kevy_reach_any_vertex(const struct kevy_bytes *argv, size_t argc,
                           struct kevy_found_keys *found);
#endif
