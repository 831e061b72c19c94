#include "kevy-router/monitoring/totals.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"

static bool is_current(const struct router *router, const struct kevy_tally *tally)
{
    return tally->resets >= router->settings.values.orders.stats_resets;
}

uint64_t totals_sum(const struct router *router, const uint64_t *first, size_t stride,
                    unsigned count, const struct kevy_tally *tallies)
{
    uint64_t total = 0;

    for (size_t i = 0; i < count; i++) {
        if (tallies == NULL || is_current(router, &tallies[i]))
            total += first[i * stride / sizeof *first];
    }
    return total;
}

struct memory_totals totals_of_memory(const struct router *router)
{
    struct memory_totals totals = {
        .used_bytes = kevy_board_used_bytes(router->board, router->hub.layout.router_count,
                                            router->shard_count),
        .resident_bytes =
            ROUTERS_SUM(router, memory.resident_bytes) + SHARDS_SUM(router, memory.resident_bytes),
        .dataset_bytes = SHARDS_SUM(router, engine.used_bytes),
        .keys = SHARDS_SUM(router, memory.keys),
    };

    totals.peak_bytes = kevy_max(router->board->peak_used_bytes, totals.used_bytes);
    totals.overhead_bytes = totals.used_bytes - kevy_min(totals.used_bytes, totals.dataset_bytes);
    return totals;
}

/* The twelfth field after the name is the first of four times: its own, and its dead children's. */
static void add_cpu(struct kernel_totals *totals, int pid)
{
    FILE *file = fopen(kevy_path_format("/proc/%d/stat", pid).text, "re");
    char text[1024] = "";

    if (file == NULL)
        return;
    char *next = fgets(text, sizeof text, file) != NULL ? strrchr(text, ')') : NULL;

    fclose(file);
    for (int field = 0; field < 12 && next != NULL; field++)
        next = strchr(next + 1, ' ');
    for (int i = 0; i < 4 && next != NULL; i++)
        *(i % 2 == 0 ? &totals->user_seconds : &totals->system_seconds) +=
            (double)strtoull(next, &next, 10) / (double)sysconf(_SC_CLK_TCK);
}

static struct kernel_totals ask_kernel(const struct router *router)
{
    const struct shm_control *control = router->hub.control;
    struct kernel_totals totals = { .machine_bytes = kevy_machine_memory_bytes() };

    add_cpu(&totals, router->board->supervisor_pid);
    for (unsigned i = 0; i < router->hub.layout.router_count; i++)
        add_cpu(&totals, control->routers[i].process.pid);
    for (unsigned i = 0; i < router->shard_count; i++)
        add_cpu(&totals, control->shards[i].process.pid);
    return totals;
}

struct kernel_totals totals_of_kernel(const struct router *router)
{
    static struct kernel_totals totals;
    static int64_t read_tick = -1;
    int64_t tick = kevy_steady_ms() * sysconf(_SC_CLK_TCK) / 1000;

    if (tick != read_tick)
        totals = ask_kernel(router);
    read_tick = tick;
    return totals;
}

/* The routers' and then the shards'. NULL past the last. */
static const struct kevy_tally *tally_at(const struct router *router, unsigned index)
{
    unsigned router_count = router->hub.layout.router_count;

    if (index < router_count)
        return &router->board->router_tallies[index];
    return index - router_count < router->shard_count
               ? &router->board->shard_tallies[index - router_count]
               : NULL;
}

void totals_of_errors(const struct router *router, struct kevy_error_counts *errors_out)
{
    const struct kevy_tally *tally;

    errors_out->total = 0;
    errors_out->code_count = 0;
    for (unsigned i = 0; (tally = tally_at(router, i)) != NULL; i++) {
        if (is_current(router, tally))
            kevy_error_counts_add(errors_out, &tally->errors);
    }
}

static void add_command(const struct router *router, size_t id, struct kevy_command_total *total)
{
    const struct kevy_tally *tally;

    for (unsigned i = 0; (tally = tally_at(router, i)) != NULL; i++) {
        if (is_current(router, tally))
            kevy_command_total_add(total, tally, id);
    }
}

/* The shards do the work of a command such as EXEC under its name with a dot in front. */
static const struct kevy_registered *internal_form_of(const struct router *router,
                                                      const struct kevy_registered *command)
{
    char name[64];

    snprintf(name, sizeof name, ".%s", command->command->name);
    return kevy_registry_find_any(router->registry, kevy_bytes_of(name));
}

/* Returns whether it has been used at all. */
static bool add_up_command(const struct router *router, const struct kevy_registered *command,
                           struct kevy_command_total *total_out)
{
    *total_out = (struct kevy_command_total){ 0 };
    add_command(router, command->id, total_out);
    if (total_out->counts.calls + total_out->counts.rejected == 0)
        return false;
    const struct kevy_registered *internal = internal_form_of(router, command);

    if (internal != NULL)
        add_command(router, internal->id, total_out);
    return true;
}

bool totals_next_command(const struct router *router, struct used_command *used)
{
    size_t id =
        used->entry != NULL ? used->entry->id + 1U : kevy_registry_first_public(router->registry);

    for (; (used->entry = kevy_registry_at(router->registry, id)) != NULL; id++) {
        if (add_up_command(router, used->entry, &used->total))
            return true;
    }
    return false;
}
