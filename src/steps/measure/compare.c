#include "core/grid.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/detect_labels.h"
#include "steps/common/label_table.h"
#include "steps/measure/comparison.h"
#include "steps/measure/difference.h"
#include "steps/measure/overlap.h"

typedef struct compare_options {
    size_t struct_size;
    vh_compare_kind kind;
    const vh_image *other;
} compare_options;

typedef struct compare_state {
    const vh_image *given[2]; /* as given, so with their stored values */
    bool as_labels;
    bool masks_differ_in_value;
    bool by_label; /* the differences are those of the labels, not of the values */
} compare_state;

_Static_assert(sizeof(compare_state) <= VH_STATE_BYTES, "it is the job's state");

static bool takes_values(const void *options) {
    return ((const compare_options *)options)->kind == VH_COMPARE_IMAGES;
}

/* Cropped masks are compared in a box that holds both. */
static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const compare_options *options = given;
    vh_index_map map;
    VH_TRY(vh_grid_match(context, grid, options->other, VH_RESAMPLE_REFERENCE_LABELS, &map));
    plan->grid = vh_change_to_union(grid->size, &map, options->other->size);
    plan->type = options->other->type;
    plan->cpu_ns = options->kind == VH_COMPARE_LABELS ? 25 : 3;
    return VH_OK;
}

static vh_comparison_row *add_row(const vh_job *job) {
    vh_table *table = job->context->table;
    vh_comparison_row *row = (vh_comparison_row *)table->rows + table->row_count++;
    *row = (vh_comparison_row){.volume_index = job->volume, .difference = {0, NAN, NAN}};
    return row;
}

static vh_status measure_overlap(const vh_job *job, const vh_volume labels[2], int32_t label,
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

/* Takes the lowest label that is left in either table, with its sums in each. */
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

/* Completes the table's last row, and adds one for each label. */
static vh_status find_overlaps(const vh_job *job, const vh_volume labels[2], uint64_t both_set) {
    vh_label_table tables[2];
    vh_label_sums label_sums[2];
    for (int side = 0; side < 2; side++)
        VH_TRY(vh_list_labels(job, &labels[side], &tables[side]));
    for (int side = 0; side < 2; side++) {
        VH_TRY(vh_sum_labels(job, side ? NULL : &labels[1], &tables[side]));
        label_sums[side] = vh_total_of_labels(&tables[side]);
    }
    const int64_t entries = tables[0].query.count + tables[1].query.count;
    VH_TRY(vh_report_reserve_rows(job->context, entries));
    const vh_table *table = job->context->table;
    vh_overlap *whole = &((vh_comparison_row *)table->rows)[table->row_count - 1].overlap;
    VH_TRY(measure_overlap(job, labels, 0, label_sums, both_set, whole));

    for (int64_t next[2] = {0, 0}; next[0] + next[1] < entries;) {
        VH_TRY(vh_progress(job->context, (double)(next[0] + next[1]) / (double)entries));
        const int32_t label = take_label(tables, next, label_sums);
        vh_comparison_row *row = add_row(job);
        vh_overlap *overlap = &row->overlap;
        if ((int64_t)(label_sums[0].count + label_sums[1].count) <
            whole->voxels_a + whole->voxels_b) {
            VH_TRY(
                measure_overlap(job, labels, label, label_sums, label_sums[0].matching, overlap));
        } else {
            *overlap = *whole;
            overlap->label = label;
        }
        row->difference.differing_voxels =
            overlap->voxels_a + overlap->voxels_b - 2 * overlap->voxels_both;
    }
    return VH_OK;
}

static const char *const sides[2] = {"A", "B"};

static vh_status guess_kind(const vh_job *job, const vh_image *second, compare_state *work) {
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

/* Guessing labels must not hide small differences between two floating-point images. */
static bool small_differences_matter(const vh_image *const images[2]) {
    for (int side = 0; side < 2; side++)
        if (is_stored_as_floats(images[side]) && vh_image_lost_digits(images[side]))
            return true;
    return is_stored_as_floats(images[0]) && is_stored_as_floats(images[1]);
}

static vh_status choose_kind(const vh_job *job, vh_plan *plan) {
    vh_context *context = job->context;
    const compare_options *options = job->options;
    compare_state *work = job->state;
    *work =
        (compare_state){{job->given_image, ((const compare_options *)job->given_options)->other},
                        .as_labels = options->kind == VH_COMPARE_LABELS};
    for (int side = 0; side < 2 && work->as_labels; side++)
        VH_TRY(vh_require_stored_labels(context, sides[side], work->given[side]));
    if (options->kind == VH_COMPARE_AUTO)
        VH_TRY(guess_kind(job, options->other, work));
    context->table->features = (work->as_labels ? VH_COMPARED_AS_LABELS : 0) |
                               (job->volumes > 1 ? VH_COMPARED_VOLUMES : 0);
    vh_index_map map;
    VH_TRY(
        vh_grid_match(context, work->given[0], work->given[1], VH_RESAMPLE_REFERENCE_LABELS, &map));
    const bool same_extent = vh_same_extent(work->given[0], work->given[1], &map);
    if (!work->as_labels && !same_extent) {
        vh_refuse_grid(context, work->given[0], work->given[1], "has another extent than",
                       "`crop` both images to the box that they share, or give --kind labels if "
                       "they are labels");
        vh_prefix_error(context, "the other image");
        return VH_ERROR_DATA;
    }
    if (!work->as_labels)
        return VH_OK;
    VH_TRY(vh_require_lengths(context, job->image));
    VH_TRY(vh_require_same_lengths(context, job->image, work->given[1]));
    VH_TRY(vh_masks_differ_in_value(job, options->other, &work->masks_differ_in_value));
    work->by_label = options->kind == VH_COMPARE_LABELS || work->masks_differ_in_value ||
                     !same_extent || !small_differences_matter(work->given);
    return VH_OK;
}

static vh_status make_labels(const vh_job *job, const compare_state *work, int side,
                             vh_volume *labels) {
    int32_t greatest;
    VH_TRY(vh_job_require_labels(job, sides[side], labels, &greatest));
    if (!work->masks_differ_in_value || greatest <= 1)
        return VH_OK;
    const vh_volume given = *labels;
    const vh_mapping above_zero = {.kind = VH_MAP_CLASSES, .edge_count = 1};
    VH_TRY(vh_scratch_volume(job->context, job->backend->memory, &given, VH_UINT8, labels));
    return job->backend->map(job->context, &given, &above_zero, NULL, labels);
}

/* It does all volumes at once, so that the images are downloaded only once. */
static vh_status find_stored_differences(vh_context *context, const compare_state *work) {
    vh_image *on_host[2] = {NULL, NULL};
    vh_status status = VH_OK;
    for (int side = 0; side < 2 && status == VH_OK; side++)
        status = vh_image_place(context, work->given[side], VH_MEMORY_HOST, &on_host[side]);
    vh_comparison_row *row = context->table->rows, *end = row + context->table->row_count;
    for (; row < end && status == VH_OK; row++)
        if (row->overlap.label == 0)
            status = vh_find_stored_difference(context, on_host[0], on_host[1], row->volume_index,
                                               &row->difference);
    vh_image_free(on_host[0]);
    vh_image_free(on_host[1]);
    return status;
}

static vh_status run(const vh_job *job) {
    const compare_state *work = job->state;
    const vh_image *other = ((const compare_options *)job->options)->other;
    const bool by_stored =
        !work->by_label && vh_needs_stored_values(work->given[0], work->given[1]);
    VH_TRY(vh_report_reserve_rows(job->context, 1));
    vh_difference *difference = &add_row(job)->difference, unused;
    vh_volume pair[2] = {job->in, vh_job_volume(job, other)};
    uint64_t both_set;
    if (!work->by_label && !by_stored)
        VH_TRY(vh_find_difference(job, pair, difference, &both_set));
    if (work->as_labels) {
        for (int side = 0; side < 2; side++)
            VH_TRY(make_labels(job, work, side, &pair[side]));
        VH_TRY(vh_find_difference(job, pair, work->by_label ? difference : &unused, &both_set));
        VH_TRY(find_overlaps(job, pair, both_set));
    }
    return by_stored && job->volume == job->volumes - 1
               ? find_stored_differences(job->context, work)
               : VH_OK;
}

static const char *const kind_names[] = {"auto", "images", "labels", NULL};

static const vh_option option_list[] = {
    {{.name = "kind",
      .kind = VH_OPTION_CHOICE,
      .placeholder = "KIND",
      .summary = "How to compare; auto chooses labels if both images look like masks or labels",
      .default_text = "auto",
      .choices = kind_names},
     .offset = offsetof(compare_options, kind)},
    VH_OPERAND(compare_options, other),
};

static const compare_options defaults = {sizeof defaults, VH_COMPARE_AUTO, NULL};

const vh_step vh_step_compare = {
    .info = {.name = "compare",
             .kind = VH_STEP_TABLE,
             .operand = "IMAGE",
             .summary = "Measure how the current image differs from another",
             .details = "It gives the figures of `voxhalo compare` as a table, with the current "
                        "image as A and IMAGE as B. The row of label 0 is for the whole image. "
                        "Masks and labels also get a row for each label, with overlaps and surface "
                        "distances. The current image stays as it is.",
             .example = "threshold --lower 300 as bone close --radius 2 compare @bone"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .table = &vh_comparison_layout,
    .takes_mask = true,
    .takes_values = takes_values,
    .plan = plan,
    .prepare = choose_kind,
    .run = run,
};

vh_status vh_compare(vh_context *context, const vh_image *a, const vh_image *b,
                     const vh_compare_options *given, vh_comparison **out) {
    if (!a || !b || !out)
        return vh_fail(context, VH_ERROR_ARGUMENT,
                       "compare: the images and `out` must not be NULL");
    vh_compare_options options = VH_COMPARE_OPTIONS;
    VH_TRY(vh_merge_options(context, given, &options, sizeof options));
    VH_TRY(vh_check_reserved(context, options.reserved));
    VH_TRY(vh_step_call(context, &vh_step_compare, a,
                        &(compare_options){sizeof(compare_options), options.kind, b}, NULL));
    *out = (vh_comparison *)vh_report_take_table(context);
    return VH_OK;
}
