#include "steps/measure/comparison.h"

struct vh_comparison {
    vh_table table;
};

#define COLUMN(...) VH_COLUMN(vh_comparison_row, __VA_ARGS__)
#define OVERLAP(field, ...) COLUMN(overlap.field, VH_COMPARED_AS_LABELS, #field, __VA_ARGS__)
static const vh_column columns[] = {
    OVERLAP(label, .exact = true),
    COLUMN(difference.differing_voxels, 0, .name = "differing_voxels", .exact = true),
    COLUMN(difference.max_abs_diff, 0, .name = "max_abs_diff"),
    COLUMN(difference.rmse, 0, .name = "rmse"),
    OVERLAP(voxels_a, .exact = true),
    OVERLAP(voxels_b, .exact = true),
    OVERLAP(voxels_both, .exact = true),
    OVERLAP(dice, .exact = false),
    OVERLAP(jaccard, .exact = false),
    OVERLAP(hd_mm, .exact = false),
    OVERLAP(hd95_mm, .exact = false),
    OVERLAP(assd_mm, .exact = false),
    COLUMN(volume_index, VH_COMPARED_VOLUMES, .name = "volume_index", .exact = true),
    OVERLAP(name, .exact = false),
    OVERLAP(precision, .exact = false),
    OVERLAP(recall, .exact = false),
    COLUMN(overlap.nsd, VH_COMPARED_AS_LABELS | VH_COMPARED_WITH_TOLERANCE, .name = "nsd"),
};

const vh_table_layout vh_comparison_layout = {sizeof(vh_comparison_row), columns,
                                              VH_COUNT(columns)};

vh_comparison_row *vh_add_comparison_row(vh_table *table, int64_t volume) {
    vh_comparison_row *row = (vh_comparison_row *)table->rows + table->row_count++;
    *row = (vh_comparison_row){.volume_index = volume, .difference = {0, NAN, NAN}};
    return row;
}

static const vh_comparison_row *find_row(const vh_table *table, int64_t volume, size_t index) {
    const vh_comparison_row *rows = table->rows;
    size_t first = 0;
    for (size_t end = table->row_count; first < end;) {
        const size_t middle = (first + end) / 2;
        if (rows[middle].volume_index < volume)
            first = middle + 1;
        else
            end = middle;
    }
    return index < table->row_count - first && rows[first + index].volume_index == volume
               ? &rows[first + index]
               : NULL;
}

const vh_difference *vh_comparison_difference(const vh_comparison *comparison, int64_t volume) {
    const vh_comparison_row *row = find_row(&comparison->table, volume, 0);
    return row ? &row->difference : NULL;
}

const vh_overlap *vh_comparison_overlap(const vh_comparison *comparison, int64_t volume,
                                        size_t index) {
    const vh_comparison_row *row = find_row(&comparison->table, volume, index);
    return row && comparison->table.features & VH_COMPARED_AS_LABELS ? &row->overlap : NULL;
}

const vh_table *vh_comparison_as_table(const vh_comparison *comparison) {
    return &comparison->table;
}

void vh_comparison_free(vh_comparison *comparison) {
    vh_table_free((vh_table *)comparison);
}
