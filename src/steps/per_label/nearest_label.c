#include "steps/per_label/nearest_label.h"

#include "core/memory.h"
#include "steps/common/point_search.h"

vh_status vh_write_nearest_labels(const vh_job *job, const vh_label_map *map,
                                  const vh_metric *metric, const vh_bits *voxels,
                                  const vh_points *claims) {
    vh_search search = {.targets.metric = *metric, .labels = map->labels};
    if (claims)
        search.queries = *claims;
    VH_TRY(claims ? vh_sort_points(job, metric, map->greatest, &search.queries)
                  : vh_list_points(job, metric, voxels, NULL, 0, &search.queries));
    if (search.queries.count == 0)
        return VH_OK;

    /* Only on a sheared grid can a label's nearest voxel lie below its surface. */
    const bool is_sheared = metric->x_by_y != 0 || metric->x_by_z != 0 || metric->y_by_z != 0;
    vh_bits targets;
    VH_TRY(is_sheared ? vh_job_non_zero(job, &map->labels, &targets)
                      : vh_select_surfaces(job, &map->labels, claims != NULL, &targets));
    VH_TRY(vh_list_points(job, metric, &targets, claims ? &map->labels : NULL, map->greatest,
                          &search.targets.points));
    VH_TRY(vh_search_points(job, &search));

    vh_nearest_labels work = {
        .queries = search.queries, .squares = search.squares, .out = job->out};
    VH_TRY(vh_job_rank_bits(job, voxels, &work.voxels));
    VH_TRY(vh_scratch(job->context, job->backend->memory, work.voxels.count * sizeof *work.least,
                      &work.least));
    VH_TRY(VH_FOR_ITEMS(job, clear_nearest, &work, work.voxels.count));
    VH_TRY(VH_FOR_ITEMS(job, lower_nearest, &work, work.queries.count));
    return VH_FOR_ITEMS(job, write_nearest, &work, vh_bits_word_count(voxels));
}
