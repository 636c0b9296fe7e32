/* Dilation of a bit mask, with a thread for each word. The longest spans are ORed in first, so that
 * each widening by one voxel applies to all spans so far. */
#include "words.cuh"

#include <algorithm>

namespace vh {
namespace {

constexpr int THREADS = 1024, BLOCK_SLICES = 16;
/* No span reaches beyond the neighbouring words, which a warp's first and last lanes supply. */
constexpr int WARP_WORDS = WARP - 2;
constexpr int LAUNCH_SPANS = 896; /* as many as a kernel's parameters hold */

/* Some of a ball's spans. Those of one length lie together, and end at ends[half]. */
struct Rows {
    int longest, reach_y, reach_z;
    int16_t ends[VH_MAX_SPAN_HALF + 1];
    short2 offsets[LAUNCH_SPANS]; /* y and z */
};

Rows rows_of(const vh_ball_span *spans, int count) {
    Rows rows = {spans[0].half};
    int index = 0;
    for (int half = rows.longest; half >= 0; half--) {
        for (; index < count && spans[index].half == half; index++) {
            rows.offsets[index] = {spans[index].y, spans[index].z};
            VH_RAISE_TO(rows.reach_y, abs(spans[index].y));
            VH_RAISE_TO(rows.reach_z, abs(spans[index].z));
        }
        rows.ends[half] = static_cast<int16_t>(index);
    }
    return rows;
}

/* A block's warps take the same rows of several slices, so that they share more of their loads. */
struct Order {
    Divisor slices, slice_warps;

    __device__ int64_t place_of(int64_t warp) const {
        const int64_t column = slices.quotient(warp), slab = slice_warps.quotient(column);
        const int64_t slice = slab * slices.divisor + (warp - column * slices.divisor);
        return slice * slice_warps.divisor + (column - slab * slice_warps.divisor);
    }
};

/* The offsets along an axis that stay inside the image: `count` of them, from `least`. */
struct Room {
    int least;
    unsigned count;

    __device__ Room(int64_t at, int64_t size)
        : least(max(-at, int64_t{INT16_MIN})),
          count(min(size - at, int64_t{INT16_MAX + 1}) - least) {}

    __device__ bool holds(int offset) const {
        return static_cast<unsigned>(offset - least) < count;
    }
};

__global__ void __launch_bounds__(THREADS)
    dilate_kernel(const vh_bits bits, const WordPlaces places, const Order order,
                  const __grid_constant__ Rows rows, bool adds, uint64_t *__restrict__ out) {
    __shared__ int64_t shifts[LAUNCH_SPANS]; /* in bytes */
    for (int span = threadIdx.x; span < rows.ends[0]; span += blockDim.x)
        shifts[span] = (rows.offsets[span].y * bits.ny + rows.offsets[span].x) * bits.row_words * 8;
    __syncthreads();

    const int lane = threadIdx.x % WARP;
    const int64_t words = vh_bits_word_count(&bits);
    const int64_t wanted = order.place_of(thread_index() / WARP) * WARP_WORDS + lane - 1;
    const int64_t index = min(max(wanted, int64_t{0}), words - 1);
    const WordPlace at = places(index);
    const Room along_y(at.y, bits.ny), along_z(at.z, bits.nz);
    const bool is_inner =
        __all_sync(ALL_LANES, along_y.holds(-rows.reach_y) && along_y.holds(rows.reach_y) &&
                                  along_z.holds(-rows.reach_z) && along_z.holds(rows.reach_z));
    const unsigned has_before = at.word > 0, has_after = at.word + 1 < bits.row_words;
    const auto *centre = reinterpret_cast<const char *>(bits.words + index);
    const auto word_of = [&](int span) {
        return __ldg(reinterpret_cast<const uint64_t *>(centre + shifts[span]));
    };
    uint64_t own = 0;
    for (int half = rows.longest, first = 0;; first = rows.ends[half--]) {
        const int end = rows.ends[half];
        if (own != UINT64_MAX && is_inner) {
#pragma unroll 4
            for (int span = first; span < end; span++)
                own |= word_of(span);
        } else if (own != UINT64_MAX) {
#pragma unroll 4
            for (int span = first; span < end; span++)
                own |= along_y.holds(rows.offsets[span].x) && along_z.holds(rows.offsets[span].y)
                           ? word_of(span)
                           : 0;
        }
        if (half == 0)
            break;
        const unsigned before = __shfl_up_sync(ALL_LANES, static_cast<unsigned>(own >> 63), 1);
        const unsigned after = __shfl_down_sync(ALL_LANES, static_cast<unsigned>(own), 1);
        own |= own << 1 | own >> 1 | (lane > 0 ? before & has_before : 0) |
               uint64_t{lane < WARP - 1 ? after & has_after : 0} << 63;
    }
    if (wanted == index && lane > 0 && lane < WARP - 1)
        out[index] = (own & vh_real_bits(&bits, at.word)) | (adds ? out[index] : 0);
}

} // namespace

vh_status dilate(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                 const vh_bits *out) {
    const int64_t slices = vh_min(bits->nz, BLOCK_SLICES);
    const int64_t slice_warps = vh_divide_up(bits->ny * bits->row_words, WARP_WORDS);
    const int64_t warps =
        vh_round_up(vh_divide_up(vh_bits_word_count(bits), WARP_WORDS), slices * slice_warps);
    const Order order = {Divisor(slices), Divisor(slice_warps)};
    for (int first = 0; first < ball->count; first += LAUNCH_SPANS)
        VH_TRY(launch(context, dilate_kernel, covering(warps * WARP, THREADS), *bits,
                      WordPlaces(*bits), order,
                      rows_of(ball->spans + first, std::min(ball->count - first, LAUNCH_SPANS)),
                      first > 0, out->words));
    return VH_OK;
}

} // namespace vh
