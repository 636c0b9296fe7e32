/* voxhalo stats */
#include "../inputs.h"
#include "../json.h"
#include "../table_option.h"
#include "../work.h"

enum { LABELS, IMAGE, FILES };

static exit_status give_rows(const arguments *args, const vh_table *table) {
    if (wants_json())
        add_json(json_pack("{so}", "labels", table_json(table)));
    else if (!args->table)
        print_table(table);
    staged_file staged = {0};
    exit_status status = stage_one_table(args, table, &staged);
    if (status == STATUS_DONE)
        status = commit_table(args, &staged);
    staged_close(&staged);
    return status;
}

static exit_status read_and_measure(vh_context *context, const arguments *args, input_file *files) {
    const size_t first = args->operand ? LABELS : IMAGE;
    TRY(read_inputs(context, args, &files[first], FILES - first));
    vh_stats_options stats = VH_STATS_OPTIONS;
    stats.image = files[IMAGE].image;
    stats.percentiles = args->percentiles;
    if (args->given[OPTION_BELOW])
        stats.below = args->below;
    vh_stats_table *table;
    const vh_status measured = vh_stats(context, files[LABELS].image, &stats, &table);
    TRY(args->operand ? checked_on_pair(context, measured, files)
                      : checked_on(context, measured, &files[IMAGE], 1));
    add_json(json_pack("{so so so}", "input", text_json(args->operand), "image",
                       text_json(args->image), "table_file", text_json(args->table)));
    add_json(timing_json(vh_context_report(context)));
    const exit_status status = give_rows(args, vh_stats_as_table(table));
    vh_stats_free(table);
    return status;
}

static exit_status perform_stats(vh_context *context, const arguments *args) {
    if (!args->operand && !args->image)
        return FAIL(STATUS_USAGE, "LABELS is missing: voxhalo stats LABELS [--image FILE], or "
                                  "voxhalo stats --image FILE for a whole image");
    if (!args->image && (args->given[OPTION_PERCENTILES] || args->given[OPTION_BELOW]))
        return FAIL(STATUS_USAGE, "%s describes the values of an image; give that with --image",
                    args->given[OPTION_PERCENTILES] ? "--percentiles" : "--below");
    TRY(check_table(context, args, NULL));
    TRY(configure(context, args));
    TRY(checked(context, vh_context_set_device(context, args->device, args->gpu)));
    input_file files[FILES] = {
        [LABELS] = {.path = args->operand, .labels = true}, [IMAGE] = {.path = args->image}};
    const exit_status status = read_and_measure(context, args, files);
    free_inputs(files, FILES);
    return status;
}

const command stats_command = {
    .name = "stats",
    .usage = "[LABELS] [--image FILE]",
    .summary = "Measure each label and print the rows as CSV",
    .details =
        "Prints each label's voxel count, volume in millilitres, centroid, bounding box and name. "
        "With --image, it also prints the mean, standard deviation, minimum, maximum and median of "
        "the values under the label. Without LABELS, it measures the whole of that image. A mask "
        "counts as one label. To get a row for each "
        "connected component, apply the label step first.",
    .examples = {"truth.nii.gz --image chest.nii.gz",
                 "truth.nii.gz --image chest.nii.gz --percentiles 15 --below -950 --table lung.csv",
                 "--image chest.nii.gz --percentiles 1,99"},
    .operand = "LABELS",
    .operand_is_optional = true,
    .options = OPTION_BIT(OPTION_IMAGE) | OPTION_BIT(OPTION_PERCENTILES) |
               OPTION_BIT(OPTION_BELOW) | OPTION_BIT(OPTION_TABLE) | OPTION_BIT(OPTION_DEVICE) |
               READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_stats,
};
