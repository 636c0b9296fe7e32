/* Takes a run to its end, and gives its result to the caller with as few copies as may be. */
#include "chain/run.h"

static bool is_read_from(const vh_run *run, const vh_stage *stage, const vh_image *output) {
    bool overlaps = vh_images_overlap(output, run->current);
    for (size_t index = 0; index < VH_MAX_OPTIONS; index++) {
        const vh_source *source = &stage->sources[index];
        const vh_image *argument =
            vh_source_is_slot(source) ? run->slots[source->slot].image : source->image;
        overlaps |= argument && vh_images_overlap(output, argument);
    }
    return overlaps;
}

/* Lets the last step write straight into the caller's image. From host to host, it can then overlap
 * its upload with its download. */
static vh_status aim_last_step(vh_run *run, vh_image *output) {
    vh_context *context = run->context;
    const vh_stage *stage = &run->chain->stages[run->stages_done];
    const vh_image *input = run->current;
    if (!stage->step->run || run->stages_done < run->streamed.length)
        return VH_OK;
    vh_plan plan;
    vh_image grid = vh_grid_like(input);
    grid.file_volume = run->volume;
    VH_TRY(vh_locate_error(context, stage, vh_plan_stage(context, stage, &grid, &plan)));
    if (!output && run->home == VH_MEMORY_HOST && vh_step_streams(context, input, &plan))
        return vh_image_create(context, plan.type, 4, input->size, VH_MEMORY_HOST, &run->into);
    if (!output)
        return VH_OK;
    VH_TRY(vh_image_check_output(context, output, plan.type, input));
    if (!is_read_from(run, stage, output))
        run->into = vh_image_retain(output);
    return VH_OK;
}

static vh_status hand_over(const vh_run *run, vh_image **out) {
    if (!run->current)
        return vh_fail(run->context, VH_ERROR_ARGUMENT,
                       "the result went straight to its file; end the chain with another step");
    if (*out == run->into && *out == run->current)
        return VH_OK;
    if (*out)
        return vh_image_overwrite(run->context, *out, run->current);
    if (vh_slot_holds_input(run->chain, run->length))
        return vh_image_duplicate(run->context, run->current, run->home, out);
    run->current->is_private = false;
    return vh_image_place(run->context, run->current, run->home, out);
}

static vh_status finish(vh_run *run, vh_image **out) {
    if (run->ended)
        return vh_fail(run->context, VH_ERROR_ARGUMENT, "the run has already ended");
    const bool committed = run->length > 0 && run->stages_done == run->length;
    while (run->stages_done < run->length) {
        if (out && run->stages_done + 1 == run->length)
            VH_TRY(aim_last_step(run, *out));
        VH_TRY(vh_run_advance(run));
    }
    if (out)
        VH_TRY(hand_over(run, out));
    return committed ? VH_OK : vh_run_commit(run);
}

vh_status vh_run_finish(vh_run *run, vh_image **out) {
    vh_image *result = out ? *out : NULL;
    const vh_status status = finish(run, out ? &result : NULL);
    run->ended = true;
    if (out && status == VH_OK)
        *out = result;
    else if (out && !*out)
        vh_image_free(result);
    return status;
}

vh_status vh_chain_run(vh_context *context, const vh_chain *chain, const vh_image *input,
                       vh_image **out) {
    vh_run *run;
    VH_TRY(vh_run_start(context, chain, input, 0, &run));
    const vh_status status = vh_run_finish(run, out);
    vh_run_free(run);
    return status;
}
