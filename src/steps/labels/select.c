#include "engine/label_text.h"
#include "steps/labels/label_ranges.h"
#include "steps/labels/renumber.h"
#include "voxhalo/labels.h"

static const vh_option option_list[] = {
    {{.name = "labels",
      .kind = VH_OPTION_LABELS,
      .placeholder = "LIST",
      .summary = "The labels to keep, as numbers, ranges and names",
      .required = true},
     .offset = offsetof(vh_select_options, labels)},
};

static vh_status check(vh_context *context, const void *given) {
    for (const char *text = ((const vh_select_options *)given)->labels; text;) {
        vh_label_item item;
        VH_TRY(vh_read_label_item(context, &option_list->info, &text, &item));
        if (item.name[0] || item.last > 0)
            return VH_OK;
    }
    return vh_fail(context, VH_ERROR_ARGUMENT,
                   "0 is the background, so the result would be empty; `binarize invert` makes a "
                   "mask of the background");
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_select_options *options = given;
    VH_TRY(vh_plan_label_ranges(context, &option_list->info, options->labels, grid, plan));
    if (grid->content == VH_CONTENT_MASK)
        plan->content = VH_CONTENT_MASK;
    plan->numbers_components = grid->holds_components;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_select_options *options = job->options;
    return vh_renumber_listed(job, &option_list->info, options->labels);
}

static const vh_select_options defaults = VH_SELECT_OPTIONS;

const vh_step vh_step_select = {
    .info = {.name = "select",
             .summary = "Keep some labels, and clear the others",
             .details = "The listed labels keep their numbers and names, and all other voxels "
                        "become 0. The type stays. A list looks like 1,3-5,liver, and names match "
                        "in any letter case. One label alone is a mask for the steps that follow; "
                        "`binarize` makes one mask of several. It is an error if the image has "
                        "labels, but neither holds nor names any that is listed; list 0 too if "
                        "that may happen. Reports `voxels`.",
             .example = "threshold --classes 4 select --labels 1,3"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .prepare = vh_prepare_renumbering,
    .run = run,
};

vh_status vh_select(vh_context *context, const vh_image *image, const vh_select_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_select, image, options, out);
}
