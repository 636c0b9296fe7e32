#include "steps/intensity/bias_mask.h"

#include "core/memory.h"
#include "kernels/bias_arithmetic.h"
#include "steps/segment/splits.h"
#include "util/elementary.h"

/* A voxel is hot if it is HOT_FACTOR times as bright as all but one in HOT_PART. */
enum { HOT_PART = 1000, HOT_FACTOR = 4 };

static vh_status count_between(const vh_job *job, double lower, double upper, const vh_bits *within,
                               int64_t *count) {
    const vh_block *mark = job->context->scratch;
    vh_bits bits;
    VH_TRY(vh_job_select(job, (vh_interval){lower, upper}, within, &bits));
    VH_TRY(job->backend->count(job->context, &bits, count));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

/* A CT has a peak of air, and fewer voxels between that and water. Noise around 0 has no such peak,
 * and padding has nothing between. The test of `require` would take some MRI for a crop of a CT. */
static vh_status refuse_ct(const vh_job *job) {
    int64_t air, edges, fat;
    VH_TRY(count_between(job, VH_DARKEST_AIR, -700, NULL, &air));
    if (air * 100 < vh_voxel_count(&job->in))
        return VH_OK;
    VH_TRY(count_between(job, -600, -200, NULL, &edges));
    VH_TRY(count_between(job, -200, -20, NULL, &fat));
    if (air < 2 * edges || vh_min(edges, fat) * 1000 < air)
        return VH_OK;
    return vh_fail(job->context, VH_ERROR_DATA,
                   "this looks like a CT in Hounsfield units, which has no bias field; leave out "
                   "`bias` or, to even out its shading all the same, put `rescale --offset 1024` "
                   "first");
}

/* Noise around 0 gives fewer negative voxels than there are positive ones with the object. */
static vh_status note_negatives(const vh_job *job, const vh_bits *within, int64_t positive) {
    int64_t negative;
    VH_TRY(count_between(job, -FLT_MAX, -FLT_TRUE_MIN, within, &negative));
    if (4 * negative > 3 * positive)
        vh_note_step(job->context,
                     "many voxels are negative, and the field is right only if 0 means no signal; "
                     "put `bias` before any step that shifts the values, such as `normalize`");
    return VH_OK;
}

static vh_status count_levels(const vh_job *job, const vh_bits *within, vh_histogram *histogram) {
    vh_bias_shrinking levels = {.in = job->in, .factors = {1, 1, 1}};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_UINT16, &levels.out));
    VH_TRY(job->backend->shrink_for_bias(job->context, &levels));
    vh_job on_levels = *job;
    on_levels.in = levels.out;
    return vh_job_histogram(&on_levels, within, histogram);
}

static double least_of_level(int32_t level) {
    return vh_key_float(level << VH_BIAS_LEVEL_SHIFT);
}

static double greatest_of_level(int32_t level) {
    return vh_key_float(((level + 1) << VH_BIAS_LEVEL_SHIFT) - 1);
}

static int64_t count_positive(const vh_histogram *histogram) {
    int64_t count = 0;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++)
        count += histogram->levels[bin] > 0 ? (int64_t)histogram->counts[bin] : 0;
    return count;
}

/* Takes the hot voxels out of the histogram, and returns a bound on the others. */
static double drop_hot_voxels(vh_histogram *histogram, int64_t positive) {
    int64_t bin = histogram->bin_count - 1;
    int64_t may_be_hot = vh_min(vh_divide_up(positive, HOT_PART), (positive - 1) / 2);
    while (may_be_hot >= (int64_t)histogram->counts[bin])
        may_be_hot -= (int64_t)histogram->counts[bin--];
    const double limit = fmin(HOT_FACTOR * greatest_of_level(histogram->levels[bin]), FLT_MAX);
    while (least_of_level(histogram->levels[histogram->bin_count - 1]) > limit)
        histogram->bin_count--;
    return limit;
}

/* Otsu's method would split an image without a background along its bias field. The threshold is
 * therefore 0 unless the lower class is at most half as bright as the upper one. */
static vh_status find_threshold(const vh_job *job, const vh_histogram *histogram, double limit,
                                double *threshold) {
    int32_t *values;
    VH_TRY(
        vh_scratch(job->context, VH_MEMORY_HOST, histogram->bin_count * sizeof *values, &values));
    int twos;
    frexp(limit, &twos);
    for (int64_t bin = 0; bin < histogram->bin_count; bin++)
        values[bin] = (int32_t)ldexp(least_of_level(histogram->levels[bin]), 24 - twos);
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
    *threshold = has_background && last_level > 0 ? greatest_of_level(last_level) : 0;
    if (job->in.type != VH_FLOAT32)
        *threshold = floor(*threshold);
    return VH_OK;
}

static vh_status refuse_without_voxels(const vh_job *job, const vh_bits *within) {
    return vh_fail(job->context, VH_ERROR_DATA,
                   "no voxel%s is positive and finite, so there is no signal to fit a field to; %s",
                   within ? " under --within" : "",
                   within ? "check the mask, or leave out --within"
                          : "give a magnitude image, before any step that shifts its values");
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
    vh_histogram histogram;
    VH_TRY(count_levels(job, within, &histogram));
    const int64_t positive = count_positive(&histogram);
    if (positive == 0)
        return refuse_without_voxels(job, within);
    if (is_signed)
        VH_TRY(note_negatives(job, within, positive));
    mask->limit = drop_hot_voxels(&histogram, positive);
    mask->threshold = 0;
    if (!within)
        VH_TRY(find_threshold(job, &histogram, mask->limit, &mask->threshold));
    const double span = (double)(VH_BIAS_BINS - 2 * VH_BIAS_MARGIN) / VH_BIAS_BINS_PER_UNIT;
    vh_interval usable = vh_interval_above(fmax(mask->threshold, mask->limit * vh_exp(-span)));
    usable.upper = mask->limit;
    VH_TRY(vh_job_select(job, usable, within, &mask->bits));
    VH_TRY(job->backend->count(context, &mask->bits, &mask->count));
    if (!within && mask->count * 100 < positive)
        vh_note_step(context, "Otsu's mask holds under 1%% of the positive voxels; if these are "
                              "not the whole object, give its mask with --within");
    return VH_OK;
}
