#include "core/cores.h"

#include "core/context.h"
#include "util/cgroup.h"

#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* The quota is cached, since it takes several file reads. A fraction of a core is rounded up. */
static int quota_cores(void) {
    static atomic_int cores;
    if (!cores)
        cores = (int)fmin(ceil(vh_cgroup_cores(VH_CGROUP_MEMBERSHIPS, VH_CGROUP_MOUNT)),
                          VH_MAX_THREADS);
    return cores;
}

int vh_usable_cores(void) {
    /* The call fails if the mask is smaller than the kernel's, which is at most 8,192 bits. The
     * usual size comes first, since counting so many bits takes longer than the call. */
    cpu_set_t cores[8192 / CPU_SETSIZE];
    for (size_t bytes = sizeof *cores; bytes <= sizeof cores; bytes *= 2)
        if (sched_getaffinity(0, bytes, cores) == 0)
            return (int)vh_min(CPU_COUNT_S(bytes, cores), quota_cores());
    return 1;
}

/* OpenMP takes a list, whose first number is for the outermost parallel region. */
static int64_t cap_from(const char *variable) {
    const char *text = getenv(variable);
    if (!text)
        return VH_MAX_THREADS;
    char *end;
    const long count = strtol(text, &end, 10);
    end += strspn(end, " \t\r\n");
    return count > 0 && (*end == '\0' || *end == ',') ? count : VH_MAX_THREADS;
}

int vh_default_threads(void) {
    return (int)vh_min(vh_usable_cores(),
                       vh_min(cap_from("SLURM_CPUS_PER_TASK"), cap_from("OMP_NUM_THREADS")));
}
