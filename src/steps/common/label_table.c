#include "steps/common/label_table.h"

#include "core/memory.h"
#include "steps/common/histogram.h"
#include "steps/common/moments.h"

vh_status vh_list_labels(const vh_job *job, const vh_volume *labels, vh_label_table *table) {
    vh_job of_labels = *job;
    of_labels.in = *labels;
    vh_histogram histogram;
    VH_TRY(vh_job_histogram(&of_labels, NULL, &histogram));
    const int background = histogram.levels[0] == 0;
    *table = (vh_label_table){.query = {.labels = *labels,
                                        .ids = histogram.levels + background,
                                        .count = histogram.bin_count - background}};
    return VH_OK;
}

vh_status vh_sum_labels(const vh_job *job, const vh_volume *values, vh_label_table *table) {
    vh_label_query *query = &table->query;
    if (query->count == 0)
        return VH_OK;
    vh_scale *scales;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, query->count * sizeof *scales, &scales));
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, query->count * sizeof(vh_label_sums),
                      &table->label_sums));
    for (int64_t entry = 0; entry < query->count; entry++)
        scales[entry] = VH_NO_SCALE;
    query->scales = scales;
    if (values)
        query->values = *values;
    VH_TRY(job->backend->sum_labels(job->context, query, table->label_sums));
    if (!values || values->type != VH_FLOAT32)
        return VH_OK;
    for (int64_t entry = 0; entry < query->count; entry++)
        scales[entry] = vh_scale_for(table->label_sums[entry].values.least,
                                     table->label_sums[entry].values.greatest);
    return job->backend->sum_labels(job->context, query, table->label_sums);
}

vh_label_sums vh_total_of_labels(const vh_label_table *table) {
    vh_label_sums total = VH_EMPTY_LABEL_SUMS;
    for (int64_t entry = 0; entry < table->query.count; entry++)
        vh_label_sums_join(&total, &table->label_sums[entry]);
    return total;
}
