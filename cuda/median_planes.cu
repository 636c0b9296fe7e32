/* Medians by radix selection on bit planes. A block transposes each row of its tile into 32 words,
 * one for each bit of the keys. A thread then finds its median's bits from the highest down, and
 * one population count covers a whole row of its window. Keys are relative to the tile's minimum,
 * so a tile with a small range needs only a few bits, whatever its type. */
#include "median.cuh"
#include "transpose.cuh"

#include <algorithm>

namespace vh {
namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;
// A word holds the keys of TILE_X outputs and of a PIECE of their windows' rows.
constexpr int TILE_X = 16, PIECE = WARP - TILE_X + 1;
constexpr int MAX_TILE_ROWS = 128; // of outputs
constexpr int MAX_WORDS = 351;     // in a plane, to fit SHARED_BYTES
constexpr int LOADS = 8;           /* in flight per thread */

struct Tile {
    int3 width;
    int log_y, log_z; // of its outputs' rows and slices
    uint2 tiles;      // along x and y
    vh_border border;

    __host__ __device__ int rows() const {
        return (1 << log_y) + width.y - 1;
    }
    __host__ __device__ int section() const {
        return rows() * ((1 << log_z) + width.z - 1);
    }
    __host__ __device__ int pieces_across() const {
        return (width.x + PIECE - 1) / PIECE;
    }
    __host__ __device__ int words() const {
        return section() * pieces_across();
    }
    // Odd, so that a word's planes are in different banks.
    __host__ __device__ int pitch() const {
        return words() | 1;
    }
};

// A window's pieces, in stacks of consecutive rows, so that few addresses take up registers.
template <int STACKS, int HEIGHT> struct Pieces {
    static constexpr int COUNT = STACKS * HEIGHT;
    int offsets[STACKS];  // in a plane
    unsigned bits[COUNT]; // for the tile's first column; spare pieces have none

    __device__ int offset(int piece) const {
        return offsets[piece / HEIGHT] + piece % HEIGHT;
    }
};

// Leaves a lane's key of each word at planes[lane * pitch + word], and gives their range.
template <typename T>
__device__ __forceinline__ int2 load_keys(const vh_volume &in, const Tile &tile, int64_t x0,
                                          const int64_t *row_starts, unsigned *planes) {
    const int lane = threadIdx.x % WARP, section = tile.section();
    int2 range = {INT32_MAX, INT32_MIN};
    for (int piece = 0; piece < tile.pieces_across(); piece++) {
        const int64_t x = vh_border_index(x0 + piece * PIECE + lane, in.nx, tile.border);
        const T *column = static_cast<const T *>(in.data) + x;
        unsigned *to = planes + lane * tile.pitch() + piece * section;
        for (int first = threadIdx.x / WARP; first < section; first += WARPS * LOADS) {
            std::conditional_t<std::is_integral_v<T>, int, float> values[LOADS];
#pragma unroll
            for (int load = 0; load < LOADS; load++) {
                const int64_t start = row_starts[min(first + load * WARPS, section - 1)];
                values[load] = (start | x) < 0 ? T{0} : __ldg(column + start);
            }
#pragma unroll
            for (int load = 0; load < LOADS; load++) {
                const int key = VH_KEY(T, values[load]);
                range = {min(range.x, key), max(range.y, key)};
                if (first + load * WARPS < section)
                    to[first + load * WARPS] = key;
            }
        }
    }
    return range;
}

template <typename P, int COUNT = P::COUNT>
__device__ __forceinline__ unsigned middle_of(const unsigned *corner, int pitch, int bits, int i,
                                              const P &pieces, int above) {
    unsigned candidates[COUNT], middle = 0;
#pragma unroll
    for (int piece = 0; piece < COUNT; piece++)
        candidates[piece] = pieces.bits[piece] << i;
#pragma unroll 1
    for (int bit = bits - 1; bit >= 0; bit--) {
        const unsigned *plane = corner + bit * pitch;
        int ones = 0;
#pragma unroll
        for (int piece = 0; piece < COUNT; piece++)
            ones += __popc(candidates[piece] & plane[pieces.offset(piece)]);
        const bool is_one = ones > above;
        middle = 2 * middle + is_one;
        above -= is_one ? 0 : ones;
        const unsigned flip = is_one ? 0 : ~0U;
        /* The largest windows have no registers left to cache the plane, so they load it again. */
        const std::conditional_t<(COUNT > 100), volatile unsigned, unsigned> *again = plane;
#pragma unroll
        for (int piece = 0; piece < COUNT; piece++)
            candidates[piece] &= again[pieces.offset(piece)] ^ flip;
    }
    return middle;
}

template <typename P>
__global__ void __launch_bounds__(THREADS, P::COUNT <= 15   ? 4
                                           : P::COUNT <= 49 ? 2
                                                            : 1)
    planes_kernel(const unsigned first_block, const vh_volume in, void *__restrict__ out,
                  const Tile tile, const P pieces) {
    extern __shared__ unsigned planes[];
    __shared__ int64_t row_starts[MAX_WORDS];
    __shared__ int least, greatest;
    const unsigned block = first_block + blockIdx.x;
    const int3 width = tile.width;
    const int64_t x0 = int64_t{block % tile.tiles.x} * TILE_X;
    const int64_t y0 = int64_t{block / tile.tiles.x % tile.tiles.y} << tile.log_y;
    const int64_t z0 = int64_t{block / tile.tiles.x / tile.tiles.y} << tile.log_z;
    for (int row = threadIdx.x; row < tile.section(); row += THREADS)
        row_starts[row] = row_start(in, y0 - width.y / 2 + row % tile.rows(),
                                    z0 - width.z / 2 + row / tile.rows(), tile.border);
    if (threadIdx.x == 0) {
        least = INT32_MAX;
        greatest = INT32_MIN;
    }
    __syncthreads();

    int2 range;
    VH_FOR_TYPE(in.type, T, range = load_keys<T>(in, tile, x0 - width.x / 2, row_starts, planes));
    atomicMin(&least, range.x);
    atomicMax(&greatest, range.y);
    __syncthreads();
    const unsigned base = least;
    const int pitch = tile.pitch(), bits = 32 - __clz(greatest - base);
    unsigned *own = planes + threadIdx.x % WARP * pitch;
#pragma unroll 2
    for (int word = threadIdx.x / WARP; word < tile.words(); word += WARPS)
        own[word] = transposed(own[word] - base);
    __syncthreads();

    const int i = threadIdx.x % TILE_X;
    for (int row = threadIdx.x / TILE_X; row < 1 << (tile.log_y + tile.log_z);
         row += THREADS / TILE_X) {
        const int k = row >> tile.log_y, j = row - (k << tile.log_y);
        if (x0 + i >= in.nx || y0 + j >= in.ny || z0 + k >= in.nz)
            continue;
        const int key = base + middle_of(planes + k * tile.rows() + j, pitch, bits, i, pieces,
                                         width.x * width.y * width.z / 2);
        const int64_t index = ((z0 + k) * in.ny + y0 + j) * in.nx + x0 + i;
        VH_FOR_TYPE(in.type, T, static_cast<T *>(out)[index] = VH_FROM_KEY(T, key));
    }
}

// Doubles the tile, along whichever axis adds fewer words, for as long as it fits.
Tile choose_tile(const vh_volume &in, int3 width, vh_border border) {
    Tile tile = {width, 0, 0, {}, border};
    while (1 << (tile.log_y + tile.log_z) < MAX_TILE_ROWS) {
        Tile taller = tile, deeper = tile;
        taller.log_y++;
        deeper.log_z++;
        const bool deepens = 1 << tile.log_z < in.nz &&
                             (1 << tile.log_y >= in.ny || deeper.words() < taller.words());
        if ((deepens ? deeper : taller).words() > MAX_WORDS)
            break;
        tile = deepens ? deeper : taller;
    }
    tile.tiles = make_uint2(vh_divide_up(in.nx, TILE_X), vh_divide_up(in.ny, 1 << tile.log_y));
    return tile;
}

int stacks_for(int3 width, int height) {
    return Tile{width}.pieces_across() * width.z * vh_divide_up(width.y, height);
}

template <int STACKS, int HEIGHT>
vh_status run(vh_context *context, const vh_volume &in, int3 width, vh_border border, void *out) {
    const Tile tile = choose_tile(in, width, border);
    Pieces<STACKS, HEIGHT> pieces = {};
    const int down = vh_divide_up(width.y, HEIGHT);
    for (int stack = 0; stack < stacks_for(width, HEIGHT); stack++) {
        const int j = stack % down * HEIGHT, k = stack / down % width.z,
                  across = stack / down / width.z;
        pieces.offsets[stack] = across * tile.section() + k * tile.rows() + j;
        std::fill_n(pieces.bits + stack * HEIGHT, vh_min(HEIGHT, width.y - j),
                    (1U << vh_min(PIECE, width.x - across * PIECE)) - 1);
    }
    const int64_t blocks = vh_divide_up(in.nx, TILE_X) * vh_divide_up(in.ny, 1 << tile.log_y) *
                           vh_divide_up(in.nz, 1 << tile.log_z);
    // Spare pieces may lie past the last plane.
    const size_t bytes = (WARP * tile.pitch() + HEIGHT) * sizeof(unsigned);
    const int64_t visits = 8 * vh_type_size(in.type) * TILE_X * MAX_TILE_ROWS * pieces.COUNT;
    return launch_in_parts(context, planes_kernel<decltype(pieces)>, {blocks, THREADS, bytes},
                           visits, in, out, tile, pieces);
}

template <int STACKS, int HEIGHT> void try_shape(int3 width, MedianMethod *method) {
    if (!*method && stacks_for(width, HEIGHT) <= STACKS)
        *method = run<STACKS, HEIGHT>;
}

} // namespace

MedianMethod median_by_planes(int3 width) {
    MedianMethod method = nullptr;
    try_shape<3, 3>(width, &method);
    try_shape<1, 9>(width, &method);
    try_shape<5, 3>(width, &method);
    try_shape<1, 15>(width, &method);
    try_shape<5, 5>(width, &method);
    try_shape<7, 7>(width, &method);
    try_shape<9, 9>(width, &method);
    try_shape<11, 11>(width, &method);
    return method;
}

} // namespace vh
