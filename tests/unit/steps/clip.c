#include "definitions.h"
#include "draws.h"

static bool is_percentile(vh_bound bound) {
    return bound.unit == VH_BOUND_PERCENTILE;
}

/* Checks a reported percentile of sorted values, and returns it. */
static double percentile_of(const volume *v, const char *name, const double *sorted, int64_t count,
                            double percent) {
    const double position = (double)(count - 1) * (percent / 100),
                 part = position - floor(position);
    const double low = sorted[(int64_t)position], high = sorted[(int64_t)ceil(position)];
    const double wanted = low + (high - low) * part;
    if (!v->result)
        return wanted;
    const double found = *reported(v, name, 1);
    EXPECT(fabs(found - wanted) <= 1e-15 * fmax(fabs(low), fabs(high)), v->each, 0);
    return found;
}

static vh_type clipped_type(const volume *v, double lower, double upper) {
    const vh_clip_options *options = v->options;
    const double least = fmin(fmax(type_least(v->type), lower), upper);
    const double greatest = fmin(fmax(type_greatest(v->type), lower), upper);
    if (v->type == VH_FLOAT32 || is_percentile(options->lower) || is_percentile(options->upper) ||
        !is_whole(least) || !is_whole(greatest))
        return VH_FLOAT32;
    const bool fits = least >= type_least(v->type) && greatest <= type_greatest(v->type);
    return fits ? v->type : smallest_type(VH_UINT8, least, greatest);
}

static void check_clip(const volume *v) {
    const vh_clip_options *options = v->options;
    double lower = options->lower.value, upper = options->upper.value;
    int64_t count;
    double *sorted = finite_values(v, options->within, &count);
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    if (is_percentile(options->lower) && count > 0)
        lower = percentile_of(v, "lower", sorted, count, lower);
    if (is_percentile(options->upper) && count > 0)
        upper = percentile_of(v, "upper", sorted, count, upper);
    free(sorted);
    bool unfit = lower > upper ||
                 (count == 0 && (is_percentile(options->lower) || is_percentile(options->upper)));

    const vh_type type = clipped_type(v, lower, upper);
    for (int64_t index = 0; index < v->count; index++) {
        const double value = v->values[index];
        unfit |= v->type == VH_INT32 && type == VH_FLOAT32 && is_between(value, lower, upper) &&
                 fabs(value) > 0x1p24;
        const double clipped = value < lower ? lower : value > upper ? upper : value;
        v->values[index] = type == VH_FLOAT32 ? as_float(clipped) : clipped;
    }
    if (!is_refused(v, unfit))
        expect_voxels(v, type, v->values);
}

static void draw_bound(step_case *each, const vh_option *option, void *field) {
    vh_bound *bound = field;
    const bool is_lower = strcmp(option->info.name, "lower") == 0;
    if (draw_below(each, 2)) {
        const double percent = ONE_OF(each, 0, 0.5, 10, 25, 33.3, 50, 70);
        bound->value = is_lower ? percent : 100 - percent;
        bound->unit = VH_BOUND_PERCENTILE;
    } else if (draw_below(each, 4)) {
        bound->value = draw_level(each);
    } else {
        draw_fill_value(each, option, &bound->value);
    }
}

STEP_TEST(clip) = {
    .definition = check_clip,
    .modes = {{.options = "lower"},
              {.options = "upper"},
              {.options = "lower upper"},
              {.options = "lower upper within"}},
    .draws = {{"lower", draw_bound}, {"upper", draw_bound}},
    .may_refuse = true,
};
