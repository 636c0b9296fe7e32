#include "definitions.h"
#include "draws.h"

#include <ctype.h>

/* The letter of the direction in which that axis mostly points. */
static char letter_of(const vh_image *image, int axis) {
    const double(*affine)[4] = image->geometry.affine;
    int nearest = 0;
    for (int row = 1; row < 3; row++)
        nearest = fabs(affine[row][axis]) > fabs(affine[nearest][axis]) ? row : nearest;
    return (affine[nearest][axis] > 0 ? "RAS" : "LPI")[nearest];
}

static void check_reorient(const volume *v) {
    const vh_reorient_options *options = v->options;
    if (is_refused(v, !v->each->input->geometry.placed))
        return;
    const vh_image *result = v->each->expected;
    for (int axis = 0; axis < 3; axis++)
        EXPECT(letter_of(result, axis) == toupper(options->to[axis]), v->each, axis);
    const extent both = extent_of_both(v->each->input, result);
    EXPECT(memcmp(both.size, v->size, sizeof both.size) == 0, v->each, 0);
    EXPECT(vh_voxels_per_volume(result) == v->count, v->each, 0);
    expect_by_position(v, v->type, result->size, 0);
}

static const workload load = {.passes = 10, .large_cases = 3, PATTERNS(TISSUE, EXTREMES)};

STEP_TEST(reorient) = {
    .definition = check_reorient,
    .modes = {{.options = "to", .load = &load}, {.options = "sheared"}},
    .may_refuse = true,
};
