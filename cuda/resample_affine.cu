/* Resampling at any rotation. A block takes a brick of the output, so that what it reads stays in
 * the cache, and each thread walks a short way along z. */
#include "resample.cuh"

namespace vh {
namespace {

constexpr int WIDTH = 32, HEIGHT = 8, DEPTH = 8;

template <typename Method>
__global__ void __launch_bounds__(WIDTH *HEIGHT)
    affine_kernel(const vh_volume in, const __grid_constant__ vh_affine how, const uint2 bricks,
                  const vh_volume out) {
    constexpr int TAPS = Method::TAPS;
    using Out = typename Method::Out;
    const int x = blockIdx.x % bricks.x * WIDTH + threadIdx.x % WIDTH;
    const int y = blockIdx.x / bricks.x % bricks.y * HEIGHT + threadIdx.x / WIDTH;
    const int z = blockIdx.x / bricks.x / bricks.y * DEPTH;
    if (x >= out.nx || y >= out.ny)
        return;
    const int32_t size[3] = {static_cast<int32_t>(in.nx), static_cast<int32_t>(in.ny),
                             static_cast<int32_t>(in.nz)};
    const int32_t slice = size[0] * size[1];
    int64_t position[3];
#pragma unroll
    for (int axis = 0; axis < 3; axis++)
        position[axis] = vh_affine_position(&how, axis, x, y, z);
    const Out outside = VH_TO_VOXEL(Out, how.outside);
    Out *to = static_cast<Out *>(out.data) + (z * out.ny + y) * out.nx + x;
    const int depth = min(DEPTH, static_cast<int>(out.nz) - z);
    /* Positions outside have valid taps too. Without a branch, the loads of two outputs overlap. */
#pragma unroll(TAPS == 4 ? 1 : 2)
    for (int step = 0; step < depth; step++, to += out.nx * out.ny) {
        vh_taps taps[3];
        bool is_inside = true;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            taps[axis] = vh_taps_at(Method::KIND, position[axis], size[axis]);
            is_inside &= vh_position_is_inside(position[axis], size[axis]);
            position[axis] += how.matrix[axis][2];
        }
        const Column<TAPS> column(taps[0], taps[1], size[0]);
        typename Method::Plane planes[TAPS];
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            planes[tap] = Method::read(column, static_cast<const typename Method::In *>(in.data) +
                                                   int64_t{taps[2].index[tap]} * slice);
        const Out value = Method::combine(column, planes, taps[2]);
        *to = is_inside ? value : outside;
    }
}

} // namespace

vh_status resample_affine(vh_context *context, const vh_volume *in, const vh_affine *how,
                          const vh_volume *out) {
    VH_TRY(check_slices(context, *in, *out));
    const uint2 bricks = {static_cast<unsigned>(vh_divide_up(out->nx, WIDTH)),
                          static_cast<unsigned>(vh_divide_up(out->ny, HEIGHT))};
    const Grid grid = {vh_divide_up(out->nz, DEPTH) * bricks.x * bricks.y, WIDTH * HEIGHT};
    return for_method(how->interpolation, in->type, [&](auto method) {
        return launch(context, affine_kernel<decltype(method)>, grid, *in, *how, bricks, *out);
    });
}

} // namespace vh
