#include "tests/fuzz/mutator.h"

#include <ctype.h>

#include "base/hash.h"
#include "tests/fuzz/rig.h"

static const char *const awkward[] = {
    "\"\"",
    "-0",
    "-2",
    "64",
    "128",
    "256",
    "1000",
    "65536",
    "4294967296",
    "-2147483649",
    "9007199254740993",
    "9223372036854775807",
    "9223372036854775806",
    "-9223372036854775808",
    "-9223372036854775807",
    "4611686018427387904",
    "18446744073709551615",
    "1e308",
    "-1e308",
    "5e-324",
    "inf",
    "-inf",
    "nan",
    "0.5",
    "(1",
    "[a",
    "-",
    "+",
    "*",
    "$",
    ">",
    "0-1",
    "18446744073709551615-18446744073709551615",
    "\"\\x00\\xff\"",
    "%70",
    "%3000",
    "%17000",
};

static struct kevy_buffer known_words; /* struct kevy_bytes */
static struct kevy_buffer known_lines;

struct change {
    struct kevy_bytes lines;
    uint64_t random_state;
    struct kevy_buffer *out;
    const char *syntax; /* of the command that is being invented */
};

static void learn_parts(struct kevy_bytes text, char separator, struct kevy_buffer *list)
{
    while (text.len > 0) {
        struct kevy_bytes part = cut_at(&text, separator);

        kevy_buffer_put(list, &part, sizeof part);
        if (separator == '\n')
            learn_parts(part, ' ', &known_words);
    }
}

void mutator_learn(struct kevy_bytes seed)
{
    learn_parts(exact_copy(seed), '\n', &known_lines);
}

static size_t draw(struct change *change, size_t count)
{
    return kevy_scale(kevy_random(&change->random_state), count);
}

static struct kevy_bytes draw_known(struct change *change, const struct kevy_buffer *list)
{
    size_t count = KEVY_ITEM_COUNT(list, struct kevy_bytes);

    return count > 0 ? KEVY_ITEMS(list, struct kevy_bytes)[draw(change, count)] : KEVY_BYTES("0");
}

/* A part of the lines, between two of these separators. */
static struct kevy_bytes draw_part(struct change *change, const char *separators)
{
    const char *lines = change->lines.data;
    size_t start = draw(change, change->lines.len);
    size_t end = start;

    while (start > 0 && strchr(separators, lines[start - 1]) == NULL)
        start--;
    while (end < change->lines.len && strchr(separators, lines[end]) == NULL)
        end++;
    return (struct kevy_bytes){ lines + start, end - start };
}

static void put_value(struct change *change)
{
    size_t kind = draw(change, 5);

    if (kind == 0)
        kevy_buffer_printf(change->out, "%d", (int)draw(change, 5) - 1);
    else if (kind <= 2)
        kevy_buffer_printf(change->out, "%s", awkward[draw(change, KEVY_COUNT_OF(awkward))]);
    else
        kevy_buffer_append(change->out,
                           kind == 3 ? draw_part(change, " \n") : draw_known(change, &known_words));
}

/* The second word of a line is mostly a key, or the name of an index. */
static void put_name(struct change *change)
{
    struct kevy_bytes line = draw_part(change, "\n");

    cut_at(&line, ' ');
    kevy_buffer_append(change->out, cut_at(&line, ' '));
}

static void put_argument(struct change *change, struct kevy_bytes word, bool is_first)
{
    if (isupper((unsigned char)word.data[0]))
        kevy_buffer_append(change->out, word);
    else if (kevy_bytes_start_with(word, KEVY_BYTES("num")))
        kevy_buffer_printf(change->out, "%zu", 1 + draw(change, 2));
    else if (is_first || kevy_bytes_is(word, "key") || kevy_bytes_is(word, "destination"))
        put_name(change);
    else
        put_value(change);
    kevy_buffer_printf(change->out, " ");
}

/* Follows a command's syntax to the end of a group, and puts one of that group's choices. */
static void put_group(struct change *change, const char **syntax, bool is_wanted)
{
    size_t start = change->out->len;
    size_t choices = 1;

    while (**syntax != '\0') {
        struct kevy_bytes word = { *syntax, strcspn(*syntax, "[]<>| ") };
        char mark = **syntax;

        *syntax += kevy_max(word.len, 1);
        if (mark == ']' || mark == '>')
            return;
        if (mark == '|' && (is_wanted || choices > 1)) {
            is_wanted = draw(change, ++choices) == 0;
            change->out->len = is_wanted ? start : change->out->len;
        } else if (mark == '[' || mark == '<') {
            put_group(change, syntax, is_wanted && (mark == '<' || draw(change, 2) == 0));
        } else if (is_wanted && word.len > 0 && mark != '.') {
            put_argument(change, word, word.data == change->syntax);
        }
    }
}

static void put_invention(struct change *change)
{
    const struct kevy_registered *entry;

    do
        entry = kevy_registry_at(rig_registry(), draw(change, KEVY_MAX_COMMANDS));
    while (entry == NULL || kevy_command_is_internal(entry->command));
    struct kevy_bytes name = entry->name;

    while (name.len > 0) {
        kevy_buffer_append(change->out, cut_at(&name, '|'));
        kevy_buffer_printf(change->out, " ");
    }
    change->syntax = entry->command->syntax != NULL ? entry->command->syntax : "";
    put_group(change, &(const char *){ change->syntax }, true);
}

static void put_line(struct change *change, bool may_invent)
{
    static const char *const starts[] = { "UNDO ", "REPEAT 150 ", "SLEEP 2000\n" };
    size_t start = draw(change, 16);

    if (may_invent && start < KEVY_COUNT_OF(starts))
        kevy_buffer_printf(change->out, "%s", starts[start]);
    if (may_invent && draw(change, 2) == 0)
        put_invention(change);
    else
        kevy_buffer_append(change->out, draw_known(change, &known_lines));
    kevy_buffer_printf(change->out, "\n");
}

void mutator_change(struct kevy_bytes lines, bool may_invent, uint64_t seed,
                    struct kevy_buffer *out)
{
    enum { REPLACE_WORD, ADD_WORD = 4, DROP_WORD, DROP_LINE, ADD_LINE, KINDS = ADD_LINE + 3 };
    struct change change = { lines, seed, .out = out };
    size_t kind = draw(&change, KINDS);
    struct kevy_bytes part = draw_part(&change, kind < DROP_LINE ? " \n" : "\n");
    struct kevy_bytes rest = kevy_bytes_after(lines, (size_t)(part.data - lines.data));

    kevy_buffer_put(out, lines.data, lines.len - rest.len);
    if (kind >= ADD_LINE)
        put_line(&change, may_invent);
    else if (kind <= ADD_WORD)
        put_value(&change);
    if (kind == ADD_WORD)
        kevy_buffer_printf(out, " ");
    kevy_buffer_append(
        out, kind == ADD_WORD || kind >= ADD_LINE ? rest : kevy_bytes_after(rest, part.len));
}
