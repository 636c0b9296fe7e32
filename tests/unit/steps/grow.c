#include "draws.h"
#include "neighbours.h"

typedef struct growth {
    const volume *v;
    const vh_grow_options *options;
    double *seeds; /* non-zero at the points and at the voxels of --seeds */
    double *region;
    double bounds[2];
} growth;

static int64_t point_index(const growth *g, size_t seed) {
    const double *at = g->options->seed[seed].position;
    return ((int64_t)at[2] * g->v->size[1] + (int64_t)at[1]) * g->v->size[0] + (int64_t)at[0];
}

static bool admits(const growth *g, int64_t index) {
    return is_between(g->v->values[index], as_bound(g->v, g->bounds[0]),
                      as_bound(g->v, g->bounds[1])) &&
           is_set(g->v, g->options->within, index);
}

static bool admits_points(const growth *g) {
    for (size_t seed = 0; seed < g->options->seed_count; seed++)
        if (!admits(g, point_index(g, seed)))
            return false;
    return true;
}

static double grow(growth *g) {
    for (int64_t index = 0; index < g->v->count; index++)
        g->region[index] = admits(g, index);
    return (double)keep_marked(g->v, g->region, g->seeds,
                               neighbours_of(g->options->connectivity, -1));
}

/* Adds to each voxel's weight the number of times that it stands in the box around the seed. */
static void add_box(const growth *g, int64_t seed, double *weights) {
    const int64_t *size = g->v->size, radius = g->options->radius, depth = size[2] > 1 ? radius : 0;
    int64_t at[3];
    position_of(size, seed, at);
    for (int64_t z = at[2] - depth; z <= at[2] + depth; z++) {
        for (int64_t y = at[1] - radius; y <= at[1] + radius; y++) {
            const int64_t row =
                vh_min(vh_max(z, 0), size[2] - 1) * size[1] + vh_min(vh_max(y, 0), size[1] - 1);
            for (int64_t x = at[0] - radius; x <= at[0] + radius; x++)
                weights[row * size[0] + vh_min(vh_max(x, 0), size[0] - 1)]++;
        }
    }
}

/* Of the finite voxels, each counted `weights` times. */
static void describe(const volume *v, const double *weights, double *mean, double *deviation) {
    long double count = 0, sum = 0, squares = 0;
    for (int64_t index = 0; index < v->count; index++) {
        if (weights[index] > 0 && isfinite(v->values[index])) {
            count += weights[index];
            sum += (long double)weights[index] * v->values[index];
        }
    }
    const long double centre = sum / count;
    for (int64_t index = 0; index < v->count; index++)
        if (weights[index] > 0 && isfinite(v->values[index]))
            squares += weights[index] * (v->values[index] - centre) * (v->values[index] - centre);
    *mean = (double)centre;
    *deviation = count > 1 ? (double)sqrtl(squares / (count - 1)) : 0;
}

static void set_confident_bounds(growth *g, double mean, double deviation, const double held[2]) {
    const vh_type type = g->v->type;
    g->bounds[0] = fmax(fmin(mean - g->options->confidence * deviation, held[0]), type_least(type));
    g->bounds[1] =
        fmin(fmax(mean + g->options->confidence * deviation, held[1]), type_greatest(type));
    for (int end = 0; end < 2 && type != VH_FLOAT32; end++)
        g->bounds[end] = trunc(g->bounds[end]);
}

/* A point counts as often as it is given. */
static void describe_region(const growth *g, double *mean, double *deviation) {
    double *weights = calloc(g->v->count, sizeof *weights);
    for (size_t seed = 0; seed < g->options->seed_count; seed++)
        weights[point_index(g, seed)]++;
    for (int64_t index = 0; index < g->v->count; index++)
        weights[index] = fmax(weights[index], g->region[index]);
    describe(g->v, weights, mean, deviation);
    free(weights);
}

/* With no seed that can be used, the interval is empty. */
static void find_confident_bounds(growth *g) {
    const volume *v = g->v;
    double *weights = calloc(v->count, sizeof *weights), held[2] = {INFINITY, -INFINITY};
    for (int64_t index = 0; index < v->count; index++) {
        if (g->seeds[index] == 0 || !isfinite(v->values[index]) ||
            !is_set(v, g->options->within, index))
            continue;
        for (int repeat = 0; repeat < (int)g->seeds[index]; repeat++)
            add_box(g, index, weights);
        held[0] = fmin(held[0], v->values[index]);
        held[1] = fmax(held[1], v->values[index]);
    }
    double mean, deviation;
    describe(v, weights, &mean, &deviation);
    free(weights);
    memcpy(g->bounds, held, sizeof held);
    if (held[0] > held[1])
        return;
    set_confident_bounds(g, mean, deviation, held);
    for (int iteration = 0; iteration < g->options->iterations; iteration++) {
        grow(g);
        describe_region(g, &mean, &deviation);
        if (deviation == 0)
            break;
        set_confident_bounds(g, mean, deviation, held);
    }
}

/* False if there are none that hold the points. */
static bool find_bounds(growth *g) {
    const vh_grow_options *options = g->options;
    g->bounds[0] = isnan(options->lower) ? -INFINITY : options->lower;
    g->bounds[1] = isnan(options->upper) ? INFINITY : options->upper;
    if (!isnan(options->tolerance)) {
        g->bounds[0] = g->v->values[point_index(g, 0)] - options->tolerance;
        g->bounds[1] = g->v->values[point_index(g, 0)] + options->tolerance;
    }
    if (!isnan(options->confidence))
        find_confident_bounds(g);
    return admits_points(g);
}

/* Whether the region fits once the bound has gone as far as it may: to the first point's value that
 * it meets or, without points, to the last seed's. */
static bool can_tighten(growth g, int end, double limit) {
    const double inward = end == 0 ? 1 : -1;
    double farthest = g.options->seed_count ? INFINITY : -INFINITY;
    for (size_t seed = 0; seed < g.options->seed_count; seed++)
        farthest = fmin(farthest, inward * g.v->values[point_index(&g, seed)]);
    for (int64_t index = 0; !g.options->seed_count && index < g.v->count; index++)
        if (g.seeds[index] != 0 && admits(&g, index))
            farthest = fmax(farthest, inward * g.v->values[index]);
    g.bounds[end] = inward * farthest;
    return grow(&g) <= limit;
}

/* Takes the reported bound, which must fit while the value just outside it does not. */
static void check_tightened(growth *g, int end, double limit) {
    const volume *v = g->v;
    const double bound = *reported(v, end == 0 ? "lower" : "upper", 1);
    const double outward = end == 0 ? -1 : 1;
    EXPECT(bound == (v->type == VH_FLOAT32 ? (float)bound : floor(bound)), v->each, end);
    EXPECT(outward * bound < outward * g->bounds[end], v->each, end);
    g->bounds[end] = v->type == VH_FLOAT32 ? nextafterf((float)bound, (float)outward * INFINITY)
                                           : bound + outward;
    EXPECT(grow(g) > limit, v->each, end);
    g->bounds[end] = bound;
    const double voxels = grow(g);
    EXPECT(voxels > 0 && voxels <= limit && admits_points(g), v->each, end);
}

static void check_reported_bounds(const growth *g) {
    const bool is_rounded = g->v->type == VH_FLOAT32 && !isnan(g->options->confidence);
    const double slack = is_rounded ? 1e-7 * fmax(fabs(g->bounds[0]), fabs(g->bounds[1])) : 0;
    for (int end = 0; end < 2; end++) {
        if (isinf(g->bounds[end]))
            continue;
        const double found = *reported(g->v, end == 0 ? "lower" : "upper", 1);
        ck_assert_msg(fabs(found - g->bounds[end]) <= slack, "%s: bound %d is %.17g, not %.17g",
                      g->v->each->name, end, found, g->bounds[end]);
    }
}

static void check_grow(const volume *v) {
    const vh_grow_options *options = v->options;
    growth g = {.v = v,
                .options = options,
                .seeds = calloc(v->count, sizeof *g.seeds),
                .region = calloc(v->count, sizeof *g.region)};
    for (int64_t index = 0; options->seeds && index < v->count; index++)
        g.seeds[index] = is_set(v, options->seeds, index);
    for (size_t seed = 0; seed < options->seed_count; seed++)
        g.seeds[point_index(&g, seed)]++;

    const double limit = voxels_in(v, options->max_volume);
    const int end = options->tighten == VH_TIGHTEN_UPPER;
    const bool has_bounds = find_bounds(&g), leaks = has_bounds && grow(&g) > limit;
    if (!is_refused(v,
                    !has_bounds || (leaks && !(options->tighten && can_tighten(g, end, limit))))) {
        if (leaks)
            check_tightened(&g, end, limit);
        check_reported_bounds(&g);
        expect_mask(v, g.region);
    }
    free(g.region);
    free(g.seeds);
}

static void draw_confidence(step_case *each, const vh_option *option, void *field) {
    *(double *)field = ONE_OF(each, 0.5, 1, 1.3, 2, 2.5, 4);
}

static void draw_iterations(step_case *each, const vh_option *option, void *field) {
    *(int32_t *)field = (int32_t)draw_below(each, 7);
}

static void draw_radius(step_case *each, const vh_option *option, void *field) {
    *(int32_t *)field = (int32_t)(vh_image_voxel_count(each->input) < 50 ? ONE_OF(each, 0, 2, 20)
                                                                         : ONE_OF(each, 0, 2, 3));
}

static void draw_seed_mask(step_case *each, const vh_option *option, void *field) {
    draw_seed_labels(each, option, field);
    make_mask_argument(*(vh_image **)field);
}

static const workload load = {
    .passes = 5,
    .large_cases = 1,
    PATTERNS(TISSUE, PERCOLATION, EXTREMES, SERPENTINE, TISSUE, CHECKERBOARD, DENSE)};
static const workload confident = {
    .passes = 8,
    .large_cases = 1,
    PATTERNS(TISSUE, EXTREMES, TISSUE, PERCOLATION, TISSUE, PARCELS)};

STEP_TEST(grow) = {
    .definition = check_grow,
    .load = &load,
    .modes = {{.options = "seed lower upper", .seed = 24},
              {.options = "seed lower", .seed = 25},
              {.options = "seeds upper", .seed = 26},
              {.options = "seed seeds tolerance", .seed = 27},
              {.options = "seed confidence", .load = &confident, .seed = 28},
              {.options = "seed confidence iterations radius", .load = &confident, .seed = 29},
              {.options = "seeds confidence iterations radius", .load = &confident, .seed = 30},
              {.options = "seed seeds confidence", .load = &confident, .seed = 31},
              {.options = "seed tolerance max-volume tighten=none", .seed = 32},
              {.options = "seed lower max-volume tighten=lower", .seed = 33},
              {.options = "seed tolerance max-volume tighten=upper", .seed = 34},
              {.options = "seeds upper max-volume tighten=lower", .seed = 35},
              {.options = "seeds lower upper max-volume tighten=upper", .seed = 36},
              {.options = "seed confidence max-volume tighten=upper",
               .load = &confident,
               .seed = 37}},
    .draws = {{"confidence", draw_confidence},
              {"iterations", draw_iterations},
              {"radius", draw_radius},
              {"seeds", draw_seed_mask}},
    .may_refuse = true,
    .only_refuses = "max-volume",
};
