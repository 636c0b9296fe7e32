/* This is a lock-free union-find. The larger root is always linked to the smaller, so the roots do
 * not depend on the order of threads. */
#ifndef VH_KERNELS_UNION_FIND_H
#define VH_KERNELS_UNION_FIND_H

#include "kernels/atomics.h"

/* A stale parent is still an ancestor, so on the CPU a cheap store will do while unions are made.
 * Afterwards, a slow thread must not undo a faster thread's compression. */
VH_INLINE void vh_compress(uint32_t *parent, uint32_t ancestor, bool is_final) {
#ifndef __CUDA_ARCH__
    if (!is_final) {
        __atomic_store_n(parent, ancestor, __ATOMIC_RELAXED);
        return;
    }
#endif
    vh_atomic_lower32(parent, ancestor);
}

VH_INLINE uint32_t vh_find_root(uint32_t *parents, uint32_t run, bool is_final) {
    uint32_t parent = VH_ATOMIC_LOAD(&parents[run]);
    for (uint32_t next; (next = VH_ATOMIC_LOAD(&parents[parent])) != parent; parent = next) {
        vh_compress(&parents[run], next, is_final);
        run = parent;
    }
    return parent;
}

VH_INLINE void vh_unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = vh_find_root(parents, a, false);
    b = vh_find_root(parents, b, false);
    while (a != b) {
        const uint32_t larger = a > b ? a : b;
        b = a > b ? b : a;
        const uint32_t parent = VH_ATOMIC_SWAP_IF(&parents[larger], larger, b);
        if (parent == larger)
            return;
        a = vh_find_root(parents, parent, false);
    }
}

/* Makes the root a run's parent, once all unions are done. */
VH_INLINE void vh_flatten(uint32_t *parents, uint32_t run) {
    vh_atomic_lower32(&parents[run], vh_find_root(parents, run, true));
}

#endif
