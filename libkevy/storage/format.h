/* What every stored file of a shard depends on. README.md describes the formats. */
#ifndef KEVY_STORAGE_FORMAT_H
#define KEVY_STORAGE_FORMAT_H
#include <inttypes.h>

#include "base/file.h"

enum { KEVY_FORMAT_VERSION = 1 };

static inline enum kevy_status kevy_format_check(uint64_t version, const char *path,
                                                 struct kevy_error *error)
{
    if (version <= KEVY_FORMAT_VERSION)
        return KEVY_OK;
    return kevy_error_set(error, KEVY_CORRUPT, "%s has format %" PRIu64 ", which is too new", path,
                          version);
}

/* A shard's folder, and the secret that seeds its hashes and checksums. */
struct kevy_home {
    struct kevy_path path;
    uint64_t seed;
};
#endif
