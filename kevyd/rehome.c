#include "kevyd/rehome.h"

#include <signal.h>
#include <systemd/sd-daemon.h>

#include "backup/rehome.h"
#include "base/clock.h"
#include "base/machine.h"
#include "kevyd/damage.h"

enum { LOOK_INTERVAL_MS = 250 };

struct watch {
    unsigned from;
    unsigned to;
    int64_t next_look_ms;
};

/* Syncs and removals come with no beat, and can be slow. */
static bool beat(void *context)
{
    struct watch *watch = context;
    int64_t now_ms = kevy_steady_ms();
    sigset_t pending;

    if (now_ms < watch->next_look_ms)
        return true;
    watch->next_look_ms = now_ms + LOOK_INTERVAL_MS;
    sd_notifyf(0, "STATUS=Re-homing the data from %u to %u shards\nEXTEND_TIMEOUT_USEC=3600000000",
               watch->from, watch->to);
    sigpending(&pending);
    return !sigismember(&pending, SIGTERM) && !sigismember(&pending, SIGINT);
}

static enum kevy_status recover_and_move(struct server *server, struct watch *watch,
                                         struct kevy_error *error)
{
    struct kevy_pulse pulse = { beat, watch };
    struct kevy_recovery recovery;

    KEVY_TRY(kevy_pulse_beat(pulse, error));
    KEVY_TRY(damage_probe(&server->directory, error));
    KEVY_TRY(kevy_recover(&server->directory, server->settings.values.discard_damaged_log,
                          &server->reporter, &recovery, error));
    return kevy_rehome(&server->directory, &recovery, watch->to, pulse, error);
}

enum kevy_status rehome(struct server *server, struct kevy_error *error)
{
    struct watch watch = { server->directory.shard_count, (unsigned)server->settings.values.shards,
                           0 };
    const char *path = server->directory.path.text;
    int64_t start_ms = kevy_steady_ms();
    struct kevy_error cause;

    kevy_report(&server->reporter, KEVY_INFO, "re-homing %s from %u to %u shard(s)", path,
                watch.from, watch.to);
    enum kevy_status status = recover_and_move(server, &watch, &cause);

    if (status != KEVY_OK)
        return kevy_error_set(error, status, "cannot re-home %s from %u to %u shard(s): %s", path,
                              watch.from, watch.to, cause.message);
    kevy_machine_trim();
    kevy_report(&server->reporter, KEVY_INFO, "re-homed in %.1f s",
                (double)(kevy_steady_ms() - start_ms) / 1000);
    return KEVY_OK;
}
