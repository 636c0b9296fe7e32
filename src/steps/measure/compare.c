/* vh_compare */
#include "engine/labels.h"
#include "engine/space.h"
#include "steps/measure/detect_labels.h"
#include "steps/measure/difference.h"
#include "steps/measure/label_table.h"
#include "steps/measure/overlap.h"
#include "steps/measure/pairing.h"

#include <stdlib.h>

typedef struct compared_volume {
    vh_difference difference;
    size_t first_overlap, overlap_count;
} compared_volume;

struct vh_comparison {
    compared_volume *volumes;
    int64_t volume_count;
    vh_overlap *overlaps;
    size_t overlap_count;
};

typedef struct comparing {
    const vh_image *given[2]; /* only these are sure to have their stored values */
    vh_compare_kind asked;
    bool as_labels;
    bool are_unlike_masks;
    bool by_label; /* the differences are those of the labels, not of the values */
    vh_comparison *result;
} comparing;

static vh_status add_overlap(const vh_job *job, const vh_volume labels[2], int32_t label,
                             const vh_label_sums label_sums[2], uint64_t both,
                             vh_overlap *overlap) {
    vh_label_sums box = label_sums[0];
    vh_label_sums_join(&box, &label_sums[1]);
    *overlap = (vh_overlap){.label = label,
                            .voxels_a = (int64_t)label_sums[0].count,
                            .voxels_b = (int64_t)label_sums[1].count,
                            .voxels_both = (int64_t)both};
    return vh_finish_overlap(job, labels, &box, overlap);
}

/* Takes the lowest label that is left in either roll, with its tally in each. */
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

static vh_status find_overlaps(const vh_job *job, const vh_volume labels[2], uint64_t both_set,
                               vh_comparison *comparison) {
    vh_label_table tables[2];
    vh_label_sums label_sums[2];
    for (int side = 0; side < 2; side++)
        VH_TRY(vh_list_labels(job, &labels[side], &tables[side]));
    for (int side = 0; side < 2; side++) {
        VH_TRY(vh_sum_labels(job, side ? NULL : &labels[1], &tables[side]));
        label_sums[side] = vh_total_of_labels(&tables[side]);
    }
    const int64_t entries = tables[0].query.count + tables[1].query.count;
    VH_TRY(vh_reserve(job->context, &comparison->overlaps, comparison->overlap_count, entries + 1,
                      sizeof *comparison->overlaps));
    vh_overlap *whole = &comparison->overlaps[comparison->overlap_count++];
    VH_TRY(add_overlap(job, labels, 0, label_sums, both_set, whole));

    for (int64_t next[2] = {0, 0}; next[0] + next[1] < entries;) {
        VH_TRY(vh_progress(job->context, (double)(next[0] + next[1]) / (double)entries));
        const int32_t label = take_label(tables, next, label_sums);
        vh_overlap *overlap = &comparison->overlaps[comparison->overlap_count++];
        if ((int64_t)(label_sums[0].count + label_sums[1].count) <
            whole->voxels_a + whole->voxels_b) {
            VH_TRY(add_overlap(job, labels, label, label_sums, label_sums[0].matching, overlap));
        } else {
            *overlap = *whole;
            overlap->label = label;
        }
    }
    return VH_OK;
}

static const char *const sides[2] = {"A", "B"};

static vh_status guess_kind(const vh_job *job, const vh_image *second, comparing *work) {
    VH_TRY(vh_looks_like_labels(job, job->image, &work->as_labels));
    if (work->as_labels)
        VH_TRY(vh_looks_like_labels(job, second, &work->as_labels));
    for (int side = 0; side < 2 && work->as_labels; side++) {
        const char *fault;
        VH_TRY(vh_stored_labels(job->context, work->given[side], &fault));
        work->as_labels = !fault;
    }
    return VH_OK;
}

static bool is_stored_as_floats(const vh_image *image) {
    return image->unrounded ? !vh_stored_is_integer(&image->unrounded->values)
                            : image->type == VH_FLOAT32;
}

/* A guess that they are labels must not hide a small difference between images of real numbers. */
static bool small_differences_matter(const vh_image *const images[2]) {
    for (int side = 0; side < 2; side++)
        if (is_stored_as_floats(images[side]) && vh_image_lost_digits(images[side]))
            return true;
    return is_stored_as_floats(images[0]) && is_stored_as_floats(images[1]);
}

static vh_status decide(const vh_job *job, const vh_image *second, comparing *work) {
    work->as_labels = work->asked == VH_COMPARE_LABELS;
    for (int side = 0; side < 2 && work->as_labels; side++)
        VH_TRY(vh_require_stored_labels(job->context, sides[side], work->given[side]));
    if (work->asked == VH_COMPARE_AUTO)
        VH_TRY(guess_kind(job, second, work));
    if (!work->as_labels)
        return VH_OK;
    VH_TRY(vh_require_lengths(job->context, job->image));
    VH_TRY(vh_require_same_lengths(job->context, job->image, work->given[1]));
    VH_TRY(vh_are_unlike_masks(job, second, &work->are_unlike_masks));
    work->by_label = work->asked == VH_COMPARE_LABELS || work->are_unlike_masks ||
                     !small_differences_matter(work->given);
    return VH_OK;
}

static vh_status make_labels(const vh_job *job, const comparing *work, int side,
                             vh_volume *labels) {
    int32_t greatest;
    VH_TRY(vh_job_require_labels(job, sides[side], labels, &greatest));
    if (!work->are_unlike_masks || greatest <= 1)
        return VH_OK;
    const vh_volume given = *labels;
    const vh_mapping above_zero = {.kind = VH_MAP_CLASSES, .edge_count = 1};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &given, VH_UINT8, labels));
    return job->backend->map(job->context, &given, &above_zero, NULL, labels);
}

static vh_status find_stored_differences(vh_context *context, const comparing *work) {
    vh_image *on_host[2] = {NULL, NULL};
    vh_status status = VH_OK;
    for (int side = 0; side < 2 && status == VH_OK; side++)
        status = vh_image_place(context, work->given[side], VH_MEMORY_HOST, &on_host[side]);
    for (int64_t volume = 0; volume < work->result->volume_count && status == VH_OK; volume++)
        status = vh_find_stored_difference(context, on_host[0], on_host[1], volume,
                                           &work->result->volumes[volume].difference);
    vh_image_free(on_host[0]);
    vh_image_free(on_host[1]);
    return status;
}

static vh_status measure(const vh_job *job, const vh_image *second, void *shared) {
    comparing *work = shared;
    vh_comparison *comparison = work->result;
    if (job->volume == 0) {
        comparison->overlap_count = 0;
        VH_TRY(decide(job, second, work));
    }
    compared_volume *volume = &comparison->volumes[job->volume];
    vh_volume pair[2] = {job->in, vh_job_volume(job, second)};
    uint64_t both_set;
    if (!work->by_label && !vh_needs_stored_values(work->given[0], work->given[1]))
        VH_TRY(vh_find_difference(job, pair, &volume->difference, &both_set));
    else if (!work->by_label && job->volume == 0)
        VH_TRY(find_stored_differences(job->context, work));
    if (!work->as_labels)
        return VH_OK;

    for (int side = 0; side < 2; side++)
        VH_TRY(make_labels(job, work, side, &pair[side]));
    vh_difference of_labels;
    VH_TRY(vh_find_difference(job, pair, &of_labels, &both_set));
    if (work->by_label)
        volume->difference = of_labels;
    volume->first_overlap = comparison->overlap_count;
    VH_TRY(find_overlaps(job, pair, both_set, comparison));
    volume->overlap_count = comparison->overlap_count - volume->first_overlap;
    return VH_OK;
}

vh_status vh_compare(vh_context *context, const vh_image *a, const vh_image *b,
                     const vh_compare_options *given, vh_comparison **out) {
    if (!a || !b || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "compare: the images and `out` must not be NULL");
    vh_compare_options options = VH_COMPARE_OPTIONS;
    VH_TRY(vh_merge_options(context, given, &options, sizeof options));
    VH_TRY(vh_check_reserved(context, options.reserved));
    if ((unsigned)options.kind > VH_COMPARE_LABELS)
        return vh_fail(context, VH_ERROR_ARGUMENT, "compare: --kind has no choice %d",
                       options.kind);

    const int64_t volumes = vh_max(a->size[3], b->size[3]);
    vh_comparison *comparison = malloc(sizeof *comparison);
    if (!comparison)
        return vh_fail_memory(context);
    *comparison = (vh_comparison){.volumes = calloc(volumes, sizeof(compared_volume)),
                                  .volume_count = volumes};
    const vh_measurement compare = {"compare", "B", options.kind == VH_COMPARE_LABELS ? 25 : 3,
                                    measure};
    comparing work = {.given = {a, b}, .asked = options.kind, .result = comparison};
    const vh_status status =
        comparison->volumes ? vh_measure(context, &compare, a, b, &work) : vh_fail_memory(context);
    if (status == VH_OK)
        *out = comparison;
    else
        vh_comparison_free(comparison);
    return status;
}

const vh_difference *vh_comparison_difference(const vh_comparison *comparison, int64_t volume) {
    return volume >= 0 && volume < comparison->volume_count
               ? &comparison->volumes[volume].difference
               : NULL;
}

const vh_overlap *vh_comparison_overlap(const vh_comparison *comparison, int64_t volume,
                                        size_t index) {
    if (!vh_comparison_difference(comparison, volume) ||
        index >= comparison->volumes[volume].overlap_count)
        return NULL;
    return &comparison->overlaps[comparison->volumes[volume].first_overlap + index];
}

void vh_comparison_free(vh_comparison *comparison) {
    if (!comparison)
        return;
    free(comparison->volumes);
    free(comparison->overlaps);
    free(comparison);
}
