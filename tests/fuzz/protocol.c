/* RESP: a client's requests, and a server's replies. */
#include <stdlib.h>

#include "cli/print.h"
#include "protocol/request.h"
#include "replication/reply_count.h"
#include "tests/fuzz/target.h"

static void expect_same_words(const struct kevy_parsed *parsed, const struct kevy_bytes *argv,
                              size_t argc)
{
    EXPECT(parsed->argc == argc);
    for (size_t i = 0; i < argc; i++)
        EXPECT(kevy_bytes_equal(parsed->argv[i], argv[i]));
}

static enum kevy_parse parse_in_steps(struct kevy_bytes input, bool stranger,
                                      struct kevy_parsed *parsed)
{
    struct kevy_parse_progress progress = { 0 };
    enum kevy_parse outcome = KEVY_PARSE_MORE;

    for (size_t len = 0; len < input.len && outcome == KEVY_PARSE_MORE;) {
        len = kevy_min(len + 1 + len / 16, input.len);
        outcome =
            kevy_parse_request(&progress, (struct kevy_bytes){ input.data, len }, stranger, parsed);
    }
    return outcome;
}

/* At once, in parts and by the short way, it must be the same. Returns its length, or zero. */
static size_t parse_one(struct kevy_bytes input, bool stranger, struct kevy_parsed parsed[2])
{
    struct kevy_bytes argv[KEVY_SMALL_ARGUMENTS];
    size_t argc = 0;
    enum kevy_parse outcome =
        kevy_parse_request(&(struct kevy_parse_progress){ 0 }, input, stranger, &parsed[0]);

    EXPECT(parse_in_steps(input, stranger, &parsed[1]) == outcome);
    size_t len = outcome == KEVY_PARSE_DONE ? parsed[0].request_bytes : 0;

    if (len > 0)
        expect_same_words(&parsed[0], parsed[1].argv, parsed[1].argc);
    size_t small_len = stranger ? 0 : kevy_parse_small(input, argv, &argc, &parsed[1]);

    EXPECT(small_len == 0 || small_len == len);
    if (small_len > 0)
        expect_same_words(&parsed[0], argv, argc);
    return len;
}

static void run_requests(struct kevy_bytes input)
{
    struct kevy_parsed parsed[2] = { 0 };

    for (size_t len = 1; input.len > 0 && len > 0; input = kevy_bytes_after(input, len)) {
        parse_one(input, true, parsed);
        len = parse_one(input, false, parsed);
    }
    kevy_parsed_free(&parsed[0]);
    kevy_parsed_free(&parsed[1]);
}

const struct target requests_target = { "requests", .run = run_requests };

static void count_replies(struct kevy_bytes input)
{
    struct kevy_reply_count count = { 0 };
    struct kevy_buffer rest = { 0 };
    struct kevy_error error;

    do
        kevy_buffer_append(&rest, cut_at(&input, '\0'));
    while (kevy_reply_count_take(&count, &rest, &error) == KEVY_OK && input.len > 0);
    kevy_buffer_free(&rest);
}

static void run_replies(struct kevy_bytes input)
{
    FILE *stream = fmemopen((void *)input.data, input.len, "r");
    struct cli_reply reply;
    struct kevy_error error;

    while (cli_reply_read(stream, &reply, &error) == KEVY_OK) {
        cli_print_annotated(&reply, nowhere());
        cli_print_raw(&reply, nowhere());
        cli_print_json(&reply, nowhere());
        cli_reply_free(&reply);
    }
    fclose(stream);
    count_replies(input);
}

const struct target replies_target = { "replies", .run = run_replies };
