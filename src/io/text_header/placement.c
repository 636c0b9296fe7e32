/* From the axes of a header to an image's geometry. */
#include "io/text_header/layout.h"

#include "util/elementary.h"

#include <string.h>

/* In millimetres. Products of a few such lengths stay finite and above 0. */
#define LONGEST 1e60
#define SHORTEST 1e-60

void vh_set_step(vh_file_axis *axis, const double *vector, int space_rank) {
    bool moves = false, goes_further = false;
    for (int row = 0; row < space_rank; row++) {
        if (row < 3)
            axis->step[row] = vector[row];
        *(row < 3 ? &moves : &goes_further) |= vector[row] != 0;
    }
    axis->is_volumes |= !moves && (goes_further || axis->size == 1);
}

static double length_of(const double v[3]) {
    return vh_norm(v[0], v[1], v[2]);
}

/* The axes that a line or a slice lacks are 1 mm long, and perpendicular to the others. */
static void complete_axes(double steps[3][3], int count, int space_rank) {
    if (count < 1)
        steps[0][0] = 1;
    if (count < 2) {
        double along[3] = {steps[0][0], steps[0][1], steps[0][2]};
        vh_make_unit(along);
        const int across = fabs(along[1]) > M_SQRT1_2 ? 0 : 1;
        for (int row = 0; row < 3; row++)
            steps[1][row] = (row == across) - along[across] * along[row];
        vh_make_unit(steps[1]);
    }
    if (count < 3 && space_rank < 3) {
        steps[2][2] = 1;
    } else if (count < 3) {
        vh_cross(steps[0], steps[1], steps[2]);
        vh_make_unit(steps[2]);
    }
}

static vh_status set_affine(const vh_reading *reading, const vh_layout *layout,
                            double steps[3][3]) {
    const bool is_ras[3] = {layout->points_right, layout->points_anterior, true};
    double affine[3][4];
    bool is_sound = true;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 4; column++) {
            const double entry = column < 3 ? steps[column][row] : layout->origin[row];
            affine[row][column] = is_ras[row] ? 0 + entry : 0 - entry; /* never -0 */
            is_sound &= fabs(entry) < LONGEST;
        }
        is_sound &= length_of(steps[row]) > SHORTEST;
    }
    if (is_sound &&
        vh_image_set_affine(reading->context, reading->image, (const double *)affine) == VH_OK)
        return VH_OK;
    return vh_fail_file(reading->context, reading->path,
                        "the header's directions, spacing and origin give no grid: they must be "
                        "finite, and the directions independent; export the image again");
}

vh_status vh_place_layout(const vh_reading *reading, const vh_layout *layout) {
    double steps[3][3] = {{0}};
    unsigned marks = layout->marks;
    int count = 0;
    for (const vh_file_axis *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        if (axis->is_volumes || count == 3)
            continue;
        marks |= axis->lacks_spacing && axis->size > 1 ? VH_MARK_NO_SPACING << count : 0;
        memcpy(steps[count++], axis->step, sizeof axis->step);
    }
    complete_axes(steps, count, layout->space_rank);
    VH_TRY(set_affine(reading, layout, steps));

    vh_geometry *geometry = &reading->image->geometry;
    /* ITK copies our key to files that it gives a position, so the mark alone is not believed. */
    geometry->placed = layout->states_directions || layout->states_origin ||
                       (layout->states_spacing && !(marks & VH_MARK_NO_POSITION));
    geometry->orientation_assumed =
        geometry->placed && (!layout->states_directions || marks & VH_MARK_NO_ORIENTATION);
    for (int axis = 0; axis < 3; axis++) {
        if (!geometry->placed && !layout->states_spacing)
            geometry->spacing[axis] = 1; /* A unit alone is no length. */
        for (int row = 0; row < 3 && !geometry->placed; row++)
            geometry->affine[row][axis] = row == axis ? geometry->spacing[axis] : 0;
        geometry->spacing_state[axis] = marks & VH_MARK_NO_SPACING << axis ? VH_SPACING_MISSING
                                        : layout->states_spacing           ? VH_SPACING_KNOWN
                                                                           : VH_SPACING_DEFAULT;
    }
    return VH_OK;
}
