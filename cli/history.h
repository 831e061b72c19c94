/* The prompt's history, and the file that keeps it between runs. Being only a convenience, it
 * never reports a failure of that file. */
#ifndef CLI_HISTORY_H
#define CLI_HISTORY_H
#include <histedit.h>

#include "base/bytes.h"

/* Starts with the file's lines. NULL without memory; free it with history_end(). */
History *cli_history_load(void);
void cli_history_add(History *lines, const char *line);

/* Adds the line to the file, which only its owner may read. */
void cli_history_save(const char *line);

bool cli_may_hold_password(const struct kevy_bytes *argv, size_t argc);
#endif
