#include "server/gauge.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/limits.h"
#include "base/machine.h"

enum {
    READ_INTERVAL_US = 10000,
    TRIM_INTERVAL_US = 1000000,
    HURRIED_TRIM_INTERVAL_US = 100000,
    TRIM_TIME_SHARE = 200, /* a trim visits every hole, so it may be slow */
    GROWTH_SHARE = 64,
};

bool kevy_gauge_open(struct kevy_gauge *gauge)
{
    *gauge = (struct kevy_gauge){ .fd = open(KEVY_GAUGE_PATH, O_RDONLY | O_CLOEXEC) };
    return gauge->fd >= 0;
}

bool kevy_gauge_is_due(const struct kevy_gauge *gauge)
{
    return kevy_steady_us() - gauge->read_us >= READ_INTERVAL_US;
}

/* The file starts with the pages that are mapped, those of them in memory, and those of these that
 * belong to files or shared memory. */
static void measure(struct kevy_gauge *gauge, uint64_t counted_bytes)
{
    char text[128] = "";
    char *next = text;
    int64_t bytes[3];

    if (pread(gauge->fd, text, sizeof text - 1, 0) <= 0)
        return;
    for (size_t i = 0; i < sizeof bytes / sizeof *bytes; i++)
        bytes[i] = strtoll(next, &next, 10) * getpagesize();
    gauge->resident_bytes = (uint64_t)bytes[1];
    gauge->overhead_bytes = bytes[1] - bytes[2] - (int64_t)counted_bytes;
    if (gauge->overhead_bytes < gauge->least_overhead_bytes)
        gauge->least_overhead_bytes = gauge->overhead_bytes;
}

/* A sudden rise may be only what was just freed, and no key should be evicted for that. */
static bool should_trim(const struct kevy_gauge *gauge, uint64_t counted_bytes, bool lacks_memory)
{
    int64_t waited_us = gauge->read_us - gauge->trimmed_us;
    int64_t growth_bytes = gauge->overhead_bytes - gauge->least_overhead_bytes;

    if (lacks_memory && growth_bytes > (int64_t)(KEVY_MIB + counted_bytes / GROWTH_SHARE))
        return true;
    return gauge->has_worked && waited_us >= gauge->trim_cost_us * TRIM_TIME_SHARE &&
           waited_us >= (lacks_memory ? HURRIED_TRIM_INTERVAL_US : TRIM_INTERVAL_US);
}

void kevy_gauge_read(struct kevy_gauge *gauge, uint64_t counted_bytes, bool lacks_memory)
{
    gauge->read_us = kevy_steady_us();
    measure(gauge, counted_bytes);
    if (!should_trim(gauge, counted_bytes, lacks_memory))
        return;
    int64_t spent_us = kevy_clock_us(CLOCK_THREAD_CPUTIME_ID);

    kevy_machine_trim();
    gauge->trim_cost_us = kevy_clock_us(CLOCK_THREAD_CPUTIME_ID) - spent_us;
    gauge->trimmed_us = gauge->read_us;
    gauge->has_worked = false;
    measure(gauge, counted_bytes);
    gauge->least_overhead_bytes = gauge->overhead_bytes;
}
