#include "engine/options.h"

#include "engine/interval.h"

const char *const vh_border_names[] = {"reflect", "nearest", "mirror", "constant", NULL};

vh_status vh_check_bounds(vh_context *context, double lower, double upper) {
    if (lower > upper)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--lower %.10g is above --upper %.10g", lower,
                       upper);
    return VH_OK;
}

vh_connectivity vh_connectivity_of(int connectivity) {
    return (vh_connectivity){.max_axes = connectivity == 4 || connectivity == 6    ? 1
                                         : connectivity == 8 || connectivity == 18 ? 2
                                         : connectivity == 26                      ? 3
                                                                                   : 0};
}

vh_status vh_check_odd_widths(vh_context *context, const char *option, const int32_t widths[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (widths[axis] && widths[axis] % 2 == 0)
            return vh_fail(context, VH_ERROR_ARGUMENT, "--%s must be odd; use %d or %d, not %d",
                           option, widths[axis] - 1, widths[axis] + 1, widths[axis]);
    return VH_OK;
}

vh_status vh_check_connectivity(vh_context *context, int connectivity) {
    if (vh_connectivity_of(connectivity).max_axes)
        return VH_OK;
    static const char *const by_rank[] = {"6", "18, or 8 in 2D", "26"};
    if (connectivity >= 1 && connectivity <= 3)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--connectivity counts a voxel's neighbours; for the %d of SciPy and "
                       "scikit-image, give %s",
                       connectivity, by_rank[connectivity - 1]);
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "--connectivity must be 6, 18 or 26, or in 2D 4 or 8, not %d", connectivity);
}

vh_status vh_plan_connectivity(vh_context *context, int connectivity, const vh_image *grid) {
    const bool flat = grid->size[0] == 1 || grid->size[1] == 1 || grid->size[2] == 1;
    if (flat || (connectivity != 4 && connectivity != 8))
        return VH_OK;
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "--connectivity %d is for 2D, but the image is 3D; use 6, 18 or 26",
                   connectivity);
}

void vh_plan_mask(vh_plan *plan, double cpu_ns) {
    plan->type = VH_UINT8;
    plan->content = VH_CONTENT_MASK;
    plan->cpu_ns = cpu_ns;
    plan->counts_voxels = plan->writes_bits = true;
}

void vh_plan_mask_of_masks(vh_plan *plan, double cpu_ns) {
    vh_plan_mask(plan, cpu_ns);
    plan->reads_bits = plan->reads_mask_bits = true;
}

void vh_plan_outside(vh_plan *plan, double outside) {
    const vh_interval range = vh_type_range(plan->type);
    const bool whole = plan->type != VH_FLOAT32 && outside == floor(outside);
    plan->type =
        whole
            ? vh_type_holding((vh_interval){fmin(range.lower, outside), fmax(range.upper, outside)})
            : VH_FLOAT32;
    if (outside != 0)
        plan->content = VH_CONTENT_VALUES;
}
