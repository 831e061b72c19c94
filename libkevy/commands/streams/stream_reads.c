/* XREAD and XREADGROUP. A request on several streams sends itself, for one stream each, as errands.
 */
#include "base/hash.h"
#include "commands/blocking.h"
#include "commands/errand.h"
#include "commands/groups.h"
#include "commands/streams/stream_reading.h"

enum { ERRAND_WORDS_MAX = 10 };

struct request {
    struct kevy_reading reading;
    struct kevy_bytes limit_text;
    bool may_block;
    struct kevy_wait wait;
    const struct kevy_bytes *ids; /* one for each of the wait's keys */
    struct kevy_buffer later_argv;
};

/* The number of values that follow an option, other than STREAMS. */
static size_t value_count_of(struct kevy_bytes option)
{
    if (kevy_bytes_is(option, "GROUP"))
        return 2;
    return kevy_bytes_is(option, "COUNT") || kevy_bytes_is(option, "BLOCK");
}

static void find_streams(const struct kevy_bytes *argv, size_t argc, struct kevy_found_keys *found)
{
    size_t at = 1;

    found->never_blocks = true;
    for (; at < argc && !kevy_bytes_is(argv[at], "STREAMS"); at += 1 + value_count_of(argv[at]))
        found->never_blocks &= !kevy_bytes_is(argv[at], "BLOCK");
    if (at < argc)
        found->runs[0] =
            (struct kevy_key_run){ at + 1, (argc - at - 1) / 2, 1, KEVY_KEY_RO | KEVY_KEY_ACCESS };
}

static enum kevy_status read_timeout(struct kevy_call *call, struct kevy_bytes text,
                                     struct request *request)
{
    request->may_block = true;
    return kevy_timeout_ms_of(call, text, call->now_ms, &request->wait.timeout_ms);
}

static enum kevy_status read_limit(struct kevy_bytes text, struct request *request)
{
    int64_t limit;

    KEVY_TRY(kevy_integer_of(text, &limit));
    request->reading.limit = limit > 0 ? (uint64_t)limit : UINT64_MAX;
    request->limit_text = text;
    return KEVY_OK;
}

/* The option has all its values. */
static enum kevy_status read_option(struct kevy_call *call, const struct kevy_bytes *option,
                                    bool is_for_group, struct request *request)
{
    if (kevy_bytes_is(*option, "COUNT"))
        return read_limit(option[1], request);
    if (kevy_bytes_is(*option, "BLOCK"))
        return read_timeout(call, option[1], request);
    bool names_group = kevy_bytes_is(*option, "GROUP");

    if (!names_group && !kevy_bytes_is(*option, "NOACK"))
        return KEVY_SYNTAX;
    if (!is_for_group)
        return KEVY_REFUSE(
            call, "ERR The %s option is only supported by XREADGROUP. You called XREAD instead.",
            names_group ? "GROUP" : "NOACK");
    if (names_group)
        request->reading.names = option + 1;
    else
        request->reading.needs_no_ack = true;
    return KEVY_OK;
}

static enum kevy_status read_streams(struct kevy_call *call, size_t first, bool is_for_group,
                                     struct request *request)
{
    if (first >= call->argc)
        return KEVY_SYNTAX;
    if ((call->argc - first) % 2 != 0)
        return KEVY_REFUSE(call,
                           "ERR Unbalanced '%s' list of streams: for each stream key an ID or '%c' "
                           "must be specified.",
                           call->command->name, is_for_group ? '>' : '$');
    if (is_for_group && request->reading.names == NULL)
        return KEVY_REFUSE(call, "ERR Missing GROUP option for XREADGROUP");
    request->wait.keys = call->argv + first;
    request->wait.key_count = (call->argc - first) / 2;
    request->ids = request->wait.keys + request->wait.key_count;
    return KEVY_OK;
}

static enum kevy_status read_request(struct kevy_call *call, bool is_for_group,
                                     struct request *request_out)
{
    size_t at = 1;

    *request_out = (struct request){ .reading.limit = UINT64_MAX,
                                     .limit_text = KEVY_BYTES("0"),
                                     .wait.type = KEVY_TYPE_STREAM };
    while (at < call->argc && !kevy_bytes_is(call->argv[at], "STREAMS")) {
        const struct kevy_bytes *option = call->argv + at;

        at += 1 + value_count_of(*option);
        if (at > call->argc)
            return KEVY_SYNTAX;
        KEVY_TRY(read_option(call, option, is_for_group, request_out));
    }
    return read_streams(call, at + 1, is_for_group, request_out);
}

/* .XSTART key id [group] */
static enum kevy_status cmd_xstart(struct kevy_call *call)
{
    struct kevy_reading reading = { .names = call->argc > 3 ? call->argv + 3 : NULL };
    struct kevy_stream_id after;

    KEVY_TRY(kevy_reading_start(call, &reading, call->argv[1], call->argv[2], &after));
    return kevy_reply_id(call->reply, after);
}

/* Writes the words of an errand for one stream, and returns their count. */
typedef size_t errand_writer(const struct request *request, size_t index, struct kevy_bytes *argv);

static size_t write_start(const struct request *request, size_t index, struct kevy_bytes *argv)
{
    size_t argc = 0;

    argv[argc++] = KEVY_BYTES(".xstart");
    argv[argc++] = request->wait.keys[index];
    argv[argc++] = request->ids[index];
    if (request->reading.names != NULL)
        argv[argc++] = request->reading.names[0];
    return argc;
}

static size_t write_read(const struct request *request, size_t index, struct kevy_bytes *argv)
{
    const struct kevy_bytes *names = request->reading.names;
    size_t argc = 0;

    argv[argc++] = names != NULL ? KEVY_BYTES("xreadgroup") : KEVY_BYTES("xread");
    if (names != NULL) {
        argv[argc++] = KEVY_BYTES("GROUP");
        argv[argc++] = names[0];
        argv[argc++] = names[1];
    }
    if (request->reading.needs_no_ack)
        argv[argc++] = KEVY_BYTES("NOACK");
    argv[argc++] = KEVY_BYTES("COUNT");
    argv[argc++] = request->limit_text;
    argv[argc++] = KEVY_BYTES("STREAMS");
    argv[argc++] = request->wait.keys[index];
    argv[argc++] = request->ids[index];
    return argc;
}

/* One round trip. The tickets are consecutive, and none has an error for its answer. */
static enum kevy_status ask_each(struct kevy_call *call, const struct request *request,
                                 errand_writer *write, size_t *first_ticket_out)
{
    struct kevy_bytes argv[ERRAND_WORDS_MAX];
    struct kevy_errand errand = { .argv = argv, .resp3 = call->reply->resp3 };
    struct kevy_bytes answer;
    size_t last = 0;

    errand.event = write == write_read ? KEVY_EVENT_MISS : NULL;
    for (size_t i = 0; i < request->wait.key_count; i++) {
        errand.argc = write(request, i, argv);
        KEVY_TRY(kevy_ask_later(call, errand, &last));
    }
    *first_ticket_out = last + 1 - request->wait.key_count;
    for (size_t ticket = *first_ticket_out; ticket <= last; ticket++)
        KEVY_TRY(kevy_await(call, ticket, &answer));
    return KEVY_OK;
}

/* Counts the answers that have a stream, and copies those streams to `out` unless it is NULL. */
static enum kevy_status gather(struct kevy_call *call, const struct request *request,
                               size_t first_ticket, struct kevy_buffer *out, size_t *count_out)
{
    struct kevy_bytes answer;

    *count_out = 0;
    for (size_t i = 0; i < request->wait.key_count; i++) {
        KEVY_TRY(kevy_await(call, first_ticket + i, &answer));
        if (kevy_answer_number(&answer) != 1)
            continue;
        ++*count_out;
        if (out != NULL)
            kevy_buffer_append(out, answer);
    }
    return KEVY_OK;
}

static enum kevy_status serve_by_errands(struct kevy_call *call, const struct request *request)
{
    size_t first_ticket;
    size_t count;

    if (request->reading.names != NULL)
        KEVY_TRY(ask_each(call, request, write_start, &first_ticket));
    KEVY_TRY(ask_each(call, request, write_read, &first_ticket));
    KEVY_TRY(gather(call, request, first_ticket, NULL, &count));
    if (count == 0)
        return KEVY_NOT_FOUND;
    kevy_reply_stream_count(call->reply, count);
    return gather(call, request, first_ticket, call->reply->out, &count);
}

static enum kevy_status serve(struct kevy_call *call, const struct request *request)
{
    if (request->wait.key_count > 1 || !kevy_is_here(call, request->wait.keys[0]))
        return serve_by_errands(call, request);
    return kevy_reading_serve(call, &request->reading, request->wait.keys[0], request->ids[0]);
}

static size_t count_ids(const struct request *request, struct kevy_bytes text)
{
    size_t count = 0;

    for (size_t i = 0; i < request->wait.key_count; i++)
        count += kevy_bytes_equal(request->ids[i], text);
    return count;
}

/* From now on, each "$" is the last id that its stream has at this moment. */
static enum kevy_status pin_last_ids(struct kevy_call *call, struct request *request)
{
    struct kevy_bytes answer;
    size_t first_ticket;

    kevy_buffer_put(&request->later_argv, call->argv, call->argc * sizeof *call->argv);
    if (request->later_argv.failed)
        return KEVY_NO_MEMORY;
    struct kevy_bytes *argv = KEVY_ITEMS(&request->later_argv, struct kevy_bytes);
    struct kevy_bytes *ids = argv + (request->ids - call->argv);

    KEVY_TRY(ask_each(call, request, write_start, &first_ticket));
    for (size_t i = 0; i < request->wait.key_count; i++) {
        KEVY_TRY(kevy_await(call, first_ticket + i, &answer));
        if (kevy_bytes_equal(ids[i], KEVY_BYTES("$")))
            kevy_answer_string(&answer, &ids[i]);
    }
    request->wait.later_argv = argv;
    return KEVY_OK;
}

static enum kevy_status attempt(struct kevy_call *call, void *context)
{
    struct request *request = context;
    enum kevy_status status = serve(call, request);

    if (status == KEVY_NOT_FOUND && count_ids(request, KEVY_BYTES("$")) > 0)
        KEVY_TRY(pin_last_ids(call, request));
    return status;
}

static enum kevy_status serve_or_wait(struct kevy_call *call, struct request *request)
{
    enum kevy_status status;

    if (!request->may_block) {
        status = serve(call, request);
        return status == KEVY_NOT_FOUND ? kevy_reply_null_array(call->reply) : status;
    }
    status = kevy_attempt_or_wait(call, &request->wait, attempt, request);
    kevy_buffer_free(&request->later_argv);
    return status;
}

static enum kevy_status cmd_xread(struct kevy_call *call)
{
    struct request request;

    KEVY_TRY(read_request(call, false, &request));
    return serve_or_wait(call, &request);
}

/* One that asks for any history always has an answer, so it need not wait for its turn. */
static enum kevy_status cmd_xreadgroup(struct kevy_call *call)
{
    struct request request;

    KEVY_TRY(read_request(call, true, &request));
    if (request.may_block && count_ids(&request, KEVY_BYTES(">")) == request.wait.key_count)
        request.wait.rivalry = kevy_xxh3(request.reading.names[0], 0) | 1;
    return serve_or_wait(call, &request);
}

const struct kevy_command kevy_stream_read_commands[] = {
    { .name = "xread",
      .run = cmd_xread,
      .arity = -4,
      .flags = KEVY_CMD_READONLY | KEVY_CMD_BLOCKING,
      .find_keys = find_streams,
      .syntax = "[COUNT count] [BLOCK milliseconds] STREAMS <key [key ...] id [id ...]>",
      .summary = "Reads the entries after an id from each of some streams, or waits for one." },
    { .name = "xreadgroup",
      .run = cmd_xreadgroup,
      .arity = -7,
      .flags = KEVY_CMD_WRITE | KEVY_CMD_BLOCKING,
      .find_keys = find_streams,
      .event = KEVY_EVENT_MISS,
      .syntax = "GROUP <group consumer> [COUNT count] [BLOCK milliseconds] [NOACK] "
                "STREAMS <key [key ...] id [id ...]>",
      .summary = "Gives a consumer entries that are new to its group, or those that it holds." },
    { .name = ".xstart", .run = cmd_xstart, .arity = -3, .keys = KEVY_ONE_KEY(KEVY_KEY_RO) },
    { 0 },
};
