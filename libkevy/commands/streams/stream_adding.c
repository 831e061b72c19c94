/* XADD and XTRIM, which share their options. */
#include "commands/groups.h"
#include "commands/streams/stream_text.h"

struct options {
    struct kevy_stream_trim trim;
    bool has_limit;
    bool needs_stream;
    size_t end; /* the first argument that is no option */
};

/* The id as XADD is given it. */
struct wanted_id {
    struct kevy_stream_id id;
    enum { ANY_ID, ANY_SEQUENCE, EXACT_ID } kind;
};

static enum kevy_status read_amount(struct kevy_call *call, struct kevy_bytes text,
                                    const char *option, uint64_t *amount_out)
{
    int64_t amount;

    KEVY_TRY(kevy_integer_of(text, &amount));
    if (amount < 0)
        return KEVY_REFUSE(call, "ERR The %s argument must be >= 0.", option);
    *amount_out = (uint64_t)amount;
    return KEVY_OK;
}

/* What follows MAXLEN or MINID. */
static enum kevy_status read_threshold(struct kevy_call *call, bool is_length,
                                       struct options *options)
{
    struct kevy_stream_trim *trim = &options->trim;
    struct kevy_bytes word = call->argv[++options->end];

    if (trim->kind != KEVY_TRIM_NOTHING)
        return KEVY_REFUSE(
            call, "ERR syntax error, MAXLEN and MINID options at the same time are not compatible");
    if (options->end + 1 < call->argc && word.len == 1 &&
        (*word.data == '~' || *word.data == '=')) {
        trim->is_approximate = *word.data == '~';
        word = call->argv[++options->end];
    }
    trim->kind = is_length ? KEVY_TRIM_TO_LENGTH : KEVY_TRIM_TO_ID;
    return is_length ? read_amount(call, word, "MAXLEN", &trim->max_length)
                     : kevy_id_of(call, word, &trim->min_id);
}

static enum kevy_status read_limit(struct kevy_call *call, struct options *options)
{
    options->has_limit = true;
    return read_amount(call, call->argv[++options->end], "LIMIT", &options->trim.limit);
}

static enum kevy_status read_options(struct kevy_call *call, bool is_add,
                                     struct options *options_out)
{
    for (*options_out = (struct options){ .end = 2 }; options_out->end < call->argc;
         options_out->end++) {
        struct kevy_bytes word = call->argv[options_out->end];
        bool has_value = options_out->end + 1 < call->argc;
        bool is_length = kevy_bytes_is(word, "MAXLEN");

        if (has_value && (is_length || kevy_bytes_is(word, "MINID")))
            KEVY_TRY(read_threshold(call, is_length, options_out));
        else if (has_value && kevy_bytes_is(word, "LIMIT"))
            KEVY_TRY(read_limit(call, options_out));
        else if (is_add && kevy_bytes_is(word, "NOMKSTREAM"))
            options_out->needs_stream = true;
        else
            return is_add ? KEVY_OK : KEVY_SYNTAX;
    }
    return KEVY_OK;
}

static enum kevy_status settle_trim(struct kevy_call *call, bool is_add, struct options *options)
{
    struct kevy_stream_trim *trim = &options->trim;

    if (trim->kind == KEVY_TRIM_NOTHING && trim->limit != 0)
        return KEVY_REFUSE(
            call, "ERR syntax error, LIMIT cannot be used without specifying a trimming strategy");
    if (trim->kind == KEVY_TRIM_NOTHING && !is_add)
        return KEVY_REFUSE(call, "ERR syntax error, XTRIM must be called with a trimming strategy");
    if (options->has_limit && !trim->is_approximate)
        return KEVY_REFUSE(call,
                           "ERR syntax error, LIMIT cannot be used without the special ~ option");
    if (trim->limit == 0)
        trim->limit = options->has_limit ? UINT64_MAX : kevy_stream_usual_trim_limit(call->db);
    return KEVY_OK;
}

static bool ends_in_any_sequence(struct kevy_bytes text)
{
    return text.len > 2 && memchr(text.data, '-', text.len) == text.data + text.len - 2 &&
           text.data[text.len - 1] == '*';
}

static enum kevy_status read_wanted_id(struct kevy_call *call, struct kevy_bytes text,
                                       struct wanted_id *wanted_out)
{
    if (kevy_bytes_equal(text, KEVY_BYTES("*"))) {
        *wanted_out = (struct wanted_id){ { (uint64_t)call->now_ms, 0 }, ANY_ID };
        return KEVY_OK;
    }
    wanted_out->kind = ends_in_any_sequence(text) ? ANY_SEQUENCE : EXACT_ID;
    text.len -= wanted_out->kind == ANY_SEQUENCE ? 2 : 0;
    return kevy_id_of(call, text, &wanted_out->id);
}

static enum kevy_status choose_id(struct kevy_call *call, struct wanted_id wanted,
                                  struct kevy_stream_id last, struct kevy_stream_id *id_out)
{
    if (kevy_id_equal(last, KEVY_ID_MAX))
        return KEVY_REFUSE(
            call, "ERR The stream has exhausted the last possible ID, unable to add more items");
    *id_out = wanted.id;
    if (wanted.kind == ANY_ID && wanted.id.ms <= last.ms)
        *id_out = kevy_id_after(last);
    else if (wanted.kind == ANY_SEQUENCE && wanted.id.ms == last.ms)
        id_out->sequence = last.sequence + 1;
    if (!kevy_id_is_below(last, *id_out))
        return KEVY_REFUSE(call, "ERR The ID specified in XADD is equal or smaller than the target "
                                 "stream top item");
    return KEVY_OK;
}

static enum kevy_status read_xadd(struct kevy_call *call, struct options *options_out,
                                  struct wanted_id *wanted_out)
{
    KEVY_TRY(read_options(call, true, options_out));
    size_t words_left = call->argc - options_out->end;

    if (words_left > 0)
        KEVY_TRY(read_wanted_id(call, call->argv[options_out->end], wanted_out));
    KEVY_TRY(settle_trim(call, true, options_out));
    if (words_left < 3 || words_left % 2 == 0)
        return KEVY_WRONG_ARITY;
    if (wanted_out->kind == EXACT_ID && kevy_id_equal(wanted_out->id, KEVY_ID_ZERO))
        return KEVY_REFUSE(call, "ERR The ID specified in XADD must be greater than 0-0");
    return KEVY_OK;
}

static enum kevy_status cmd_xadd(struct kevy_call *call)
{
    struct options options;
    struct wanted_id wanted;
    struct kevy_stream_id id;
    struct kevy_key key;
    uint64_t removed;

    KEVY_TRY(read_xadd(call, &options, &wanted));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    if (options.needs_stream && !kevy_key_exists(&key))
        return kevy_reply_null(call->reply);
    KEVY_TRY(choose_id(call, wanted, kevy_stream_history_of(&key).last_id, &id));
    KEVY_TRY(
        kevy_stream_add(&key, id, call->argv + options.end + 1, (call->argc - options.end) / 2));
    KEVY_TRY(kevy_stream_trim(&key, &options.trim, &removed));
    return kevy_reply_id(call->reply, id);
}

static enum kevy_status cmd_xtrim(struct kevy_call *call)
{
    struct options options;
    struct kevy_key key;
    uint64_t removed;

    KEVY_TRY(read_options(call, false, &options));
    KEVY_TRY(settle_trim(call, false, &options));
    KEVY_TRY(kevy_open_first_as(call, KEVY_TYPE_STREAM, &key));
    KEVY_TRY(kevy_stream_trim(&key, &options.trim, &removed));
    return kevy_reply_int(call->reply, (int64_t)removed);
}

const struct kevy_command kevy_stream_adding_commands[] = {
    { .name = "xadd",
      .run = cmd_xadd,
      .arity = -5,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_DENYOOM | KEVY_CMD_FAST,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_UPDATE),
      .syntax = "key [NOMKSTREAM] [<MAXLEN | MINID> [= | ~] threshold [LIMIT count]] <* | id> "
                "field value [field value ...]",
      .summary = "Adds an entry at the end of a stream, and may trim the other end." },
    { .name = "xtrim",
      .run = cmd_xtrim,
      .arity = -4,
      .flags = KEVY_CMD_WRITE,
      .keys = KEVY_ONE_KEY(KEVY_KEY_RW | KEVY_KEY_DELETE),
      .syntax = "key <MAXLEN | MINID> [= | ~] threshold [LIMIT count]",
      .summary = "Removes the oldest entries, down to a length or up to an id." },
    { 0 },
};
