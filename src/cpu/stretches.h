/* Walking the voxels that a mask admits. */
#ifndef VH_CPU_STRETCHES_H
#define VH_CPU_STRETCHES_H

#include "core/runs.h"
#include "cpu/kernels.h"

typedef void (*vh_stretch_fn)(void *shared, int64_t first, int64_t count, int worker);

/* Visits, in the rows from `first` up to `end`, stretches of consecutive voxels. */
VH_INLINE void vh_for_stretches(const vh_volume *in, const vh_bits *within, int64_t first,
                                int64_t end, vh_stretch_fn visit, void *shared, int worker) {
    if (!within) {
        visit(shared, first * in->nx, (end - first) * in->nx, worker);
        return;
    }
    for (int64_t row = first; row < end; row++) {
        for (int64_t word = 0; word < within->row_words; word++) {
            for (uint64_t set = within->words[row * within->row_words + word]; set;) {
                const uint64_t run = vh_lowest_run(set);
                visit(shared, row * in->nx + word * 64 + VH_LOWEST_BIT(run), VH_POPCOUNT(run),
                      worker);
                set ^= run;
            }
        }
    }
}

#endif
