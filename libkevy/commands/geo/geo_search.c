/* Commands that find the members within a shape, and reply with them or store them. */
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/geo/geo_query.h"
#include "commands/geo/geo_text.h"
#include "commands/groups.h"
#include "commands/zsets/zset_store.h"

typedef void hits_writer(struct kevy_reply *reply, const struct kevy_geo_query *query,
                         const struct kevy_geo_hit *hits, size_t count);

static void reply_hits(struct kevy_reply *reply, const struct kevy_geo_query *query,
                       const struct kevy_geo_hit *hits, size_t count)
{
    size_t extras = (size_t)__builtin_popcount(query->options & KEVY_GEO_WITH_MORE);

    kevy_reply_array(reply, count);
    for (const struct kevy_geo_hit *hit = hits; hit < hits + count; hit++) {
        if (extras > 0)
            kevy_reply_array(reply, 1 + extras);
        kevy_reply_bulk(reply, hit->scored.member);
        if ((query->options & KEVY_GEO_WITH_DISTANCE) != 0)
            kevy_reply_distance(reply, hit->distance_m / query->unit_m);
        if ((query->options & KEVY_GEO_WITH_SCORE) != 0)
            kevy_reply_int(reply, (int64_t)hit->scored.score);
        if ((query->options & KEVY_GEO_WITH_POINT) != 0)
            kevy_reply_point(reply, kevy_geo_point_of_score(hit->scored.score));
    }
}

/* One byte, so as not to pass for an error, and then a list of values/scored.h. */
static void list_hits(struct kevy_reply *reply, const struct kevy_geo_query *query,
                      const struct kevy_geo_hit *hits, size_t count)
{
    kevy_buffer_append(reply->out, KEVY_BYTES("+"));
    for (size_t i = 0; i < count; i++) {
        struct kevy_scored scored = hits[i].scored;

        if ((query->options & KEVY_GEO_STORE_DISTANCE) != 0)
            scored.score = hits[i].distance_m / query->unit_m;
        kevy_scored_put(reply->out, scored);
    }
}

static enum kevy_status find_hits(struct kevy_call *call, struct kevy_geo_grammar grammar,
                                  struct kevy_geo_query *query, struct kevy_buffer *hits)
{
    struct kevy_bytes name = call->argv[kevy_geo_source_index(grammar)];
    struct kevy_key source;

    KEVY_TRY(kevy_key_open_as(call->db, name, KEVY_TYPE_ZSET, &source));
    KEVY_TRY(kevy_geo_parse(call, grammar, &source, query));
    size_t limit = (query->options & KEVY_GEO_ANY) != 0 ? query->count : SIZE_MAX;

    KEVY_TRY(kevy_geo_search(&source, &query->shape, limit, hits));
    if ((query->options & KEVY_GEO_SORTED) != 0)
        kevy_geo_sort(KEVY_ITEMS(hits, struct kevy_geo_hit),
                      KEVY_ITEM_COUNT(hits, struct kevy_geo_hit), query->count,
                      (query->options & KEVY_GEO_FARTHEST_FIRST) != 0);
    return KEVY_OK;
}

static enum kevy_status search_here(struct kevy_call *call, struct kevy_geo_grammar grammar,
                                    hits_writer *write_hits)
{
    struct kevy_geo_point vertices[64];
    struct kevy_geo_hit memory[512];
    struct kevy_geo_query query = { .vertices =
                                        kevy_buffer_over((char *)vertices, sizeof vertices) };
    struct kevy_buffer hits = kevy_buffer_over((char *)memory, sizeof memory);
    enum kevy_status status = find_hits(call, grammar, &query, &hits);

    if (status == KEVY_OK)
        write_hits(call->reply, &query, KEVY_ITEMS(&hits, struct kevy_geo_hit),
                   kevy_min(KEVY_ITEM_COUNT(&hits, struct kevy_geo_hit), query.count));
    kevy_buffer_free(&query.vertices);
    kevy_buffer_free(&hits);
    return status;
}

/* .GEOLIST source grammar word [word ...]. The words are a whole request that stores. */
static enum kevy_status cmd_geolist(struct kevy_call *call)
{
    struct kevy_call inner = *call;
    struct kevy_geo_grammar grammar;

    KEVY_TRY(kevy_struct_of(call->argv[2], &grammar, sizeof grammar));
    inner.argv += 3;
    inner.argc -= 3;
    return search_here(&inner, grammar, list_hits);
}

static enum kevy_status search_and_store(struct kevy_call *call, struct kevy_geo_grammar grammar,
                                         struct kevy_bytes target)
{
    struct kevy_bytes source = call->argv[kevy_geo_source_index(grammar)];
    struct kevy_errand errand = KEVY_ERRAND(".geolist", source, KEVY_BYTES_OF_STRUCT(grammar));
    struct kevy_bytes list;

    KEVY_TRY(kevy_ask_with_rest(call, errand, 0, NULL, &list));
    return kevy_store_scored(call, target, kevy_bytes_after(list, 1));
}

static enum kevy_status search(struct kevy_call *call, enum kevy_geo_dialect dialect)
{
    struct kevy_geo_grammar grammar = { dialect, (call->command->flags & KEVY_CMD_WRITE) != 0 };
    size_t target = kevy_geo_target_index(grammar, call->argv, call->argc);

    if (target != 0)
        return search_and_store(call, grammar, call->argv[target]);
    kevy_name_event(call->db, KEVY_EVENT_MISS);
    return search_here(call, grammar, reply_hits);
}

static enum kevy_status cmd_georadius(struct kevy_call *call)
{
    return search(call, KEVY_GEO_AROUND_POINT);
}

static enum kevy_status cmd_georadiusbymember(struct kevy_call *call)
{
    return search(call, KEVY_GEO_AROUND_MEMBER);
}

static enum kevy_status cmd_geosearch(struct kevy_call *call)
{
    return search(call, KEVY_GEO_BY_OPTIONS);
}

static struct kevy_key_run target_run(enum kevy_geo_dialect dialect, const struct kevy_bytes *argv,
                                      size_t argc)
{
    size_t target = kevy_geo_target_index((struct kevy_geo_grammar){ dialect, true }, argv, argc);

    return (struct kevy_key_run){ target, target != 0, 1, KEVY_KEY_OW | KEVY_KEY_UPDATE };
}

static void find_georadius_keys(const struct kevy_bytes *argv, size_t argc,
                                struct kevy_found_keys *found)
{
    found->runs[1] = target_run(KEVY_GEO_AROUND_POINT, argv, argc);
}

static void find_georadiusbymember_keys(const struct kevy_bytes *argv, size_t argc,
                                        struct kevy_found_keys *found)
{
    found->runs[1] = target_run(KEVY_GEO_AROUND_MEMBER, argv, argc);
}

#define UNIT "<M | KM | FT | MI>"
#define ORDER "[ASC | DESC] [COUNT count [ANY]]"
#define EXTRAS "[WITHCOORD] [WITHDIST] [WITHHASH]"
#define RADIUS "radius " UNIT " " EXTRAS " " ORDER
#define STORE "[STORE key | STOREDIST key]"
#define SHAPE                                                                                \
    "[FROMMEMBER member | FROMLONLAT longitude latitude] <BYRADIUS radius " UNIT             \
    " | BYBOX width height " UNIT " | BYPOLYGON num-vertices longitude latitude [longitude " \
    "latitude ...]>"

const struct kevy_command kevy_geo_search_commands[] = {
    { .name = ".geolist",
      .run = cmd_geolist,
      .arity = -8,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .event = KEVY_EVENT_MISS },
    { .name = "geosearch",
      .run = cmd_geosearch,
      .arity = -7,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key " SHAPE " " ORDER " " EXTRAS,
      .summary = "Finds the members within a circle, a box or a polygon." },
    { .name = "geosearchstore",
      .run = cmd_geosearch,
      .arity = -8,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_OW | KEVY_KEY_UPDATE),
      .more_keys = KEVY_KEY_AT(2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "destination source " SHAPE " " ORDER " [STOREDIST]",
      .summary = "Stores the members within a circle, a box or a polygon." },
    { .name = "georadius",
      .run = cmd_georadius,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .find_keys = find_georadius_keys,
      .event = "georadiusstore",
      .syntax = "key longitude latitude " RADIUS " " STORE,
      .summary = "Finds or stores the members near a point." },
    { .name = "georadius_ro",
      .run = cmd_georadius,
      .arity = -6,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key longitude latitude " RADIUS,
      .summary = "Finds the members near a point." },
    { .name = "georadiusbymember",
      .run = cmd_georadiusbymember,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .find_keys = find_georadiusbymember_keys,
      .event = "georadiusstore",
      .syntax = "key member " RADIUS " " STORE,
      .summary = "Finds or stores the members near another." },
    { .name = "georadiusbymember_ro",
      .run = cmd_georadiusbymember,
      .arity = -5,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member " RADIUS,
      .summary = "Finds the members near another." },
    { 0 },
};
