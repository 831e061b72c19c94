#include "scripts/vigil.h"

#include "base/clock.h"
#include "base/codec.h"
#include "commands/errands.h"
#include "scripts/libraries.h"
#include "scripts/vm.h"

enum { UNSEEN_MS = 2, LONGEST_LOAD_MS = 500, STOP_GRACE_MS = 1000, SHOWN_ARGUMENT_BYTES = 256 };

static struct kevy_running_script *running_of(const struct kevy_scripts *scripts)
{
    return &scripts->host->board->running[scripts->host->shard];
}

static uint64_t own_bit(const struct kevy_scripts *scripts)
{
    return (uint64_t)1 << scripts->host->shard;
}

static void describe(struct kevy_running_script *running, const struct kevy_call *call)
{
    char *to = running->command;

    for (size_t i = 0; i < call->argc; i++) {
        struct kevy_bytes word = call->argv[i];

        word.len = kevy_min(word.len, SHOWN_ARGUMENT_BYTES);
        if (kevy_blob_size(word) > (size_t)(running->command + sizeof running->command - to))
            break;
        to = kevy_write_blob(to, word);
    }
    running->command_len = (size_t)(to - running->command);
}

static void show(lua_State *lua, struct kevy_scripts *scripts)
{
    struct kevy_running_script *running = running_of(scripts);

    running->start_ms = scripts->run.start_ms;
    running->counts = kevy_libraries_count(lua);
    describe(running, scripts->run.call);
    running->state = kevy_is_function_call(&scripts->run) ? KEVY_FUNCTION_RUNS : KEVY_SCRIPT_RUNS;
    scripts->run.is_shown = true;
}

static void note_busy(struct kevy_scripts *scripts, int64_t elapsed_ms)
{
    const struct kevy_script_host *host = scripts->host;
    int64_t threshold_ms = host->settings->busy_reply_threshold_ms;

    if (threshold_ms == 0 || elapsed_ms < threshold_ms ||
        (host->board->busy_shards & own_bit(scripts)) != 0)
        return;
    host->board->busy_shards |= own_bit(scripts);
    kevy_report(host->reporter, KEVY_WARNING,
                "a script has been running for %d ms; clients get BUSY until it ends or %s KILL "
                "stops it",
                (int)elapsed_ms, kevy_is_function_call(&scripts->run) ? "FUNCTION" : "SCRIPT");
}

/* It may be running for so long only because it has not heard of an error. */
static void hear_of_deferred(lua_State *lua, const struct kevy_script_run *run)
{
    enum kevy_status status = run->has_deferred ? kevy_errands_exchange(run->call) : KEVY_OK;

    if (status != KEVY_OK)
        kevy_vm_fail(lua, status);
}

void kevy_vigil_keep(lua_State *lua)
{
    struct kevy_scripts *scripts = kevy_scripts_of(lua);
    struct kevy_script_run *run = &scripts->run;
    int64_t now_ms = kevy_steady_ms();

    if (run->start_ms == 0)
        run->start_ms = now_ms;
    int64_t elapsed_ms = now_ms - run->start_ms;

    if (elapsed_ms < UNSEEN_MS)
        return;
    if (!scripts->host->keep_alive(scripts->host) && elapsed_ms > STOP_GRACE_MS)
        kevy_vm_stop(lua, "ERR Script stopped: the server is shutting down.");
    if (run->is_hurried && elapsed_ms > LONGEST_LOAD_MS)
        kevy_vm_raise(lua, "ERR FUNCTION LOAD timeout");
    if (run->is_loading)
        return;
    hear_of_deferred(lua, run);
    if (!run->is_shown)
        show(lua, scripts);
    if (running_of(scripts)->state == KEVY_SCRIPT_KILLED)
        kevy_vm_stop(lua, kevy_is_function_call(run)
                              ? "ERR Script killed by user with FUNCTION KILL."
                              : "ERR Script killed by user with SCRIPT KILL.");
    note_busy(scripts, elapsed_ms);
}

void kevy_vigil_end(struct kevy_scripts *scripts)
{
    scripts->host->board->busy_shards &= ~own_bit(scripts);
    running_of(scripts)->state = KEVY_SCRIPT_UNSEEN;
}
