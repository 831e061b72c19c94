/* Commands on the places of single members. */
#include "commands/arguments.h"
#include "commands/geo/geo_text.h"
#include "commands/groups.h"
#include "keyspace/geo.h"
#include "keyspace/zset.h"

struct addition {
    unsigned conditions;
    bool counts_changes;
    size_t first; /* of the arguments after the options */
};

static enum kevy_status parse_addition(const struct kevy_call *call, struct addition *addition_out)
{
    struct addition addition = { .first = 2 };

    for (; addition.first < call->argc; addition.first++) {
        if (kevy_bytes_is(call->argv[addition.first], "NX"))
            addition.conditions |= KEVY_ZSET_ONLY_NEW;
        else if (kevy_bytes_is(call->argv[addition.first], "XX"))
            addition.conditions |= KEVY_ZSET_ONLY_EXISTING;
        else if (kevy_bytes_is(call->argv[addition.first], "CH"))
            addition.counts_changes = true;
        else
            break;
    }
    if (addition.first == call->argc || (call->argc - addition.first) % 3 != 0 ||
        addition.conditions == (KEVY_ZSET_ONLY_NEW | KEVY_ZSET_ONLY_EXISTING))
        return KEVY_SYNTAX;
    *addition_out = addition;
    return KEVY_OK;
}

static enum kevy_status list_places(struct kevy_call *call, size_t first, struct kevy_buffer *list)
{
    for (size_t i = first; i < call->argc; i += 3) {
        struct kevy_geo_point point;

        KEVY_TRY(kevy_geo_point_of(call, &call->argv[i], &point));
        kevy_scored_put(list,
                        (struct kevy_scored){ call->argv[i + 2], kevy_score_of_point(point) });
    }
    return list->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

static enum kevy_status add_places(struct kevy_call *call, struct kevy_buffer *list)
{
    struct addition addition;
    struct kevy_zset_tally tally;
    struct kevy_key key;

    KEVY_TRY(parse_addition(call, &addition));
    KEVY_TRY(list_places(call, addition.first, list));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    KEVY_TRY(kevy_zset_add(&key, kevy_buffer_bytes(list), addition.conditions, &tally));
    return kevy_reply_int(call->reply,
                          (int64_t)(tally.added + (addition.counts_changes ? tally.updated : 0)));
}

static enum kevy_status cmd_geoadd(struct kevy_call *call)
{
    char memory[4 * KEVY_KIB];
    struct kevy_buffer list = kevy_buffer_over(memory, sizeof memory);
    enum kevy_status status = add_places(call, &list);

    kevy_buffer_free(&list);
    return status;
}

static enum kevy_status cmd_geodist(struct kevy_call *call)
{
    struct kevy_key key;
    struct kevy_geo_point ends[2];
    double unit_m = 1;

    if (call->argc > 5)
        return KEVY_SYNTAX;
    if (call->argc == 5)
        KEVY_TRY(kevy_unit_of(call, call->argv[4], &unit_m));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    for (size_t i = 0; i < KEVY_COUNT_OF(ends); i++) {
        enum kevy_status status = kevy_geo_position(&key, call->argv[2 + i], &ends[i]);

        if (status != KEVY_OK)
            return status == KEVY_NOT_FOUND ? kevy_reply_null(call->reply) : status;
    }
    return kevy_reply_distance(call->reply, kevy_geo_distance_m(ends[0], ends[1]) / unit_m);
}

static enum kevy_status reply_positions(struct kevy_call *call,
                                        enum kevy_status (*reply_found)(struct kevy_reply *,
                                                                        struct kevy_geo_point),
                                        enum kevy_status (*reply_missing)(struct kevy_reply *))
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_ZSET, &key));
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        struct kevy_geo_point point;
        enum kevy_status status = kevy_geo_position(&key, call->argv[i], &point);

        if (status == KEVY_OK)
            reply_found(call->reply, point);
        else if (status == KEVY_NOT_FOUND)
            reply_missing(call->reply);
        else
            return status;
    }
    return KEVY_OK;
}

static enum kevy_status cmd_geopos(struct kevy_call *call)
{
    return reply_positions(call, kevy_reply_point, kevy_reply_null_array);
}

static enum kevy_status reply_geohash(struct kevy_reply *reply, struct kevy_geo_point point)
{
    char text[KEVY_GEOHASH_TEXT_BYTES];

    kevy_write_geohash(text, point);
    return kevy_reply_bulk(reply, (struct kevy_bytes){ text, sizeof text });
}

static enum kevy_status cmd_geohash(struct kevy_call *call)
{
    return reply_positions(call, reply_geohash, kevy_reply_null);
}

const struct kevy_command kevy_geo_member_commands[] = {
    { .name = "geoadd",
      .run = cmd_geoadd,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = "zadd",
      .syntax = "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]",
      .summary = "Puts members in a sorted set, with their places on the earth as scores." },
    { .name = "geodist",
      .run = cmd_geodist,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key member1 member2 [M | KM | FT | MI]",
      .summary = "Measures the way from one member to another." },
    { .name = "geopos",
      .run = cmd_geopos,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [member [member ...]]",
      .summary = "Gives the longitude and latitude of members." },
    { .name = "geohash",
      .run = cmd_geohash,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [member [member ...]]",
      .summary = "Gives the places of members as standard geohashes." },
    { 0 },
};
