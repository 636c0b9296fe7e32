/* These are the CPU primitives. This folder is compiled once for each instruction set (VH_ISA). */
#ifndef VH_CPU_KERNELS_H
#define VH_CPU_KERNELS_H

#include "core/memory.h"
#include "core/parallel.h"
#include "kernels/backend.h"

#define VH_PASTE(a, b) a##b
#define VH_JOIN(a, b) VH_PASTE(a, b)
#define VH_CPU(name) VH_JOIN(vh_cpu_##name##_, VH_ISA)

#define VH_DECLARE(entry) __typeof__(*((vh_backend *)0)->entry) VH_CPU(entry);
VH_PRIMITIVES(VH_DECLARE)
VH_DECLARE(resample_blurred)
__typeof__(VH_CPU(median)) VH_CPU(median8), VH_CPU(median16), VH_CPU(median32);

/* This callback processes the rows [first, end). A row is the voxels that share y and z. */
typedef void (*vh_rows_fn)(void *shared, int64_t first, int64_t end, int worker);

/* Splits the rows into parts that each keep a state, and passes the part's number as `worker`. Each
 * part gets its rows in order, `round_rows` at a time, so that the work can be cancelled. */
vh_status VH_CPU(for_parts)(vh_context *context, int64_t rows, int64_t part_rows,
                            int64_t round_rows, vh_rows_fn run, void *shared);

/* Distributes rows of nx voxels among threads, in tasks large enough to be worth a thread. */
vh_status VH_CPU(for_rows)(vh_context *context, int64_t nx, int64_t rows, vh_rows_fn run,
                           void *shared);
/* Does the same for work that makes so many cheap passes over each word of a bit mask. A small mask
 * then stays on one thread, since waking another takes longer. */
vh_status VH_CPU(for_bit_rows)(vh_context *context, const vh_bits *bits, int64_t passes,
                               vh_rows_fn run, void *shared);
int VH_CPU(row_workers)(const vh_context *context, int64_t nx, int64_t rows);

/* Zeroes memory, with threads. */
vh_status VH_CPU(clear)(vh_context *context, void *data, size_t bytes);

/* Allocates scratch memory that holds a copy of `value` for each worker. */
vh_status VH_CPU(worker_copies)(vh_context *context, int64_t workers, const void *value,
                                size_t size, void *pointer);

#endif
