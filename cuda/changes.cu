// Finding where labels change, and ranking the set bits of a mask.
#include "groups.cuh"
#include "scan.cuh"

namespace vh {
namespace {

// `back` is the distance to the voxel before, and `period` the distance between first voxels.
template <typename T>
__global__ void changes_kernel(const Groups<T> groups, const int64_t back, const int64_t period,
                               uint16_t *__restrict__ out) {
    const int64_t index = thread_index();
    if (index >= groups.count)
        return;
    const Group<T> group = groups.load(index);
    alignas(16) T earlier[GROUP];
    groups.load_voxels(group.first - back, group.count, earlier);
    unsigned changed = 0;
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++)
        changed |= unsigned{group.voxels[voxel] != earlier[voxel]} << voxel;
    if (group.first - vh_quotient(group.first, period) * period < back)
        changed |= back == 1 ? 1 : UINT16_MAX;
    out[index] = changed & group.active;
}

// Counts are stored one index later, so that an inclusive scan gives the bits before each word.
__global__ void count_bits_kernel(const uint64_t *words, const int64_t count, uint32_t *counts) {
    const int64_t index = thread_index();
    if (index <= count)
        counts[index] = index > 0 ? __popcll(words[index - 1]) : 0;
}

} // namespace

vh_status select_changes(vh_context *context, const vh_volume *in, int axis, const vh_bits *out) {
    const int64_t strides[] = {1, in->nx, in->nx * in->ny, vh_voxel_count(in)};
    VH_FOR_LABEL_TYPE(in->type, T, {
        const Groups<T> groups(*in, nullptr);
        return launch(context, changes_kernel<T>, covering(groups.count), groups, strides[axis],
                      strides[axis + 1], reinterpret_cast<uint16_t *>(out->words));
    });
}

vh_status rank_bits(vh_context *context, const vh_bits *bits, vh_ranked_bits *ranked) {
    const int64_t words = vh_bits_word_count(bits);
    ranked->bits = *bits;
    VH_TRY(scratch(context, words + 1, &ranked->before));
    VH_TRY(launch(context, count_bits_kernel, covering(words + 1), bits->words, words,
                  ranked->before));
    return accumulate(context, ranked->before, words + 1, &ranked->count);
}

} // namespace vh
