/* What the system database says of all libraries of functions together: see scripts/libraries.h. */
#ifndef KEVY_COMMANDS_LIBRARY_STAMP_H
#define KEVY_COMMANDS_LIBRARY_STAMP_H
#include <stdint.h>

#include "base/status.h"

#define KEVY_LIBRARY_STAMP_KEY "libraries"

struct kevy_db;

struct kevy_library_counts {
    uint64_t libraries;
    uint64_t functions;
};

/* Stored as it stands. */
struct kevy_library_stamp {
    uint64_t number;
    struct kevy_library_counts counts;
};

/* In script.c. It is zeroed if there is none. */
enum kevy_status kevy_library_stamp_read(struct kevy_db *system_db,
                                         struct kevy_library_stamp *stamp_out);
#endif
