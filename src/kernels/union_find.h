/* This is a lock-free union-find. The larger root is always linked to the smaller, so the roots do
 * not depend on the order of threads. */
#ifndef VH_KERNELS_UNION_FIND_H
#define VH_KERNELS_UNION_FIND_H

#include "kernels/atomics.h"

/* Compresses the path on the way. A stale parent is still an ancestor, and a parent is only ever
 * lowered, so a slow thread cannot undo a faster thread's compression. */
VH_INLINE uint32_t vh_find_root(uint32_t *parents, uint32_t run) {
    uint32_t parent = VH_ATOMIC_LOAD(&parents[run]);
    for (uint32_t next; (next = VH_ATOMIC_LOAD(&parents[parent])) != parent; parent = next) {
        vh_atomic_lower32(&parents[run], next);
        run = parent;
    }
    return parent;
}

VH_INLINE void vh_unite(uint32_t *parents, uint32_t a, uint32_t b) {
    a = vh_find_root(parents, a);
    b = vh_find_root(parents, b);
    while (a != b) {
        const uint32_t larger = a > b ? a : b;
        b = a > b ? b : a;
        const uint32_t parent = VH_ATOMIC_SWAP_IF(&parents[larger], larger, b);
        if (parent == larger)
            return;
        a = vh_find_root(parents, parent);
    }
}

/* Makes the root a run's parent, once all unions are done. */
VH_INLINE void vh_flatten(uint32_t *parents, uint32_t run) {
    vh_atomic_lower32(&parents[run], vh_find_root(parents, run));
}

#endif
