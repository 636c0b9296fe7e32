/* Runs the stencil functions of kernels/stencil.h on bricks. A warp's lanes run along x. */
#include "halo_tile.cuh"
#include "stencil_walk.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;

#define DEFINE_FUNCTION(name, type, fixed_radius)                                                 \
    struct name##_function {                                                                      \
        using Parameters = type;                                                                  \
        static constexpr int RADIUS = fixed_radius;                                               \
        static __device__ __forceinline__ float voxel(const type &how, vh_neighbourhood around) { \
            return vh_canonical_nan(vh_##name##_voxel(&how, around));                             \
        }                                                                                         \
    };
VH_STENCIL_FUNCTIONS(DEFINE_FUNCTION)

/* With a FIXED radius, every offset into shared memory is a constant. */
enum Method { FIXED, SHARED, PADDED };

__host__ __device__ constexpr Bricks fixed_bricks(int radius) {
    return {{WARP, 16, 8}, {radius, radius, radius}};
}

template <typename Function, Method METHOD>
__global__ void __launch_bounds__(THREADS, 4)
    brick_kernel(const unsigned first_block, const vh_volume in, const Bricks laid,
                 const __grid_constant__ typename Function::Parameters how,
                 float *__restrict__ out) {
    constexpr int BATCH = METHOD == FIXED ? fixed_bricks(Function::RADIUS).extent(2) : 4;
    const Bricks bricks = METHOD == FIXED ? fixed_bricks(Function::RADIUS) : laid;
    const Corner corner = corner_of(laid, first_block + blockIdx.x);
    const vh_neighbourhood first = load_brick<METHOD != PADDED, THREADS, BATCH>(in, bricks, corner);
    const int lane = threadIdx.x % WARP;
    const int height = min(in.ny - corner.y, int64_t{bricks.size[1]});
    const int depth = min(in.nz - corner.z, int64_t{bricks.size[2]});
    if (corner.x + lane >= in.nx)
        return;
    out += (corner.z * in.ny + corner.y) * in.nx + corner.x + lane;
#pragma unroll 1
    for (int y = threadIdx.x / WARP; y < height; y += WARPS) {
#pragma unroll 1
        for (int z = 0; z < depth; z++) {
            vh_neighbourhood own = vh_moved(first, lane, y, z);
            own.plane = bricks.radius[2] ? own.plane : 0;
            out[(z * in.ny + y) * in.nx] = Function::voxel(how, own);
        }
    }
}

/* Bricks get smaller until they fit shared memory, and as their voxels get more costly. */
Bricks choose_bricks(const vh_volume &in, const vh_stencil &stencil) {
    const int *radius = stencil.radius;
    Bricks bricks = {{WARP, in.nz > 1 ? 8 : 64, in.nz > 1 ? 8 : 1},
                     {radius[0], radius[1], radius[2]}};
    for (int *size = bricks.size; size[1] * size[2] > WARPS; size[size[2] > 1 ? 2 : 1] /= 2)
        if (bricks.bytes() <= SHARED_BYTES && size[1] * size[2] * stencil.cost <= 1 << 16)
            break;
    return bricks;
}

template <typename Function>
vh_status run(vh_context *context, const vh_volume &in, const vh_stencil &stencil,
              const typename Function::Parameters &how, float *out) {
    const bool is_3d = stencil.radius[2] > 0;
    if constexpr (Function::RADIUS == 1)
        if (is_3d && can_walk(in))
            return walk_stencil<Function>(context, in, how, out);
    Bricks bricks = choose_bricks(in, stencil);
    auto kernel = brick_kernel<Function, SHARED>;
    if constexpr (Function::RADIUS == 0) {
        if (bricks.bytes() > SHARED_BYTES)
            kernel = brick_kernel<Function, PADDED>;
    } else if constexpr (Function::RADIUS > 1) {
        static_assert(fixed_bricks(Function::RADIUS).bytes() <= SHARED_BYTES);
        if (is_3d) {
            bricks = fixed_bricks(Function::RADIUS);
            kernel = brick_kernel<Function, FIXED>;
        }
    }
    VH_TRY(lay_bricks(context, in, &bricks));
    return launch_in_parts(context, kernel, bricks.grid(THREADS),
                           WARP * bricks.size[1] * bricks.size[2] * stencil.cost, in, bricks, how,
                           out);
}

} // namespace

#define RUN(name, ...)      \
    case VH_STENCIL_##name: \
        return run<name##_function>(context, *in, own, own.how.name, results);

vh_status stencil(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                  const vh_volume *out) {
    auto *results = static_cast<float *>(out->data);
    vh_stencil own = *stencil;
    if (own.kind == VH_STENCIL_bilateral && own.how.bilateral.pair_count > 0) {
        vh_tap_pair *pairs;
        VH_TRY(upload(context, own.how.bilateral.pairs, own.how.bilateral.pair_count, &pairs));
        own.how.bilateral.pairs = pairs;
    }
    bool done = false;
    if (stencil->kind == VH_STENCIL_nlm)
        VH_TRY(nlm_by_box_sums(context, *in, *stencil, results, &done));
    if (!done)
        switch (stencil->kind) { VH_STENCIL_FUNCTIONS(RUN) }
    return VH_OK;
}

} // namespace vh
