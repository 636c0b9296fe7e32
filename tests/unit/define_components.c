/* Numbering and choosing components, and filling holes. */
#include "definitions.h"

void check_label(const volume *v) {
    const vh_label_options *options = v->options;
    const int64_t components =
        number_components(v, v->values, neighbours_of(options->connectivity, -1));
    expect_voxels(v, VH_INT32, v->values);
    EXPECT(*reported(v, "components", 1) == (double)components, v->each, 0);
}

/* The image's axis that runs most nearly along R (0), A (1) or S (2). Cases are barely tilted. */
static int axis_along(const volume *v, int direction) {
    const double *row = v->each->input->geometry.affine[direction];
    int best = 0;
    for (int axis = 1; axis < 3; axis++)
        if (fabs(row[axis]) / v->spacing[axis] > fabs(row[best]) / v->spacing[best])
            best = axis;
    return best;
}

/* For each axis, whether its first and its last face are meant. */
typedef struct faces {
    bool ends[3][2];
} faces;

static faces faces_of(const volume *v, int32_t sides) {
    static const vh_side axes[3] = {VH_SIDES_I, VH_SIDES_J, VH_SIDES_K};
    static const vh_side ends[3][2] = {{VH_SIDE_LEFT, VH_SIDE_RIGHT},
                                       {VH_SIDE_POSTERIOR, VH_SIDE_ANTERIOR},
                                       {VH_SIDE_INFERIOR, VH_SIDE_SUPERIOR}};
    faces meant = {0};
    for (int direction = 0; direction < 3; direction++) {
        const int axis = axis_along(v, direction);
        const bool reversed = v->each->input->geometry.affine[direction][axis] < 0;
        for (int end = 0; end < 2; end++)
            meant.ends[axis][end] = axis != flat_axis(v->size) &&
                                    sides & (axes[axis] | ends[direction][end != reversed]);
    }
    return meant;
}

static bool touches(const volume *v, const faces *meant, int64_t index) {
    int64_t at[3];
    position_of(v->size, index, at);
    for (int axis = 0; axis < 3; axis++)
        if ((meant->ends[axis][0] && at[axis] == 0) ||
            (meant->ends[axis][1] && at[axis] == v->size[axis] - 1))
            return true;
    return false;
}

typedef struct component {
    double voxels;
    bool fails, is_kept;
} component;

void check_keep(const volume *v) {
    const vh_keep_options *options = v->options;
    const int64_t last = number_components(v, v->values, neighbours_of(options->connectivity, -1));
    const faces meant = faces_of(v, options->not_touching);
    component *all = calloc(last + 1, sizeof *all);
    for (int64_t index = 0; index < v->count; index++) {
        all[(int64_t)v->values[index]].voxels++;
        all[(int64_t)v->values[index]].fails |= touches(v, &meant, index);
    }
    double kept = 0;
    for (int64_t label = 1; label <= last; label++) {
        all[label].fails |= all[label].voxels < voxels_in(v, options->min_volume);
        kept += all[label].is_kept = !all[label].fails && !options->largest;
    }
    for (int rank = 0; rank < options->largest; rank++) {
        int64_t best = 0;
        for (int64_t label = 1; label <= last; label++)
            if (!all[label].fails && !all[label].is_kept &&
                (!best || all[label].voxels > all[best].voxels))
                best = label;
        kept += all[best].is_kept = best > 0;
    }
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = all[(int64_t)v->values[index]].is_kept;
    free(all);
    expect_mask(v, v->values);
    EXPECT(*reported(v, "components", 1) == kept, v->each, 0);
}

void check_fill(const volume *v) {
    const vh_fill_options *options = v->options;
    const int across = options->per_slice >= VH_SLICES_SAGITTAL
                           ? axis_along(v, (int)options->per_slice - VH_SLICES_SAGITTAL)
                           : (int)options->per_slice - VH_SLICES_I;
    const int32_t all_sides = VH_SIDES_I | VH_SIDES_J | VH_SIDES_K;
    const faces meant = faces_of(v, across < 0 ? all_sides : all_sides & ~(VH_SIDES_I << across));
    double *on_face = calloc(v->count, sizeof *on_face);
    for (int64_t index = 0; index < v->count; index++) {
        on_face[index] = touches(v, &meant, index);
        v->values[index] = v->values[index] == 0;
    }
    keep_marked(v, v->values, on_face, neighbours_of(options->connectivity, across));
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = v->values[index] == 0;
    expect_mask(v, v->values);
    free(on_face);
}
