/* Fits a scan under the current image, for a preview. */
#include "chain/run.h"
#include "steps/list.h"

static bool has_resampled(const vh_run *run) {
    bool found = false;
    for (size_t index = 0; index < run->stages_done; index++)
        found |= run->chain->stages[index].step == &vh_step_resample;
    return found;
}

/* A scan that cannot be resampled, since it lies elsewhere, is simply not shown. */
static vh_status resample_scan(const vh_run *run, const vh_image *scan, vh_image **out) {
    vh_resample_options options = VH_RESAMPLE_OPTIONS;
    options.like = run->current;
    options.interpolation =
        scan->content == VH_CONTENT_VALUES ? VH_INTERPOLATION_LINEAR : VH_INTERPOLATION_NEAREST;
    vh_execution execution = {.step = &vh_step_resample,
                              .options = &options,
                              .memory = scan->memory,
                              .input = vh_image_retain(scan)};
    const vh_device device = run->context->report.device;
    const vh_status status = vh_step_run(run->context, &execution);
    run->context->report.device = device;
    run->context->report.result_count = 0;
    vh_image_free(execution.input);
    *out = execution.result;
    return status == VH_ERROR_DATA ? VH_OK : status;
}

vh_status vh_fit_background(const vh_run *run, const vh_image *scan, bool under_labels,
                            vh_image **out) {
    const vh_image *current = run->current;
    *out = NULL;
    if (scan->size[3] != current->size[3] && scan->size[3] > 1 && current->size[3] > 1)
        return VH_OK;
    vh_index_map map;
    if (vh_grids_match(current, scan, &map)) {
        if (vh_require_overlap(run->context, current, scan, &map) == VH_OK)
            *out = vh_image_retain(scan);
    } else if (under_labels && scan->size[3] <= current->size[3] && has_resampled(run)) {
        VH_TRY(resample_scan(run, scan, out));
    }
    return VH_OK;
}
