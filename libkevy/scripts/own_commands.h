/* The commands of a connection that a script has in a form of its own. */
#ifndef KEVY_SCRIPTS_OWN_COMMANDS_H
#define KEVY_SCRIPTS_OWN_COMMANDS_H
#include "scripts/parts.h"

void kevy_own_commands_open(struct kevy_scripts *scripts);

/* NULL if there is none of this name. In its call, `host` is the struct kevy_scripts. */
const struct kevy_registered *kevy_own_command_named(struct kevy_scripts *scripts,
                                                     struct kevy_bytes name);
#endif
