/* Li's threshold starts at the mean, and moves to the logarithmic mean of the two classes' means
 * until a move is at most half the least difference between values. Values are taken relative to
 * their minimum. */
#include "core/memory.h"
#include "steps/common/moments.h"
#include "steps/segment/splits.h"
#include "util/elementary.h"

/* The iteration is monotonic, so it ends; this limit only bounds the time. */
enum { MAX_MOVES = 10000 };

/* Integers come as a histogram; floats are summed again for each threshold. */
typedef struct population {
    const vh_job *job;
    const vh_bits *within;
    vh_histogram histogram;
    vh_scale scale;
    vh_sums all;
    double tolerance;
    bool tolerance_is_exact; /* otherwise the true one may be smaller */
} population;

static vh_status sum_up_to(const population *voxels, double threshold, vh_sums *sums) {
    const vh_job *job = voxels->job;
    if (job->in.type == VH_FLOAT32) {
        const vh_interval lower = {-INFINITY, voxels->scale.origin + threshold};
        const vh_block *mark = job->context->scratch;
        VH_TRY(job->backend->sum(job->context, &job->in, voxels->within,
                                 vh_selection_of(VH_FLOAT32, lower).greatest, voxels->scale, sums));
        vh_scratch_release(job->context, mark);
        return VH_OK;
    }
    VH_TRY(vh_progress(job->context, 0));
    const vh_histogram *histogram = &voxels->histogram;
    *sums = (vh_sums)VH_EMPTY_SUMS;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++) {
        const int64_t value = (int64_t)histogram->levels[bin] - histogram->levels[0];
        if ((double)value > threshold)
            break;
        sums->sum += (__int128)value * histogram->counts[bin];
        sums->count += histogram->counts[bin];
    }
    return VH_OK;
}

static vh_status prepare_floats(population *voxels, vh_value_range range) {
    const vh_job *job = voxels->job;
    voxels->scale = vh_scale_for(range.least, range.greatest);
    /* The least difference needs a sort. That between neighbours bounds it, and often suffices. */
    vh_difference_sums differences = VH_EMPTY_DIFFERENCE_SUMS;
    if (!voxels->within)
        VH_TRY(vh_job_neighbour_differences(job, &job->in, &differences));
    voxels->tolerance = differences.smallest / 2;
    return VH_OK;
}

static vh_status find_exact_tolerance(population *voxels) {
    const vh_job *job = voxels->job;
    vh_volume sorted;
    vh_difference_sums differences;
    VH_TRY(vh_job_sort(job, voxels->within, (int64_t)voxels->all.count, &sorted));
    VH_TRY(vh_job_neighbour_differences(job, &sorted, &differences));
    voxels->tolerance = differences.smallest / 2;
    voxels->tolerance_is_exact = true;
    return VH_OK;
}

static void prepare_integers(population *voxels) {
    voxels->scale = (vh_scale){voxels->histogram.levels[0], 1};
    voxels->tolerance = 0.5;
    voxels->tolerance_is_exact = true;
}

static double mean_of(const population *voxels, __int128 sum, uint64_t count) {
    return sum > 0 ? (double)sum / (double)count / voxels->scale.factor : 0;
}

vh_status vh_li(const vh_job *job, const vh_unpadded *counted, double *threshold) {
    population voxels = {.job = job, .within = counted->within, .histogram = counted->histogram};
    if (job->in.type == VH_FLOAT32)
        VH_TRY(prepare_floats(&voxels, counted->range));
    else
        prepare_integers(&voxels);
    VH_TRY(sum_up_to(&voxels, INFINITY, &voxels.all));
    double next = mean_of(&voxels, voxels.all.sum, voxels.all.count), move = 0;
    for (int moves = 0; moves == 0 || (move > voxels.tolerance && moves < MAX_MOVES); moves++) {
        vh_sums lower;
        VH_TRY(sum_up_to(&voxels, next, &lower));
        const double low = mean_of(&voxels, lower.sum, lower.count);
        const double high =
            mean_of(&voxels, voxels.all.sum - lower.sum, voxels.all.count - lower.count);
        if (low == 0 || high <= low)
            break;
        const double previous = next;
        next = (low - high) / (vh_log(low) - vh_log(high));
        move = fabs(next - previous);
        if (move > 0 && move <= voxels.tolerance && !voxels.tolerance_is_exact)
            VH_TRY(find_exact_tolerance(&voxels));
    }
    *threshold = voxels.scale.origin + next;
    return VH_OK;
}
