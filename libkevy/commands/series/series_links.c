#include "commands/series/series_links.h"

#include "commands/arguments.h"
#include "commands/errands.h"
#include "commands/groups.h"

uint64_t kevy_reachable_shards(const struct kevy_call *call)
{
    const struct kevy_errands *errands = call->errands;

    return errands->peers != NULL ? errands->peers->shards : (uint64_t)1 << errands->shard;
}

static enum kevy_status check_reach(struct kevy_call *call, struct kevy_bytes key)
{
    if (kevy_reachable_shards(call) >> kevy_shard_of_key(key, call->shard_count) & 1)
        return KEVY_OK;
    return KEVY_REFUSE(call, KEVY_NEWLY_TIED);
}

/* The errand's first argument is its key. It makes no plan, so a part of a split may send it. */
static enum kevy_status ask_number(struct kevy_call *call, struct kevy_errand errand,
                                   int64_t *number_out)
{
    struct kevy_bytes answer;

    KEVY_TRY(check_reach(call, errand.argv[1]));
    KEVY_TRY(kevy_ask_shard(call, kevy_shard_of_key(errand.argv[1], call->shard_count), errand,
                            &answer));
    *number_out = kevy_answer_number(&answer);
    return KEVY_OK;
}

enum kevy_status kevy_ask_link(struct kevy_call *call, const char *event, struct kevy_bytes key,
                               struct kevy_link link, struct kevy_bytes other)
{
    struct kevy_errand errand = KEVY_ERRAND(".ts-link", key, KEVY_BYTES_OF_STRUCT(link), other);

    return ask_number(call, kevy_errand_as(event, errand), &(int64_t){ 0 });
}

/* .TS-LINK key link other */
static enum kevy_status cmd_link(struct kevy_call *call)
{
    struct kevy_link link;
    struct kevy_key key;

    KEVY_TRY(kevy_struct_of(call->argv[2], &link, sizeof link));
    KEVY_TRY(kevy_open_first(call, &key));
    if (kevy_key_type(&key) == KEVY_TYPE_SERIES)
        KEVY_TRY(kevy_series_link(&key, link, call->argv[3]));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status ask_receipt(struct kevy_call *call, struct kevy_bytes target,
                                    struct kevy_bytes source, struct kevy_bytes consignment,
                                    bool *is_target_out)
{
    int64_t answer;

    KEVY_TRY(ask_number(call, KEVY_ERRAND(".ts-receive", target, source, consignment), &answer));
    *is_target_out = answer == 1;
    return KEVY_OK;
}

enum kevy_status kevy_ask_is_target(struct kevy_call *call, struct kevy_bytes target,
                                    struct kevy_bytes source, bool *is_target_out)
{
    return ask_receipt(call, target, source, KEVY_BYTES(""), is_target_out);
}

KEVY_RARE enum kevy_status kevy_deliver(struct kevy_call *call, struct kevy_bytes source,
                                        struct kevy_bytes deliveries)
{
    for (struct kevy_reader rest = kevy_reader_of(deliveries); kevy_reader_has_more(&rest);) {
        struct kevy_bytes target = kevy_read_blob(&rest);
        bool is_target;

        KEVY_TRY(ask_receipt(call, target, source, kevy_read_blob(&rest), &is_target));
        if (!is_target)
            KEVY_TRY(kevy_ask_link(call, NULL, source,
                                   (struct kevy_link){ .action = KEVY_DROP_RULE }, target));
    }
    return KEVY_OK;
}

/* KEVY_NOT_FOUND also if it is no series. */
static enum kevy_status open_target(struct kevy_call *call, struct kevy_key *key_out,
                                    struct kevy_bytes *source_out)
{
    KEVY_TRY(kevy_key_open_blind(call->db, call->argv[1], key_out));
    if (kevy_key_type(key_out) != KEVY_TYPE_SERIES)
        return KEVY_NOT_FOUND;
    return kevy_series_source(key_out, source_out);
}

/* .TS-RECEIVE target source consignment, which may be empty. Says whether it is the target. */
static enum kevy_status cmd_receive(struct kevy_call *call)
{
    struct kevy_bytes source;
    struct kevy_key key;
    enum kevy_status status = open_target(call, &key, &source);

    if (kevy_status_is_failure(status))
        return status;
    bool is_target = status == KEVY_OK && kevy_bytes_equal(source, call->argv[2]);

    if (is_target && call->argv[3].len > 0)
        KEVY_TRY(kevy_series_receive(&key, call->argv[3]));
    return kevy_reply_int(call->reply, is_target);
}

/* .TS-SOURCE target */
static enum kevy_status cmd_source(struct kevy_call *call)
{
    struct kevy_bytes source;
    struct kevy_key key;
    enum kevy_status status = open_target(call, &key, &source);

    if (status == KEVY_OK)
        return kevy_reply_bulk(call->reply, source);
    return status == KEVY_NOT_FOUND ? kevy_reply_null(call->reply) : status;
}

/* .TS-OPEN-BUCKET source target: a struct kevy_point, or a null if there is no such rule. */
static enum kevy_status cmd_open_bucket(struct kevy_call *call)
{
    struct kevy_point point;
    struct kevy_key key;
    size_t number;

    KEVY_TRY(kevy_key_open_blind(call->db, call->argv[1], &key));
    enum kevy_status status = kevy_key_type(&key) == KEVY_TYPE_SERIES
                                  ? kevy_series_find_rule(&key, call->argv[2], &number)
                                  : KEVY_NOT_FOUND;

    if (status != KEVY_OK)
        return status == KEVY_NOT_FOUND ? kevy_reply_null(call->reply) : status;
    KEVY_TRY(kevy_series_open_bucket(&key, number, &point));
    return kevy_reply_bulk(call->reply, KEVY_BYTES_OF_STRUCT(point));
}

static enum kevy_status await_source(struct kevy_call *call, struct kevy_upstream *upstream)
{
    struct kevy_bytes answer;

    KEVY_TRY(kevy_await(call, upstream->ticket, &answer));
    upstream->is_in_force = kevy_answer_string(&answer, &upstream->source);
    if (!upstream->is_in_force)
        return KEVY_OK;
    KEVY_TRY(check_reach(call, upstream->source));
    return kevy_ask_later(call, KEVY_ERRAND(".ts-open-bucket", upstream->source, upstream->target),
                          &upstream->ticket);
}

static enum kevy_status await_bucket(struct kevy_call *call, struct kevy_upstream *upstream)
{
    struct kevy_bytes answer;
    struct kevy_bytes point;

    upstream->open_bucket = KEVY_NO_POINT;
    if (!upstream->is_in_force)
        return KEVY_OK;
    KEVY_TRY(kevy_await(call, upstream->ticket, &answer));
    upstream->is_in_force = kevy_answer_string(&answer, &point);
    if (!upstream->is_in_force)
        return KEVY_OK;
    return kevy_struct_of(point, &upstream->open_bucket, sizeof upstream->open_bucket);
}

enum kevy_status kevy_ask_upstream(struct kevy_call *call, struct kevy_upstream *upstreams,
                                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        KEVY_TRY(kevy_ask_later(call, KEVY_ERRAND(".ts-source", upstreams[i].target),
                                &upstreams[i].ticket));
    for (size_t i = 0; i < count; i++)
        KEVY_TRY(await_source(call, &upstreams[i]));
    for (size_t i = 0; i < count; i++)
        KEVY_TRY(await_bucket(call, &upstreams[i]));
    return KEVY_OK;
}

const struct kevy_command kevy_series_link_commands[] = {
    { .name = ".ts-link",
      .run = cmd_link,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW) },
    { .name = ".ts-receive",
      .run = cmd_receive,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW),
      .event = "ts.add:dest" },
    { .name = ".ts-source", .run = cmd_source, .arity = 2, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { .name = ".ts-open-bucket",
      .run = cmd_open_bucket,
      .arity = 3,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { 0 },
};
