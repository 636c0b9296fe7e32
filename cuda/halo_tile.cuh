/* A block copies a tile and its halo to shared memory as floats, so that its arithmetic has no
 * border rule and no voxel type. If they do not fit, all blocks read one padded copy of the volume.
 */
#pragma once

#include "launch.cuh"

namespace vh {

/* The tiles cover a volume, x fastest. */
struct Bricks {
    int size[3], radius[3];
    unsigned along_x, along_y;
    int64_t count;
    vh_neighbourhood padded; // at the first voxel; its centre is null if shared memory is used

    __host__ __device__ constexpr int extent(int axis) const {
        return size[axis] + 2 * radius[axis];
    }
    constexpr size_t bytes() const {
        return sizeof(float) * extent(0) * extent(1) * extent(2);
    }
    Grid grid(int threads) const {
        return {count, threads, padded.centre ? 0 : bytes()};
    }
};

/* Completes bricks whose size and radius are set, and makes the padded copy if they need it. */
vh_status lay_bricks(vh_context *context, const vh_volume &in, Bricks *bricks);

struct Corner {
    int64_t x, y, z;
};

__device__ inline Corner corner_of(const Bricks &bricks, unsigned block) {
    const unsigned row = block / bricks.along_x;
    return {int64_t{block % bricks.along_x} * bricks.size[0],
            int64_t{row % bricks.along_y} * bricks.size[1],
            int64_t{row / bricks.along_y} * bricks.size[2]};
}

/* A thread copies columns along z, with BATCH loads in flight. */
template <int THREADS, int BATCH, typename T>
__device__ __forceinline__ void copy_columns(const T *__restrict__ in, const vh_volume &volume,
                                             Corner first, int width, int height, int depth,
                                             float *tile) {
    const int64_t plane = volume.nx * volume.ny;
    const bool is_inside = first.z >= 0 && first.z + depth <= volume.nz;
#pragma unroll 1
    for (int cell = threadIdx.x; cell < width * height; cell += THREADS) {
        const T *column =
            in + vh_border_index(first.y + cell / width, volume.ny, VH_BORDER_REFLECT) * volume.nx +
            vh_border_index(first.x + cell % width, volume.nx, VH_BORDER_REFLECT);
        int k = 0;
        for (const T *from = column + first.z * plane; is_inside && k + BATCH <= depth;
             k += BATCH) {
            T values[BATCH];
#pragma unroll
            for (int index = 0; index < BATCH; index++, from += plane)
                values[index] = __ldg(from);
#pragma unroll
            for (int index = 0; index < BATCH; index++)
                tile[(k + index) * width * height + cell] = values[index];
        }
#pragma unroll 2
        for (; k < depth; k++)
            tile[k * width * height + cell] =
                __ldg(column + vh_border_index(first.z + k, volume.nz, VH_BORDER_REFLECT) * plane);
    }
}

/* Returns the neighbourhood of the brick's first voxel. All threads of the block must call it. */
template <bool SHARED, int THREADS, int BATCH>
__device__ __forceinline__ vh_neighbourhood load_brick(const vh_volume &in, const Bricks &bricks,
                                                       Corner corner) {
    if constexpr (!SHARED) {
        vh_neighbourhood around = bricks.padded;
        around.centre += corner.x + corner.y * around.row + corner.z * around.plane;
        return around;
    }
    extern __shared__ float tile[];
    const int *radius = bricks.radius, width = bricks.extent(0), height = bricks.extent(1);
    const Corner first = {corner.x - radius[0], corner.y - radius[1], corner.z - radius[2]};
    VH_FOR_TYPE(in.type, T,
                copy_columns<THREADS, BATCH>(static_cast<const T *>(in.data), in, first, width,
                                             height, bricks.extent(2), tile));
    __syncthreads();
    return vh_moved({tile, width, width * height}, radius[0], radius[1], radius[2]);
}

/* Computes the stencil function `nlm` with box sums, if there is a kernel for its patch. */
vh_status nlm_by_box_sums(vh_context *context, const vh_volume &in, const vh_stencil &stencil,
                          float *out, bool *done);

} // namespace vh
