/* Keeps some of a mask's components: those with a seed, or those of a certain size. */
#include "kernels/runs.h"
#include "words.cuh"

#include <cub/device/device_radix_sort.cuh>

namespace vh {
namespace {

__global__ void count_up_kernel(uint32_t *numbers, int64_t count) {
    if (thread_index() < count)
        numbers[thread_index()] = thread_index();
}

/* A piece is the part of a run in one word. */
struct Pieces {
    uint64_t set;
    uint32_t end_run; // the run after the last piece's

    Pieces() = default;
    __device__ Pieces(const vh_components &components, int64_t index)
        : set(components.bits.words[index]), end_run(components.first_run[index + 1]) {}

    /* Calls `visit` with the bits and the root of each. */
    template <typename Visit> __device__ void for_each(const uint32_t *roots, Visit visit) const {
        const int count = __popcll(set & ~(set << 1));
        roots += end_run - count;
        uint64_t left = set;
        /* In noise, roots that are loaded one by one would leave the cache in between. */
#pragma unroll 4
        for (int index = 0; index < count; index++) {
            const uint64_t piece = vh_lowest_run(left);
            visit(piece, __ldg(roots + index));
            left ^= piece;
        }
    }
};

__device__ void choose_in_word(const vh_components &components, int64_t index, uint64_t seeds,
                               uint8_t *chosen) {
    if (seeds)
        Pieces(components, index).for_each(components.root, [&](uint64_t piece, uint32_t root) {
            if (piece & seeds && !chosen[root])
                chosen[root] = 1;
        });
}

__global__ void choose_by_mask_kernel(const vh_components components, const uint64_t *mask,
                                      uint8_t *chosen) {
    for_words(
        components.bits, [&](int64_t index) { return mask[index]; },
        [&](int64_t index, uint64_t seeds) { choose_in_word(components, index, seeds, chosen); });
}

__global__ void choose_by_places_kernel(const vh_components components, const int64_t *places,
                                        int64_t count, uint8_t *chosen) {
    if (thread_index() < count)
        choose_in_word(components, places[thread_index()] / 64, 1ULL << places[thread_index()] % 64,
                       chosen);
}

/* Each thread takes a word from each end of x, of y and of z, as far as there are that many. */
__global__ void choose_on_faces_kernel(const vh_components components, const WordPlaces places,
                                       const unsigned faces, uint8_t *chosen) {
    const vh_bits &bits = components.bits;
    const int64_t item = thread_index() / 2, plane = bits.ny * bits.row_words;
    const bool at_end = thread_index() % 2;
    const int64_t z = places.by_row.quotient(item), word = item - z * bits.row_words;
    const auto choose = [&](int axis, int64_t index) {
        if (!(faces & VH_FACE(axis, at_end)))
            return;
        const WordPlace at = places(index);
        choose_in_word(components, index,
                       vh_faces_word(&bits, VH_FACE(axis, at_end), at.word, at.y, at.z), chosen);
    };
    if (item < bits.ny * bits.nz)
        choose(0, item * bits.row_words + (at_end ? bits.row_words - 1 : 0));
    if (z < bits.nz)
        choose(1, z * plane + word + (at_end ? plane - bits.row_words : 0));
    if (item < plane)
        choose(2, item + (at_end ? (bits.nz - 1) * plane : 0));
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
        Pieces(components, index).for_each(components.root, [&](uint64_t piece, uint32_t root) {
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

__global__ void keep_kernel(const vh_components components, const Divisor by_row,
                            const uint8_t *chosen, const bool invert, uint64_t *out) {
    for_words(
        components.bits, [&](int64_t index) { return Pieces(components, index); },
        [&](int64_t index, Pieces pieces) {
            uint64_t kept = 0;
            pieces.for_each(components.root, [&](uint64_t piece, uint32_t root) {
                kept |= chosen[root] ? piece : 0;
            });
            if (invert)
                kept ^=
                    vh_real_bits(&components.bits, index - by_row.quotient(index) * by_row.divisor);
            out[index] = kept;
        });
}

vh_status keep_chosen(vh_context *context, const vh_components &components, const uint8_t *chosen,
                      bool invert, const vh_bits &out) {
    return launch(context, keep_kernel, word_grid(out), components, Divisor(out.row_words), chosen,
                  invert, out.words);
}

} // namespace

vh_status keep_seeded(vh_context *context, const vh_components *components, const vh_seeds *seeds,
                      bool invert, const vh_bits *out) {
    uint8_t *chosen;
    VH_TRY(zeroed_scratch(context, components->run_count, &chosen));
    if (seeds->mask)
        VH_TRY(launch(context, choose_by_mask_kernel, word_grid(*out), *components,
                      seeds->mask->words, chosen));
    if (seeds->faces) {
        const int64_t most = vh_max(out->ny * out->nz, out->row_words * vh_max(out->ny, out->nz));
        VH_TRY(launch(context, choose_on_faces_kernel, covering(2 * most), *components,
                      WordPlaces(*out), seeds->faces, chosen));
    }
    if (seeds->place_count) {
        int64_t *places;
        VH_TRY(upload(context, seeds->places, seeds->place_count, &places));
        VH_TRY(launch(context, choose_by_places_kernel, covering(seeds->place_count), *components,
                      places, seeds->place_count, chosen));
    }
    return keep_chosen(context, *components, chosen, invert, *out);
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
    VH_TRY(keep_chosen(context, *components, chosen, false, *out));
    return download(context, passed, 1, reinterpret_cast<uint64_t *>(count));
}

} // namespace vh
