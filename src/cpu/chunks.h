/* These functions iterate over the voxels inside a mask, in contiguous chunks. */
#ifndef VH_CPU_CHUNKS_H
#define VH_CPU_CHUNKS_H

#include "cpu/kernels.h"

/* A chunk fits the L1 cache, and its counts and sums of 16-bit values fit 32 bits. */
enum { VH_CHUNK = 2048 };

/* This callback gets 1 to VH_CHUNK voxels. */
typedef void (*vh_chunk_fn)(void *shared, const void *voxels, int count, int worker);

/* Calls `visit` on the voxels in `within`, in any order, on VH_CPU(chunk_workers) workers. They are
 * first copied together, so that `visit` has long loops even for a fragmented mask. */
vh_status VH_CPU(for_chunks)(vh_context *context, const vh_volume *in, const vh_bits *within,
                             vh_chunk_fn visit, void *shared);
int VH_CPU(chunk_workers)(const vh_context *context, const vh_volume *in, const vh_bits *within);

/* This is a branch-free form of vh_float_key, which lets loops be vectorised. `finite` and `nan`
 * are all ones or 0, and `key` is valid only for a finite value. */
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
