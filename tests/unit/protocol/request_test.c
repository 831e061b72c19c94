#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "protocol/request.h"
#include "tests/unit/base/seeded.h"

/* A connection's parser, which writes down what it finds: "[GET|key]" for a request, and "!" and
 * the reason for an error. */
struct parser {
    bool is_stranger;
    struct kevy_parse_progress progress;
    struct kevy_parsed parsed;
    size_t used;
    bool has_failed;
    struct kevy_buffer notes;
};

static void note_request(struct parser *parser)
{
    kevy_buffer_append(&parser->notes, KEVY_BYTES("["));
    for (size_t i = 0; i < parser->parsed.argc; i++) {
        kevy_buffer_put(&parser->notes, "|", i > 0);
        kevy_buffer_append(&parser->notes, parser->parsed.argv[i]);
    }
    kevy_buffer_append(&parser->notes, KEVY_BYTES("]"));
    parser->used += parser->parsed.request_bytes;
}

/* The short way may decline any request, but what it takes it must read alike. */
static void compare_with_short_way(struct kevy_bytes input, enum kevy_parse result,
                                   const struct kevy_parsed *parsed)
{
    struct kevy_bytes argv[KEVY_SMALL_ARGUMENTS];
    size_t argc;
    size_t len = kevy_parse_small(input, argv, &argc, &(struct kevy_parsed){ 0 });

    if (len == 0)
        return;
    require(result == KEVY_PARSE_DONE && len == parsed->request_bytes && argc == parsed->argc);
    require(memcmp(argv, parsed->argv, argc * sizeof *argv) == 0);
}

/* Each try gets a copy of the exact size, so that a sanitizer sees any read past the input. */
static void offer(struct parser *parser, const char *input, size_t len)
{
    enum kevy_parse result = KEVY_PARSE_DONE;

    while (result == KEVY_PARSE_DONE && !parser->has_failed && parser->used < len) {
        size_t left = len - parser->used;
        char *copy = memcpy(malloc(left), input + parser->used, left);

        result = kevy_parse_request(&parser->progress, (struct kevy_bytes){ copy, left },
                                    parser->is_stranger, &parser->parsed);
        compare_with_short_way((struct kevy_bytes){ copy, left }, result, &parser->parsed);
        if (result == KEVY_PARSE_DONE)
            note_request(parser);
        free(copy);
    }
    if (result == KEVY_PARSE_ERROR) {
        kevy_buffer_printf(&parser->notes, "!%s", parser->parsed.error.message);
        parser->has_failed = true;
    }
}

/* The input arrives as `first` bytes and then `step` at a time. The caller frees the notes. */
static struct kevy_buffer parse(struct kevy_bytes input, bool is_stranger, size_t first,
                                size_t step)
{
    struct parser parser = { .is_stranger = is_stranger };

    for (size_t len = first; len < input.len; len += step)
        offer(&parser, input.data, len);
    offer(&parser, input.data, input.len);
    kevy_parsed_free(&parser.parsed);
    return parser.notes;
}

static void assert_notes(struct kevy_buffer notes, struct kevy_bytes expected)
{
    struct kevy_bytes got = kevy_buffer_bytes(&notes);

    if (!kevy_bytes_equal(got, expected))
        ck_abort_msg("got \"%.*s\", not \"%.*s\"", (int)kevy_min(got.len, 200), got.data,
                     (int)kevy_min(expected.len, 200), expected.data);
    kevy_buffer_free(&notes);
}

static void assert_every_split_gives(struct kevy_bytes input, bool is_stranger,
                                     struct kevy_bytes expected)
{
    assert_notes(parse(input, is_stranger, 0, 1), expected);
    for (size_t first = 0; first < input.len; first++)
        assert_notes(parse(input, is_stranger, first, input.len), expected);
}

static const struct {
    const char *input;
    const char *notes;
    bool is_stranger;
} cases[] = {
    { "*2\r\n$3\r\nGET\r\n$10\r\n0123\r\n6789\r\n*1\r\n$0\r\n\r\n", "[GET|0123\r\n6789][]", false },
    { "*0\r\n*-1\r\n\r\n\n \t\r\nPING\n", "[][][][][][PING]", false },
    { "SET  a\tb\r\n*1\r\n$4\r\nPING\r\nGET", "[SET|a|b][PING]", false },
    { "a \"b c\" 'd e' \"\" f\"g h\"i\r\n", "[a|b c|d e||fg hi]", false },
    { "\"\\x41\\n\\q\\x4\\\"\" '\\'\\n'\r\n", "[A\nqx4\"|'\\n]", false },
    { "\va\vb\fc \fd\r\n", "[a\vb\fc|d]", false },
    { "a \"b\r\n", "!unbalanced quotes in request", false },
    { "a 'b\r\n", "!unbalanced quotes in request", false },
    { "a \"b\\\n", "!unbalanced quotes in request", false },
    { "PING\r\n*x\r\nPING\r\n", "[PING]!invalid multibulk length", false },
    { "*\r\n", "!invalid multibulk length", false },
    { "*01\r\n", "!invalid multibulk length", false },
    { "*1111111111111111111111", "!invalid multibulk length", false },
    { "*67108864\r\n$1\r\na\r\n", "", false },
    { "*67108865\r\n", "!invalid multibulk length", false },
    { "*1\r\n+PING\r\n", "!expected '$', got '+'", false },
    { "*1\r\n$-1\r\n", "!invalid bulk length", false },
    { "*1\r\n$04\r\nPING\r\n", "!invalid bulk length", false },
    { "*1\r\n$536870912\r\nabc", "", false },
    { "*1\r\n$536870913\r\n", "!invalid bulk length", false },
    { "*1\r\n$4\r\nPINGS\r\n", "!invalid CRLF in request", false },
    { "*1\r$4\r\nPING\r\n", "!invalid CRLF in request", false },
    { "*1\r\n$4\rPING\r\n", "!invalid CRLF in request", false },
    { "*10\r\n$16384\r\n", "", true },
    { "*11\r\n", "!unauthenticated multibulk length", true },
    { "*1\r\n$16385\r\n", "!unauthenticated bulk length", true },
};

START_TEST(known_input_gives_the_same_result_however_it_is_split)
{
    assert_every_split_gives(kevy_bytes_of(cases[_i].input), cases[_i].is_stranger,
                             kevy_bytes_of(cases[_i].notes));
}
END_TEST

static void put_request(uint64_t *random, struct kevy_buffer *input, struct kevy_buffer *notes)
{
    size_t argc = 1 + random_below(random, random_one_in(random, 8) ? 14 : 3);

    kevy_buffer_printf(input, "*%zu\r\n", argc);
    for (size_t i = 0; i < argc; i++) {
        size_t len = random_below(random, random_one_in(random, 10) ? 130 : 12);
        struct kevy_bytes argument = random_bytes(random, len);

        kevy_buffer_printf(input, "$%zu\r\n", len);
        kevy_buffer_append(input, argument);
        kevy_buffer_append(input, KEVY_BYTES("\r\n"));
        kevy_buffer_put(notes, i == 0 ? "[" : "|", 1);
        kevy_buffer_append(notes, argument);
    }
    kevy_buffer_append(notes, KEVY_BYTES("]"));
}

START_TEST(random_input_whole_or_damaged_gives_the_same_result_however_it_is_split)
{
    static const char damage[] = "*$\r\n-019\"'\\ ";
    uint64_t random = 1;

    for (int round = 0; round < 300; round++) {
        struct kevy_buffer input = { 0 };
        struct kevy_buffer notes = { 0 };

        for (int i = 0; i < 3; i++)
            put_request(&random, &input, &notes);
        assert_every_split_gives(kevy_buffer_bytes(&input), false, kevy_buffer_bytes(&notes));
        kevy_buffer_free(&notes);
        input.data[random_below(&random, input.len)] = damage[random_below(&random, sizeof damage)];
        notes = parse(kevy_buffer_bytes(&input), false, input.len, 1);
        assert_every_split_gives(kevy_buffer_bytes(&input), false, kevy_buffer_bytes(&notes));
        kevy_buffer_free(&notes);
        kevy_buffer_free(&input);
    }
}
END_TEST

START_TEST(an_inline_command_has_a_limit)
{
    static char line[KEVY_MAX_INLINE_BYTES + 2];
    struct kevy_bytes input = { line, sizeof line };

    memset(line, ' ', sizeof line);
    line[KEVY_MAX_INLINE_BYTES + 1] = '\n';
    assert_notes(parse(input, false, 0, 4096), KEVY_BYTES("!too big inline request"));
    assert_notes(parse(kevy_bytes_after(input, 1), false, 0, 4096), KEVY_BYTES("[]"));
}
END_TEST

START_TEST(a_claimed_count_costs_no_memory)
{
    struct parser parser = { 0 };
    struct kevy_bytes input = KEVY_BYTES("*60000000\r\n$3\r\nDEL\r\n$500000000\r\nabc");

    offer(&parser, input.data, input.len);
    ck_assert(!parser.has_failed);
    ck_assert_uint_lt(parser.parsed.arguments.capacity, KEVY_KIB);
    kevy_parsed_free(&parser.parsed);
}
END_TEST

/* The parser never looks inside an argument, so these take no real memory. */
static struct kevy_bytes request_of_largest_strings(size_t count)
{
    char *start = mmap(NULL, count * (KEVY_MAX_STRING_BYTES + 32), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    ck_assert_ptr_ne(start, MAP_FAILED);
    char *end = start + sprintf(start, "*%zu\r\n", count);

    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, "$%zu\r\n", KEVY_MAX_STRING_BYTES);
        end = stpcpy(end + KEVY_MAX_STRING_BYTES, "\r\n");
    }
    return (struct kevy_bytes){ start, (size_t)(end - start) };
}

START_TEST(a_request_holds_two_of_the_largest_strings_but_not_three)
{
    struct kevy_parse_progress progress = { 0 };
    struct kevy_parsed parsed = { 0 };

    ck_assert_int_eq(kevy_parse_request(&progress, request_of_largest_strings(2), false, &parsed),
                     KEVY_PARSE_DONE);
    ck_assert_uint_eq(parsed.argv[1].len, KEVY_MAX_STRING_BYTES);
    ck_assert_int_eq(kevy_parse_request(&progress, request_of_largest_strings(3), false, &parsed),
                     KEVY_PARSE_ERROR);
    ck_assert_str_eq(parsed.error.message, "too big request");
    kevy_parsed_free(&parsed);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, known_input_gives_the_same_result_however_it_is_split, 0,
                        KEVY_COUNT_OF(cases));
    tcase_add_test(tests, random_input_whole_or_damaged_gives_the_same_result_however_it_is_split);
    tcase_add_test(tests, an_inline_command_has_a_limit);
    tcase_add_test(tests, a_claimed_count_costs_no_memory);
    tcase_add_test(tests, a_request_holds_two_of_the_largest_strings_but_not_three);
}
