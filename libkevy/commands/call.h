/* Runs a handler. */
#ifndef KEVY_COMMANDS_CALL_H
#define KEVY_COMMANDS_CALL_H
#include "commands/command.h"

/* Returns KEVY_OK once there is one reply, which may be an error. Any other status is a failed
 * resource, and the command may be half done. */
enum kevy_status kevy_call_run(struct kevy_call *call);
#endif
