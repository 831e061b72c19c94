#include "kevyd/cores.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

/* Reads up to two numbers. What is no positive number, such as "max", gives zero. */
static void read_numbers(const char *folder, const char *name, long *first_out, long *second_out)
{
    FILE *file = fopen(kevy_path_format("%s/%s", folder, name).text, "re");
    char line[64] = "";
    char *rest;

    if (file != NULL && fgets(line, sizeof line, file) == NULL)
        line[0] = '\0';
    if (file != NULL)
        fclose(file);
    *first_out = strtol(line, &rest, 10);
    *second_out = strtol(rest, NULL, 10);
}

static uint64_t quota_in(const char *folder, bool is_unified)
{
    long quota;
    long period;
    long unused;

    read_numbers(folder, is_unified ? "cpu.max" : "cpu.cfs_quota_us", &quota, &period);
    if (!is_unified)
        read_numbers(folder, "cpu.cfs_period_us", &period, &unused);
    return quota > 0 && period > 0 ? (uint64_t)((quota + period - 1) / period) : UINT64_MAX;
}

/* A quota on any ancestor binds too. */
static uint64_t quota_along(char *group, bool is_unified)
{
    const char *root = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
    uint64_t cores = UINT64_MAX;

    for (char *end = group + strcspn(group, "\n"); end != NULL; end = strrchr(group, '/')) {
        *end = '\0';
        cores = kevy_min(cores, quota_in(kevy_path_format("%s%s", root, group).text, is_unified));
    }
    return cores;
}

static uint64_t cgroup_quota(void)
{
    FILE *groups = fopen("/proc/self/cgroup", "re");
    uint64_t cores = UINT64_MAX;
    char line[PATH_MAX];

    while (groups != NULL && fgets(line, sizeof line, groups) != NULL) {
        char *group = strchr(line, '/');
        bool is_unified = strncmp(line, "0::", 3) == 0;

        if (group != NULL && (is_unified || strstr(line, ":cpu,") || strstr(line, ":cpu:")))
            cores = kevy_min(cores, quota_along(group, is_unified));
    }
    if (groups != NULL)
        fclose(groups);
    return cores;
}

unsigned cores_usable(void)
{
    cpu_set_t allowed;
    int count =
        sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : CPU_SETSIZE;

    return (unsigned)kevy_min((uint64_t)count, cgroup_quota());
}
