/* Medians of values wider than a byte. Sorting the brick gives each voxel a unique rank, and the
 * ranks are divided into at most 256 buckets. The byte median of the bucket numbers gives the
 * median's bucket and its rank among the window's voxels in that bucket. Bit sets of ranks then
 * identify the voxel. */
#include "cpu/median_histograms.h"
#include "cpu/simd.h"
#include "cpu/tiles.h"

enum { BUCKETS = 256, MAX_DIGIT_BITS = 12 };

typedef struct ranking {
    int64_t voxels;
    int64_t bucket_words, set_words; /* A set has a bit for each rank. */
    uint32_t *order;                 /* for each rank: its voxel */
    uint32_t *ranks;                 /* for each voxel */
    uint32_t *starts;                /* for each digit of the sort */
    uint8_t *buckets;                /* for each voxel */
    uint64_t *passed;                /* the set of ranks passed so far along an axis */
    uint64_t *within[3];             /* for each output along the axis: the set in its window */
    uint8_t *median_buckets;
    uint16_t *places;
    void *count_scratch;
    size_t bytes;
} ranking;

static ranking lay_out(const vh_brick *brick, void *scratch) {
    const int64_t voxels = vh_brick_voxels(brick), outputs = vh_brick_outputs(brick);
    ranking work = {.voxels = voxels, .bucket_words = vh_divide_up(voxels, 64 * BUCKETS)};
    /* The last bucket may be short. A cache line more spreads the sets over the cache. */
    work.set_words = vh_round_up(vh_divide_up(voxels, 64) + work.bucket_words, 16) + 8;
    work.order = vh_layout_pointer(scratch, &work.bytes, voxels * sizeof(uint32_t));
    work.ranks = vh_layout_pointer(scratch, &work.bytes, voxels * sizeof(uint32_t));
    work.starts = vh_layout_pointer(scratch, &work.bytes, sizeof(uint32_t) << MAX_DIGIT_BITS);
    work.buckets = vh_layout_pointer(scratch, &work.bytes, voxels);
    work.passed = vh_layout_pointer(scratch, &work.bytes, work.set_words * sizeof(uint64_t));
    for (int axis = 0; axis < 3; axis++)
        work.within[axis] = vh_layout_pointer(
            scratch, &work.bytes, brick->outputs[axis] * work.set_words * sizeof(uint64_t));
    work.median_buckets = vh_layout_pointer(scratch, &work.bytes, outputs);
    work.places = vh_layout_pointer(scratch, &work.bytes, outputs * sizeof(uint16_t));
    work.count_scratch = vh_layout_pointer(scratch, &work.bytes, VH_CPU(count_scratch)(brick));
    return work;
}

size_t VH_CPU(rank_scratch)(const vh_brick *brick) {
    return lay_out(brick, NULL).bytes;
}

/* One pass of a radix sort, of the voxels listed in `from`, or of all in turn if that is NULL. */
VH_INLINE void sort_by_digit(const ranking *work, const uint32_t *values, int shift, int bits,
                             const uint32_t *restrict from, uint32_t *restrict to) {
    uint32_t *restrict starts = work->starts;
    const uint32_t mask = (1U << bits) - 1, voxels = (uint32_t)work->voxels;
    memset(starts, 0, sizeof *starts << bits);
    for (uint32_t voxel = 0; voxel < voxels; voxel++)
        starts[values[voxel] >> shift & mask]++;
    for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
        const uint32_t count = starts[digit];
        starts[digit] = total;
        total += count;
    }
    for (uint32_t at = 0; at < voxels; at++) {
        const uint32_t voxel = from ? from[at] : at;
        to[starts[values[voxel] >> shift & mask]++] = voxel;
    }
}

static void rank_voxels(const ranking *work, const uint32_t *values, uint32_t greatest) {
    const int value_bits = VH_HIGHEST_BIT(greatest | 1) + 1;
    const int passes = (int)vh_divide_up(value_bits, MAX_DIGIT_BITS);
    const int bits = (int)vh_divide_up(value_bits, passes);
    uint32_t *lists[2] = {work->order, work->ranks};
    sort_by_digit(work, values, 0, bits, NULL, lists[(passes - 1) % 2]);
    for (int pass = 1; pass < passes; pass++)
        sort_by_digit(work, values, pass * bits, bits, lists[(passes - pass) % 2],
                      lists[(passes - pass - 1) % 2]);

    const int64_t voxels = work->voxels, bucket_ranks = 64 * work->bucket_words;
    uint32_t *restrict ranks = work->ranks;
    uint8_t *restrict buckets = work->buckets;
    for (int64_t rank = 0, bucket = 0; rank < voxels; bucket++)
        for (const int64_t end = vh_min(rank + bucket_ranks, voxels); rank < end; rank++) {
            ranks[work->order[rank]] = (uint32_t)rank;
            buckets[work->order[rank]] = (uint8_t)bucket;
        }
}

/* The ranks in a window are those passed at its far end but not at its near end. */
static void list_ranks_within(const ranking *work, const vh_brick *brick, int axis) {
    const int64_t words = work->set_words, length = vh_brick_length(brick, axis);
    uint64_t *restrict passed = work->passed, *restrict within = work->within[axis];
    if (brick->outputs[axis] == 1) {
        memset(within, 0xff, words * sizeof *within);
        return;
    }
    int64_t pitch = 1;
    for (int faster = 0; faster < axis; faster++)
        pitch *= vh_brick_length(brick, faster);
    const uint32_t *ranks = work->ranks;
    const int64_t voxels = work->voxels;
    memset(passed, 0, words * sizeof *passed);
    for (int64_t at = 0; at < length; at++) {
        if (at < brick->outputs[axis])
            memcpy(within + at * words, passed, words * sizeof *passed);
        if (axis == 0)
            for (int64_t voxel = at; voxel < voxels; voxel += length)
                passed[ranks[voxel] / 64] |= (uint64_t)1 << ranks[voxel] % 64;
        else
            for (int64_t first = at * pitch; first < voxels; first += length * pitch)
                for (int64_t voxel = first; voxel < first + pitch; voxel++)
                    passed[ranks[voxel] / 64] |= (uint64_t)1 << ranks[voxel] % 64;
        const int64_t output = at - (brick->window[axis] - 1);
        for (int64_t word = 0; output >= 0 && word < words; word++)
            within[output * words + word] ^= passed[word];
    }
}

VH_INLINE int nth_bit(uint64_t word, int n) {
#if defined(VH_ISA_AVX2) || defined(VH_ISA_AVX512)
    return VH_LOWEST_BIT(_pdep_u64((uint64_t)1 << n, word));
#else
    for (; n > 0; n--)
        word &= word - 1;
    return VH_LOWEST_BIT(word);
#endif
}

/* Which word holds the median is unpredictable, so it is found without a branch. */
VH_INLINE int64_t nth_rank(const uint64_t *const sets[3], int64_t first_word, int64_t words,
                           int place) {
    int64_t word = first_word;
    int left = place;
    for (int64_t at = first_word; at < first_word + words - 1; at++) {
        left -= VH_POPCOUNT(sets[0][at] & sets[1][at] & sets[2][at]);
        const int beyond = ~(left >> 31);
        word -= beyond;
        place ^= (place ^ left) & beyond;
    }
    return 64 * word + nth_bit(sets[0][word] & sets[1][word] & sets[2][word], place);
}

VH_INLINE void pick_medians(const ranking work, int64_t bucket_words, const vh_brick brick,
                            uint32_t *indices) {
    int64_t output = 0;
    for (int64_t z = 0; z < brick.outputs[2]; z++)
        for (int64_t y = 0; y < brick.outputs[1]; y++)
            for (int64_t x = 0; x < brick.outputs[0]; x++, output++) {
                const uint64_t *const sets[3] = {work.within[0] + x * work.set_words,
                                                 work.within[1] + y * work.set_words,
                                                 work.within[2] + z * work.set_words};
                indices[output] =
                    work.order[nth_rank(sets, work.median_buckets[output] * bucket_words,
                                        bucket_words, work.places[output])];
            }
}

void VH_CPU(rank_medians)(const vh_brick *brick, const uint32_t *values, uint32_t greatest,
                          void *scratch, uint32_t *indices) {
    const ranking work = lay_out(brick, scratch);
    rank_voxels(&work, values, greatest);
    VH_CPU(count_medians)
    (brick, work.buckets, work.count_scratch, work.median_buckets, work.places);
    for (int axis = 0; axis < 3; axis++)
        list_ranks_within(&work, brick, axis);
    if (work.bucket_words == 1)
        pick_medians(work, 1, *brick, indices);
    else
        pick_medians(work, work.bucket_words, *brick, indices);
}
