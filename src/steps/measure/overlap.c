/* Each label's surface distances are measured inside its bounding box in both images. */
#include "steps/measure/overlap.h"

#include "core/geometry.h"
#include "core/memory.h"
#include "engine/space.h"
#include "steps/common/distance_transform.h"
#include "steps/common/histogram.h"
#include "steps/common/moments.h"
#include "steps/measure/few_points.h"
#include "steps/measure/kd_tree.h"

/* Statistics of the distances from the voxels of one surface to the other surface. */
typedef struct distances {
    double count, mean, percentile, largest;
} distances;

/* `job` has the size of the bounding box, which begins at `start`. */
static vh_status find_surface(const vh_job *job, const vh_volume *labels, const int64_t start[3],
                              int32_t label, vh_bits *surface) {
    VH_TRY(vh_job_bits(job, surface));
    const vh_block *mark = job->context->scratch;
    vh_job cropped = *job;
    vh_logic logic = {.kind = VH_LOGIC_SURFACE, .faces = vh_outer_faces(labels)};
    VH_TRY(
        vh_scratch_volume(job->context, job->backend->memory, &job->in, labels->type, &cropped.in));
    const vh_index_map crop = vh_shift_map(start);
    VH_TRY(job->backend->reindex(job->context, labels, &crop, 0, &cropped.in));
    VH_TRY(vh_job_select(&cropped, label ? (vh_interval){label, label} : vh_interval_above(0), NULL,
                         &logic.a));
    VH_TRY(job->backend->logic(job->context, &logic, surface));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status summarise(const vh_job *job, const vh_volume *sorted, distances *found) {
    vh_job of_sorted = *job;
    of_sorted.in = *sorted;
    vh_moments moments;
    VH_TRY(vh_job_moments(&of_sorted, NULL, &moments));
    const double rank = 0.95 * (double)(sorted->nx - 1);
    float around[2] = {0, 0};
    VH_TRY(vh_memory_copy(job->context, around, VH_MEMORY_HOST,
                          (const float *)sorted->data + (int64_t)rank, job->backend->memory,
                          vh_min(2, sorted->nx) * sizeof *around));
    *found = (distances){(double)sorted->nx, vh_mean(&moments),
                         around[0] + (rank - floor(rank)) * ((double)around[1] - around[0]),
                         vh_key_float(moments.sums.greatest)};
    return VH_OK;
}

/* Measures the distance to `to` from every voxel of the box. */
static vh_status measure_box(const vh_job *job, const vh_bits *to, vh_volume *lengths) {
    const vh_logic invert = {.kind = VH_LOGIC_INVERT, .a = *to};
    vh_bits elsewhere;
    VH_TRY(vh_job_bits(job, &elsewhere));
    VH_TRY(job->backend->logic(job->context, &invert, &elsewhere));
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &job->in, VH_FLOAT32, lengths));
    return vh_job_distance(job, &elsewhere, job->image->geometry.spacing, false, lengths);
}

static vh_status measure_from(const vh_job *job, const vh_bits *from, const vh_bits *to,
                              distances *found) {
    const vh_block *mark = job->context->scratch;
    vh_job field = *job;
    vh_value_range range;
    vh_volume sorted;
    VH_TRY(vh_grid_is_sheared(job->image) ? vh_measure_by_kd_tree(job, from, to, &field.in)
                                          : vh_measure_few_points(job, from, to, &field.in));
    const vh_bits *within = field.in.data ? NULL : from;
    if (within)
        VH_TRY(measure_box(job, to, &field.in));
    VH_TRY(job->backend->value_range(job->context, &field.in, within, &range));
    if (range.finite_count == 0)
        return vh_fail(job->context, VH_ERROR_DATA,
                       "the distances are too long for float32; check the spacing");
    VH_TRY(vh_job_sort(&field, within, (int64_t)range.finite_count, &sorted));
    VH_TRY(summarise(job, &sorted, found));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status measure_surfaces(const vh_job *job, const vh_volume labels[2],
                                  const vh_label_sums *box, vh_overlap *overlap) {
    vh_job in_box = *job;
    in_box.in = (vh_volume){.nx = box->last[0] - box->first[0] + 1,
                            .ny = box->last[1] - box->first[1] + 1,
                            .nz = box->last[2] - box->first[2] + 1};
    const vh_block *mark = job->context->scratch;
    vh_bits surfaces[2];
    distances directed[2];
    for (int side = 0; side < 2; side++)
        VH_TRY(find_surface(&in_box, &labels[side], box->first, (int32_t)overlap->label,
                            &surfaces[side]));
    for (int side = 0; side < 2; side++)
        VH_TRY(measure_from(&in_box, &surfaces[side], &surfaces[!side], &directed[side]));
    vh_scratch_release(job->context, mark);
    overlap->hd_mm = fmax(directed[0].largest, directed[1].largest);
    overlap->hd95_mm = fmax(directed[0].percentile, directed[1].percentile);
    overlap->assd_mm =
        (directed[0].mean * directed[0].count + directed[1].mean * directed[1].count) /
        (directed[0].count + directed[1].count);
    return VH_OK;
}

vh_status vh_finish_overlap(const vh_job *job, const vh_volume labels[2], const vh_label_sums *box,
                            vh_overlap *overlap) {
    const double both = (double)overlap->voxels_both;
    const double total = (double)(overlap->voxels_a + overlap->voxels_b);
    overlap->dice = total > 0 ? 2 * both / total : NAN;
    overlap->jaccard = total > 0 ? both / (total - both) : NAN;
    const bool undefined = overlap->voxels_a == 0 || overlap->voxels_b == 0;
    overlap->hd_mm = overlap->hd95_mm = overlap->assd_mm = undefined ? NAN : 0;
    if (undefined || 2 * both == total)
        return VH_OK;
    VH_TRY(vh_check_distance_grid(job->context, job->image));
    return measure_surfaces(job, labels, box, overlap);
}
