/* Grey dilation by a small ball whose chords are centred on x = 0. A block walks a tile along z.
 * For each plane, it makes a table of running maxima along x for each length of chord, so that a
 * chord costs one load. Each slice of the ball then adds to an output that waits in registers. */
#include "grey.cuh"
#include "tiles.cuh"

namespace vh {
namespace {

constexpr int QUADS = 8, LANES = QUADS * QUAD; // in a tile's row

/* Each slice of a nested ball builds on the last one's maximum, and serves its opposite too. */
template <int REACH_, int ROWS_, int TABLES_, int BLOCKS_, bool NESTED_> struct Shape {
    static constexpr bool NESTED = NESTED_;
    static constexpr int REACH = REACH_, ROWS = ROWS_, TABLES = TABLES_, BLOCKS = BLOCKS_;
    static constexpr int WIDTH = 2 * REACH + 1, THREADS = QUADS * ROWS;
    static constexpr int PITCH = LANES + 2 * REACH, HEIGHT = ROWS + 2 * REACH; // with the halo
    static constexpr int ROUND_ROWS = THREADS / PITCH;
    static constexpr int ROUNDS = (HEIGHT + ROUND_ROWS - 1) / ROUND_ROWS;
    static_assert(REACH % QUAD == 0, "a row is loaded in quads");
};

using Small = Shape<4, 20, 5, 4, true>;
using Sheared = Shape<4, 20, 5, 4, false>;
using Large = Shape<8, 24, 8, 2, true>;

/* The ball's chords as places in the tables, by slice, from z = REACH down. A nested slice lists
 * only the chords that are longer than in the one before. */
template <typename S> struct Slices {
    int reach_y, reach_z;
    unsigned halves; // bit h is set if a chord reaches from -h to h
    int starts[S::WIDTH + 1];
    int offsets[S::WIDTH * S::WIDTH]; // in bytes
};

template <typename S> bool list_slices(const vh_grey_ball &ball, Slices<S> *slices) {
    if (vh_max(ball.reach[0], vh_max(ball.reach[1], ball.reach[2])) > S::REACH ||
        (S::NESTED && !ball.is_nested))
        return false;
    *slices = {static_cast<int>(ball.reach[1]), static_cast<int>(ball.reach[2])};
    int lengths[S::WIDTH][S::WIDTH] = {};
    for (int index = 0; index < ball.count; index++) {
        const vh_chord chord = ball.chords[index];
        if (chord.first != -chord.last)
            return false;
        lengths[S::REACH - chord.z][S::REACH + chord.y] = 2 * chord.last + 1;
        slices->halves |= 1U << chord.last;
    }

    int count = 0;
    for (int z = 0; z < S::WIDTH; z++) {
        for (int y = 0; y < S::WIDTH; y++) {
            const int length = lengths[z][y];
            if (length == 0 || (S::NESTED && z > 0 && length <= lengths[z - 1][y]))
                continue;
            const int table = __builtin_popcount(slices->halves & ((1U << length / 2) - 1));
            const int row = table * S::HEIGHT + y - S::REACH + slices->reach_y;
            slices->offsets[count++] = row * QUADS * sizeof(uint4);
        }
        slices->starts[z + 1] = count;
    }
    return __builtin_popcount(slices->halves) <= S::TABLES;
}

/* Writes a quad of each table. `row` begins REACH words before that quad. */
template <typename S, int VOXELS>
__device__ __forceinline__ void tabulate_quad(const uint4 *row, unsigned halves, uint4 *table) {
    unsigned words[QUAD + 2 * S::REACH];
#pragma unroll
    for (int at = 0; at < QUAD + 2 * S::REACH; at += QUAD) {
        const uint4 quad = row[at / QUAD];
        words[at] = quad.x, words[at + 1] = quad.y, words[at + 2] = quad.z, words[at + 3] = quad.w;
    }
    const auto shifted = [&](int by) {
        const unsigned *from = words + S::REACH + by;
        return uint4{from[0], from[1], from[2], from[3]};
    };
    uint4 best = shifted(0);
#pragma unroll
    for (int half = 0; half <= S::REACH; half++) {
        if (half > 0)
            best = greatest_quad<VOXELS>(best, shifted(-half), shifted(half));
        if (halves >> half & 1) {
            *table = best;
            table += S::HEIGHT * QUADS;
        }
    }
}

template <int VOXELS, typename S>
__device__ __forceinline__ uint4 join_slice(const Slices<S> &slices, int slice, const uint4 *own,
                                            uint4 best) {
    const auto chord = [&](int index) {
        return *reinterpret_cast<const uint4 *>(reinterpret_cast<const char *>(own) +
                                                slices.offsets[index]);
    };
    int index = slices.starts[slice];
    const int end = slices.starts[slice + 1];
#pragma unroll 1
    for (; index + 1 < end; index += 2)
        best = greatest_quad<VOXELS>(best, chord(index), chord(index + 1));
    return index < end ? greatest_quad<VOXELS>(best, chord(index)) : best;
}

/* Moves the waiting outputs on by a plane, and adds each slice of the ball to its own. */
template <int VOXELS, typename S>
__device__ __forceinline__ void join_plane(const Slices<S> &slices, const uint4 *own,
                                           uint4 (&waiting)[S::WIDTH]) {
    constexpr int LAST = S::WIDTH - 1;
    if constexpr (S::NESTED) {
        uint4 best = {}, moved = {};
#pragma unroll
        for (int at = 0; at < S::REACH; at++) {
            best = join_slice<VOXELS>(slices, at, own, best);
            waiting[at] = greatest_quad<VOXELS>(waiting[at + 1], best);
            const uint4 opposite = at ? greatest_quad<VOXELS>(moved, best) : best;
            moved = waiting[LAST - at];
            waiting[LAST - at] = opposite;
        }
        waiting[S::REACH] =
            greatest_quad<VOXELS>(moved, join_slice<VOXELS>(slices, S::REACH, own, best));
    } else {
#pragma unroll
        for (int at = 0; at <= LAST; at++)
            waiting[at] =
                join_slice<VOXELS>(slices, at, own, at < LAST ? waiting[at + 1] : uint4{});
    }
}

template <typename T, typename S>
__global__ void __launch_bounds__(S::THREADS, S::BLOCKS)
    tile_kernel(const GreyWords<T> words, const T *__restrict__ in, T *__restrict__ out,
                const int nx, const int ny, const Walk walk,
                const __grid_constant__ Slices<S> slices) {
    using Bits = typename GreyWords<T>::Bits;
    constexpr int VOXELS = GreyWords<T>::VOXELS, REACH = S::REACH;
    __shared__ uint4 plane[S::ROUNDS * S::ROUND_ROWS * S::PITCH / QUAD];
    __shared__ uint4 tables[S::TABLES * S::HEIGHT * QUADS];

    const Place place = place_of_block(walk);
    const int x0 = place.tile_x * LANES * VOXELS, y0 = place.tile_y * S::ROWS;
    const int height = S::ROWS + 2 * slices.reach_y, step = nx * ny;
    const int begin = max(place.first - slices.reach_z, 0);
    const int stop = min(place.end + slices.reach_z, static_cast<int>(walk.length));

    // A thread loads one column of the tile, from every ROUND_ROWS-th row.
    const bool loads = threadIdx.x < S::ROUND_ROWS * S::PITCH;
    const int load_row = threadIdx.x / S::PITCH;
    const int load_x = x0 - REACH + threadIdx.x % S::PITCH, load_y = y0 - slices.reach_y + load_row;
    unsigned bits[S::ROUNDS * VOXELS], present = 0;
#pragma unroll
    for (int cell = 0; cell < S::ROUNDS * VOXELS; cell++) {
        const int down = cell / VOXELS * S::ROUND_ROWS;
        const unsigned x = load_x + cell % VOXELS * LANES, y = load_y + down;
        present |= (loads && load_row + down < height && x < nx && y < ny) << cell;
        bits[cell] = words.outside;
    }
    const Bits *column = reinterpret_cast<const Bits *>(in) + int64_t{load_y} * nx + load_x;
    const auto fetch = [&](int z) {
        const Bits *from = opaque(column + int64_t{z} * step);
#pragma unroll
        for (int cell = 0; cell < S::ROUNDS * VOXELS; cell++) {
            if (present >> cell & 1)
                bits[cell] = __ldg(from + cell % VOXELS * LANES);
            if (cell % VOXELS == VOXELS - 1)
                from = opaque(from + int64_t{S::ROUND_ROWS} * nx);
        }
    };

    const int x = x0 + threadIdx.x % QUADS * QUAD, y = y0 + threadIdx.x / QUADS;
    const int room = y < ny ? nx - x : 0, store_offset = y < ny ? y * nx + x : 0;
    const bool aligned = has_aligned_quads(out, nx);
    const auto emit = [&](int z, uint4 result) {
        if (z < place.first)
            return;
        T *to = out + int64_t{z} * step + store_offset;
#pragma unroll
        for (int voxel = 0; voxel < VOXELS; voxel++)
            store_quad(words, result, voxel, room - voxel * LANES, aligned, to + voxel * LANES);
    };

    uint4 waiting[S::WIDTH] = {}; // the outputs from z - REACH on
    fetch(begin);
    for (int z = begin; z < stop; z++) {
        unsigned *cells = reinterpret_cast<unsigned *>(plane) + threadIdx.x;
#pragma unroll
        for (int round = 0; round < S::ROUNDS; round++)
            if (loads)
                cells[round * S::ROUND_ROWS * S::PITCH] = words.pack(bits + round * VOXELS);
        if (z + 1 < stop)
            fetch(z + 1);
        __syncthreads();
#pragma unroll 1
        for (unsigned quad = threadIdx.x; quad < height * QUADS; quad += S::THREADS)
            tabulate_quad<S, VOXELS>(plane + quad / QUADS * (S::PITCH / QUAD) + quad % QUADS,
                                     slices.halves, tables + quad);
        __syncthreads();
        join_plane<VOXELS>(slices, tables + threadIdx.x, waiting);
        emit(z - REACH, waiting[0]);
    }
#pragma unroll 1
    for (int z = stop - REACH; z < place.end; z++) {
#pragma unroll
        for (int at = 0; at < 2 * REACH; at++)
            waiting[at] = waiting[at + 1];
        emit(z, waiting[0]);
    }
}

template <typename S, typename T>
vh_status run(vh_context *context, GreyWords<T> words, const vh_volume &in, const Slices<S> &slices,
              void *out) {
    const auto kernel = tile_kernel<T, S>;
    Walk walk = {vh_divide_up(in.nx, LANES * words.VOXELS), vh_divide_up(in.ny, S::ROWS), in.nz, 0};
    VH_TRY(choose_segment(context, kernel, S::THREADS, 2 * slices.reach_z, &walk));
    return launch(context, kernel, {walk.blocks(), S::THREADS}, words,
                  static_cast<const T *>(in.data), static_cast<T *>(out), static_cast<int>(in.nx),
                  static_cast<int>(in.ny), walk, slices);
}

template <typename S>
vh_status try_shape(vh_context *context, const vh_volume &in, const vh_grey_ball &ball, void *out,
                    bool *done) {
    Slices<S> slices;
    if (*done || !can_walk(in) || !list_slices(ball, &slices))
        return VH_OK;
    *done = true;
    return with_grey_words(in.type, ball.erodes,
                           [&](auto words) { return run(context, words, in, slices, out); });
}

} // namespace

vh_status dilate_by_tiles(vh_context *context, const vh_volume &in, const vh_grey_ball &ball,
                          void *out, bool *done) {
    VH_TRY(try_shape<Small>(context, in, ball, out, done));
    VH_TRY(try_shape<Sheared>(context, in, ball, out, done));
    return try_shape<Large>(context, in, ball, out, done);
}

} // namespace vh
