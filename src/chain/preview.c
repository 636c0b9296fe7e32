/* A picture as a stage of a chain, and the names that a picture may not take. */
#include "chain/preview.h"

#include "chain/shown.h"

#include <stdlib.h>
#include <string.h>

static vh_status draw(vh_context *context, const vh_writing *writing) {
    vh_picture picture = {0};
    memcpy(&picture.options, writing->options, sizeof picture.options);
    vh_image grid, *background = NULL;
    vh_status status = vh_run_picture(writing->run, &picture, &grid, &background);
    if (status == VH_OK)
        status = vh_view_add(context, writing->outputs, &picture, writing->path);
    if (status == VH_OK)
        vh_report_add(context, "as_labels", picture.options.mask != NULL);
    vh_image_free(background);
    return status;
}

static const vh_step preview = {
    .info = {.name = "preview",
             .operand = "PNG",
             .summary = "Picture the current image over the input",
             .details = "It has no word of its own: --preview and vh_chain_append_preview add it.",
             .example = "",
             .kind = VH_STEP_WRITE},
    .write = draw};

_Static_assert(sizeof(vh_view_options) <= sizeof(vh_any_options), "a stage holds the options");

static vh_status protect_input(vh_context *context, const char *picture, const char *input) {
    vh_path_overlap overlap = VH_OVERLAP_NONE;
    if (input)
        VH_TRY(vh_find_overlap(context, picture, input, VH_PATH_READ, &overlap));
    if (overlap == VH_OVERLAP_WHOLE)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: the picture would replace the input %s; give it another name", picture,
                       input);
    if (overlap == VH_OVERLAP_FOLDER)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "%s: the picture would become a slice of the input %s; put it elsewhere",
                       picture, input);
    return VH_OK;
}

vh_status vh_view_check(vh_context *context, const char *path, const char *input,
                        const vh_chain *chain) {
    VH_TRY(vh_check_picture(context, path));
    VH_TRY(protect_input(context, path, input));
    for (size_t index = 0; chain && index < chain->length; index++) {
        const vh_stage *stage = &chain->stages[index];
        for (size_t option = 0; option < VH_MAX_OPTIONS; option++)
            VH_TRY(protect_input(context, path, stage->sources[option].path));
        vh_path_overlap overlap = VH_OVERLAP_NONE;
        if (stage->step->info.kind == VH_STEP_WRITE && stage->operand != path)
            VH_TRY(vh_find_overlap(context, stage->operand, path, VH_PATH_WRITTEN, &overlap));
        if (overlap != VH_OVERLAP_NONE)
            return vh_fail(context, VH_ERROR_ARGUMENT,
                           "%s: another output already has this name; give the picture its own",
                           path);
    }
    return VH_OK;
}

vh_status vh_check_previews(vh_context *context, const vh_chain *chain, const char *input) {
    for (size_t index = 0; chain->has_preview && index < chain->length; index++)
        if (chain->stages[index].step->write == draw)
            VH_TRY(vh_view_check(context, chain->stages[index].operand, input, chain));
    return VH_OK;
}

vh_status vh_chain_append_preview(vh_context *context, vh_chain *chain,
                                  const vh_view_options *options, const char *path) {
    vh_view_options taken;
    VH_TRY(vh_view_take_options(context, options, &taken));
    if (!chain || taken.mask || taken.values || taken.grid)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a preview needs a chain, and options that hold no image");
    VH_TRY(vh_view_check(context, path, NULL, chain));
    char *operand = strdup(path);
    vh_stage *stage = operand ? vh_chain_add_stage(chain, &preview) : NULL;
    if (!stage) {
        free(operand);
        return vh_fail_memory(context);
    }
    chain->has_preview = true;
    stage->operand = operand;
    memcpy(stage->options.bytes, &taken, sizeof taken);
    return VH_OK;
}
