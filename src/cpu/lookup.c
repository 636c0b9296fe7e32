/* Labels come in runs of equal voxels. Vectors find the runs and fill them, so that only a run's
 * first voxel is looked up. */
#include "cpu/kernels.h"
#include "cpu/simd.h"

#include <stdatomic.h>

enum { BLOCK = 64, STORE_BYTES = 32 };

typedef struct lookup_work {
    const vh_volume *in, *out;
    const vh_lookup *lookup;
    atomic_bool *found;
    _Atomic int64_t non_zero;
} lookup_work;

_Static_assert(sizeof(atomic_bool) == sizeof(bool), "workers share the caller's flags");

/* Returns a value's bytes in that type, repeated to fill 32 bits. */
VH_INLINE uint32_t repeated(vh_type type, int32_t value) {
    if (type == VH_FLOAT32) {
        const float real = (float)value;
        uint32_t bits;
        memcpy(&bits, &real, sizeof bits);
        return bits;
    }
    return type == VH_UINT8   ? (uint8_t)value * 0x01010101U
           : type == VH_INT32 ? (uint32_t)value
                              : (uint16_t)value * 0x00010001U;
}

/* It may write up to STORE_BYTES further. */
VH_INLINE void fill(char *to, size_t bytes, uint32_t word) {
    typedef uint32_t words __attribute__((vector_size(STORE_BYTES)));
    const words all = (words){0} + word;
    for (size_t at = 0; at < bytes; at += STORE_BYTES)
        memcpy(to + at, &all, STORE_BYTES);
}

VH_INLINE int32_t look_up(const vh_lookup *lookup, atomic_bool *found, int32_t value) {
    const uint32_t interval = vh_lookup_interval(lookup, value);
    /* Reading first lets the workers share the cache line. */
    if (!atomic_load_explicit(&found[interval], memory_order_relaxed))
        atomic_store_explicit(&found[interval], true, memory_order_relaxed);
    return vh_lookup_value(lookup, interval, value);
}

/* Sets a bit for each voxel of a block that ends a run. It reads one voxel beyond the block. */
VH_INLINE uint64_t find_run_ends(const vh_volume *in, int64_t first) {
    uint8_t differs[BLOCK];
    VH_FOR_TYPE(in->type, T, {
        const T *voxels = (const T *)in->data + first;
        for (int at = 0; at < BLOCK; at++)
            differs[at] = voxels[at] != voxels[at + 1];
    });
    return vh_pack_bits(differs) | UINT64_C(1) << (BLOCK - 1);
}

VH_INLINE void look_up_range(lookup_work *work, vh_type type, int64_t at, int64_t end) {
    /* These copies stay in registers, since no store can change them. */
    const vh_volume in = {.data = work->in->data, .type = type}, out = *work->out;
    const vh_lookup lookup = *work->lookup;
    atomic_bool *found = work->found;
    const size_t size = vh_type_size(out.type);
    int64_t non_zero = 0;
    while (at + BLOCK + STORE_BYTES <= end) {
        const int64_t first = at;
        for (uint64_t ends = find_run_ends(&in, first); ends; ends &= ends - 1) {
            const int64_t length = first + VH_LOWEST_BIT(ends) + 1 - at;
            const int32_t value = look_up(&lookup, found, vh_key_at(&in, at));
            fill((char *)out.data + at * size, length * size, repeated(out.type, value));
            non_zero += value ? length : 0;
            at += length;
        }
    }
    for (; at < end; at++) {
        const int32_t value = look_up(&lookup, found, vh_key_at(&in, at));
        VH_FOR_TYPE(out.type, U, ((U *)out.data)[at] = (U)value);
        non_zero += value != 0;
    }
    work->non_zero += non_zero;
}

static void look_up_rows(void *shared, int64_t first_row, int64_t end_row, int worker) {
    lookup_work *work = shared;
    const int64_t first = first_row * work->in->nx, end = end_row * work->in->nx;
    if (work->in->type == VH_UINT8)
        look_up_range(work, VH_UINT8, first, end);
    else if (work->in->type == VH_INT16)
        look_up_range(work, VH_INT16, first, end);
    else if (work->in->type == VH_UINT16)
        look_up_range(work, VH_UINT16, first, end);
    else
        look_up_range(work, VH_INT32, first, end);
}

vh_status VH_CPU(look_up)(vh_context *context, const vh_volume *in, const vh_lookup *lookup,
                          const vh_volume *out, bool *found, int64_t *non_zero) {
    memset(found, 0, lookup->count * sizeof *found);
    lookup_work work = {in, out, lookup, (atomic_bool *)found, 0};
    VH_TRY(VH_CPU(for_rows)(context, in->nx, in->ny * in->nz, look_up_rows, &work));
    *non_zero = work.non_zero;
    return VH_OK;
}
