/* Linear resampling fused with argmax. A block takes a tile of the output that lies between two
 * slices of the input. It first rules out the classes that cannot win there, which are nearly all
 * in a network's scores. Each thread then keeps its best scores in registers while the rest pass.
 */
#include "argmax.cuh"
#include "resample.cuh"

#include <cfloat>

namespace vh {
namespace {

constexpr int WIDTH = 32, HEIGHT = 8, THREADS = WIDTH * HEIGHT, WARPS = THREADS / WARP, DEPTH = 4;
/* With more classes, or more input voxels under a tile, none is ruled out. */
constexpr int MOST_CLASSES = 2048, MOST_VOXELS = 512;

/* A layer is up to DEPTH consecutive slices of the output that lie between the same two of the
 * input. `starts` has the first slice of each layer, and then the end of the last. */
struct Tiling {
    const int32_t *starts;
    unsigned along_x, along_y;
};

struct Bounds {
    unsigned offsets[MOST_VOXELS]; /* of the voxels that the tile reads in each of its two slices */
    float greatest[MOST_CLASSES];
    float floors[WARPS];
};

/* Gives the first input index and the number of them that some outputs along an axis read. */
__device__ __forceinline__ uint2 span_of(const vh_axis_map &axis, int first, int last) {
    const vh_taps a = vh_axis_taps(VH_INTERPOLATION_LINEAR, &axis, first);
    const vh_taps b = vh_axis_taps(VH_INTERPOLATION_LINEAR, &axis, last);
    const unsigned start = min(a.index[0], b.index[0]);
    return {start, max(a.index[1], b.index[1]) + 1 - start};
}

/* Finds each class's greatest voxel, and returns the greatest of their least ones. Interpolation
 * stays within those bounds, so the winner reaches that floor everywhere in the tile. */
template <typename T, vh_encoding ENCODING>
__device__ __forceinline__ float find_floor(const T *below, const T *above, int64_t volume,
                                            int classes, int voxels, Bounds &bounds) {
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    constexpr int AT_ONCE = 4;
    float floor = -INFINITY;
    for (int first = warp; first < classes; first += AT_ONCE * WARPS) {
        float least[AT_ONCE], greatest[AT_ONCE];
        int64_t starts[AT_ONCE];
#pragma unroll
        for (int next = 0; next < AT_ONCE; next++) {
            least[next] = INFINITY;
            greatest[next] = -INFINITY;
            starts[next] = min(first + next * WARPS, classes - 1) * volume;
        }
#pragma unroll 1
        for (int voxel = lane; voxel < voxels; voxel += WARP) {
            const unsigned offset = bounds.offsets[voxel];
#pragma unroll
            for (int at = 0; at < 2 * AT_ONCE; at++) {
                const T *slice = (at % 2 ? above : below) + offset;
                const float score = VH_AS_FLOAT(ENCODING, __ldg(slice + starts[at / 2]));
                least[at / 2] = fminf(least[at / 2], score);
                greatest[at / 2] = fmaxf(greatest[at / 2], fminf(score, INFINITY)); /* NaN wins. */
            }
        }
#pragma unroll
        for (int next = 0; next < AT_ONCE; next++) {
#pragma unroll
            for (int distance = WARP / 2; distance > 0; distance /= 2) {
                least[next] = fminf(least[next], __shfl_xor_sync(ALL_LANES, least[next], distance));
                greatest[next] =
                    fmaxf(greatest[next], __shfl_xor_sync(ALL_LANES, greatest[next], distance));
            }
            floor = fmaxf(floor, least[next]);
            if (lane == 0 && first + next * WARPS < classes)
                bounds.greatest[first + next * WARPS] = greatest[next];
        }
    }
    if (lane == 0)
        bounds.floors[warp] = floor;
    __syncthreads();
#pragma unroll
    for (const float other : bounds.floors)
        floor = fmaxf(floor, other);
    return floor;
}

template <typename T, vh_encoding ENCODING>
__global__ void __launch_bounds__(THREADS, 4)
    resample_argmax_kernel(const unsigned earlier_blocks, const vh_stack in,
                           const __grid_constant__ vh_separable how, const Tiling tiling,
                           const vh_volume out) {
    using Method = Blend<T, 2, ENCODING>;
    const unsigned block = earlier_blocks + blockIdx.x, tile_row = block / tiling.along_x;
    const int nx = out.nx, ny = out.ny, classes = in.count;
    const int left = block % tiling.along_x * WIDTH, top = tile_row % tiling.along_y * HEIGHT;
    const int32_t *layer = tiling.starts + tile_row / tiling.along_y;
    const int start = layer[0], depth = layer[1] - start;
    const vh_taps slices = vh_axis_taps(Method::KIND, &how.axes[2], start);
    const int64_t in_slice = in.first.nx * in.first.ny, volume = in_slice * in.first.nz;
    const T *below = static_cast<const T *>(in.first.data) + slices.index[0] * in_slice;
    const T *above = static_cast<const T *>(in.first.data) + slices.index[1] * in_slice;

    __shared__ Bounds bounds;
    const uint2 along_x = span_of(how.axes[0], left, min(left + WIDTH, nx) - 1);
    const uint2 along_y = span_of(how.axes[1], top, min(top + HEIGHT, ny) - 1);
    const unsigned voxels = along_x.y * along_y.y;
    const bool has_bounds = classes <= MOST_CLASSES && voxels <= MOST_VOXELS;
    float floor = 0;
    if (has_bounds) {
        for (unsigned voxel = threadIdx.x; voxel < voxels; voxel += THREADS)
            bounds.offsets[voxel] =
                (along_y.x + voxel / along_x.y) * how.axes[0].n + along_x.x + voxel % along_x.y;
        __syncthreads();
        floor = find_floor<T, ENCODING>(below, above, volume, classes, voxels, bounds);
    }

    const int x = left + threadIdx.x % WIDTH, y = top + threadIdx.x / WIDTH;
    const SeparableColumn<Method> column(how, min(x, nx - 1), min(y, ny - 1));
    float later[DEPTH], best[DEPTH];
    int32_t labels[DEPTH];
#pragma unroll
    for (int z = 0; z < DEPTH; z++) {
        later[z] = vh_axis_taps(Method::KIND, &how.axes[2], start + min(z, depth - 1)).weight[1];
        best[z] = -INFINITY;
        labels[z] = 0;
    }
    for (int first = 0; first < classes; first += WARP) {
        /* Rounding can move a subnormal score a little beyond its bounds. */
        const int own = first + threadIdx.x % WARP;
        const bool may_win =
            own < classes && !(has_bounds && bounds.greatest[own] + FLT_MIN < floor);
        for (unsigned left_over = __ballot_sync(ALL_LANES, may_win); left_over;
             left_over &= left_over - 1) {
            const int label = first + __ffs(left_over) - 1;
            const float a = Method::read(column, hide_sum(below + label * volume));
            const float b = Method::read(column, hide_sum(above + label * volume));
#pragma unroll
            for (int z = 0; z < DEPTH; z++)
                keep_winner(vh_lerp(later[z], a, b), label, best[z], labels[z]);
        }
    }
#pragma unroll
    for (int z = 0; z < DEPTH; z++)
        if (z < depth && x < nx && y < ny)
            store_label(out, ((start + z) * out.ny + y) * nx + x,
                        column.is_inside && vh_axis_is_inside(&how.axes[2], start + z) ? labels[z]
                                                                                       : 0);
}

int64_t find_layers(const vh_axis_map *axis, int64_t slices, int32_t *starts) {
    int64_t count = 0;
    vh_taps before = {};
    for (int32_t z = 0; z < slices; z++) {
        const vh_taps taps = vh_axis_taps(VH_INTERPOLATION_LINEAR, axis, z);
        if (z == 0 || z - starts[count - 1] == DEPTH || taps.index[0] != before.index[0] ||
            taps.index[1] != before.index[1])
            starts[count++] = z;
        before = taps;
    }
    starts[count] = static_cast<int32_t>(slices);
    return count;
}

} // namespace

vh_status resample_argmax(vh_context *context, const vh_stack *in, const vh_separable *how,
                          const vh_volume *out) {
    VH_TRY(check_slices(context, in->first, *out));
    int32_t *starts, *on_gpu;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (out->nz + 1) * sizeof *starts, &starts));
    const int64_t layers = find_layers(&how->axes[2], out->nz, starts);
    VH_TRY(upload(context, starts, layers + 1, &on_gpu));
    const Tiling tiling = {on_gpu, static_cast<unsigned>(vh_divide_up(out->nx, WIDTH)),
                           static_cast<unsigned>(vh_divide_up(out->ny, HEIGHT))};
    const Grid grid = {layers * tiling.along_x * tiling.along_y, THREADS};
    VH_FOR_ENCODING(in, T, ENCODING, {
        return launch_in_parts(context, resample_argmax_kernel<T, ENCODING>, grid,
                               8 * THREADS * in->count, *in, *how, tiling, *out);
    })
}

} // namespace vh
