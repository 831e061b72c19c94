/* Turns the syntax line of a command into the tree of arguments that COMMAND DOCS gives. */
#ifndef KEVY_COMMANDS_SYNTAX_H
#define KEVY_COMMANDS_SYNTAX_H
#include "protocol/reply.h"

void kevy_reply_syntax(struct kevy_reply *reply, const char *syntax);
#endif
