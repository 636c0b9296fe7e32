#include "steps/geometry/outside.h"

#include "engine/job.h"

vh_status vh_check_outside(vh_context *context, double outside) {
    if (outside != VH_LEAST_VALUE && isfinite(outside) && fabs(outside) > FLT_MAX)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--outside %g is more than float32 holds",
                       outside);
    return VH_OK;
}

/* A mask that fills its grid, as after `crop`, has no 0 left. A file need not say that it is a
 * mask, so one positive value everywhere counts as one too. */
vh_status vh_find_outside(const vh_job *job, double given, double *outside) {
    *outside = given == VH_LEAST_VALUE ? 0 : given;
    if (given != VH_LEAST_VALUE || job->image->content != VH_CONTENT_VALUES)
        return VH_OK;
    double greatest;
    VH_TRY(vh_image_range(job->context, job->image, outside, &greatest, NULL));
    if (isnan(*outside))
        return vh_fail(job->context, VH_ERROR_DATA,
                       "the image has no finite value to pad with; give --outside V");
    if (*outside == greatest && greatest >= 1)
        *outside = 0;
    return VH_OK;
}

vh_status vh_widen_for_outside(const vh_job *job, double outside, vh_type type, vh_volume *volume) {
    const vh_volume narrow = *volume;
    if (narrow.type == type)
        return VH_OK;
    const vh_mapping copy = {.kind = VH_MAP_COPY, .for_nan = NAN};
    VH_TRY(vh_job_check_outside(job, NULL, outside));
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &narrow, type, volume));
    return job->backend->map(job->context, &narrow, &copy, NULL, volume);
}
