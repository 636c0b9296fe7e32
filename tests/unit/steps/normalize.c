#include "definitions.h"
#include "draws.h"

typedef struct figures {
    double least, greatest, mean, deviation;
} figures;

static figures figures_of(const volume *v, const vh_image *within) {
    int64_t count;
    double *values = finite_values(v, within, &count);
    figures found = {INFINITY, -INFINITY, 0, 0};
    long double sum = 0, squares = 0;
    for (int64_t index = 0; index < count; index++) {
        found.least = fmin(found.least, values[index]);
        found.greatest = fmax(found.greatest, values[index]);
        sum += values[index];
    }
    found.mean = (double)(sum / fmax((double)count, 1));
    for (int64_t index = 0; index < count; index++)
        squares += (values[index] - found.mean) * (values[index] - found.mean);
    found.deviation = sqrt((double)(squares / fmax((double)count, 1)));
    free(values);
    return found;
}

static void check_normalize(const volume *v) {
    const vh_normalize_options *options = v->options;
    const figures found = figures_of(v, options->within);
    if (is_refused(v, found.least >= found.greatest ||
                          (options->method == VH_NORMALIZE_MAX && found.greatest <= 0)))
        return;
    double zero = 0, unit = found.greatest;
    if (options->method == VH_NORMALIZE_ZSCORE) {
        /* Floats are summed in fixed point. */
        const double tolerance =
            0x1p-30 * (found.greatest - found.least) + 1e-14 * fabs(found.mean);
        zero = *reported(v, "mean", 1);
        unit = *reported(v, "std", 1);
        EXPECT(fabs(zero - found.mean) <= tolerance, v->each, 0);
        EXPECT(fabs(unit - found.deviation) <= tolerance, v->each, 0);
    } else {
        EXPECT(*reported(v, "max", 1) == found.greatest, v->each, 0);
    }
    if (options->method == VH_NORMALIZE_MINMAX) {
        zero = found.least;
        unit = found.greatest - found.least;
        EXPECT(*reported(v, "min", 1) == zero, v->each, 0);
    }
    /* A quotient may go to either side if it is halfway between two floats. */
    for (int64_t index = 0; index < v->count; index++) {
        const double exact = (v->values[index] - zero) / unit,
                     below = as_float(exact * (1 - 1e-15));
        v->values[index] = v->result[index] == below ? below : as_float(exact * (1 + 1e-15));
    }
    expect_voxels(v, VH_FLOAT32, v->values);
}

/* A dense mask would nearly always hold the image's extremes. */
static pattern pattern_for_within(step_case *each) {
    return (pattern)ONE_OF(each, PERCOLATION, CRUMBS, BLOBS);
}

static void draw_within(step_case *each, const vh_option *option, void *field) {
    *(vh_image **)field = draw_image(each, pattern_for_within);
}

STEP_TEST(normalize) = {
    .definition = check_normalize,
    .modes = {{.options = "method=zscore"},
              {.options = "method=minmax"},
              {.options = "method=max"}},
    .draws = {{"within", draw_within}},
    .may_refuse = true,
};
