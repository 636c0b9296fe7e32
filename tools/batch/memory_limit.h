#ifndef VH_TOOLS_BATCH_MEMORY_LIMIT_H
#define VH_TOOLS_BATCH_MEMORY_LIMIT_H

#include <stddef.h>

/* The least of the machine's memory, `ulimit -v` and the limits of the process's control groups,
 * which is how Slurm and containers set theirs. */
size_t memory_limit(void);

#endif
