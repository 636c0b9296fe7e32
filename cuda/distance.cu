// The distance transform (core/envelope.h): a thread for each column, with lanes along x.
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 128;
// Every thread needs a stack as long as its column, so more threads would cost more memory.
constexpr int BLOCKS_PER_MULTIPROCESSOR = 8;
// A column's voxels are fetched so many at a time, ahead of the branches that would stall them.
constexpr int BATCH = 4;

__global__ void flanks_kernel(const vh_bits bits, vh_flanks *flanks) {
    if (thread_index() < bits.ny * bits.nz)
        vh_find_flanks(&bits, thread_index(), flanks);
}

template <int AXIS>
__device__ void measure_column(const vh_ruler &ruler, const vh_flanks *flanks, int64_t column,
                               vh_envelope envelope, float *out) {
    const vh_bits &bits = ruler.bits;
    const vh_sweep sweep = vh_sweep_along(&bits, AXIS);
    const int32_t x = column % bits.nx;
    const int64_t first_row = column / bits.nx * sweep.layer_stride;
    const int64_t first_word = first_row * bits.row_words + x / 64;
    const int64_t word_stride = sweep.row_stride * bits.row_words;
    const int64_t first_voxel = first_row * bits.nx + x, voxel_stride = sweep.row_stride * bits.nx;
    const auto word_at = [&](int64_t at) {
        return at >= 0 && at < sweep.length ? __ldg(bits.words + first_word + at * word_stride) : 0;
    };

    bool before = false;
    for (int64_t first = 0; first < sweep.length; first += BATCH) {
        uint32_t offsets[BATCH];
        unsigned set = before | (word_at(first + BATCH) >> x % 64 & 1) << (BATCH + 1);
#pragma unroll
        for (int at = 0; at < BATCH; at++) {
            const uint64_t word = word_at(first + at);
            const bool is_set = word >> x % 64 & 1;
            set |= is_set << (at + 1);
            offsets[at] = !is_set ? 0
                          : AXIS == 2
                              ? ruler.offsets[first_voxel + (first + at) * voxel_stride]
                              : vh_row_offset(~word & vh_real_bits(&bits, x / 64),
                                              flanks[first_word + (first + at) * word_stride], x);
        }
        // An unset voxel between two others is nearest to no set one.
#pragma unroll
        for (int at = 0; at < BATCH; at++)
            if (set >> at & 7 && first + at < sweep.length)
                vh_envelope_push(&envelope, &ruler, ruler.step[AXIS], first + at, offsets[at]);
        before = set >> BATCH & 1;
    }
    for (int64_t last = sweep.length - 1; last >= 0; last -= BATCH) {
        unsigned set = 0;
#pragma unroll
        for (int back = 0; back < BATCH; back++)
            set |= (word_at(last - back) >> x % 64 & 1) << back;
#pragma unroll
        for (int back = 0; back < BATCH; back++) {
            const int64_t index = first_voxel + (last - back) * voxel_stride;
            if (set >> back & 1)
                vh_envelope_answer(&envelope, &ruler, &sweep, last - back, index, out);
            else if (sweep.is_last && !ruler.negated && back <= last)
                out[index] = 0;
        }
    }
}

template <int AXIS>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_MULTIPROCESSOR)
    sweep_kernel(const __grid_constant__ vh_ruler ruler, const vh_flanks *flanks, vh_site *stacks,
                 const int64_t stack_count, float *out) {
    const int64_t columns = ruler.bits.nx * vh_sweep_along(&ruler.bits, AXIS).layers;
    for (int64_t column = thread_index(); column < columns; column += thread_count())
        measure_column<AXIS>(ruler, flanks, column, {stacks + thread_index(), stack_count}, out);
}

template <int AXIS>
vh_status sweep(vh_context *context, const vh_ruler &ruler, const vh_flanks *flanks, float *out) {
    const vh_sweep along = vh_sweep_along(&ruler.bits, AXIS);
    const int64_t columns = ruler.bits.nx * along.layers;
    const Grid grid = {vh_min(vh_divide_up(columns, THREADS),
                              context->multiprocessors * BLOCKS_PER_MULTIPROCESSOR),
                       THREADS};
    const int64_t stack_count = vh_min(columns, grid.blocks * THREADS);
    const vh_block *mark = context->scratch;
    vh_site *stacks;
    VH_TRY(scratch(context, stack_count * along.length, &stacks));
    VH_TRY(launch(context, sweep_kernel<AXIS>, grid, ruler, flanks, stacks, stack_count, out));
    vh_scratch_release(context, mark);
    return VH_OK;
}

} // namespace

vh_status distance(vh_context *context, const vh_ruler *ruler, const vh_volume *out) {
    const vh_bits &bits = ruler->bits;
    float *distances = static_cast<float *>(out->data);
    vh_flanks *flanks;
    VH_TRY(scratch(context, vh_bits_word_count(&bits), &flanks));
    VH_TRY(launch(context, flanks_kernel, covering(bits.ny * bits.nz), bits, flanks));
    VH_TRY(sweep<1>(context, *ruler, flanks, distances));
    return bits.nz > 1 ? sweep<2>(context, *ruler, flanks, distances) : VH_OK;
}

} // namespace vh
