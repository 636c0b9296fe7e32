/* Walking the voxels that a mask admits. */
#ifndef VH_CPU_STRETCHES_H
#define VH_CPU_STRETCHES_H

#include "cpu/kernels.h"

/* Stretches are short enough for the first cache, and for counts and 16-bit sums in 32 bits. */
enum { VH_STRETCH = 2048 };

/* Sees from 1 to VH_STRETCH voxels. */
typedef void (*vh_stretch_fn)(void *shared, const void *voxels, int count, int worker);

/* Shows the admitted voxels in no particular order, to VH_CPU(stretch_workers) workers. Those of a
 * mask are copied together first, so that however ragged it is, `visit` has long loops. */
vh_status VH_CPU(for_stretches)(vh_context *context, const vh_volume *in, const vh_bits *within,
                                vh_stretch_fn visit, void *shared);
int VH_CPU(stretch_workers)(const vh_context *context, const vh_volume *in, const vh_bits *within);

/* A float's key, which is right only if it is finite, and masks of all ones that say what it is.
 * Loops over vh_float_key are not vectorised, because of its branch. */
typedef struct vh_float_facts {
    int32_t key, finite, nan;
} vh_float_facts;

VH_INLINE vh_float_facts vh_facts_of(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int32_t size = bits & INT32_MAX;
    return (vh_float_facts){bits ^ ((bits >> 31) & INT32_MAX), (size - VH_INFINITY_BITS) >> 31,
                            (VH_INFINITY_BITS - size) >> 31};
}

#endif
