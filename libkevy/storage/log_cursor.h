/* Reads single frames from anywhere in a log that is being written and trimmed. It holds one file
 * and one window of it, however long the log is. */
#ifndef KEVY_STORAGE_LOG_CURSOR_H
#define KEVY_STORAGE_LOG_CURSOR_H
#include "storage/frame.h"
#include "storage/series.h"

struct kevy_log_cursor {
    const struct kevy_home *home;
    int fd;
    uint64_t file_start; /* of the file that held the last frame */
    struct kevy_buffer window;
    uint64_t window_start;
};

static inline struct kevy_log_cursor kevy_log_cursor_of(const struct kevy_home *home)
{
    return (struct kevy_log_cursor){ .home = home, .fd = -1 };
}

/* Lets go of the file and the window. The cursor stays usable. */
void kevy_log_cursor_close(struct kevy_log_cursor *cursor);

/* Lets go of a window that a large frame has widened. */
static inline void kevy_log_cursor_rest(struct kevy_log_cursor *cursor)
{
    kevy_buffer_reuse(&cursor->window);
}

/* Lends the frame at `offset` until the next call. The files hold whole frames up to `end`, which
 * is greater. KEVY_NOT_FOUND if it has been trimmed, and KEVY_CORRUPT if it is damaged. */
enum kevy_status kevy_log_cursor_read(struct kevy_log_cursor *cursor, uint64_t offset, uint64_t end,
                                      struct kevy_frame *frame_out, struct kevy_error *error);
#endif
