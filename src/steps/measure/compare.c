#include "core/grid.h"
#include "engine/job.h"
#include "engine/labels.h"
#include "engine/options.h"
#include "engine/space.h"
#include "steps/common/detect_labels.h"
#include "steps/measure/comparison.h"
#include "steps/measure/difference.h"
#include "steps/measure/overlap.h"

typedef struct compare_options {
    size_t struct_size;
    vh_compare_kind kind;
    double tolerance;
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

/* Only labels have surfaces, so a tolerance settles the kind. */
static vh_compare_kind kind_of(const compare_options *options) {
    return isnan(options->tolerance) ? options->kind : VH_COMPARE_LABELS;
}

static vh_status check(vh_context *context, const void *given) {
    if (takes_values(given) && !isnan(((const compare_options *)given)->tolerance))
        return vh_fail(
            context, VH_ERROR_ARGUMENT,
            "--tolerance is for the surfaces of labels; leave it out, or leave out --kind images");
    return VH_OK;
}

/* Cropped masks are compared in a box that holds both. */
static vh_status plan(vh_context *context, const void *given, const vh_image *grid, vh_plan *plan) {
    const compare_options *options = given;
    vh_index_map map;
    VH_TRY(vh_grid_match(context, grid, options->other, VH_RESAMPLE_REFERENCE_LABELS, &map));
    plan->grid = vh_change_to_union(grid->size, &map, options->other->size);
    plan->type = options->other->type;
    const bool looks_like_labels = grid->content != VH_CONTENT_VALUES || grid->type == VH_UINT8;
    const bool has_surfaces = kind_of(options) == VH_COMPARE_AUTO
                                  ? looks_like_labels
                                  : kind_of(options) == VH_COMPARE_LABELS;
    plan->cpu_ns = has_surfaces ? 20 : 3;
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
                        .as_labels = kind_of(options) == VH_COMPARE_LABELS};
    for (int side = 0; side < 2 && work->as_labels; side++)
        VH_TRY(vh_require_stored_labels(context, sides[side], work->given[side]));
    if (kind_of(options) == VH_COMPARE_AUTO)
        VH_TRY(guess_kind(job, options->other, work));
    vh_table_choose_columns(context->table,
                            (work->as_labels ? VH_COMPARED_AS_LABELS : 0) |
                                (job->volumes > 1 ? VH_COMPARED_VOLUMES : 0) |
                                (isnan(options->tolerance) ? 0 : VH_COMPARED_WITH_TOLERANCE));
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
    for (int side = 0; side < 2 && !work->masks_differ_in_value; side++)
        vh_label_names_assign(&context->table->label_names[side], work->given[side]->label_names);
    work->by_label = kind_of(options) == VH_COMPARE_LABELS || work->masks_differ_in_value ||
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
    const compare_options *options = job->options;
    const bool by_stored =
        !work->by_label && vh_needs_stored_values(work->given[0], work->given[1]);
    VH_TRY(vh_report_reserve_rows(job->context, 1));
    vh_difference *difference =
                      &vh_add_comparison_row(job->context->table, job->volume)->difference,
                  unused;
    vh_volume pair[2] = {job->in, vh_job_volume(job, options->other)};
    uint64_t both_set;
    if (!work->by_label && !by_stored)
        VH_TRY(vh_find_difference(job, pair, difference, &both_set));
    if (work->as_labels) {
        for (int side = 0; side < 2; side++)
            VH_TRY(make_labels(job, work, side, &pair[side]));
        VH_TRY(vh_find_difference(job, pair, work->by_label ? difference : &unused, &both_set));
        VH_TRY(vh_find_overlaps(job, pair, both_set, options->tolerance));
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
    VH_NUMBER_OPTION(compare_options, tolerance, "T",
                     "Also give the surface Dice, nsd, at a tolerance of T mm", .max = FLT_MAX),
    VH_OPERAND(compare_options, other),
};

static const compare_options defaults = {sizeof defaults, VH_COMPARE_AUTO, NAN, NULL};

const vh_step vh_step_compare = {
    .info = {.name = "compare",
             .kind = VH_STEP_TABLE,
             .operand = "IMAGE",
             .summary = "Measure how the current image differs from another",
             .details = "It gives the figures of `voxhalo compare` as a table, with the current "
                        "image as A and IMAGE as B. The row of label 0 is for the whole image. "
                        "Masks and labels also get a row for each label, with overlaps and surface "
                        "distances. For precision and recall, IMAGE is the reference. The current "
                        "image stays as it is.",
             .example = "threshold --lower 300 as bone close --radius 2 compare @bone"},
    VH_STEP_OPTIONS(option_list),
    .defaults = &defaults,
    .table = &vh_comparison_layout,
    .takes_mask = true,
    .takes_values = takes_values,
    .check = check,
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
    VH_TRY(vh_step_call(
        context, &vh_step_compare, a,
        &(compare_options){sizeof(compare_options), options.kind, options.tolerance, b}, NULL));
    *out = (vh_comparison *)vh_report_take_table(context);
    return VH_OK;
}
