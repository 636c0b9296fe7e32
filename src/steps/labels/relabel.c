#include "steps/labels/label_ranges.h"
#include "steps/labels/renumber.h"
#include "voxhalo/labels.h"

static const char *const order_names[] = {[VH_ORDER_NONE] = "none", [VH_ORDER_SIZE] = "size", NULL};

static const vh_option option_list[] = {
    {{.name = "map",
      .kind = VH_OPTION_LABEL_MAP,
      .placeholder = "MAP",
      .summary = "The old labels, as numbers, ranges or names, and the new number of each"},
     .offset = offsetof(vh_relabel_options, map)},
    {{.name = "by",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "ORDER",
      .summary = "Number all labels from 1 in this order",
      .default_text = "none",
      .choices = order_names},
     .offset = offsetof(vh_relabel_options, by)},
};

static const vh_option_info *const map_option = &option_list[0].info;

static vh_status check(vh_context *context, const void *given) {
    const vh_relabel_options *options = given;
    VH_TRY(vh_check_reserved(context, options->reserved));
    if (!options->map == (options->by == VH_ORDER_NONE))
        return vh_fail(context, VH_ERROR_ARGUMENT, "give either --map or --by%s",
                       options->map ? ", not both" : ", as in `relabel --by size`");
    return vh_check_label_map(context, map_option, options->map);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const vh_relabel_options *options = given;
    VH_TRY(vh_plan_label_ranges(context, map_option, options->map, grid, plan));
    if (options->map)
        return VH_OK;
    plan->numbers_components = grid->holds_components;
    plan->cut = VH_CUT_NEVER;
    plan->cpu_ns += 0.8;
    return VH_OK;
}

static vh_status run(const vh_job *job) {
    const vh_relabel_options *options = job->options;
    return options->map ? vh_renumber_listed(job, map_option, options->map)
                        : vh_renumber_by_size(job);
}

static const vh_relabel_options defaults = VH_RELABEL_OPTIONS;

const vh_step vh_step_relabel = {
    .info = {.name = "relabel",
             .summary = "Renumber or merge labels",
             .details =
                 "A map like 10-11=1,liver=2 is applied all at once, so 1=2,2=1 swaps two labels. "
                 "Labels that it leaves out stay as they are, and 0 may be on either side. The "
                 "type stays if it holds every new number, and otherwise becomes the smallest "
                 "that does. In the order `size`, the labels of each volume are numbered from 1: "
                 "the one with the most voxels first, and the lower label on a tie. Names follow "
                 "their labels, but a label that is merged from different ones has none. Reports "
                 "`voxels`, and with --by also `labels`.",
             .example = "threshold --classes 4 relabel --map 1=0,2-3=1"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .prepare = vh_prepare_renumbering,
    .run = run,
};

vh_status vh_relabel(vh_context *context, const vh_image *image, const vh_relabel_options *options,
                     vh_image **out) {
    return vh_step_call(context, &vh_step_relabel, image, options, out);
}
