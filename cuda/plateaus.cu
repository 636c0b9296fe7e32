// Counts the steps across plateaus by a breadth-first search. The whole GPU takes a large level,
// and one block goes through the small ones without a launch for each.
#include "launch.cuh"

namespace vh {
namespace {

constexpr int BLOCK = 1024, SMALL_LEVEL = 2 * BLOCK, LEVELS_IN_ONE_LAUNCH = 2048;
constexpr int FIRST_BATCH = 2, LARGEST_BATCH = 64;

/* The level is from `first` to `end` in the queue, and the next one goes on to `top`. */
struct Search {
    uint32_t first, end, top;
    int steps; /* of the level */
};

__global__ void list_front(const vh_bits front, uint32_t *queue, Search *search) {
    const int64_t word = thread_index();
    uint64_t set = word < vh_bits_word_count(&front) ? front.words[word] : 0;
    if (!set)
        return;
    for (uint32_t at = atomicAdd(&search->top, VH_POPCOUNT(set)); set; set &= set - 1)
        queue[at++] = static_cast<uint32_t>(64 * word + VH_LOWEST_BIT(set));
}

/* All lanes of a warp call this, and take their places in the queue together. */
__device__ void advance(const vh_plateaus &plateaus, uint32_t *queue, uint32_t at, uint32_t end,
                        int steps, uint32_t *top) {
    const uint32_t voxel = at < end ? queue[at] : 0;
    unsigned taken = 0;
    if (at < end) {
        plateaus.steps[voxel] = static_cast<uint16_t>(steps);
        /* All six words are loaded before any atomic operation has to return. */
        uint32_t *words = reinterpret_cast<uint32_t *>(plateaus.waiting.words);
        uint32_t others[VH_NEIGHBOURS], seen[VH_NEIGHBOURS];
#pragma unroll
        for (int side = 0; side < VH_NEIGHBOURS; side++) {
            others[side] = voxel + vh_side_offset(plateaus.strides, side);
            seen[side] = words[others[side] / 32];
        }
#pragma unroll
        for (int side = 0; side < VH_NEIGHBOURS; side++)
            if (const uint32_t bit = 1U << others[side] % 32; seen[side] & bit)
                seen[side] = atomicAnd(&words[others[side] / 32], ~bit);
#pragma unroll
        for (int side = 0; side < VH_NEIGHBOURS; side++)
            taken |= (seen[side] >> others[side] % 32 & 1) << side;
    }
    const int lane = threadIdx.x % WARP;
    uint32_t before = 0, count = 0;
#pragma unroll
    for (int side = 0; side < VH_NEIGHBOURS; side++) {
        const unsigned lanes = __ballot_sync(ALL_LANES, taken >> side & 1);
        before += __popc(lanes & ((1U << lane) - 1));
        count += __popc(lanes);
    }
    if (count == 0)
        return;
    uint32_t place = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(top, count) : 0, 0) + before;
#pragma unroll
    for (int side = 0; side < VH_NEIGHBOURS; side++)
        if (taken >> side & 1)
            queue[place++] = voxel + vh_side_offset(plateaus.strides, side);
}

__host__ __device__ bool has_ended(const Search &search) {
    return search.first == search.end || search.steps > VH_MOST_STEPS;
}

/* Begins the next level, and does it and those after it while they are small. It leaves a level
 * that is still to be done. */
__global__ void __launch_bounds__(BLOCK)
    advance_small_levels(const vh_plateaus plateaus, uint32_t *queue, Search *search) {
    __shared__ uint32_t top;
    Search now = *search;
    if (threadIdx.x == 0)
        top = now.top;
    for (int levels = 0;; levels++) {
        __syncthreads();
        now = {now.end, top, top, now.steps + 1};
        __syncthreads();
        if (has_ended(now) || now.end - now.first > SMALL_LEVEL || levels == LEVELS_IN_ONE_LAUNCH)
            break;
        for (uint32_t at = now.first + threadIdx.x; at - threadIdx.x % WARP < now.end; at += BLOCK)
            advance(plateaus, queue, at, now.end, now.steps, &top);
    }
    if (threadIdx.x == 0)
        *search = now;
}

__global__ void advance_level(const vh_plateaus plateaus, uint32_t *queue, Search *search) {
    const Search now = {search->first, search->end, 0, search->steps};
    if (has_ended(now))
        return;
    const uint32_t stride = static_cast<uint32_t>(thread_count());
    for (uint32_t at = now.first + static_cast<uint32_t>(thread_index());
         at - threadIdx.x % WARP < now.end; at += stride)
        advance(plateaus, queue, at, now.end, now.steps, &search->top);
}

} // namespace

vh_status count_steps(vh_context *context, const vh_plateaus *plateaus) {
    uint32_t *queue;
    Search *search, reached;
    VH_TRY(scratch(context, plateaus->voxels, &queue));
    VH_TRY(zeroed_scratch(context, 1, &search));
    VH_TRY(launch(context, list_front, covering(vh_bits_word_count(&plateaus->front)),
                  plateaus->front, queue, search));
    for (int batch = FIRST_BATCH;; batch = static_cast<int>(vh_min(2 * batch, LARGEST_BATCH))) {
        for (int launches = 0; launches < batch; launches++) {
            VH_TRY(launch(context, advance_small_levels, {1, BLOCK}, *plateaus, queue, search));
            VH_TRY(launch(context, advance_level, filling(context, plateaus->voxels), *plateaus,
                          queue, search));
        }
        VH_TRY(download(context, search, 1, &reached));
        if (has_ended(reached))
            return VH_OK;
        VH_TRY(vh_progress(context, reached.end / static_cast<double>(plateaus->voxels)));
    }
}

} // namespace vh
