// Convolution of any radius, in as few passes as the kernels allow.
#include "convolve.cuh"
#include "tiles.cuh"

#include <utility>

namespace vh {
namespace {

constexpr int THREADS = 256, WARPS = THREADS / WARP;
constexpr int OUTPUTS = 16;           /* per thread, along the axis */
constexpr int SPAN = WARPS * OUTPUTS; /* outputs per block, on each of WARP lines */
constexpr int STAGE_TAPS = 96;        // taps whose voxels shared memory holds at a time
constexpr int STAGE_CELLS = (SPAN + STAGE_TAPS) / WARPS;
constexpr int PITCH = WARP + 1;

// The volume as groups of parallel lines along the axis.
struct Lines {
    int64_t length, step;     // voxels on a line, and the distance between them
    int64_t count, line_step; // lines in a group, and the distance between them
    int64_t group_step;
    unsigned spans, bundles; // blocks along a line, and across a group
};

struct Cell {
    int position, line;
};

// A thread's nth cell of a tile, with lanes along whichever direction is contiguous in memory.
template <bool ALONG_X> __device__ __forceinline__ Cell cell_at(int n) {
    const int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    constexpr int LINES = WARP / WARPS;
    return ALONG_X ? Cell{n / LINES * WARP + lane, n % LINES * WARPS + warp}
                   : Cell{n * WARPS + warp, lane};
}

template <int TAPS>
__device__ __forceinline__ void add_taps(float (&sums)[OUTPUTS], const float *line,
                                         const float *weights) {
    float values[OUTPUTS + TAPS - 1];
#pragma unroll
    for (int position = 0; position < OUTPUTS + TAPS - 1; position++)
        values[position] = line[position * PITCH];
#pragma unroll
    for (int tap = 0; tap < TAPS; tap++)
#pragma unroll
        for (int output = 0; output < OUTPUTS; output++)
            sums[output] = fmaf(weights[tap], values[output + tap], sums[output]);
}

template <typename T, bool ALONG_X>
__global__ void __launch_bounds__(THREADS, 4)
    axis_kernel(const unsigned first_block, const T *__restrict__ in, float *__restrict__ out,
                const Lines lines, const float *__restrict__ all_weights, const int radius,
                const vh_border border) {
    __shared__ float tile[(SPAN + STAGE_TAPS) * PITCH];
    __shared__ __align__(16) float weights[STAGE_TAPS];
    __shared__ int64_t sources[SPAN + STAGE_TAPS];

    const unsigned block = first_block + blockIdx.x;
    const int64_t first = int64_t{block % lines.spans} * SPAN;
    const int64_t first_line = int64_t{block / lines.spans % lines.bundles} * WARP;
    const int64_t base =
        block / lines.spans / lines.bundles * lines.group_step + first_line * lines.line_step;
    const int line_count = min(lines.count - first_line, int64_t{WARP});
    const int64_t step = ALONG_X ? 1 : lines.step, line_step = ALONG_X ? lines.line_step : 1;
    in += base;
    out += base + first * step;
    const int own_position = threadIdx.x / WARP * OUTPUTS;
    float *own = tile + own_position * PITCH + threadIdx.x % WARP;

    /* Adding -0 changes no product, so the first tap needs no special case. */
    float sums[OUTPUTS];
#pragma unroll
    for (int output = 0; output < OUTPUTS; output++)
        sums[output] = -0.0F;

    for (int first_tap = 0; first_tap <= 2 * radius; first_tap += STAGE_TAPS) {
        const int taps = min(STAGE_TAPS, 2 * radius + 1 - first_tap);
        if (threadIdx.x < SPAN + STAGE_TAPS) {
            const int64_t position = first + first_tap - radius + threadIdx.x;
            sources[threadIdx.x] = threadIdx.x < SPAN + taps - 1
                                       ? step * vh_border_index(position, lines.length, border)
                                       : -1;
        }
        __syncthreads();
        /* Issue all loads before using the first. */
        const float weight = threadIdx.x < taps ? all_weights[first_tap + threadIdx.x] : 0;
        std::conditional_t<std::is_integral_v<T>, int, float> raw[STAGE_CELLS];
#pragma unroll
        for (int n = 0; n < STAGE_CELLS; n++) {
            const Cell cell = cell_at<ALONG_X>(n);
            const int64_t source = sources[cell.position];
            raw[n] = 0;
            if (source >= 0 && cell.line < line_count)
                raw[n] = __ldg(opaque(in + cell.line * line_step) + source);
        }
#pragma unroll
        for (int n = 0; n < STAGE_CELLS; n++)
            tile[cell_at<ALONG_X>(n).position * PITCH + cell_at<ALONG_X>(n).line] = raw[n];
        if (threadIdx.x < taps)
            weights[threadIdx.x] = weight;
        __syncthreads();
        if (first + own_position < lines.length) {
            int tap = 0;
            for (; tap + 8 <= taps; tap += 8)
                add_taps<8>(sums, own + tap * PITCH, weights + tap);
            for (; tap < taps; tap++)
                add_taps<1>(sums, own + tap * PITCH, weights + tap);
        }
        __syncthreads();
    }

#pragma unroll
    for (int output = 0; output < OUTPUTS; output++)
        own[output * PITCH] = vh_canonical_nan(sums[output]);
    __syncthreads();
    const int span = min(lines.length - first, int64_t{SPAN});
#pragma unroll
    for (int n = 0; n < OUTPUTS; n++) {
        const Cell cell = cell_at<ALONG_X>(n);
        if (cell.position < span && cell.line < line_count)
            out[cell.line * line_step + cell.position * step] =
                tile[cell.position * PITCH + cell.line];
    }
}

vh_status convolve_axis(vh_context *context, const vh_volume &in, int axis, const vh_kernel &kernel,
                        vh_border border, float *out) {
    const int64_t plane = in.nx * in.ny;
    Lines lines = axis == 0   ? Lines{in.nx, 1, in.ny * in.nz, in.nx, 0}
                  : axis == 1 ? Lines{in.ny, in.nx, in.nx, 1, plane}
                              : Lines{in.nz, plane, plane, 1, 0};
    const int64_t spans = vh_divide_up(lines.length, SPAN),
                  bundles = vh_divide_up(lines.count, WARP);
    lines.spans = spans;
    lines.bundles = bundles;
    const Grid grid = {spans * bundles * (axis == 1 ? in.nz : 1), THREADS};
    const int64_t taps = 2 * kernel.radius + 1;
    float *weights;
    VH_TRY(upload(context, kernel.weights, taps, &weights));
    VH_FOR_TYPE(
        in.type, T,
        return launch_in_parts(context, axis == 0 ? axis_kernel<T, true> : axis_kernel<T, false>,
                               grid, SPAN * WARP * taps, static_cast<const T *>(in.data), out,
                               lines, weights, static_cast<int>(kernel.radius), border));
}

/* Later methods take larger radii, and fewer axes at once. */
enum Method { FUSED, FLAT, ONE_AXIS };

// The axes from `first` up to `end` are filtered in one pass.
struct Pass {
    int first, end;
    Method method;
};

Method method_for(const vh_volume &in, const vh_kernel kernels[3], int axis) {
    const int64_t radius = kernels[axis].radius;
    if (radius > MAX_FLAT_RADIUS || !can_walk(in))
        return ONE_AXIS;
    if (radius <= MAX_FUSED_RADIUS)
        return FUSED;
    return axis > 0 || radius == kernels[1].radius ? FLAT : ONE_AXIS;
}

int plan_passes(const vh_volume &in, const vh_kernel kernels[3], Pass passes[3]) {
    int count = 0;
    for (int axis = 0; axis < 3; axis++) {
        const Method method = method_for(in, kernels, axis);
        const bool can_join = method == FUSED || (method == FLAT && axis == 1);
        if (can_join && count > 0 && passes[count - 1].method == method)
            passes[count - 1].end = axis + 1;
        else if (kernels[axis].radius > 0 || (axis == 2 && count == 0))
            passes[count++] = {axis, axis + 1, method};
    }
    return count;
}

vh_status run_pass(vh_context *context, const vh_volume &in, Pass pass, const vh_kernel kernels[3],
                   vh_border border, float *out) {
    const float one = 1;
    const vh_kernel none = {&one, 0};
    vh_kernel own[3];
    for (int axis = 0; axis < 3; axis++)
        own[axis] = axis >= pass.first && axis < pass.end ? kernels[axis] : none;
    if (pass.method == ONE_AXIS)
        return convolve_axis(context, in, pass.first, own[pass.first], border, out);
    if (pass.first == 2) { /* z is the y of a picture whose rows are the planes. */
        std::swap(own[1], own[2]);
        return convolve_flat(context, {in.data, in.type, in.nx * in.ny, in.nz, 1}, own, border,
                             out);
    }
    return (own[2].radius > 0 ? convolve_fused : convolve_flat)(context, in, own, border, out);
}

} // namespace

vh_status convolve(vh_context *context, const vh_volume *in, const vh_kernel kernels[3],
                   vh_border border, const vh_volume *out) {
    Pass passes[3];
    const int count = plan_passes(*in, kernels, passes);
    float *buffers[2] = {static_cast<float *>(out->data), nullptr};
    if (count > 1)
        VH_TRY(scratch(context, in->nx * in->ny * in->nz, &buffers[1]));

    vh_volume from = *in;
    for (int index = 0; index < count; index++) {
        float *to = buffers[(count - 1 - index) % 2];
        VH_TRY(run_pass(context, from, passes[index], kernels, border, to));
        from.data = to;
        from.type = VH_FLOAT32;
    }
    return VH_OK;
}

} // namespace vh
