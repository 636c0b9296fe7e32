/* voxhalo stats */
#include "../inputs.h"
#include "../json.h"
#include "../signals.h"
#include "../work.h"

enum { LABELS, IMAGE, FILES };
enum { MAX_CELLS = 24 };

typedef struct cell {
    const char *name;
    double value;
    bool exact; /* a count, an index or a voxel's value, to be given with all its digits */
} cell;

typedef struct table_row {
    cell cells[MAX_CELLS];
    size_t count;
} table_row;

typedef struct columns {
    bool values, volume;
} columns;

static void add_cell(table_row *row, const char *name, double value, bool exact) {
    row->cells[row->count++] = (cell){name, value, exact};
}

static table_row cells_of(const vh_label_stats *label, columns wanted) {
    static const char *const names[][3] = {{"centroid_i", "centroid_j", "centroid_k"},
                                           {"centroid_r_mm", "centroid_a_mm", "centroid_s_mm"},
                                           {"first_i", "first_j", "first_k"},
                                           {"last_i", "last_j", "last_k"}};
    table_row row = {.count = 0};
    add_cell(&row, "label", (double)label->label, true);
    add_cell(&row, "voxels", (double)label->voxels, true);
    add_cell(&row, "volume_ml", label->volume_ml, false);
    for (int axis = 0; axis < 3; axis++)
        add_cell(&row, names[0][axis], label->centroid[axis], false);
    for (int axis = 0; axis < 3; axis++)
        add_cell(&row, names[1][axis], label->centroid_ras[axis], false);
    for (int axis = 0; axis < 3; axis++)
        add_cell(&row, names[2][axis], (double)label->first[axis], true);
    for (int axis = 0; axis < 3; axis++)
        add_cell(&row, names[3][axis], (double)label->last[axis], true);
    if (wanted.values) {
        add_cell(&row, "mean", label->mean, false);
        add_cell(&row, "sd", label->sd, false);
        add_cell(&row, "min", label->min, true);
        add_cell(&row, "max", label->max, true);
    }
    if (wanted.volume)
        add_cell(&row, "volume_index", (double)label->volume_index, true);
    return row;
}

/* An undefined figure is an empty field, which spreadsheets, R and pandas all take as missing. */
static void print_cell(const cell *one) {
    if (isnan(one->value))
        return;
    if (one->exact)
        print_number(one->value);
    else
        print_text("%.*g", MEASURED_DIGITS, one->value + 0);
}

static void print_table(const vh_stats_table *table, columns wanted) {
    const table_row header = cells_of(&(vh_label_stats){0}, wanted);
    for (size_t at = 0; at < header.count; at++)
        print_text("%s%s", header.cells[at].name, at + 1 < header.count ? "," : "\n");
    for (size_t index = 0; vh_stats_row(table, index) && !interrupted(); index++) {
        const table_row row = cells_of(vh_stats_row(table, index), wanted);
        for (size_t at = 0; at < row.count; at++) {
            print_cell(&row.cells[at]);
            print_text("%s", at + 1 < row.count ? "," : "\n");
        }
    }
}

static json_t *table_json(const vh_stats_table *table, columns wanted) {
    json_t *rows = json_array();
    const vh_label_stats *label;
    for (size_t index = 0; (label = vh_stats_row(table, index)); index++) {
        const table_row row = cells_of(label, wanted);
        json_t *object = json_object();
        for (size_t at = 0; at < row.count; at++)
            json_object_set_new(object, row.cells[at].name, number_json(row.cells[at].value));
        if (wanted.values)
            json_object_set_new(object, "finite_voxels", json_integer(label->finite_voxels));
        json_array_append_new(rows, object);
    }
    return rows;
}

static exit_status read_and_measure(vh_context *context, const arguments *args, input_file *files) {
    TRY(read_inputs(context, args, files, FILES));
    vh_stats_options stats = VH_STATS_OPTIONS;
    stats.image = files[IMAGE].image;
    vh_stats_table *table;
    TRY(checked_on(context, vh_stats(context, files[LABELS].image, &stats, &table), files, FILES));
    const columns wanted = {.values = stats.image != NULL,
                            .volume = vh_image_size(files[LABELS].image, 3) > 1 ||
                                      (stats.image && vh_image_size(stats.image, 3) > 1)};
    add_json(
        json_pack("{so so}", "input", text_json(args->operand), "image", text_json(args->image)));
    add_json(timing_json(vh_context_report(context)));
    if (wants_json())
        add_json(json_pack("{so}", "labels", table_json(table, wanted)));
    else
        print_table(table, wanted);
    vh_stats_free(table);
    return STATUS_DONE;
}

static exit_status perform_stats(vh_context *context, const arguments *args) {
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
    .usage = "LABELS [--image FILE]",
    .summary = "Measure each label and print the rows as CSV",
    .details = "Prints each label's voxel count, volume in millilitres, centroid and bounding box. "
               "With --image, it also prints the mean, standard deviation, minimum and maximum of "
               "the values under the label. A mask counts as one label. To get a row for each "
               "connected component, apply the label step first.",
    .examples = {"truth.nii.gz --image chest.nii.gz"},
    .operand = "LABELS",
    .options =
        OPTION_BIT(OPTION_IMAGE) | OPTION_BIT(OPTION_DEVICE) | READING_OPTIONS | COMPUTING_OPTIONS,
    .perform = perform_stats,
};
