// vh_stats and vh_compare, as dictionaries with the keys of the command's JSON.
#include "context.h"

#include <nanobind/stl/array.h>

// The axis in memory of each of the caller's indices.
using Axes = std::array<int, 3>;

template <typename Number>
static void add_indices(nb::dict &row, const char *name, const Number values[3], const Axes &axes) {
    for (int index = 0; index < 3; index++)
        row[(std::string(name) + "ijk"[index]).c_str()] = values[axes[index]];
}

static nb::dict label_row(const vh_label_stats &label, const Axes &axes, bool has_values,
                          bool has_volumes) {
    nb::dict row;
    row["label"] = label.label;
    row["voxels"] = label.voxels;
    row["volume_ml"] = label.volume_ml;
    add_indices(row, "centroid_", label.centroid, axes);
    row["centroid_r_mm"] = label.centroid_ras[0];
    row["centroid_a_mm"] = label.centroid_ras[1];
    row["centroid_s_mm"] = label.centroid_ras[2];
    add_indices(row, "first_", label.first, axes);
    add_indices(row, "last_", label.last, axes);
    if (has_values) {
        row["mean"] = label.mean;
        row["sd"] = label.sd;
        row["min"] = label.min;
        row["max"] = label.max;
        row["finite_voxels"] = label.finite_voxels;
    }
    if (has_volumes)
        row["volume_index"] = label.volume_index;
    return row;
}

static nb::list stats(Context &context, const Image &labels, const Image *image, Axes axes,
                      bool has_volumes) {
    const vh_stats_options options = {sizeof options, image ? image->get() : nullptr};
    vh_stats_table *table = nullptr;
    context.work([&] { return vh_stats(context.get(), labels.get(), &options, &table); });
    const Owned<vh_stats_table> owner(table, vh_stats_free);
    nb::list rows;
    for (size_t index = 0; vh_stats_row(table, index); index++)
        rows.append(label_row(*vh_stats_row(table, index), axes, image != nullptr, has_volumes));
    return rows;
}

static void add_overlap(nb::dict &figures, const vh_overlap &overlap) {
    figures["voxels_a"] = overlap.voxels_a;
    figures["voxels_b"] = overlap.voxels_b;
    figures["voxels_both"] = overlap.voxels_both;
    figures["dice"] = overlap.dice;
    figures["jaccard"] = overlap.jaccard;
    figures["hd_mm"] = overlap.hd_mm;
    figures["hd95_mm"] = overlap.hd95_mm;
    figures["assd_mm"] = overlap.assd_mm;
}

static nb::dict volume_figures(const vh_comparison *comparison, int64_t volume) {
    const vh_difference &difference = *vh_comparison_difference(comparison, volume);
    nb::dict figures;
    figures["differing_voxels"] = difference.differing_voxels;
    figures["max_abs_diff"] = difference.max_abs_diff;
    figures["rmse"] = difference.rmse;
    const vh_overlap *overlap = vh_comparison_overlap(comparison, volume, 0);
    if (!overlap)
        return figures;
    add_overlap(figures, *overlap);
    nb::list labels;
    for (size_t index = 1; (overlap = vh_comparison_overlap(comparison, volume, index)); index++) {
        nb::dict label;
        label["label"] = overlap->label;
        label["differing_voxels"] =
            overlap->voxels_a + overlap->voxels_b - 2 * overlap->voxels_both;
        add_overlap(label, *overlap);
        labels.append(label);
    }
    figures["labels"] = labels;
    return figures;
}

static nb::list compare(Context &context, const Image &a, const Image &b, vh_compare_kind kind) {
    const vh_compare_options options = {sizeof options, kind, 0};
    vh_comparison *comparison = nullptr;
    context.work(
        [&] { return vh_compare(context.get(), a.get(), b.get(), &options, &comparison); });
    const Owned<vh_comparison> owner(comparison, vh_comparison_free);
    nb::list volumes;
    for (int64_t volume = 0; vh_comparison_difference(comparison, volume); volume++)
        volumes.append(volume_figures(comparison, volume));
    return volumes;
}

void bind_measures(nb::module_ &module) {
    nb::enum_<vh_compare_kind>(module, "CompareKind")
        .value("auto", VH_COMPARE_AUTO)
        .value("images", VH_COMPARE_IMAGES)
        .value("labels", VH_COMPARE_LABELS);
    module.def("stats", stats, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
    module.def("compare", compare);
}
