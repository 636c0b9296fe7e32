#include "definitions.h"

static void check_coordinate(const volume *v) {
    const vh_geometry *geometry = &v->each->input->geometry;
    if (is_refused(v, !geometry->placed))
        return;
    const vh_direction towards = ((const vh_coordinate_options *)v->options)->towards;
    const double *row = geometry->affine[towards / 2];
    EXPECT(v->each->expected->type == VH_FLOAT32, v->each, 0);
    for (int64_t index = 0; index < v->count; index++) {
        int64_t at[3];
        position_of(v->size, index, at);
        double mm = row[3];
        for (int axis = 0; axis < 3; axis++)
            mm += row[axis] * (double)at[axis];
        const double wanted = towards % 2 ? -mm : mm;
        EXPECT(fabs(v->result[index] - wanted) <= 0x1p-24 * fabs(wanted) + 1e-9, v->each, index);
    }
}

/* The input's values play no part, so few cases are enough. */
static const workload load = {.passes = 5, .skips_blocks = true, PATTERNS(DENSE)};
static const workload large = {.passes = 5, .large_cases = 1, PATTERNS(DENSE)};

STEP_TEST(coordinate) = {
    .definition = check_coordinate,
    .load = &load,
    .modes = {{.options = "towards=right", .load = &large},
              {.options = "towards=left sheared"},
              {.options = "towards=anterior"},
              {.options = "towards=posterior sheared"},
              {.options = "towards=superior"},
              {.options = "towards=inferior"}},
    .may_refuse = true,
};
