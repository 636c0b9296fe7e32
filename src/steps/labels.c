#include "steps/labels.h"

#include "steps/job.h"

vh_status vh_job_labels(const vh_job *job, vh_volume *labels, int32_t *greatest,
                        const char **fault) {
    vh_extent extent;
    VH_TRY(job->backend->extent(job->context, labels, NULL, &extent));
    const double top = vh_key_value(labels->type, extent.greatest);
    *fault = extent.finite_count < (uint64_t)vh_voxel_count(labels) ? "NaN or infinite values"
             : vh_key_value(labels->type, extent.least) < 0         ? "negative values"
             : top > INT32_MAX                                      ? "values beyond int32"
                                                                    : NULL;
    *greatest = *fault ? 0 : (int32_t)top;
    if (*fault || labels->type != VH_FLOAT32)
        return VH_OK;

    const vh_volume floats = *labels;
    const vh_mapping copy = {.kind = VH_MAP_COPY};
    vh_gaps gaps;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &floats, VH_INT32, labels));
    VH_TRY(job->backend->map(job->context, &floats, &copy, NULL, labels));
    VH_TRY(job->backend->differ(job->context, &floats, labels, 0, &gaps));
    *fault = gaps.differing ? "fractions" : NULL;
    return VH_OK;
}

vh_status vh_job_require_labels(const vh_job *job, const char *name, vh_volume *labels,
                                int32_t *greatest) {
    const char *fault;
    VH_TRY(vh_job_labels(job, labels, greatest, &fault));
    if (!fault)
        return VH_OK;
    return vh_fail(
        job->context, VH_ERROR_DATA,
        "%s holds %s, but labels are whole numbers from 0; `threshold` makes a mask of it", name,
        fault);
}
