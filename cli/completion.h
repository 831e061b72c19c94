/* Completes the names of commands and subcommands. */
#ifndef CLI_COMPLETION_H
#define CLI_COMPLETION_H
#include "base/buffer.h"
#include "cli/reply.h"

/* Takes the reply to COMMAND LIST and the line up to the cursor. Appends what every candidate
 * continues with to `addition`, as a C string in the letter case being typed. If there is no such
 * text but there are candidates, lists them on `out` and returns true. */
bool cli_complete(const struct cli_reply *names, struct kevy_bytes typed,
                  struct kevy_buffer *addition, FILE *out);
#endif
