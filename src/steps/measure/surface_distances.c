#include "steps/measure/surface_distances.h"

#include "core/memory.h"
#include "steps/common/label_ranks.h"
#include "steps/common/moments.h"
#include "steps/common/point_search.h"

/* A list of distances is summed as a volume with slices of this shape, which suits sum_labels. */
enum { ROW_POINTS = 256, SLICE_ROWS = 32 };

/* These describe the distances from the surface of each label to the same label's other surface. */
typedef struct directed {
    vh_label_table table;
    vh_label_ranks ranks;
} directed;

/* One rounding of float32 is allowed for, so that 3 voxels of 0.1 mm are within 0.3 mm. */
static int64_t limit_of(double tolerance) {
    if (isnan(tolerance))
        return INT32_MIN;
    const float bound = (float)fmin(fabs(tolerance), FLT_MAX);
    return vh_float_key(bound) + INT64_C(1) + (bound > 0);
}

static vh_status measure_from(const vh_job *job, vh_search search, double tolerance,
                              directed *found) {
    VH_TRY(vh_search_points(job, &search));
    const vh_volume shape = {
        .nx = ROW_POINTS,
        .ny = SLICE_ROWS,
        .nz = vh_divide_up(search.queries.count, (int64_t)ROW_POINTS * SLICE_ROWS)};
    vh_volume labels, distances;
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &shape, VH_INT32, &labels));
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &shape, VH_FLOAT32, &distances));
    const vh_distance_list list = {search.queries, search.squares, labels.data, distances.data};
    VH_TRY(VH_FOR_ITEMS(job, list_distances, &list, vh_voxel_count(&shape)));
    VH_TRY(vh_list_labels(job, &labels, &found->table));
    VH_TRY(vh_sum_labels(job, &distances, &found->table));
    static const double percent = 95;
    found->ranks = (vh_label_ranks){
        .table = &found->table, .percents = &percent, .count = 1, .limit = limit_of(tolerance)};
    return vh_rank_labels(job, &found->ranks);
}

static vh_status describe(vh_context *context, const directed sides[2], vh_overlap *overlap) {
    double points = 0, total = 0, within = 0;
    overlap->hd_mm = overlap->hd95_mm = 0;
    for (int side = 0; side < 2; side++) {
        const vh_label_table *table = &sides[side].table;
        const int64_t entry = vh_label_index(&table->query, (int32_t)vh_max(overlap->label, 1));
        const vh_moments moments = {VH_FLOAT32, table->query.scales[entry],
                                    table->label_sums[entry].values};
        if (moments.sums.count < table->label_sums[entry].count)
            return vh_fail(context, VH_ERROR_DATA,
                           "the distances are too long for float32; check the spacing");
        double ends[2];
        const double part = vh_percentile_ends(&sides[side].ranks, entry, 0, ends);
        overlap->hd_mm = fmax(overlap->hd_mm, vh_key_float(moments.sums.greatest));
        overlap->hd95_mm = fmax(overlap->hd95_mm, ends[0] + part * (ends[1] - ends[0]));
        points += (double)moments.sums.count;
        total += vh_mean(&moments) * (double)moments.sums.count;
        within += (double)sides[side].ranks.below[entry];
    }
    overlap->assd_mm = total / points;
    overlap->nsd = isnan(overlap->nsd) ? NAN : within / points;
    return VH_OK;
}

static bool has_distances(const vh_overlap *overlap) {
    return overlap->voxels_a > 0 && overlap->voxels_b > 0 && overlap->dice < 1;
}

vh_status vh_measure_surfaces(const vh_job *job, const vh_volume labels[2], double tolerance,
                              vh_comparison_row *rows, int64_t count) {
    bool is_needed = false;
    for (int64_t row = 0; row < count; row++)
        is_needed |= has_distances(&rows[row].overlap);
    if (!is_needed)
        return VH_OK;
    const vh_block *mark = job->context->scratch;
    const vh_metric metric = vh_grid_metric(job->image);
    const int32_t greatest = (int32_t)rows[count - 1].overlap.label;
    vh_points surfaces[2];
    for (int side = 0; side < 2; side++) {
        vh_bits bits;
        VH_TRY(vh_select_surfaces(job, &labels[side], greatest > 0, &bits));
        VH_TRY(vh_list_points(job, &metric, &bits, greatest ? &labels[side] : NULL, greatest,
                              &surfaces[side]));
    }
    directed sides[2];
    for (int side = 0; side < 2; side++) {
        const vh_search search = {.queries = surfaces[side],
                                  .targets = {.metric = metric, .points = surfaces[!side]}};
        VH_TRY(measure_from(job, search, tolerance, &sides[side]));
    }
    for (int64_t row = 0; row < count; row++)
        if (has_distances(&rows[row].overlap))
            VH_TRY(describe(job->context, sides, &rows[row].overlap));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
