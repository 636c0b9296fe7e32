/* Replaces labels through a lookup (kernels/lookup.h). A pack is the voxels that fill 16 bytes in
 * the wider of the two types. Neighbouring threads take neighbouring packs, so accesses are
 * coalesced. A thread searches the lookup only when its label changes. */
#include "launch.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256;
constexpr int VOXELS = 16; // of a thread, in each turn

template <typename T, int LENGTH> struct alignas(LENGTH * sizeof(T)) Pack { T voxels[LENGTH]; };

struct Reader {
    const vh_lookup &lookup;
    bool *found;
    int32_t label = 0, value = 0; // the latest that was looked up
    uint32_t non_zero = 0;

    __device__ __forceinline__ void look_up(int32_t next) {
        const uint32_t interval = vh_lookup_interval(&lookup, next);
        // Every writer stores the same, so a stale read only costs another store.
        if (!found[interval])
            found[interval] = true;
        value = vh_lookup_value(&lookup, interval, next);
        label = next;
    }

    __device__ __forceinline__ int32_t operator()(int32_t next) {
        if (next != label)
            look_up(next);
        non_zero += value != 0;
        return value;
    }
};

/* The first `turns` times THREADS * VOXELS voxels go in packs, and the rest one by one. */
template <typename T, typename U>
__global__ void __launch_bounds__(THREADS)
    look_up_kernel(const T *__restrict__ in, const int64_t count, const int64_t turns,
                   const __grid_constant__ vh_lookup lookup, U *__restrict__ out, bool *found,
                   uint64_t *non_zero) {
    constexpr int LENGTH = 16 / (sizeof(T) > sizeof(U) ? sizeof(T) : sizeof(U));
    constexpr int PACKS = VOXELS / LENGTH;
    Reader read{lookup, found};
    read.look_up(in[0]); // Only a label that occurs may be looked up.
    for (int64_t turn = blockIdx.x; turn < turns; turn += gridDim.x) {
        const int64_t first = turn * PACKS * THREADS + threadIdx.x;
        Pack<T, LENGTH> labels[PACKS];
#pragma unroll
        for (int pack = 0; pack < PACKS; pack++)
            labels[pack] = reinterpret_cast<const Pack<T, LENGTH> *>(in)[first + pack * THREADS];
#pragma unroll
        for (int pack = 0; pack < PACKS; pack++) {
            Pack<U, LENGTH> values;
#pragma unroll
            for (int voxel = 0; voxel < LENGTH; voxel++)
                values.voxels[voxel] = static_cast<U>(read(labels[pack].voxels[voxel]));
            reinterpret_cast<Pack<U, LENGTH> *>(out)[first + pack * THREADS] = values;
        }
    }
    for (int64_t index = turns * THREADS * VOXELS + thread_index(); index < count;
         index += thread_count())
        out[index] = static_cast<U>(read(in[index]));

    uint64_t sum = read.non_zero;
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2)
        sum += __shfl_down_sync(ALL_LANES, sum, lanes);
    if (threadIdx.x % WARP == 0 && sum > 0)
        add_count(non_zero, sum);
}

bool is_aligned(const vh_volume &volume) {
    return reinterpret_cast<uintptr_t>(volume.data) % 16 == 0;
}

template <typename T, typename U>
vh_status launch_look_up(vh_context *context, const vh_volume &in, const vh_lookup &lookup,
                         const vh_volume &out, bool *found, uint64_t *non_zero) {
    if constexpr (std::is_integral_v<T> && sizeof(U) >= sizeof(T)) {
        const int64_t count = vh_voxel_count(&in);
        const int64_t turns = is_aligned(in) && is_aligned(out) ? count / (THREADS * VOXELS) : 0;
        return launch(context, look_up_kernel<T, U>,
                      filling(context, vh_divide_up(count, VOXELS), THREADS),
                      static_cast<const T *>(in.data), count, turns, lookup,
                      static_cast<U *>(out.data), found, non_zero);
    } else {
        return vh_fail(context, VH_ERROR_ARGUMENT, "a lookup cannot turn %s into %s",
                       vh_type_name(in.type), vh_type_name(out.type));
    }
}

} // namespace

vh_status look_up(vh_context *context, const vh_volume *in, const vh_lookup *lookup,
                  const vh_volume *out, bool *found, int64_t *non_zero) {
    int32_t *starts, *values;
    uint32_t *buckets;
    bool *flags;
    uint64_t *total;
    VH_TRY(upload(context, lookup->starts, lookup->count, &starts));
    VH_TRY(upload(context, lookup->values, lookup->count, &values));
    VH_TRY(upload(context, lookup->buckets, int64_t{lookup->last_bucket} + 2, &buckets));
    VH_TRY(zeroed_scratch(context, lookup->count, &flags));
    VH_TRY(zeroed_scratch(context, 1, &total));
    const vh_lookup uploaded = {starts,       values, lookup->count, buckets, lookup->last_bucket,
                                lookup->shift};
    vh_status status = VH_OK;
    VH_FOR_TYPE(
        in->type, T,
        VH_FOR_TYPE(out->type, U,
                    status = launch_look_up<T, U>(context, *in, uploaded, *out, flags, total)));
    VH_TRY(status);
    VH_TRY(download(context, flags, lookup->count, found));
    return download(context, reinterpret_cast<const int64_t *>(total), 1, non_zero);
}

} // namespace vh
