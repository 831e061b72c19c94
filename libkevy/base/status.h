/* How every fallible function reports. */
#ifndef KEVY_BASE_STATUS_H
#define KEVY_BASE_STATUS_H
#include <stdbool.h>

enum kevy_status {
    KEVY_OK,

    /* The request was at fault and nothing changed. */
    KEVY_NOT_FOUND,
    KEVY_WRONG_TYPE,
    KEVY_SYNTAX,
    KEVY_WRONG_ARITY,
    KEVY_NOT_INTEGER,
    KEVY_NOT_FLOAT,
    KEVY_TOO_BIG,
    KEVY_INVALID,

    /* A resource failed. */
    KEVY_NO_MEMORY,
    KEVY_IO,
    KEVY_CORRUPT,
};

/* The words that go with a failure. */
struct kevy_error {
    char message[1024];
};

static inline bool kevy_status_is_failure(enum kevy_status status)
{
    return status >= KEVY_NO_MEMORY;
}

/* Returns `status`, so that a caller can fail in one line. "%m" gives the text of errno. */
enum kevy_status kevy_error_set(struct kevy_error *error, enum kevy_status status,
                                const char *format, ...) __attribute__((format(printf, 3, 4)));
enum kevy_status kevy_error_no_memory(struct kevy_error *error);

/* Hands any status but KEVY_OK to the caller. Only for functions with nothing to release. */
#define KEVY_TRY(call)                    \
    do {                                  \
        enum kevy_status tried_ = (call); \
        if (tried_ != KEVY_OK)            \
            return tried_;                \
    } while (0)
#endif
