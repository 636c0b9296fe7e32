/* Integers are ranked by their histogram. Sorting all floats would take several times as long, so
 * histograms first narrow them down to those near the percentile. */
#include "steps/common/percentiles.h"

#include "core/memory.h"
#include "steps/common/ranks.h"

/* Sorting one voxel in this many costs about as much as another histogram. */
enum { SORTED_PART = 16, MAX_NARROWINGS = 3 };

/* These are the voxels that may still have the wanted ranks. */
typedef struct candidates {
    const vh_bits *within;
    vh_bits storage;
    vh_value_range range;
    int64_t ranks[2]; /* among these voxels */
} candidates;

/* Keeps the candidates in an interval, which has `below` of them under it. */
static vh_status keep(const vh_job *job, vh_interval kept, int64_t below, candidates *left) {
    vh_bits bits;
    VH_TRY(vh_job_select(job, kept, left->within, &bits));
    left->storage = bits;
    left->within = &left->storage;
    left->ranks[0] -= below;
    left->ranks[1] -= below;
    return job->backend->value_range(job->context, &job->in, left->within, &left->range);
}

/* Keeps the bins that hold the ranks. The histogram is that of the candidates. */
static vh_status keep_bins(const vh_job *job, const vh_histogram *histogram, candidates *left) {
    int64_t first = 0, below = 0;
    while (below + (int64_t)histogram->counts[first] <= left->ranks[0])
        below += (int64_t)histogram->counts[first++];
    const int64_t last = first + (below + (int64_t)histogram->counts[first] <= left->ranks[1]);
    const int32_t end = histogram->levels[last] + 1;
    const double edge = histogram->edges[end];
    /* Only the last bin includes its upper edge. */
    const double upper = end == VH_FLOAT_BINS ? edge : nextafter(edge, -INFINITY);
    return keep(job, (vh_interval){histogram->edges[histogram->levels[first]], upper}, below, left);
}

/* No histogram splits a background of one value, which is usually 0 or the least one. This keeps
 * only that value, or only one side of it, wherever the ranks allow. */
static vh_status split_at_background(const vh_job *job, candidates *left) {
    const double least = vh_key_float(left->range.least);
    const double background = least < 0 && vh_key_float(left->range.greatest) >= 0 ? 0 : least;
    const double before = nextafter(background, -INFINITY);
    int64_t below, up_to;
    VH_TRY(vh_job_count(job, (vh_interval){-INFINITY, before}, left->within, &below));
    VH_TRY(vh_job_count(job, (vh_interval){-INFINITY, background}, left->within, &up_to));
    const int64_t *ranks = left->ranks;
    const double upper = ranks[1] < below ? before : ranks[1] < up_to ? background : INFINITY;
    if (ranks[0] >= up_to)
        return keep(job, vh_interval_above(background), up_to, left);
    return ranks[0] >= below ? keep(job, (vh_interval){background, upper}, below, left)
                             : keep(job, (vh_interval){-INFINITY, upper}, 0, left);
}

static bool are_equal(const candidates *left) {
    return vh_key_float(left->range.least) == vh_key_float(left->range.greatest);
}

static bool are_narrow(const vh_job *job, const candidates *left) {
    return are_equal(left) ||
           (int64_t)left->range.finite_count <= vh_voxel_count(&job->in) / SORTED_PART;
}

static vh_status read_ranks(const vh_ranks *ranks, const int64_t wanted[2], double values[2]) {
    VH_TRY(vh_value_of_rank(ranks, wanted[0], &values[0]));
    return vh_value_of_rank(ranks, wanted[1], &values[1]);
}

static vh_status find_floats(const vh_job *job, vh_histogram histogram, candidates *left,
                             double values[2]) {
    for (int round = 0; round < MAX_NARROWINGS && (round == 0 || !are_narrow(job, left)); round++) {
        if (round > 0)
            VH_TRY(vh_job_histogram_over(job, left->within, left->range, &histogram));
        VH_TRY(keep_bins(job, &histogram, left));
        if (!are_narrow(job, left))
            VH_TRY(split_at_background(job, left));
    }
    if (are_equal(left)) {
        values[0] = values[1] = vh_key_float(left->range.greatest);
        return VH_OK;
    }
    vh_ranks ranks;
    VH_TRY(vh_job_ranks(job, left->within, left->range, &ranks));
    return read_ranks(&ranks, left->ranks, values);
}

/* NumPy works from the nearer end, so that both ends are exact. Adding 0 turns -0 into 0. */
double vh_interpolate_percentile(const double ends[2], double part) {
    const double step = ends[1] - ends[0];
    return (part < 0.5 ? ends[0] + step * part : ends[1] - step * (1 - part)) + 0.0;
}

vh_status vh_job_percentiles(const vh_job *job, const vh_bits *within, int count, double *values) {
    vh_value_range range;
    vh_ranks all = {.job = job};
    VH_TRY(vh_job_finite_range(job, within, "percentile", &range));
    VH_TRY(vh_job_histogram_over(job, within, range, &all.histogram));
    for (int index = 0; index < count; index++) {
        const double position = (double)(range.finite_count - 1) * (values[index] / 100);
        candidates left = {.within = within,
                           .ranks = {(int64_t)floor(position), (int64_t)ceil(position)}};
        const vh_block *mark = job->context->scratch;
        double ends[2];
        VH_TRY(job->in.type == VH_FLOAT32 ? find_floats(job, all.histogram, &left, ends)
                                          : read_ranks(&all, left.ranks, ends));
        vh_scratch_release(job->context, mark);
        values[index] = vh_interpolate_percentile(ends, position - floor(position));
    }
    return VH_OK;
}
