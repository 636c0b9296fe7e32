/* Sorting 32-bit voxels by their keys, a byte at a time. */
#include "cpu/stretches.h"

typedef struct collecting {
    const vh_volume *in;
    int32_t *next;
} collecting;

static void collect_stretch(void *shared, int64_t first, int64_t count, int worker) {
    collecting *work = shared;
    for (int64_t index = first; index < first + count; index++) {
        const int32_t key = vh_key_at(work->in, index);
        if (work->in->type != VH_FLOAT32 || vh_float_key_is_finite(key))
            *work->next++ = key;
    }
}

static int digit(int32_t value, int shift) {
    return (int)(((uint32_t)value ^ 0x80000000U) >> shift & 0xff);
}

static void sort_by_digit(const int32_t *from, int32_t *to, int64_t count, int shift) {
    int64_t starts[257] = {0};
    for (int64_t index = 0; index < count; index++)
        starts[digit(from[index], shift) + 1]++;
    for (int value = 0; value < 256; value++)
        starts[value + 1] += starts[value];
    for (int64_t index = 0; index < count; index++)
        to[starts[digit(from[index], shift)]++] = from[index];
}

vh_status VH_CPU(sort)(vh_context *context, const vh_volume *in, const vh_bits *within,
                       const vh_volume *out) {
    const int64_t count = vh_voxel_count(out);
    int32_t *keys = out->data, *spare;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *spare, &spare));
    collecting work = {in, keys};
    vh_for_stretches(in, within, 0, in->ny * in->nz, collect_stretch, &work, 0);
    for (int shift = 0; shift < 32; shift += 16) {
        sort_by_digit(keys, spare, count, shift);
        sort_by_digit(spare, keys, count, shift + 8);
    }
    for (int64_t index = 0; in->type == VH_FLOAT32 && index < count; index++) {
        const float value = vh_key_float(keys[index]);
        memcpy(&keys[index], &value, sizeof value);
    }
    return VH_OK;
}

vh_status VH_CPU(tabulate)(vh_context *context, const vh_volume *sorted, int32_t **values,
                           uint64_t **counts, int64_t *distinct) {
    const int32_t *voxels = sorted->data;
    const int64_t count = vh_voxel_count(sorted);
    *distinct = 1;
    for (int64_t index = 1; index < count; index++)
        *distinct += voxels[index] != voxels[index - 1];
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **values, values));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, *distinct * sizeof **counts, counts));
    for (int64_t index = 0, first = 0, used = 0; index < count; index++) {
        if (index + 1 == count || voxels[index + 1] != voxels[index]) {
            (*values)[used] = voxels[index];
            (*counts)[used++] = index + 1 - first;
            first = index + 1;
        }
    }
    return VH_OK;
}
