/* Resampling at any rotation. A block takes a brick of the output, so that what it reads stays in
 * the cache, and each thread walks a short way along z. */
#include "resample.cuh"

namespace vh {
namespace {

/* A warp of two rows touches fewer cache lines of a rotated input than a warp of one. */
constexpr int WIDTH = 16, HEIGHT = 16, DEPTH = 12, THREADS = WIDTH * HEIGHT;

/* Positions outside have valid taps too. Without a branch, the loads of two outputs overlap. */
template <typename Method, bool IS_INTERIOR>
__device__ __forceinline__ void walk(const vh_volume &in, const vh_affine &how,
                                     int64_t (&position)[3], int depth, typename Method::Out *to,
                                     int64_t stride) {
    constexpr int TAPS = Method::TAPS;
    using Out = typename Method::Out;
    const int32_t size[3] = {static_cast<int32_t>(in.nx), static_cast<int32_t>(in.ny),
                             static_cast<int32_t>(in.nz)};
    const int32_t slice = size[0] * size[1];
    const Out outside = VH_TO_VOXEL(Out, how.outside);
#pragma unroll(IS_INTERIOR || TAPS == 1 ? 2 : 1)
    for (int step = 0; step < depth; step++, to += stride) {
        vh_taps taps[3];
        bool is_inside = true;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const int64_t at = position[axis];
            taps[axis] = IS_INTERIOR ? vh_taps_after(at >> 32, vh_fraction(at))
                                     : vh_taps_at(Method::KIND, at, size[axis]);
            is_inside &= IS_INTERIOR || vh_position_is_inside(at, size[axis]);
            position[axis] += how.matrix[axis][2];
        }
        const Column<TAPS> column(taps[0], taps[1], size[0]);
        const auto *voxels = static_cast<const typename Method::In *>(in.data);
        typename Method::Plane planes[TAPS];
#pragma unroll
        for (int tap = 0; tap < TAPS; tap++)
            planes[tap] =
                Method::read(column, hide_sum(voxels + int64_t{taps[2].index[tap]} * slice));
        const Out value = Method::combine(column, planes, taps[2].weight);
        *to = is_inside ? value : outside;
    }
}

template <typename Method>
__global__ void __launch_bounds__(THREADS)
    affine_kernel(const vh_volume in, const __grid_constant__ vh_affine how, const uint2 bricks,
                  const vh_volume out) {
    using Out = typename Method::Out;
    const int x = blockIdx.x % bricks.x * WIDTH + threadIdx.x % WIDTH;
    const int y = blockIdx.x / bricks.x % bricks.y * HEIGHT + threadIdx.x / WIDTH;
    const int z = blockIdx.x / bricks.x / bricks.y * DEPTH;
    if (x >= out.nx || y >= out.ny)
        return;
    const int depth = min(DEPTH, static_cast<int>(out.nz) - z);
    int64_t position[3];
    bool is_interior = true, is_beyond = false;
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        const int32_t n = axis == 0 ? in.nx : axis == 1 ? in.ny : in.nz;
        const int64_t first = position[axis] = vh_affine_position(&how, axis, x, y, z);
        const int64_t last = first + how.matrix[axis][2] * (depth - 1);
        is_interior &= vh_is_between_centres(first, n) && vh_is_between_centres(last, n);
        is_beyond |=
            vh_nearest_index(max(first, last)) < 0 || vh_nearest_index(min(first, last)) >= n;
    }
    const int64_t stride = out.nx * out.ny;
    Out *to = static_cast<Out *>(out.data) + z * stride + y * out.nx + x;
    /* A warp takes one way, since two would cost more than the general one. */
    const unsigned lanes = __activemask();
    if (__all_sync(lanes, is_beyond)) {
        for (int step = 0; step < depth; step++)
            to[step * stride] = VH_TO_VOXEL(Out, how.outside);
    } else if (Method::TAPS == 2 && __all_sync(lanes, is_interior)) {
        walk<Method, Method::TAPS == 2>(in, how, position, depth, to, stride);
    } else {
        walk<Method, false>(in, how, position, depth, to, stride);
    }
}

} // namespace

vh_status resample_affine(vh_context *context, const vh_volume *in, const vh_affine *how,
                          const vh_volume *out) {
    VH_TRY(check_slices(context, *in, *out));
    const uint2 bricks = {static_cast<unsigned>(vh_divide_up(out->nx, WIDTH)),
                          static_cast<unsigned>(vh_divide_up(out->ny, HEIGHT))};

    const Grid grid = {vh_divide_up(out->nz, DEPTH) * bricks.x * bricks.y, THREADS};
    return for_method(how->interpolation, in->type, [&](auto method) {
        return launch(context, affine_kernel<decltype(method)>, grid, *in, *how, bricks, *out);
    });
}

} // namespace vh
