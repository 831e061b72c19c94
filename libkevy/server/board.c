#include "server/board.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "config/setting_value.h"
#include "server/lock.h"

void kevy_board_start(struct kevy_board *board, const struct kevy_settings *settings)
{
    kevy_lock_start(&board->settings_lock);
    kevy_lock_start(&board->users.lock);
    kevy_lock_start(&board->denials.lock);
    kevy_lock_start(&board->scripts.store_lock);
    board->settings[1] = *settings;
    board->settings_version = 1;
}

bool kevy_board_refresh(struct kevy_board *board, struct kevy_settings_copy *copy)
{
    if (copy->version == board->settings_version)
        return false;
    kevy_lock(&board->settings_lock);
    copy->version = board->settings_version;
    copy->values = board->settings[copy->version % 2];
    pthread_mutex_unlock(&board->settings_lock);
    return true;
}

int kevy_open_log_output(const struct kevy_settings *settings)
{
    if (strcmp(settings->log_output, "stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(settings->log_output, "stderr") == 0)
        return STDERR_FILENO;
    return open(settings->log_output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

/* The descriptor keeps its number, since other threads may be writing to it. */
static void reopen_log(const struct kevy_settings *settings, const struct kevy_reporter *reporter)
{
    if (reporter->fd <= STDERR_FILENO)
        return;
    int fd = kevy_open_log_output(settings);

    if (fd < 0 || dup3(fd, reporter->fd, O_CLOEXEC) < 0)
        kevy_report(reporter, KEVY_WARNING, "cannot open %s again: %m", settings->log_output);
    if (fd >= 0)
        close(fd);
}

bool kevy_board_follow(struct kevy_board *board, struct kevy_settings_copy *copy,
                       struct kevy_reporter *reporter)
{
    uint64_t reloads = copy->values.orders.reloads;
    uint64_t purges = copy->values.orders.purges;

    if (!kevy_board_refresh(board, copy))
        return false;
    reporter->level = copy->values.log_level;
    if (copy->values.orders.reloads != reloads)
        reopen_log(&copy->values, reporter);
    if (copy->values.orders.purges != purges)
        kevy_machine_trim();
    return true;
}

static void note_changes(struct kevy_board *board)
{
    for (size_t i = 0; kevy_setting_at(i) != NULL; i++)
        board->changed_settings[i] |=
            kevy_setting_differs(kevy_setting_at(i), &board->settings[0], &board->settings[1]);
}

void kevy_board_change(struct kevy_board *board,
                       bool (*change)(struct kevy_settings *settings, void *context), void *context)
{
    kevy_lock(&board->settings_lock);
    struct kevy_settings *next = &board->settings[(board->settings_version + 1) % 2];

    *next = board->settings[board->settings_version % 2];
    if (change(next, context)) {
        note_changes(board);
        board->settings_version++;
    }
    pthread_mutex_unlock(&board->settings_lock);
}

void kevy_board_note_spike(struct kevy_board *board, const struct kevy_settings *settings,
                           enum kevy_spike_kind kind, int64_t elapsed_ns)
{
    int64_t elapsed_ms = elapsed_ns / 1000000;

    if (settings->spike_threshold_ms > 0 && elapsed_ms >= settings->spike_threshold_ms)
        kevy_spikes_add(
            &board->spikes[kind],
            (struct kevy_spike){ (uint32_t)(kevy_unix_ms() / 1000), (uint32_t)elapsed_ms });
}

uint64_t kevy_board_used_bytes(struct kevy_board *board, unsigned router_count,
                               unsigned shard_count)
{
    uint64_t bytes = 0;

    for (unsigned router = 0; router < router_count; router++)
        bytes += kevy_memory_used_bytes(&board->routers[router].memory);
    for (unsigned shard = 0; shard < shard_count; shard++)
        bytes += kevy_memory_used_bytes(&board->shards[shard].memory);
    kevy_raise(&board->peak_used_bytes, bytes);
    return bytes;
}

void kevy_board_post_atlas(struct kevy_board *board, struct kevy_bytes atlas)
{
    size_t next = (board->atlas_version + 1) % 2;

    kevy_bytes_copy(board->atlases[next], atlas);
    board->atlas_lens[next] = atlas.len;
    board->atlas_version++;
}

/* The one that is being copied is written again only after the version has moved on. */
bool kevy_board_fetch_atlas(const struct kevy_board *board, uint64_t *version,
                            struct kevy_buffer *copy)
{
    uint64_t known = *version;

    while (*version != board->atlas_version) {
        *version = board->atlas_version;
        copy->len = 0;
        kevy_buffer_put(copy, board->atlases[*version % 2],
                        kevy_min(board->atlas_lens[*version % 2], KEVY_ATLAS_BYTES_MAX));
        atomic_thread_fence(memory_order_acquire);
    }
    return *version != known;
}

void kevy_board_join(struct kevy_board *board, const char *program, const char *role,
                     unsigned index, struct kevy_reporter *reporter_out)
{
    /* Otherwise the buffer of each large value goes back to the kernel, to be faulted in anew. */
    mallopt(M_MMAP_THRESHOLD, 8 * KEVY_MIB);
    mallopt(M_TRIM_THRESHOLD, 16 * KEVY_MIB);

    /* malloc_trim() does not reach the end of another thread's arena. */
    mallopt(M_ARENA_MAX, 1);
    prctl(PR_SET_NAME, program);
    reporter_out->fd = board->report_fd;
    reporter_out->to_journal = board->reports_to_journal;
    snprintf(reporter_out->speaker, sizeof reporter_out->speaker, "%s %u", role, index);
}
