#include "figures.h"

#include "../json.h"
#include "../work.h"
#include "util/integers.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* An input with more labels has only the figures of the whole, so that the page stays small. */
enum { MAX_LABELS = 300, WHOLE = 0, KEY_SIZE = 24 };

static json_t *row_of(json_t *part, int64_t label) {
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%" PRId64, label);
    if (!json_object_get(part, key))
        json_object_set_new(part, key, json_object());
    return json_object_get(part, key);
}

static void set_figure(json_t *part, int64_t label, const char *name, double value) {
    if (isfinite(value))
        json_object_set_new(row_of(part, label), name, number_json(value));
}

static json_t *renew(json_t **part) {
    json_decref(*part);
    return *part = json_object();
}

/* The numbers that `label` gives to components mean nothing across inputs. */
static bool lists_labels(const vh_image *image, size_t count) {
    return count <= MAX_LABELS && !(image && vh_image_holds_components(image));
}

static void set_name(card_figures *figures, int64_t label, const char *name) {
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%" PRId64, label);
    if (!figures->names)
        figures->names = json_object();
    json_object_set_new(figures->names, key, text_json(name));
}

static void add_size(json_t *part, int64_t label, const vh_image *image, double voxels) {
    const double voxel_ml = vh_image_voxel_mm3(image) / 1000;
    const char *name = isnan(voxel_ml) ? "voxels" : "volume_ml";
    const double before = json_number_value(json_object_get(row_of(part, label), name));
    set_figure(part, label, name, before + voxels * (isnan(voxel_ml) ? 1 : voxel_ml));
}

/* Scans are stored in different orders, so each of the patient's axes takes the nearest stored. */
static int stored_axis(const double affine[12], const double spacing[3], int patient_axis) {
    const double *row = affine + (size_t)patient_axis * 4;
    int best = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabs(row[axis]) / spacing[axis] > fabs(row[best]) / spacing[best])
            best = axis;
    return best;
}

/* `all` holds the voxels and the bounding box of all labels. */
static void set_shape(json_t *part, const vh_image *image, const vh_label_stats *all) {
    static const char *const names[] = {"width_mm", "depth_mm", "height_mm"};
    double affine[12], spacing[3], box_voxels = (double)vh_image_size(image, 3);
    vh_image_affine(image, affine);
    vh_image_spacing(image, spacing);
    for (int axis = 0; axis < 3; axis++) {
        box_voxels *= (double)(all->last[axis] - all->first[axis] + 1);
        const int stored = stored_axis(affine, spacing, axis);
        if (vh_image_size(image, stored) > 1 && !isnan(vh_image_voxel_mm3(image)))
            set_figure(part, WHOLE, names[axis],
                       (double)(all->last[stored] - all->first[stored] + 1) * spacing[stored]);
    }
    set_figure(part, WHOLE, "box_fill", (double)all->voxels / box_voxels);
}

static void describe_result(card_figures *figures, const vh_image *image,
                            const vh_stats_table *table) {
    json_t *part = renew(&figures->of_result);
    const size_t rows = vh_table_row_count(vh_stats_as_table(table));
    size_t labels = 0, in_volume = 0; /* A 4D image counts those of the volume that has most. */
    vh_label_stats all = {.first = {INT64_MAX, INT64_MAX, INT64_MAX}};
    for (size_t index = 0; index < rows; index++) {
        const vh_label_stats *row = vh_stats_row(table, index);
        in_volume = row->volume_index == all.volume_index ? in_volume + 1 : 1;
        labels = in_volume > labels ? in_volume : labels;
        all.volume_index = row->volume_index;
        all.voxels += row->voxels;
        for (int axis = 0; axis < 3; axis++) {
            all.first[axis] = vh_min(all.first[axis], row->first[axis]);
            all.last[axis] = vh_max(all.last[axis], row->last[axis]);
        }
    }
    add_size(part, WHOLE, image, (double)all.voxels);
    set_figure(part, WHOLE, "labels", (double)labels);
    if (rows > 0)
        set_shape(part, image, &all);
    for (size_t index = 0; index < rows && lists_labels(image, labels); index++) {
        const vh_label_stats *row = vh_stats_row(table, index);
        const vh_label_name *name = vh_image_label_name(image, (int32_t)row->label);
        add_size(part, row->label, image, (double)row->voxels);
        if (name)
            set_name(figures, row->label, name->name);
    }
}

vh_status figures_measure(card_figures *figures, vh_context *context, const vh_image *result) {
    vh_stats_table *table = NULL;
    vh_status status = vh_stats(context, result, NULL, &table);
    if (status == VH_OK)
        describe_result(figures, result, table);
    vh_stats_free(table);
    if (status != VH_ERROR_DATA)
        return status;
    /* `stats` refuses an image whose millimetres are unknown, but its voxels can be counted. */
    if ((status = count_voxels(context, result)) == VH_OK)
        add_size(renew(&figures->of_result), WHOLE, result,
                 reported_voxels(vh_context_report(context)));
    return status;
}

static size_t column_named(const vh_table *table, const char *name) {
    size_t column = 0;
    for (const vh_column_info *info; (info = vh_table_column_at(table, column)); column++)
        if (strcmp(info->name, name) == 0)
            break;
    return column;
}

/* Returns NaN if the table has no such column. */
static double cell(const vh_table *table, size_t row, const char *name) {
    return vh_table_value(table, row, column_named(table, name));
}

static size_t rows_of_first_volume(const vh_table *table) {
    size_t rows = 0;
    while (rows < vh_table_row_count(table) && !(cell(table, rows, "volume_index") > 0))
        rows++;
    return rows;
}

static bool is_shown(const char *name, bool of_whole) {
    static const char *const of_all[] = {"mean", "sd",  "median", "fraction_below",
                                         "dice", "nsd", "hd95_mm"};
    static const char *const of_whole_only[] = {"assd_mm", "precision", "recall"};
    for (size_t index = 0; index < VH_COUNT(of_all); index++)
        if (strcmp(name, of_all[index]) == 0)
            return true;
    for (size_t index = 0; of_whole && index < VH_COUNT(of_whole_only); index++)
        if (strcmp(name, of_whole_only[index]) == 0)
            return true;
    return name[0] == 'p' && isdigit((unsigned char)name[1]);
}

static void copy_row(json_t *part, int64_t label, const vh_table *table, size_t row) {
    const vh_column_info *info;
    for (size_t column = 0; (info = vh_table_column_at(table, column)); column++)
        if (is_shown(info->name, label == WHOLE))
            set_figure(part, label, info->name, vh_table_value(table, row, column));
}

static int64_t take_label(card_figures *figures, json_t *part, const vh_table *table, size_t row) {
    const int64_t label = (int64_t)cell(table, row, "label");
    const char *name = vh_table_text(table, row, column_named(table, "name"));
    copy_row(part, label, table, row);
    if (name[0])
        set_name(figures, label, name);
    return label;
}

/* A median or a percentile of the whole cannot be found from those of its labels. */
static void pool_rows(json_t *part, const vh_table *table, size_t rows) {
    double voxels = 0, sum = 0, squares = 0, below = 0;
    for (size_t row = 0; row < rows; row++) {
        const double count = cell(table, row, "finite_voxels");
        if (!(count > 0))
            continue;
        const double mean = cell(table, row, "mean"), sd = cell(table, row, "sd");
        voxels += count;
        sum += count * mean;
        squares += count * mean * mean + (count - 1) * sd * sd;
        below += count * cell(table, row, "fraction_below");
    }
    if (voxels < 2)
        return;
    set_figure(part, WHOLE, "mean", sum / voxels);
    set_figure(part, WHOLE, "sd", sqrt(fmax(0, squares - sum * sum / voxels) / (voxels - 1)));
    set_figure(part, WHOLE, "fraction_below", below / voxels);
}

static void take_stats(card_figures *figures, const vh_table *table, const vh_image *image) {
    json_t *part = renew(&figures->of_stats);
    const size_t rows = rows_of_first_volume(table);
    if (rows == 1)
        copy_row(part, WHOLE, table, 0);
    else
        pool_rows(part, table, rows);
    for (size_t row = 0; row < rows && lists_labels(image, rows); row++)
        if (cell(table, row, "label") > 0)
            take_label(figures, part, table, row);
}

/* The first row is that of the whole. A comparison of images has no other. */
static void take_comparison(card_figures *figures, const vh_table *table, const vh_image *image) {
    json_t *part = renew(&figures->of_compare);
    const size_t rows = rows_of_first_volume(table);
    if (isnan(cell(table, 0, "voxels_a"))) {
        set_figure(part, WHOLE, "rmse", cell(table, 0, "rmse"));
        set_figure(part, WHOLE, "max_abs_diff", cell(table, 0, "max_abs_diff"));
        return;
    }
    copy_row(part, WHOLE, table, 0);
    if (!lists_labels(image, rows - 1))
        return;
    double dice = 0, missed = 0, extra = 0;
    for (size_t row = 1; row < rows; row++) {
        const int64_t label = take_label(figures, part, table, row);
        dice += cell(table, row, "dice");
        extra += cell(table, row, "voxels_b") == 0;
        missed += cell(table, row, "voxels_a") == 0;
        if (cell(table, row, "voxels_a") == 0)
            set_figure(part, label, "missed", 1);
    }
    set_figure(part, WHOLE, "missed", missed);
    set_figure(part, WHOLE, "extra", extra);
    if (rows > 2)
        set_figure(part, WHOLE, "mean_dice", dice / (double)(rows - 1));
}

void figures_take_table(card_figures *figures, const vh_report *step, const vh_image *image) {
    if (strcmp(step->step, "stats") == 0)
        take_stats(figures, step->table, image);
    else if (strcmp(step->step, "compare") == 0)
        take_comparison(figures, step->table, image);
}

/* Turns rows into an array for each figure, with null where a label lacks that figure. */
static json_t *as_columns(json_t *rows) {
    json_t *columns = json_pack("{s[]}", "label"), *row, *value;
    const char *label, *name;
    json_object_foreach(rows, label, row) {
        json_object_set_new(row, "label", json_integer(strtoll(label, NULL, 10)));
        json_object_foreach(row, name, value) {
            if (!json_object_get(columns, name))
                json_object_set_new(columns, name, json_array());
        }
    }
    json_object_foreach(rows, label, row) {
        json_t *column;
        json_object_foreach(columns, name, column) {
            value = json_object_get(row, name);
            json_array_append(column, value ? value : json_null());
        }
    }
    return columns;
}

json_t *figures_json(const card_figures *figures) {
    json_t *const parts[] = {figures->of_result, figures->of_stats, figures->of_compare};
    json_t *rows = json_object(), *row;
    const char *label;
    for (size_t index = 0; index < VH_COUNT(parts); index++)
        json_object_foreach(parts[index], label, row) {
            json_object_update(row_of(rows, strtoll(label, NULL, 10)), row);
        }
    json_t *whole = json_incref(row_of(rows, WHOLE));
    json_object_del(rows, "0");
    json_t *all = json_pack("{so so sO*}", "figures", whole, "by_label", as_columns(rows), "names",
                            figures->names);
    json_decref(rows);
    return all;
}

void figures_free(card_figures *figures) {
    json_decref(figures->of_result);
    json_decref(figures->of_stats);
    json_decref(figures->of_compare);
    json_decref(figures->names);
    *figures = (card_figures){0};
}
