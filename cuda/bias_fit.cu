/* An iteration of N4, in six small kernels. A thread takes each sum of floats alone and in the
 * order of the points, as the CPU does. Only integers are joined by atomics. */
#include "bias.cuh"

#include <cub/block/block_reduce.cuh>

namespace vh {
namespace {

constexpr int THREADS = 256;
// A block places this many samples for each thread, so its 32-bit bins cannot overflow.
constexpr int THREAD_SAMPLES = 4;

// One block turns the histogram into residuals, and clears the sums for place_kernel.
__global__ void __launch_bounds__(VH_BIAS_BINS) sharpen_kernel(vh_bias_state *state) {
    constexpr int PAD = VH_BIAS_WIENER_RADIUS;
    __shared__ float counts[VH_BIAS_BINS + 2 * PAD], sharp[VH_BIAS_BINS + 2 * PAD];
    __shared__ vh_bias_filters filters;
    const int bin = threadIdx.x;
    if (bin < PAD)
        counts[bin] = sharp[bin] = counts[PAD + VH_BIAS_BINS + bin] =
            sharp[PAD + VH_BIAS_BINS + bin] = 0;
    if (bin <= VH_BIAS_WIENER_RADIUS)
        filters.wiener[bin] = state->filters.wiener[bin];
    if (bin <= VH_BIAS_BLUR_RADIUS)
        filters.blur[bin] = state->filters.blur[bin];
    if (bin == 0)
        state->change = {0, 0};
    counts[PAD + bin] = static_cast<float>(static_cast<int64_t>(state->histogram[bin]));
    state->histogram[bin] = 0;
    __syncthreads();
    float own, total;
    vh_bias_sharpen(&filters, counts + PAD + bin, 1, &own);
    sharp[PAD + bin] = own;
    __syncthreads();
    vh_bias_expect(&filters, sharp + PAD + bin, 1, &total, &own);
    state->residuals[bin] = own;
}

template <bool STARTS_LEVEL>
__global__ void __launch_bounds__(THREADS) sum_y_kernel(const __grid_constant__ vh_bias_fit fit) {
    __shared__ float residuals[VH_BIAS_BINS];
    for (int bin = threadIdx.x; bin < VH_BIAS_BINS; bin += THREADS)
        residuals[bin] = fit.state->residuals[bin];
    __syncthreads();
    const vh_spline_axis *axis = &fit.sum_axes[1];
    const int64_t nx = fit.sum_axes[0].points, row = vh_quotient(thread_index(), nx);
    const int64_t z = vh_quotient(row, axis->controls);
    if (z >= fit.sum_axes[2].points)
        return;
    const int control = static_cast<int>(row - z * axis->controls);
    const int64_t column = z * axis->points * nx + thread_index() - row * nx;
    const int64_t end = vh_spline_reach_end(axis, control);
    float sum = 0;
#pragma unroll 4
    for (int64_t y = vh_spline_reach_begin(axis, control); y < end; y++) {
        float value;
        if constexpr (STARTS_LEVEL) {
            value = fit.samples[column + y * nx] > 0 ? 1 : 0;
        } else {
            const int32_t position = fit.positions[column + y * nx];
            const int bin = vh_bias_bin(max(position, 0));
            value = vh_bias_residual(position, residuals[bin], residuals[bin + 1]);
        }
        sum += vh_spline_weight(axis, y, control) * value;
    }
    fit.planes[thread_index()] = sum;
}

__global__ void sum_z_kernel(const __grid_constant__ vh_bias_fit fit) {
    const int64_t plane = fit.sum_axes[0].points * fit.sum_axes[1].controls;
    const int64_t control = vh_quotient(thread_index(), plane);
    if (control < fit.sum_axes[2].controls)
        fit.spline.lines[thread_index()] =
            vh_spline_sum(&fit.sum_axes[2], static_cast<int>(control),
                          fit.planes + (thread_index() - control * plane), plane);
}

__global__ void update_kernel(const __grid_constant__ vh_bias_fit fit) {
    const int controls = fit.sum_axes[0].controls;
    const int64_t line = vh_quotient(thread_index(), controls);
    if (line < vh_spline_line_count(&fit.spline))
        vh_bias_update_control(&fit, static_cast<int>(thread_index() - line * controls), line);
}

__global__ void __launch_bounds__(THREADS)
    place_kernel(const __grid_constant__ vh_bias_fit fit, const int64_t count) {
    __shared__ unsigned bins[VH_BIAS_BINS];
    for (int bin = threadIdx.x; bin < VH_BIAS_BINS; bin += THREADS)
        bins[bin] = 0;
    __syncthreads();
    const int64_t nx = fit.spline.axes[0].points;
    vh_bias_change own = {0, 0};
#pragma unroll
    for (int turn = 0; turn < THREAD_SAMPLES; turn++) {
        const int64_t index = (int64_t{blockIdx.x} * THREAD_SAMPLES + turn) * THREADS + threadIdx.x;
        if (index >= count)
            break;
        const int64_t row = vh_quotient(index, nx);
        const int32_t position =
            vh_bias_position(fit.samples[index], spline_at(fit.spline, index - row * nx, row));
        if (fit.wants_change) {
            const int32_t move = vh_bias_move(fit.positions[index], position);
            own.sum += move;
            own.squares += move * move;
        }
        fit.positions[index] = position;
        if (position >= 0) {
            atomicAdd(&bins[vh_bias_bin(position)], VH_BIAS_WHOLE - vh_bias_share(position));
            atomicAdd(&bins[vh_bias_bin(position) + 1], vh_bias_share(position));
        }
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < VH_BIAS_BINS; bin += THREADS)
        if (bins[bin])
            add_count(&fit.state->histogram[bin], bins[bin]);
    if (!fit.wants_change)
        return;
    using Reduce = cub::BlockReduce<vh_bias_change, THREADS>;
    __shared__ Reduce::TempStorage storage;
    own = Reduce(storage).Reduce(own, [](const vh_bias_change &a, const vh_bias_change &b) {
        return vh_bias_change{a.sum + b.sum, a.squares + b.squares};
    });
    if (threadIdx.x == 0) {
        add_count(reinterpret_cast<uint64_t *>(&fit.state->change.sum), own.sum);
        add_count(reinterpret_cast<uint64_t *>(&fit.state->change.squares), own.squares);
    }
}

} // namespace

vh_status fit_bias(vh_context *context, vh_bias_fit *fit) {
    VH_TRY(vh_progress(context, 0));
    const vh_spline_axis *axes = fit->spline.axes;
    const int64_t plane = axes[0].points * axes[1].controls;
    const int64_t count = axes[0].points * axes[1].points * axes[2].points;
    VH_TRY(launch(context, sharpen_kernel, {1, VH_BIAS_BINS}, fit->state));
    VH_TRY(launch(context, fit->starts_level ? sum_y_kernel<true> : sum_y_kernel<false>,
                  covering(plane * axes[2].points, THREADS), *fit));
    VH_TRY(launch(context, sum_z_kernel, covering(plane * axes[2].controls), *fit));
    VH_TRY(launch(context, update_kernel,
                  covering(vh_spline_line_count(&fit->spline) * axes[0].controls), *fit));
    VH_TRY(fill_spline_lines(context, fit->spline));
    VH_TRY(launch(context, place_kernel, {vh_divide_up(count, THREADS * THREAD_SAMPLES), THREADS},
                  *fit, count));
    return fit->wants_change ? download(context, &fit->state->change, 1, &fit->change) : VH_OK;
}

} // namespace vh
