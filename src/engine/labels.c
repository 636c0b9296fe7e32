#include "engine/labels.h"

#include "engine/job.h"

vh_status vh_job_labels(const vh_job *job, vh_volume *labels, int32_t *greatest,
                        const char **fault) {
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, labels, NULL, &range));
    const double bottom = range.finite_count ? vh_key_value(labels->type, range.least) : 0;
    const double top = range.finite_count ? vh_key_value(labels->type, range.greatest) : 0;
    const bool infinite = range.finite_count + range.nan_count < (uint64_t)vh_voxel_count(labels);
    /* If no value rounds to a label, this is an image of small values, not a noisy background. */
    const bool only_tiny = top < 0.5 && bottom < top && job->image->size[3] == 1;
    *fault = infinite                       ? "infinite values"
             : bottom < -VH_WHOLE_TOLERANCE ? "negative values"
             : top > INT32_MAX              ? "values beyond int32"
             : only_tiny                    ? "fractions"
                                            : NULL;
    *greatest = *fault ? 0 : (int32_t)rint(top);
    if (*fault || labels->type != VH_FLOAT32)
        return VH_OK;

    const vh_volume floats = *labels;
    const vh_mapping nearest = {.kind = VH_MAP_LINE, .slope = 1, .offset = 0.5};
    vh_difference_sums differences;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &floats, VH_INT32, labels));
    VH_TRY(job->backend->map(job->context, &floats, &nearest, NULL, labels));
    VH_TRY(job->backend->sum_differences(job->context, &floats, labels, 0, &differences));
    *fault = differences.largest > VH_WHOLE_TOLERANCE ? "fractions" : NULL;
    return VH_OK;
}

static vh_status refuse(vh_context *context, const char *name, const char *fault) {
    if (!fault)
        return VH_OK;
    return vh_fail(
        context, VH_ERROR_DATA,
        "%s holds %s, but labels are whole numbers from 0; `threshold` makes a mask of it", name,
        fault);
}

vh_status vh_job_require_labels(const vh_job *job, const char *name, vh_volume *labels,
                                int32_t *greatest) {
    const char *fault;
    VH_TRY(vh_job_labels(job, labels, greatest, &fault));
    return refuse(job->context, name, fault);
}

static const char *find_rounded_label(const vh_image *image) {
    const float *voxels = image->data;
    const int64_t all = vh_image_voxel_count(image);
    double values[VH_VALUE_BLOCK];
    for (int64_t first = 0; first < all; first += VH_VALUE_BLOCK) {
        const int count = (int)vh_min(VH_VALUE_BLOCK, all - first);
        vh_image_exact_values(image, first, count, values);
        for (int at = 0; at < count; at++)
            if (fabs(values[at] - rintf(voxels[first + at])) > VH_WHOLE_TOLERANCE)
                return vh_is_nearly_whole(values[at]) ? "values that float32 changes" : "fractions";
    }
    return NULL;
}

vh_status vh_stored_labels(vh_context *context, const vh_image *image, const char **fault) {
    *fault = NULL;
    if (!image->unrounded || image->type != VH_FLOAT32)
        return VH_OK;
    vh_image *on_host;
    VH_TRY(vh_image_place(context, image, VH_MEMORY_HOST, &on_host));
    *fault = find_rounded_label(on_host);
    vh_image_free(on_host);
    return VH_OK;
}

vh_status vh_require_stored_labels(vh_context *context, const char *name, const vh_image *image) {
    const char *fault;
    VH_TRY(vh_stored_labels(context, image, &fault));
    return refuse(context, name, fault);
}
