#include "steps/per_label/label_map.h"

#include "engine/labels.h"

void vh_plan_per_label(vh_plan *plan, const vh_image *grid, double cpu_ns) {
    plan->type = grid->type;
    plan->content = grid->content == VH_CONTENT_MASK ? VH_CONTENT_MASK : VH_CONTENT_LABELS;
    plan->keeps_labels = true;
    plan->counts_voxels = true;
    plan->cpu_ns = cpu_ns;
}

vh_status vh_job_label_map(const vh_job *job, vh_label_map *map) {
    if (job->volume == 0)
        VH_TRY(vh_require_stored_labels(job->context, "the image", job->image));
    map->labels = job->in;
    if (job->in.type == VH_UINT8 || job->in.type == VH_UINT16) {
        map->greatest = (int32_t)vh_type_range(job->in.type).upper;
        return VH_OK;
    }
    return vh_job_require_labels(job, "the image", &map->labels, &map->greatest);
}

vh_status vh_copy_labels(const vh_job *job, const vh_label_map *map, const vh_bits *within) {
    const vh_index_map same = VH_IDENTITY_MAP;
    if (!within && map->labels.type == job->out.type)
        return job->backend->reindex(job->context, &map->labels, &same, 0, &job->out);
    return job->backend->map(job->context, &map->labels, &(vh_mapping){.kind = VH_MAP_COPY}, within,
                             &job->out);
}

vh_status vh_report_voxels(const vh_job *job, const vh_bits *bits) {
    int64_t count;
    VH_TRY(job->backend->count(job->context, bits, &count));
    vh_report_add(job->context, "voxels", (double)count);
    return VH_OK;
}
