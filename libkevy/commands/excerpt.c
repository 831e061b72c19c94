#include "commands/excerpt.h"

#include <stdio.h>

#include "base/codec.h"
#include "base/hex.h"

enum { WORDS_MAX = 32, WORD_BYTES_MAX = 128, REMARK_BYTES_MAX = 64 };

bool kevy_secret_throughout(const struct kevy_bytes *argv, size_t index)
{
    (void)argv;
    return index >= 1;
}

bool kevy_secret_after_subcommand(const struct kevy_bytes *argv, size_t index)
{
    (void)argv;
    return index >= 2;
}

static bool is_auth(struct kevy_bytes word)
{
    return kevy_bytes_is(word, "AUTH") || kevy_bytes_is(word, "AUTH2");
}

bool kevy_secret_after_auth(const struct kevy_bytes *argv, size_t index)
{
    return index >= 2 && (is_auth(argv[index - 1]) || is_auth(argv[index - 2]));
}

/* A shard knows a subcommand by the whole name of its row. */
static struct kevy_bytes word_at(const struct kevy_command *command, const struct kevy_bytes *argv,
                                 size_t index)
{
    if (index == 0)
        return (struct kevy_bytes){ argv[0].data,
                                    kevy_min(argv[0].len, strcspn(command->name, "|")) };
    if (command->is_secret != NULL && command->is_secret(argv, index))
        return KEVY_BYTES("(redacted)");
    return argv[index];
}

static void put_cut(struct kevy_buffer *out, struct kevy_bytes kept, size_t more, const char *unit)
{
    char word[WORD_BYTES_MAX + REMARK_BYTES_MAX];
    char *end = kevy_bytes_copy(word, kept);

    end += snprintf(end, REMARK_BYTES_MAX, "... (%zu more %s)", more, unit);
    kevy_put_blob(out, (struct kevy_bytes){ word, (size_t)(end - word) });
}

void kevy_excerpt_put(struct kevy_buffer *out, const struct kevy_command *command,
                      const struct kevy_bytes *argv, size_t argc)
{
    size_t shown = argc <= WORDS_MAX ? argc : WORDS_MAX - 1;

    for (size_t i = 0; i < shown; i++) {
        struct kevy_bytes word = word_at(command, argv, i);

        if (word.len <= WORD_BYTES_MAX)
            kevy_put_blob(out, word);
        else
            put_cut(out, (struct kevy_bytes){ word.data, WORD_BYTES_MAX },
                    word.len - WORD_BYTES_MAX, "bytes");
    }
    if (shown < argc)
        put_cut(out, KEVY_BYTES(""), argc - shown, "arguments");
}

static void put_escaped(struct kevy_buffer *out, unsigned char byte)
{
    static const char letters[128] = {
        ['\\'] = '\\', ['"'] = '"',  ['\n'] = 'n', ['\r'] = 'r',
        ['\t'] = 't',  ['\a'] = 'a', ['\b'] = 'b',
    };

    if (byte < sizeof letters && letters[byte] != '\0')
        kevy_buffer_put(out, (char[]){ '\\', letters[byte] }, 2);
    else if (byte < ' ' || byte > '~')
        kevy_buffer_put(
            out, (char[]){ '\\', 'x', KEVY_HEX_DIGITS[byte >> 4], KEVY_HEX_DIGITS[byte & 15] }, 4);
    else
        kevy_buffer_put(out, &byte, 1);
}

void kevy_excerpt_quote(struct kevy_buffer *out, const struct kevy_command *command,
                        const struct kevy_bytes *argv, size_t argc)
{
    for (size_t i = 0; i < argc && !out->failed; i++) {
        struct kevy_bytes word = word_at(command, argv, i);

        kevy_buffer_append(out, KEVY_BYTES(" \""));
        for (size_t at = 0; at < word.len && !out->failed; at++)
            put_escaped(out, (unsigned char)word.data[at]);
        kevy_buffer_append(out, KEVY_BYTES("\""));
    }
}
