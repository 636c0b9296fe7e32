/* Connected components by union-find over runs, with a thread for each word of the mask. The number
 * of launches does not depend on the mask's shape. */
#include "kernels/runs.h"
#include "kernels/union_find.h"
#include "scan.cuh"
#include "words.cuh"

#include <cub/device/device_radix_sort.cuh>

#include <initializer_list>

namespace vh {
namespace {

__device__ vh_word word_at(const vh_bits &bits, int64_t index) {
    return vh_word_at(bits.words, index,
                      index == vh_quotient(index, bits.row_words) * bits.row_words);
}

/* Counts are stored one index later, so that an inclusive scan gives the runs before each word. */
__global__ void count_runs_kernel(const vh_bits bits, uint32_t *counts) {
    const int64_t index = thread_index(), words = vh_bits_word_count(&bits);
    if (index <= words)
        counts[index] = index > 0 ? __popcll(vh_run_starts(word_at(bits, index - 1))) : 0;
}

__global__ void count_up_kernel(uint32_t *numbers, int64_t count) {
    if (thread_index() < count)
        numbers[thread_index()] = thread_index();
}

/* A word, and the same word of its nth earlier row. */
struct Neighbours {
    vh_word own, other = {};
    int64_t back; // in words; 0 if there is no such row
    bool diagonal;

    __device__ Neighbours(const vh_bits &bits, vh_connectivity connectivity, int n, int64_t index,
                          WordPlace at, vh_word word)
        : own(word) {
        back = vh_earlier_row(n, at.y, at.z, bits.ny, connectivity, &diagonal) * bits.row_words;
        if (back)
            other = vh_word_at(bits.words, index - back, at.word == 0);
    }

    __device__ uint64_t contacts() const {
        return vh_run_contacts(own, other, diagonal);
    }
};

/* Gives each run a first parent without any atomic: a run that it touches in the word where it
 * starts. That makes most of the unions, and pointer jumping then shortens all paths at once. */
__global__ void link_kernel(const vh_components components, const WordPlaces places,
                            const vh_connectivity connectivity) {
    const vh_bits &bits = components.bits;
    const int64_t index = thread_index();
    if (index >= vh_bits_word_count(&bits))
        return;
    const WordPlace at = places(index);
    const vh_word own = vh_word_at(bits.words, index, at.word == 0);
    if (!vh_run_starts(own))
        return;
    const Neighbours in_y(bits, connectivity, 0, index, at, own),
        in_z(bits, connectivity, 1, index, at, own);
    const uint32_t first_in_y = components.first_run[index - in_y.back],
                   first_in_z = components.first_run[index - in_z.back];
    uint32_t run = components.first_run[index];
    for (uint64_t left = own.set & own.after_set & 1 ? own.set ^ vh_lowest_run(own.set) : own.set;
         left; run++) {
        const uint64_t piece = vh_lowest_run(left);
        const uint64_t along_y = piece & in_y.other.set, along_z = piece & in_z.other.set;
        if (along_y | along_z)
            components.root[run] = along_y
                                       ? vh_run_at(in_y.other, first_in_y, VH_LOWEST_BIT(along_y))
                                       : vh_run_at(in_z.other, first_in_z, VH_LOWEST_BIT(along_z));
        left ^= piece;
    }
}

/* If the later of the two is still a root, it is linked without a search, which could take a thread
 * along a path through the whole image. Where unions are as dense as the diagonal ones in noise,
 * this would make more long paths than it avoids. */
__device__ bool try_link(uint32_t *parents, uint32_t a, uint32_t b) {
    const uint32_t later = max(a, b);
    return parents[later] == later && atomicCAS(&parents[later], later, min(a, b)) == later;
}

__global__ void unite_kernel(const vh_components components, const WordPlaces places,
                             const vh_connectivity connectivity) {
    const vh_bits &bits = components.bits;
    const int64_t index = thread_index();
    if (index >= vh_bits_word_count(&bits))
        return;
    const WordPlace at = places(index);
    const vh_word own = vh_word_at(bits.words, index, at.word == 0);
    if (!(own.set | own.after_set))
        return;
#pragma unroll
    for (int n = 0; n < VH_EARLIER_ROWS; n++) {
        const Neighbours rows(bits, connectivity, n, index, at, own);
        uint64_t left = rows.contacts();
        if (left)
            left &= ~vh_joined_indirectly(&bits, connectivity, n, bits.words + index,
                                          bits.words + index - rows.back, at.word == 0, at.y,
                                          rows.diagonal);
        for (; left; left &= left - 1) {
            const uint32_t a = vh_run_at(own, components.first_run[index], VH_LOWEST_BIT(left));
            const uint32_t b =
                vh_run_at(rows.other, components.first_run[index - rows.back], VH_LOWEST_BIT(left));
            const uint32_t above_a = components.root[a], above_b = components.root[b];
            if (above_a != above_b && !(n < 2 && try_link(components.root, above_a, above_b)))
                vh_unite(components.root, above_a, above_b);
        }
    }
}

__global__ void flatten_kernel(uint32_t *parents, int64_t count) {
    if (thread_index() < count)
        vh_flatten(parents, thread_index());
}

/* Calls `visit` with the bits and root of each piece, which is the part of a run in this word. */
template <typename Visit>
__device__ void for_pieces(const vh_components &components, int64_t index, Visit visit) {
    const vh_word word = word_at(components.bits, index);
    uint32_t run = vh_first_piece_run(word, components.first_run[index]);
    for (uint64_t left = word.set; left; run++) {
        const uint64_t piece = vh_lowest_run(left);
        visit(piece, components.root[run]);
        left ^= piece;
    }
}

__global__ void choose_kernel(const vh_components components, const uint64_t *seeds,
                              uint8_t *chosen) {
    for (int64_t index = thread_index(); index < vh_bits_word_count(&components.bits);
         index += thread_count())
        if (seeds[index])
            for_pieces(components, index, [&](uint64_t piece, uint32_t root) {
                if (piece & seeds[index] && !chosen[root])
                    chosen[root] = 1;
            });
}

// Voxels that a thread has yet to add to a component's counter.
struct Batch {
    uint32_t root = UINT32_MAX;
    uint64_t voxels = 0;

    __device__ void add(uint32_t to, uint64_t more, uint64_t *sizes) {
        if (to != root && voxels)
            add_count(&sizes[root], voxels);
        voxels = (to == root ? voxels : 0) + more;
        root = to;
    }

    /* The whole warp calls this. The lanes with its least root share one atomic. */
    __device__ void finish(uint64_t *sizes) {
        uint32_t least = root;
        for (int apart = WARP / 2; apart > 0; apart /= 2)
            least = min(least, __shfl_xor_sync(ALL_LANES, least, apart));
        uint64_t shared = root == least ? voxels : 0;
        for (int apart = WARP / 2; apart > 0; apart /= 2)
            shared += __shfl_xor_sync(ALL_LANES, shared, apart);
        if (threadIdx.x % WARP == 0 && shared)
            add_count(&sizes[least], shared);
        if (root != least && voxels)
            add_count(&sizes[root], voxels);
    }
};

/* Batching reduces atomic contention on a large component's counter. A component that spans the
 * image has an early root, which gets its own batch so that small ones do not flush it. */
__global__ void size_kernel(const vh_components components, const uint64_t *excluded,
                            uint64_t *sizes) {
    Batch earliest, latest;
    for (int64_t index = thread_index(); index < vh_bits_word_count(&components.bits);
         index += thread_count()) {
        for_pieces(components, index, [&](uint64_t piece, uint32_t root) {
            if (excluded && piece & excluded[index])
                return;
            if (root <= earliest.root)
                earliest.add(root, __popcll(piece), sizes);
            else
                latest.add(root, __popcll(piece), sizes);
        });
    }
    earliest.finish(sizes);
    latest.finish(sizes);
}

/* `order` gives the root of each size, or is null if the sizes are indexed by root. */
__global__ void pass_kernel(const uint64_t *sizes, const uint32_t *order, int64_t count,
                            uint64_t least, uint8_t *chosen, uint64_t *passed) {
    const int64_t index = thread_index();
    const bool passes = index < count && sizes[index] >= least;
    if (passes)
        chosen[order ? order[index] : index] = 1;
    const int in_block = __syncthreads_count(passes);
    if (threadIdx.x == 0 && in_block)
        add_count(passed, in_block);
}

__global__ void keep_kernel(const vh_components components, const uint8_t *chosen, uint64_t *out) {
    const int64_t index = thread_index();
    if (index >= vh_bits_word_count(&components.bits))
        return;
    uint64_t kept = 0;
    for_pieces(components, index,
               [&](uint64_t piece, uint32_t root) { kept |= chosen[root] ? piece : 0; });
    out[index] = kept;
}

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
__global__ void write_labels_kernel(const vh_components components, int32_t *__restrict__ out) {
    const vh_bits &bits = components.bits;
    const uint32_t *__restrict__ labels = components.root;
    const int64_t index = thread_index(), row = index / bits.row_words;
    const int64_t x = (index - row * bits.row_words) * 64;
    const bool exists = index < vh_bits_word_count(&bits);
    const vh_word own = exists ? vh_word_at(bits.words, index, x == 0) : vh_word{};
    const uint32_t own_first_run = exists ? components.first_run[index] : 0;
    const int own_count = exists ? min(bits.nx - x, int64_t{64}) : 0;

    // Consecutive words cover consecutive voxels, also across the end of a row.
    out += __shfl_sync(ALL_LANES, row * bits.nx + x, 0);
#pragma unroll 8
    for (int source = 0; source < WARP; source++) {
        const vh_word word = {__shfl_sync(ALL_LANES, own.set, source),
                              __shfl_sync(ALL_LANES, own.after_set, source)};
        const uint32_t first_run = __shfl_sync(ALL_LANES, own_first_run, source);
        const int count = __shfl_sync(ALL_LANES, own_count, source);
#pragma unroll
        for (int half = 0; half < 64; half += WARP) {
            const int bit = half + threadIdx.x % WARP;
            const uint32_t label =
                word.set >> bit & 1 ? __ldg(&labels[vh_run_at(word, first_run, bit)]) : 0;
            if (bit < count)
                __stcs(out + bit, label);
        }
        out += count;
    }
}

} // namespace

vh_status find_components(vh_context *context, const vh_bits *bits, vh_connectivity connectivity,
                          vh_components *components) {
    const int64_t words = vh_bits_word_count(bits);
    components->bits = *bits;
    VH_TRY(scratch(context, words + 1, &components->first_run));
    VH_TRY(launch(context, count_runs_kernel, covering(words + 1), *bits, components->first_run));
    VH_TRY(accumulate(context, components->first_run, words + 1, &components->run_count));
    VH_TRY(vh_check_run_count(context, components->run_count));
    VH_TRY(scratch(context, components->run_count, &components->root));
    if (components->run_count == 0)
        return VH_OK;
    const WordPlaces places(*bits);
    const Grid runs = covering(components->run_count);
    VH_TRY(launch(context, count_up_kernel, runs, components->root, components->run_count));
    for (const auto join_kernel : {link_kernel, unite_kernel}) {
        VH_TRY(launch(context, join_kernel, covering(words), *components, places, connectivity));
        VH_TRY(launch(context, flatten_kernel, runs, components->root, components->run_count));
    }
    return VH_OK;
}

vh_status keep_seeded(vh_context *context, const vh_components *components, const vh_bits *seeds,
                      const vh_bits *out) {
    const Grid grid = covering(vh_bits_word_count(seeds));
    uint8_t *chosen;
    VH_TRY(zeroed_scratch(context, components->run_count, &chosen));
    VH_TRY(launch(context, choose_kernel, filling(context, vh_bits_word_count(seeds)), *components,
                  seeds->words, chosen));
    return launch(context, keep_kernel, grid, *components, chosen, out->words);
}

vh_status filter_components(vh_context *context, const vh_components *components,
                            vh_component_filter filter, const vh_bits *out, int64_t *count) {
    const int64_t runs = components->run_count, words = vh_bits_word_count(out);
    cub::DoubleBuffer<uint64_t> sizes;
    cub::DoubleBuffer<uint32_t> order;
    VH_TRY(zeroed_scratch(context, runs, &sizes.d_buffers[0]));
    VH_TRY(launch(context, size_kernel, filling(context, words), *components,
                  filter.excluded ? filter.excluded->words : nullptr, sizes.Current()));
    const bool ranks = filter.largest && filter.largest < runs;
    if (ranks) {
        VH_TRY(scratch(context, runs, &sizes.d_buffers[1]));
        for (uint32_t *&buffer : order.d_buffers)
            VH_TRY(scratch(context, runs, &buffer));
        VH_TRY(launch(context, count_up_kernel, covering(runs), order.Current(), runs));
        // The sort is stable, so the earlier of two equal sizes stays first.
        VH_TRY(run_cub(context, [&](void *storage, size_t &bytes) {
            return cub::DeviceRadixSort::SortPairsDescending(storage, bytes, sizes, order, runs, 0,
                                                             VH_HIGHEST_BIT(words * 64) + 1,
                                                             stream_of(context));
        }));
    }
    uint8_t *chosen;
    uint64_t *passed;
    VH_TRY(zeroed_scratch(context, runs, &chosen));
    VH_TRY(zeroed_scratch(context, 1, &passed));
    const int64_t candidates = ranks ? filter.largest : runs;
    VH_TRY(launch(context, pass_kernel, covering(candidates), sizes.Current(), order.Current(),
                  candidates, filter.least_voxels, chosen, passed));
    VH_TRY(launch(context, keep_kernel, covering(words), *components, chosen, out->words));
    return download(context, passed, 1, reinterpret_cast<uint64_t *>(count));
}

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
    return launch(context, write_labels_kernel, covering(vh_bits_word_count(&components->bits)),
                  *components, static_cast<int32_t *>(out->data));
}

} // namespace vh
