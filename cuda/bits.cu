/* Conversions between voxels and bit masks. */
#include "groups.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 256;

template <typename T>
__global__ void select_kernel(const Groups<T> groups, const vh_selection selection,
                              uint16_t *__restrict__ out) {
    const int64_t index = thread_index();
    if (index >= groups.count)
        return;
    if (groups.within && !groups.within[index]) {
        out[index] = 0;
        return;
    }
    const Group<T> group = groups.load(index);
    unsigned selected = 0;
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++) {
        const int key = VH_KEY(T, group.voxels[voxel]);
        if (key >= selection.least && key <= selection.greatest)
            selected |= 1U << voxel;
    }
    out[index] = (selection.invert ? ~selected : selected) & group.active;
}

/* With 16 bytes for each thread, finding their place would take longer than reading them. */
template <typename T> using MaskGroups = Groups<T, sizeof(T) == 1 ? 2 * GROUP : GROUP>;

/* Gives 0xff for each byte that is not 0. */
__device__ __forceinline__ unsigned non_zero_bytes(unsigned word) {
    unsigned signs; // __byte_perm cannot spread a byte's sign.
    asm("prmt.b32 %0, %1, 0, 0xba98;"
        : "=r"(signs)
        : "r"(((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word));
    return signs;
}

/* Tests four bytes at a time, since masks are mostly uint8 and single bytes would be too slow. */
__device__ __forceinline__ unsigned non_zero_bits(const Group<uint8_t, 2 * GROUP> &group,
                                                  vh_value_bits &own) {
    constexpr int WORDS = sizeof group.voxels / 4;
    unsigned words[WORDS];
    memcpy(words, group.voxels, sizeof words);
    if (group.count < 4 * WORDS) {
#pragma unroll
        for (int at = 0; at < WORDS; at++)
            words[at] &= __funnelshift_lc(~0U, 0, 8 * max(group.count - 4 * at, 0));
    }
    unsigned selected = 0;
#pragma unroll
    for (int at = WORDS - 1; at >= 0; at--) {
        const unsigned set = non_zero_bytes(words[at]);
        own.any |= words[at];
        own.all &= words[at] | ~set;
        // A set byte is -1, and the weights are -1, -2, -4 and so on.
        selected = __dp4a(static_cast<int>(set), static_cast<int>(at % 2 ? 0x80c0e0f0 : 0xf8fcfeff),
                          static_cast<int>(at % 2 ? selected << 8 : selected));
    }
    return selected;
}

template <typename T>
__device__ __forceinline__ unsigned non_zero_bits(const Group<T> &group, vh_value_bits &own) {
    unsigned selected = 0;
#pragma unroll
    for (int voxel = 0; voxel < GROUP; voxel++) {
        const int32_t bits = VH_IS_FLOAT(T) ? __float_as_int(group.voxels[voxel])
                                            : static_cast<int32_t>(group.voxels[voxel]);
        if ((VH_IS_FLOAT(T) ? vh_float_bits_are_set(bits) : bits != 0) && voxel < group.count) {
            selected |= 1U << voxel;
            own = {own.any | bits, own.all & bits};
        }
    }
    return selected;
}

// `total` starts as zeros, so it holds the complement of `all`. It may be null.
template <typename T>
__global__ void __launch_bounds__(THREADS)
    non_zero_kernel(const MaskGroups<T> groups, typename MaskGroups<T>::Bits *__restrict__ out,
                    vh_value_bits *total) {
    vh_value_bits own = {0, -1};
    for (int64_t index = thread_index(); index < groups.count; index += thread_count())
        out[index] = non_zero_bits(groups.load(index), own);
    if (!total)
        return;
    own = cub::BlockReduce<vh_value_bits, THREADS>().Reduce(
        own, [](vh_value_bits a, vh_value_bits b) {
            return vh_value_bits{a.any | b.any, a.all & b.all};
        });
    if (threadIdx.x != 0 || !own.any)
        return;
    if (std::is_same_v<T, uint8_t>) {
        for (int shift = 16; shift >= 8; shift /= 2)
            own = {own.any | own.any >> shift, own.all & own.all >> shift};
        own = {own.any & 0xff, own.all & 0xff};
    }
    atomicOr(&total->any, own.any);
    atomicOr(&total->all, ~own.all);
}

// The bits of up to 16 consecutive voxels, which may cross words and rows.
__device__ unsigned gather_bits(const vh_bits &bits, const Divisor &by_row, int64_t first,
                                int count) {
    if (bits.nx % 64 == 0 && first % GROUP == 0 && count == GROUP)
        return reinterpret_cast<const uint16_t *>(bits.words)[first / GROUP];
    int64_t row = by_row.quotient(first), x = first - row * bits.nx;
    unsigned gathered = 0;
    for (int have = 0; have < count;) {
        const int bit = x & 63, take = min(int64_t{min(count - have, 64 - bit)}, bits.nx - x);
        const unsigned piece = bits.words[row * bits.row_words + (x >> 6)] >> bit;
        gathered |= (piece & ((1U << take) - 1)) << have;
        have += take;
        x += take;
        if (x == bits.nx) {
            x = 0;
            row++;
        }
    }
    return gathered;
}

__device__ unsigned four_bytes(unsigned bits) {
    return (bits & 0xf) * 0x00204081 & 0x01010101;
}

/* Groups are aligned to the output's addresses, not its rows, so 16-byte stores work at any
 * width. */
__global__ void __launch_bounds__(THREADS)
    expand_kernel(const vh_bits bits, const Divisor by_row, uint8_t *__restrict__ out,
                  uint64_t *total) {
    const int64_t voxels = bits.nx * bits.ny * bits.nz;
    const int lead = reinterpret_cast<uintptr_t>(out) % GROUP;
    uint64_t set = 0;
    for (int64_t at = thread_index() * GROUP - lead; at < voxels; at += thread_count() * GROUP) {
        const int64_t first = max(at, int64_t{0});
        const int count = min(at + GROUP, voxels) - first;
        const unsigned group = gather_bits(bits, by_row, first, count);
        set += __popc(group);
        if (count == GROUP)
            __stcs(reinterpret_cast<uint4 *>(out + first),
                   {four_bytes(group), four_bytes(group >> 4), four_bytes(group >> 8),
                    four_bytes(group >> 12)});
        else
            for (int voxel = 0; voxel < count; voxel++)
                out[first + voxel] = group >> voxel & 1;
    }
    set = cub::BlockReduce<uint64_t, THREADS>().Sum(set);
    if (threadIdx.x == 0)
        add_count(total, set);
}

} // namespace

vh_status select(vh_context *context, const vh_volume *in, vh_selection selection,
                 const vh_bits *within, const vh_bits *out) {
    VH_FOR_TYPE(in->type, T, {
        const Groups<T> groups(*in, within);
        return launch(context, select_kernel<T>, covering(groups.count), groups, selection,
                      reinterpret_cast<uint16_t *>(out->words));
    });
}

vh_status select_non_zero(vh_context *context, const vh_volume *in, const vh_bits *out,
                          vh_value_bits *found) {
    vh_value_bits *total = nullptr;
    if (found)
        VH_TRY(zeroed_scratch(context, 1, &total));
    VH_FOR_TYPE(in->type, T, {
        const MaskGroups<T> groups(*in, nullptr);
        VH_TRY(launch(context, non_zero_kernel<T>, filling(context, groups.count, THREADS), groups,
                      reinterpret_cast<MaskGroups<T>::Bits *>(out->words), total));
    });
    if (!found)
        return VH_OK;
    VH_TRY(download(context, total, 1, found));
    found->all = ~found->all;
    return VH_OK;
}

vh_status expand(vh_context *context, const vh_bits *bits, const vh_volume *out, int64_t *count) {
    uint64_t *total;
    VH_TRY(zeroed_scratch(context, 1, &total));
    const int64_t groups = vh_divide_up(out->nx * out->ny * out->nz, GROUP);
    VH_TRY(launch(context, expand_kernel, filling(context, groups, THREADS), *bits,
                  Divisor(bits->nx), static_cast<uint8_t *>(out->data), total));
    return download(context, total, 1, reinterpret_cast<uint64_t *>(count));
}

} // namespace vh
