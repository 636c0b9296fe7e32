/* Reads the limits of the process's control groups, which Slurm and containers use. */
#ifndef VH_UTIL_CGROUP_H
#define VH_UTIL_CGROUP_H

#define VH_CGROUP_MEMBERSHIPS "/proc/self/cgroup"
#define VH_CGROUP_MOUNT "/sys/fs/cgroup"

/* Each returns the lowest limit of the groups that the file `memberships` lists and of their
 * parents, or INFINITY if there is none. The file system at `mount` may be of version 1 or 2. */
double vh_cgroup_memory_bytes(const char *memberships, const char *mount);
double vh_cgroup_cores(const char *memberships, const char *mount);

/* Returns the bytes that this process may use, by the machine's memory and all its limits. */
double vh_memory_limit(void);

#endif
