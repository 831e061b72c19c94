#include "commands/geo/geo_query.h"

#include "base/double.h"
#include "commands/arguments.h"
#include "commands/geo/geo_text.h"

/* The ways to give a centre or a shape. One may be given again, but not with a rival. */
enum {
    FROM_MEMBER = 1 << 0,
    FROM_POINT = 1 << 1,
    BY_RADIUS = 1 << 2,
    BY_BOX = 1 << 3,
    BY_POLYGON = 1 << 4,

    CENTRES = FROM_MEMBER | FROM_POINT | BY_POLYGON,
    SHAPES = BY_RADIUS | BY_BOX | BY_POLYGON,
};

struct parser {
    struct kevy_call *call;
    struct kevy_geo_grammar grammar;
    const struct kevy_key *source;
    struct kevy_geo_query *query;
    size_t next; /* of the arguments */
    unsigned given;
    struct kevy_geo_point centre;
    double width; /* or the radius */
    double height;
};

size_t kevy_geo_source_index(struct kevy_geo_grammar grammar)
{
    return grammar.dialect == KEVY_GEO_BY_OPTIONS && grammar.may_store ? 2 : 1;
}

static size_t first_option_index(struct kevy_geo_grammar grammar)
{
    if (grammar.dialect == KEVY_GEO_BY_OPTIONS)
        return kevy_geo_source_index(grammar) + 1;
    return grammar.dialect == KEVY_GEO_AROUND_POINT ? 6 : 5;
}

static bool is_store_option(struct kevy_bytes word)
{
    return kevy_bytes_is(word, "STORE") || kevy_bytes_is(word, "STOREDIST");
}

size_t kevy_geo_target_index(struct kevy_geo_grammar grammar, const struct kevy_bytes *argv,
                             size_t argc)
{
    size_t index = 0;

    if (!grammar.may_store || grammar.dialect == KEVY_GEO_BY_OPTIONS)
        return grammar.may_store ? 1 : 0;
    for (size_t i = first_option_index(grammar); i + 1 < argc; i++) {
        if (is_store_option(argv[i]))
            index = ++i;
    }
    return index;
}

static size_t words_left(const struct parser *parser)
{
    return parser->call->argc - parser->next;
}

static const struct kevy_bytes *take(struct parser *parser, size_t count)
{
    parser->next += count;
    return parser->call->argv + parser->next - count;
}

static enum kevy_status parse_point(struct parser *parser)
{
    return kevy_geo_point_of(parser->call, take(parser, 2), &parser->centre);
}

static enum kevy_status parse_member(struct parser *parser)
{
    struct kevy_bytes member = *take(parser, 1);
    enum kevy_status status = kevy_geo_position(parser->source, member, &parser->centre);

    if (status != KEVY_NOT_FOUND)
        return status;
    if (!kevy_key_exists(parser->source))
        return KEVY_OK;
    return KEVY_REFUSE(parser->call, "ERR member %.*s does not exist", (int)member.len,
                       member.data);
}

static enum kevy_status parse_length(struct parser *parser, const char *name, double *length_out)
{
    if (!kevy_parse_double(*take(parser, 1), length_out))
        return KEVY_REFUSE(parser->call, "ERR need numeric %s", name);
    return KEVY_OK;
}

static enum kevy_status parse_radius(struct parser *parser)
{
    KEVY_TRY(parse_length(parser, "radius", &parser->width));
    if (parser->width < 0)
        return KEVY_REFUSE(parser->call, "ERR radius cannot be negative");
    return kevy_unit_of(parser->call, *take(parser, 1), &parser->query->unit_m);
}

static enum kevy_status parse_box(struct parser *parser)
{
    KEVY_TRY(parse_length(parser, "width", &parser->width));
    KEVY_TRY(parse_length(parser, "height", &parser->height));
    if (parser->width < 0 || parser->height < 0)
        return KEVY_REFUSE(parser->call, "ERR height or width cannot be negative");
    return kevy_unit_of(parser->call, *take(parser, 1), &parser->query->unit_m);
}

static enum kevy_status parse_polygon(struct parser *parser)
{
    struct kevy_buffer *vertices = &parser->query->vertices;
    int64_t count;

    if (!kevy_parse_integer(*take(parser, 1), &count) || count != (int32_t)count)
        return KEVY_REFUSE(parser->call, "ERR invalid number of vertices");
    if (count < 3 || (size_t)count > words_left(parser) / 2)
        return KEVY_REFUSE(parser->call, "ERR GEOSEARCH BYPOLYGON must have at least 3 vertices");
    for (vertices->len = 0; count > 0; count--) {
        struct kevy_geo_point vertex;

        KEVY_TRY(kevy_geo_point_of(parser->call, take(parser, 2), &vertex));
        kevy_buffer_put(vertices, &vertex, sizeof vertex);
    }
    return vertices->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status parse_geometry(struct parser *parser, struct kevy_bytes word)
{
    static const struct way {
        const char *name;
        size_t words_needed;
        unsigned flag;
        unsigned rivals;
        enum kevy_status (*parse)(struct parser *parser);
    } ways[] = {
        { "FROMMEMBER", 1, FROM_MEMBER, CENTRES, parse_member },
        { "FROMLONLAT", 2, FROM_POINT, CENTRES, parse_point },
        { "BYRADIUS", 2, BY_RADIUS, SHAPES, parse_radius },
        { "BYBOX", 3, BY_BOX, SHAPES, parse_box },
        { "BYPOLYGON", 2, BY_POLYGON, CENTRES | SHAPES, parse_polygon },
    };

    for (const struct way *way = ways; way < ways + KEVY_COUNT_OF(ways); way++) {
        if (kevy_bytes_is(word, way->name) && words_left(parser) >= way->words_needed &&
            (parser->given & way->rivals & ~way->flag) == 0) {
            parser->given |= way->flag;
            return way->parse(parser);
        }
    }
    return KEVY_SYNTAX;
}

static enum kevy_status parse_count(struct parser *parser)
{
    int64_t count;

    KEVY_TRY(kevy_integer_of(*take(parser, 1), &count));
    if (count <= 0)
        return KEVY_REFUSE(parser->call, "ERR COUNT must be > 0");
    parser->query->count = (size_t)count;
    return KEVY_OK;
}

/* Only GEOSEARCHSTORE's STOREDIST has no key after it. The last such option counts. */
static enum kevy_status parse_store(struct parser *parser, struct kevy_bytes word)
{
    bool stores_distance = kevy_bytes_is(word, "STOREDIST");
    bool has_key = parser->grammar.dialect != KEVY_GEO_BY_OPTIONS;

    if (has_key ? words_left(parser) == 0 : !stores_distance)
        return KEVY_SYNTAX;
    take(parser, has_key);
    parser->query->options &= ~KEVY_GEO_STORE_DISTANCE;
    parser->query->options |= stores_distance ? KEVY_GEO_STORE_DISTANCE : 0;
    return KEVY_OK;
}

static bool set_switch(struct kevy_bytes word, unsigned *options)
{
    /* In the order of the bits of enum kevy_geo_option. */
    static const char *const names[] = {
        "WITHDIST", "WITHHASH", "WITHCOORD", "ANY", "ASC", "DESC"
    };
    unsigned bit = kevy_keyword_bit(word, names, KEVY_COUNT_OF(names));

    if ((bit & KEVY_GEO_SORTED) != 0)
        *options &= ~KEVY_GEO_SORTED;
    *options |= bit;
    return bit != 0;
}

static enum kevy_status parse_option(struct parser *parser)
{
    struct kevy_bytes word = *take(parser, 1);

    if (set_switch(word, &parser->query->options))
        return KEVY_OK;
    if (kevy_bytes_is(word, "COUNT") && words_left(parser) > 0)
        return parse_count(parser);
    if (parser->grammar.may_store && is_store_option(word))
        return parse_store(parser, word);
    return parser->grammar.dialect == KEVY_GEO_BY_OPTIONS ? parse_geometry(parser, word)
                                                          : KEVY_SYNTAX;
}

/* With a member of a missing key, Valkey does not look at the radius. */
static enum kevy_status parse_circle(struct parser *parser)
{
    bool has_member = parser->grammar.dialect == KEVY_GEO_AROUND_MEMBER;

    parser->given = BY_RADIUS | (has_member ? FROM_MEMBER : FROM_POINT);
    if (has_member && !kevy_key_exists(parser->source))
        return KEVY_OK;
    KEVY_TRY(has_member ? parse_member(parser) : parse_point(parser));
    return parse_radius(parser);
}

static enum kevy_status refuse_without(struct kevy_call *call, const char *choices)
{
    return KEVY_REFUSE(call, "ERR exactly one of %s can be specified for %.*s", choices,
                       (int)call->argv[0].len, call->argv[0].data);
}

static enum kevy_status check_options(const struct parser *parser)
{
    struct kevy_call *call = parser->call;
    unsigned options = parser->query->options;

    if ((options & KEVY_GEO_WITH_MORE) != 0 &&
        kevy_geo_target_index(parser->grammar, call->argv, call->argc) != 0)
        return KEVY_REFUSE(
            call, "ERR %s is not compatible with WITHDIST, WITHHASH and WITHCOORD options",
            parser->grammar.dialect == KEVY_GEO_BY_OPTIONS ? "GEOSEARCHSTORE"
                                                           : "STORE option in GEORADIUS");
    if ((parser->given & CENTRES) == 0)
        return refuse_without(call, "FROMMEMBER or FROMLONLAT");
    if ((parser->given & SHAPES) == 0)
        return refuse_without(call, "BYRADIUS, BYBOX and BYPOLYGON");
    if ((options & KEVY_GEO_ANY) != 0 && parser->query->count == SIZE_MAX)
        return KEVY_REFUSE(call, "ERR the ANY argument requires COUNT argument");
    return KEVY_OK;
}

static struct kevy_geo_shape shape_of(const struct parser *parser)
{
    const struct kevy_geo_query *query = parser->query;
    double width_m = parser->width * query->unit_m;

    if ((parser->given & BY_RADIUS) != 0)
        return kevy_geo_circle(parser->centre, width_m);
    if ((parser->given & BY_BOX) != 0)
        return kevy_geo_box(parser->centre, width_m, parser->height * query->unit_m);
    return kevy_geo_polygon(KEVY_ITEMS(&query->vertices, struct kevy_geo_point),
                            KEVY_ITEM_COUNT(&query->vertices, struct kevy_geo_point));
}

enum kevy_status kevy_geo_parse(struct kevy_call *call, struct kevy_geo_grammar grammar,
                                const struct kevy_key *source, struct kevy_geo_query *query)
{
    struct parser parser = { call, grammar, source, query, .next = 2 };

    query->unit_m = 1;
    query->count = SIZE_MAX;
    if (grammar.dialect != KEVY_GEO_BY_OPTIONS)
        KEVY_TRY(parse_circle(&parser));
    for (parser.next = first_option_index(grammar); words_left(&parser) > 0;)
        KEVY_TRY(parse_option(&parser));
    KEVY_TRY(check_options(&parser));
    if (query->count != SIZE_MAX && (query->options & (KEVY_GEO_ANY | KEVY_GEO_SORTED)) == 0)
        query->options |= KEVY_GEO_NEAREST_FIRST;
    query->shape = shape_of(&parser);
    return KEVY_OK;
}
