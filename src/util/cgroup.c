#include "util/cgroup.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

typedef double (*limit_fn)(const char *folder, bool is_v2);

/* Returns the number in the file, or with `is_ratio` the first divided by the second. A group
 * without a limit says "max" or -1. */
static double read_limit(const char *folder, const char *name, bool is_ratio) {
    char path[PATH_MAX + NAME_MAX], text[64] = "", *rest;
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return INFINITY;
    const double amount = strtod(fgets(text, sizeof text, file) ? text : "", &rest);
    fclose(file);
    const double divisor = is_ratio ? strtod(rest, NULL) : 1;
    return amount > 0 && divisor > 0 ? amount / divisor : INFINITY;
}

static double memory_bytes(const char *folder, bool is_v2) {
    return read_limit(folder, is_v2 ? "memory.max" : "memory.limit_in_bytes", false);
}

static double cores(const char *folder, bool is_v2) {
    if (is_v2)
        return read_limit(folder, "cpu.max", true);
    const double quota = read_limit(folder, "cpu.cfs_quota_us", false);
    const double period = isinf(quota) ? INFINITY : read_limit(folder, "cpu.cfs_period_us", false);
    return isinf(period) ? INFINITY : quota / period;
}

/* A limit may be set on any group above. A container may see its own group as the top one. */
static double least_above(const char *mount, const char *tree, char *group, limit_fn limit) {
    double least = INFINITY;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char folder[PATH_MAX];
        *end = '\0';
        if (snprintf(folder, sizeof folder, "%s/%s%s", mount, tree, group) < PATH_MAX)
            least = fmin(least, limit(folder, !*tree));
    }
    return least;
}

static bool lists(char *controllers, const char *wanted) {
    for (const char *each; (each = strsep(&controllers, ","));)
        if (strcmp(each, wanted) == 0)
            return true;
    return false;
}

/* `memberships` has lines like 0::/job/step, or for the first version 4:cpu,cpuacct:/job/step. */
static double least_limit(const char *memberships, const char *mount, const char *controller,
                          limit_fn limit) {
    FILE *file = fopen(memberships, "re");
    if (!file)
        return INFINITY;
    double least = INFINITY;
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *group = line;
        line[strcspn(line, "\n")] = '\0';
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        if (!*controllers)
            least = fmin(least, least_above(mount, "", group, limit));
        else if (lists(controllers, controller))
            least = fmin(least, least_above(mount, controller, group, limit));
    }
    fclose(file);
    return least;
}

double vh_cgroup_memory_bytes(const char *memberships, const char *mount) {
    return least_limit(memberships, mount, "memory", memory_bytes);
}

double vh_cgroup_cores(const char *memberships, const char *mount) {
    return least_limit(memberships, mount, "cpu", cores);
}

double vh_memory_limit(void) {
    double least = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        least = fmin(least, (double)space.rlim_cur);
    return fmin(least, vh_cgroup_memory_bytes(VH_CGROUP_MEMBERSHIPS, VH_CGROUP_MOUNT));
}
