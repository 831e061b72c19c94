#include "cli/script.h"

#include <stdlib.h>

#include "base/utf8.h"

struct script {
    FILE *input;
    char *line;
    size_t line_capacity;
    size_t line_number;
    struct kevy_parsed words;
};

static enum cli_outcome run_next_line(struct cli_session *session, struct script *script)
{
    ssize_t len = getline(&script->line, &script->line_capacity, script->input);
    struct kevy_bytes line = { script->line, (size_t)len };

    if (len < 0 && feof(script->input))
        return CLI_ENDED;
    if (len < 0 || ferror(script->input)) {
        cli_complain("cannot read the input: %m");
        return CLI_FAILED;
    }
    if (++script->line_number == 1)
        kevy_bytes_skip(&line, KEVY_BYTES(KEVY_BYTE_ORDER_MARK));
    if (!cli_split_line(line, &script->words)) {
        cli_complain("line %zu: %s", script->line_number, script->words.error.message);
        return CLI_FAILED;
    }
    if (script->words.argc == 0)
        return CLI_DONE;
    return cli_session_run(session, script->words.argv, script->words.argc);
}

bool cli_script_run(struct cli_session *session, FILE *input)
{
    struct script script = { .input = input };
    enum cli_outcome outcome;
    bool any_refused = false;

    do {
        outcome = run_next_line(session, &script);
        any_refused |= outcome == CLI_REFUSED;
    } while (outcome == CLI_DONE || outcome == CLI_REFUSED);
    kevy_parsed_free(&script.words);
    free(script.line);
    return outcome == CLI_ENDED && !any_refused;
}
