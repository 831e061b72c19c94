/* kevyd: reads the settings, takes the data directory and the sockets, sets up the shared memory,
 * and supervises the routers and shards. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/machine.h"
#include "config.h"
#include "feed/generations.h"
#include "kevyd/damage.h"
#include "kevyd/rehome.h"
#include "kevyd/role.h"
#include "kevyd/spawn.h"
#include "kevyd/supervise.h"
#include "libsecurity/tls_context.h"
#include "storage/recovery.h"

static bool print_if_asked(int argc, char **argv)
{
    struct kevy_buffer usage = { 0 };

    if (argc == 2 && (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-v") == 0))
        return puts("kevyd " PACKAGE_VERSION) >= 0;
    if (argc != 2 || (strcmp(argv[1], "--help") != 0 && strcmp(argv[1], "-h") != 0))
        return false;
    kevy_settings_usage(&usage);
    printf("Usage: kevyd [flag ...]\n\n%.*s", (int)usage.len, kevy_buffer_bytes(&usage).data);
    kevy_buffer_free(&usage);
    return true;
}

/* systemd names the journal's stream, so that a program can tell whether it writes there. */
static bool is_journal(int fd)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat facts;

    return stream != NULL && fstat(fd, &facts) == 0 &&
           strcmp(stream,
                  kevy_path_format("%ju:%ju", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino)
                      .text) == 0;
}

static enum kevy_status open_reporter(struct server *server, struct kevy_error *error)
{
    const char *output = server->settings.values.log_output;
    int fd = kevy_open_log_output(&server->settings.values);

    if (fd < 0)
        return kevy_error_set(error, KEVY_IO, "cannot open the log output %s: %m", output);
    server->reporter =
        (struct kevy_reporter){ fd, server->settings.values.log_level, is_journal(fd), "kevyd" };
    return KEVY_OK;
}

static enum kevy_status open_directory(struct server *server, struct kevy_error *error)
{
    struct kevy_settings *settings = &server->settings.values;
    struct kevy_directory *directory = &server->directory;
    unsigned cores = (unsigned)kevy_min(kevy_machine_cores(), KEVY_MAX_SHARDS);
    unsigned shard_count = settings->shards != 0 ? (unsigned)settings->shards : cores;

    if (settings->aof) {
        KEVY_TRY(kevy_directory_open(settings->data_dir, shard_count, directory, error));
        memcpy(settings->data_dir, directory->path.text, sizeof settings->data_dir);
    } else {
        directory->shard_count = shard_count;
        KEVY_TRY(kevy_new_seed(&directory->seed, error));
    }
    if (settings->shards == 0)
        settings->shards = directory->shard_count;
    return KEVY_OK;
}

static enum kevy_status make_run_id(struct kevy_board *board, struct kevy_error *error)
{
    for (size_t at = 0; at < KEVY_RUN_ID_LEN; at += 8) {
        uint64_t random;

        KEVY_TRY(kevy_new_seed(&random, error));
        snprintf(board->run_id + at, 9, "%08" PRIx32, (uint32_t)random);
    }
    return KEVY_OK;
}

static enum kevy_status share_memory(struct server *server, struct kevy_error *error)
{
    if (!shm_hub_create(&server->hub, (unsigned)server->settings.values.routers,
                        server->directory.shard_count, sizeof *server->board))
        return kevy_error_set(error, KEVY_NO_MEMORY, "cannot set up shared memory: %m");
    struct kevy_board *board = shm_hub_board(&server->hub);

    server->board = board;
    kevy_board_start(board, &server->settings.values);
    board->scripts.fd = memfd_create("kevy-scripts", MFD_CLOEXEC);
    if (board->scripts.fd < 0)
        return kevy_error_set(error, KEVY_NO_MEMORY, "cannot set up shared memory: %m");
    board->directory = server->directory;
    board->start_time_ms = kevy_unix_ms();
    board->supervisor_pid = getpid();
    board->report_fd = server->reporter.fd;
    board->reports_to_journal = server->reporter.to_journal;
    board->listener_count = server->sockets.count;
    memcpy(board->listener_fds, server->sockets.fds, sizeof board->listener_fds);
    board->metrics_count = server->metrics_sockets.count;
    memcpy(board->metrics_fds, server->metrics_sockets.fds, sizeof board->metrics_fds);
    board->is_under_systemd = getenv("NOTIFY_SOCKET") != NULL;
    return make_run_id(board, error);
}

static void start_from(const struct shm_hub *hub, const struct kevy_recovery *recovery)
{
    struct kevy_board *board = shm_hub_board(hub);

    board->recovered_position = recovery->last_position;
    /* A replica may have had all of the last position, so no expiry may be logged under it. */
    hub->control->last_position = recovery->last_position + 1;
    for (unsigned shard = 0; shard < hub->layout.shard_count; shard++) {
        struct shm_progress *progress = hub->control->shards[shard].progress;

        progress->stage_offset = recovery->shards[shard].log_end;
        progress->synced_offset = recovery->shards[shard].log_end;
        board->shards[shard].dropped_log_bytes = recovery->shards[shard].dropped_bytes;
    }
}

static enum kevy_status recover(struct server *server, struct kevy_error *error)
{
    struct kevy_recovery recovery;

    sd_notify(0, "STATUS=Checking the logs\nEXTEND_TIMEOUT_USEC=3600000000");
    KEVY_TRY(damage_probe(&server->directory, error));
    KEVY_TRY(kevy_recover(&server->directory, server->settings.values.discard_damaged_log,
                          &server->reporter, &recovery, error));
    start_from(&server->hub, &recovery);
    KEVY_TRY(role_settle(server, recovery.has_discarded_damage, error));
    return kevy_generations_settle(&server->directory, &recovery,
                                   server->settings.values.feed_enabled, &server->reporter, error);
}

static void seal_feed(const struct server *server)
{
    const struct kevy_settings *settings = &server->settings.values;
    struct kevy_error error;

    if (settings->aof && settings->feed_enabled && !server->has_lost_writes &&
        kevy_generations_seal(&server->directory, &error) != KEVY_OK)
        kevy_report(&server->reporter, KEVY_WARNING, "%s", error.message);
}

static void allow_many_descriptors(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static enum kevy_status start(struct server *server, struct kevy_error *error)
{
    const struct kevy_settings *settings = &server->settings.values;

    umask(077);
    allow_many_descriptors();
    KEVY_TRY(open_reporter(server, error));
    KEVY_TRY(tls_check_settings(settings, error));
    KEVY_TRY(open_directory(server, error));
    KEVY_TRY(sockets_open(&server->sockets, settings, error));
    KEVY_TRY(sockets_listen(&server->metrics_sockets, settings->metrics_bind,
                            settings->metrics_port, error));
    KEVY_TRY(spawn_find_programs(server, error));
    if (settings->shards != server->directory.shard_count)
        KEVY_TRY(rehome(server, error));
    KEVY_TRY(share_memory(server, error));
    kevy_report(&server->reporter, KEVY_INFO, "kevy %s: %d shard(s), %d router(s), data in %s",
                PACKAGE_VERSION, (int)settings->shards, (int)settings->routers,
                settings->aof ? settings->data_dir : "memory only");
    return settings->aof ? recover(server, error) : role_settle(server, false, error);
}

int main(int argc, char **argv)
{
    static struct server server = { .directory.lock_fd = -1 };
    struct kevy_error error = { "cannot catch signals" };

    if (print_if_asked(argc, argv))
        return EXIT_SUCCESS;
    kevy_fill_closed_streams();
    int signal_fd = supervise_catch_signals();
    enum kevy_status status =
        signal_fd >= 0 ? kevy_settings_load(&server.settings.values, argc, argv, environ, &error)
                       : KEVY_IO;

    server.argc = argc;
    server.argv = argv;
    server.loaded = server.settings.values;
    if (status == KEVY_OK)
        status = start(&server, &error);
    if (status != KEVY_OK) {
        fprintf(stderr, "kevyd: %s\n", error.message);
        sockets_close(&server.sockets);
        return status == KEVY_ABORTED ? EXIT_SUCCESS : EXIT_FAILURE;
    }
    bool has_started = supervise(&server, signal_fd);

    seal_feed(&server);
    kevy_report(&server.reporter, server.has_lost_writes ? KEVY_ERROR : KEVY_INFO,
                server.has_lost_writes ? "stopped, but not every write is on disk" : "stopped");
    return has_started && !server.has_lost_writes ? EXIT_SUCCESS : EXIT_FAILURE;
}
