/* The CPU and CUDA apply a vh_index_map in this form, as offsets into the input. */
#ifndef VH_KERNELS_REINDEX_H
#define VH_KERNELS_REINDEX_H

#include "core/volume.h"

/* The arrays have an entry for each axis of the output. */
typedef struct vh_gather {
    vh_volume in, out;
    int64_t first[3], end[3]; /* the output indices that lie inside the input */
    int64_t origin;           /* the input voxel that the output takes at `first` */
    int64_t stride[3];        /* in input voxels; negative if the axis is flipped */
    int row_axis;             /* the axis that follows the input's rows */
    uint32_t outside;         /* the outside voxel's bits, repeated to fill the word */
} vh_gather;

static inline uint32_t vh_repeated_voxel(vh_type type, double value) {
    uint32_t word = VH_NAN_BITS;
    if (isnan(value))
        return word;
    VH_FOR_TYPE(type, T, {
        const T voxel = (T)value;
        for (size_t at = 0; at < sizeof word; at += sizeof voxel)
            memcpy((char *)&word + at, &voxel, sizeof voxel);
    });
    return word;
}

static inline vh_gather vh_gather_of(const vh_volume *in, const vh_index_map *map, double outside,
                                     const vh_volume *out) {
    const int64_t in_size[3] = {in->nx, in->ny, in->nz};
    const int64_t in_stride[3] = {1, in->nx, in->nx * in->ny};
    vh_gather gather = {*in, *out, {0}, {0}, 0, {0}, 0, vh_repeated_voxel(in->type, outside)};
    for (int axis = 0; axis < 3; axis++) {
        const int from = map->from[axis];
        const bool flipped = map->flipped[axis];
        const int64_t last = in_size[from] - 1;
        gather.first[axis] = flipped ? map->start[axis] - last : -map->start[axis];
        gather.end[axis] = gather.first[axis] + in_size[from];
        gather.origin += flipped ? last * in_stride[from] : 0;
        gather.stride[axis] = flipped ? -in_stride[from] : in_stride[from];
        if (from == 0)
            gather.row_axis = axis;
    }
    return gather;
}

VH_INLINE bool vh_gather_is_inside(const vh_gather *gather, int axis, int64_t index) {
    return index >= gather->first[axis] && index < gather->end[axis];
}

/* Returns the input voxel that the output takes at (x, y, z), which must lie inside the input. */
VH_INLINE int64_t vh_gather_source(const vh_gather *gather, int64_t x, int64_t y, int64_t z) {
    return gather->origin + (x - gather->first[0]) * gather->stride[0] +
           (y - gather->first[1]) * gather->stride[1] + (z - gather->first[2]) * gather->stride[2];
}

#endif
