/* Commands from a file or a pipe, one a line. */
#ifndef CLI_SCRIPT_H
#define CLI_SCRIPT_H
#include "cli/session.h"

/* Returns whether every command succeeded. Goes on after an error reply, but not after a line that
 * cannot be sent: the server would not know of it, and might commit a transaction without it. */
bool cli_script_run(struct cli_session *session, FILE *input);
#endif
