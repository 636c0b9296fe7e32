/* These relaxed atomic operations have one spelling for the CPU and CUDA. */
#ifndef VH_KERNELS_ATOMICS_H
#define VH_KERNELS_ATOMICS_H

#include "core/volume.h"

/* The last two return the target's previous value. */
#ifdef __CUDA_ARCH__
#define VH_ATOMIC_LOAD(target) (*(target))
#define VH_ATOMIC_STORE(target, value) (*(target) = (value))
#define VH_ATOMIC_ADD(target, value) atomicAdd((unsigned long long *)(target), value)
#define VH_ATOMIC_SWAP_IF(target, expected, value) atomicCAS(target, expected, value)
#else
#define VH_ATOMIC_LOAD(target) __atomic_load_n(target, __ATOMIC_RELAXED)
#define VH_ATOMIC_STORE(target, value) __atomic_store_n(target, value, __ATOMIC_RELAXED)
#define VH_ATOMIC_ADD(target, value) __atomic_fetch_add(target, value, __ATOMIC_RELAXED)
#define VH_ATOMIC_SWAP_IF(target, expected, value) \
    __sync_val_compare_and_swap(target, expected, value)
#endif

/* Each definition replaces `seen`, the target's value, with `changed`, and returns the former. The
 * target moves in one direction only, so a stale load at worst causes a needless operation. */
#ifdef __CUDA_ARCH__
#define VH_DEFINE_ATOMIC(name, T, changed, cuda_function, CudaType)                           \
    VH_INLINE T name(T *target, T value) {                                                    \
        const T seen = *target;                                                               \
        return (changed) == seen ? seen : cuda_function((CudaType *)target, (CudaType)value); \
    }
#else
/* GCC 12 can miscompile __atomic_fetch_or if its result is used, so that also takes this loop. */
#define VH_DEFINE_ATOMIC(name, T, changed, cuda_function, CudaType)                    \
    VH_INLINE T name(T *target, T value) {                                             \
        for (;;) {                                                                     \
            const T seen = VH_ATOMIC_LOAD(target);                                     \
            if ((changed) == seen || VH_ATOMIC_SWAP_IF(target, seen, changed) == seen) \
                return seen;                                                           \
        }                                                                              \
    }
#endif

/* NOLINTBEGIN(readability-non-const-parameter): the check misses atomic stores. */
VH_DEFINE_ATOMIC(vh_atomic_lower32, uint32_t, value < seen ? value : seen, atomicMin, unsigned)
VH_DEFINE_ATOMIC(vh_atomic_lower_int32, int32_t, value < seen ? value : seen, atomicMin, int)
VH_DEFINE_ATOMIC(vh_atomic_lower, int64_t, value < seen ? value : seen, atomicMin, long long)
VH_DEFINE_ATOMIC(vh_atomic_raise, int64_t, value > seen ? value : seen, atomicMax, long long)
VH_DEFINE_ATOMIC(vh_atomic_or, uint64_t, seen | value, atomicOr, unsigned long long)
VH_DEFINE_ATOMIC(vh_atomic_and, uint64_t, seen &value, atomicAnd, unsigned long long)
/* NOLINTEND(readability-non-const-parameter) */

#endif
