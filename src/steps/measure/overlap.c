#include "steps/measure/overlap.h"

#include "steps/common/label_table.h"
#include "steps/measure/paired_names.h"
#include "steps/measure/surface_distances.h"

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

static double share(double part, double all) {
    return all > 0 ? part / all : NAN;
}

/* The surface figures are final here if either mask is empty, or if the two are equal. */
static vh_overlap count_overlap(int32_t label, const vh_label_sums sums[2], uint64_t shared,
                                double tolerance) {
    const double a = (double)sums[0].count, b = (double)sums[1].count, both = (double)shared;
    const double distance = a > 0 && b > 0 ? 0 : NAN;
    return (vh_overlap){.label = label,
                        .voxels_a = (int64_t)sums[0].count,
                        .voxels_b = (int64_t)sums[1].count,
                        .voxels_both = (int64_t)shared,
                        .dice = share(2 * both, a + b),
                        .jaccard = share(both, a + b - both),
                        .hd_mm = distance,
                        .hd95_mm = distance,
                        .assd_mm = distance,
                        .precision = share(both, a),
                        .recall = share(both, b),
                        .nsd = isnan(tolerance) || a + b == 0 ? NAN
                               : a > 0 && b > 0               ? 1.0
                                                              : 0.0,
                        .name = ""};
}

/* Takes the lowest label that is left in either table, with its sums in each. */
static int32_t take_label(const vh_label_table tables[2], int64_t next[2],
                          vh_label_sums label_sums[2]) {
    int64_t ids[2];
    for (int side = 0; side < 2; side++)
        ids[side] =
            next[side] < tables[side].query.count ? tables[side].query.ids[next[side]] : INT64_MAX;
    for (int side = 0; side < 2; side++)
        label_sums[side] = ids[side] <= ids[!side] ? tables[side].label_sums[next[side]++]
                                                   : (vh_label_sums)VH_EMPTY_LABEL_SUMS;
    return (int32_t)vh_min(ids[0], ids[1]);
}

vh_status vh_find_overlaps(const vh_job *job, const vh_volume labels[2], uint64_t both_set,
                           double tolerance) {
    vh_label_table tables[2];
    vh_label_sums sums[2];
    for (int side = 0; side < 2; side++) {
        VH_TRY(vh_list_labels(job, &labels[side], &tables[side]));
        VH_TRY(vh_sum_labels(job, side ? NULL : &labels[1], &tables[side]));
        sums[side] = vh_total_of_labels(&tables[side]);
    }
    const int64_t entries = tables[0].query.count + tables[1].query.count;
    VH_TRY(vh_report_reserve_rows(job->context, entries));
    vh_table *table = job->context->table;
    vh_comparison_row *whole = (vh_comparison_row *)table->rows + table->row_count - 1;
    whole->overlap = count_overlap(0, sums, both_set, tolerance);

    int64_t count = 0;
    for (int64_t next[2] = {0, 0}; next[0] + next[1] < entries; count++) {
        if (count % ROWS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)(next[0] + next[1]) / (double)entries));
        const int32_t label = take_label(tables, next, sums);
        vh_comparison_row *row = vh_add_comparison_row(table, job->volume);
        row->overlap = count_overlap(label, sums, sums[0].matching, tolerance);
        row->difference.differing_voxels =
            (int64_t)(sums[0].count + sums[1].count - 2 * sums[0].matching);
    }
    VH_TRY(vh_name_overlaps(job->context, whole + 1, count));
    VH_TRY(vh_measure_surfaces(job, labels, tolerance, whole, 1));
    if (count != 1)
        return vh_measure_surfaces(job, labels, tolerance, whole + 1, count);
    const vh_overlap only = whole[1].overlap;
    whole[1].overlap = whole->overlap;
    whole[1].overlap.label = only.label;
    whole[1].overlap.name = only.name;
    return VH_OK;
}
