#include "per_label.h"

const workload label_maps = {.passes = 5, PATTERNS(SHELLS, BLOBS, SHELLS, PERCOLATION, SHELLS)};

typedef double length_fn(const volume *v, const int64_t offset[3]);

static double distance_to_label(const volume *v, length_fn *length, int64_t from, double label) {
    double least = INFINITY;
    int64_t start[3], at[3];
    position_of(v->size, from, start);
    for (int64_t index = 0; index < v->count; index++) {
        if (v->values[index] != label)
            continue;
        position_of(v->size, index, at);
        least = fmin(least,
                     length(v, (int64_t[]){at[0] - start[0], at[1] - start[1], at[2] - start[2]}));
    }
    return least;
}

/* The labels come in ascending order, so a later one must be nearer. Either may win if they differ
 * by more than the rounding of doubles, but by less than that of a float32 spacing. */
static bool wins(const volume *v, length_fn *length, int64_t index, double label, double holder) {
    const double ratio =
        distance_to_label(v, length, index, label) / distance_to_label(v, length, index, holder);
    if (fabs(ratio - 1) < 3e-7 && fabs(ratio - 1) > 1e-12)
        return v->result[index] == label;
    return ratio < 1 - 1e-12;
}

void expect_per_label(const volume *v, void (*change)(const volume *v), length_fn *length) {
    double *wanted = calloc(v->count, sizeof *wanted), voxels = 0;
    volume mask = *v;
    mask.values = calloc(v->count, sizeof *mask.values);
    double label = 0;
    while (isfinite(label = next_label(v->values, v->count, label))) {
        for (int64_t index = 0; index < v->count; index++)
            mask.values[index] = v->values[index] == label;
        change(&mask);
        for (int64_t index = 0; index < v->count; index++) {
            if (mask.values[index] == 0 || (v->values[index] != 0 && v->values[index] != label))
                continue;
            voxels += wanted[index] == 0;
            if (wanted[index] == 0 || wins(v, length, index, label, wanted[index]))
                wanted[index] = label;
        }
    }
    expect_voxels(v, v->type, wanted);
    EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
    free(mask.values);
    free(wanted);
}
