#include "chain/input.h"
#include "chain/run.h"
#include "core/memory.h"
#include "core/unrounded.h"
#include "steps/common/detect_labels.h"
#include "steps/list.h"
#include "steps/measure/comparison.h"

static void keep(vh_image **place, const vh_image *image) {
    vh_image_free(*place);
    *place = vh_image_retain(image);
}

static const vh_image *first_argument(const vh_run *run) {
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++)
        if (run->arguments[index])
            return run->arguments[index];
    return NULL;
}

void vh_run_keep_shown(vh_run *run) {
    const vh_step *step = run->chain->stages[run->stages_done].step;
    vh_shown *shown = &run->shown;
    if (!run->chain->has_preview)
        return;
    if (step->info.kind == VH_STEP_RECALL) {
        keep(&shown->scans[VH_SCAN_LOADED], run->current);
        shown->loaded_at = run->stages_done + 1;
    } else if (step == &vh_step_stats && first_argument(run)) {
        keep(&shown->scans[VH_SCAN_MEASURED], first_argument(run));
    } else if (step == &vh_step_compare) {
        keep(&shown->reference, first_argument(run));
        shown->compared_at = vh_made_at(run->chain, run->stages_done);
        shown->compared_as_labels = run->context->table->features & VH_COMPARED_AS_LABELS;
    }
}

void vh_shown_clear(vh_shown *shown) {
    for (int index = 0; index < VH_SCANS; index++)
        vh_image_free(shown->scans[index]);
    vh_image_free(shown->reference);
}

/* Asks whether `image` looks like labels or, given `second`, whether the two are one mask stored
 * with different values. Like all of a picture, this is done on the host. */
static vh_status examine(vh_context *context, const vh_image *image, const vh_image *second,
                         bool *answer) {
    const vh_block *mark = context->scratch;
    vh_image *on_host[2] = {NULL, NULL};
    vh_status status = vh_image_place(context, image, VH_MEMORY_HOST, &on_host[0]);
    if (status == VH_OK && second)
        status = vh_image_place(context, second, VH_MEMORY_HOST, &on_host[1]);
    const vh_job job = {.context = context,
                        .backend = vh_backend_for(context, VH_MEMORY_HOST),
                        .image = on_host[0]};
    if (status == VH_OK)
        status = second ? vh_masks_differ_in_value(&job, on_host[1], answer)
                        : vh_looks_like_labels(&job, on_host[0], answer);
    vh_scratch_release(context, mark);
    vh_image_free(on_host[0]);
    vh_image_free(on_host[1]);
    return status;
}

/* Finds the slot in which the current image was read, if no step has changed more than its grid. */
static bool find_reading(const vh_run *run, size_t *slot) {
    const vh_chain *chain = run->chain;
    *slot = vh_made_at(chain, run->stages_done);
    while (*slot > 0 && chain->stages[*slot - 1].step->changes_grid)
        *slot = vh_made_at(chain, *slot - 1);
    return *slot == 0 || chain->stages[*slot - 1].step->info.kind == VH_STEP_RECALL;
}

static bool is_compared(const vh_run *run) {
    return run->shown.reference &&
           run->shown.compared_at == vh_made_at(run->chain, run->stages_done);
}

/* Few files say that they hold labels, so the steps or the voxels have to. A window asks for the
 * input in grey. */
static vh_status shows_labels(const vh_run *run, bool has_window, bool *is_labels) {
    const vh_shown *shown = &run->shown;
    size_t slot;
    *is_labels =
        is_compared(run) ? shown->compared_as_labels : run->current->content != VH_CONTENT_VALUES;
    if (*is_labels || is_compared(run) || !find_reading(run, &slot))
        return VH_OK;
    *is_labels =
        vh_is_taken_as_mask(run->chain, slot) && (!shown->reference || shown->compared_as_labels);
    if (*is_labels) { /* `resample` also takes the negative labels that mean "ignore". */
        double least, greatest;
        VH_TRY(vh_image_range(run->context, run->current, &least, &greatest, NULL));
        *is_labels = !(least < -VH_WHOLE_TOLERANCE);
        return VH_OK;
    }
    if (has_window && slot == 0)
        return VH_OK;
    return examine(run->context, run->current, NULL, is_labels);
}

static bool has_later_scan(const vh_shown *shown, int index) {
    while (++index < VH_SCANS)
        if (shown->scans[index])
            return true;
    return false;
}

/* A scan of few values looks like labels too, so looks alone only make a candidate the last
 * choice. It is a `silhouette` if its header or a step agrees. */
static vh_status judge_scan(const vh_run *run, int index, bool *is_labels, bool *silhouette) {
    const vh_shown *shown = &run->shown;
    const size_t slot = index == VH_SCAN_LOADED ? shown->loaded_at : 0;
    const bool has_slot = index != VH_SCAN_MEASURED;
    size_t reading;
    *is_labels = *silhouette = shown->scans[index]->content != VH_CONTENT_VALUES ||
                               (has_slot && find_reading(run, &reading) && reading == slot);
    const bool is_taken = has_slot && vh_is_taken_as_mask(run->chain, slot);
    if (*is_labels || !(is_taken || has_later_scan(shown, index)))
        return VH_OK;
    VH_TRY(examine(run->context, shown->scans[index], NULL, is_labels));
    *silhouette = *is_labels && is_taken;
    return VH_OK;
}

/* Takes the first scan that fits, but under labels prefers one that is not itself labels. */
static vh_status choose_background(const vh_run *run, bool under_labels, vh_image **out,
                                   bool *silhouette) {
    for (int index = 0; index < VH_SCANS; index++) {
        const vh_image *scan = run->shown.scans[index];
        bool is_labels = false, is_silhouette = false;
        vh_image *fitted = NULL;
        if (scan && under_labels)
            VH_TRY(judge_scan(run, index, &is_labels, &is_silhouette));
        if (scan && !(is_labels && *out))
            VH_TRY(vh_fit_background(run, scan, under_labels, &fitted));
        if (!fitted)
            continue;
        vh_image_free(*out);
        *out = fitted;
        *silhouette = is_silhouette;
        if (!is_labels)
            break;
    }
    return VH_OK;
}

/* The grid grows to hold the reference, or a cropped result would hide what it lacks. */
static vh_status add_reference(const vh_run *run, vh_picture *picture, vh_image *grid) {
    const vh_image *reference = picture->options.versus = run->shown.reference;
    if (!picture->options.mask)
        return VH_OK;
    vh_grid_move_to_union(grid, reference);
    return examine(run->context, run->current, reference, &picture->as_masks);
}

vh_status vh_run_picture(const vh_run *run, vh_picture *picture, vh_image *grid,
                         vh_image **background) {
    vh_view_options *options = &picture->options;
    const bool has_window = !isnan(options->lower);
    bool is_labels;
    VH_TRY(shows_labels(run, has_window, &is_labels));
    VH_TRY(choose_background(run, is_labels, background, &picture->silhouette));
    picture->silhouette &= !has_window;
    picture->input = run->shown.scans[VH_SCAN_INPUT];
    /* The input is shown once, also if the current image is its copy on the GPU. */
    const vh_image *result =
        vh_made_at(run->chain, run->stages_done) == 0 ? picture->input : run->current;
    picture->image = *background || is_labels ? *background : result;
    *(is_labels ? &options->mask : &options->values) = result;
    *grid = vh_grid_like(result);
    options->grid = grid;
    return is_compared(run) ? add_reference(run, picture, grid) : VH_OK;
}
