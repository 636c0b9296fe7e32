#include "comparison_report.h"

#include "../json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *kind_name(const vh_comparison *comparison) {
    return compared_as_labels(comparison) ? "labels" : "images";
}

static void print_figure(const char *name, double value) {
    if (isnan(value))
        print_text("%-18sundefined\n", name);
    else
        print_text("%-18s%.7g\n", name, value);
}

typedef struct figure {
    const char *heading;
    size_t offset; /* in vh_overlap */
    int decimals;
} figure;

/* The last one needs a tolerance. */
static const figure figures[] = {{"dice", offsetof(vh_overlap, dice), 4},
                                 {"jaccard", offsetof(vh_overlap, jaccard), 4},
                                 {"hd mm", offsetof(vh_overlap, hd_mm), 3},
                                 {"hd95 mm", offsetof(vh_overlap, hd95_mm), 3},
                                 {"assd mm", offsetof(vh_overlap, assd_mm), 3},
                                 {"precision", offsetof(vh_overlap, precision), 4},
                                 {"recall", offsetof(vh_overlap, recall), 4},
                                 {"nsd", offsetof(vh_overlap, nsd), 4}};

typedef struct label_totals {
    double sums[VH_COUNT(figures)], counts[VH_COUNT(figures)]; /* of the defined values */
    size_t labels, missed, spurious;
    bool has_names;
} label_totals;

static double value_of(const vh_overlap *overlap, size_t index) {
    double value;
    memcpy(&value, (const char *)overlap + figures[index].offset, sizeof value);
    return value;
}

static label_totals add_up_labels(const vh_comparison *comparison, int64_t volume) {
    label_totals totals = {0};
    const vh_overlap *overlap;
    for (; (overlap = vh_comparison_overlap(comparison, volume, totals.labels + 1));
         totals.labels++) {
        totals.missed += overlap->voxels_a == 0;
        totals.spurious += overlap->voxels_b == 0;
        totals.has_names |= overlap->name[0] != '\0';
        for (size_t index = 0; index < VH_COUNT(figures); index++) {
            const double value = value_of(overlap, index);
            totals.sums[index] += isnan(value) ? 0 : value;
            totals.counts[index] += !isnan(value);
        }
    }
    return totals;
}

static void print_column(double value, size_t index) {
    if (isnan(value))
        print_text(" %9s", "undefined");
    else
        print_text(" %9.*f", figures[index].decimals, value);
}

static void print_overlap(const vh_overlap *overlap, size_t columns) {
    char label[24] = "all";
    if (overlap->label != 0)
        snprintf(label, sizeof label, "%" PRId64, overlap->label);
    print_text("%-7s %9" PRId64 " %9" PRId64 " %9" PRId64, label, overlap->voxels_a,
               overlap->voxels_b, overlap->voxels_both);
    for (size_t index = 0; index < columns; index++)
        print_column(value_of(overlap, index), index);
    print_text("%s", overlap->name[0] ? "  " : "");
    print_name(overlap->name);
    print_text("\n");
}

static void print_overlaps(const vh_comparison *comparison, int64_t volume, size_t columns) {
    const label_totals totals = add_up_labels(comparison, volume);
    print_text("\n%-7s %9s %9s %9s", "label", "voxels A", "voxels B", "in both");
    for (size_t index = 0; index < columns; index++)
        print_text(" %9s", figures[index].heading);
    print_text("%s\n", totals.has_names ? "  name" : "");
    /* A lone label would only repeat the row of the whole mask, unless it has a name. */
    const size_t shown = totals.labels > 1 || totals.has_names ? totals.labels : 0;
    for (size_t index = 0; index <= shown; index++)
        print_overlap(vh_comparison_overlap(comparison, volume, index), columns);
    if (totals.labels > 1) {
        print_text("%-7s %9s %9s %9s", "mean", "-", "-", "-");
        for (size_t index = 0; index < columns; index++)
            print_column(totals.counts[index] > 0 ? totals.sums[index] / totals.counts[index] : NAN,
                         index);
        print_text("\n");
    }
    print_text("\nThe row all is the foreground: all labels as one mask.\n");
    if (totals.labels > 1 && totals.missed + totals.spurious > 0)
        print_text("The row mean leaves out what is undefined. Of %zu labels, A misses %zu and has "
                   "%zu that B lacks.\n",
                   totals.labels, totals.missed, totals.spurious);
}

static void print_volume(const vh_comparison *comparison, int64_t volume, bool has_nsd) {
    const vh_difference *found = vh_comparison_difference(comparison, volume);
    if (vh_comparison_difference(comparison, 1))
        print_text("\n%-18s%" PRId64 "\n", "volume", volume);
    print_text("%-18s%" PRId64 "\n", "differing voxels", found->differing_voxels);
    print_figure("largest diff", found->max_abs_diff);
    print_figure("rmse", found->rmse);
    if (compared_as_labels(comparison))
        print_overlaps(comparison, volume, VH_COUNT(figures) - !has_nsd);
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
        json_object_del(row, "name");
        if (compared_as_labels(comparison))
            json_object_set_new(row, "labels", json_array());
        labels = json_object_get(row, "labels");
        json_array_append(nested, row);
    }
    json_decref(rows);
    return nested;
}

void report_comparison(const vh_comparison *comparison, bool has_nsd) {
    if (wants_json()) {
        add_json(json_pack("{ss}", "kind", kind_name(comparison)));
        add_json(per_volume_json(volumes_json(comparison)));
        return;
    }
    print_text("%-18s%s\n", "compared as", kind_name(comparison));
    for (int64_t volume = 0; vh_comparison_difference(comparison, volume); volume++)
        print_volume(comparison, volume, has_nsd);
}
