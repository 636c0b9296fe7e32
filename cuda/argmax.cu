/* The index of the greatest volume. Each thread keeps the best scores of a few voxels in registers
 * while the classes pass. */
#include "argmax.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, VOXELS = 8;

/* Floats are compared as they are, which takes half the instructions of their keys. */
template <typename T, vh_encoding ENCODING>
__global__ void __launch_bounds__(THREADS)
    argmax_kernel(const T *scores, const int classes, const vh_running_argmax running,
                  const vh_volume out) {
    constexpr bool IS_FLOAT = VH_IS_FLOAT(T) || ENCODING != VH_ENCODING_PLAIN;
    using Score = std::conditional_t<IS_FLOAT, float, int32_t>;
    const int64_t count = vh_voxel_count(&out);
    const int64_t first = int64_t{blockIdx.x} * (THREADS * VOXELS) + threadIdx.x;
    const int left = min(count - first, int64_t{THREADS * VOXELS});
    Score best[VOXELS];
    int32_t labels[VOXELS];
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        const bool continues = running.first_class && voxel * THREADS < left;
        const int32_t least = IS_FLOAT ? vh_float_key(-INFINITY) : INT32_MIN;
        const int32_t key = continues ? running.keys[first + voxel * THREADS] : least;
        best[voxel] = VH_FROM_KEY(Score, key);
        labels[voxel] = continues ? vh_key_at(&out, first + voxel * THREADS) : 0;
    }
    scores += first;
#pragma unroll 2
    for (int label = 0; label < classes; label++, scores += count) {
        T voxels[VOXELS];
#pragma unroll
        for (int voxel = 0; voxel < VOXELS; voxel++)
            voxels[voxel] = voxel * THREADS < left ? __ldg(scores + voxel * THREADS) : 0;
#pragma unroll
        for (int voxel = 0; voxel < VOXELS; voxel++) {
            const Score score = IS_FLOAT ? static_cast<Score>(VH_AS_FLOAT(ENCODING, voxels[voxel]))
                                         : static_cast<Score>(voxels[voxel]);
            keep_winner(score, running.first_class + label, best[voxel], labels[voxel]);
        }
    }
#pragma unroll
    for (int voxel = 0; voxel < VOXELS; voxel++) {
        if (voxel * THREADS >= left)
            break;
        store_label(out, first + voxel * THREADS, labels[voxel]);
        if (running.keys)
            running.keys[first + voxel * THREADS] =
                VH_SCORE_KEY(Score, VH_ENCODING_PLAIN, best[voxel]);
    }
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

} // namespace vh
