#include "steps/intensity/bias_mask.h"

#include "core/memory.h"
#include "kernels/bias_arithmetic.h"
#include "steps/segment/splits.h"
#include "util/elementary.h"

/* A voxel is hot if it is HOT_FACTOR times as bright as all but one in HOT_PART. */
enum { HOT_PART = 1000, HOT_FACTOR = 4 };

/* A CT has a peak of air, and fewer voxels between that and water. Noise around 0 has no such peak,
 * and padding has nothing between. The test of `require` would take some MRI for a crop of a CT. */
static vh_status refuse_ct(const vh_job *job) {
    int64_t air, edges, fat;
    VH_TRY(vh_job_count(job, (vh_interval){VH_DARKEST_AIR, -700}, NULL, &air));
    if (air * 20 < vh_voxel_count(&job->in))
        return VH_OK;
    VH_TRY(vh_job_count(job, (vh_interval){-600, -200}, NULL, &edges));
    VH_TRY(vh_job_count(job, (vh_interval){-200, -20}, NULL, &fat));
    if (air < 2 * edges || (edges + fat) * 1000 < air)
        return VH_OK;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "this looks like a CT in Hounsfield units, which has no bias field; leave out "
                   "`bias` or, to even out its shading all the same, put `rescale --offset 1024` "
                   "first");
}

/* Noise around 0 gives fewer negative voxels than there are positive ones with the object. */
static vh_status note_negatives(const vh_job *job, const vh_bits *within, int64_t positive) {
    int64_t negative;
    VH_TRY(vh_job_count(job, (vh_interval){-FLT_MAX, -FLT_TRUE_MIN}, within, &negative));
    if (4 * negative > 3 * positive)
        vh_note_step(job->context,
                     "many voxels are negative, and the field is right only if 0 means no signal; "
                     "put `bias` before any step that shifts the values, such as `normalize`");
    return VH_OK;
}

static vh_status refuse_without_voxels(const vh_job *job, const vh_bits *within) {
    return vh_fail(job->context, VH_ERROR_DATA,
                   "no voxel%s is positive and finite, so there is no signal to fit a field to; %s",
                   within ? " under --within" : "",
                   within ? "check the mask, or leave out --within"
                          : "give a magnitude image, before any step that shifts its values");
}

/* This is a histogram of vh_bias_level without the hot voxels. */
typedef struct survey {
    vh_volume levels;
    vh_histogram histogram;
    float scale;
    int64_t positive; /* with the hot voxels */
    double limit;     /* those above it are hot */
    bool has_hot_voxels;
} survey;

/* Returns the value that lies `part` of the way through a level. */
static double value_of(const survey *found, int32_t level, double part) {
    const double start = vh_key_float(level << VH_BIAS_LEVEL_SHIFT);
    const double end = vh_key_float((level + 1) << VH_BIAS_LEVEL_SHIFT);
    return (start + part * (end - start)) / found->scale;
}

static void drop_hot_voxels(survey *found) {
    vh_histogram *histogram = &found->histogram;
    const int64_t positive = found->positive, all_bins = histogram->bin_count;
    int64_t may_be_hot = vh_min(vh_divide_up(positive, HOT_PART), (positive - 1) / 2);
    int64_t bin = all_bins - 1;
    while (may_be_hot >= (int64_t)histogram->counts[bin])
        may_be_hot -= (int64_t)histogram->counts[bin--];
    found->limit = HOT_FACTOR * value_of(found, histogram->levels[bin], 1);
    while (value_of(found, histogram->levels[histogram->bin_count - 1], 0) >= found->limit)
        histogram->bin_count--;
    found->has_hot_voxels = histogram->bin_count < all_bins;
}

/* The levels are aligned to the greatest voxel of `anchors`, so that they split an image alike at
 * any scale. The irrational factor keeps simple fractions of that voxel off their edges. */
static vh_status take_survey(const vh_job *job, const vh_bits *within, const vh_bits *anchors,
                             survey *found) {
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, &job->in, anchors, &range));
    if (range.finite_count == 0 || range.greatest <= 0)
        return refuse_without_voxels(job, within);
    int twos;
    found->scale =
        (float)(M_SQRT1_2 / 2 / frexp(vh_key_value(job->in.type, range.greatest), &twos));
    vh_bias_shrinking shrinking = {
        .in = job->in, .out = found->levels, .factors = {1, 1, 1}, .scale = found->scale};
    VH_TRY(job->backend->shrink_for_bias(job->context, &shrinking));
    vh_job on_levels = *job;
    on_levels.in = found->levels;
    vh_histogram *histogram = &found->histogram;
    VH_TRY(vh_job_histogram(&on_levels, within, histogram));
    found->positive = 0;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++)
        found->positive += histogram->levels[bin] > 0 ? (int64_t)histogram->counts[bin] : 0;
    if (found->positive == 0)
        return refuse_without_voxels(job, within);
    drop_hot_voxels(found);
    return VH_OK;
}

static vh_status survey_voxels(const vh_job *job, const vh_bits *within, survey *found) {
    VH_TRY(
        vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_UINT16, &found->levels));
    VH_TRY(take_survey(job, within, within, found));
    if (!found->has_hot_voxels)
        return VH_OK;
    vh_bits others;
    VH_TRY(vh_job_select(job, (vh_interval){0, found->limit}, within, &others));
    return take_survey(job, within, &others, found);
}

/* Otsu's method would split an image without a background along its bias field. The threshold is
 * therefore 0 unless the lower class is at most half as bright as the upper one. */
static vh_status find_threshold(const vh_job *job, const survey *found, double *threshold) {
    const vh_histogram *histogram = &found->histogram;
    int32_t *values;
    VH_TRY(
        vh_scratch(job->context, VH_MEMORY_HOST, histogram->bin_count * sizeof *values, &values));
    for (int64_t bin = 0; bin < histogram->bin_count; bin++)
        values[bin] =
            (int32_t)(value_of(found, histogram->levels[bin], 0.5) / found->limit * 0x1p24);
    vh_histogram linear = *histogram;
    linear.levels = values;
    const int32_t split = vh_otsu(&linear);
    double counts[2] = {0}, sums[2] = {0};
    int32_t last_level = 0;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++) {
        const bool is_upper = values[bin] > split;
        counts[is_upper] += (double)histogram->counts[bin];
        sums[is_upper] += (double)histogram->counts[bin] * values[bin];
        last_level = is_upper ? last_level : histogram->levels[bin];
    }
    const bool has_background = 2 * sums[0] * counts[1] < sums[1] * counts[0];
    *threshold = has_background && last_level > 0 ? value_of(found, last_level, 1) : 0;
    if (job->in.type != VH_FLOAT32)
        *threshold = floor(*threshold);
    return VH_OK;
}

vh_status vh_find_bias_mask(const vh_job *job, const vh_bits *within, vh_bias_mask *mask) {
    vh_context *context = job->context;
    const bool is_signed = vh_type_range(job->in.type).lower < 0;
    if (is_signed)
        VH_TRY(refuse_ct(job));
    if (within) {
        VH_TRY(job->backend->count(context, within, &mask->count));
        if (mask->count == 0)
            return vh_fail(context, VH_ERROR_DATA,
                           "--within is empty; check the mask, or leave it out to take Otsu's");
    }
    survey found;
    VH_TRY(survey_voxels(job, within, &found));
    if (is_signed)
        VH_TRY(note_negatives(job, within, found.positive));
    mask->limit = found.limit;
    mask->threshold = 0;
    if (!within)
        VH_TRY(find_threshold(job, &found, &mask->threshold));
    const double span = (double)(VH_BIAS_BINS - 2 * VH_BIAS_MARGIN) / VH_BIAS_BINS_PER_UNIT;
    vh_interval usable = vh_interval_above(fmax(mask->threshold, mask->limit * vh_exp(-span)));
    usable.upper = fmin(mask->limit, FLT_MAX);
    VH_TRY(vh_job_select(job, usable, within, &mask->bits));
    VH_TRY(job->backend->count(context, &mask->bits, &mask->count));
    if (mask->count == 0)
        return refuse_without_voxels(job, within);
    if (!within && mask->count * 100 < found.positive)
        return vh_fail(
            context, VH_ERROR_DATA,
            "Otsu's mask holds under 1%% of the positive voxels, and so may be only their "
            "brightest spots; give the object's mask with --within");
    return VH_OK;
}
