#include "halo_tile.cuh"

namespace vh {
namespace {

__global__ void pad_kernel(const vh_volume in, const Corner first, const vh_volume out) {
    const int64_t index = thread_index();
    if (index >= vh_voxel_count(&out))
        return;
    const int64_t row = vh_quotient(index, out.nx), slice = vh_quotient(row, out.ny);
    const int64_t x = vh_border_index(first.x + index - row * out.nx, in.nx, VH_BORDER_REFLECT);
    const int64_t y = vh_border_index(first.y + row - slice * out.ny, in.ny, VH_BORDER_REFLECT);
    const int64_t z = vh_border_index(first.z + slice, in.nz, VH_BORDER_REFLECT);
    VH_FOR_TYPE(in.type, T,
                static_cast<float *>(out.data)[index] =
                    static_cast<const T *>(in.data)[(z * in.ny + y) * in.nx + x]);
}

} // namespace

vh_status lay_bricks(vh_context *context, const vh_volume &in, Bricks *bricks) {
    const int *size = bricks->size, *radius = bricks->radius;
    const int64_t counts[3] = {vh_divide_up(in.nx, size[0]), vh_divide_up(in.ny, size[1]),
                               vh_divide_up(in.nz, size[2])};
    bricks->along_x = counts[0];
    bricks->along_y = counts[1];
    bricks->count = counts[0] * counts[1] * counts[2];
    if (bricks->bytes() <= SHARED_BYTES)
        return VH_OK;
    vh_volume padded = {nullptr, VH_FLOAT32, counts[0] * size[0] + 2 * radius[0],
                        counts[1] * size[1] + 2 * radius[1], counts[2] * size[2] + 2 * radius[2]};
    VH_TRY(vh_scratch(context, VH_MEMORY_CUDA, vh_volume_bytes(&padded), &padded.data));
    bricks->padded = vh_moved({static_cast<float *>(padded.data), padded.nx, padded.nx * padded.ny},
                              radius[0], radius[1], radius[2]);
    return launch(context, pad_kernel, covering(vh_voxel_count(&padded)), in,
                  Corner{-radius[0], -radius[1], -radius[2]}, padded);
}

} // namespace vh
