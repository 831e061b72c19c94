/* The arguments of the commands that search a shape. */
#ifndef KEVY_COMMANDS_GEO_QUERY_H
#define KEVY_COMMANDS_GEO_QUERY_H
#include "commands/command.h"
#include "keyspace/geo.h"

enum kevy_geo_dialect {
    KEVY_GEO_AROUND_POINT,  /* key longitude latitude radius unit [option ...] */
    KEVY_GEO_AROUND_MEMBER, /* key member radius unit [option ...] */
    KEVY_GEO_BY_OPTIONS,    /* [destination] key option [option ...] */
};

struct kevy_geo_grammar {
    enum kevy_geo_dialect dialect;
    bool may_store;
};

/* The key to search, and the one to store to or zero. They take any request of the right arity. */
size_t kevy_geo_source_index(struct kevy_geo_grammar grammar);
size_t kevy_geo_target_index(struct kevy_geo_grammar grammar, const struct kevy_bytes *argv,
                             size_t argc);

enum kevy_geo_option {
    KEVY_GEO_WITH_DISTANCE = 1 << 0,
    KEVY_GEO_WITH_SCORE = 1 << 1,
    KEVY_GEO_WITH_POINT = 1 << 2,
    KEVY_GEO_ANY = 1 << 3, /* the first `count` that are found will do */
    KEVY_GEO_NEAREST_FIRST = 1 << 4,
    KEVY_GEO_FARTHEST_FIRST = 1 << 5,
    KEVY_GEO_STORE_DISTANCE = 1 << 6,

    KEVY_GEO_WITH_MORE = KEVY_GEO_WITH_DISTANCE | KEVY_GEO_WITH_SCORE | KEVY_GEO_WITH_POINT,
    KEVY_GEO_SORTED = KEVY_GEO_NEAREST_FIRST | KEVY_GEO_FARTHEST_FIRST,
};

struct kevy_geo_query {
    struct kevy_geo_shape shape;
    struct kevy_buffer vertices; /* the caller's, which lends them to the shape */
    double unit_m;
    size_t count; /* SIZE_MAX for all */
    unsigned options;
};

/* Fills a query that is zeroed but for `vertices`. `source` is open. */
enum kevy_status kevy_geo_parse(struct kevy_call *call, struct kevy_geo_grammar grammar,
                                const struct kevy_key *source, struct kevy_geo_query *query);
#endif
