#include "steps/intensity/bias_samples.h"

#include "core/geometry.h"

/* By default the longest axis keeps about AXIS_SAMPLES, and the mask at least MASK_SAMPLES. Fewer
 * than FEWEST_SAMPLES make no histogram to speak of. */
enum { AXIS_SAMPLES = 64, MASK_SAMPLES = 100000, FEWEST_SAMPLES = 64 };

double vh_bias_extents(const vh_image *grid, double extents[3]) {
    for (int axis = 0; axis < 3; axis++)
        extents[axis] =
            grid->size[axis] > 1 ? (double)grid->size[axis] * grid->geometry.spacing[axis] : 0;
    return fmax(extents[0], fmax(extents[1], extents[2]));
}

static bool is_given(const vh_bias_options *options) {
    return options->shrink[0] != 0;
}

/* Returns the shrunk axis whose samples lie furthest apart, or -1. */
static int coarsest_axis(const vh_image *grid, const int64_t factors[3]) {
    int coarsest = -1;
    double widest = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double gap = (double)factors[axis] * grid->geometry.spacing[axis];
        if (factors[axis] > 1 && gap >= widest) {
            coarsest = axis;
            widest = gap;
        }
    }
    return coarsest;
}

void vh_bias_shrink_factors(const vh_bias_options *options, const vh_image *grid, int64_t masked,
                            int64_t factors[3]) {
    double extents[3];
    const double gap = vh_bias_extents(grid, extents) / AXIS_SAMPLES;
    for (int axis = 0; axis < 3; axis++) {
        const int64_t size = grid->size[axis];
        /* A short axis keeps enough samples to show a slope. */
        const double chosen = fmin(gap / grid->geometry.spacing[axis] + 0.5, (double)size / 8);
        const int64_t wanted = is_given(options)
                                   ? options->shrink[vh_index_axis(&grid->geometry, axis)]
                                   : (int64_t)chosen;
        factors[axis] = vh_max(1, vh_min(wanted, size));
    }
    while (!is_given(options) && masked / (factors[0] * factors[1] * factors[2]) < MASK_SAMPLES) {
        const int axis = coarsest_axis(grid, factors);
        if (axis < 0)
            break;
        factors[axis]--;
    }
}

static vh_status take(const vh_job *job, const vh_bias_mask *mask, const vh_box *box,
                      const int64_t factors[3], vh_bias_samples *samples) {
    vh_bias_shrinking shrinking = {.in = job->in, .mask = mask->bits, .scale = 1 / mask->limit};
    vh_spline_points *points = &samples->points;
    for (int axis = 0; axis < 3; axis++) {
        /* The samples are centred in the image, so a stray voxel of the mask does not move them. */
        const int64_t step = factors[axis], offset = (job->image->size[axis] - 1) % step / 2;
        const int64_t first = offset + (box->first[axis] + step - 1 - offset) / step * step;
        points->counts[axis] = (box->last[axis] + step - first) / step;
        points->steps[axis] = shrinking.factors[axis] = step;
        points->first[axis] = shrinking.first[axis] = first;
    }
    const vh_volume like = {NULL, VH_FLOAT32, points->counts[0], points->counts[1],
                            points->counts[2]};
    samples->range = (vh_value_range)VH_EMPTY_VALUE_RANGE;
    if (vh_voxel_count(&like) == 0)
        return VH_OK;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &like, like.type, &shrinking.out));
    VH_TRY(job->backend->shrink_for_bias(job->context, &shrinking));
    samples->logarithms = shrinking.out;
    return job->backend->value_range(job->context, &shrinking.out, NULL, &samples->range);
}

vh_status vh_take_bias_samples(const vh_job *job, const vh_bias_mask *mask,
                               vh_bias_samples *samples) {
    vh_box box;
    int64_t factors[3];
    VH_TRY(job->backend->bounding_box(job->context, &mask->bits, &box));
    vh_bias_shrink_factors(job->options, job->image, mask->count, factors);
    VH_TRY(take(job, mask, &box, factors, samples));
    const int64_t taken = (int64_t)samples->range.finite_count;
    if (taken >= vh_min(mask->count, FEWEST_SAMPLES))
        return VH_OK;
    if (!is_given(job->options)) /* A mask of stripes can lie between the samples. */
        return take(job, mask, &box, (int64_t[]){1, 1, 1}, samples);
    return vh_fail(job->context, VH_ERROR_DATA,
                   "--shrink leaves only %lld of the mask's %lld voxels; lower it, or leave it out",
                   (long long)taken, (long long)mask->count);
}
