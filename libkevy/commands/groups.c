#include "commands/groups.h"

const struct kevy_command_group kevy_engine_groups[] = {
    { 0 },
};
