/* What every stored file of a shard depends on. README.md describes the formats. */
#ifndef KEVY_STORAGE_FORMAT_H
#define KEVY_STORAGE_FORMAT_H
#include "base/file.h"

enum { KEVY_FORMAT_VERSION = 1 };

/* A shard's folder, and the secret that seeds its hashes and checksums. */
struct kevy_home {
    struct kevy_path path;
    uint64_t seed;
};
#endif
