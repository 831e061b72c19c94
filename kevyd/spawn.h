/* Starts the children's programs. */
#ifndef KEVYD_SPAWN_H
#define KEVYD_SPAWN_H
#include "kevyd/server.h"

/* Finds them beside kevyd, as installed, or in their folders of the build tree. */
enum kevy_status spawn_find_programs(struct server *server, struct kevy_error *error);

/* The child's pid, or -1 with errno set. It gets only the descriptors of its role. */
pid_t spawn_child(const struct server *server, const struct child *child);
#endif
