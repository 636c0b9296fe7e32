/* These functions choose the default number of threads. */
#ifndef VH_CORE_CORES_H
#define VH_CORE_CORES_H

/* Counts the cores that the calling thread may run on, limited by its cgroup CPU quota. */
int vh_usable_cores(void);

/* Returns vh_usable_cores, or less if SLURM_CPUS_PER_TASK or OMP_NUM_THREADS asks for fewer. */
int vh_default_threads(void);

#endif
