#include "cli/session.h"

#include "base/number.h"

void cli_complain(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fputs("kevy-cli: ", stderr);
    vfprintf(stderr, format, arguments);
    putc('\n', stderr);
    va_end(arguments);
}

bool cli_session_connect(struct cli_session *session)
{
    struct kevy_error error;

    session->database = session->target->database;
    session->in_transaction = false;
    if (cli_connection_open(&session->connection, session->target, &error) == KEVY_OK)
        return true;
    cli_complain("%s", error.message);
    return false;
}

/* RESP3 marks these replies as text for people; RESP2 cannot. */
static bool answers_with_text(const struct kevy_bytes *argv, size_t argc)
{
    static const char *const commands[][2] = {
        { "INFO", NULL },       { "LOLWUT", NULL },           { "CLIENT", "LIST" },
        { "CLIENT", "INFO" },   { "LATENCY", "GRAPH" },       { "LATENCY", "DOCTOR" },
        { "MEMORY", "DOCTOR" }, { "MEMORY", "MALLOC-STATS" },
    };

    for (size_t i = 0; i < KEVY_COUNT_OF(commands); i++) {
        if (kevy_bytes_is(argv[0], commands[i][0]) &&
            (commands[i][1] == NULL || (argc > 1 && kevy_bytes_is(argv[1], commands[i][1]))))
            return true;
    }
    return false;
}

static void follow_state(struct cli_session *session, const struct kevy_bytes *argv, size_t argc,
                         const struct cli_reply *reply)
{
    bool ok = reply->type == CLI_STATUS && kevy_bytes_is(reply->text, "OK");
    bool reset = reply->type == CLI_STATUS && kevy_bytes_is(argv[0], "RESET");

    if (ok && argc == 2 && kevy_bytes_is(argv[0], "SELECT"))
        kevy_parse_integer(argv[1], &session->database);
    if (ok && kevy_bytes_is(argv[0], "MULTI"))
        session->in_transaction = true;
    if (reset || kevy_bytes_is(argv[0], "EXEC") || kevy_bytes_is(argv[0], "DISCARD"))
        session->in_transaction = false;
    if (reset)
        session->database = 0;
}

/* Flushes, so that a program on the other end of a pipe can converse. */
static enum kevy_status show(const struct cli_session *session, const struct cli_reply *reply,
                             struct kevy_error *error)
{
    clearerr(stdout);
    session->print(reply, stdout);
    return cli_flush_output(error);
}

static enum kevy_status show_next(struct cli_session *session, struct cli_reply *reply,
                                  struct kevy_error *error)
{
    cli_reply_free(reply);
    KEVY_TRY(cli_connection_receive(&session->connection, reply, error));
    return show(session, reply, error);
}

/* Shows any pushes that come before the reply, and all that a monitor is sent after it. */
static enum kevy_status call(struct cli_session *session, const struct kevy_bytes *argv,
                             size_t argc, struct cli_reply *reply, struct kevy_error *error)
{
    KEVY_TRY(cli_connection_call(&session->connection, argv, argc, reply, error));
    while (reply->type == CLI_PUSH) {
        KEVY_TRY(show(session, reply, error));
        cli_reply_free(reply);
        KEVY_TRY(cli_connection_receive(&session->connection, reply, error));
    }
    if (reply->type == CLI_STRING && answers_with_text(argv, argc))
        reply->type = CLI_VERBATIM;
    follow_state(session, argv, argc, reply);
    KEVY_TRY(show(session, reply, error));
    while (reply->type == CLI_STATUS && kevy_bytes_is(argv[0], "MONITOR"))
        KEVY_TRY(show_next(session, reply, error));
    return KEVY_OK;
}

enum cli_outcome cli_session_run(struct cli_session *session, const struct kevy_bytes *argv,
                                 size_t argc)
{
    struct cli_reply reply = { 0 };
    struct kevy_error error;
    enum kevy_status status = call(session, argv, argc, &reply, &error);
    bool refused = reply.type == CLI_ERROR;

    cli_reply_free(&reply);
    if (status == KEVY_NOT_FOUND && kevy_bytes_is(argv[0], "SHUTDOWN"))
        return CLI_ENDED;
    if (status != KEVY_OK) {
        cli_complain("%s", error.message);
        cli_connection_close(&session->connection); /* the reply may be still to come */
        return CLI_FAILED;
    }
    if (refused)
        return CLI_REFUSED;
    return kevy_bytes_is(argv[0], "QUIT") ? CLI_ENDED : CLI_DONE;
}

bool cli_split_line(struct kevy_bytes line, struct kevy_parsed *words)
{
    while (line.len > 0 && (line.data[0] == ' ' || line.data[0] == '\t'))
        line = kevy_bytes_after(line, 1);
    if (line.len > 0 && line.data[0] == '#')
        line.len = 0;
    return kevy_parse_words(line, words) == KEVY_PARSE_DONE;
}
