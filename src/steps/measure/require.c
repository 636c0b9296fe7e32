#include "engine/job.h"
#include "engine/space.h"
#include "steps/common/shares.h"
#include "steps/measure/hounsfield.h"

#include <stdio.h>

/* Both must fit in an error, after the name of a file and the place in a recipe. */
enum { MAX_MESSAGE_BYTES = 500, FINDING_SIZE = 400 };

static bool takes_values(const void *given) {
    return ((const vh_require_options *)given)->hounsfield;
}

static vh_status check(vh_context *context, const void *given) {
    const vh_require_options *options = given;
    const vh_amount least = options->min_volume, greatest = options->max_volume;
    const bool tests_mask = options->overlap || !isnan(least.value) || !isnan(greatest.value);
    if (!options->overlap && !(isnan(options->min_share) && isnan(options->max_share)))
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "a share is that of the voxels in another mask; give it with --overlap");
    if (!tests_mask && !options->hounsfield)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "give --min-volume V, --max-volume V, --overlap MASK or --hounsfield");
    if (tests_mask && options->hounsfield)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "--hounsfield tests a scan, and the other options a mask; use two steps");
    if (least.unit == greatest.unit && least.value > greatest.value)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--min-volume %.10g is above --max-volume %.10g",
                       least.value, greatest.value);
    if (options->message && strlen(options->message) > MAX_MESSAGE_BYTES)
        return vh_fail(context, VH_ERROR_ARGUMENT, "--message may have only %d bytes",
                       MAX_MESSAGE_BYTES);
    return vh_check_shares(context, options->min_share, options->max_share);
}

static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    plan->cpu_ns = takes_values(given) ? 0 : 0.15;
    plan->reads_bits = plan->reads_mask_bits = !takes_values(given);
    return VH_OK;
}

/* The user's message comes first, and what was found follows it. */
static vh_status object(const vh_job *job, const char *finding) {
    const vh_require_options *options = job->options;
    char text[VH_MESSAGE_SIZE];
    if (options->message && options->message[0])
        snprintf(text, sizeof text, "%s (%s)", options->message, finding);
    else
        snprintf(text, sizeof text, "%s", finding);
    if (!options->warn)
        return vh_fail(job->context, VH_ERROR_DATA, "%s", text);
    if (job->volumes > 1)
        vh_note_step(job->context, "volume %lld: %s", (long long)job->volume, text);
    else
        vh_note_step(job->context, "%s", text);
    return VH_OK;
}

static vh_status test_units(const vh_job *job) {
    const char *fault, *remedy;
    VH_TRY(vh_find_hounsfield_fault(job, &fault, &remedy));
    if (!fault)
        return VH_OK;
    char finding[FINDING_SIZE];
    snprintf(finding, sizeof finding, "the values are not Hounsfield units: %s. %s", fault, remedy);
    return object(job, finding);
}

static vh_status object_to_volume(const vh_job *job, int64_t voxels, const char *relation,
                                  vh_amount limit) {
    char finding[FINDING_SIZE];
    const bool in_ml = limit.unit == VH_AMOUNT_ML;
    snprintf(finding, sizeof finding, "the mask has %.*g %s, which is %s than %.10g",
             in_ml ? 6 : 15, in_ml ? vh_millilitres(job->image, (double)voxels) : (double)voxels,
             in_ml ? "ml" : "voxels", relation, limit.value);
    return object(job, finding);
}

static vh_status test_share(const vh_job *job, const vh_bits *mask, int64_t voxels) {
    const vh_require_options *options = job->options;
    vh_bits storage;
    const vh_bits *overlap;
    int64_t shared;
    VH_TRY(vh_job_mask(job, options->overlap, &storage, &overlap));
    vh_bits both = *mask;
    VH_TRY(vh_job_combined(job, &both, VH_LOGIC_AND, overlap));
    VH_TRY(job->backend->count(job->context, &both, &shared));
    const double share = vh_share(shared, voxels);
    const vh_interval passing = vh_passing_shares(options->min_share, options->max_share);
    if (share >= passing.lower && share <= passing.upper)
        return VH_OK;
    char finding[FINDING_SIZE] = "no voxel of the mask is in the other";
    if (shared > 0)
        snprintf(finding, sizeof finding,
                 "a share of %.4g of the mask is in the other, which is %s than %.10g", share,
                 share < passing.lower ? "less" : "more",
                 share < passing.lower ? passing.lower : passing.upper);
    return object(job, finding);
}

static vh_status run(const vh_job *job) {
    const vh_require_options *options = job->options;
    if (options->hounsfield)
        return test_units(job);
    vh_bits storage;
    const vh_bits *mask;
    int64_t voxels;
    VH_TRY(vh_job_mask(job, job->image, &storage, &mask));
    VH_TRY(job->backend->count(job->context, mask, &voxels));
    vh_report_add(job->context, "voxels", (double)voxels);
    if ((double)voxels < vh_amount_in_voxels(job, options->min_volume))
        return object_to_volume(job, voxels, "less", options->min_volume);
    if ((double)voxels > vh_amount_in_voxels(job, options->max_volume))
        return object_to_volume(job, voxels, "more", options->max_volume);
    return options->overlap ? test_share(job, mask, voxels) : VH_OK;
}

/* clang-format off */
#define VOLUME_OPTION(field, typed, text) \
    {{.name = (typed), .kind = VH_OPTION_AMOUNT, .placeholder = "V", .summary = (text), \
      .max = INFINITY}, .offset = offsetof(vh_require_options, field)}
/* clang-format on */

static const vh_option option_list[] = {
    VOLUME_OPTION(min_volume, "min-volume", "The least volume in ml, or in voxels as 50vox"),
    VOLUME_OPTION(max_volume, "max-volume", "The greatest volume in ml, or in voxels as 50vox"),
    VH_IMAGE_OPTION(vh_require_options, overlap,
                    "Test the share of the current mask that is in this one"),
    VH_SHARE_OPTIONS(vh_require_options),
    {{.name = "hounsfield",
      .kind = VH_OPTION_FLAG,
      .summary = "Test that the values are those of a CT in Hounsfield units"},
     .offset = offsetof(vh_require_options, hounsfield)},
    {{.name = "message",
      .kind = VH_OPTION_TEXT,
      .placeholder = "TEXT",
      .summary = "What to say if a test fails"},
     .offset = offsetof(vh_require_options, message)},
    {{.name = "warn",
      .kind = VH_OPTION_FLAG,
      .summary = "Give a note and go on, instead of failing"},
     .offset = offsetof(vh_require_options, warn)},
};

static const vh_require_options defaults = VH_REQUIRE_OPTIONS;

const vh_step vh_step_require = {
    .info = {.name = "require",
             .summary = "Fail, in your own words, unless the current image passes a test",
             .details =
                 "Each volume must pass every given test, and the limits are included. Labels "
                 "count as one mask. With --overlap and no limit, one shared voxel is enough; an "
                 "empty mask has the share 0. A failure is an error of the data, so nothing is "
                 "written, and a batch goes on with its next input. The message is followed by "
                 "what was found. The current image stays as it is. Reports a mask's `voxels`.",
             .example = "threshold --upper -500 require --min-volume 100",
             .kind = VH_STEP_CHECK},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .takes_mask = true,
    .takes_values = takes_values,
    .check = check,
    .plan = plan,
    .run = run,
};

vh_status vh_require(vh_context *context, const vh_image *image,
                     const vh_require_options *options) {
    return vh_step_call(context, &vh_step_require, image, options, NULL);
}
