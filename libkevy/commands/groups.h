/* The engine's commands, by subject. Each array ends with a zeroed row. */
#ifndef KEVY_COMMANDS_GROUPS_H
#define KEVY_COMMANDS_GROUPS_H
#include "commands/command.h"

extern const struct kevy_command_group kevy_engine_groups[];
#endif
