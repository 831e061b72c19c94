#include "cli/repl.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <signal.h>

#include "cli/completion.h"
#include "cli/history.h"

struct repl {
    struct cli_session *session;
    EditLine *editor;
    History *history;
    struct cli_reply command_names;
    struct kevy_parsed words;
    struct kevy_path prompt;
};

static struct repl *repl_of(EditLine *editor)
{
    void *repl;

    el_get(editor, EL_CLIENTDATA, &repl);
    return repl;
}

static char *make_prompt(EditLine *editor)
{
    struct repl *repl = repl_of(editor);
    const struct cli_session *session = repl->session;
    struct kevy_path database = kevy_path_format("[%" PRId64 "]", session->database);

    if (cli_connection_is_open(&session->connection))
        repl->prompt = kevy_path_format("%s%s%s> ", cli_target_name(session->target).text,
                                        session->database != 0 ? database.text : "",
                                        session->in_transaction ? "(TX)" : "");
    else
        repl->prompt = kevy_path_format("not connected> ");
    return repl->prompt.text;
}

static unsigned char complete(EditLine *editor, int key __attribute__((unused)))
{
    const LineInfo *line = el_line(editor);
    struct kevy_bytes typed = { line->buffer, (size_t)(line->cursor - line->buffer) };
    struct kevy_buffer addition = { 0 };
    unsigned char action = CC_REFRESH_BEEP;

    if (cli_complete(&repl_of(editor)->command_names, typed, &addition, stdout))
        action = CC_REDISPLAY;
    else if (addition.len > 0 && el_insertstr(editor, addition.data) == 0)
        action = CC_REFRESH;
    kevy_buffer_free(&addition);
    return action;
}

/* The server knows best which commands it has, but tells only once it has its password. */
static void learn_command_names(struct repl *repl)
{
    struct kevy_bytes argv[] = { KEVY_BYTES("COMMAND"), KEVY_BYTES("LIST") };
    struct kevy_error error;

    if (repl->command_names.count > 0 || repl->session->in_transaction)
        return;
    cli_reply_free(&repl->command_names);
    if (cli_connection_call(&repl->session->connection, argv, KEVY_COUNT_OF(argv),
                            &repl->command_names, &error) != KEVY_OK)
        cli_complain("%s", error.message);
}

static enum cli_outcome run_words(struct repl *repl)
{
    const struct kevy_bytes *argv = repl->words.argv;

    if (kevy_bytes_is(argv[0], "exit") || kevy_bytes_is(argv[0], "quit"))
        return CLI_ENDED;
    if (!cli_connection_is_open(&repl->session->connection) && !cli_session_connect(repl->session))
        return CLI_FAILED;

    enum cli_outcome outcome = cli_session_run(repl->session, argv, repl->words.argc);

    if (outcome == CLI_DONE && (kevy_bytes_is(argv[0], "AUTH") || kevy_bytes_is(argv[0], "HELLO")))
        learn_command_names(repl);
    return outcome;
}

/* A line that failed can be recalled and mended, but stays out of the file: it may be a mistyped
 * AUTH, which nothing could recognise. */
static enum cli_outcome run_line(struct repl *repl, const char *line)
{
    if (!cli_split_line(kevy_bytes_of(line), &repl->words)) {
        cli_complain("%s", repl->words.error.message);
        cli_history_add(repl->history, line);
        return CLI_FAILED;
    }
    if (repl->words.argc == 0)
        return CLI_DONE;

    enum cli_outcome outcome = run_words(repl);

    if (cli_may_hold_password(repl->words.argv, repl->words.argc))
        return outcome;
    cli_history_add(repl->history, line);
    if (outcome == CLI_DONE)
        cli_history_save(line);
    return outcome;
}

static void read_lines(struct repl *repl)
{
    for (;;) {
        int len;
        const char *line = el_gets(repl->editor, &len);
        bool interrupted = len < 0 && errno == EINTR;

        if (line == NULL)
            putchar('\n');
        if (line == NULL ? !interrupted : run_line(repl, line) == CLI_ENDED)
            return;
    }
}

/* Catching the signal is enough: it breaks off the wait for a line or for a reply. */
static void on_interrupt(int signal_number __attribute__((unused)))
{
}

static void set_up_editor(struct repl *repl)
{
    el_set(repl->editor, EL_CLIENTDATA, repl);
    el_set(repl->editor, EL_PROMPT, make_prompt);
    el_set(repl->editor, EL_EDITOR, "emacs");
    el_set(repl->editor, EL_SIGNAL, 1);
    el_set(repl->editor, EL_HIST, history, repl->history);
    /* The narrow form of this call leaks its two strings. */
    el_wset(repl->editor, EL_ADDFN, L"complete", L"Complete a command's name", complete);
    el_set(repl->editor, EL_BIND, "^I", "complete", NULL);
    el_set(repl->editor, EL_BIND, "^R", "em-inc-search-prev", NULL);
    el_set(repl->editor, EL_BIND, "^W", "ed-delete-prev-word", NULL);
    el_set(repl->editor, EL_BIND, "\033[3~", "ed-delete-next-char", NULL);
    el_source(repl->editor, NULL);
    sigaction(SIGINT, &(struct sigaction){ .sa_handler = on_interrupt }, NULL);
}

/* libedit drops what is not ASCII in the C locale, which is all that many containers have. */
static void choose_encoding(void)
{
    const char *locale = setlocale(LC_CTYPE, "");

    if (locale == NULL || strcmp(locale, "C") == 0)
        setlocale(LC_CTYPE, "C.UTF-8");
}

bool cli_repl_run(struct cli_session *session)
{
    choose_encoding();

    struct repl repl = { .session = session,
                         .editor = el_init("kevy-cli", stdin, stdout, stderr),
                         .history = cli_history_load() };
    bool started = repl.editor != NULL && repl.history != NULL;

    if (started) {
        set_up_editor(&repl);
        learn_command_names(&repl);
        read_lines(&repl);
    } else {
        cli_complain("cannot start the line editor");
    }
    if (repl.editor != NULL)
        el_end(repl.editor);
    if (repl.history != NULL)
        history_end(repl.history);
    cli_reply_free(&repl.command_names);
    kevy_parsed_free(&repl.words);
    return started;
}
