#include "tests/fuzz/lines.h"

#include <stdlib.h>

#include "base/number.h"
#include "protocol/request.h"

enum { MOST_WORDS = 64, MOST_FILLED_BYTES = 40000, MOST_ROUNDS = 1000, MOST_SLEEP_MS = 1 << 30 };

struct runner {
    struct rig *rig;
    size_t rounds_left; /* of all the script's repeats */
};

/* Zero unless it is a number up to `most`. */
static size_t count_of(struct kevy_bytes word, size_t most)
{
    int64_t number;

    return kevy_parse_integer(word, &number) && (uint64_t)number <= most ? (size_t)number : 0;
}

unsigned lines_shard_count(struct kevy_bytes script)
{
    struct kevy_bytes line = cut_at(&script, '\n');

    if (!kevy_bytes_is(cut_at(&line, ' '), "SHARDS"))
        return 1;
    return (unsigned)kevy_max(count_of(line, RIG_MOST_SHARDS), 1);
}

void lines_each(struct kevy_bytes script, words_visitor *visit, void *context)
{
    struct kevy_parsed parsed = { 0 };

    while (script.len > 0) {
        if (kevy_parse_words(cut_at(&script, '\n'), &parsed) == KEVY_PARSE_DONE && parsed.argc > 0)
            visit(context, parsed.argv, kevy_min(parsed.argc, MOST_WORDS));
    }
    kevy_parsed_free(&parsed);
}

/* For free(). */
static struct kevy_bytes expand(struct kevy_bytes word, size_t round)
{
    bool is_counter = word.len > 0 && word.data[word.len - 1] == '#';
    char digits[KEVY_INTEGER_TEXT_MAX];
    struct kevy_bytes end = is_counter ? kevy_integer_text(digits, (int64_t)round) : KEVY_BYTES("");

    word.len -= is_counter;
    size_t filled = kevy_bytes_start_with(word, KEVY_BYTES("%"))
                        ? count_of(kevy_bytes_after(word, 1), MOST_FILLED_BYTES)
                        : 0;
    size_t len = (filled > 0 ? filled : word.len) + end.len;
    char *room = memset(malloc(kevy_max(len, 1)), 'x', len);

    if (filled == 0)
        kevy_bytes_copy(room, word);
    memcpy(room + len - end.len, end.data, end.len);
    return (struct kevy_bytes){ room, len };
}

static void run_command(struct rig *rig, const struct kevy_bytes *words, size_t count, size_t round)
{
    struct kevy_bytes *argv = calloc(count, sizeof *argv);

    for (size_t i = 0; i < count; i++)
        argv[i] = expand(words[i], round);
    rig_run(rig, argv, count);
    for (size_t i = 0; i < count; i++)
        free((void *)argv[i].data);
    free(argv);
}

static void run_line(void *context, const struct kevy_bytes *argv, size_t argc)
{
    struct runner *runner = context;
    struct rig *rig = runner->rig;

    if (argc == 2 && kevy_bytes_is(argv[0], "SELECT")) {
        rig->next.db = (unsigned)count_of(argv[1], KEVY_DATABASES - 1);
    } else if (argc == 2 && kevy_bytes_is(argv[0], "HELLO")) {
        rig->next.resp3 = kevy_bytes_is(argv[1], "3");
    } else if (argc == 2 && kevy_bytes_is(argv[0], "SLEEP")) {
        rig->next.time_ms += (int64_t)count_of(argv[1], MOST_SLEEP_MS);
        rig_settle(rig);
    } else if (argc > 1 && kevy_bytes_is(argv[0], "UNDO")) {
        rig->undoes = true;
        run_line(runner, argv + 1, argc - 1);
        rig->undoes = false;
    } else if (argc > 2 && kevy_bytes_is(argv[0], "REPEAT")) {
        size_t rounds = count_of(argv[1], runner->rounds_left);

        runner->rounds_left -= rounds;
        for (size_t round = 1; round <= rounds; round++)
            run_command(rig, argv + 2, argc - 2, round);
    } else {
        run_command(rig, argv, argc, 0);
    }
}

void lines_run(struct rig *rig, struct kevy_bytes script)
{
    lines_each(script, run_line, &(struct runner){ rig, MOST_ROUNDS });
}

void lines_run_alone(struct rig *rig, struct kevy_bytes script)
{
    rig_open(rig, 1);
    lines_run(rig, script);
}
