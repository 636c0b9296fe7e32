#include "comparison_report.h"

#include "../json.h"

#include <inttypes.h>
#include <stdio.h>

static const char *kind_name(const vh_comparison *comparison) {
    return compared_as_labels(comparison) ? "labels" : "images";
}

static void print_figure(const char *name, double value) {
    if (isnan(value))
        print_text("%-18sundefined\n", name);
    else
        print_text("%-18s%.7g\n", name, value);
}

static void print_column(double value, int decimals) {
    if (isnan(value))
        print_text(" %9s", "undefined");
    else
        print_text(" %9.*f", decimals, value);
}

static void print_overlap(const vh_overlap *overlap) {
    char label[24] = "all";
    if (overlap->label != 0)
        snprintf(label, sizeof label, "%" PRId64, overlap->label);
    print_text("%-7s %9" PRId64 " %9" PRId64 " %9" PRId64, label, overlap->voxels_a,
               overlap->voxels_b, overlap->voxels_both);
    print_column(overlap->dice, 4);
    print_column(overlap->jaccard, 4);
    print_column(overlap->hd_mm, 3);
    print_column(overlap->hd95_mm, 3);
    print_column(overlap->assd_mm, 3);
    print_text("\n");
}

static void print_volume(const vh_comparison *comparison, int64_t volume) {
    const vh_difference *found = vh_comparison_difference(comparison, volume);
    if (vh_comparison_difference(comparison, 1))
        print_text("\n%-18s%" PRId64 "\n", "volume", volume);
    print_text("%-18s%" PRId64 "\n", "differing voxels", found->differing_voxels);
    print_figure("largest diff", found->max_abs_diff);
    print_figure("rmse", found->rmse);
    if (!compared_as_labels(comparison))
        return;
    print_text("\n%-7s %9s %9s %9s %9s %9s %9s %9s %9s\n", "label", "voxels A", "voxels B",
               "in both", "dice", "jaccard", "hd mm", "hd95 mm", "assd mm");
    /* A lone label would repeat the row of the whole mask. */
    const bool several = vh_comparison_overlap(comparison, volume, 2) != NULL;
    const vh_overlap *overlap;
    for (size_t index = 0; (overlap = vh_comparison_overlap(comparison, volume, index)); index++)
        if (index == 0 || several)
            print_overlap(overlap);
}

/* Nests the table's rows: each volume's row for the whole image holds the rows of its labels. */
static json_t *volumes_json(const vh_comparison *comparison) {
    json_t *rows = table_json(vh_comparison_as_table(comparison));
    json_t *nested = json_array();
    json_t *labels = NULL;
    for (size_t index = 0; index < json_array_size(rows); index++) {
        json_t *row = json_array_get(rows, index);
        json_object_del(row, "volume_index");
        if (json_integer_value(json_object_get(row, "label")) != 0) {
            json_object_del(row, "max_abs_diff");
            json_object_del(row, "rmse");
            json_array_append(labels, row);
            continue;
        }
        json_object_del(row, "label");
        if (compared_as_labels(comparison))
            json_object_set_new(row, "labels", json_array());
        labels = json_object_get(row, "labels");
        json_array_append(nested, row);
    }
    json_decref(rows);
    return nested;
}

void report_comparison(const vh_comparison *comparison) {
    if (wants_json()) {
        add_json(json_pack("{ss}", "kind", kind_name(comparison)));
        add_json(per_volume_json(volumes_json(comparison)));
        return;
    }
    print_text("%-18s%s\n", "compared as", kind_name(comparison));
    for (int64_t volume = 0; vh_comparison_difference(comparison, volume); volume++)
        print_volume(comparison, volume);
}
