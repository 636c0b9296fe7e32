/* voxhalo info */
#include "../json.h"
#include "../work.h"
#include "util/orientation.h"

#include <inttypes.h>

static void print_label(const char *label) {
    print_text("%-13s", label);
}

/* Adding 0 turns -0, which is common in flipped axes, into 0. */
static void print_position(const char *label, const double position[3]) {
    print_label(label);
    print_text("%.7g,%.7g,%.7g mm\n", position[0] + 0, position[1] + 0, position[2] + 0);
}

static void describe_grid(const char *path, const vh_image *image) {
    int64_t size[4];
    for (int axis = 0; axis < 4; axis++)
        size[axis] = vh_image_size(image, axis);
    double spacing[3];
    vh_image_spacing(image, spacing);
    const char *type = vh_type_name(vh_image_type(image));

    print_label("format");
    print_text("%s\n", vh_image_format(image));
    print_label("size");
    print_text("%" PRId64 " x %" PRId64 " x %" PRId64, size[0], size[1], size[2]);
    if (size[3] > 1)
        print_text(", %" PRId64 " volumes", size[3]);
    print_text("\n");
    print_label("type");
    print_text("%s\n", type);
    print_label("spacing");
    const double voxel_mm3 = vh_image_voxel_mm3(image);
    print_text("%g x %g x %g mm%s\n", spacing[0], spacing[1], spacing[2],
               isnan(voxel_mm3)
                   ? ", in doubt: the header gives two spacings or none, so use --spacing"
                   : "");
    add_json(json_pack("{so so so sI ss so so}", "input", text_json(path), "format",
                       text_json(vh_image_format(image)), "size", indices_json(size), "volumes",
                       (json_int_t)size[3], "type", type, "spacing_mm", numbers_json(spacing, 3),
                       "voxel_mm3", number_json(voxel_mm3)));
}

static void describe_placement(const vh_image *image) {
    double affine[12];
    print_label("orientation");
    if (!vh_image_affine(image, affine)) {
        print_text("unplaced: the file gives no position in the patient\n");
        add_json(json_pack("{sn sb sn}", "orientation", "oblique", false, "affine"));
        return;
    }
    const vh_orientation axes = vh_find_orientation(affine);
    const char *letters = axes.letters[0] ? axes.letters : NULL;
    print_text("%s%s%s\n", letters ? letters : "none: the affine is singular",
               axes.oblique ? ", oblique" : "",
               vh_image_has_orientation(image)
                   ? ""
                   : ", assumed: the file does not state it, so check it on a picture");
    json_t *rows = json_array();
    for (const double *row = affine; row < affine + 12; row += 4) {
        print_label(row == affine ? "affine" : "");
        print_text("%-13.7g %-13.7g %-13.7g %.7g\n", row[0] + 0, row[1] + 0, row[2] + 0,
                   row[3] + 0);
        json_array_append_new(rows, numbers_json(row, 4));
    }
    json_array_append_new(rows, json_pack("[iiii]", 0, 0, 0, 1));
    add_json(
        json_pack("{ss? sb so}", "orientation", letters, "oblique", axes.oblique, "affine", rows));
}

static exit_status describe_range(vh_context *context, const vh_image *image) {
    double least;
    double greatest;
    int64_t nan_count;
    TRY(checked(context, vh_image_range(context, image, &least, &greatest, &nan_count)));
    print_label("range");
    if (isnan(least)) {
        print_text("no finite value");
    } else {
        print_number(least);
        print_text(" to ");
        print_number(greatest);
    }
    print_text("\n");
    print_label("NaN voxels");
    print_text("%" PRId64 "\n", nan_count);
    add_json(json_pack("{so so sI}", "min", number_json(least), "max", number_json(greatest),
                       "nan_voxels", (json_int_t)nan_count));
    return STATUS_DONE;
}

static json_t *name_json(const vh_label_name *entry) {
    const uint8_t *colour = entry->colour;
    return json_pack("{si so so}", "label", entry->label, "name", text_json(entry->name), "colour",
                     entry->has_colour ? json_pack("[iii]", colour[0], colour[1], colour[2])
                                       : json_null());
}

static void describe_names(const vh_image *image) {
    json_t *names = json_array();
    size_t count = 0;
    for (const vh_label_name *entry; (entry = vh_image_label_name_at(image, count)); count++)
        if (wants_json())
            json_array_append_new(names, name_json(entry));
    if (count > 0) {
        print_label("label names");
        print_text("%zu\n", count);
    }
    add_json(json_pack("{so}", "label_names", names));
}

static void print_label_name(const vh_image *image, double value) {
    const bool is_label = value >= 1 && value <= INT32_MAX && value == floor(value);
    const vh_label_name *entry = is_label ? vh_image_label_name(image, (int32_t)value) : NULL;
    if (entry)
        print_text(" (%s)", entry->name);
}

static exit_status describe_value(vh_context *context, const vh_image *image, const int64_t at[3]) {
    print_label("voxel");
    print_text("%" PRId64 ",%" PRId64 ",%" PRId64 "\n", at[0], at[1], at[2]);
    print_label("value");
    json_t *volumes = json_array();
    vh_status status = VH_OK;
    for (int64_t volume = 0; volume < vh_image_size(image, 3) && status == VH_OK; volume++) {
        double value = NAN;
        status = vh_image_value(context, image, (int64_t[]){at[0], at[1], at[2], volume}, &value);
        print_number(value);
        print_label_name(image, value);
        print_text("%s", volume + 1 < vh_image_size(image, 3) ? " " : "\n");
        json_array_append_new(volumes, json_pack("{so}", "value", number_json(value)));
    }
    add_json(json_pack("{so}", "at", indices_json(at)));
    add_json(per_volume_json(volumes));
    return checked(context, status);
}

static void describe_position(const vh_image *image, const int64_t at[3]) {
    double affine[12];
    const bool placed = vh_image_affine(image, affine);
    double ras[3];
    for (int row = 0; row < 3; row++) {
        ras[row] = affine[4 * row + 3];
        for (int axis = 0; axis < 3; axis++)
            ras[row] += affine[4 * row + axis] * (double)at[axis];
    }
    const double lps[3] = {-ras[0], -ras[1], ras[2]};
    if (placed) {
        print_position("RAS", ras);
        print_position("LPS", lps);
    }
    add_json(json_pack("{so so}", "ras_mm", placed ? numbers_json(ras, 3) : json_null(), "lps_mm",
                       placed ? numbers_json(lps, 3) : json_null()));
}

static exit_status describe(vh_context *context, const arguments *args, vh_image *image) {
    if (args->names)
        TRY(checked(context, vh_image_read_label_names(context, image, args->names)));
    if (args->at_count)
        TRY(check_at(context, args, image));
    describe_grid(args->operand, image);
    describe_placement(image);
    TRY(describe_range(context, image));
    describe_names(image);
    if (args->at_count) {
        TRY(describe_value(context, image, args->at));
        describe_position(image, args->at);
    }
    return STATUS_DONE;
}

static json_t *text_or_null(const char *text) {
    return text && *text ? text_json(text) : json_null();
}

static void describe_series(void *list, const vh_series_info *info) {
    if (info->series == 1)
        print_text("%d DICOM series; choose one with --series N\n", info->count);
    print_text("%4d  %s\n", info->series, info->summary);
    if (wants_json())
        json_array_append_new(
            list,
            json_pack("{si so so so so so so so sI so so}", "series", info->series, "modality",
                      text_or_null(info->modality), "description", text_or_null(info->description),
                      "series_number",
                      isnan(info->series_number) ? json_null()
                                                 : json_integer((json_int_t)info->series_number),
                      "kind", text_or_null(info->kind), "echo_ms", number_json(info->echo_ms),
                      "plane", text_or_null(info->plane), "size", indices_json(info->size),
                      "volumes", (json_int_t)info->size[3], "spacing_mm",
                      numbers_json(info->spacing, 3), "problem", text_or_null(info->problem)));
}

static void count_series(void *count, const vh_series_info *info) {
    *(int32_t *)count = info->count;
}

/* Lists the series, if the image could not be read because there are several. */
static exit_status explain_failure(vh_context *context, const arguments *args, vh_status status) {
    int32_t count = 0;
    if (status == VH_ERROR_DATA && args->read.series == 0)
        TRY(checked(context, vh_list_series(context, args->operand, count_series, &count)));
    if (count < 2 || args->at_count)
        return checked(context, status);
    json_t *list = json_array();
    status = vh_list_series(context, args->operand, describe_series, list);
    add_json(json_pack("{so so}", "input", text_json(args->operand), "series", list));
    return checked(context, status);
}

static exit_status perform_info(vh_context *context, const arguments *args) {
    TRY(configure(context, args));
    vh_image *image;
    const vh_status read = vh_read(context, args->operand, &args->read, &image);
    if (read != VH_OK)
        return explain_failure(context, args, read);
    const exit_status status = describe(context, args, image);
    vh_image_free(image);
    return status;
}

const command info_command = {
    .name = "info",
    .usage = "FILE [--at i,j,k]",
    .summary = "Describe an image or one of its voxels",
    .details = "Prints the format, size, type, spacing, orientation, affine and range of values, "
               "and the number of label names, which --json lists. "
               "The three letters of the orientation say where the axes i, j and k point: right or "
               "left, anterior or posterior, superior or inferior. Of a DICOM folder with several "
               "series, it lists them from their headers, with the numbers that --series takes.",
    .examples = {"chest.nii.gz --at 38,64,64"},
    .operand = "FILE",
    .options = OPTION_BIT(OPTION_AT) | READING_OPTIONS,
    .perform = perform_info,
};
