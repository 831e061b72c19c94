/* XCLAIM and XAUTOCLAIM. Each lists the entries to claim as deliveries, and as ids those that the
 * stream has lost, which cease to be pending. */
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

#define AUTO_LIMIT_MAX (INT64_MAX / (int64_t)sizeof(struct kevy_stream_id))

enum { FIRST_ID = 5, DEFAULT_AUTO_LIMIT = 100, TRIES_PER_CLAIM = 10 };

struct request {
    struct kevy_key key;
    struct kevy_party group;
    struct kevy_claim claim;
    bool wants_only_ids;
    int64_t retry_count;           /* negative if none is given */
    struct kevy_stream_id last_id; /* that the group is to have reached */
};

static struct request request_of(const struct kevy_call *call)
{
    return (struct request){
        .claim = { .now_ms = call->now_ms, .delivered_ms = call->now_ms, .is_activity = true },
        .retry_count = -1,
    };
}

static enum kevy_status read_number(struct kevy_call *call, struct kevy_bytes text,
                                    const char *what, const char *command, int64_t *number_out)
{
    if (!kevy_parse_integer(text, number_out))
        return KEVY_REFUSE(call, "ERR Invalid %s argument for %s", what, command);
    return KEVY_OK;
}

static enum kevy_status has_entry(const struct kevy_key *key, struct kevy_stream_id id,
                                  bool *has_out)
{
    struct kevy_stream_entry entry;
    enum kevy_status status = kevy_stream_get(key, id, &entry);

    *has_out = status == KEVY_OK;
    return status == KEVY_NOT_FOUND ? KEVY_OK : status;
}

static enum kevy_status claim_listed(const struct kevy_call *call, struct request *request,
                                     struct kevy_id_lists *lists)
{
    struct kevy_key *key = &request->key;
    struct kevy_party consumer;
    size_t removed;

    if (request->retry_count >= 0)
        request->claim.counting = KEVY_COUNT_GIVEN;
    else if (request->wants_only_ids)
        request->claim.counting = KEVY_COUNT_KEPT;
    KEVY_TRY(kevy_consumer_enter(key, &request->group, call->argv[3], call->now_ms, &consumer));
    KEVY_TRY(kevy_acknowledge_listed(key, &request->group, lists, &removed));
    return kevy_claim_listed(key, &request->group, &consumer, &request->claim, lists);
}

static enum kevy_status reply_claimed(struct kevy_reply *reply, const struct request *request,
                                      const struct kevy_id_lists *lists)
{
    const struct kevy_delivery *deliveries = KEVY_ITEMS(&lists->deliveries, struct kevy_delivery);
    size_t count = KEVY_ITEM_COUNT(&lists->deliveries, struct kevy_delivery);
    struct kevy_stream_entry entry;

    kevy_reply_array(reply, count);
    for (size_t i = 0; i < count; i++) {
        if (request->wants_only_ids) {
            kevy_reply_id(reply, deliveries[i].id);
            continue;
        }
        KEVY_TRY(kevy_stream_get(&request->key, deliveries[i].id, &entry));
        kevy_reply_entry(reply, entry);
    }
    return KEVY_OK;
}

/* A time before 1970 or in the future counts as now. */
static enum kevy_status read_time(struct kevy_call *call, struct kevy_bytes text, bool is_idle_time,
                                  struct kevy_claim *claim)
{
    int64_t time_ms;

    KEVY_TRY(
        read_number(call, text, is_idle_time ? "IDLE option" : "TIME option", "XCLAIM", &time_ms));
    if (time_ms < 0 || time_ms > call->now_ms)
        claim->delivered_ms = call->now_ms;
    else
        claim->delivered_ms = is_idle_time ? call->now_ms - time_ms : time_ms;
    return KEVY_OK;
}

static enum kevy_status read_claim_options(struct kevy_call *call, size_t first,
                                           struct request *request)
{
    for (size_t i = first; i < call->argc; i++) {
        struct kevy_bytes word = call->argv[i];
        bool has_value = i + 1 < call->argc;

        if (kevy_bytes_is(word, "FORCE"))
            request->claim.is_forced = true;
        else if (kevy_bytes_is(word, "JUSTID"))
            request->wants_only_ids = true;
        else if (has_value && (kevy_bytes_is(word, "IDLE") || kevy_bytes_is(word, "TIME")))
            KEVY_TRY(
                read_time(call, call->argv[++i], kevy_bytes_is(word, "IDLE"), &request->claim));
        else if (has_value && kevy_bytes_is(word, "RETRYCOUNT"))
            KEVY_TRY(read_number(call, call->argv[++i], "RETRYCOUNT option", "XCLAIM",
                                 &request->retry_count));
        else if (has_value && kevy_bytes_is(word, "LASTID"))
            KEVY_TRY(kevy_id_of(call, call->argv[++i], &request->last_id));
        else
            return KEVY_REFUSE(call, "ERR Unrecognized XCLAIM option '%.*s'", KEVY_QUOTED(word));
    }
    return KEVY_OK;
}

static size_t end_of_ids(const struct kevy_call *call)
{
    struct kevy_stream_id id;
    size_t end = FIRST_ID;

    while (end < call->argc && kevy_parse_id(call->argv[end], &id))
        end++;
    return end;
}

static enum kevy_status list_named(struct kevy_call *call, const struct request *request,
                                   size_t end, struct kevy_id_lists *lists)
{
    struct kevy_stream_id id;
    bool exists;

    for (size_t i = FIRST_ID; i < end; i++) {
        KEVY_TRY(kevy_id_of(call, call->argv[i], &id));
        KEVY_TRY(has_entry(&request->key, id, &exists));
        if (exists)
            kevy_list_delivery(lists, (struct kevy_delivery){ id, (uint64_t)request->retry_count });
        else
            kevy_buffer_put(&lists->ids, &id, sizeof id);
    }
    return KEVY_OK;
}

static enum kevy_status claim_named(struct kevy_call *call, struct kevy_id_lists *lists,
                                    void *context)
{
    struct request *request = context;
    size_t end = end_of_ids(call);

    KEVY_TRY(read_claim_options(call, end, request));
    KEVY_TRY(list_named(call, request, end, lists));
    if (kevy_id_is_below(request->group.progress.last_id, request->last_id)) {
        request->group.progress.last_id = request->last_id;
        KEVY_TRY(kevy_group_advance(&request->key, &request->group));
    }
    KEVY_TRY(claim_listed(call, request, lists));
    return reply_claimed(call->reply, request, lists);
}

static enum kevy_status cmd_xclaim(struct kevy_call *call)
{
    struct request request = request_of(call);

    KEVY_TRY(kevy_open_group(call, &request.key, &request.group));
    KEVY_TRY(
        read_number(call, call->argv[4], "min-idle-time", "XCLAIM", &request.claim.min_idle_ms));
    return kevy_with_id_lists(call, claim_named, &request);
}

struct search {
    struct request request;
    struct kevy_id_range range;
    int64_t limit;
};

/* Takes one off the limit if it lists the entry. */
static enum kevy_status consider(struct search *search, const struct kevy_pending *pending,
                                 struct kevy_id_lists *lists)
{
    const struct kevy_claim *claim = &search->request.claim;
    bool exists;

    KEVY_TRY(has_entry(&search->request.key, pending->id, &exists));
    if (!exists)
        kevy_buffer_put(&lists->ids, &pending->id, sizeof pending->id);
    else if (kevy_pending_is_idle(pending, claim->min_idle_ms, claim->now_ms))
        kevy_list_delivery(lists, (struct kevy_delivery){ .id = pending->id });
    else
        return KEVY_OK;
    search->limit--;
    return KEVY_OK;
}

/* Gives the id at which the next search is to go on, or zero after the last entry. */
static enum kevy_status list_idle(struct search *search, struct kevy_id_lists *lists,
                                  struct kevy_stream_id *next_out)
{
    int64_t tries_left = search->limit * TRIES_PER_CLAIM;
    struct kevy_pending_walk walk;
    struct kevy_pending pending;

    *next_out = KEVY_ID_ZERO;
    KEVY_TRY(kevy_pending_walk(&search->request.key, &search->request.group, search->range,
                               KEVY_OLDEST_FIRST, &walk));
    for (; walk.span.left > 0; tries_left--) {
        KEVY_TRY(kevy_pending_next(&walk, &pending));
        if (tries_left == 0 || search->limit == 0) {
            *next_out = pending.id;
            break;
        }
        KEVY_TRY(consider(search, &pending, lists));
    }
    return KEVY_OK;
}

static enum kevy_status claim_idle(struct kevy_call *call, struct kevy_id_lists *lists,
                                   void *context)
{
    struct search *search = context;
    struct kevy_stream_id next;

    KEVY_TRY(list_idle(search, lists, &next));
    KEVY_TRY(claim_listed(call, &search->request, lists));
    size_t lost_count = KEVY_ITEM_COUNT(&lists->ids, struct kevy_stream_id);

    kevy_reply_array(call->reply, 3);
    kevy_reply_id(call->reply, next);
    KEVY_TRY(reply_claimed(call->reply, &search->request, lists));
    kevy_reply_array(call->reply, lost_count);
    for (size_t i = 0; i < lost_count; i++)
        kevy_reply_id(call->reply, KEVY_ITEMS(&lists->ids, struct kevy_stream_id)[i]);
    return KEVY_OK;
}

static enum kevy_status read_search_options(struct kevy_call *call, struct search *search)
{
    for (size_t i = FIRST_ID + 1; i < call->argc; i++) {
        if (kevy_bytes_is(call->argv[i], "JUSTID"))
            search->request.wants_only_ids = true;
        else if (i + 1 == call->argc || !kevy_bytes_is(call->argv[i], "COUNT"))
            return KEVY_SYNTAX;
        else if (!kevy_parse_integer(call->argv[++i], &search->limit) || search->limit < 1 ||
                 search->limit > AUTO_LIMIT_MAX)
            return KEVY_REFUSE(call, "ERR COUNT must be > 0");
    }
    return KEVY_OK;
}

static enum kevy_status cmd_xautoclaim(struct kevy_call *call)
{
    struct search search = { .request = request_of(call), .limit = DEFAULT_AUTO_LIMIT };
    struct request *request = &search.request;

    KEVY_TRY(read_number(call, call->argv[4], "min-idle-time", "XAUTOCLAIM",
                         &request->claim.min_idle_ms));
    KEVY_TRY(kevy_id_range_of(call, call->argv[FIRST_ID], KEVY_BYTES("+"), &search.range));
    KEVY_TRY(read_search_options(call, &search));
    KEVY_TRY(kevy_open_group(call, &request->key, &request->group));
    return kevy_with_id_lists(call, claim_idle, &search);
}

const struct kevy_command kevy_stream_claim_commands[] = {
    { .name = "xclaim",
      .run = cmd_xclaim,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .event = KEVY_EVENT_MISS,
      .syntax = "key group consumer min-idle-time id [id ...] [IDLE ms] "
                "[TIME unix-time-milliseconds] [RETRYCOUNT count] [FORCE] [JUSTID] [LASTID lastid]",
      .summary = "Gives some pending entries to another consumer." },
    { .name = "xautoclaim",
      .run = cmd_xautoclaim,
      .arity = -6,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .event = KEVY_EVENT_MISS,
      .syntax = "key group consumer min-idle-time start [COUNT count] [JUSTID]",
      .summary = "Looks for pending entries that have been idle, and gives them to a consumer." },
    { 0 },
};
