#include "core/memory.h"
#include "engine/job.h"
#include "steps/common/shares.h"

static vh_status check(vh_context *context, const void *given) {
    const vh_choose_options *options = given;
    VH_TRY(vh_check_reserved(context, options->reserved));
    const bool has_bound = !isnan(options->lower) || !isnan(options->upper);
    if (!options->overlap && !options->values)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give --overlap MASK, or --values IMAGE with --lower L or --upper U");
    if (options->values && !has_bound)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--values needs --lower L or --upper U; give a mask as --overlap");
    if (has_bound && !options->values)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--lower and --upper need an image to test; give that with --values");
    if (has_bound)
        VH_TRY(vh_check_bounds(context, options->lower, options->upper));
    return vh_check_shares(context, options->min_share, options->max_share);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    vh_plan_mask_of_masks(plan, 0.5);
    return vh_plan_connectivity(context, ((const vh_choose_options *)given)->connectivity, grid);
}

static vh_status select_matching(const vh_job *job, vh_bits *matching) {
    const vh_choose_options *options = job->options;
    vh_bits storage;
    const vh_bits *overlap;
    VH_TRY(vh_job_mask(job, options->overlap, options->values ? &storage : matching, &overlap));
    if (!options->values)
        return vh_job_own_mask(job, options->overlap, matching);
    vh_job on_values = *job;
    on_values.in = vh_job_volume(job, options->values);
    const vh_interval bounds = vh_interval_of(options->lower, options->upper);
    return vh_job_select(&on_values, vh_round_interval(on_values.in.type, bounds), overlap,
                         matching);
}

static vh_status run(const vh_job *job) {
    const vh_choose_options *options = job->options;
    vh_bits mask, matching, storage;
    const vh_bits *within;
    VH_TRY(vh_job_input_mask(job, &mask));
    VH_TRY(vh_job_mask(job, options->within, &storage, &within));
    VH_TRY(select_matching(job, &matching));

    const vh_interval passing = vh_passing_shares(options->min_share, options->max_share);
    vh_component_shares shares = {.counted = within ? within->words : mask.words,
                                  .matching = matching.words,
                                  .least = passing.lower,
                                  .greatest = passing.upper,
                                  .out = matching.words};
    /* In slabs the items run on the host, so the runs must be found there too. */
    const vh_backend *whole = vh_backend_for(job->context, job->backend->memory);
    VH_TRY(whole->find_components(job->context, &mask, vh_connectivity_of(options->connectivity),
                                  &shares.components));
    const int64_t runs = shares.components.run_count, words = vh_bits_word_count(&mask);
    VH_TRY(vh_job_counters(job, 2 * runs + 1, &shares.totals));
    shares.kept = shares.totals + 2 * runs;
    VH_TRY(VH_FOR_ITEMS(job, count_shares, &shares, vh_divide_up(words, VH_SHARE_WORDS)));
    VH_TRY(VH_FOR_ITEMS(job, judge_shares, &shares, runs));
    VH_TRY(VH_FOR_ITEMS(job, keep_judged, &shares, words));
    VH_TRY(vh_job_write_mask(job, &matching));
    uint64_t kept;
    VH_TRY(vh_memory_copy(job->context, &kept, VH_MEMORY_HOST, shares.kept, job->backend->memory,
                          sizeof kept));
    vh_report_add(job->context, "components", (double)kept);
    return VH_OK;
}

static const vh_option option_list[] = {
    VH_IMAGE_OPTION(vh_choose_options, overlap, "A voxel matches if it is in this mask"),
    {{.name = "values",
      .kind = VH_OPTION_IMAGE,
      .placeholder = "IMAGE",
      .summary = "A voxel matches if its value in this image is within the bounds",
      .role = VH_ROLE_VALUES},
     .offset = offsetof(vh_choose_options, values)},
    VH_BOUND_OPTIONS(vh_choose_options),
    VH_SHARE_OPTIONS(vh_choose_options),
    VH_IMAGE_OPTION(vh_choose_options, within, "Count only the voxels under this mask"),
    VH_CONNECTIVITY_OPTION(vh_choose_options),
};

static const vh_choose_options defaults = VH_CHOOSE_OPTIONS;

const vh_step vh_step_choose = {
    .info = {.name = "choose",
             .summary = "Keep a mask's components by their values, or by their overlap with a mask",
             .details =
                 "A component is kept whole if the share of its voxels that match is within the "
                 "limits, both included. Without a limit, one matching voxel is enough. If both "
                 "--overlap and --values are given, a voxel must pass both tests. A component with "
                 "no voxel under --within has the share 0. A share of 0.5 tests the median. To "
                 "choose by texture, give a filtered image; to choose by the side of the patient, "
                 "give the result of `coordinate`. Reports `voxels`, and the `components` kept.",
             .example =
                 "threshold --upper -500 choose --values @input --lower -900 --min-share 0.5"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_choose(vh_context *context, const vh_image *image, const vh_choose_options *options,
                    vh_image **out) {
    return vh_step_call(context, &vh_step_choose, image, options, out);
}
