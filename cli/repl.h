/* The prompt, with line editing, history and completion. */
#ifndef CLI_REPL_H
#define CLI_REPL_H
#include "cli/session.h"

/* Runs until the user leaves. False only if it could not start. */
bool cli_repl_run(struct cli_session *session);
#endif
