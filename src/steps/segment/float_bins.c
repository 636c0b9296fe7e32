#include "steps/segment/float_bins.h"

#include "core/memory.h"
#include "engine/job.h"
#include "steps/common/outliers.h"

/* A long-tailed distribution fills more than SPARSE_BINS, so it is not taken for outliers. */
enum { CONCENTRATED_BINS = 16, SPARSE_BINS = 64 };

/* The limit on each side of the inliers. Values farther out go into the last bin. */
enum { MAX_OUTER_BINS = 1 << 29 };

/* Whether the middle 98% of the voxels lie in a few bins, and most bins are empty. */
static bool is_concentrated(const vh_histogram *histogram, uint64_t voxels) {
    int64_t first = 0, last = histogram->bin_count - 1;
    for (uint64_t passed = histogram->counts[first]; passed <= voxels / 100;)
        passed += histogram->counts[++first];
    for (uint64_t passed = histogram->counts[last]; passed <= voxels / 100;)
        passed += histogram->counts[--last];
    return histogram->bin_count > 1 && histogram->bin_count <= SPARSE_BINS &&
           histogram->levels[last] - histogram->levels[first] < CONCENTRATED_BINS;
}

static vh_status count_narrow_bins(const vh_job *job, const vh_bits *within, vh_interval all,
                                   vh_interval inliers, vh_histogram *histogram) {
    const double width = (inliers.upper - inliers.lower) / VH_FLOAT_BINS;
    const double below = fmin(ceil((inliers.lower - all.lower) / width), MAX_OUTER_BINS);
    const double above = fmin(ceil((all.upper - inliers.upper) / width), MAX_OUTER_BINS);
    const vh_mapping mapping = {.kind = VH_MAP_WINDOW,
                                .lower = inliers.lower - below * width,
                                .upper = inliers.upper + above * width,
                                .top = below + VH_FLOAT_BINS + above};
    vh_bits finite;
    vh_job of_bins = *job;
    VH_TRY(vh_job_select(job, VH_FINITE, within, &finite));
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_INT32, &of_bins.in));
    VH_TRY(job->backend->map(job->context, &job->in, &mapping, &finite, &of_bins.in));
    VH_TRY(vh_job_histogram(&of_bins, &finite, histogram));
    histogram->first_edge = mapping.lower + width / 2;
    histogram->width = width;
    return VH_OK;
}

vh_status vh_job_float_bins(const vh_job *job, const vh_bits *within, vh_value_range range,
                            vh_histogram *histogram) {
    VH_TRY(vh_job_histogram_over(job, within, range, histogram));
    if (!is_concentrated(histogram, range.finite_count))
        return VH_OK;
    const vh_block *mark = job->context->scratch;
    vh_ranks ranks;
    vh_interval inliers;
    VH_TRY(vh_job_ranks(job, within, range, &ranks));
    VH_TRY(vh_find_inliers(&ranks, &inliers));
    vh_scratch_release(job->context, mark);
    const vh_interval all = {vh_key_float(range.least), vh_key_float(range.greatest)};
    if ((inliers.upper - inliers.lower) * VH_FLOAT_BINS >=
        (all.upper - all.lower) * CONCENTRATED_BINS)
        return VH_OK;
    return count_narrow_bins(job, within, all, inliers, histogram);
}
