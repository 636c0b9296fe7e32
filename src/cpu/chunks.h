/* Walking the voxels that a mask admits. */
#ifndef VH_CPU_CHUNKS_H
#define VH_CPU_CHUNKS_H

#include "cpu/kernels.h"

/* Stretches are short enough for the first cache, and for counts and 16-bit sums in 32 bits. */
enum { VH_CHUNK = 2048 };

/* Sees from 1 to VH_CHUNK voxels. */
typedef void (*vh_chunk_fn)(void *shared, const void *voxels, int count, int worker);

/* Shows the admitted voxels in no particular order, to VH_CPU(chunk_workers) workers. Those of a
 * mask are copied together first, so that however ragged it is, `visit` has long loops. */
vh_status VH_CPU(for_chunks)(vh_context *context, const vh_volume *in, const vh_bits *within,
                             vh_chunk_fn visit, void *shared);
int VH_CPU(chunk_workers)(const vh_context *context, const vh_volume *in, const vh_bits *within);

/* A float's key, which is right only if it is finite, and masks of all ones that say what it is.
 * Loops over vh_float_key are not vectorised, because of its branch. */
typedef struct vh_float_class {
    int32_t key, finite, nan;
} vh_float_class;

VH_INLINE vh_float_class vh_classify_float(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int32_t size = bits & INT32_MAX;
    return (vh_float_class){bits ^ ((bits >> 31) & INT32_MAX), (size - VH_INFINITY_BITS) >> 31,
                            (VH_INFINITY_BITS - size) >> 31};
}

#endif
