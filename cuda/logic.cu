/* Operations on bit masks, with a thread for each word. */
#include "launch.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 256;

__global__ void __launch_bounds__(THREADS) count_kernel(const vh_bits bits, uint64_t *total) {
    uint64_t set = 0;
    for (int64_t index = thread_index(); index < vh_bits_word_count(&bits); index += thread_count())
        set += __popcll(bits.words[index]);
    set = cub::BlockReduce<uint64_t, THREADS>().Sum(set);
    if (threadIdx.x == 0)
        add_count(total, set);
}

struct Place {
    int64_t word, y, z;

    __device__ Place(const vh_bits &bits, int64_t index) {
        const int64_t row = index / bits.row_words;
        word = index - row * bits.row_words;
        z = row / bits.ny;
        y = row - z * bits.ny;
    }
};

__global__ void __launch_bounds__(THREADS) box_kernel(const vh_bits bits, vh_box *total) {
    vh_box box = VH_EMPTY_BOX;
    for (int64_t index = thread_index(); index < vh_bits_word_count(&bits);
         index += thread_count()) {
        const uint64_t word = bits.words[index];
        if (!word)
            continue;
        const Place at(bits, index);
        box = vh_box_join(box, {{64 * at.word + VH_LOWEST_BIT(word), at.y, at.z},
                                {64 * at.word + VH_HIGHEST_BIT(word), at.y, at.z}});
    }
    box = cub::BlockReduce<vh_box, THREADS>().Reduce(
        box, [](vh_box a, vh_box b) { return vh_box_join(a, b); });
    if (threadIdx.x != 0 || box.last[0] < 0)
        return;
    for (int axis = 0; axis < 3; axis++) {
        atomicMin(reinterpret_cast<long long *>(total->first + axis), box.first[axis]);
        atomicMax(reinterpret_cast<long long *>(total->last + axis), box.last[axis]);
    }
}

__global__ void logic_kernel(const vh_logic logic, const vh_bits out) {
    const Place at(out, thread_index());
    if (at.z < out.nz)
        out.words[thread_index()] = vh_logic_word(&logic, &out, at.word, at.y, at.z);
}

/* The longest spans are ORed in first, so that each widening by one voxel applies to all spans so
 * far. No span reaches beyond the neighbouring words. */
__global__ void dilate_kernel(const vh_bits bits, const __grid_constant__ vh_ball ball,
                              uint64_t *__restrict__ out) {
    const Place at(bits, thread_index());
    if (at.z >= bits.nz)
        return;
    const uint64_t *centre = bits.words + thread_index();
    uint64_t before = 0, own = 0, after = 0;
    for (int index = 0; index < ball.count; index++) {
        const vh_span span = ball.spans[index];
        if (static_cast<uint64_t>(at.y + span.y) < bits.ny &&
            static_cast<uint64_t>(at.z + span.z) < bits.nz) {
            const uint64_t *from = centre + (span.z * bits.ny + span.y) * bits.row_words;
            own |= __ldg(from);
            before |= span.half && at.word > 0 ? __ldg(from - 1) : 0;
            after |= span.half && at.word + 1 < bits.row_words ? __ldg(from + 1) : 0;
        }
        const int next = index + 1 < ball.count ? ball.spans[index + 1].half : 0;
        for (int half = span.half; half > next; half--) {
            own |= own << 1 | own >> 1 | before >> 63 | after << 63;
            before |= before << 1;
            after |= after >> 1;
        }
    }
    out[thread_index()] = own & vh_real_bits(&bits, at.word);
}

} // namespace

vh_status count(vh_context *context, const vh_bits *bits, int64_t *count) {
    uint64_t *total;
    VH_TRY(zeroed_scratch(context, 1, &total));
    VH_TRY(launch(context, count_kernel, filling(context, vh_bits_word_count(bits), THREADS), *bits,
                  total));
    return download(context, total, 1, reinterpret_cast<uint64_t *>(count));
}

vh_status bounding_box(vh_context *context, const vh_bits *bits, vh_box *box) {
    const vh_box empty = VH_EMPTY_BOX;
    vh_box *total;
    VH_TRY(upload(context, &empty, 1, &total));
    VH_TRY(launch(context, box_kernel, filling(context, vh_bits_word_count(bits), THREADS), *bits,
                  total));
    return download(context, total, 1, box);
}

vh_status logic(vh_context *context, const vh_logic *logic, const vh_bits *out) {
    return launch(context, logic_kernel, covering(vh_bits_word_count(out)), *logic, *out);
}

vh_status dilate(vh_context *context, const vh_bits *bits, const vh_ball *ball,
                 const vh_bits *out) {
    return launch(context, dilate_kernel, covering(vh_bits_word_count(bits)), *bits, *ball,
                  out->words);
}

} // namespace vh
