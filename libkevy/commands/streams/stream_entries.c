/* Commands on the entries that a stream has or has had. */
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

static enum kevy_status cmd_xlen(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    return kevy_reply_int(call->reply, (int64_t)kevy_stream_length(&key));
}

static enum kevy_status read_range_limit(const struct kevy_call *call, int64_t *limit_out)
{
    *limit_out = INT64_MAX;
    for (size_t i = 4; i < call->argc; i += 2) {
        if (i + 1 == call->argc || !kevy_bytes_is(call->argv[i], "COUNT"))
            return KEVY_SYNTAX;
        KEVY_TRY(kevy_integer_of(call->argv[i + 1], limit_out));
    }
    return KEVY_OK;
}

static enum kevy_status reply_range(struct kevy_call *call, struct kevy_bytes first,
                                    struct kevy_bytes last, enum kevy_stream_order order)
{
    struct kevy_id_range range;
    struct kevy_stream_walk walk;
    struct kevy_key key;
    int64_t limit;

    KEVY_TRY(kevy_id_range_of(call, first, last, &range));
    KEVY_TRY(read_range_limit(call, &limit));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    if (limit <= 0 && kevy_key_exists(&key))
        return kevy_reply_null_array(call->reply);
    KEVY_TRY(kevy_stream_walk(&key, range, order, &walk));
    walk.span.left = kevy_min(walk.span.left, (uint64_t)limit);
    return kevy_reply_entries(call->reply, &walk);
}

static enum kevy_status cmd_xrange(struct kevy_call *call)
{
    return reply_range(call, call->argv[2], call->argv[3], KEVY_OLDEST_FIRST);
}

static enum kevy_status cmd_xrevrange(struct kevy_call *call)
{
    return reply_range(call, call->argv[3], call->argv[2], KEVY_NEWEST_FIRST);
}

static enum kevy_status delete_entries(struct kevy_call *call, struct kevy_id_lists *lists,
                                       void *key)
{
    size_t removed;

    KEVY_TRY(kevy_list_ids(call, 2, &lists->ids));
    KEVY_TRY(kevy_stream_delete(key, KEVY_ITEMS(&lists->ids, struct kevy_stream_id), call->argc - 2,
                                &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_xdel(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    if (!kevy_key_exists(&key))
        return kevy_reply_int(call->reply, 0);
    return kevy_with_id_lists(call, delete_entries, &key);
}

/* What XSETID sets. */
struct new_history {
    struct kevy_stream_id last_id;
    struct kevy_stream_id max_deleted_id; /* zero to keep it */
    int64_t added_count;                  /* negative to keep it */
};

static enum kevy_status read_history_option(struct kevy_call *call, const struct kevy_bytes *words,
                                            struct new_history *wanted)
{
    if (kevy_bytes_is(words[0], "ENTRIESADDED")) {
        KEVY_TRY(kevy_integer_of(words[1], &wanted->added_count));
        return wanted->added_count < 0 ? KEVY_REFUSE(call, "ERR entries_added must be positive")
                                       : KEVY_OK;
    }
    if (!kevy_bytes_is(words[0], "MAXDELETEDID"))
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_id_of(call, words[1], &wanted->max_deleted_id));
    if (kevy_id_is_below(wanted->last_id, wanted->max_deleted_id))
        return KEVY_REFUSE(call, "ERR The ID specified in XSETID is smaller than the provided "
                                 "max_deleted_entry_id");
    return KEVY_OK;
}

static enum kevy_status check_history(struct kevy_call *call, const struct kevy_key *key,
                                      const struct new_history *wanted)
{
    struct kevy_stream_id newest_id;

    if (!kevy_key_exists(key))
        return KEVY_NOT_FOUND;
    if (kevy_id_is_below(wanted->last_id, kevy_stream_history_of(key).max_deleted_id))
        return KEVY_REFUSE(
            call, "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
    KEVY_TRY(kevy_stream_end_id(key, KEVY_NEWEST_FIRST, &newest_id));
    if (kevy_id_is_below(wanted->last_id, newest_id))
        return KEVY_REFUSE(
            call, "ERR The ID specified in XSETID is smaller than the target stream top item");
    if (wanted->added_count >= 0 && (uint64_t)wanted->added_count < kevy_stream_length(key))
        return KEVY_REFUSE(call, "ERR The entries_added specified in XSETID is smaller than the "
                                 "target stream length");
    return KEVY_OK;
}

static enum kevy_status set_history(struct kevy_key *key, const struct new_history *wanted)
{
    struct kevy_stream_history history = kevy_stream_history_of(key);

    history.last_id = wanted->last_id;
    if (!kevy_id_equal(wanted->max_deleted_id, KEVY_ID_ZERO))
        history.max_deleted_id = wanted->max_deleted_id;
    if (wanted->added_count >= 0)
        history.added_count = (uint64_t)wanted->added_count;
    return kevy_stream_set_history(key, history);
}

static enum kevy_status cmd_xsetid(struct kevy_call *call)
{
    struct new_history wanted = { .added_count = -1 };
    struct kevy_key key;

    KEVY_TRY(kevy_id_of(call, call->argv[2], &wanted.last_id));
    for (size_t i = 3; i < call->argc; i += 2) {
        if (i + 1 == call->argc)
            return KEVY_SYNTAX;
        KEVY_TRY(read_history_option(call, call->argv + i, &wanted));
    }
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    KEVY_TRY(check_history(call, &key, &wanted));
    KEVY_TRY(set_history(&key, &wanted));
    return kevy_reply_ok(call->reply);
}

const struct kevy_command kevy_stream_entry_commands[] = {
    { .name = "xlen",
      .run = cmd_xlen,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the entries of a stream." },
    { .name = "xrange",
      .run = cmd_xrange,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start end [COUNT count]",
      .summary = "Reads the entries between two ids, oldest first." },
    { .name = "xrevrange",
      .run = cmd_xrevrange,
      .arity = -4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key end start [COUNT count]",
      .summary = "Reads the entries between two ids, newest first." },
    { .name = "xdel",
      .run = cmd_xdel,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key id [id ...]",
      .summary = "Deletes entries by id." },
    { .name = "xsetid",
      .run = cmd_xsetid,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
      .summary = "Sets what a stream remembers of its past entries." },
    { 0 },
};
