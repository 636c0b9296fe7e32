#include "steps/common/detect_labels.h"

#include "core/memory.h"
#include "engine/labels.h"
#include "steps/common/label_table.h"
#include "steps/common/moments.h"

enum { FEW_LABELS = 32, MAX_BOX_COVERAGE = 64, SAMPLE_VOXELS = 1 << 18 };
/* nnU-Net marks ignored voxels with -1, and PyTorch with -100. */
enum { LEAST_LABEL = -128 };
/* Blending labels does more harm than refusing a scan, so a coarse atlas's small patches count.
 * The boxes of atlases cover their union under 4 times, and those of smooth MRIs over 50 times. */
enum { CAUTIOUS_PAIRS = 8, SMALL_PATCH_COVERAGE = 12 };

static double box_voxels(const vh_label_sums *sums) {
    double voxels = 1;
    for (int axis = 0; axis < 3; axis++)
        voxels *= (double)(sums->last[axis] - sums->first[axis] + 1);
    return voxels;
}

/* Labels form compact patches, whereas each value of a scan is scattered all over it. More than
 * one pair of neighbours in `pairs` must be equal. */
static vh_status detect_labels(const vh_job *job, vh_volume voxels, uint64_t pairs, bool *likely) {
    int32_t greatest;
    const char *fault;
    const vh_volume given = voxels;
    VH_TRY(vh_job_labels(job, &voxels, &greatest, &fault));
    *likely = !fault;
    if (!fault && greatest == 0) { /* Values near 0 count as an empty mask only if all are equal. */
        vh_value_range range;
        VH_TRY(job->backend->value_range(job->context, &given, NULL, &range));
        *likely = range.finite_count > 0 &&
                  vh_key_value(given.type, range.least) == vh_key_value(given.type, range.greatest);
    }
    if (fault || greatest <= FEW_LABELS)
        return VH_OK;
    vh_label_table table;
    VH_TRY(vh_list_labels(job, &voxels, &table));
    if (table.query.count <= FEW_LABELS)
        return VH_OK;
    vh_difference_sums differences;
    VH_TRY(vh_job_neighbour_differences(job, &voxels, &differences));
    /* Each row's end pairs with the next row's start, which is no neighbour and may differ. */
    const uint64_t row_ends = voxels.nx > 1 ? voxels.ny * voxels.nz : 0;
    const bool is_patchy =
        2 * differences.both_set_equal > differences.both_set || differences.both_set <= row_ends;
    *likely = is_patchy || pairs * differences.both_set_equal > differences.both_set;
    if (!*likely)
        return VH_OK;
    VH_TRY(vh_sum_labels(job, NULL, &table));
    double covered = 0;
    for (int64_t entry = 0; entry < table.query.count; entry++)
        covered += box_voxels(&table.label_sums[entry]);
    const vh_label_sums total = vh_total_of_labels(&table);
    *likely = covered <= (is_patchy ? MAX_BOX_COVERAGE : SMALL_PATCH_COVERAGE) * box_voxels(&total);
    return VH_OK;
}

static vh_volume all_volumes(const vh_image *image) {
    vh_volume all = vh_image_volume(image, 0);
    all.nz *= image->size[3];
    return all;
}

vh_status vh_looks_like_labels(const vh_job *job, const vh_image *image, bool *likely) {
    const vh_block *mark = job->context->scratch;
    VH_TRY(detect_labels(job, all_volumes(image), 2, likely));
    vh_scratch_release(job->context, mark);
    return VH_OK;
}

static vh_status find_least(const vh_job *job, const vh_volume *voxels, double *least) {
    vh_value_range range;
    VH_TRY(job->backend->value_range(job->context, voxels, NULL, &range));
    *least = range.finite_count ? vh_key_value(voxels->type, range.least) : 0;
    return VH_OK;
}

static bool may_be_least_label(double value) {
    return value >= LEAST_LABEL && vh_is_nearly_whole(value);
}

/* A few rows from the middle rule out most scans, at almost no cost. */
static vh_volume middle_rows(const vh_volume *volume) {
    const int64_t all_rows = volume->ny * volume->nz;
    const int64_t rows = vh_min(all_rows, vh_divide_up(SAMPLE_VOXELS, volume->nx));
    const int64_t first = (all_rows - rows) / 2 * volume->nx;
    return (vh_volume){(char *)volume->data + first * vh_type_size(volume->type), volume->type,
                       volume->nx, rows, 1};
}

vh_status vh_may_be_label_map(const vh_job *job, bool *likely) {
    *likely = false;
    double least;
    const vh_volume sample = middle_rows(&job->in), all = all_volumes(job->image);
    VH_TRY(find_least(job, &sample, &least));
    if (!may_be_least_label(least))
        return VH_OK;
    VH_TRY(find_least(job, &all, &least));
    if (!may_be_least_label(least))
        return VH_OK;
    vh_volume from_0 = all;
    if (rint(least) < 0) {
        const vh_mapping shift = {.kind = VH_MAP_LINE, .slope = 1, .offset = -rint(least)};
        VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &all, VH_FLOAT32, &from_0));
        VH_TRY(job->backend->map(job->context, &all, &shift, NULL, &from_0));
    }
    return detect_labels(job, from_0, CAUTIOUS_PAIRS, likely);
}

/* Programs store a set voxel as 1, or as the maximum of their type. */
static bool is_mask_value(double value) {
    return value == 1 || value == UINT8_MAX || value == INT16_MAX || value == UINT16_MAX;
}

/* Any other value may be an organ's label, unless one image is known to be a mask. */
static bool may_be_one_mask(const vh_image *const images[2], const double tops[2]) {
    if (tops[0] == tops[1] || !(tops[0] > 0 && tops[1] > 0))
        return false;
    if (images[0]->content == VH_CONTENT_MASK || images[1]->content == VH_CONTENT_MASK)
        return true;
    return is_mask_value(tops[0]) && is_mask_value(tops[1]) &&
           !(images[0]->content == VH_CONTENT_LABELS && images[1]->content == VH_CONTENT_LABELS);
}

static vh_status has_one_label(const vh_job *job, vh_volume voxels, bool *has_one) {
    int32_t greatest;
    const char *fault;
    vh_label_table table;
    VH_TRY(vh_job_labels(job, &voxels, &greatest, &fault));
    if (!fault)
        VH_TRY(vh_list_labels(job, &voxels, &table));
    *has_one = !fault && table.query.count == 1;
    return VH_OK;
}

vh_status vh_masks_differ_in_value(const vh_job *job, const vh_image *second, bool *are_masks) {
    const vh_image *const images[2] = {job->image, second};
    double tops[2];
    for (int side = 0; side < 2; side++) {
        const vh_volume all = all_volumes(images[side]);
        vh_value_range range;
        VH_TRY(job->backend->value_range(job->context, &all, NULL, &range));
        tops[side] = range.finite_count ? rint(vh_key_value(all.type, range.greatest)) : 0;
    }
    *are_masks = may_be_one_mask(images, tops);
    const vh_block *mark = job->context->scratch;
    for (int side = 0; side < 2 && *are_masks; side++) {
        VH_TRY(has_one_label(job, all_volumes(images[side]), are_masks));
        vh_scratch_release(job->context, mark);
    }
    return VH_OK;
}
