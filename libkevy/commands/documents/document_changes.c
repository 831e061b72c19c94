/* Commands that change documents. */
#include "commands/documents/documents.h"
#include "commands/groups.h"
#include "keyspace/keyspace.h"
#include "json/parse.h"
#include "json/sum.h"

struct editing {
    struct kevy_call *call;
    struct kevy_key key;
    struct kevy_json_path path;
    struct kevy_json_place place;
    struct kevy_buffer values; /* those of the request, packed */
    struct kevy_buffer scratch;
};

static enum kevy_status with_editing(struct kevy_call *call, struct kevy_bytes path,
                                     enum kevy_status (*work)(struct editing *editing))
{
    char memory[2][KEVY_USUAL_DOCUMENT_BYTES];
    struct editing editing;

    KEVY_TRY(kevy_path_of(call, path, &editing.path));
    editing.call = call;
    editing.values = kevy_buffer_over(memory[0], sizeof memory[0]);
    editing.scratch = kevy_buffer_over(memory[1], sizeof memory[1]);
    enum kevy_status status = work(&editing);

    kevy_buffer_free(&editing.values);
    kevy_buffer_free(&editing.scratch);
    if (status == KEVY_TOO_BIG)
        return KEVY_REFUSE(call, "ERR the document would be larger than %zu MiB",
                           KEVY_MAX_DOCUMENT_BYTES / KEVY_MIB);
    return status;
}

static enum kevy_status pack(struct editing *editing, struct kevy_bytes text, size_t outer_depth)
{
    struct kevy_error error;
    enum kevy_status status = kevy_json_parse(text, outer_depth, editing->call->db->keyspace->seed,
                                              &editing->values, &error);

    return status == KEVY_INVALID ? KEVY_REFUSE(editing->call, "%s", error.message) : status;
}

static enum kevy_status find(struct editing *editing)
{
    KEVY_TRY(kevy_open_first_as(editing->call, KEVY_TYPE_DOCUMENT, &editing->key));
    return kevy_document_find(&editing->key, &editing->path, &editing->place);
}

typedef enum kevy_status putter(struct kevy_key *key, const struct kevy_json_place *place,
                                struct kevy_bytes value);

/* The reply is a null if a condition fails, or the path ends before the value's parent. */
static enum kevy_status put_value(struct editing *editing, bool may_exist, bool may_be_new,
                                  putter *put)
{
    struct kevy_call *call = editing->call;
    const struct kevy_json_place *place = &editing->place;

    KEVY_TRY(pack(editing, call->argv[3], editing->path.step_count));
    KEVY_TRY(find(editing));
    if (!(kevy_place_has_value(place) ? may_exist : may_be_new))
        return kevy_reply_null(call->reply);
    if (!kevy_key_exists(&editing->key) && editing->path.step_count > 0)
        return KEVY_REFUSE(call, "ERR new objects must be created at the root");
    if (kevy_place_lacks_child_of(place, KEVY_JSON_ARRAY))
        return KEVY_REFUSE(call, "ERR array index out of range");
    if (!kevy_place_can_be_set(place))
        return kevy_reply_null(call->reply);
    KEVY_TRY(put(&editing->key, place, kevy_buffer_bytes(&editing->values)));
    return kevy_reply_ok(call->reply);
}

static enum kevy_status set(struct editing *editing)
{
    const struct kevy_call *call = editing->call;
    bool must_be_new = call->argc == 5 && kevy_bytes_is(call->argv[4], "NX");
    bool must_exist = call->argc == 5 && kevy_bytes_is(call->argv[4], "XX");

    if (call->argc > 4 && !must_be_new && !must_exist)
        return KEVY_SYNTAX;
    return put_value(editing, !must_be_new, !must_exist, kevy_document_set);
}

static enum kevy_status merge(struct editing *editing)
{
    return put_value(editing, true, true, kevy_document_merge);
}

static enum kevy_status delete_value(struct editing *editing)
{
    if (editing->call->argc > 3)
        return KEVY_WRONG_ARITY;
    KEVY_TRY(find(editing));
    if (kevy_place_has_value(&editing->place))
        KEVY_TRY(kevy_document_delete(&editing->key, &editing->place));
    return kevy_reply_int(editing->call->reply, kevy_place_has_value(&editing->place));
}

/* For a value that is changed as it stands. A legacy path must lead to one of this kind. */
static enum kevy_status find_kind(struct editing *editing, enum kevy_json_kind kind,
                                  const char *fault)
{
    KEVY_TRY(find(editing));
    if (!kevy_key_exists(&editing->key))
        return KEVY_REFUSE(editing->call,
                           "ERR could not perform this operation on a key that doesn't exist");
    if (!editing->path.is_legacy || kevy_place_holds(&editing->place, kind))
        return KEVY_OK;
    return kevy_refuse_path(editing->call, &editing->path, fault);
}

/* Writes all of the reply but the result, and returns whether one is wanted. */
static bool begin_matches(const struct editing *editing, enum kevy_json_kind kind)
{
    struct kevy_reply *reply = editing->call->reply;
    bool has_value = kevy_place_has_value(&editing->place);
    bool has_result = kevy_place_holds(&editing->place, kind);

    if (!editing->path.is_legacy)
        kevy_reply_array(reply, has_value);
    if (has_value && !has_result)
        kevy_reply_null(reply);
    return has_result;
}

static enum kevy_status append(struct editing *editing)
{
    struct kevy_call *call = editing->call;
    size_t first = call->argc > 3 ? 3 : 2;

    for (size_t i = first; i < call->argc; i++)
        KEVY_TRY(pack(editing, call->argv[i], editing->path.step_count + 1));
    KEVY_TRY(find_kind(editing, KEVY_JSON_ARRAY, "does not exist or is not an array"));
    if (!begin_matches(editing, KEVY_JSON_ARRAY))
        return KEVY_OK;
    size_t count = kevy_place_span(&editing->place)->head.count + call->argc - first;

    KEVY_TRY(
        kevy_document_append(&editing->key, &editing->place, kevy_buffer_bytes(&editing->values)));
    return kevy_reply_int(call->reply, (int64_t)count);
}

static enum kevy_status add_and_store(struct editing *editing, struct kevy_bytes increment,
                                      struct kevy_buffer *sum)
{
    struct kevy_bytes old;

    KEVY_TRY(kevy_document_lend(&editing->key, &editing->place, &editing->scratch, &old));
    if (!kevy_json_add(kevy_json_node_of(old).body, increment, sum))
        return KEVY_REFUSE(editing->call,
                           "ERR the numbers and their sum must be below 1e%d, with at most %d "
                           "decimals",
                           KEVY_MAX_SUM_DIGITS, KEVY_MAX_SUM_DECIMALS);
    editing->scratch.len = 0;
    kevy_json_put(&editing->scratch, KEVY_JSON_NUMBER, kevy_buffer_bytes(sum));
    return kevy_document_set(&editing->key, &editing->place, kevy_buffer_bytes(&editing->scratch));
}

/* RESP3 has numbers of its own. In RESP2 the answer is JSON. */
static enum kevy_status reply_sum(const struct editing *editing, struct kevy_bytes sum)
{
    struct kevy_reply *reply = editing->call->reply;
    int64_t integer;

    if (reply->resp3 && !begin_matches(editing, KEVY_JSON_NUMBER))
        return KEVY_OK;
    if (reply->resp3)
        return kevy_parse_integer(sum, &integer) ? kevy_reply_int(reply, integer)
                                                 : kevy_reply_double_text(reply, sum);
    if (editing->path.is_legacy)
        return kevy_reply_bulk(reply, sum);
    if (sum.len == 0)
        return kevy_reply_text(reply, kevy_place_has_value(&editing->place) ? "[null]" : "[]");
    char *room = kevy_reply_bulk_room(reply, sum.len + 2);

    if (room == NULL)
        return KEVY_NO_MEMORY;
    *room++ = '[';
    *kevy_bytes_copy(room, sum) = ']';
    return KEVY_OK;
}

static enum kevy_status increase(struct editing *editing)
{
    char memory[KEVY_SUM_TEXT_MAX];
    struct kevy_buffer sum = kevy_buffer_over(memory, sizeof memory);

    KEVY_TRY(pack(editing, editing->call->argv[3], 0));
    struct kevy_json_node increment = kevy_json_node_of(kevy_buffer_bytes(&editing->values));

    if (increment.head.kind != KEVY_JSON_NUMBER)
        return KEVY_REFUSE(editing->call, "ERR the increment is not a number");
    KEVY_TRY(find_kind(editing, KEVY_JSON_NUMBER, "does not exist or is not a number"));
    if (kevy_place_holds(&editing->place, KEVY_JSON_NUMBER))
        KEVY_TRY(add_and_store(editing, increment.body, &sum));
    return reply_sum(editing, kevy_buffer_bytes(&sum));
}

static enum kevy_status cmd_set(struct kevy_call *call)
{
    return with_editing(call, call->argv[2], set);
}

static enum kevy_status cmd_merge(struct kevy_call *call)
{
    return with_editing(call, call->argv[2], merge);
}

static enum kevy_status cmd_del(struct kevy_call *call)
{
    return with_editing(call, kevy_optional_path(call), delete_value);
}

static enum kevy_status cmd_arrappend(struct kevy_call *call)
{
    return with_editing(call, call->argc > 3 ? call->argv[2] : KEVY_BYTES("."), append);
}

static enum kevy_status cmd_numincrby(struct kevy_call *call)
{
    return with_editing(call, call->argv[2], increase);
}

const struct kevy_command kevy_document_change_commands[] = {
    { .name = "json.set",
      .run = cmd_set,
      .arity = -4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key path value [NX | XX]",
      .summary = "Stores a document, or a value at a path in one." },
    { .name = "json.merge",
      .run = cmd_merge,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key path patch",
      .summary = "Applies a JSON merge patch to the value at a path." },
    { .name = "json.del",
      .run = cmd_del,
      .arity = -2,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key [path]",
      .summary = "Removes a document, or the value at a path in one." },
    { .name = "json.arrappend",
      .run = cmd_arrappend,
      .arity = -3,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_INSERT),
      .syntax = "key [path] value [value ...]",
      .summary = "Adds values to the end of the array at a path." },
    { .name = "json.numincrby",
      .run = cmd_numincrby,
      .arity = 4,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_ACCESS | KEVY_KEY_UPDATE),
      .syntax = "key path increment",
      .summary = "Adds to the number at a path, without rounding." },
    { 0 },
};
