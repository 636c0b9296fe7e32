// Totals over regions, boxes and pairs of voxels (kernels/sums.h).
#include "groups.cuh"
#include "totals.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 256;

using vh::add_to_total;

/* Non-negative doubles have the same order as their bit patterns. */
__device__ void add_to_total(vh_difference_sums *total, const vh_difference_sums &part) {
    add_count(&total->differing, part.differing);
    add_count(&total->both_set, part.both_set);
    add_count(&total->both_set_equal, part.both_set_equal);
    add_count(&total->finite, part.finite);
    add_wide(&total->squares, part.squares);
    atomicMax(reinterpret_cast<long long *>(&total->largest), __double_as_longlong(part.largest));
    atomicMin(reinterpret_cast<long long *>(&total->smallest), __double_as_longlong(part.smallest));
}

struct Join {
    __device__ vh_sums operator()(vh_sums a, const vh_sums &b) const {
        vh_sums_join(&a, &b);
        return a;
    }
    __device__ vh_difference_sums operator()(vh_difference_sums a,
                                             const vh_difference_sums &b) const {
        vh_difference_sums_join(&a, &b);
        return a;
    }
};

template <typename Total> __device__ void add_block_to_total(Total *total, Total own) {
    own = cub::BlockReduce<Total, THREADS>().Reduce(own, Join());
    if (threadIdx.x == 0)
        add_to_total(total, own);
}

// Runs a kernel whose last parameter is the total, which starts as `*result`.
template <typename Total, typename Kernel, typename... Arguments>
vh_status reduce(vh_context *context, Total *result, Kernel kernel, int64_t items,
                 Arguments... arguments) {
    Total *total;
    VH_TRY(upload(context, result, 1, &total));
    VH_TRY(launch(context, kernel, filling(context, items, THREADS), arguments..., total));
    return download(context, total, 1, result);
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    sum_kernel(const Groups<T> groups, const int32_t greatest, const vh_scale scale,
               vh_sums *total) {
    vh_sums own = VH_EMPTY_SUMS;
    for (int64_t index = thread_index(); index < groups.count; index += thread_count()) {
        if (groups.within && !groups.within[index])
            continue;
        const Group<T> group = groups.load(index);
#pragma unroll
        for (int voxel = 0; voxel < GROUP; voxel++) {
            const int32_t key = VH_KEY(T, group.voxels[voxel]);
            if (group.active >> voxel & 1 && key <= greatest)
                vh_sums_add(&own, key, VH_IS_FLOAT(T), scale);
        }
    }
    add_block_to_total(total, own);
}

// A warp takes a word of centres, and its lanes share the rows of their boxes.
__global__ void __launch_bounds__(THREADS)
    sum_boxes_kernel(const vh_volume in, const vh_boxes boxes, const vh_scale scale,
                     const int first_row, const int end_row, vh_sums *total) {
    vh_sums own = VH_EMPTY_SUMS;
    for (int64_t index = thread_index() / WARP; index < vh_bits_word_count(&boxes.centres);
         index += thread_count() / WARP)
        for (int row = first_row + threadIdx.x % WARP; boxes.centres.words[index] && row < end_row;
             row += WARP)
            vh_sums_add_box_rows(&own, &in, &boxes, scale, index, row);
    add_block_to_total(total, own);
}

__global__ void __launch_bounds__(THREADS)
    sum_differences_kernel(const vh_volume a, const vh_volume b, const double factor,
                           vh_difference_sums *total) {
    vh_difference_sums own = VH_EMPTY_DIFFERENCE_SUMS;
    for (int64_t index = thread_index(); index < vh_voxel_count(&a); index += thread_count())
        vh_difference_sums_add(&own, vh_value_at(&a, index), vh_value_at(&b, index), factor);
    add_block_to_total(total, own);
}

// Two label maps are mostly equal, and equal integers need only be counted.
template <typename T>
__global__ void __launch_bounds__(THREADS)
    sum_whole_differences_kernel(const Groups<T> a, const Groups<T> b, const double factor,
                                 vh_difference_sums *total) {
    vh_difference_sums own = VH_EMPTY_DIFFERENCE_SUMS;
    for (int64_t index = thread_index(); index < a.count; index += thread_count()) {
        const Group<T> first = a.load(index), second = b.load(index);
        unsigned equal = 0, set = 0;
#pragma unroll
        for (int voxel = 0; voxel < GROUP; voxel++) {
            equal |= unsigned{first.voxels[voxel] == second.voxels[voxel]} << voxel;
            set |= unsigned{first.voxels[voxel] != 0} << voxel;
        }
        own.finite += __popc(equal & first.active);
        own.both_set += __popc(equal & set & first.active);
        own.both_set_equal += __popc(equal & set & first.active);
        for (unsigned left = first.active & ~equal; left; left &= left - 1) {
            const int64_t at = first.first + __ffs(left) - 1;
            vh_difference_sums_add(&own, __ldg(a.voxels + at), __ldg(b.voxels + at), factor);
        }
    }
    add_block_to_total(total, own);
}

} // namespace

vh_status sum(vh_context *context, const vh_volume *in, const vh_bits *within, int32_t greatest,
              vh_scale scale, vh_sums *sums) {
    *sums = VH_EMPTY_SUMS;
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        return reduce(context, sums, sum_kernel<T>, groups.count, groups, greatest, scale);
    });
}

vh_status sum_boxes(vh_context *context, const vh_volume *in, const vh_boxes *boxes, vh_scale scale,
                    vh_sums *sums) {
    *sums = VH_EMPTY_SUMS;
    const int64_t threads = vh_bits_word_count(&boxes->centres) * WARP, rows = vh_box_rows(boxes);
    const int64_t visits = threads * 64 * (2 * boxes->radius[0] + 1); // with a row for each lane
    return in_parts(context, vh_divide_up(rows, WARP), visits, [&](int64_t first, int64_t count) {
        return reduce(context, sums, sum_boxes_kernel, threads, *in, *boxes, scale,
                      static_cast<int>(first * WARP),
                      static_cast<int>(vh_min((first + count) * WARP, rows)));
    });
}

vh_status sum_differences(vh_context *context, const vh_volume *a, const vh_volume *b,
                          double factor, vh_difference_sums *differences) {
    *differences = VH_EMPTY_DIFFERENCE_SUMS;
    if (a->type != b->type || a->type == VH_FLOAT32)
        return reduce(context, differences, sum_differences_kernel, vh_voxel_count(a), *a, *b,
                      factor);
    VH_FOR_TYPE(a->type, T, {
        const Groups<T> first(*a, nullptr), second(*b, nullptr);
        return reduce(context, differences, sum_whole_differences_kernel<T>, first.count, first,
                      second, factor);
    });
}

} // namespace vh
