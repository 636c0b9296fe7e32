#include "steps/per_label/holes.h"

#include "core/memory.h"
#include "steps/common/point_search.h"
#include "steps/per_label/components.h"
#include "steps/per_label/nearest_label.h"

/* Runs must lie along an axis that has faces, so x is exchanged with the first such axis. */
static vh_status find_runs(const vh_job *job, vh_label_map map, unsigned faces,
                           vh_label_holes *holes) {
    const int axis = holes->run_axis = VH_LOWEST_BIT(faces) / 2;
    holes->faces = (faces & ~VH_FACES(axis)) | VH_FACES(0);
    if (axis > 0) {
        const vh_volume given = map.labels;
        vh_index_map exchange = VH_IDENTITY_MAP;
        exchange.from[0] = axis;
        exchange.from[axis] = 0;
        const int64_t *size = job->image->size;
        const vh_volume shape = {
            .nx = size[axis], .ny = size[exchange.from[1]], .nz = size[exchange.from[2]]};
        VH_TRY(
            vh_scratch_volume(job->context, job->backend->memory, &shape, given.type, &map.labels));
        VH_TRY(job->backend->reindex(job->context, &given, &exchange, 0, &map.labels));
    }
    return vh_find_label_runs(job, &map, &holes->runs);
}

static vh_status find_holes(const vh_job *job, int32_t greatest, vh_label_holes *holes) {
    const vh_memory memory = job->backend->memory;
    const int64_t count = holes->runs.starts.count;
    VH_TRY(vh_scratch(job->context, memory, (count + 1) * sizeof *holes->firsts, &holes->firsts));
    VH_TRY(vh_scratch(job->context, memory, count * sizeof *holes->keys, &holes->keys));
    VH_TRY(vh_scratch(job->context, memory, count * sizeof *holes->claims, &holes->claims));
    VH_TRY(vh_job_counters(job, 2, &holes->totals));
    VH_TRY(VH_FOR_ITEMS(job, locate_runs, holes, vh_bits_word_count(&holes->runs.starts.bits)));
    VH_TRY(job->backend->sort_keys(job->context, holes->keys, count, 32,
                                   32 + vh_bits_to_hold(greatest)));
    VH_TRY(VH_FOR_ITEMS(job, unite_gaps, holes, count));
    return VH_FOR_ITEMS(job, claim_holes, holes, count);
}

vh_status vh_fill_labels(const vh_job *job, vh_connectivity connectivity, unsigned faces) {
    vh_label_map map;
    vh_label_holes holes = {.out = job->out};
    VH_TRY(vh_job_label_map(job, &map));
    VH_TRY(vh_copy_labels(job, &map, NULL));
    VH_TRY(find_runs(job, map, faces, &holes));
    holes.runs.connectivity = connectivity;
    VH_TRY(find_holes(job, map.greatest, &holes));
    int64_t points;
    VH_TRY(vh_memory_copy(job->context, &points, VH_MEMORY_HOST, holes.totals, job->backend->memory,
                          sizeof points));
    if (points > 0) {
        VH_TRY(vh_create_points(job, points, map.greatest, &holes.points));
        VH_TRY(vh_job_empty_bits(job, &job->in, &holes.contested));
    }
    VH_TRY(VH_FOR_ITEMS(job, fill_holes, &holes, holes.runs.starts.count));
    const vh_metric metric = vh_grid_metric(job->image);
    if (points > 0)
        VH_TRY(vh_write_nearest_labels(job, &map, &metric, &holes.contested, &holes.points));
    return vh_job_report_non_zero(job);
}
