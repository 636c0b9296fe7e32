/* Non-local means by box sums, with the bits of vh_nlm_voxel. A thread holds a group of voxels
 * along y and z in registers, and sums their patches along those axes. Its neighbours in the warp
 * supply the sums along x, so the lanes at both ends of a warp have no output. */
#include "halo_tile.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128, WARPS = THREADS / WARP;

/* These are the radii of a patch, and the size of a thread's group. */
template <int X, int Y, int Z, int HEIGHT, int DEPTH> struct Shape {
    static constexpr int RX = X, RY = Y, RZ = Z, GROUP_Y = HEIGHT, GROUP_Z = DEPTH;
    static constexpr int VOXELS = (2 * X + 1) * (2 * Y + 1) * (2 * Z + 1);
    static constexpr int ROWS = HEIGHT + 2 * Y, SLICES = DEPTH + 2 * Z;
    static constexpr int WARPS_Z = DEPTH > 1 ? 2 : 1, WARPS_Y = WARPS / WARPS_Z;
};

template <int COUNT, typename Term> __device__ __forceinline__ float sum_of(Term term) {
    float sum = term(0);
#pragma unroll
    for (int index = 1; index < COUNT; index++)
        sum += term(index);
    return sum;
}

/* `other` points at the first voxel of the moved group's first patch. */
template <typename S, bool RICIAN>
__device__ __forceinline__ void add_offset(vh_patch_weights how, vh_neighbourhood other,
                                           const float (&own)[S::ROWS][S::SLICES],
                                           vh_weighted_sum (&sums)[S::GROUP_Y][S::GROUP_Z]) {
    how.is_rician = RICIAN;
    __builtin_assume(S::VOXELS <= VH_SMALL_PATCH || how.peak > 0);
    how.peak = S::VOXELS > VH_SMALL_PATCH ? how.peak : 0;
    const int lane = threadIdx.x % WARP;
    float values[S::ROWS][S::SLICES], lines[S::ROWS][S::GROUP_Z];
#pragma unroll
    for (int j = 0; j < S::ROWS; j++) {
        float squares[S::SLICES];
#pragma unroll
        for (int k = 0; k < S::SLICES; k++) {
            values[j][k] = vh_at(other, 0, j, k);
            squares[k] = vh_squared_difference(&how, own[j][k], values[j][k]);
        }
#pragma unroll
        for (int k = 0; k < S::GROUP_Z; k++)
            lines[j][k] = sum_of<2 * S::RZ + 1>([&](int tap) { return squares[k + tap]; });
    }
#pragma unroll
    for (int j = 0; j < S::GROUP_Y; j++) {
#pragma unroll
        for (int k = 0; k < S::GROUP_Z; k++) {
            const float sheet = sum_of<2 * S::RY + 1>([&](int tap) { return lines[j + tap][k]; });
            const float distance = sum_of<2 * S::RX + 1>([&](int tap) {
                return tap == S::RX ? sheet : __shfl_sync(ALL_LANES, sheet, lane + tap - S::RX);
            });
            const vh_weighted_sum match = vh_patch_match(&how, distance, own[j + S::RY][k + S::RZ],
                                                         values[j + S::RY][k + S::RZ]);
            sums[j][k].terms += match.terms;
            sums[j][k].weights += match.weights;
        }
    }
}

template <typename S, bool SHARED>
__global__ void __launch_bounds__(THREADS, 4)
    nlm_kernel(const unsigned first_block, const vh_volume in, const Bricks bricks,
               const vh_patch_weights how, float *__restrict__ out) {
    const Corner corner = corner_of(bricks, first_block + blockIdx.x);
    const vh_neighbourhood first = load_brick<SHARED, THREADS, 2>(in, bricks, corner);
    const int warp = threadIdx.x / WARP, i = static_cast<int>(threadIdx.x % WARP) - S::RX;
    const int y = warp % S::WARPS_Y * S::GROUP_Y, z = warp / S::WARPS_Y * S::GROUP_Z;
    if (corner.y + y >= in.ny || corner.z + z >= in.nz)
        return;
    const vh_neighbourhood patches = vh_moved(first, i, y - S::RY, z - S::RZ);
    float own[S::ROWS][S::SLICES];
#pragma unroll
    for (int j = 0; j < S::ROWS; j++)
#pragma unroll
        for (int k = 0; k < S::SLICES; k++)
            own[j][k] = vh_at(patches, 0, j, k);
    vh_weighted_sum sums[S::GROUP_Y][S::GROUP_Z];
#pragma unroll
    for (int index = 0; index < S::GROUP_Y * S::GROUP_Z; index++)
        sums[index / S::GROUP_Z][index % S::GROUP_Z] = {0, 1};

#pragma unroll 1
    VH_FOR_HALF_BOX(how.search, dx, dy, dz) {
#pragma unroll 1
        for (int sign = -1; sign <= 1; sign += 2) {
            const vh_neighbourhood other = vh_moved(patches, sign * dx, sign * dy, sign * dz);
            if (how.is_rician)
                add_offset<S, true>(how, other, own, sums);
            else
                add_offset<S, false>(how, other, own, sums);
        }
    }

    if (i < 0 || i >= bricks.size[0] || corner.x + i >= in.nx)
        return;
    out += ((corner.z + z) * in.ny + corner.y + y) * in.nx + corner.x + i;
#pragma unroll
    for (int j = 0; j < S::GROUP_Y; j++)
#pragma unroll
        for (int k = 0; k < S::GROUP_Z; k++)
            if (corner.y + y + j < in.ny && corner.z + z + k < in.nz)
                out[(k * in.ny + j) * in.nx] =
                    vh_canonical_nan(vh_patch_mean(&how, own[j + S::RY][k + S::RZ], sums[j][k]));
}

template <typename S>
vh_status try_shape(vh_context *context, const vh_volume &in, const vh_stencil &stencil, float *out,
                    bool *done) {
    const vh_patch_weights &how = stencil.how.nlm;
    if (how.patch[0] != S::RX || how.patch[1] != S::RY || how.patch[2] != S::RZ)
        return VH_OK;
    *done = true;
    Bricks bricks = {{WARP - 2 * S::RX, S::WARPS_Y * S::GROUP_Y, S::WARPS_Z * S::GROUP_Z},
                     {stencil.radius[0], stencil.radius[1], stencil.radius[2]}};
    VH_TRY(lay_bricks(context, in, &bricks));
    const int64_t offsets = stencil.cost / S::VOXELS;
    return launch_in_parts(
        context, bricks.padded.centre ? nlm_kernel<S, false> : nlm_kernel<S, true>,
        bricks.grid(THREADS), THREADS * S::ROWS * S::SLICES * offsets, in, bricks, how, out);
}

} // namespace

vh_status nlm_by_box_sums(vh_context *context, const vh_volume &in, const vh_stencil &stencil,
                          float *out, bool *done) {
    VH_TRY((try_shape<Shape<1, 1, 1, 4, 4>>(context, in, stencil, out, done)));
    VH_TRY((try_shape<Shape<2, 2, 2, 2, 2>>(context, in, stencil, out, done)));
    VH_TRY((try_shape<Shape<1, 1, 0, 8, 1>>(context, in, stencil, out, done)));
    VH_TRY((try_shape<Shape<2, 2, 0, 8, 1>>(context, in, stencil, out, done)));
    return try_shape<Shape<3, 3, 0, 8, 1>>(context, in, stencil, out, done);
}

} // namespace vh
