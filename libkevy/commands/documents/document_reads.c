/* Commands that read documents. A path that starts with "$" is answered with an array of its
 * matches, of which there is one at most, and a legacy path with the value itself. */
#include "base/limits.h"
#include "commands/documents/documents.h"
#include "commands/groups.h"
#include "commands/merge.h"
#include "json/quoting.h"
#include "json/render.h"
#include "json/sum.h"

/* Below what the head of a container can say. */

/* An answer is put together packed, and then written out. */
struct reading {
    struct kevy_call *call;
    struct kevy_key key;
    struct kevy_json_style style;
    struct kevy_json_path path;
    struct kevy_buffer packed;
    struct kevy_buffer text;
};

/* KEVY_NOT_FOUND if there is no match, and no array to say so. */
static enum kevy_status put_match(struct reading *reading, bool is_in_array)
{
    struct kevy_json_place place;

    KEVY_TRY(kevy_document_find(&reading->key, &reading->path, &place));
    bool has_value = kevy_place_has_value(&place);

    if (!is_in_array)
        return has_value ? kevy_document_copy(&reading->key, &place, &reading->packed)
                         : KEVY_NOT_FOUND;
    size_t start = kevy_json_begin(&reading->packed, KEVY_JSON_ARRAY);

    if (has_value)
        KEVY_TRY(kevy_document_copy(&reading->key, &place, &reading->packed));
    kevy_json_end(&reading->packed, start, has_value);
    return KEVY_OK;
}

static enum kevy_status reply_packed(struct reading *reading)
{
    kevy_json_render_in(&reading->style, kevy_buffer_bytes(&reading->packed), &reading->text);
    if (reading->packed.failed || reading->text.failed)
        return KEVY_NO_MEMORY;
    return kevy_reply_bulk(reading->call->reply, kevy_buffer_bytes(&reading->text));
}

static enum kevy_status with_reading(struct kevy_call *call,
                                     enum kevy_status (*work)(struct reading *reading))
{
    char memory[2][KEVY_USUAL_DOCUMENT_BYTES];
    struct reading reading;

    reading.call = call;
    reading.style = (struct kevy_json_style){ 0 };
    reading.packed = kevy_buffer_over(memory[0], sizeof memory[0]);
    reading.packed.limit = KEVY_MAX_SELECTED_BYTES;
    reading.text = kevy_buffer_over(memory[1], sizeof memory[1]);
    reading.text.limit = KEVY_MAX_STRING_BYTES;
    enum kevy_status status = work(&reading);

    if (reading.packed.is_full || reading.text.is_full)
        status = KEVY_TOO_BIG;
    kevy_buffer_free(&reading.packed);
    kevy_buffer_free(&reading.text);
    return status;
}

static struct kevy_bytes *option_of(struct kevy_json_style *style, struct kevy_bytes word)
{
    if (kevy_bytes_is(word, "INDENT"))
        return &style->indent;
    if (kevy_bytes_is(word, "NEWLINE"))
        return &style->newline;
    return kevy_bytes_is(word, "SPACE") ? &style->space : NULL;
}

/* Moves `*next` past any options, and returns whether a path is there. NOESCAPE asks for the only
 * way in which text is written. */
static bool find_path(struct reading *reading, size_t *next)
{
    const struct kevy_call *call = reading->call;

    for (; *next < call->argc; ++*next) {
        struct kevy_bytes *option = option_of(&reading->style, call->argv[*next]);

        if (option != NULL && *next + 1 < call->argc)
            *option = call->argv[++*next];
        else if (!kevy_bytes_is(call->argv[*next], "NOESCAPE"))
            return true;
    }
    return false;
}

static enum kevy_status put_named_matches(struct reading *reading, bool are_in_arrays)
{
    size_t start = kevy_json_begin(&reading->packed, KEVY_JSON_OBJECT);

    for (size_t next = 2; find_path(reading, &next); next++) {
        KEVY_TRY(kevy_path_of(reading->call, reading->call->argv[next], &reading->path));
        kevy_json_put_string(&reading->packed, reading->path.text);
        KEVY_TRY(put_match(reading, are_in_arrays));
    }
    kevy_json_end(&reading->packed, start, 0);
    return KEVY_OK;
}

static enum kevy_status get(struct reading *reading)
{
    struct kevy_call *call = reading->call;
    bool are_in_arrays = false;
    size_t count = 0;

    for (size_t next = 2; find_path(reading, &next); next++, count++) {
        KEVY_TRY(kevy_path_of(call, call->argv[next], &reading->path));
        are_in_arrays |= !reading->path.is_legacy;
    }
    if (count == 0)
        KEVY_TRY(kevy_path_of(call, KEVY_BYTES("."), &reading->path));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_DOCUMENT, &reading->key));
    if (!kevy_key_exists(&reading->key))
        return kevy_reply_null(call->reply);
    enum kevy_status status = (count > 1 ? put_named_matches : put_match)(reading, are_in_arrays);

    if (status == KEVY_NOT_FOUND)
        return kevy_refuse_path(call, &reading->path, "does not exist");
    return status == KEVY_OK ? reply_packed(reading) : status;
}

static enum kevy_status reply_one_of_many(struct reading *reading, struct kevy_bytes name)
{
    enum kevy_status status = KEVY_NOT_FOUND;

    reading->packed.len = 0;
    reading->text.len = 0;
    KEVY_TRY(kevy_key_open(reading->call->db, name, &reading->key));
    if (kevy_key_type(&reading->key) == KEVY_TYPE_DOCUMENT)
        status = put_match(reading, !reading->path.is_legacy);
    if (status == KEVY_NOT_FOUND)
        return kevy_reply_null(reading->call->reply);
    return status == KEVY_OK ? reply_packed(reading) : status;
}

static enum kevy_status get_many(struct reading *reading)
{
    struct kevy_call *call = reading->call;

    KEVY_TRY(kevy_path_of(call, call->argv[call->argc - 1], &reading->path));
    kevy_reply_array(call->reply, call->argc - 2);
    for (size_t i = 1; i < call->argc - 1 && !call->reply->out->failed; i++)
        KEVY_TRY(reply_one_of_many(reading, call->argv[i]));
    return KEVY_OK;
}

static const char *type_name_of(struct kevy_json_head head, struct kevy_bytes packed)
{
    static const char *const names[] = {
        [KEVY_JSON_NULL] = "null",     [KEVY_JSON_FALSE] = "boolean",
        [KEVY_JSON_TRUE] = "boolean",  [KEVY_JSON_NUMBER] = "number",
        [KEVY_JSON_STRING] = "string", [KEVY_JSON_ESCAPED_STRING] = "string",
        [KEVY_JSON_OBJECT] = "object", [KEVY_JSON_ARRAY] = "array",
    };

    if (head.kind == KEVY_JSON_NUMBER && kevy_json_is_integer(kevy_json_node_of(packed).body))
        return "integer";
    return names[head.kind];
}

/* In RESP3 the whole answer is in one more array. */
static enum kevy_status get_type(struct reading *reading)
{
    struct kevy_call *call = reading->call;
    struct kevy_bytes number = KEVY_BYTES("");
    struct kevy_json_place place;

    if (call->argc > 3)
        return KEVY_WRONG_ARITY;
    KEVY_TRY(kevy_path_of(call, kevy_optional_path(call), &reading->path));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_DOCUMENT, &reading->key));
    KEVY_TRY(kevy_document_find(&reading->key, &reading->path, &place));
    if (kevy_place_holds(&place, KEVY_JSON_NUMBER))
        KEVY_TRY(kevy_document_lend(&reading->key, &place, &reading->packed, &number));
    bool is_in_array = !reading->path.is_legacy && kevy_key_exists(&reading->key);

    if (call->reply->resp3)
        kevy_reply_array(call->reply, 1);
    if (is_in_array)
        kevy_reply_array(call->reply, kevy_place_has_value(&place));
    if (kevy_place_has_value(&place))
        return kevy_reply_text(call->reply, type_name_of(kevy_place_span(&place)->head, number));
    return is_in_array ? KEVY_OK : kevy_reply_null(call->reply);
}

static enum kevy_status cmd_get(struct kevy_call *call)
{
    return with_reading(call, get);
}

static enum kevy_status cmd_mget(struct kevy_call *call)
{
    return with_reading(call, get_many);
}

static enum kevy_status cmd_type(struct kevy_call *call)
{
    return with_reading(call, get_type);
}

const struct kevy_command kevy_document_read_commands[] = {
    { .name = "json.get",
      .run = cmd_get,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [INDENT indent] [NEWLINE newline] [SPACE space] [path [path ...]]",
      .summary = "Gives a document, or the values at some paths in it, as JSON." },
    { .name = "json.mget",
      .run = cmd_mget,
      .merge = kevy_merge_by_key,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_KEYS(1, -2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key [key ...] path",
      .summary = "Gives the value at one path in each of several documents." },
    { .name = "json.type",
      .run = cmd_type,
      .arity = -2,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RO),
      .syntax = "key [path]",
      .summary = "Names the type of the value at a path." },
    { 0 },
};
