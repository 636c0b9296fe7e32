#include "core/geometry.h"
#include "engine/options.h"
#include "kernels/median_choice.h"

enum { MAX_WINDOW = 32768 };

static vh_status check_window(vh_context *context, double voxels) {
    if (voxels <= MAX_WINDOW)
        return VH_OK;
    return vh_fail(
        context, VH_ERROR_ARGUMENT,
        "--size gives a window of %.0f voxels, and the limit is %d (31 in 3D, 181 in 2D)", voxels,
        MAX_WINDOW);
}

static vh_status check(vh_context *context, const void *given) {
    const int32_t *size = ((const vh_median_options *)given)->size;
    VH_TRY(vh_check_odd_widths(context, "size", size));
    return check_window(context, (double)size[0] * size[1]);
}

/* Fitted to times on one AVX2 core. The histogram method's cost grows with the window's shortest
 * side. Voxels wider than a byte must also be ranked, including the halo. */
static double cpu_ns(const int64_t radius[3], vh_type type) {
    const double bytes = (double)vh_type_size(type);
    const vh_network network = vh_choose_network(radius);
    if (network.n > 0)
        return network.ns * bytes / 2;
    const double shortest = (double)vh_min(radius[0], vh_min(radius[1], radius[2]));
    const double longest = (double)vh_max(radius[0], vh_max(radius[1], radius[2]));
    const double middle = (double)(radius[0] + radius[1] + radius[2]) - shortest - longest;
    if (type == VH_UINT8)
        return 6 + 0.02 * longest + 4.2 * shortest;
    return (0.6 + 0.2 * bytes) *
           (16 + 0.2 * longest + 0.5 * middle + shortest * (5.5 + 0.8 * middle));
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_median_options *options = given;
    plan->cut = VH_CUT_FREELY;
    plan->one_pass = true;
    double window = 1;
    for (int axis = 0; axis < (grid->size[2] > 1 ? 3 : 2); axis++) {
        const int32_t width = options->size[vh_index_axis(&grid->geometry, axis)];
        plan->halo[axis] = width / 2;
        window *= width;
    }
    plan->cpu_ns = cpu_ns(plan->halo, plan->type);
    return check_window(context, window);
}

static vh_status run(const vh_job *job) {
    const vh_median_options *options = job->options;
    return job->backend->median(job->context, &job->in, job->plan->halo, options->border,
                                &job->out);
}

static const vh_option option_list[] = {
    VH_WIDTHS_OPTION(vh_median_options, size, "Odd width of the box in voxels", "3",
                     MAX_WINDOW - 1),
    VH_BORDER_OPTION(vh_median_options),
};

static const vh_median_options defaults = VH_MEDIAN_OPTIONS;

const vh_step vh_step_median = {
    .info = {.name = "median",
             .summary = "Remove noise and keep edges with a median",
             .details = "Each voxel becomes the median of the box around it, in the input's type. "
                        "The box holds up to 32768 voxels. Widths of 3 and 5, and 7,7,1, are the "
                        "fastest, and the time grows slowly for larger boxes. NaN sorts last. The "
                        "result equals SciPy's median_filter.",
             .example = "median --size 3"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_median(vh_context *context, const vh_image *image, const vh_median_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_median, image, options, out);
}
