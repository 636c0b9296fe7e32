/* The index of the greatest volume, alone or fused with linear resampling. Each thread keeps the
 * best scores of a few outputs in registers while the classes pass. */
#include "resample.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, VOXELS = 4;

__device__ __forceinline__ void store_label(const vh_volume &out, int64_t at, int32_t label) {
    VH_FOR_TYPE(out.type, T, static_cast<T *>(out.data)[at] = static_cast<T>(label));
}

template <typename T, vh_encoding ENCODING>
__global__ void __launch_bounds__(THREADS)
    argmax_kernel(const T *scores, const int classes, const vh_running_argmax running,
                  const vh_volume out) {
    const int64_t count = vh_voxel_count(&out);
    const int64_t first = int64_t{blockIdx.x} * (THREADS * VOXELS) + threadIdx.x;
    int64_t at[VOXELS];
    int32_t best[VOXELS], labels[VOXELS];
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        const bool continues = running.first_class && first + voxel * THREADS < count;
        at[voxel] = min(first + voxel * THREADS, count - 1);
        best[voxel] = continues ? running.keys[at[voxel]] : INT32_MIN;
        labels[voxel] = continues ? vh_key_at(&out, at[voxel]) : 0;
    }
#pragma unroll 4
    for (int label = 0; label < classes; label++, scores += count) {
#pragma unroll
        for (int voxel = 0; voxel < VOXELS; voxel++) {
            const int32_t key = VH_SCORE_KEY(T, ENCODING, __ldg(scores + at[voxel]));
            labels[voxel] = key > best[voxel] ? running.first_class + label : labels[voxel];
            best[voxel] = max(key, best[voxel]);
        }
    }
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        if (first + voxel * THREADS >= count)
            break;
        store_label(out, at[voxel], labels[voxel]);
        if (running.keys)
            running.keys[at[voxel]] = best[voxel];
    }
}

/* A layer is up to DEPTH consecutive slices of the output that lie between the same two of the
 * input. `starts` has the first slice of each layer, and then the end of the last. */
struct Layers {
    const int32_t *starts;
    unsigned slice_blocks;
};

template <typename Method, int DEPTH>
__global__ void __launch_bounds__(THREADS)
    resample_argmax_kernel(const unsigned earlier_blocks, const vh_stack in,
                           const __grid_constant__ Tables tables, const Layers layers,
                           const vh_volume out) {
    const unsigned block = earlier_blocks + blockIdx.x, nx = out.nx, slice = out.nx * out.ny;
    const unsigned at = block % layers.slice_blocks * THREADS + threadIdx.x;
    if (at >= slice)
        return;
    const unsigned y = at / nx, x = at - y * nx, layer = block / layers.slice_blocks;
    const int start = layers.starts[layer], depth = layers.starts[layer + 1] - start;
    const Column<2> column(tables.taps(0, x), tables.taps(1, y), in.first.nx);
    float earlier[DEPTH], later[DEPTH], best[DEPTH];
    int32_t labels[DEPTH];
#pragma unroll
    for (int z = 0; z < DEPTH; z++) {
        const vh_taps along_z = tables.taps(2, start + min(z, depth - 1));
        earlier[z] = along_z.weight[0];
        later[z] = along_z.weight[1];
        best[z] = -INFINITY;
        labels[z] = 0;
    }
    const vh_taps along_z = tables.taps(2, start);
    const int64_t in_slice = in.first.nx * in.first.ny, volume = in_slice * in.first.nz;
    const auto *scores = static_cast<const typename Method::In *>(in.first.data);
    const auto *below = scores + along_z.index[0] * in_slice;
    const auto *above = scores + along_z.index[1] * in_slice;
    const int classes = in.count;
#pragma unroll 4
    for (int label = 0; label < classes; label++, below += volume, above += volume) {
        const float a = Method::read(column, below), b = Method::read(column, above);
#pragma unroll
        for (int z = 0; z < DEPTH; z++) {
            const float score = fmaf(later[z], b, earlier[z] * a);
            const bool wins = vh_score_wins(score, best[z]);
            best[z] = wins ? score : best[z];
            labels[z] = wins ? label : labels[z];
        }
    }
    const bool is_inside = tables.is_inside(0, x) && tables.is_inside(1, y);
#pragma unroll
    for (int z = 0; z < DEPTH; z++)
        if (z < depth)
            store_label(out, int64_t{start + z} * slice + at,
                        is_inside && tables.is_inside(2, start + z) ? labels[z] : 0);
}

int64_t find_layers(const vh_taps *taps, int64_t slices, int depth, int32_t *starts) {
    int64_t count = 0;
    for (int32_t z = 0; z < slices; z++)
        if (z == 0 || z - starts[count - 1] == depth || taps[z].index[0] != taps[z - 1].index[0] ||
            taps[z].index[1] != taps[z - 1].index[1])
            starts[count++] = z;
    starts[count] = static_cast<int32_t>(slices);
    return count;
}

template <typename Method>
vh_status launch_fused(vh_context *context, const vh_stack &in, const vh_separable &how,
                       const vh_volume &out) {
    Tables tables;
    VH_TRY(upload_tables(context, how, out, &tables));
    int32_t *starts, *on_gpu;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (out.nz + 1) * sizeof *starts, &starts));
    const vh_taps *along_z = how.axes[2].taps;
    /* Deep layers cost about a third more each, so they must be that much fewer. */
    const bool is_deep =
        4 * find_layers(along_z, out.nz, 4, starts) < 3 * find_layers(along_z, out.nz, 2, starts);
    const int64_t count = find_layers(along_z, out.nz, is_deep ? 4 : 2, starts);
    VH_TRY(upload(context, starts, count + 1, &on_gpu));
    const int64_t slice_blocks = vh_divide_up(out.nx * out.ny, THREADS);
    return launch_in_parts(
        context, is_deep ? resample_argmax_kernel<Method, 4> : resample_argmax_kernel<Method, 2>,
        {slice_blocks * count, THREADS}, 8 * THREADS * in.count, in, tables,
        Layers{on_gpu, static_cast<unsigned>(slice_blocks)}, out);
}

} // namespace

vh_status argmax(vh_context *context, const vh_stack *in, vh_running_argmax running,
                 const vh_volume *out) {
    const Grid grid = {vh_divide_up(vh_voxel_count(out), THREADS * VOXELS), THREADS};
    VH_FOR_ENCODING(in, T, ENCODING, {
        return launch(context, argmax_kernel<T, ENCODING>, grid,
                      static_cast<const T *>(in->first.data), static_cast<int>(in->count), running,
                      *out);
    })
}

vh_status resample_argmax(vh_context *context, const vh_stack *in, const vh_separable *how,
                          const vh_volume *out) {
    VH_TRY(check_slices(context, in->first, *out));
    VH_FOR_ENCODING(in, T, ENCODING,
                    return launch_fused<Blend<T, 2, ENCODING>>(context, *in, *how, *out))
}

} // namespace vh
