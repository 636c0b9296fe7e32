#include "draws.h"
#include "stencils.h"
#include "voxhalo/filters.h"

static double mean_square(const padded *around, const int patch[3], const double *a,
                          const double *b) {
    double sum = 0, count = 0;
    FOR_OFFSETS(patch, x, y, z) {
        const double d = a[offset_in(around, x, y, z)] - b[offset_in(around, x, y, z)];
        sum += d * d;
        count++;
    }
    return sum / count;
}

/* Returns the weighted mean of the values, or of their squares. */
static double weighted_mean(const padded *around, const double *own, const int patch[3],
                            const int search[3], double noise, bool squares) {
    const int voxels = (2 * patch[0] + 1) * (2 * patch[1] + 1) * (2 * patch[2] + 1);
    double sum = squares ? *own * *own : *own, total = 1;
    FOR_OFFSETS(search, x, y, z) {
        const double *other = own + offset_in(around, x, y, z);
        const double distance = mean_square(around, patch, own, other) / (noise * noise);
        if (other == own || !(distance < 30))
            continue;
        const double u = fmin(exp(2 - distance), 1);
        const double weight = u + (voxels > 27 ? pow(u, 5) * voxels / 16 : 0);
        sum += weight * (squares ? *other * *other : *other);
        total += weight;
    }
    return sum / total;
}

static void check_nlm(const volume *v) {
    const vh_nlm_options *options = v->options;
    if (!v->result && isnan(options->noise)) {
        is_refused(v, options->rician); /* The limit depends on an estimate that is not reported. */
        return;
    }
    const double noise = noise_of(v, options->noise);
    const bool rician = options->rician && noise > 0;
    bool is_signed = false;
    for (int64_t index = 0, negative = 0; index < v->count; index++) {
        const double value = isfinite(v->values[index]) ? v->values[index] : 0;
        negative += value <= -3 * noise;
        is_signed |= value < -10 * noise || negative * 100 > v->count;
    }
    if (is_refused(v, rician && is_signed))
        return;
    int patch[3], search[3], radius[3];
    for (int axis = 0; axis < 3; axis++) {
        patch[axis] = v->size[axis] > 1 ? options->patch[axis] / 2 : 0;
        search[axis] = v->size[axis] > 1 && noise > 0 ? options->search[axis] / 2 : 0;
        radius[axis] = patch[axis] + search[axis];
    }
    const padded around = pad_values(v, v->values, radius);
    for (int64_t index = 0; index < v->count; index++) {
        const double *own = padded_at(v, &around, index);
        const double mean = weighted_mean(&around, own, patch, search, noise, rician);
        const double wanted =
            rician ? sqrt(mean < 2 * noise * noise ? 0 : mean - 2 * noise * noise) : mean;
        /* Near 0, a root magnifies the error. */
        const double part = rician && wanted < noise ? 1e-2 : 1e-4;
        expect_near(v, index, wanted, part * noise + 4e-7 * fabs(*own));
    }
    free(around.storage);
}

/* These have every patch that CUDA has a kernel for, and others. */
static void draw_patch(step_case *each, const vh_option *option, void *field) {
    int32_t *widths = field;
    const int32_t choices[][3] = {{3, 3, 3}, {1, 1, 1}, {3, 3, 1}, {5, 5, 1},
                                  {7, 7, 1}, {5, 5, 5}, {1, 5, 3}, {11, 1, 3}};
    memcpy(widths, choices[draw_below(each, VH_COUNT(choices))], sizeof *choices);
}

/* The widest does not fit a GPU's shared memory, so only small images get it. */
static void draw_search(step_case *each, const vh_option *option, void *field) {
    int32_t *widths = field;
    const int64_t voxels = each->key.voxels;
    const int long_axis = (int)draw_below(each, 3);
    for (int axis = 0; axis < 3; axis++) {
        if (voxels < 500 && each->variant % 2)
            widths[axis] = axis == long_axis ? 3 : voxels < 100 ? 23 : 13;
        else if (voxels < 5000)
            widths[axis] = axis == long_axis ? 5 : (int32_t)ONE_OF(each, 1, 3, 5);
        else
            widths[axis] = axis == long_axis ? 3 : (int32_t)ONE_OF(each, 1, 1, 3);
    }
}

static const workload load = {
    .passes = 5, .large_cases = 1, PATTERNS(TISSUE, TISSUE, TISSUE, TISSUE, EXTREMES)};

STEP_TEST(nlm) = {
    .definition = check_nlm,
    .load = &load,
    .modes = {{.options = "search"},
              {.options = "search noise patch"},
              {.options = "search noise rician"}},
    .draws = {{"noise", draw_noise}, {"patch", draw_patch}, {"search", draw_search}},
    .may_refuse = true,
    .is_slow = true,
};
