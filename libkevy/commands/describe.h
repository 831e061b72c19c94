/* The commands that describe commands. They read only the rows, through the call's `registry`. */
#ifndef KEVY_COMMANDS_DESCRIBE_H
#define KEVY_COMMANDS_DESCRIBE_H
#include "commands/command.h"

/* COMMAND with its subcommands, for a host to list among its groups. */
extern const struct kevy_command kevy_describe_commands[];

/* The handler for any "parent|help" row: lists the syntax and summary of each subcommand. */
enum kevy_status kevy_command_help(struct kevy_call *call);
#endif
