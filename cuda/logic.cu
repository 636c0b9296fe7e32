/* Operations on bit masks. */
#include "words.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = WORD_THREADS;

__global__ void __launch_bounds__(THREADS) count_kernel(const vh_bits bits, uint64_t *total) {
    uint64_t set = 0;
    for_words(
        bits, [&](int64_t index) { return bits.words[index]; },
        [&](int64_t, uint64_t word) { set += __popcll(word); });
    set = cub::BlockReduce<uint64_t, THREADS>().Sum(set);
    if (threadIdx.x == 0)
        add_count(total, set);
}

__global__ void __launch_bounds__(THREADS)
    box_kernel(const vh_bits bits, const WordPlaces places, vh_box *total) {
    vh_box box = VH_EMPTY_BOX;
    for (int64_t index = thread_index(); index < vh_bits_word_count(&bits);
         index += thread_count()) {
        const uint64_t word = bits.words[index];
        if (!word)
            continue;
        const WordPlace at = places(index);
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

template <vh_logic_kind KIND>
__global__ void logic_kernel(vh_logic logic, const vh_bits out, const WordPlaces places) {
    logic.kind = KIND;
    for_words(
        out,
        [&](int64_t index) {
            const WordPlace at = places(index);
            return vh_logic_word(&logic, &out, index, at.word, at.y, at.z);
        },
        [&](int64_t index, uint64_t word) { out.words[index] = word; });
}

template <int KIND = VH_LOGIC_LAST> auto logic_kernel_for(vh_logic_kind kind) {
    if constexpr (KIND > 0)
        if (kind != KIND)
            return logic_kernel_for<KIND - 1>(kind);
    return logic_kernel<static_cast<vh_logic_kind>(KIND)>;
}

} // namespace

vh_status count(vh_context *context, const vh_bits *bits, int64_t *count) {
    uint64_t *total;
    VH_TRY(zeroed_scratch(context, 1, &total));
    VH_TRY(launch(context, count_kernel, word_grid(*bits), *bits, total));
    return download(context, total, 1, reinterpret_cast<uint64_t *>(count));
}

vh_status bounding_box(vh_context *context, const vh_bits *bits, vh_box *box) {
    const vh_box empty = VH_EMPTY_BOX;
    vh_box *total;
    VH_TRY(upload(context, &empty, 1, &total));
    VH_TRY(launch(context, box_kernel, filling(context, vh_bits_word_count(bits), THREADS), *bits,
                  WordPlaces(*bits), total));
    return download(context, total, 1, box);
}

vh_status logic(vh_context *context, const vh_logic *logic, const vh_bits *out) {
    return launch(context, logic_kernel_for(logic->kind), word_grid(*out), *logic, *out,
                  WordPlaces(*out));
}

} // namespace vh
