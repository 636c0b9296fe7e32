#include "figures.h"

#include "../json.h"
#include "../signals.h"
#include "voxhalo/approval.h"

#include <string.h>

/* The steps' results that are kept, and the lists that gather them. A result may be that list. */
static const char *const bounds[][2] = {
    {"threshold", "thresholds"}, {"lower", "lower_bounds"}, {"upper", "upper_bounds"}};

typedef struct figures {
    json_t *bounds[VH_COUNT(bounds)];
    double voxels; /* of the current image; NaN if no step has counted them */
    double nan_voxels, read_ms, compute_ms, write_ms;
    bool used_gpu;
} figures;

double voxels_in(const vh_report *report) {
    for (size_t index = 0; index < report->result_count; index++) {
        const vh_result *result = &report->results[index];
        double sum = 0;
        for (size_t at = 0; at < result->count; at++)
            sum += result->values[at];
        if (strcmp(result->name, "voxels") == 0)
            return sum;
    }
    return NAN;
}

static void add_bounds(figures *found, const vh_result *result) {
    for (size_t index = 0; index < VH_COUNT(bounds); index++)
        if (strcmp(result->name, bounds[index][0]) == 0 ||
            strcmp(result->name, bounds[index][1]) == 0)
            for (size_t at = 0; at < result->count; at++)
                json_array_append_new(found->bounds[index], number_json(result->values[at]));
}

static void add_step(figures *found, const vh_report *report) {
    const double ms = report->compute_ms + report->upload_ms + report->download_ms;
    if (strcmp(report->step, "save") == 0 || strcmp(report->step, "preview") == 0) {
        found->write_ms += ms;
    } else if (strcmp(report->step, "as") != 0) {
        found->compute_ms += ms;
        found->used_gpu |= report->device == VH_DEVICE_CUDA;
        found->voxels = voxels_in(report);
        for (size_t index = 0; index < report->result_count; index++)
            add_bounds(found, &report->results[index]);
    }
}

static vh_status count_voxels(vh_context *context, const vh_image *image, figures *found) {
    if (!isnan(found->voxels) || !image || vh_image_content(image) == VH_CONTENT_VALUES)
        return VH_OK;
    vh_threshold_options labelled = VH_THRESHOLD_OPTIONS;
    labelled.lower = 1;
    vh_image *mask = NULL;
    const vh_status status = vh_threshold(context, image, &labelled, &mask);
    vh_image_free(mask);
    if (status == VH_OK)
        add_step(found, vh_context_report(context));
    return status;
}

/* The steps after which the image is the result, which those that follow only write or name. */
static size_t working_length(const vh_chain *chain) {
    size_t length = vh_chain_length(chain);
    for (; length > 0; length--) {
        const char *name = vh_chain_step(chain, length - 1)->name;
        if (strcmp(name, "save") != 0 && strcmp(name, "preview") != 0 && strcmp(name, "as") != 0)
            break;
    }
    return length;
}

/* A mask that goes into a `save` from its file, or from a step that leaves it a mask without
 * counting it, may pass in slabs and never exist whole. Naming it last prevents that. It also
 * has a last step report its figures before the files of an earlier `save` may be declined. */
static vh_status keep_for_counting(vh_context *context, const item *one) {
    vh_chain *chain = one->chain;
    const size_t length = working_length(chain);
    const char *last = length > 0 ? vh_chain_step(chain, length - 1)->name : NULL;
    const bool ends_unsaved = one->cohort->script.writes && length == vh_chain_length(chain);
    if (last && !ends_unsaved && strcmp(last, "median") != 0 && strcmp(last, "nan") != 0)
        return VH_OK;
    return vh_chain_append_text(context, chain, "as 'the result'");
}

static vh_status run_steps(vh_context *context, const vh_chain *chain, vh_run *run,
                           figures *found) {
    found->read_ms = vh_context_report(context)->compute_ms;
    found->nan_voxels = vh_context_result(context, "nan_voxels");
    const size_t result_at = working_length(chain);
    for (size_t done = 0;; done++) {
        vh_status status =
            done == result_at ? count_voxels(context, vh_run_image(run), found) : VH_OK;
        if (status != VH_OK || done == vh_chain_length(chain))
            return status;
        status = interrupted() ? VH_ERROR_CANCELLED : vh_run_step(run);
        if (status != VH_OK)
            return status;
        add_step(found, vh_context_report(context));
    }
}

static json_t *figures_json(const figures *found, double voxel_mm3, double total_ms) {
    const double volume_ml = found->voxels * voxel_mm3 / 1000;
    json_t *all =
        json_pack("{ss so so so sf sf sf sf}", "device",
                  device_name(found->used_gpu ? VH_DEVICE_CUDA : VH_DEVICE_CPU), "voxels",
                  number_json(found->voxels), "volume_ml", number_json(volume_ml), "nan_voxels",
                  number_json(found->nan_voxels), "read_ms", found->read_ms, "compute_ms",
                  found->compute_ms, "write_ms", found->write_ms, "total_ms", total_ms);
    for (size_t index = 0; index < VH_COUNT(bounds); index++)
        json_object_set(all, bounds[index][1], found->bounds[index]);
    return all;
}

json_t *run_item(item *one, vh_context *context, const vh_forecast *forecast, replacement *files) {
    const double start_ms = vh_now_ms();
    figures found = {.voxels = NAN};
    for (size_t index = 0; index < VH_COUNT(bounds); index++)
        found.bounds[index] = json_array();
    vh_run *run = NULL;
    vh_status status = keep_for_counting(context, one);
    if (status == VH_OK)
        status = vh_run_open(context, one->chain, one->input, &one->read, 0, &run);
    if (status == VH_OK) {
        vh_run_set_approval(run, approve_replacement, files);
        status = run_steps(context, one->chain, run, &found);
        if (files->is_declined)
            status = VH_OK;
    }
    vh_run_free(run);
    json_t *all = NULL;
    if (item_checked(one, context, status) &&
        !(all = figures_json(&found, forecast->voxel_mm3, vh_now_ms() - start_ms)))
        item_fails(one, VH_ERROR_MEMORY, "out of memory");
    for (size_t index = 0; index < VH_COUNT(bounds); index++)
        json_decref(found.bounds[index]);
    return all;
}
