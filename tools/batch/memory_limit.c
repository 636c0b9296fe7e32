#include "memory_limit.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A group without a limit says "max". */
static double read_limit(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "re");
    const double bytes = file && fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    if (file)
        fclose(file);
    return bytes > 0 ? bytes : INFINITY;
}

/* A limit may be set on any group above. */
static double least_above(const char *mount, const char *tree, char *group, const char *name) {
    double least = INFINITY;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, "%s%s%s/%s", mount, tree, group, name);
        least = fmin(least, read_limit(path));
    }
    return least;
}

/* `memberships` has lines like 0::/job/step, or for the first version 4:memory:/job/step. */
static double group_limit(const char *memberships, const char *mount) {
    FILE *file = fopen(memberships, "re");
    double least = INFINITY;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        line[strcspn(line, "\n")] = '\0';
        char *old = strstr(line, ":memory:");
        if (strncmp(line, "0::", 3) == 0)
            least = fmin(least, least_above(mount, "", line + 3, "memory.max"));
        else if (old)
            least = fmin(least, least_above(mount, "/memory", old + strlen(":memory:"),
                                            "memory.limit_in_bytes"));
    }
    if (file)
        fclose(file);
    return least;
}

size_t memory_limit(void) {
    double least = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0)
        least = fmin(least, (double)space.rlim_cur);
    return (size_t)fmin(least, group_limit("/proc/self/cgroup", "/sys/fs/cgroup"));
}
