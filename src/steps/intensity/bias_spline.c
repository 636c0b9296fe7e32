#include "steps/intensity/bias_spline.h"

#include "core/memory.h"
#include "kernels/bias_arithmetic.h"

vh_status vh_start_control_grid(vh_context *context, vh_control_grid *grid) {
    *grid = (vh_control_grid){{1, 1, 1}, NULL};
    return vh_scratch_zeros(context, vh_control_count(grid) * sizeof *grid->values, &grid->values);
}

vh_status vh_refine_control_grid(vh_context *context, int axis, vh_control_grid *grid) {
    const vh_control_grid coarse = *grid;
    grid->spans[axis] *= 2;
    const int64_t count = vh_control_count(grid);
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, count * sizeof *grid->values, &grid->values));
    int64_t stride = 1;
    for (int before = 0; before < axis; before++)
        stride *= grid->spans[before] + 3;
    const int64_t length = grid->spans[axis] + 3;
    for (int64_t index = 0; index < count; index++) {
        const int64_t along = index / stride % length, outer = index / stride / length;
        const float *near = coarse.values + index % stride +
                            (outer * (coarse.spans[axis] + 3) + along / 2) * stride;
        /* Odd control points lie on old ones, and even ones halfway between two. */
        grid->values[index] = along % 2 ? (near[0] + 6 * near[stride] + near[2 * stride]) / 8
                                        : (near[0] + near[stride]) / 2;
    }
    return VH_OK;
}

/* `place` counts spans. */
static vh_spline_taps taps_at(double place, vh_spline_weights weights) {
    vh_spline_taps taps = {.first = (int32_t)place};
    const double t = place - taps.first, s = 1 - t;
    const double basis[4] = {s * s * s / 6, 2.0 / 3 - t * t * (1 - t / 2),
                             2.0 / 3 - s * s * (1 - s / 2), t * t * t / 6};
    double squares = 0;
    for (int tap = 0; tap < 4; tap++)
        squares += basis[tap] * basis[tap];
    for (int tap = 0; tap < 4; tap++) {
        const double b = basis[tap];
        taps.weights[tap] = (float)(weights == VH_SPLINE_BASIS      ? b
                                    : weights == VH_SPLINE_COVERAGE ? b * b
                                                                    : b * b * b / squares);
    }
    return taps;
}

vh_status vh_make_spline_axes(const vh_job *job, const vh_control_grid *grid,
                              const vh_spline_points *points, vh_spline_weights weights,
                              vh_spline_axis axes[3]) {
    /* One block holds all tables, so that one transfer takes them to a GPU. */
    const int64_t size[3] = {job->in.nx, job->in.ny, job->in.nz}, *counts = points->counts;
    const int64_t start_count = grid->spans[0] + grid->spans[1] + grid->spans[2] + 3;
    const size_t bytes = start_count * sizeof(int64_t) +
                         (counts[0] + counts[1] + counts[2]) * sizeof(vh_spline_taps);
    int64_t *host, *placed;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bytes, &host));
    VH_TRY(vh_scratch(job->context, job->backend->memory, bytes, &placed));
    int64_t *starts = host;
    vh_spline_taps *const all_taps = (vh_spline_taps *)(host + start_count), *taps = all_taps;
    for (int axis = 0; axis < 3; axis++) {
        const int spans = grid->spans[axis];
        axes[axis] = (vh_spline_axis){counts[axis], spans + 3,
                                      (vh_spline_taps *)(placed + start_count) + (taps - all_taps),
                                      placed + (starts - host)};
        int span = 0;
        for (int64_t point = 0; point < counts[axis]; point++) {
            const double centre = (double)(points->first[axis] + point * points->steps[axis]) + 0.5;
            taps[point] = taps_at(centre * spans / (double)size[axis], weights);
            while (span <= taps[point].first)
                starts[span++] = point;
        }
        while (span <= spans)
            starts[span++] = counts[axis];
        starts += spans + 1;
        taps += counts[axis];
    }
    return vh_memory_copy(job->context, placed, job->backend->memory, host, VH_MEMORY_HOST, bytes);
}

vh_status vh_make_spline(const vh_job *job, const vh_control_grid *grid,
                         const vh_spline_points *points, vh_spline *spline) {
    const vh_memory memory = job->backend->memory;
    VH_TRY(vh_make_spline_axes(job, grid, points, VH_SPLINE_BASIS, spline->axes));
    const size_t bytes = vh_control_count(grid) * sizeof(float);
    VH_TRY(vh_scratch(job->context, memory, bytes, &spline->controls));
    VH_TRY(vh_scratch(job->context, memory,
                      vh_spline_line_count(spline) * points->counts[0] * sizeof(float),
                      &spline->lines));
    return vh_memory_copy(job->context, spline->controls, memory, grid->values, VH_MEMORY_HOST,
                          bytes);
}
