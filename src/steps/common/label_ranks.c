#include "steps/common/label_ranks.h"

#include "core/memory.h"

static double position_of(const vh_label_ranks *ranks, int64_t entry, int index) {
    const double count = (double)ranks->table->label_sums[entry].values.count;
    return (count - 1) * (ranks->percents[index] / 100);
}

vh_status vh_rank_labels(const vh_job *job, vh_label_ranks *ranks) {
    const int64_t labels = ranks->table->query.count, count = 2 * labels * ranks->count;
    if (labels == 0)
        return VH_OK;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, count * sizeof *ranks->keys, &ranks->keys));
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, labels * sizeof *ranks->below, &ranks->below));
    const vh_block *mark = job->context->scratch;
    int64_t *wanted;
    VH_TRY(vh_scratch(job->context, VH_MEMORY_HOST, count * sizeof *wanted, &wanted));
    for (int64_t entry = 0, at = 0; entry < labels; entry++) {
        for (int index = 0; index < ranks->count; index++) {
            wanted[at++] = (int64_t)floor(position_of(ranks, entry, index));
            wanted[at++] = (int64_t)ceil(position_of(ranks, entry, index));
        }
    }
    const vh_rank_query query = {ranks->table->query, ranks->table->label_sums, 2 * ranks->count,
                                 wanted, ranks->limit};
    VH_TRY(job->backend->rank_labels(job->context, &query, ranks->keys, ranks->below));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

double vh_percentile_ends(const vh_label_ranks *ranks, int64_t entry, int index, double ends[2]) {
    for (int end = 0; end < 2; end++)
        ends[end] = vh_key_value(ranks->table->query.values.type,
                                 ranks->keys[2 * (entry * ranks->count + index) + end]);
    const double position = position_of(ranks, entry, index);
    return position - floor(position);
}
