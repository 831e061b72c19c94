/* What all the migration tools have in common. */
#ifndef CLI_MIGRATE_TOOL_H
#define CLI_MIGRATE_TOOL_H
#include "cli/options.h"

/* Wrong usage, unless there are at least `count` arguments. `wanted` names them. */
enum kevy_status tool_needs(const struct cli_options *options, size_t count, const char *wanted,
                            struct kevy_error *error);

/* Flushes the output, and complains of any failure. Returns whether there was none. */
bool tool_conclude(enum kevy_status status, struct kevy_error *error);

/* The start of some bytes, escaped and fit for a message. */
struct excerpt {
    char text[256];
};

struct excerpt excerpt_of(struct kevy_bytes bytes);

/* Whether the path names a file that stays where it is, and so can have a marker beside it. */
bool tool_is_lasting_file(const char *path, int fd);

/* The outcome of a file that is not such a one: only --resume needs that. */
enum kevy_status tool_do_without_marker(bool resumes, struct kevy_error *error);
#endif
