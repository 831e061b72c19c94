#include "kevy-router/replication/outlet.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "base/file.h"
#include "base/limits.h"

#define PENDING_BYTES_MAX KEVY_MIB

static void close_file(struct outlet *outlet)
{
    if (outlet->file != NULL)
        fclose(outlet->file);
    outlet->file = NULL;
    outlet->file_sent = 0;
    outlet->file_len = 0;
}

void outlet_free(struct outlet *outlet)
{
    close_file(outlet);
    kevy_buffer_free(&outlet->pending);
}

static struct kevy_bytes unsent_of(const struct outlet *outlet)
{
    return kevy_bytes_after(kevy_buffer_bytes(&outlet->pending), outlet->pending_sent);
}

static void empty_pending(struct outlet *outlet)
{
    if (outlet->pending.capacity > 4 * PENDING_BYTES_MAX)
        kevy_buffer_free(&outlet->pending);
    outlet->pending.len = 0;
    outlet->pending_sent = 0;
}

/* A caller that keeps appending may never let it run empty. */
static void drop_sent(struct outlet *outlet)
{
    if (outlet_pending_bytes(outlet) == 0) {
        empty_pending(outlet);
    } else if (outlet->pending_sent >= kevy_max(outlet_pending_bytes(outlet), PENDING_BYTES_MAX)) {
        kevy_buffer_drop(&outlet->pending, outlet->pending_sent);
        outlet->pending_sent = 0;
    }
}

static ssize_t send_some(struct outlet *outlet)
{
    struct kevy_bytes unsent = unsent_of(outlet);
    ssize_t sent;

    if (outlet->file != NULL) {
        sent = sendfile(outlet->fd, fileno(outlet->file), &outlet->file_sent,
                        (size_t)(outlet->file_len - outlet->file_sent));
        if (outlet->file_sent == outlet->file_len)
            close_file(outlet);
        return sent;
    }
    sent = send(outlet->fd, unsent.data, unsent.len, 0);
    outlet->pending_sent += sent > 0 ? (size_t)sent : 0;
    drop_sent(outlet);
    return sent;
}

enum kevy_status outlet_push(struct outlet *outlet, struct kevy_error *error)
{
    if (outlet->pending.failed)
        return kevy_error_no_memory(error);
    while (!outlet_is_empty(outlet)) {
        if (send_some(outlet) >= 0)
            continue;
        if (errno == EAGAIN)
            return KEVY_OK;
        return kevy_error_set(error, errno == EPIPE || errno == ECONNRESET ? KEVY_ABORTED : KEVY_IO,
                              "cannot send: %m");
    }
    return KEVY_OK;
}

enum kevy_status outlet_make_room(struct outlet *outlet, const char *folder,
                                  struct kevy_error *error)
{
    KEVY_TRY(outlet_push(outlet, error));
    if (outlet->pending.len < PENDING_BYTES_MAX)
        return KEVY_OK;
    if (outlet->file == NULL)
        KEVY_TRY(kevy_file_open_scratch(folder, &outlet->file, error));
    if (!kevy_file_write_at(fileno(outlet->file), unsent_of(outlet), (uint64_t)outlet->file_len))
        return kevy_error_set(error, KEVY_IO, "cannot write a scratch file in %s: %m", folder);
    outlet->file_len += (off_t)unsent_of(outlet).len;
    empty_pending(outlet);
    return KEVY_OK;
}
