/* Runs the stencil functions of kernels/stencil.h on bricks. A warp's lanes run along x. */
#include "halo_tile.cuh"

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

/* With a fixed radius, every offset is a constant. A thread computes a group of voxels before it
 * stores any, so the compiler shares their loads, and whatever else they have in common. */
template <typename Function, int HEIGHT, int DEPTH, int GROUP_Y, int GROUP_Z, int BLOCKS>
__global__ void __launch_bounds__(THREADS, BLOCKS)
    fixed_kernel(const vh_volume in, const Bricks laid,
                 const __grid_constant__ typename Function::Parameters how,
                 float *__restrict__ out) {
    constexpr int RADIUS = Function::RADIUS;
    const Bricks bricks = {
        {WARP, HEIGHT, DEPTH}, {RADIUS, RADIUS, RADIUS}, laid.along_x, laid.along_y};
    const Corner corner = corner_of(bricks, blockIdx.x);
    const vh_neighbourhood first =
        load_brick<true, THREADS, DEPTH + 2 * RADIUS>(in, bricks, corner);
    const int lane = threadIdx.x % WARP;
    const int height = min(in.ny - corner.y, int64_t{HEIGHT});
    const int depth = min(in.nz - corner.z, int64_t{DEPTH});
    const int64_t plane = in.nx * in.ny;
    if (corner.x + lane >= in.nx)
        return;
    out += corner.z * plane + corner.y * in.nx + corner.x + lane;
#pragma unroll 1
    for (int group = threadIdx.x / WARP; group < HEIGHT / GROUP_Y * (DEPTH / GROUP_Z);
         group += WARPS) {
        const int y = group % (HEIGHT / GROUP_Y) * GROUP_Y,
                  z = group / (HEIGHT / GROUP_Y) * GROUP_Z;
        if (y >= height || z >= depth)
            continue;
        const vh_neighbourhood own = vh_moved(first, lane, y, z);
        float results[GROUP_Z][GROUP_Y];
#pragma unroll
        for (int k = 0; k < GROUP_Z; k++)
#pragma unroll
            for (int j = 0; j < GROUP_Y; j++)
                results[k][j] = Function::voxel(how, vh_moved(own, 0, j, k));
        const auto store = [&](bool is_whole) {
            float *slice = out + z * plane + y * in.nx;
#pragma unroll
            for (int k = 0; k < GROUP_Z; k++, slice += plane)
#pragma unroll
                for (int j = 0; j < GROUP_Y; j++)
                    if (is_whole || (y + j < height && z + k < depth))
                        slice[j * in.nx] = results[k][j];
        };
        if (y + GROUP_Y <= height && z + GROUP_Z <= depth)
            store(true);
        else
            store(false);
    }
}

template <typename Function, bool SHARED>
__global__ void __launch_bounds__(THREADS)
    general_kernel(const unsigned first_block, const vh_volume in, const Bricks bricks,
                   const __grid_constant__ typename Function::Parameters how,
                   float *__restrict__ out) {
    const Corner corner = corner_of(bricks, first_block + blockIdx.x);
    const vh_neighbourhood first = load_brick<SHARED, THREADS, 4>(in, bricks, corner);
    const int lane = threadIdx.x % WARP;
    const int height = min(in.ny - corner.y, int64_t{bricks.size[1]});
    const int depth = min(in.nz - corner.z, int64_t{bricks.size[2]});
    if (corner.x + lane >= in.nx)
        return;
    for (int row = threadIdx.x / WARP; row < height * depth; row += WARPS) {
        const int y = row % height, z = row / height;
        vh_neighbourhood own = vh_moved(first, lane, y, z);
        own.plane = bricks.radius[2] ? own.plane : 0;
        out[((corner.z + z) * in.ny + corner.y + y) * in.nx + corner.x + lane] =
            Function::voxel(how, own);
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

template <typename Function, int HEIGHT, int DEPTH, int GROUP_Y, int GROUP_Z, int BLOCKS>
vh_status run_fixed(vh_context *context, const vh_volume &in,
                    const typename Function::Parameters &how, float *out) {
    constexpr int RADIUS = Function::RADIUS;
    Bricks bricks = {{WARP, HEIGHT, DEPTH}, {RADIUS, RADIUS, RADIUS}};
    VH_TRY(lay_bricks(context, in, &bricks));
    return launch(context, fixed_kernel<Function, HEIGHT, DEPTH, GROUP_Y, GROUP_Z, BLOCKS>,
                  bricks.grid(THREADS), in, bricks, how, out);
}

template <typename Function>
vh_status run(vh_context *context, const vh_volume &in, const vh_stencil &stencil,
              const typename Function::Parameters &how, float *out) {
    if constexpr (Function::RADIUS == 1) {
        if (stencil.radius[2])
            return run_fixed<Function, 16, 16, 4, 4, 4>(context, in, how, out);
    } else if constexpr (Function::RADIUS == 2) {
        if (stencil.radius[2])
            return run_fixed<Function, 16, 8, 1, 2, 4>(context, in, how, out);
    }
    Bricks bricks = choose_bricks(in, stencil);
    VH_TRY(lay_bricks(context, in, &bricks));
    auto kernel = general_kernel<Function, true>;
    if constexpr (Function::RADIUS == 0)
        kernel = bricks.padded.centre ? general_kernel<Function, false> : kernel;
    return launch_in_parts(context, kernel, bricks.grid(THREADS),
                           WARP * bricks.size[1] * bricks.size[2] * stencil.cost, in, bricks, how,
                           out);
}

} // namespace

#define RUN(name, ...)      \
    case VH_STENCIL_##name: \
        return run<name##_function>(context, *in, *stencil, stencil->how.name, results);

vh_status stencil(vh_context *context, const vh_volume *in, const vh_stencil *stencil,
                  const vh_volume *out) {
    auto *results = static_cast<float *>(out->data);
    bool done = false;
    if (stencil->kind == VH_STENCIL_nlm)
        VH_TRY(nlm_by_box_sums(context, *in, *stencil, results, &done));
    if (!done)
        switch (stencil->kind) { VH_STENCIL_FUNCTIONS(RUN) }
    return VH_OK;
}

} // namespace vh
