#include "measure/likeness.h"

#include "core/memory.h"
#include "measure/roll.h"
#include "steps/labels.h"
#include "steps/moments.h"

enum { FEW_LABELS = 32, MOST_BOX_COVERINGS = 64 };

static double box_voxels(const vh_tally *tally) {
    double voxels = 1;
    for (int axis = 0; axis < 3; axis++)
        voxels *= (double)(tally->last[axis] - tally->first[axis] + 1);
    return voxels;
}

/* Many labels are patches, each in a place of its own; the values of a scan are all over it. */
static vh_status judge(const vh_job *job, vh_volume voxels, bool *likely) {
    int32_t greatest;
    const char *fault;
    VH_TRY(vh_job_labels(job, &voxels, &greatest, &fault));
    *likely = !fault;
    if (fault || greatest <= FEW_LABELS)
        return VH_OK;
    vh_roll roll;
    VH_TRY(vh_roll_list(job, &voxels, &roll));
    if (roll.census.count <= FEW_LABELS)
        return VH_OK;
    vh_gaps gaps;
    VH_TRY(vh_job_strides(job, &voxels, &gaps));
    /* Each row's end pairs with the next row's start, which is no neighbour and may differ. */
    const uint64_t row_ends = voxels.nx > 1 ? voxels.ny * voxels.nz : 0;
    *likely = 2 * gaps.both_set_alike > gaps.both_set || gaps.both_set <= row_ends;
    if (!*likely)
        return VH_OK;
    VH_TRY(vh_roll_tally(job, NULL, &roll));
    double covered = 0;
    for (int64_t entry = 0; entry < roll.census.count; entry++)
        covered += box_voxels(&roll.tallies[entry]);
    const vh_tally total = vh_roll_total(&roll);
    *likely = covered <= MOST_BOX_COVERINGS * box_voxels(&total);
    return VH_OK;
}

vh_status vh_looks_like_labels(const vh_job *job, const vh_image *image, bool *likely) {
    const vh_block *mark = job->context->scratch;
    vh_volume all = vh_image_volume(image, 0);
    all.nz *= image->size[3];
    VH_TRY(judge(job, all, likely));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}
