#include "draws.h"
#include "neighbours.h"

typedef struct component {
    double counted, matching;
    bool is_kept;
} component;

static bool passes(const vh_choose_options *options, const component *one) {
    if (isnan(options->min_share) && isnan(options->max_share))
        return one->matching > 0;
    return is_between(one->counted > 0 ? one->matching / one->counted : 0, options->min_share,
                      options->max_share);
}

static void check_choose(const volume *v) {
    const vh_choose_options *options = v->options;
    const int64_t last = number_components(v, v->values, neighbours_of(options->connectivity, -1));
    double *values = options->values ? read_volume(options->values, v->number) : NULL;
    const volume of_values = {.type = values ? options->values->type : v->type};
    const double lower = as_bound(&of_values, options->lower);
    const double upper = as_bound(&of_values, options->upper);
    component *all = calloc(last + 1, sizeof *all);
    for (int64_t index = 0; index < v->count; index++) {
        if (!is_set(v, options->within, index))
            continue;
        component *one = &all[(int64_t)v->values[index]];
        one->counted++;
        one->matching += is_set(v, options->overlap, index) &&
                         (!values || is_between(values[index], lower, upper));
    }
    double kept = 0;
    for (int64_t label = 1; label <= last; label++)
        kept += all[label].is_kept = passes(options, &all[label]);
    for (int64_t index = 0; index < v->count; index++)
        v->values[index] = all[(int64_t)v->values[index]].is_kept;
    free(all);
    free(values);
    expect_mask(v, v->values);
    EXPECT(*reported(v, "components", 1) == kept, v->each, 0);
}

static pattern pattern_for_values(step_case *each) {
    return (pattern)ONE_OF(each, TISSUE, TISSUE, EXTREMES);
}

static void draw_values(step_case *each, const vh_option *option, void *field) {
    *(vh_image **)field = draw_image(each, pattern_for_values);
}

/* A value of the image that is tested, so that some voxels lie on the bound. */
static void draw_bound(step_case *each, const vh_option *option, void *field) {
    const vh_image *image = ((const vh_choose_options *)&each->options)->values;
    const double value = voxel_at(image, draw_below(each, vh_image_voxel_count(image)));
    *(double *)field = isfinite(value) ? value : 0;
}

/* Small components often have exactly these shares. */
static void draw_share(step_case *each, const vh_option *option, void *field) {
    *(double *)field = ONE_OF(each, 0, 0.1, 0.25, 1 / 3.0, 0.5, 0.5, 0.75, 1);
}

static const workload load = {
    .passes = 5, .large_cases = 1, PATTERNS(CRUMBS, PERCOLATION, CRUMBS, BLOBS, PERCOLATION)};

STEP_TEST(choose) = {
    .definition = check_choose,
    .load = &load,
    .modes = {{.options = "overlap"},
              {.options = "overlap max-share within"},
              {.options = "values lower min-share"},
              {.options = "overlap values upper min-share max-share"}},
    .draws = {{"values", draw_values},
              {"lower", draw_bound},
              {"upper", draw_bound},
              {"min-share", draw_share},
              {"max-share", draw_share}},
};
