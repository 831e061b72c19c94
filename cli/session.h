/* Runs a user's commands on one connection and prints what comes of them. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H
#include "cli/connection.h"
#include "cli/print.h"
#include "protocol/request.h"

enum cli_outcome {
    CLI_DONE,
    CLI_REFUSED, /* an error reply */
    CLI_ENDED,   /* QUIT or SHUTDOWN closed the connection, as asked */
    CLI_FAILED,  /* no reply; the reason has gone to stderr */
};

struct cli_session {
    const struct cli_target *target;
    cli_printer *print;
    struct cli_connection connection;
    int64_t database; /* these two follow the replies, for the prompt */
    bool in_transaction;
};

/* One line on stderr, after the program's name. */
void cli_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts afresh from the target. Complains if it cannot. */
bool cli_session_connect(struct cli_session *session);

/* The connection must be open, and `argc` at least 1. */
enum cli_outcome cli_session_run(struct cli_session *session, const struct kevy_bytes *argv,
                                 size_t argc);

/* The words of a typed line; a comment has none. False, with `words->error`, for bad quoting. */
bool cli_split_line(struct kevy_bytes line, struct kevy_parsed *words);
#endif
