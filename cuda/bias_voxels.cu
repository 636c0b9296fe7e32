// The two stages of N4 that read the image: shrinking it, and dividing it by the field.
#include "bias.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 256;

__global__ void shrink_kernel(const __grid_constant__ vh_bias_shrinking work) {
    const int64_t count = vh_voxel_count(&work.out);
    for (int64_t index = thread_index(); index < count; index += thread_count()) {
        const int64_t row = vh_quotient(index, work.out.nx);
        const int64_t x = work.first[0] + (index - row * work.out.nx) * work.factors[0];
        const int64_t source = vh_bias_source_row(&work, row);
        if (work.out.type == VH_FLOAT32)
            static_cast<float *>(work.out.data)[index] = vh_bias_sample_at(&work, x, source);
        else
            static_cast<uint16_t *>(work.out.data)[index] =
                vh_bias_level(static_cast<float>(vh_value_at(&work.in, source * work.in.nx + x)),
                              static_cast<float>(work.scale));
    }
}

__global__ void lines_kernel(const __grid_constant__ vh_spline spline) {
    const int64_t nx = spline.axes[0].points, line = vh_quotient(thread_index(), nx);
    if (line < vh_spline_line_count(&spline))
        spline.lines[thread_index()] = vh_spline_on_line(&spline, thread_index() - line * nx, line);
}

__device__ float field_at(const vh_bias_correction &work, int64_t x, int64_t row) {
    return work.gain * vh_bias_factor(spline_at(work.spline, x, row));
}

template <typename T>
__global__ void __launch_bounds__(THREADS)
    totals_kernel(const __grid_constant__ vh_bias_correction work, vh_bias_totals *totals) {
    vh_bias_totals own = VH_EMPTY_BIAS_TOTALS;
    const int64_t count = vh_voxel_count(&work.in);
    for (int64_t index = thread_index(); index < count; index += thread_count()) {
        const int64_t row = vh_quotient(index, work.in.nx), x = index - row * work.in.nx;
        if (vh_bias_is_masked(&work.mask, x, row))
            vh_bias_totals_add(&own, 1, static_cast<const T *>(work.in.data)[index], work.scale,
                               field_at(work, x, row));
    }
    using Reduce = cub::BlockReduce<vh_bias_totals, THREADS>;
    __shared__ typename Reduce::TempStorage storage;
    own = Reduce(storage).Reduce(own, [](const vh_bias_totals &a, const vh_bias_totals &b) {
        return vh_bias_totals_join(a, b);
    });
    if (threadIdx.x == 0) {
        add_count(&totals->before, own.before);
        add_count(&totals->after, own.after);
        atomicMin(&totals->least, own.least);
        atomicMax(&totals->greatest, own.greatest);
    }
}

template <typename T>
__global__ void correct_kernel(const __grid_constant__ vh_bias_correction work) {
    const int64_t count = vh_voxel_count(&work.in);
    for (int64_t index = thread_index(); index < count; index += thread_count()) {
        const int64_t row = vh_quotient(index, work.in.nx);
        const float field = field_at(work, index - row * work.in.nx, row);
        static_cast<float *>(work.out.data)[index] =
            work.output == VH_BIAS_FIELD
                ? field
                : vh_bias_quotient(static_cast<const T *>(work.in.data)[index], field);
    }
}

} // namespace

vh_status fill_spline_lines(vh_context *context, const vh_spline &spline) {
    return launch(context, lines_kernel,
                  covering(vh_spline_line_count(&spline) * spline.axes[0].points), spline);
}

vh_status shrink_for_bias(vh_context *context, vh_bias_shrinking *shrinking) {
    return launch(context, shrink_kernel, filling(context, vh_voxel_count(&shrinking->out)),
                  *shrinking);
}

vh_status apply_bias(vh_context *context, vh_bias_correction *correction) {
    VH_TRY(fill_spline_lines(context, correction->spline));
    const Grid grid = filling(context, vh_voxel_count(&correction->in), THREADS);
    if (correction->output != VH_BIAS_TOTALS) {
        VH_FOR_TYPE(correction->in.type, T,
                    VH_TRY(launch(context, correct_kernel<T>, grid, *correction)));
        return VH_OK;
    }
    const vh_bias_totals empty = VH_EMPTY_BIAS_TOTALS;
    vh_bias_totals *totals;
    VH_TRY(upload(context, &empty, 1, &totals));
    VH_FOR_TYPE(correction->in.type, T,
                VH_TRY(launch(context, totals_kernel<T>, grid, *correction, totals)));
    return download(context, totals, 1, &correction->totals);
}

} // namespace vh
