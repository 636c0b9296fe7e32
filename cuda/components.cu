/* Connected components by union-find over runs. The number of launches does not depend on the
 * mask's shape. */
#include "kernels/runs.h"
#include "kernels/union_find.h"
#include "scan.cuh"
#include "words.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256;

/* Counts are stored one index later, so that an inclusive scan gives the runs before each word. */
__global__ void count_runs_kernel(const vh_bits bits, const Divisor by_row, uint32_t *counts) {
    if (thread_index() == 0)
        counts[0] = 0;
    for_words(
        bits, [&](int64_t index) { return vh_word_at(bits.words, index, index == 0); },
        [&](int64_t index, vh_word word) {
            if (word.set & word.after_set & 1 && index == by_row.quotient(index) * by_row.divisor)
                word.after_set ^= 1;
            counts[index + 1] = __popcll(vh_run_starts(word));
        });
}

struct Search {
    vh_components components;
    WordPlaces places;
    vh_connectivity connectivity;
};

/* The words of one warp, which are ROUNDS for each lane. */
template <int ROUNDS> struct WarpWords {
    int64_t first;
    int count;

    __device__ explicit WarpWords(const vh_bits &bits)
        : first(min(thread_index() / WARP * (WARP * ROUNDS), vh_bits_word_count(&bits))),
          count(min(vh_bits_word_count(&bits) - first, int64_t{WARP * ROUNDS})) {}

    /* Runs meet where one of them starts, and in anatomy most words have no start. So the warp
     * lists the words that have one, in their row or in the first EARLIER_ROWS before it, and
     * shares those out. */
    template <int EARLIER_ROWS, typename Visit>
    __device__ void for_starting(const Search &search, Visit visit) const {
        const int lane = threadIdx.x % WARP;
        if constexpr (ROUNDS == 1) {
            if (lane < count)
                visit(first + lane, search.places(first + lane));
            return;
        }
        const vh_bits &bits = search.components.bits;
        const int64_t row = bits.row_words, plane = bits.ny * row;
        const int64_t backs[] = {0, row, plane, plane + row, plane - row};
        uint32_t starts[ROUNDS] = {};
#pragma unroll
        for (int n = 0; n <= EARLIER_ROWS; n++) {
            const uint32_t *first_run = search.components.first_run + first - backs[n] + lane;
            const int least = min(max(backs[n] - first, int64_t{0}), int64_t{count});
#pragma unroll
            for (int round = 0; round < ROUNDS; round++)
                if (round * WARP + lane >= least && round * WARP + lane < count)
                    starts[round] |=
                        __ldg(first_run + round * WARP) ^ __ldg(first_run + round * WARP + 1);
        }
        __shared__ uint8_t lists[THREADS / WARP][WARP * ROUNDS];
        uint8_t *list = lists[threadIdx.x / WARP];
        int listed = 0;
#pragma unroll
        for (int round = 0; round < ROUNDS; round++) {
            const unsigned lanes = __ballot_sync(ALL_LANES, starts[round]);
            if (starts[round])
                list[listed + __popc(lanes & ((1U << lane) - 1))] = round * WARP + lane;
            listed += __popc(lanes);
        }
        __syncwarp();
        for (int entry = lane; entry < listed; entry += WARP)
            visit(first + list[entry], search.places(first + list[entry]));
    }
};

/* Unlike vh_word_at this has no branch, so that the loads of several words overlap. */
__device__ vh_word word_at(const vh_bits &bits, int64_t index, WordPlace at) {
    const uint64_t set = __ldg(bits.words + index),
                   before = __ldg(bits.words + index - (at.word > 0));
    return {set, set << 1 | (at.word > 0 ? before >> 63 : 0)};
}

/* The same word of a word's nth earlier row. It is empty if there is no such row. */
struct Neighbour {
    vh_word word;
    int64_t index;
    bool diagonal;

    Neighbour() = default;
    __device__ Neighbour(const Search &search, int64_t own, WordPlace at, int n) {
        const vh_bits &bits = search.components.bits;
        const int64_t rows = vh_earlier_row(n, at.y, at.z, bits.ny, search.connectivity, &diagonal);
        index = own - rows * bits.row_words;
        word = word_at(bits, index, at);
        word = {rows ? word.set : 0, rows ? word.after_set : 0};
    }
};

/* Of each run that starts in a word, this gives the first voxel that is set in `other` too. */
__device__ uint64_t first_overlaps(vh_word own, vh_word other) {
    return ((own.set & ~other.set) + vh_run_starts(own)) & own.set & other.set;
}

/* Gives each run a first parent without any atomic: a run that it touches in the word where it
 * starts. That makes most of the unions, and pointer jumping then shortens all paths at once. */
template <int ROUNDS> __global__ void __launch_bounds__(THREADS) link_kernel(const Search search) {
    const uint32_t *first_run = search.components.first_run;
    uint32_t *parents = search.components.root;
    const WarpWords<ROUNDS> words(search.components.bits);
    const int64_t end_run = first_run[words.first + words.count];
    for (int64_t run = int64_t{first_run[words.first]} + threadIdx.x % WARP; run < end_run;
         run += WARP)
        parents[run] = run;
    __syncwarp();
    words.template for_starting<0>(search, [&](int64_t index, WordPlace at) {
        const vh_word own = word_at(search.components.bits, index, at);
        const Neighbour in_y(search, index, at, 0), in_z(search, index, at, 1);
        const uint32_t first_in_y = first_run[in_y.index], first_in_z = first_run[in_z.index];
        uint32_t run = first_run[index];
        for (uint64_t left = own.set & own.after_set & 1 ? own.set ^ vh_lowest_run(own.set)
                                                         : own.set;
             left; run++) {
            const uint64_t piece = vh_lowest_run(left);
            const uint64_t along_y = piece & in_y.word.set, along_z = piece & in_z.word.set;
            if (along_y | along_z)
                parents[run] = along_y ? vh_run_at(in_y.word, first_in_y, VH_LOWEST_BIT(along_y))
                                       : vh_run_at(in_z.word, first_in_z, VH_LOWEST_BIT(along_z));
            left ^= piece;
        }
    });
}

/* If the later of the two is still a root, it is linked without a search, which could take a thread
 * along a path through the whole image. Where unions are as dense as the diagonal ones in noise,
 * this would make more long paths than it avoids. */
__device__ bool try_link(uint32_t *parents, uint32_t a, uint32_t b) {
    const uint32_t later = max(a, b);
    return parents[later] == later && atomicCAS(&parents[later], later, min(a, b)) == later;
}

template <int ROUNDS, int EARLIER_ROWS>
__global__ void __launch_bounds__(THREADS, 4) unite_kernel(const Search search) {
    const vh_components &components = search.components;
    const vh_bits &bits = components.bits;
    WarpWords<ROUNDS>(bits).template for_starting<EARLIER_ROWS>(
        search, [&](int64_t index, WordPlace at) {
            const vh_word own = word_at(bits, index, at);
            const uint32_t first_run = components.first_run[index];
            Neighbour others[EARLIER_ROWS];
            uint64_t contacts[EARLIER_ROWS];
#pragma unroll
            for (int n = 0; n < EARLIER_ROWS; n++)
                others[n] = Neighbour(search, index, at, n);
#pragma unroll
            for (int n = 0; n < EARLIER_ROWS; n++) {
                contacts[n] = vh_run_contacts(own, others[n].word, others[n].diagonal);
                if (n == 0) // link_kernel has made these unions.
                    contacts[n] &= ~first_overlaps(own, others[n].word);
                else if (n == 1 || contacts[n])
                    contacts[n] &= ~vh_joined_indirectly(
                        &bits, search.connectivity, n, bits.words + index,
                        bits.words + others[n].index, at.word == 0, at.y, others[n].diagonal);
            }
#pragma unroll
            for (int n = 0; n < EARLIER_ROWS; n++)
                for (uint64_t left = contacts[n]; left; left &= left - 1) {
                    const int bit = VH_LOWEST_BIT(left);
                    const uint32_t a = components.root[vh_run_at(own, first_run, bit)];
                    const uint32_t b = components.root[vh_run_at(
                        others[n].word, components.first_run[others[n].index], bit)];
                    if (a != b && !(n < 2 && try_link(components.root, a, b)))
                        vh_unite(components.root, a, b);
                }
        });
}

__global__ void flatten_kernel(uint32_t *parents, int64_t count) {
    if (thread_index() < count)
        vh_flatten(parents, thread_index());
}

constexpr int JUMP_RUNS = 4; // for each thread

/* Flattens deep trees by pointer jumping, first among a block's runs in shared memory. Only runs
 * whose parents lie before the block then go on in global memory. Each thread stores only its own
 * runs' parents, past the L1 cache, so that other blocks see its jumps. */
__global__ void __launch_bounds__(THREADS) jump_kernel(uint32_t *parents, const int64_t count) {
    __shared__ uint32_t shared[JUMP_RUNS * THREADS];
    const int64_t first = int64_t{blockIdx.x} * JUMP_RUNS * THREADS;
    uint32_t *own = parents + first + threadIdx.x;
    uint32_t near[JUMP_RUNS], far[JUMP_RUNS]; // ancestors, as a place in the block and as a run
    bool exists[JUMP_RUNS], leaves[JUMP_RUNS];
#pragma unroll
    for (int turn = 0; turn < JUMP_RUNS; turn++) {
        const int place = turn * THREADS + threadIdx.x;
        exists[turn] = first + place < count;
        far[turn] = exists[turn] ? __ldcg(own + turn * THREADS) : 0;
        leaves[turn] = exists[turn] && far[turn] < first;
        near[turn] = exists[turn] && !leaves[turn] ? far[turn] - first : place;
    }
    const auto share = [&](const uint32_t *values) {
#pragma unroll
        for (int turn = 0; turn < JUMP_RUNS; turn++)
            shared[turn * THREADS + threadIdx.x] = values[turn];
        __syncthreads();
    };
    for (bool moved = true; moved; moved = __syncthreads_or(moved)) {
        share(near);
        moved = false;
#pragma unroll
        for (int turn = 0; turn < JUMP_RUNS; turn++) {
            const uint32_t next = shared[shared[near[turn]]];
            moved |= next != near[turn];
            near[turn] = next;
        }
    }
#pragma unroll
    for (int turn = 0; turn < JUMP_RUNS; turn++)
        if (exists[turn] && !leaves[turn])
            __stcg(own + turn * THREADS, static_cast<uint32_t>(first + near[turn]));

    for (bool moved = true; moved;) {
        uint32_t next[JUMP_RUNS];
#pragma unroll
        for (int turn = 0; turn < JUMP_RUNS; turn++)
            next[turn] = leaves[turn] ? __ldcg(parents + far[turn]) : far[turn];
        moved = false;
#pragma unroll
        for (int turn = 0; turn < JUMP_RUNS; turn++) {
            leaves[turn] = next[turn] != far[turn];
            moved |= leaves[turn];
            far[turn] = next[turn];
            if (leaves[turn])
                __stcg(own + turn * THREADS, far[turn]);
        }
    }
    share(far);
#pragma unroll
    for (int turn = 0; turn < JUMP_RUNS; turn++)
        if (exists[turn])
            __stcg(own + turn * THREADS, shared[near[turn]]);
}

/* A thread's unions follow one another, so `unite_kernel` gets fewer words than `link_kernel`. */
template <int LINK_ROUNDS, int UNITE_ROUNDS>
vh_status join_runs(vh_context *context, const Search &search) {
    const int64_t words = vh_bits_word_count(&search.components.bits),
                  runs = search.components.run_count;
    uint32_t *parents = search.components.root;
    VH_TRY(launch(context, link_kernel<LINK_ROUNDS>,
                  covering(vh_divide_up(words, LINK_ROUNDS), THREADS), search));
    VH_TRY(launch(context, jump_kernel, covering(vh_divide_up(runs, JUMP_RUNS), THREADS), parents,
                  runs));
    VH_TRY(launch(context,
                  search.connectivity.max_axes > 1 ? unite_kernel<UNITE_ROUNDS, VH_EARLIER_ROWS>
                                                   : unite_kernel<UNITE_ROUNDS, 2>,
                  covering(vh_divide_up(words, UNITE_ROUNDS), THREADS), search));
    return launch(context, flatten_kernel, covering(runs), parents, runs);
}

} // namespace

vh_status find_components(vh_context *context, const vh_bits *bits, vh_connectivity connectivity,
                          vh_components *components) {
    const int64_t words = vh_bits_word_count(bits);
    components->bits = *bits;
    VH_TRY(scratch(context, words + 1, &components->first_run));
    VH_TRY(launch(context, count_runs_kernel, word_grid(*bits), *bits, Divisor(bits->row_words),
                  components->first_run));
    VH_TRY(accumulate(context, components->first_run, words + 1, &components->run_count));
    VH_TRY(vh_check_run_count(context, components->run_count));
    VH_TRY(scratch(context, components->run_count, &components->root));
    if (components->run_count == 0)
        return VH_OK;
    const Search search = {*components, WordPlaces(*bits), connectivity};
    /* Listing words pays only if few have starts, and if the GPU cannot take all at once. */
    const bool lists = components->run_count < 2 * words &&
                       filling(context, words).blocks < covering(words).blocks;
    return lists ? join_runs<8, 2>(context, search) : join_runs<1, 1>(context, search);
}

} // namespace vh
