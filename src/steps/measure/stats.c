/* vh_stats */
#include "core/geometry.h"
#include "engine/labels.h"
#include "engine/space.h"
#include "steps/common/moments.h"
#include "steps/measure/label_table.h"
#include "steps/measure/pairing.h"

#include <stdlib.h>

enum { ROWS_BETWEEN_REPORTS = 1 << 16 };

struct vh_stats_table {
    vh_label_stats *rows;
    size_t count;
};

static vh_label_stats describe(const vh_job *job, const vh_label_table *label_table,
                               int64_t entry) {
    const vh_label_sums *sums = &label_table->label_sums[entry];
    vh_label_stats row = {.volume_index = job->volume,
                          .label = label_table->query.ids[entry],
                          .voxels = (int64_t)sums->count,
                          .volume_ml = vh_millilitres(job->image, (double)sums->count),
                          .centroid_ras = {NAN, NAN, NAN},
                          .finite_voxels = (int64_t)sums->values.count,
                          .mean = NAN,
                          .sd = NAN,
                          .min = NAN,
                          .max = NAN};
    for (int axis = 0; axis < 3; axis++) {
        row.centroid[axis] = (double)sums->position_sums[axis] / (double)sums->count;
        row.first[axis] = sums->first[axis];
        row.last[axis] = sums->last[axis];
    }
    if (job->image->geometry.placed)
        vh_voxel_to_world(&job->image->geometry, row.centroid, row.centroid_ras);
    if (row.finite_voxels > 0) {
        const vh_moments moments = {label_table->query.values.type,
                                    label_table->query.scales[entry], sums->values};
        row.mean = vh_mean(&moments);
        row.sd = sqrt(vh_variance(&moments));
        row.min = vh_key_value(moments.type, sums->values.least);
        row.max = vh_key_value(moments.type, sums->values.greatest);
    }
    return row;
}

static vh_status measure(const vh_job *job, const vh_image *image, void *result) {
    vh_stats_table *table = result;
    if (job->volume == 0)
        table->count = 0;
    VH_TRY(vh_require_spacing(job->context, job->image, VH_ALL_AXES));
    vh_volume labels = job->in;
    const vh_volume values = image ? vh_job_volume(job, image) : labels;
    int32_t greatest;
    vh_label_table label_table;
    if (job->volume == 0)
        VH_TRY(vh_require_stored_labels(job->context, "the label image", job->image));
    VH_TRY(vh_job_require_labels(job, "the label image", &labels, &greatest));
    VH_TRY(vh_list_labels(job, &labels, &label_table));
    VH_TRY(vh_sum_labels(job, image ? &values : NULL, &label_table));
    VH_TRY(vh_reserve(job->context, &table->rows, table->count, label_table.query.count,
                      sizeof *table->rows));
    for (int64_t entry = 0; entry < label_table.query.count; entry++) {
        if (entry % ROWS_BETWEEN_REPORTS == 0)
            VH_TRY(vh_progress(job->context, (double)entry / (double)label_table.query.count));
        table->rows[table->count++] = describe(job, &label_table, entry);
    }
    return VH_OK;
}

vh_status vh_stats(vh_context *context, const vh_image *labels, const vh_stats_options *given,
                   vh_stats_table **out) {
    static const vh_measurement stats = {"stats", "--image", 1.5, measure};
    if (!labels || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT, "stats: the labels and `out` must not be NULL");
    vh_stats_options options = VH_STATS_OPTIONS;
    VH_TRY(vh_merge_options(context, given, &options, sizeof options));
    vh_stats_table *table = calloc(1, sizeof *table);
    if (!table)
        return vh_fail_memory(context);
    const vh_status status = vh_measure(context, &stats, labels, options.image, table);
    if (status == VH_OK)
        *out = table;
    else
        vh_stats_free(table);
    return status;
}

const vh_label_stats *vh_stats_row(const vh_stats_table *table, size_t index) {
    return index < table->count ? &table->rows[index] : NULL;
}

void vh_stats_free(vh_stats_table *table) {
    if (table)
        free(table->rows);
    free(table);
}
