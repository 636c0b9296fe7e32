/* Separable resampling. A thread walks its columns of the output along z. It reads a few slices of
 * the input at once, so that their loads overlap, and then writes all outputs between them. Columns
 * are numbered through the whole slice, so that a warp writes one contiguous piece at any width. */
#include "resample.cuh"

namespace vh {
namespace {

constexpr int THREADS = 256, DEEPEST_WALK = 64, END = INT32_MAX;

/* A level is what the columns of a block share for one slice of the output. */
template <int TAPS> struct alignas(16) Level {
    int first_tap;  /* before it is reflected; END after the last level */
    bool is_single; /* all taps take that slice */
    bool is_inside;
    float weights[TAPS];
};

template <typename Method>
__device__ __forceinline__ Level<Method::TAPS> level_at(const vh_axis_map &axis, int z) {
    const vh_taps taps = vh_axis_taps(Method::KIND, &axis, z);
    const bool is_spline = Method::KIND == VH_INTERPOLATION_CUBIC && !axis.copies;
    Level<Method::TAPS> level = {
        is_spline ? vh_first_cubic_tap(vh_axis_position(&axis, z), axis.n) : taps.index[0],
        !is_spline && taps.index[0] == taps.index[Method::TAPS - 1], vh_axis_is_inside(&axis, z)};
#pragma unroll
    for (int tap = 0; tap < Method::TAPS; tap++)
        level.weights[tap] = taps.weight[tap];
    return level;
}

/* A thread has COLUMNS columns, and for each holds PLANES consecutive slices of the input. */
template <typename Method, int COLUMNS, int PLANES>
__global__ void __launch_bounds__(THREADS, 4)
    walk_kernel(const typename Method::In *in, const __grid_constant__ vh_separable how,
                const unsigned slice_blocks, const int depth, const vh_volume out) {
    constexpr int TAPS = Method::TAPS, KEPT = PLANES > TAPS ? TAPS - 1 : 0;
    using Out = typename Method::Out;
    /* On a flipped axis the walk goes backwards, so that the input's slices still ascend. */
    const int nz = out.nz, done = blockIdx.x / slice_blocks * depth, count = min(depth, nz - done);
    const int direction = how.axes[2].step < 0 ? -1 : 1, z = direction > 0 ? done : nz - 1 - done;
    __shared__ Level<TAPS> levels[DEEPEST_WALK + 1];
    if (threadIdx.x <= count)
        levels[threadIdx.x] =
            threadIdx.x < count
                ? level_at<Method>(how.axes[2], z + direction * static_cast<int>(threadIdx.x))
                : Level<TAPS>{END};

    const unsigned slice = out.nx * out.ny;
    const unsigned first = blockIdx.x % slice_blocks * (THREADS * COLUMNS) + threadIdx.x;
    SeparableColumn<Method> columns[COLUMNS];
#pragma unroll
    for (int column = 0; column < COLUMNS; column++) {
        const unsigned at = min(first + column * THREADS, slice - 1), nx = out.nx;
        columns[column] = {how, at % nx, at / nx};
    }
    const Out outside = VH_TO_VOXEL(Out, how.outside);
    const int in_slice = how.axes[0].n * how.axes[1].n;
    const int64_t stride = direction * int64_t{slice};
    Out *to = static_cast<Out *>(out.data) + int64_t{z} * slice + first;
    __syncthreads();

    typename Method::Plane planes[PLANES][COLUMNS] = {};
    const Level<TAPS> *next = levels;
    Level<TAPS> level = *next;
    for (int kept_from = END; level.first_tap != END;) {
        const int base = level.first_tap;
        const auto read = [&](int plane) {
            const int n = how.axes[2].n;
            const int index =
                TAPS == 4 ? vh_reflected_index(base + plane, n) : min(base + plane, n - 1);
            const auto *from = hide_sum(in + int64_t{index} * in_slice);
#pragma unroll
            for (int column = 0; column < COLUMNS; column++)
                planes[plane][column] = Method::read(columns[column], from);
        };
        if (base == kept_from) {
#pragma unroll
            for (int at = 0; at != KEPT * COLUMNS; at++)
                planes[at / COLUMNS][at % COLUMNS] =
                    planes[PLANES - KEPT + at / COLUMNS][at % COLUMNS];
        } else {
#pragma unroll
            for (int plane = 0; plane != KEPT; plane++)
                read(plane);
        }
#pragma unroll
        for (int plane = KEPT; plane < PLANES; plane++)
            read(plane);
        kept_from = base + PLANES - KEPT;

#pragma unroll
        for (int plane = 0; plane + TAPS <= PLANES; plane++) {
#pragma unroll 1
            for (; level.first_tap == base + plane; level = *++next, to += stride) {
#pragma unroll
                for (int column = 0; column < COLUMNS; column++) {
                    typename Method::Plane taps[TAPS];
#pragma unroll
                    for (int tap = 0; tap < TAPS; tap++)
                        taps[tap] =
                            level.is_single ? planes[plane][column] : planes[plane + tap][column];
                    const Out value = Method::combine(columns[column], taps, level.weights);
                    if (first + column * THREADS < slice)
                        to[column * THREADS] =
                            level.is_inside && columns[column].is_inside ? value : outside;
                }
            }
        }
    }
}

/* Deep walks read fewer slices twice, but the GPU needs many blocks to stay evenly busy. */
template <typename Method, int COLUMNS, int PLANES>
vh_status walk(vh_context *context, const vh_volume &in, const vh_separable &how, int deepest,
               const vh_volume &out) {
    const int64_t slice_blocks = vh_divide_up(out.nx * out.ny, THREADS * COLUMNS);
    const int64_t enough = int64_t{context->multiprocessors} * 32;
    const int64_t depth = vh_max(4, vh_min(deepest, out.nz * slice_blocks / enough));
    return launch(context, walk_kernel<Method, COLUMNS, PLANES>,
                  {slice_blocks * vh_divide_up(out.nz, depth), THREADS},
                  static_cast<const typename Method::In *>(in.data), how,
                  static_cast<unsigned>(slice_blocks), static_cast<int>(depth), out);
}

/* These shapes were the fastest on Hopper GPUs. */
template <typename Method>
vh_status launch_walk(vh_context *context, const vh_volume &in, const vh_separable &how,
                      const vh_volume &out) {
    if constexpr (Method::KIND == VH_INTERPOLATION_CUBIC) {
        return walk<Method, 1, 8>(context, in, how, DEEPEST_WALK, out);
    } else if constexpr (Method::KIND == VH_INTERPOLATION_LINEAR) {
        const bool shares_slices = llabs(how.axes[2].step) < VH_POSITION_ONE * 3 / 2 && in.nz > 1;
        return shares_slices ? walk<Method, 4, 3>(context, in, how, 24, out)
                             : walk<Method, 1, 2>(context, in, how, 4, out);
    } else {
        return walk<Method, 2, Method::TAPS + 1>(context, in, how, 32, out);
    }
}

} // namespace

vh_status resample(vh_context *context, const vh_stack *in, const vh_separable *how,
                   const vh_volume *out) {
    VH_TRY(check_slices(context, in->first, *out));
    const auto launch_with = [&](auto method) {
        return launch_walk<decltype(method)>(context, in->first, *how, *out);
    };
    if (in->encoding == VH_ENCODING_FLOAT16)
        return launch_with(Blend<uint16_t, 2, VH_ENCODING_FLOAT16>{});
    if (in->encoding == VH_ENCODING_BFLOAT16)
        return launch_with(Blend<uint16_t, 2, VH_ENCODING_BFLOAT16>{});
    return for_method(how->interpolation, in->first.type, launch_with);
}

} // namespace vh
