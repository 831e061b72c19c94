#include "base/machine.h"

#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

#define NO_LIMIT UINT64_MAX

/* One kind of limit that a control group can set. Each has a hierarchy of its own, or all share the
 * unified one. */
struct controller {
    const char *name;
    uint64_t (*limit_in)(const char *folder, bool is_unified);
};

struct numbers {
    long long first;
    long long second;
};

/* What is missing or no number, such as "max", gives zero. */
static struct numbers numbers_in(const char *folder, const char *name)
{
    FILE *file = fopen(kevy_path_format("%s/%s", folder, name).text, "re");
    char line[64] = "";
    char *rest;

    if (file != NULL && fgets(line, sizeof line, file) == NULL)
        line[0] = '\0';
    if (file != NULL)
        fclose(file);
    long long first = strtoll(line, &rest, 10);

    return (struct numbers){ first, strtoll(rest, NULL, 10) };
}

static uint64_t bytes_in(const char *folder, bool is_unified)
{
    long long bytes = numbers_in(folder, is_unified ? "memory.max" : "memory.limit_in_bytes").first;

    return bytes > 0 ? (uint64_t)bytes : NO_LIMIT;
}

static uint64_t cores_in(const char *folder, bool is_unified)
{
    struct numbers quota = numbers_in(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us");
    long long period = is_unified ? quota.second : numbers_in(folder, "cpu.cfs_period_us").first;

    return quota.first > 0 && period > 0 ? (uint64_t)((quota.first + period - 1) / period)
                                         : NO_LIMIT;
}

/* The lowest of a group and those above it. */
static uint64_t limit_along(struct controller controller, char *group, bool is_unified)
{
    struct kevy_path root =
        kevy_path_format("/sys/fs/cgroup/%s", is_unified ? "" : controller.name);
    uint64_t limit = NO_LIMIT;

    for (char *end = strchrnul(group, '\n'); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        struct kevy_path folder = kevy_path_format("%s%s", root.text, group);

        limit = kevy_min(limit, controller.limit_in(folder.text, is_unified));
    }
    return limit;
}

/* A line is "0::/group" for the unified hierarchy, or such as "4:cpu,cpuacct:/group". */
static uint64_t limit_by(struct controller controller, char *line)
{
    strsep(&line, ":");
    char *names = strsep(&line, ":");

    if (line == NULL)
        return NO_LIMIT;
    if (names[0] == '\0')
        return limit_along(controller, line, true);
    while (names != NULL) {
        if (strcmp(strsep(&names, ","), controller.name) == 0)
            return limit_along(controller, line, false);
    }
    return NO_LIMIT;
}

static uint64_t limit_of(struct controller controller)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    uint64_t limit = NO_LIMIT;
    char line[PATH_MAX];

    if (groups == NULL)
        return limit;
    while (fgets(line, sizeof line, groups) != NULL)
        limit = kevy_min(limit, limit_by(controller, line));
    fclose(groups);
    return limit;
}

uint64_t kevy_machine_memory_bytes(void)
{
    uint64_t bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);

    return kevy_min(bytes, limit_of((struct controller){ "memory", bytes_in }));
}

unsigned kevy_machine_cores(void)
{
    cpu_set_t allowed;
    int count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;

    return (unsigned)kevy_min((uint64_t)count, limit_of((struct controller){ "cpu", cores_in }));
}

/* It also runs before any thread starts. In a program with an allocator of its own, the first trim
 * sets up glibc's, and if two threads do that at once, glibc aborts when they end. */
__attribute__((constructor)) void kevy_machine_trim(void)
{
    malloc_trim(0);
}
