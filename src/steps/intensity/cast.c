#include "engine/job.h"
#include "steps/intensity/stored_rounding.h"

#include <inttypes.h>
#include <stdio.h>

static bool always_fits(vh_type from, vh_type to) {
    return vh_type_range(from).lower >= vh_type_range(to).lower &&
           vh_type_range(from).upper <= vh_type_range(to).upper;
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->type = (vh_type)((const vh_cast_options *)given)->type;
    /* Only uint8 is marked as a mask, and only integers as labels, also in a file. */
    if (plan->type == VH_FLOAT32)
        plan->content = VH_CONTENT_VALUES;
    else if (plan->content == VH_CONTENT_MASK && plan->type != VH_UINT8)
        plan->content = VH_CONTENT_LABELS;
    plan->numbers_components = grid->holds_components && plan->content == VH_CONTENT_LABELS;
    const bool fits = always_fits(grid->type, plan->type);
    plan->cut = fits ? VH_CUT_FREELY : VH_CUT_VOXELS;
    plan->one_pass = fits && grid->type != VH_INT32;
    plan->cpu_ns = fits ? 0.5 : 0.8;
    return VH_OK;
}

/* `rounded` is the range of the values that are not NaN. */
static vh_status check_fit(const vh_job *job, vh_interval rounded, uint64_t nan_count) {
    const char *name = vh_type_name(job->out.type);
    if (nan_count > 0)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "%s cannot hold NaN, and the image has %" PRIu64 "; put `nan --to 0` first",
                       name, nan_count);
    const vh_interval room = vh_type_range(job->out.type);
    if (rounded.lower >= room.lower && rounded.upper <= room.upper)
        return VH_OK;
    /* As a float32 bound, the greatest int32 would be rounded up, and would not fit either. */
    const double upper = job->out.type == VH_INT32 ? nextafterf((float)INT32_MAX, 0) : room.upper;
    char values[80] = "infinite values";
    if (isfinite(rounded.lower) && isfinite(rounded.upper))
        snprintf(values, sizeof values, "the values, %.10g to %.10g,", rounded.lower,
                 rounded.upper);
    return vh_fail(job->context, VH_ERROR_DATA,
                   "%s do not fit %s; put `clip --lower %.0f --upper %.0f` first", values, name,
                   room.lower, upper);
}

static vh_status check_voxels(const vh_job *job) {
    vh_value_range keys;
    VH_TRY(job->backend->value_range(job->context, &job->in, NULL, &keys));
    if (keys.nan_count == 0 && keys.finite_count < (uint64_t)vh_voxel_count(&job->in))
        return check_fit(job, (vh_interval){-INFINITY, INFINITY}, 0);
    return check_fit(job,
                     (vh_interval){rint(vh_key_value(job->in.type, keys.least)),
                                   rint(vh_key_value(job->in.type, keys.greatest))},
                     keys.nan_count);
}

static vh_status run(const vh_job *job) {
    if (job->given_image->unrounded && job->in.type == VH_FLOAT32 && job->out.type != VH_FLOAT32) {
        vh_rounded_values found;
        VH_TRY(vh_job_round_stored(job, &found));
        return check_fit(job, found.range, found.nan_count);
    }
    if (!always_fits(job->in.type, job->out.type))
        VH_TRY(check_voxels(job));
    VH_TRY(vh_job_note_lost_digits(job));
    const bool rounds = job->in.type == VH_FLOAT32 && job->out.type != VH_FLOAT32;
    const vh_mapping mapping = {.kind = rounds ? VH_MAP_ROUND : VH_MAP_COPY, .for_nan = NAN};
    return job->backend->map(job->context, &job->in, &mapping, NULL, &job->out);
}

static const char *const type_names[] = {
    [VH_UINT8] = "uint8", [VH_INT16] = "int16",     [VH_UINT16] = "uint16",
    [VH_INT32] = "int32", [VH_FLOAT32] = "float32", NULL};

static const vh_option option_list[] = {
    {{.name = "type",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "T",
      .summary = "The voxel type of the result",
      .required = true,
      .choices = type_names},
     .offset = offsetof(vh_cast_options, type)},
};

static const vh_cast_options defaults = VH_CAST_OPTIONS;

const vh_step vh_step_cast = {
    .info = {.name = "cast",
             .summary = "Convert to another voxel type",
             .details = "Each value is rounded to the nearest one of type T, with halves to even. "
                        "Nothing wraps around: a value that does not fit is an error, so use "
                        "`clip` first, and `nan` for NaN. A float64 or scaled image is rounded "
                        "from its full values, if no other step comes first. Masks and labels stay "
                        "labels in any integer type, and become plain values as float32.",
             .example = "gaussian --sigma 1 cast --type int16",
             .rounds_stored_values = true},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .copies_voxels = true,
    .plan = plan,
    .run = run,
};

vh_status vh_cast(vh_context *context, const vh_image *image, const vh_cast_options *options,
                  vh_image **out) {
    return vh_step_call(context, &vh_step_cast, image, options, out);
}
