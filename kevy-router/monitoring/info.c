#include "kevy-router/monitoring/info.h"

#include <inttypes.h>

#include "base/number.h"
#include "kevy-router/commands.h"
#include "kevy-router/replication/report.h"

static void put_line(struct kevy_buffer *out, const char *name, struct kevy_bytes value)
{
    kevy_buffer_append(out, kevy_bytes_of(name));
    kevy_buffer_append(out, KEVY_BYTES(":"));
    kevy_buffer_append(out, value);
    kevy_buffer_append(out, KEVY_BYTES("\r\n"));
}

void info_number(struct kevy_buffer *out, const char *name, uint64_t number)
{
    char digits[KEVY_INTEGER_TEXT_MAX];

    put_line(out, name,
             (struct kevy_bytes){ digits, (size_t)(kevy_write_unsigned(digits, number) - digits) });
}

void info_text(struct kevy_buffer *out, const char *name, const char *text)
{
    put_line(out, name, (struct kevy_bytes){ text, strcspn(text, "\r\n") });
}

void info_size(struct kevy_buffer *out, const char *name, uint64_t bytes)
{
    const char *unit = "KMGTPE";
    double amount = (double)bytes / KEVY_KIB;

    info_number(out, name, bytes);
    for (; amount >= KEVY_KIB; unit++)
        amount /= KEVY_KIB;
    if (bytes < KEVY_KIB)
        kevy_buffer_printf(out, "%s_human:%" PRIu64 "B\r\n", name, bytes);
    else
        kevy_buffer_printf(out, "%s_human:%.2f%c\r\n", name, amount, *unit);
}

static void put_cluster(const struct router *router, struct kevy_buffer *out)
{
    (void)router;
    info_number(out, "cluster_enabled", 0);
}

static void put_nothing(const struct router *router, struct kevy_buffer *out)
{
    (void)router;
    (void)out;
}

static const struct section {
    const char *title;
    info_section *put;
    bool is_on_request;
} sections[] = {
    { "Server", .put = info_server },
    { "Clients", .put = info_clients },
    { "Memory", .put = info_memory },
    { "Persistence", .put = info_persistence },
    { "Stats", .put = info_stats },
    { "Replication", .put = report_replication },
    { "CPU", .put = info_cpu },
    { "Modules", .put = put_nothing },
    { "Commandstats", info_commandstats, .is_on_request = true },
    { "Errorstats", .put = info_errorstats },
    { "Latencystats", info_latencystats, .is_on_request = true },
    { "Shards", .put = info_shards },
    { "Routers", .put = info_routers },
    { "Cluster", .put = put_cluster },
    { "Indexes", .put = info_indexes },
    { "Tiering", .put = info_tiering },
    { "Keyspace", .put = info_keyspace },
};

static bool is_wanted(const struct section *section, const struct kevy_bytes *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kevy_bytes_is(names[i], section->title) || kevy_bytes_is(names[i], "all") ||
            kevy_bytes_is(names[i], "everything") ||
            (kevy_bytes_is(names[i], "default") && !section->is_on_request))
            return true;
    }
    return count == 0 && !section->is_on_request;
}

static void write_sections(const struct router *router, const struct kevy_bytes *names,
                           size_t count, struct kevy_buffer *out)
{
    for (size_t i = 0; i < KEVY_COUNT_OF(sections); i++) {
        if (!is_wanted(&sections[i], names, count))
            continue;
        kevy_buffer_printf(out, "%s# %s\r\n", out->len > 0 ? "\r\n" : "", sections[i].title);
        sections[i].put(router, out);
    }
}

void info_write_usual(const struct router *router, struct kevy_buffer *out)
{
    write_sections(router, NULL, 0, out);
}

/* INFO [section ...] */
static enum kevy_status cmd_info(struct kevy_call *call)
{
    struct kevy_buffer text = { 0 };

    write_sections(call_router(call), call->argv + 1, call->argc - 1, &text);
    return reply_with_text(call, &text);
}

const struct kevy_command info_commands[] = {
    { .name = "info",
      .run = cmd_info,
      .arity = -1,
      .flags = KEVY_CMD_DANGEROUS | KEVY_CMD_BARRIER,
      .syntax = "[section [section ...]]",
      .summary = "Describes the server and each process." },
    { 0 },
};
