/* Takes a run to its end: gives its files their names, and its result to the caller. */
#include "chain/run.h"
#include "voxhalo/approval.h"

void vh_run_set_approval(vh_run *run, vh_approve_fn approve, void *user) {
    run->outputs.approve = approve;
    run->outputs.approve_user = user;
}

static vh_status commit(vh_run *run) {
    VH_TRY(vh_progress(run->context, 1));
    const double start = vh_now_ms();
    VH_TRY(vh_outputs_commit(run->context, &run->outputs));
    if (run->length > 0 && vh_step_saves(run->chain->stages[run->length - 1].step))
        run->context->report.compute_ms += vh_now_ms() - start;
    return VH_OK;
}

vh_status vh_run_step(vh_run *run) {
    VH_TRY(vh_run_advance(run));
    return run->stages_done == run->length ? commit(run) : VH_OK;
}

static vh_status return_result(const vh_run *run, vh_image **out) {
    if (!run->current)
        return vh_fail(run->context, VH_ERROR_ARGUMENT,
                       "the result went straight to its file; end the chain with another step");
    if (*out == run->into && *out == run->current)
        return VH_OK;
    if (*out)
        return vh_image_overwrite(run->context, *out, run->current);
    /* The input and the added images are the caller's own, so a result must not be one of them. */
    const size_t made_at = vh_made_at(run->chain, run->length);
    const vh_stage *maker = made_at ? &run->chain->stages[made_at - 1] : NULL;
    if (!maker || (maker->step->info.kind == VH_STEP_RECALL && maker->sources->image))
        return vh_image_duplicate(run->context, run->current, run->input_memory, out);
    run->current->is_private = false;
    return vh_image_place(run->context, run->current, run->input_memory, out);
}

static vh_status finish(vh_run *run, vh_image **out) {
    if (run->ended)
        return vh_fail(run->context, VH_ERROR_ARGUMENT, "the run has already ended");
    const bool committed = run->length > 0 && run->stages_done == run->length;
    while (run->stages_done < run->length) {
        /* The last step may write straight into the caller's image. */
        if (out && !run->into && run->stages_done + 1 + vh_run_does_next_too(run) == run->length) {
            run->into = *out ? vh_image_retain(*out) : NULL;
            run->for_host = run->input_memory == VH_MEMORY_HOST;
        }
        VH_TRY(vh_run_advance(run));
    }
    if (out)
        VH_TRY(return_result(run, out));
    return committed ? VH_OK : commit(run);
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
    VH_TRY(vh_run_start(context, chain, input, VH_RUN_OMIT_IMAGES, &run));
    const vh_status status = vh_run_finish(run, out);
    vh_run_free(run);
    return status;
}
