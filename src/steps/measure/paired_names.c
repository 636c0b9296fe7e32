#include "steps/measure/paired_names.h"

#include "core/name_matching.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAP_BYTES = VH_MESSAGE_SIZE / 2 };

static int compare_to_row(const void *label, const void *row) {
    const int64_t a = *(const int32_t *)label, b = ((const vh_comparison_row *)row)->overlap.label;
    return (a > b) - (a < b);
}

static bool has_voxels(const vh_name_conflict *own, const vh_comparison_row *rows, int64_t count) {
    const vh_comparison_row *a = bsearch(&own->labels[0], rows, count, sizeof *a, compare_to_row);
    const vh_comparison_row *b = bsearch(&own->labels[1], rows, count, sizeof *b, compare_to_row);
    return (a && a->overlap.voxels_a > 0) || (b && b->overlap.voxels_b > 0);
}

/* A part of the map could merge two labels, so it is shown whole or not at all. */
static vh_status refuse(vh_context *context, const vh_name_conflict *shown,
                        const vh_name_conflict *list, size_t count) {
    char map[MAP_BYTES];
    size_t length = 0;
    for (size_t index = 0; index < count && length < sizeof map; index++)
        length += snprintf(map + length, sizeof map - length, "%s%d=%d", index ? "," : "",
                           list[index].labels[0], list[index].labels[1]);
    if (length >= sizeof map)
        snprintf(map, sizeof map, "with all %zu labels that differ", count);
    return vh_fail(context, VH_ERROR_DATA,
                   "\"%s\" is the label %d in A but %d in B, and labels are paired by number; put "
                   "`relabel --map %s` before the step `compare`",
                   shown->name, shown->labels[0], shown->labels[1], map);
}

vh_status vh_name_overlaps(vh_context *context, vh_comparison_row *rows, int64_t count) {
    vh_label_names *const *names = context->table->label_names;
    for (vh_comparison_row *row = rows; row < rows + count; row++) {
        for (int side = 0; side < 2; side++) {
            const vh_label_name *own =
                vh_label_names_find(names[side], (int32_t)row->overlap.label);
            row->overlap.name = own ? own->name : row->overlap.name;
        }
    }
    vh_name_conflict *list;
    size_t conflicts;
    vh_status status = vh_find_name_conflicts(context, names[0], names[1], &list, &conflicts);
    for (size_t index = 0; index < conflicts && status == VH_OK; index++)
        if (has_voxels(&list[index], rows, count))
            status = refuse(context, &list[index], list, conflicts);
    free(list);
    return status;
}
