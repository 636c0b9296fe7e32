#include "measure_cases.h"

#include "positions.h"

#include <stdio.h>

enum { PASSES = TYPE_COUNT, LARGE_CASES = 2 };

typedef struct measure_mode {
    void (*place)(vh_image *image, uint64_t *random);
    vh_compare_kind kind;
    bool compares, is_shifted, has_bounds;
} measure_mode;

/* A mode's index is its seed and its name in hashes.txt, so new ones go last. Only the first has no
 * second image. */
static const measure_mode modes[MEASURE_MODES] = {
    {.place = place_anywhere},
    {.place = place_anywhere},
    {.compares = true, .kind = VH_COMPARE_AUTO, .place = place_anywhere},
    {.compares = true, .kind = VH_COMPARE_IMAGES, .place = place_anywhere},
    {.compares = true, .kind = VH_COMPARE_LABELS, .place = place_anywhere},
    {.compares = true, .kind = VH_COMPARE_LABELS, .place = place_sheared},
    {.place = place_in_patient, .is_shifted = true},
    {.compares = true, .kind = VH_COMPARE_LABELS, .place = place_in_patient, .is_shifted = true},
    {.place = place_anywhere, .has_bounds = true},
    {.compares = true, .kind = VH_COMPARE_LABELS, .place = place_anywhere, .has_bounds = true}};

bool mode_compares(int mode) {
    return modes[mode].compares;
}

vh_status measure(vh_context *where, const measure_case *each, const vh_image *first,
                  const vh_image *second, vh_stats_table **table, vh_comparison **comparison) {
    vh_stats_options stats = VH_STATS_OPTIONS;
    stats.image = second;
    stats.percentiles = each->percentiles;
    stats.below = each->bound;
    vh_compare_options compare = VH_COMPARE_OPTIONS;
    compare.kind = each->kind;
    compare.tolerance = each->bound;
    return each->compares ? vh_compare(where, first, second, &compare, comparison)
                          : vh_stats(where, first, &stats, table);
}

static pattern draw_values(measure_case *each) {
    return random_below(&each->random, 2) ? TISSUE : EXTREMES;
}

/* Now and then, something that may be no labels at all. */
static pattern draw_labels(measure_case *each, const int64_t size[4]) {
    static const pattern kinds[] = {BLOBS,  PARCELS,     BLOBS,      PARCELS,
                                    SPECKS, PERCOLATION, SERPENTINE, PINHOLES};
    const uint32_t one_in = each->compares && each->kind == VH_COMPARE_AUTO ? 3 : 12;
    if (size[0] * size[1] * size[2] < 2000 && random_below(&each->random, one_in) == 0)
        return draw_values(each);
    return kinds[random_below(&each->random, VH_COUNT(kinds))];
}

/* Leaves the labels 1 and 2 with no finite value under them. */
static void blank_low_labels(const vh_image *labels, vh_image *floats) {
    for (int64_t index = 0; index < vh_image_voxel_count(floats); index++) {
        const double label = voxel_at(labels, index % vh_image_voxel_count(labels));
        if (label == 1 || label == 2)
            ((float *)floats->data)[index] = label == 1 ? NAN : -INFINITY;
    }
}

static void make_images(measure_case *each, int mode, const int64_t size[4], int turn) {
    /* Of two images with several volumes, either may have just one. */
    const uint32_t single = random_below(&each->random, 4);
    const int64_t first_size[4] = {size[0], size[1], size[2], single == 0 && mode ? 1 : size[3]};
    const int64_t second_size[4] = {size[0], size[1], size[2], single == 1 ? 1 : size[3]};
    const bool as_images = each->compares && each->kind == VH_COMPARE_IMAGES;
    pattern kinds[2];
    kinds[0] = as_images ? draw_values(each) : draw_labels(each, size);
    kinds[1] = as_images || !each->compares ? draw_values(each) : draw_labels(each, size);
    if (size == large_shape && !as_images)
        kinds[0] = turn % 2 ? PARCELS : BLOBS;
    const vh_type type = (vh_type)(turn % TYPE_COUNT);
    vh_type second_type = (vh_type)random_below(&each->random, TYPE_COUNT);
    if (each->compares && (size == large_shape || random_below(&each->random, 2))) {
        kinds[1] = kinds[0]; /* so that the two share their labels */
        second_type = type;
    }
    snprintf(each->name, sizeof each->name,
             "%s mode %d, turn %d: %dx%dx%d, %s pattern %d and %s pattern %d",
             each->compares ? "compare" : "stats", mode, turn, (int)size[0], (int)size[1],
             (int)size[2], vh_type_name(type), kinds[0], vh_type_name(second_type), kinds[1]);
    each->first = make_image(type, first_size, kinds[0], &each->random);
    modes[mode].place(each->first, &each->random);
    if (mode > 0) {
        each->second = make_image(second_type, second_size, kinds[1], &each->random);
        ASSERT_OK(vh_image_copy_geometry(context, each->second, each->first));
        if (!each->compares && second_type == VH_FLOAT32 && turn % 2)
            blank_low_labels(each->first, each->second);
    }
    if (each->is_shifted) {
        vh_image *unshifted = each->second;
        const extent box = draw_extent(unshifted, !each->compares, &each->random);
        each->second = copy_extent_reoriented(unshifted, &box, true, &each->random);
        vh_image_free(unshifted);
    }
}

/* Bounds are often the value of a voxel, or the length of an offset. */
static void draw_bounds(measure_case *each) {
    uint64_t *random = &each->random;
    if (each->compares) {
        each->bound =
            random_below(random, 7) / 2.0 * each->first->geometry.spacing[random_below(random, 3)];
        return;
    }
    const double value =
        voxel_at(each->second, random_below(random, vh_image_voxel_count(each->second)));
    const double bounds[] = {value, value, value + 0.5, -1e40, 1e40};
    each->bound = isnan(value) ? 0 : bounds[random_below(random, VH_COUNT(bounds))];
    each->percentiles = (vh_numbers){{100, 0}, 1 + random_below(random, VH_MAX_NUMBERS)};
    for (size_t index = 2; index < each->percentiles.count; index++)
        each->percentiles.values[index] = (double)index * 6 + random_below(random, 60) / 10.0;
}

/* Whether the result has several labels or, if the mode asks for no labels, a difference. */
static bool is_nontrivial(const measure_case *each) {
    if (!each->comparison)
        return each->table && vh_stats_row(each->table, 1);
    if (each->kind == VH_COMPARE_IMAGES)
        return vh_comparison_difference(each->comparison, 0)->rmse > 0;
    return vh_comparison_overlap(each->comparison, 0, 2) &&
           vh_comparison_overlap(each->comparison, 0, 0)->hd_mm > 0;
}

/* One mode's run. */
typedef struct series {
    int mode;
    case_filter wanted;
    void (*visit)(measure_case *each);
    vh_context *plain;
    int number; /* of the next case */
    int tried, nontrivial;
} series;

static void try_case(series *run, const int64_t size[4], int turn) {
    const int mode = run->mode, number = run->number++;
    const case_key key = {number + mode, size[0] * size[1] * size[2] * size[3]};
    if (run->wanted && !run->wanted(key))
        return;
    vh_context *plain = run->plain;
    measure_case each = {.compares = modes[mode].compares,
                         .kind = modes[mode].kind,
                         .is_shifted = modes[mode].is_shifted,
                         .bound = NAN,
                         .key = key,
                         .random = (uint64_t)mode << 32 | number};
    make_images(&each, mode, size, turn);
    if (modes[mode].has_bounds)
        draw_bounds(&each);
    const vh_status status =
        measure(plain, &each, each.first, each.second, &each.table, &each.comparison);
    if (status != VH_OK) {
        ck_assert_msg(status == VH_ERROR_DATA, "%s: %s", each.name, vh_context_error(plain));
        snprintf(each.refusal, sizeof each.refusal, "%s", vh_context_error(plain));
    }
    run->visit(&each);
    run->tried++;
    run->nontrivial += is_nontrivial(&each);
    vh_stats_free(each.table);
    vh_comparison_free(each.comparison);
    vh_image_free(each.second);
    vh_image_free(each.first);
}

double for_measure_cases(int mode, case_filter wanted, void (*visit)(measure_case *each)) {
    series run = {.mode = mode, .wanted = wanted, .visit = visit, .plain = create_plain_context()};
    for (int pass = 0; pass < PASSES; pass++) {
        for (int shape = 0; shape < SHAPE_COUNT; shape++)
            try_case(&run, shapes[shape], pass + shape);
        try_case(&run, (int64_t[]){21, 13, 5, 3}, pass);
    }
    for (int large = 0; large < LARGE_CASES && !modes[mode].is_shifted; large++)
        try_case(&run, large_shape, mode * LARGE_CASES + large);
    vh_context_free(run.plain);
    return (double)run.nontrivial / run.tried;
}

void for_measure_case_of_size(int mode, const int64_t size[4], void (*visit)(measure_case *each)) {
    series run = {.mode = mode, .visit = visit, .plain = create_plain_context()};
    try_case(&run, size, mode);
    vh_context_free(run.plain);
}
