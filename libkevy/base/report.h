/* Messages for the operator, one line each. */
#ifndef KEVY_BASE_REPORT_H
#define KEVY_BASE_REPORT_H
#include <stdbool.h>

enum kevy_level { KEVY_DEBUG, KEVY_INFO, KEVY_WARNING, KEVY_ERROR };

struct kevy_reporter {
    int fd;
    _Atomic enum kevy_level level; /* the lowest that is written */
    bool to_journal;               /* which adds the time itself, and reads a priority prefix */
    char speaker[24];              /* such as "shard 3" */
};

/* Safe from any thread. A null reporter is silent. Control characters are written as escapes, so
 * a client's text cannot forge a line. */
void kevy_report(const struct kevy_reporter *reporter, enum kevy_level level, const char *format,
                 ...) __attribute__((format(printf, 3, 4)));
#endif
