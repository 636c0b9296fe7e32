/* A block holds a few whole columns of squared distances in shared memory, and cuts them into
 * segments. It first searches the nearest site of each segment's first voxel. Along a column the
 * nearest site never moves back, so a segment then needs only the sites up to that of the next. */
#include "distance_lattice.cuh"
#include "tiles.cuh"

#include <cuda_pipeline.h>

#include <algorithm>

namespace vh {
namespace {

constexpr int THREADS = 256;
constexpr int SEGMENT = 8; /* voxels that a thread computes at once */

/* These describe one pass along y or z. */
struct Columns {
    int nx, length, segments;
    int64_t stride, layer_stride; /* in rows */
    unsigned tiles_x;
    int weight;
};

/* The last pass turns squares into float32 distances. */
struct Roots {
    bool are_wanted, negated;
    bool keeps_zeros; /* the output has them already, or must not get them */
    double unit_squared;
    int float_limit; /* below it, a square is exact in float32, whose root rounds alike */

    /* Replaces squares by their roots' bits, and returns a bit for each that may be stored. */
    __device__ unsigned take(int (&squares)[SEGMENT]) const {
        int most = 0;
#pragma unroll
        for (int at = 0; at < SEGMENT; at++)
            most = max(most, squares[at]);
        if (most < float_limit) {
#pragma unroll
            for (int at = 0; at < SEGMENT; at++) { /* The root of 0 would take a slow path. */
                const float root = sqrtf(max(squares[at], 1) * static_cast<float>(unit_squared));
                squares[at] = squares[at] ? __float_as_int(root) : 0;
            }
        } else {
#pragma unroll
            for (int at = 0; at < SEGMENT; at++)
                if (squares[at])
                    squares[at] = __float_as_int(
                        squares[at] < VH_LATTICE_FAR ? sqrt(squares[at] * unit_squared) : INFINITY);
        }
        if (!negated)
            return ~0U;
        unsigned set = 0;
#pragma unroll
        for (int at = 0; at < SEGMENT; at++) {
            set |= (squares[at] != 0) << at;
            squares[at] |= INT32_MIN;
        }
        return set;
    }
};

/* Returns the distance from x to the row's nearest unset voxel at or before it, or after it.
 * Without one, it is at least nx. */
__device__ int unset_before(const vh_bits &bits, const uint64_t *row, int x) {
    for (int word = x / 64; x >= 0 && word >= 0; word--)
        if (const uint64_t unset = ~row[word] & vh_bits_between(0, x - 64 * word))
            return x - 64 * word - VH_HIGHEST_BIT(unset);
    return bits.nx;
}

__device__ int unset_after(const vh_bits &bits, const uint64_t *row, int x) {
    for (int word = x / 64; word < bits.row_words; word++)
        if (const uint64_t unset =
                ~row[word] & vh_bits_between(x - 64 * word, bits.nx - 1 - 64 * word))
            return 64 * word + VH_LOWEST_BIT(unset) - x;
    return bits.nx;
}

/* Writes the squared distances along x of a row's voxels from x0. */
template <int LANES>
__device__ void find_row_squares(const vh_bits &bits, const uint64_t *row, int x0, int weight,
                                 int *squares) {
    const int nx = bits.nx;
    const unsigned real = (1U << min(nx - x0, LANES)) - 1;
    const unsigned set = row[x0 / 64] >> x0 % 64 & real, unset = ~set & real;
    int before = set & 1 ? unset_before(bits, row, x0 - 1) : 0;
    int after = set & ~(real >> 1) ? unset_after(bits, row, x0 + LANES) : 0;
    alignas(16) int found[LANES];
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        found[lane] = before = set >> lane & 1 ? before + 1 : 0;
#pragma unroll
    for (int lane = LANES - 1; lane >= 0; lane--) {
        after = unset >> lane & 1 ? 0 : after + 1;
        const int nearest = min(found[lane], after);
        found[lane] = nearest < nx ? weight * nearest * nearest : VH_LATTICE_FAR;
    }
#pragma unroll
    for (int lane = 0; lane < LANES; lane += 4)
        *reinterpret_cast<int4 *>(squares + lane) = *reinterpret_cast<int4 *>(found + lane);
}

/* Returns the position of a nearest site of the voxel `at`, which starts a segment. */
template <int LANES> __device__ int find_site(const int *column, int at, int length, int weight) {
    if (column[at * LANES] == 0)
        return at;
    int least = INT32_MAX, best = at;
    const auto try_segment = [&](int first) {
        const int gap = first - at, slope = 2 * weight * gap;
        int own = INT32_MAX;
#pragma unroll
        for (int site = 0; site < SEGMENT; site++)
            own = min(own, column[(first + site) * LANES] + (site * slope + site * site * weight));
        own += weight * gap * gap;
        best = own < least ? first : best;
        least = min(least, own);
    };
    for (int gap = 0; weight * gap * gap < least && (gap < at || at + gap < length);
         gap += SEGMENT) {
        if (at + gap < length)
            try_segment(at + gap);
        if (gap < at)
            try_segment(at - gap - SEGMENT);
    }
    int found = best;
#pragma unroll
    for (int site = best; site < best + SEGMENT; site++)
        found = column[site * LANES] + weight * (site - at) * (site - at) == least ? site : found;
    return found;
}

/* The square of an output's offset is the same for every site, so it is added last. */
template <int LANES>
__device__ void find_least(const int *column, int start, int first_site, int last_site, int weight,
                           int (&least)[SEGMENT]) {
#pragma unroll
    for (int output = 0; output < SEGMENT; output++)
        least[output] = INT32_MAX;
#pragma unroll 1
    for (int site = first_site; site <= last_site; site += 2) {
        const int next = min(site + 1, last_site), gap_a = start - site, gap_b = start - next;
        const int slope_a = 2 * weight * gap_a, a = column[site * LANES] + weight * gap_a * gap_a;
        const int slope_b = 2 * weight * gap_b, b = column[next * LANES] + weight * gap_b * gap_b;
#pragma unroll
        for (int output = 0; output < SEGMENT; output++)
            least[output] = min(least[output], min(a + output * slope_a, b + output * slope_b));
    }
#pragma unroll
    for (int output = 0; output < SEGMENT; output++)
        least[output] = min(least[output] + weight * output * output, int{VH_LATTICE_FAR});
}

/* Without `in`, the sites come from the bits. `in` may be `out`. */
template <int LANES, bool IS_LAST>
__global__ void __launch_bounds__(THREADS)
    columns_kernel(const vh_bits bits, const int x_weight, const int *in, const Columns columns,
                   const Roots roots, int *out) {
    extern __shared__ __align__(16) int squares[];
    const int rows = columns.segments * SEGMENT, length = columns.length;
    auto *sites = reinterpret_cast<uint16_t *>(squares + rows * LANES);
    const int lane = threadIdx.x % LANES, first = threadIdx.x / LANES, step = blockDim.x / LANES;
    const int x0 = blockIdx.x % columns.tiles_x * LANES;
    const int64_t first_row = blockIdx.x / columns.tiles_x * columns.layer_stride;
    const int64_t own = first_row * columns.nx + x0 + lane, stride = columns.stride * columns.nx;
    const bool is_real = x0 + lane < columns.nx;
    int *column = squares + lane;

    if (in && columns.nx % 4 == 0 && reinterpret_cast<uintptr_t>(in) % sizeof(int4) == 0) {
        const int x = threadIdx.x % (LANES / 4) * 4;
        for (int row = threadIdx.x / (LANES / 4); row < length && x0 + x < columns.nx;
             row += 4 * step)
            __pipeline_memcpy_async(squares + row * LANES + x, in + (own - lane + x) + row * stride,
                                    sizeof(int4));
        __pipeline_commit();
        __pipeline_wait_prior(0);
    } else if (in) {
#pragma unroll 8
        for (int row = first; row < length; row += step)
            column[row * LANES] = is_real ? __ldcg(in + own + row * stride) : 0;
    } else {
        for (int row = threadIdx.x; row < length; row += blockDim.x)
            find_row_squares<LANES>(bits, bits.words + (first_row + row) * bits.row_words, x0,
                                    x_weight, squares + row * LANES);
    }
    for (int row = length + first; row < rows; row += step)
        column[row * LANES] = VH_LATTICE_FAR;
    __syncthreads();
    for (int segment = first; is_real && segment < columns.segments; segment += step)
        sites[segment * LANES + lane] =
            find_site<LANES>(column, segment * SEGMENT, length, columns.weight);
    __syncthreads();

    for (int segment = first; is_real && segment < columns.segments; segment += step) {
        const int start = segment * SEGMENT;
        int least[SEGMENT] = {}, any = 0;
#pragma unroll
        for (int output = 0; output < SEGMENT; output++)
            any |= column[(start + output) * LANES];
        if (!any && roots.keeps_zeros)
            continue;
        if (any)
            find_least<LANES>(column, start, sites[segment * LANES + lane],
                              start + SEGMENT < length ? sites[(segment + 1) * LANES + lane]
                                                       : length - 1,
                              columns.weight, least);
        unsigned wanted = (1U << min(length - start, SEGMENT)) - 1;
        if (IS_LAST && any)
            wanted &= roots.take(least);
        int *to = out + own + start * stride;
#pragma unroll
        for (int output = 0; output < SEGMENT; output++, to = opaque(to + stride))
            if (wanted >> output & 1)
                *to = least[output];
    }
}

size_t tile_bytes(int64_t length, int lanes) {
    return vh_divide_up(length, SEGMENT) * lanes * (SEGMENT * sizeof(int) + sizeof(uint16_t));
}

template <int LANES>
vh_status run_tiles(vh_context *context, const vh_bits &bits, const vh_lattice &lattice,
                    const vh_sweep &sweep, const void *in, const Roots &roots, void *out) {
    const Columns columns = {static_cast<int>(bits.nx),
                             sweep.length,
                             static_cast<int>(vh_divide_up(sweep.length, SEGMENT)),
                             sweep.row_stride,
                             sweep.layer_stride,
                             static_cast<unsigned>(vh_divide_up(bits.nx, LANES)),
                             std::max(lattice.weights[sweep.axis], 1)};
    const Grid grid = {
        columns.tiles_x * sweep.layers,
        static_cast<int>(vh_min(THREADS, vh_round_up(columns.segments * LANES, WARP))),
        tile_bytes(sweep.length, LANES)};
    return launch(context,
                  roots.are_wanted ? columns_kernel<LANES, true> : columns_kernel<LANES, false>,
                  grid, bits, lattice.weights[0], static_cast<const int *>(in), columns, roots,
                  static_cast<int *>(out));
}

vh_status run_pass(vh_context *context, const vh_bits &bits, const vh_lattice &lattice, int axis,
                   const void *in, const Roots &roots, void *out) {
    const vh_sweep sweep = vh_sweep_along(&bits, axis);
    const auto run = tile_bytes(sweep.length, 16) <= SHARED_BYTES ? run_tiles<16> : run_tiles<8>;
    return run(context, bits, lattice, sweep, in, roots, out);
}

/* A float32 has 24 bits, of which the unit's square takes some. */
int float_limit(double unit) {
    if (unit < 0x1p-40 || unit > 0x1p40)
        return 0;
    int exponent;
    double digits = frexp(unit, &exponent);
    while (digits != floor(digits))
        digits *= 2;
    return static_cast<int>(0x1p24 / (digits * digits));
}

} // namespace

bool fits_lattice_tiles(const vh_distance_params &params, vh_lattice *lattice) {
    const int64_t size[3] = {params.bits.nx, params.bits.ny, params.bits.nz};
    if (!vh_find_lattice(size, params.step, lattice))
        return false;
    for (int axis = 1; axis < 3; axis++) {
        const int64_t padded = size[axis] + 2 * SEGMENT; /* whose squares must not overflow */
        if (tile_bytes(size[axis], 8) > SHARED_BYTES ||
            lattice->weights[axis] * padded * padded >= VH_LATTICE_FAR / 2)
            return false;
    }
    return true;
}

vh_status distance_on_lattice(vh_context *context, const vh_distance_params &params,
                              const vh_lattice &lattice, void *out) {
    const bool is_flat = params.bits.nz == 1;
    const Roots roots = {true, params.negated,
                         params.negated || (!is_flat && params.offsets == out),
                         lattice.unit * lattice.unit, float_limit(lattice.unit)};
    if (is_flat)
        return run_pass(context, params.bits, lattice, 1, nullptr, roots, out);
    VH_TRY(run_pass(context, params.bits, lattice, 1, nullptr, {}, params.offsets));
    return run_pass(context, params.bits, lattice, 2, params.offsets, roots, out);
}

} // namespace vh
