/* LCS key1 key2 [option ...] */
#include "base/subsequence.h"
#include "commands/arguments.h"
#include "commands/errand.h"
#include "commands/groups.h"

struct options {
    bool wants_len;
    bool wants_runs;
    bool with_run_len;
    int64_t min_run_len;
};

static enum kevy_status parse_options(struct kevy_call *call, struct options *options)
{
    for (size_t i = 3; i < call->argc; i++) {
        if (kevy_bytes_is(call->argv[i], "LEN"))
            options->wants_len = true;
        else if (kevy_bytes_is(call->argv[i], "IDX"))
            options->wants_runs = true;
        else if (kevy_bytes_is(call->argv[i], "WITHMATCHLEN"))
            options->with_run_len = true;
        else if (kevy_bytes_is(call->argv[i], "MINMATCHLEN") && i + 1 < call->argc)
            KEVY_TRY(kevy_integer_of(call->argv[++i], &options->min_run_len));
        else
            return KEVY_SYNTAX;
    }
    if (options->wants_len && options->wants_runs)
        return KEVY_REFUSE(call,
                           "ERR If you want both the length and indexes, please just use IDX.");
    return KEVY_OK;
}

static enum kevy_status ask_both(struct kevy_call *call, const char *command, const char *event,
                                 struct kevy_bytes answers_out[2])
{
    struct kevy_bytes argv[] = { kevy_bytes_of(command), call->argv[1] };
    struct kevy_errand errand = { .argv = argv, .argc = KEVY_COUNT_OF(argv), .event = event };
    size_t ticket;

    KEVY_TRY(kevy_ask_later(call, errand, &ticket));
    argv[1] = call->argv[2];
    KEVY_TRY(kevy_ask(call, errand, &answers_out[1]));
    return kevy_await(call, ticket, &answers_out[0]);
}

static enum kevy_status count_cells(struct kevy_call *call, uint64_t *count_out)
{
    struct kevy_bytes lengths[2];
    enum kevy_status status = ask_both(call, "strlen", KEVY_EVENT_MISS, lengths);

    if (status == KEVY_INVALID)
        return KEVY_REFUSE(call, "ERR The specified keys must contain string values");
    KEVY_TRY(status);
    *count_out =
        (uint64_t)(kevy_answer_number(&lengths[0]) + 1) * (kevy_answer_number(&lengths[1]) + 1);
    return KEVY_OK;
}

static void reply_range(struct kevy_reply *reply, size_t start, size_t len)
{
    kevy_reply_array(reply, 2);
    kevy_reply_int(reply, (int64_t)start);
    kevy_reply_int(reply, (int64_t)(start + len - 1));
}

static void reply_runs(struct kevy_reply *reply, struct kevy_subsequence *subsequence,
                       const struct options *options)
{
    size_t mark = kevy_reply_mark(reply);
    struct kevy_common_run run;
    size_t count = 0;

    while (kevy_subsequence_take_run(subsequence, &run)) {
        if ((int64_t)run.len < options->min_run_len)
            continue;
        kevy_reply_array(reply, 2 + options->with_run_len);
        reply_range(reply, run.first_start, run.len);
        reply_range(reply, run.second_start, run.len);
        if (options->with_run_len)
            kevy_reply_int(reply, (int64_t)run.len);
        count++;
    }
    kevy_reply_array_at(reply, mark, count);
}

static void reply_bytes(struct kevy_reply *reply, struct kevy_subsequence *subsequence)
{
    char *room = kevy_reply_bulk_room(reply, subsequence->len);
    size_t left = subsequence->len;
    struct kevy_common_run run;

    while (room != NULL && kevy_subsequence_take_run(subsequence, &run)) {
        left -= run.len;
        memcpy(room + left, subsequence->first.data + run.first_start, run.len);
    }
}

static enum kevy_status answer(struct kevy_reply *reply, struct kevy_subsequence *subsequence,
                               const struct options *options)
{
    KEVY_TRY(kevy_subsequence_find(subsequence, !options->wants_len));
    if (!options->wants_len && !options->wants_runs) {
        reply_bytes(reply, subsequence);
        return KEVY_OK;
    }
    if (options->wants_runs) {
        kevy_reply_map(reply, 2);
        kevy_reply_text(reply, "matches");
        reply_runs(reply, subsequence, options);
        kevy_reply_text(reply, "len");
    }
    return kevy_reply_int(reply, (int64_t)subsequence->len);
}

static enum kevy_status cmd_lcs(struct kevy_call *call)
{
    struct kevy_subsequence subsequence = { 0 };
    struct options options = { 0 };
    struct kevy_bytes strings[2];
    uint64_t cell_count;

    KEVY_TRY(count_cells(call, &cell_count));
    KEVY_TRY(parse_options(call, &options));
    if (cell_count > KEVY_MAX_LCS_CELLS)
        return KEVY_REFUSE(
            call, "ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
    KEVY_TRY(ask_both(call, "get", NULL, strings));
    kevy_answer_string(&strings[0], &subsequence.first);
    kevy_answer_string(&strings[1], &subsequence.second);
    enum kevy_status status = answer(call->reply, &subsequence, &options);

    kevy_subsequence_free(&subsequence);
    return status;
}

const struct kevy_command kevy_lcs_commands[] = {
    { .name = "lcs",
      .run = cmd_lcs,
      .arity = -3,
      .flags = KEVY_CMD_READONLY,
      .keys = KEVY_KEYS(1, 2, KEVY_KEY_RO | KEVY_KEY_ACCESS),
      .syntax = "key1 key2 [LEN] [IDX] [MINMATCHLEN min-match-len] [WITHMATCHLEN]",
      .summary = "Finds the longest common subsequence of two strings." },
    { 0 },
};
