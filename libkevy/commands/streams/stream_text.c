#include "commands/streams/stream_text.h"

enum { ID_TEXT_MAX = 127, USUAL_LIST_LENGTH = 128 };

static bool parse_part(struct kevy_bytes text, uint64_t *number_out)
{
    int64_t number;

    if (!kevy_parse_integer(text, &number))
        return kevy_parse_unsigned_loosely(text, number_out);
    *number_out = (uint64_t)number;
    return number >= 0;
}

bool kevy_parse_id(struct kevy_bytes text, struct kevy_stream_id *id)
{
    struct kevy_bytes ms;

    if (text.len > ID_TEXT_MAX)
        return false;
    bool has_sequence = kevy_bytes_cut(&text, '-', &ms);

    return parse_part(ms, &id->ms) && (!has_sequence || parse_part(text, &id->sequence));
}

static enum kevy_status read_id(struct kevy_call *call, struct kevy_bytes text,
                                struct kevy_stream_id *id)
{
    if (!kevy_parse_id(text, id))
        return KEVY_REFUSE(call, "ERR Invalid stream ID specified as stream command argument");
    return KEVY_OK;
}

static enum kevy_status read_id_or_end(struct kevy_call *call, struct kevy_bytes text,
                                       struct kevy_stream_id *id)
{
    if (text.len != 1 || (text.data[0] != '-' && text.data[0] != '+'))
        return read_id(call, text, id);
    *id = text.data[0] == '-' ? KEVY_ID_ZERO : KEVY_ID_MAX;
    return KEVY_OK;
}

enum kevy_status kevy_id_of(struct kevy_call *call, struct kevy_bytes text,
                            struct kevy_stream_id *id_out)
{
    *id_out = KEVY_ID_ZERO;
    return read_id(call, text, id_out);
}

enum kevy_status kevy_id_or_end_of(struct kevy_call *call, struct kevy_bytes text,
                                   struct kevy_stream_id *id_out)
{
    *id_out = KEVY_ID_ZERO;
    return read_id_or_end(call, text, id_out);
}

static enum kevy_status read_bound(struct kevy_call *call, struct kevy_bytes text, bool is_first,
                                   struct kevy_stream_id *id)
{
    if (text.len < 2 || text.data[0] != '(')
        return read_id_or_end(call, text, id);
    KEVY_TRY(read_id(call, kevy_bytes_after(text, 1), id));
    if (kevy_id_equal(*id, is_first ? KEVY_ID_MAX : KEVY_ID_ZERO))
        return KEVY_REFUSE(call, "ERR invalid %s ID for the interval", is_first ? "start" : "end");
    *id = is_first ? kevy_id_after(*id) : kevy_id_before(*id);
    return KEVY_OK;
}

enum kevy_status kevy_id_range_of(struct kevy_call *call, struct kevy_bytes first,
                                  struct kevy_bytes last, struct kevy_id_range *range_out)
{
    *range_out = KEVY_ALL_IDS;
    KEVY_TRY(read_bound(call, first, true, &range_out->first));
    return read_bound(call, last, false, &range_out->last);
}

enum kevy_status kevy_reply_id(struct kevy_reply *reply, struct kevy_stream_id id)
{
    char room[KEVY_ID_TEXT_MAX];

    return kevy_reply_bulk(reply, kevy_id_text(room, id));
}

enum kevy_status kevy_reply_entry(struct kevy_reply *reply, struct kevy_stream_entry entry)
{
    struct kevy_bytes name;
    struct kevy_bytes value;

    kevy_reply_array(reply, 2);
    kevy_reply_id(reply, entry.id);
    kevy_reply_array(reply, 2 * entry.fields_left);
    while (kevy_stream_next_field(&entry, &name, &value)) {
        kevy_reply_bulk(reply, name);
        kevy_reply_bulk(reply, value);
    }
    return KEVY_OK;
}

enum kevy_status kevy_reply_entries(struct kevy_reply *reply, struct kevy_stream_walk *walk)
{
    struct kevy_stream_entry entry;

    kevy_reply_array(reply, walk->span.left);
    while (walk->span.left > 0) {
        KEVY_TRY(kevy_stream_next(walk, &entry));
        kevy_reply_entry(reply, entry);
    }
    return KEVY_OK;
}

enum kevy_status kevy_open_group(struct kevy_call *call, struct kevy_key *key_out,
                                 struct kevy_party *group_out)
{
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, key_out));
    enum kevy_status status = kevy_party_find(key_out, NULL, call->argv[2], group_out);

    if (status == KEVY_NOT_FOUND)
        return KEVY_REFUSE(call, "NOGROUP No such key '%.*s' or consumer group '%.*s'",
                           KEVY_QUOTED(call->argv[1]), KEVY_QUOTED(call->argv[2]));
    return status;
}

enum kevy_status kevy_find_group_of_subcommand(struct kevy_call *call, const struct kevy_key *key,
                                               struct kevy_party *group_out)
{
    enum kevy_status status = kevy_party_find(key, NULL, call->argv[3], group_out);

    if (status == KEVY_NOT_FOUND)
        return KEVY_REFUSE(call, "NOGROUP No such consumer group '%.*s' for key name '%.*s'",
                           KEVY_QUOTED(call->argv[3]), KEVY_QUOTED(call->argv[2]));
    return status;
}

enum kevy_status kevy_refuse_subcommand_syntax(struct kevy_call *call, const char *parent)
{
    return KEVY_REFUSE(
        call, "ERR unknown subcommand or wrong number of arguments for '%.*s'. Try %s HELP.",
        KEVY_QUOTED(call->argv[1]), parent);
}

enum kevy_status kevy_with_id_lists(struct kevy_call *call, kevy_id_lists_user *use, void *context)
{
    struct kevy_stream_id ids[USUAL_LIST_LENGTH];
    struct kevy_delivery deliveries[USUAL_LIST_LENGTH];
    struct kevy_id_lists lists = { kevy_buffer_over((char *)ids, sizeof ids),
                                   kevy_buffer_over((char *)deliveries, sizeof deliveries) };
    enum kevy_status status = use(call, &lists, context);

    kevy_buffer_free(&lists.ids);
    kevy_buffer_free(&lists.deliveries);
    return status;
}

enum kevy_status kevy_list_ids(struct kevy_call *call, size_t first, struct kevy_buffer *ids)
{
    struct kevy_stream_id id;

    for (size_t i = first; i < call->argc; i++) {
        KEVY_TRY(kevy_id_of(call, call->argv[i], &id));
        kevy_buffer_put(ids, &id, sizeof id);
    }
    return ids->failed ? KEVY_NO_MEMORY : KEVY_OK;
}

enum kevy_status kevy_claim_listed(struct kevy_key *key, const struct kevy_party *group,
                                   struct kevy_party *consumer, const struct kevy_claim *claim,
                                   struct kevy_id_lists *lists)
{
    size_t count = KEVY_ITEM_COUNT(&lists->deliveries, struct kevy_delivery);

    if (lists->deliveries.failed)
        return KEVY_NO_MEMORY;
    KEVY_TRY(kevy_pending_claim(key, group, consumer, claim,
                                KEVY_ITEMS(&lists->deliveries, struct kevy_delivery), &count));
    lists->deliveries.len = count * sizeof(struct kevy_delivery);
    return KEVY_OK;
}

enum kevy_status kevy_acknowledge_listed(struct kevy_key *key, const struct kevy_party *group,
                                         const struct kevy_id_lists *lists, size_t *removed_out)
{
    if (lists->ids.failed)
        return KEVY_NO_MEMORY;
    return kevy_pending_acknowledge(key, group, KEVY_ITEMS(&lists->ids, struct kevy_stream_id),
                                    KEVY_ITEM_COUNT(&lists->ids, struct kevy_stream_id),
                                    removed_out);
}
