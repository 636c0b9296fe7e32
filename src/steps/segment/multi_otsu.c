/* Multi-Otsu by dynamic programming. The best end of a class is monotonic in its start, so divide
 * and conquer takes O(n log n) for each class instead of O(n^2). */
#include "core/memory.h"
#include "steps/segment/splits.h"

#include <float.h>
#include <inttypes.h>

enum { STARTS_BETWEEN_REPORTS = 1 << 20 };

/* Prefix sums over the bins. Their differences are right even if they have wrapped. */
typedef struct prefix_sums {
    unsigned __int128 sum, squares;
    uint64_t count;
} prefix_sums;

typedef struct layer {
    const prefix_sums *before;
    const double *rest; /* by start: the least cost from there, with one class fewer */
    double *cost;       /* the same with this layer's classes */
    int64_t *next;      /* and where its second class starts */
} layer;

/* The sum of squared deviations in the bins [start, end). It is exact until the division. */
static double class_cost(const prefix_sums *before, int64_t start, int64_t end) {
    const uint64_t count = before[end].count - before[start].count;
    const unsigned __int128 sum = before[end].sum - before[start].sum;
    return (double)((before[end].squares - before[start].squares) * count - sum * sum) /
           (double)count;
}

static void solve_start(const layer *work, int64_t start, int64_t first_end, int64_t last_end) {
    double best = INFINITY;
    for (int64_t end = first_end; end <= last_end; end++) {
        const double cost = class_cost(work->before, start, end) + work->rest[end];
        /* The same classes in another order may round differently, but are no better. */
        if (cost < best * (1 - VH_MAX_LIST * DBL_EPSILON)) {
            best = cost;
            work->next[start] = end;
        }
    }
    work->cost[start] = best;
}

/* Starts are solved from coarse to fine, each between the answers of two that are done. */
static vh_status solve_layer(vh_context *context, double done, const layer *work, int64_t starts,
                             int64_t last_end) {
    for (int64_t stride = INT64_C(1) << VH_HIGHEST_BIT(starts); stride > 0; stride /= 2) {
        for (int64_t start = stride - 1; start < starts; start += 2 * stride) {
            if (start % STARTS_BETWEEN_REPORTS < 2 * stride)
                VH_TRY(vh_progress(context, done));
            const int64_t first =
                vh_max(start + 1, start >= stride ? work->next[start - stride] : 0);
            const int64_t last = start + stride < starts ? work->next[start + stride] : last_end;
            solve_start(work, start, first, last);
        }
    }
    return VH_OK;
}

vh_status vh_multi_otsu(vh_context *context, const vh_histogram *histogram, int classes,
                        double *thresholds) {
    const int64_t bins = histogram->bin_count;
    if (bins < classes)
        return vh_fail(context, VH_ERROR_DATA,
                       "--classes %d needs as many different %s, but the voxels have only %" PRId64,
                       classes, histogram->edges || histogram->width > 0 ? "bins" : "values", bins);
    prefix_sums *before;
    double *costs;
    int64_t *nexts;
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (bins + 1) * sizeof *before, &before));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, 2 * bins * sizeof *costs, &costs));
    VH_TRY(vh_scratch(context, VH_MEMORY_HOST, (classes - 1) * bins * sizeof *nexts, &nexts));
    before[0] = (prefix_sums){0, 0, 0};
    for (int64_t bin = 0; bin < bins; bin++) {
        if (bin % STARTS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(context, 0));
        const unsigned __int128 level = (int64_t)histogram->levels[bin] - histogram->levels[0];
        const uint64_t count = histogram->counts[bin];
        before[bin + 1] =
            (prefix_sums){before[bin].sum + level * count,
                          before[bin].squares + level * level * count, before[bin].count + count};
    }
    for (int64_t start = 0; start < bins; start++)
        costs[start] = class_cost(before, start, bins);
    for (int cuts = 1; cuts < classes; cuts++) {
        const layer work = {before, costs + (cuts - 1) % 2 * bins, costs + cuts % 2 * bins,
                            nexts + (cuts - 1) * bins};
        VH_TRY(solve_layer(context, (double)cuts / classes, &work,
                           cuts + 1 < classes ? bins - cuts : 1, bins - cuts));
    }
    int64_t start = 0;
    for (int cuts = classes - 1; cuts > 0; cuts--) {
        start = nexts[(cuts - 1) * bins + start];
        *thresholds++ = vh_level_value(histogram, histogram->levels[start - 1]);
    }
    return VH_OK;
}
