#include "steps/common/histogram.h"

#include "core/memory.h"
#include "engine/interval.h"

/* For a wider range of values, int32 voxels are sorted instead of counted in bins. */
enum { MAX_DENSE_BINS = 1 << 20 };

/* Follows the float32 arithmetic of numpy.linspace, so that voxels on an edge get NumPy's bin. */
static void make_float_bins(float least, float greatest, vh_bins *bins) {
    const float step = (greatest - least) / VH_FLOAT_BINS;
    const double wide_step = ((double)greatest - least) / VH_FLOAT_BINS;
    bins->count = VH_FLOAT_BINS;
    bins->bins_per_unit = 1 / (float)wide_step;
    for (int edge = 0; edge < VH_FLOAT_BINS; edge++) {
        const float value =
            isfinite(step) ? (float)edge * step + least : (float)(edge * wide_step + least);
        bins->edges[edge] = fminf(value, greatest);
    }
    bins->edges[VH_FLOAT_BINS] = greatest;
}

vh_status vh_job_sort(const vh_job *job, const vh_bits *within, int64_t count, vh_volume *sorted) {
    const vh_volume row = {.nx = count, .ny = 1, .nz = 1};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &row, job->in.type, sorted));
    return job->backend->sort(job->context, &job->in, within, sorted);
}

static vh_status count_sorted(const vh_job *job, const vh_bits *within, int64_t voxels,
                              vh_histogram *histogram) {
    vh_volume sorted;
    int32_t *levels;
    uint64_t *counts;
    int64_t distinct;
    VH_TRY(vh_job_sort(job, within, voxels, &sorted));
    VH_TRY(job->backend->tabulate(job->context, &sorted, &levels, &counts, &distinct));
    *histogram = (vh_histogram){.bin_count = distinct, .levels = levels, .counts = counts};
    return VH_OK;
}

static vh_status fail_empty(const vh_job *job, const vh_bits *within, const char *wanted) {
    return vh_fail(job->context, VH_ERROR_DATA, "%s, so no %s can be found",
                   within ? "--within holds no voxel with a finite value"
                          : "no voxel has a finite value",
                   wanted);
}

vh_status vh_job_finite_range(const vh_job *job, const vh_bits *within, const char *wanted,
                              vh_value_range *range) {
    VH_TRY(job->backend->value_range(job->context, &job->in, within, range));
    return range->finite_count ? VH_OK : fail_empty(job, within, wanted);
}

vh_status vh_job_count(const vh_job *job, vh_interval interval, const vh_bits *within,
                       int64_t *count) {
    const vh_block *mark = job->context->scratch;
    vh_bits bits;
    VH_TRY(vh_job_select(job, interval, within, &bits));
    VH_TRY(job->backend->count(job->context, &bits, count));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

/* Moves the non-zero counts to the front, records their levels, and returns how many there are. */
static int64_t drop_empty_bins(const vh_bins *bins, uint64_t *counts, int32_t *levels) {
    static const uint64_t none[64];
    int64_t used = 0;
    for (int32_t first = 0; first < bins->count; first += VH_COUNT(none)) {
        const int64_t length = vh_min(VH_COUNT(none), bins->count - first);
        if (memcmp(counts + first, none, length * sizeof *none) == 0)
            continue;
        for (int32_t bin = first; bin < first + length; bin++) {
            levels[used] = bins->first + bin;
            counts[used] = counts[bin];
            used += counts[bin] > 0;
        }
    }
    return used;
}

vh_status vh_job_histogram_over(const vh_job *job, const vh_bits *within, vh_value_range range,
                                vh_histogram *histogram) {
    const bool is_float = job->in.type == VH_FLOAT32;
    const int64_t span = (int64_t)range.greatest - range.least + 1;
    if (!is_float && span > MAX_DENSE_BINS)
        return count_sorted(job, within, (int64_t)range.finite_count, histogram);

    vh_bins *bins;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, sizeof *bins, &bins));
    *bins = (vh_bins){.first = is_float ? 0 : range.least, .count = is_float ? 0 : (int32_t)span};
    if (is_float)
        make_float_bins(vh_key_float(range.least), vh_key_float(range.greatest), bins);
    int32_t *levels;
    uint64_t *counts;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bins->count * sizeof *levels, &levels));
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, bins->count * sizeof *counts, &counts));
    VH_TRY(job->backend->histogram(job->context, &job->in, within, bins, counts));

    const int64_t used = drop_empty_bins(bins, counts, levels);
    *histogram = (vh_histogram){.bin_count = used,
                                .levels = levels,
                                .counts = counts,
                                .edges = is_float ? bins->edges : NULL};
    return used ? VH_OK : fail_empty(job, within, "threshold");
}

vh_status vh_job_histogram(const vh_job *job, const vh_bits *within, vh_histogram *histogram) {
    vh_value_range range = VH_EMPTY_VALUE_RANGE;
    if (vh_type_size(job->in.type) < 4 && job->context->report.device == VH_DEVICE_CUDA) {
        /* On the GPU, a bin for every value of the type costs less than a pass to find the
         * range. */
        range.least = (int32_t)vh_type_range(job->in.type).lower;
        range.greatest = (int32_t)vh_type_range(job->in.type).upper;
    } else {
        VH_TRY(vh_job_finite_range(job, within, "threshold", &range));
    }
    return vh_job_histogram_over(job, within, range, histogram);
}

double vh_level_value(const vh_histogram *histogram, int32_t level) {
    if (histogram->width > 0)
        return histogram->first_edge + level * histogram->width;
    if (!histogram->edges)
        return level;
    return (float)(((double)histogram->edges[level] + histogram->edges[level + 1]) / 2);
}
