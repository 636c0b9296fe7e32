/* Numbers a mask's components, and writes the numbers as labels. */
#include "kernels/runs.h"
#include "scan.cuh"

namespace vh {
namespace {

/* Marks are stored one index later, so that an inclusive scan gives the roots before each run. */
__global__ void mark_roots_kernel(const vh_components components, uint32_t *follows_root) {
    const int64_t run = thread_index();
    if (run <= components.run_count)
        follows_root[run] = run > 0 && components.root[run - 1] == run - 1;
}

__global__ void label_runs_kernel(const vh_components components, const uint32_t *roots_before) {
    const int64_t run = thread_index();
    if (run < components.run_count)
        components.root[run] = roots_before[components.root[run]] + 1;
}

/* Each lane reads one word. The warp then writes the words one by one, with coalesced stores. */
__global__ void write_labels_kernel(const vh_components components, const Divisor by_row,
                                    int32_t *__restrict__ out) {
    const vh_bits &bits = components.bits;
    const int64_t index = thread_index(), row = by_row.quotient(index);
    const int64_t x = (index - row * bits.row_words) * 64;
    const bool exists = index < vh_bits_word_count(&bits);
    const uint64_t own_set = exists ? bits.words[index] : 0;
    const uint32_t own_last_run = exists ? components.first_run[index + 1] - 1 : 0;
    const int own_count = exists ? min(bits.nx - x, int64_t{64}) : 0;

    // Consecutive words cover consecutive voxels, also across the end of a row.
    out += __shfl_sync(ALL_LANES, row * bits.nx + x, 0);
#pragma unroll 8
    for (int source = 0; source < WARP; source++) {
        const uint64_t set = __shfl_sync(ALL_LANES, own_set, source);
        const uint32_t last_run = __shfl_sync(ALL_LANES, own_last_run, source);
        const int count = __shfl_sync(ALL_LANES, own_count, source);
#pragma unroll
        for (int half = 0; half < 64; half += WARP) {
            const int bit = half + threadIdx.x % WARP;
            const uint32_t run = last_run - __popcll((set & ~(set << 1)) >> bit >> 1);
            const uint32_t label = set >> bit & 1 ? __ldg(components.root + run) : 0;
            if (bit < count)
                __stcs(out + bit, label);
        }
        out += count;
    }
}

} // namespace

vh_status number_components(vh_context *context, const vh_components *components, int64_t *count) {
    const int64_t runs = components->run_count;
    uint32_t *roots_before, roots;
    VH_TRY(scratch(context, runs + 1, &roots_before));
    VH_TRY(launch(context, mark_roots_kernel, covering(runs + 1), *components, roots_before));
    VH_TRY(accumulate(context, roots_before, runs + 1, &roots));
    *count = roots;
    return launch(context, label_runs_kernel, covering(runs), *components, roots_before);
}

vh_status write_labels(vh_context *context, const vh_components *components, const vh_volume *out) {
    const vh_bits &bits = components->bits;
    return launch(context, write_labels_kernel, covering(vh_bits_word_count(&bits)), *components,
                  Divisor(bits.row_words), static_cast<int32_t *>(out->data));
}

} // namespace vh
