/* What respload is to a server, for the generic call of kevy.h: callload DIRECTORY.
 *
 * Each line of input is a load: a count of requests and the words of a pattern, with tabs between
 * them. Each is answered with a line that has the number of errors. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "kevy.h"
#include "protocol/request.h"
#include "tests/bench/pattern.h"

enum { WORDS_MAX = 256 };

/* Its commands are parsed once: their words lie in `text`, and change with it. */
struct request {
    struct kevy_buffer text;
    struct kevy_parsed commands[WORDS_MAX];
    size_t command_count;
};

static void prepare(struct request *request, struct pattern *pattern)
{
    pattern_copy(pattern, &request->text);
    for (struct kevy_bytes rest = kevy_buffer_bytes(&request->text); rest.len > 0;) {
        struct kevy_parsed *command = &request->commands[request->command_count++];
        struct kevy_parse_progress progress = { 0 };

        if (kevy_parse_request(&progress, rest, false, command) != KEVY_PARSE_DONE)
            errx(EXIT_FAILURE, "cannot parse a request: %s", command->error.message);
        rest = kevy_bytes_after(rest, command->request_bytes);
    }
}

static void call(struct kevy *db, const struct kevy_parsed *command, size_t *errors)
{
    struct kevy_result *result;

    if (kevy_command(db, command->argv, command->argc, &result) != KEVY_OK && (*errors)++ == 0)
        warnx("first error: %s", kevy_message(db));
    kevy_free(result);
}

static size_t count_errors(struct kevy *db, struct pattern *pattern, size_t count)
{
    struct request request = { 0 };
    size_t errors = 0;

    prepare(&request, pattern);
    while (count-- > 0) {
        pattern_vary(pattern, request.text.data);
        for (size_t i = 0; i < request.command_count; i++)
            call(db, &request.commands[i], &errors);
    }
    for (size_t i = 0; i < request.command_count; i++)
        kevy_parsed_free(&request.commands[i]);
    kevy_buffer_free(&request.text);
    return errors;
}

static void run_load(struct kevy *db, char *line, uint64_t seed)
{
    size_t count = strtoul(strsep(&line, "\t"), NULL, 10);
    char *words[WORDS_MAX];
    int word_count = 0;
    struct pattern pattern;

    while (line != NULL && word_count < WORDS_MAX)
        words[word_count++] = strsep(&line, "\t");
    if (line != NULL)
        errx(EXIT_FAILURE, "a load has at most %d words", WORDS_MAX);
    pattern_init(&pattern, words, word_count, seed);
    printf("%zu\n", count_errors(db, &pattern, count));
    fflush(stdout);
    pattern_free(&pattern);
}

int main(int argc, char **argv)
{
    struct kevy_error error = { "usage: callload DIRECTORY" };
    struct kevy *db;
    char *line = NULL;
    size_t room = 0;

    if (argc != 2 || kevy_open(argv[1], NULL, &db, &error) != KEVY_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    for (uint64_t seed = 1; getline(&line, &room, stdin) > 0; seed++) {
        line[strcspn(line, "\n")] = '\0';
        run_load(db, line, seed);
    }
    free(line);
    if (kevy_close(db, &error) != KEVY_OK)
        errx(EXIT_FAILURE, "%s", error.message);
    return EXIT_SUCCESS;
}
