/* kevy-cli feed: prints the changes of all shards as lines of JSON, and keeps its place in a file.
 */
#include "cli/feed.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/options.h"
#include "cli/session.h"

enum { CURSOR, FROM_START, ONCE };
enum { SAVE_INTERVAL_MS = 100 };

struct follower {
    const struct cli_options *options;
    struct feed_merge merge;
    struct feed_cursor saved;
    int stop_fd;
    struct kevy_error error;
};

/* Caught, so that the cursor is saved and no line is printed twice. */
static enum kevy_status catch_signals(struct follower *follower)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    follower->stop_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (follower->stop_fd < 0)
        return kevy_error_set(&follower->error, KEVY_IO, "cannot catch signals: %m");
    return KEVY_OK;
}

static bool must_stop(const struct follower *follower)
{
    struct signalfd_siginfo signal_info;

    return read(follower->stop_fd, &signal_info, sizeof signal_info) > 0;
}

/* The output goes first, so a crash may repeat lines but loses none. */
static enum kevy_status save(struct follower *follower)
{
    struct kevy_error *error = &follower->error;
    const struct feed_cursor *cursor = &follower->merge.cursor;
    const char *path = follower->options->own[CURSOR];

    KEVY_TRY(cli_flush_output(error));
    if (path == NULL || memcmp(&follower->saved, cursor, sizeof *cursor) == 0)
        return KEVY_OK;
    follower->saved = *cursor;
    return feed_cursor_save(cursor, path, error);
}

static enum kevy_status place_cursor(struct follower *follower)
{
    struct feed_cursor *cursor = &follower->merge.cursor;
    const char *const *own = follower->options->own;

    for (size_t shard = 0; own[FROM_START] != NULL && shard < cursor->shard_count; shard++)
        cursor->places[shard].offset = 0;
    enum kevy_status status =
        own[CURSOR] != NULL ? feed_cursor_load(cursor, own[CURSOR], &follower->error) : KEVY_OK;

    if (status == KEVY_OK)
        follower->saved = *cursor;
    return status == KEVY_NOT_FOUND ? save(follower) : status;
}

/* KEVY_NOT_FOUND when it has caught up. What was printed before a failure is saved too. */
static enum kevy_status print_for_a_while(struct follower *follower)
{
    int64_t end_ms = kevy_steady_ms() + SAVE_INTERVAL_MS;
    enum kevy_status status;

    do
        status = feed_merge_step(&follower->merge, stdout, &follower->error);
    while (status == KEVY_OK && kevy_steady_ms() < end_ms);
    KEVY_TRY(save(follower));
    return status;
}

static enum kevy_status follow(struct follower *follower)
{
    KEVY_TRY(feed_merge_open(&follower->merge, &follower->error));
    KEVY_TRY(catch_signals(follower));
    KEVY_TRY(place_cursor(follower));
    while (!must_stop(follower)) {
        enum kevy_status status = print_for_a_while(follower);

        if (status == KEVY_NOT_FOUND && follower->options->own[ONCE] != NULL)
            break;
        if (status == KEVY_NOT_FOUND)
            status = feed_merge_wait(&follower->merge, follower->stop_fd, &follower->error);
        KEVY_TRY(status);
    }
    return KEVY_OK;
}

static bool run(const struct cli_options *options)
{
    struct follower follower = {
        .options = options,
        .merge = { options->target, options->words, .prefix_count = options->word_count },
        .stop_fd = -1,
    };
    enum kevy_status status = follow(&follower);

    if (status != KEVY_OK)
        cli_complain("%s", follower.error.message);
    feed_merge_close(&follower.merge);
    if (follower.stop_fd >= 0)
        close(follower.stop_fd);
    return status == KEVY_OK;
}

const struct cli_subcommand cli_feed = {
    .name = "feed",
    .run = run,
    .options = { [CURSOR] = { "cursor", true },
                 [FROM_START] = { "from-start", false },
                 [ONCE] = { "once", false } },
    .most_words = SIZE_MAX,
};
