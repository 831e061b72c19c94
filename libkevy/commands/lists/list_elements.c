/* Commands that reach into a list, by index or by content. */
#include "commands/arguments.h"
#include "commands/groups.h"
#include "commands/lists/list_reply.h"

static enum kevy_status cmd_llen(struct kevy_call *call)
{
    struct kevy_key key;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    return kevy_reply_int(call->reply, (int64_t)kevy_list_count(&key));
}

/* A negative index counts from the tail. One outside the list gives at least its count. */
static enum kevy_status parse_index(const struct kevy_key *key, struct kevy_bytes text,
                                    size_t *index_out)
{
    int64_t index;

    KEVY_TRY(kevy_integer_of(text, &index));
    *index_out = (size_t)index + (index < 0 ? kevy_list_count(key) : 0);
    return KEVY_OK;
}

static enum kevy_status cmd_lindex(struct kevy_call *call)
{
    struct kevy_key key;
    size_t index = 0;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    if (kevy_key_exists(&key))
        KEVY_TRY(parse_index(&key, call->argv[2], &index));
    if (index >= kevy_list_count(&key))
        return kevy_reply_null(call->reply);
    return kevy_reply_elements(call->reply, &key, KEVY_LIST_HEAD, index, 1);
}

static enum kevy_status cmd_lset(struct kevy_call *call)
{
    struct kevy_key key;
    size_t index;

    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    if (!kevy_key_exists(&key))
        return KEVY_NOT_FOUND;
    KEVY_TRY(parse_index(&key, call->argv[2], &index));
    if (index >= kevy_list_count(&key))
        return KEVY_REFUSE(call, "ERR index out of range");
    KEVY_TRY(kevy_list_set(&key, index, call->argv[3]));
    return kevy_reply_ok(call->reply);
}

/* For "key start stop". */
static enum kevy_status open_range(struct kevy_call *call, struct kevy_key *key_out,
                                   struct kevy_index_range *range_out)
{
    int64_t start;
    int64_t stop;

    KEVY_TRY(kevy_integer_of(call->argv[2], &start));
    KEVY_TRY(kevy_integer_of(call->argv[3], &stop));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, key_out));
    *range_out = kevy_index_range_of(start, stop, kevy_list_count(key_out));
    return KEVY_OK;
}

KEVY_HOT_LOOP static enum kevy_status
reply_range(struct kevy_reply *reply, const struct kevy_key *key, struct kevy_index_range range)
{
    kevy_reply_array(reply, range.count);
    return kevy_reply_elements(reply, key, KEVY_LIST_HEAD, range.first, range.count);
}

static enum kevy_status cmd_lrange(struct kevy_call *call)
{
    struct kevy_index_range range;
    struct kevy_key key;

    KEVY_TRY(open_range(call, &key, &range));
    return reply_range(call->reply, &key, range);
}

static enum kevy_status cmd_ltrim(struct kevy_call *call)
{
    struct kevy_index_range range;
    struct kevy_key key;

    KEVY_TRY(open_range(call, &key, &range));
    KEVY_TRY(kevy_list_trim(&key, range.first, range.count));
    return kevy_reply_ok(call->reply);
}

/* A number whose sign says from which end it counts. */
static enum kevy_status parse_directed(struct kevy_call *call, struct kevy_bytes text,
                                       enum kevy_list_end *from_out, size_t *number_out)
{
    int64_t number;

    KEVY_TRY(kevy_integer_within(call, text, -INT64_MAX, INT64_MAX, &number));
    *from_out = number < 0 ? KEVY_LIST_TAIL : KEVY_LIST_HEAD;
    *number_out = (size_t)(number < 0 ? -number : number);
    return KEVY_OK;
}

static size_t all_if_zero(size_t limit)
{
    return limit > 0 ? limit : SIZE_MAX;
}

static enum kevy_status cmd_lrem(struct kevy_call *call)
{
    enum kevy_list_end from;
    struct kevy_key key;
    size_t limit;
    size_t removed;

    KEVY_TRY(parse_directed(call, call->argv[2], &from, &limit));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    KEVY_TRY(kevy_list_remove(&key, from, all_if_zero(limit), call->argv[3], &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

static enum kevy_status cmd_linsert(struct kevy_call *call)
{
    bool is_after = kevy_bytes_is(call->argv[2], "AFTER");
    struct kevy_list_walk walk;
    struct kevy_key key;
    size_t index;

    if (!is_after && !kevy_bytes_is(call->argv[2], "BEFORE"))
        return KEVY_SYNTAX;
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    KEVY_TRY(kevy_list_walk(&key, KEVY_LIST_HEAD, 0, &walk));
    size_t reach = kevy_list_count(&key);
    enum kevy_status status = kevy_list_find(&walk, call->argv[3], &reach, &index);

    if (status == KEVY_NOT_FOUND)
        return kevy_reply_int(call->reply, kevy_key_exists(&key) ? -1 : 0);
    KEVY_TRY(status);
    KEVY_TRY(kevy_list_insert(&key, index, is_after, call->argv + 3));
    return kevy_reply_int(call->reply, (int64_t)kevy_list_count(&key));
}

struct search {
    enum kevy_list_end from;
    size_t rank; /* of the first match that is wanted, from one */
    size_t count;
    size_t reach;
    bool has_count;
};

static enum kevy_status parse_search_option(struct kevy_call *call, struct kevy_bytes name,
                                            struct kevy_bytes value, struct search *search)
{
    if (kevy_bytes_is(name, "MAXLEN"))
        return kevy_count_of(call, value, 0, "ERR MAXLEN can't be negative", &search->reach);
    if (kevy_bytes_is(name, "COUNT")) {
        search->has_count = true;
        return kevy_count_of(call, value, 0, "ERR COUNT can't be negative", &search->count);
    }
    if (!kevy_bytes_is(name, "RANK"))
        return KEVY_SYNTAX;
    KEVY_TRY(parse_directed(call, value, &search->from, &search->rank));
    if (search->rank == 0)
        return KEVY_REFUSE(call, "ERR RANK can't be zero: use 1 to start from the first match, 2 "
                                 "from the second ... or use negative to start from the end of "
                                 "the list");
    return KEVY_OK;
}

/* Replies with each index, and counts them in `*found`. */
static enum kevy_status reply_matches(struct kevy_call *call, const struct kevy_key *key,
                                      const struct search *search, size_t *found)
{
    size_t reach = kevy_min(all_if_zero(search->reach), kevy_list_count(key));
    struct kevy_list_walk walk;
    size_t index;

    KEVY_TRY(kevy_list_walk(key, search->from, 0, &walk));
    for (size_t rank = 1; *found < all_if_zero(search->count); rank++) {
        enum kevy_status status = kevy_list_find(&walk, call->argv[2], &reach, &index);

        if (status != KEVY_OK)
            return status == KEVY_NOT_FOUND ? KEVY_OK : status;
        if (rank >= search->rank) {
            kevy_reply_int(call->reply, (int64_t)index);
            ++*found;
        }
    }
    return KEVY_OK;
}

static enum kevy_status cmd_lpos(struct kevy_call *call)
{
    struct search search = { .from = KEVY_LIST_HEAD, .rank = 1, .count = 1 };
    size_t mark = kevy_reply_mark(call->reply);
    struct kevy_key key;
    size_t found = 0;

    for (size_t i = 3; i < call->argc; i += 2) {
        if (i + 1 == call->argc)
            return KEVY_SYNTAX;
        KEVY_TRY(parse_search_option(call, call->argv[i], call->argv[i + 1], &search));
    }
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_LIST, &key));
    KEVY_TRY(reply_matches(call, &key, &search, &found));
    if (search.has_count)
        return kevy_reply_array_at(call->reply, mark, found);
    return found > 0 ? KEVY_OK : kevy_reply_null(call->reply);
}

const struct kevy_command kevy_list_element_commands[] = {
    { .name = "llen",
      .run = cmd_llen,
      .arity = 2,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key",
      .summary = "Counts the elements of a list." },
    { .name = "lindex",
      .run = cmd_lindex,
      .arity = 3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key index",
      .summary = "Reads one element; a negative index counts from the tail." },
    { .name = "lset",
      .run = cmd_lset,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key index element",
      .summary = "Replaces the element at an index." },
    { .name = "lrange",
      .run = cmd_lrange,
      .arity = 4,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key start stop",
      .summary = "Reads the elements from one index to another, both included." },
    { .name = "ltrim",
      .run = cmd_ltrim,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key start stop",
      .summary = "Keeps only the elements from one index to another." },
    { .name = "lrem",
      .run = cmd_lrem,
      .arity = 4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key count element",
      .summary = "Removes equal elements: the first few, the last few or all." },
    { .name = "linsert",
      .run = cmd_linsert,
      .arity = 5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key <BEFORE | AFTER> pivot element",
      .summary = "Adds an element beside the first that equals the pivot." },
    { .name = "lpos",
      .run = cmd_lpos,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key element [RANK rank] [COUNT num-matches] [MAXLEN len]",
      .summary = "Finds where an element is in a list." },
    { 0 },
};
