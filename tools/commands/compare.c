/* voxhalo compare */
#include "../inputs.h"
#include "../json.h"
#include "../picture.h"
#include "../table_option.h"
#include "../work.h"
#include "comparison_report.h"

#include <inttypes.h>

enum { A, B, IMAGE, FILES, COMPARED = 2 };

/* Most segmentations have fewer labels than this, and any scan has more values. */
enum { MANY_LABELS = 32 };

static bool marked_as_labels(const input_file *file) {
    return vh_image_content(file->image) != VH_CONTENT_VALUES;
}

static void note_unmatched_labels(const vh_comparison *comparison) {
    const vh_overlap *low = vh_comparison_overlap(comparison, 0, 1);
    const vh_overlap *high = vh_comparison_overlap(comparison, 0, 2);
    if (high && !vh_comparison_overlap(comparison, 0, 3) &&
        ((low->voxels_a == 0 && high->voxels_b == 0) ||
         (low->voxels_b == 0 && high->voxels_a == 0)))
        note("one image has only label %" PRId64 " and the other only %" PRId64
             ", which count as two; if they mean the same, put both through `binarize`",
             low->label, high->label);
}

static void note_unexpected_kind(const vh_comparison *comparison, const input_file *files) {
    const bool marked = marked_as_labels(&files[A]) || marked_as_labels(&files[B]);
    if (marked && !compared_as_labels(comparison))
        note(
            "compared as images, since not both look like masks or labels; --kind labels overrides "
            "that");
    if (!marked && vh_comparison_overlap(comparison, 0, MANY_LABELS + 1))
        note("compared as labels, since both consist of uniform regions of whole numbers; --kind "
             "images "
             "overrides that");
}

static exit_status read_and_compare(vh_context *context, const arguments *args, input_file *files,
                                    vh_comparison **comparison) {
    files[A].labels = files[B].labels = args->kind != VH_COMPARE_IMAGES;
    TRY(read_inputs(context, args, files, FILES));
    vh_compare_options how = VH_COMPARE_OPTIONS;
    how.kind = args->kind;
    if (args->given[OPTION_TOLERANCE])
        how.tolerance = args->tolerance;
    return checked_on_pair(
        context, vh_compare(context, files[A].image, files[B].image, &how, comparison), files);
}

/* Two masks may be 0/1 and 0/255, which a picture would show as labels that differ. */
static exit_status unify_masks(vh_context *context, const vh_comparison *comparison,
                               input_file *files) {
    for (int64_t volume = 0; vh_comparison_difference(comparison, volume); volume++)
        if (vh_comparison_overlap(comparison, volume, 2))
            return STATUS_DONE;
    vh_threshold_options labelled = VH_THRESHOLD_OPTIONS;
    labelled.lower = 0.5;
    for (input_file *file = files; file < files + COMPARED; file++) {
        vh_image *mask = NULL;
        TRY(checked(context, vh_threshold(context, file->image, &labelled, &mask)));
        vh_image_free(file->image);
        file->image = mask;
    }
    return STATUS_DONE;
}

static exit_status draw_preview(vh_context *context, const arguments *args,
                                const vh_comparison *comparison, input_file *files) {
    vh_view_options picture = picture_options(args);
    const vh_image *image = files[IMAGE].image;
    if (compared_as_labels(comparison)) {
        TRY(unify_masks(context, comparison, files));
        picture.mask = files[A].image;
    } else {
        picture.values = files[A].image;
        image = image ? image : files[A].image;
    }
    picture.versus = files[B].image;
    TRY(checked_on(context, vh_view(context, image, &picture, args->preview), files, FILES));
    add_json(json_pack("{so}", "preview", picture_json(context, args, args->preview)));
    return STATUS_DONE;
}

static exit_status compare_files(vh_context *context, const arguments *args, input_file *files,
                                 vh_comparison **comparison, staged_file *table) {
    TRY(read_and_compare(context, args, files, comparison));
    if (args->kind == VH_COMPARE_AUTO)
        note_unexpected_kind(*comparison, files);
    note_unmatched_labels(*comparison);
    add_json(json_pack("{so so so sn}", "a", text_json(files[A].path), "b",
                       text_json(files[B].path), "table_file", text_json(args->table), "preview"));
    add_json(timing_json(vh_context_report(context)));
    TRY(stage_one_table(args, vh_comparison_as_table(*comparison), table));
    if (args->preview)
        TRY(draw_preview(context, args, *comparison, files));
    TRY(commit_table(args, table));
    report_comparison(*comparison, args->given[OPTION_TOLERANCE] != NULL);
    return STATUS_DONE;
}

static exit_status perform_compare(vh_context *context, const arguments *args) {
    if (args->image && !args->preview)
        return FAIL(STATUS_USAGE,
                    "--image is the background of a picture, so it needs --preview PNG");
    TRY(check_picture(context, args, args->preview, NULL));
    TRY(check_table(context, args, NULL));
    TRY(configure(context, args));
    TRY(checked(context, vh_context_set_device(context, args->device, args->gpu)));
    input_file files[FILES] = {[A] = {.path = args->operand},
                               [B] = {.path = args->second_operand},
                               [IMAGE] = {.path = args->image}};
    vh_comparison *comparison = NULL;
    staged_file table = {0};
    const exit_status status = compare_files(context, args, files, &comparison, &table);
    staged_close(&table);
    vh_comparison_free(comparison);
    free_inputs(files, FILES);
    return status;
}

const command compare_command = {
    .name = "compare",
    .usage = "A B",
    .summary = "Measure how two images, masks or label images differ",
    .details = "Counts the voxels that differ, and prints the largest and the root-mean-square "
               "difference. For masks and labels, it also prints the Dice and Jaccard overlaps, "
               "the surface distances in millimetres, precision and recall, for the whole "
               "foreground and for each label. A is the result and B the reference. "
               "The exit status is 0 whether or not the images differ.",
    .examples = {"lung.nii.gz truth.nii.gz",
                 "lung.nii.gz truth.nii.gz --tolerance 2 --table lung.csv",
                 "lung.nii.gz truth.nii.gz --image chest.nii.gz --preview missed.png"},
    .operand = "A",
    .second_operand = "B",
    .options = OPTION_BIT(OPTION_KIND) | OPTION_BIT(OPTION_TOLERANCE) | OPTION_BIT(OPTION_IMAGE) |
               OPTION_BIT(OPTION_TABLE) | OPTION_BIT(OPTION_DEVICE) | PREVIEW_OPTIONS |
               READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_compare,
};
