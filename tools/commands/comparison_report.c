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

static json_t *overlap_json(const vh_overlap *overlap) {
    return json_pack("{sI sI sI so so so so so}", "voxels_a", (json_int_t)overlap->voxels_a,
                     "voxels_b", (json_int_t)overlap->voxels_b, "voxels_both",
                     (json_int_t)overlap->voxels_both, "dice", number_json(overlap->dice),
                     "jaccard", number_json(overlap->jaccard), "hd_mm", number_json(overlap->hd_mm),
                     "hd95_mm", number_json(overlap->hd95_mm), "assd_mm",
                     number_json(overlap->assd_mm));
}

static json_t *labels_json(const vh_comparison *comparison, int64_t volume) {
    json_t *labels = json_array();
    const vh_overlap *overlap;
    for (size_t index = 1; (overlap = vh_comparison_overlap(comparison, volume, index)); index++) {
        const int64_t differing = overlap->voxels_a + overlap->voxels_b - 2 * overlap->voxels_both;
        json_t *label = json_pack("{sI sI}", "label", (json_int_t)overlap->label,
                                  "differing_voxels", (json_int_t)differing);
        json_object_update_new(label, overlap_json(overlap));
        json_array_append_new(labels, label);
    }
    return labels;
}

static json_t *volume_json(const vh_comparison *comparison, int64_t volume) {
    const vh_difference *found = vh_comparison_difference(comparison, volume);
    json_t *figures = json_pack("{sI so so}", "differing_voxels",
                                (json_int_t)found->differing_voxels, "max_abs_diff",
                                number_json(found->max_abs_diff), "rmse", number_json(found->rmse));
    if (compared_as_labels(comparison)) {
        json_object_update_new(figures, overlap_json(vh_comparison_overlap(comparison, volume, 0)));
        json_object_set_new(figures, "labels", labels_json(comparison, volume));
    }
    return figures;
}

void report_comparison(const vh_comparison *comparison) {
    print_text("%-18s%s\n", "compared as", kind_name(comparison));
    json_t *volumes = json_array();
    for (int64_t volume = 0; vh_comparison_difference(comparison, volume); volume++) {
        if (wants_json())
            json_array_append_new(volumes, volume_json(comparison, volume));
        else
            print_volume(comparison, volume);
    }
    add_json(json_pack("{ss}", "kind", kind_name(comparison)));
    add_json(per_volume_json(volumes));
}
