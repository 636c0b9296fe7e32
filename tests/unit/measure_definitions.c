/* The figures of vh_stats and vh_compare. */
#include "core/geometry.h"
#include "neighbours.h"

enum { FEW_LABELS = 32 };

#define EXPECT_NEAR(found, wanted, slack, each, label)                                         \
    do {                                                                                       \
        if (!is_same(found, wanted) && !(fabs((found) - (wanted)) <= (slack)))                 \
            ck_abort_msg("%s: label %ld: %s is %.17g, not %.17g", (each)->name, (long)(label), \
                         #found, (double)(found), (double)(wanted));                           \
    } while (0)

/* One volume of both images. */
typedef struct pair {
    const measure_case *each;
    const int64_t *size;
    const double *spacing;
    int64_t count, number;
    double *a, *b; /* with no second image, the first twice */
} pair;

static int64_t volumes_of(const measure_case *each) {
    return vh_max(each->first->size[3], each->second ? each->second->size[3] : 1);
}

static pair read_pair(const measure_case *each, int64_t number) {
    return (pair){.each = each,
                  .size = each->first->size,
                  .spacing = each->first->geometry.spacing,
                  .count = vh_voxels_per_volume(each->first),
                  .number = number,
                  .a = read_volume(each->first, number),
                  .b = read_volume(each->second ? each->second : each->first, number)};
}

static void free_pair(pair *p) {
    free(p->a);
    free(p->b);
}

static bool holds_labels(const vh_image *image) {
    for (int64_t index = 0; index < vh_image_voxel_count(image); index++)
        if (!is_label(voxel_at(image, index)))
            return false;
    return true;
}

static void check_place(const pair *p, const vh_label_stats *row) {
    int64_t voxels = 0, sums[3] = {0}, first[3] = {INT64_MAX, INT64_MAX, INT64_MAX}, last[3] = {0};
    for (int64_t index = 0, at[3]; index < p->count; index++) {
        if (p->a[index] != (double)row->label)
            continue;
        voxels++;
        position_of(p->size, index, at);
        for (int axis = 0; axis < 3; axis++) {
            sums[axis] += at[axis];
            first[axis] = vh_min(first[axis], at[axis]);
            last[axis] = vh_max(last[axis], at[axis]);
        }
    }
    EXPECT(row->voxels == voxels, p->each, row->label);
    const double ml = (double)voxels * p->spacing[0] * p->spacing[1] * p->spacing[2] / 1000;
    EXPECT_NEAR(row->volume_ml, ml, 1e-14 * ml, p->each, row->label);
    const vh_geometry *geometry = &p->each->first->geometry;
    for (int axis = 0; axis < 3; axis++) {
        EXPECT(row->first[axis] == first[axis] && row->last[axis] == last[axis], p->each,
               row->label);
        EXPECT_NEAR(row->centroid[axis], (double)sums[axis] / (double)voxels, 1e-12, p->each,
                    row->label);
        double world = geometry->placed ? geometry->affine[axis][3] : NAN;
        for (int column = 0; column < 3; column++)
            world += geometry->affine[axis][column] * (double)sums[column] / (double)voxels;
        EXPECT_NEAR(row->centroid_ras[axis], world, 1e-9, p->each, row->label);
    }
}

static double percentile_of(const double *sorted, int64_t count, double percent) {
    if (count == 0)
        return NAN;
    const double rank = percent / 100 * (double)(count - 1);
    const double below = sorted[(int64_t)floor(rank)], above = sorted[(int64_t)ceil(rank)];
    return below + (above - below) * (rank - floor(rank));
}

static void check_ranks(const measure_case *each, double *values, int64_t count,
                        const vh_label_stats *row) {
    qsort(values, count, sizeof *values, compare_doubles);
    const double slack = count ? 1e-15 * fmax(-values[0], values[count - 1]) : 0;
    EXPECT_NEAR(row->median, percentile_of(values, count, 50), slack, each, row->label);
    for (size_t index = 0; index < each->percentiles.count; index++)
        EXPECT_NEAR(row->percentiles[index],
                    percentile_of(values, count, each->percentiles.values[index]), slack, each,
                    row->label);
    const double bound = count ? as_bound(&(volume){.type = each->second->type}, each->bound) : NAN;
    double below = isnan(bound) ? NAN : 0;
    for (int64_t index = 0; index < count; index++)
        below += values[index] < bound;
    EXPECT_NEAR(row->fraction_below, below / (double)count, 0, each, row->label);
}

static void check_values(const pair *p, const vh_label_stats *row) {
    double *values = calloc(p->count, sizeof *values), least = NAN, greatest = NAN;
    int64_t count = 0;
    for (int64_t index = 0; p->each->second && index < p->count; index++)
        if (p->a[index] == (double)row->label && isfinite(p->b[index]))
            values[count++] = p->b[index];
    long double sum = 0, squares = 0;
    for (int64_t index = 0; index < count; index++) {
        sum += values[index];
        least = fmin(least, values[index]);
        greatest = fmax(greatest, values[index]);
    }
    const long double mean = count ? sum / count : NAN;
    for (int64_t index = 0; index < count; index++)
        squares += (values[index] - mean) * (values[index] - mean);
    check_ranks(p->each, values, count, row);
    free(values);
    const double sd = count ? (double)sqrtl(squares / vh_max(1, count - 1)) : NAN;
    /* Floats are summed in fixed point, with 31 bits for the label's range. */
    const bool are_floats = p->each->second && p->each->second->type == VH_FLOAT32;
    const double slack =
        1e-15 * fmax(fabs(least), fabs(greatest)) + (are_floats ? 1e-9 * (greatest - least) : 0);
    EXPECT(row->finite_voxels == count, p->each, row->label);
    EXPECT(is_same(row->min, least) && is_same(row->max, greatest), p->each, row->label);
    EXPECT_NEAR(row->mean, (double)mean, slack, p->each, row->label);
    EXPECT_NEAR(row->sd, sd, slack, p->each, row->label);
}

static void check_stats(const measure_case *each) {
    EXPECT(holds_labels(each->first) == (each->table != NULL), each, 0);
    size_t rows = 0;
    for (int64_t number = 0; each->table && number < volumes_of(each); number++) {
        pair p = read_pair(each, number);
        double label = 0;
        while (isfinite(label = next_label(p.a, p.count, label))) {
            const vh_label_stats *row = vh_stats_row(each->table, rows++);
            EXPECT(row && row->volume_index == number && (double)row->label == label, each, label);
            check_place(&p, row);
            check_values(&p, row);
        }
        free_pair(&p);
    }
    EXPECT(!each->table || !vh_stats_row(each->table, rows), each, rows);
}

static void check_difference(const pair *p, const vh_difference *found) {
    int64_t differing = 0, finite = 0;
    long double squares = 0;
    double largest = NAN;
    for (int64_t index = 0; index < p->count; index++) {
        const double gap = fabs(p->a[index] - p->b[index]);
        differing += !is_same(p->a[index], p->b[index]);
        if (isfinite(gap)) {
            finite++;
            largest = fmax(largest, gap);
            squares += (long double)gap * gap;
        }
    }
    const double rmse = finite ? (double)sqrtl(squares / finite) : NAN;
    EXPECT(found->differing_voxels == differing, p->each, p->number);
    EXPECT_NEAR(found->max_abs_diff, largest, 0, p->each, 0);
    EXPECT_NEAR(found->rmse, rmse, 1e-9 * largest, p->each, 0);
}

/* The label 0 stands for all. */
static bool belongs(double value, double label) {
    return label == 0 ? value != 0 : value == label;
}

/* Positions in millimetres of the label's voxels that have a face on anything else. */
static int64_t find_surface(const pair *p, const double *values, double label,
                            double (*points)[3]) {
    const neighbourhood around = neighbours_of(6, flat_axis(p->size));
    int64_t count = 0;
    for (int64_t index = 0, at[3]; index < p->count; index++) {
        if (!belongs(values[index], label))
            continue;
        position_of(p->size, index, at);
        bool is_exposed = false;
        for (int neighbour = 0; neighbour < around.count; neighbour++) {
            const int64_t to = step_from(p->size, at, around.offsets[neighbour]);
            is_exposed |= to < 0 || !belongs(values[to], label);
        }
        vh_voxel_to_world(&p->each->first->geometry,
                          (double[]){(double)at[0], (double)at[1], (double)at[2]}, points[count]);
        count += is_exposed;
    }
    return count;
}

static double nearest(const double from[3], double (*points)[3], int64_t count) {
    double best = INFINITY;
    for (int64_t index = 0; index < count && best > 0; index++) {
        const double *to = points[index];
        const double x = to[0] - from[0], y = to[1] - from[1], z = to[2] - from[2];
        const double square = x * x + y * y + z * z;
        best = square < best ? square : best;
    }
    return sqrt(best);
}

static void check_surfaces(const pair *p, const vh_overlap *found) {
    double(*points[2])[3] = {calloc(p->count, sizeof **points), calloc(p->count, sizeof **points)};
    const int64_t counts[2] = {find_surface(p, p->a, (double)found->label, points[0]),
                               find_surface(p, p->b, (double)found->label, points[1])};
    double *distances = calloc(p->count, sizeof *distances), hd = NAN, hd95 = NAN, sum = 0;
    double within = isnan(p->each->bound) ? NAN : 0;
    for (int side = 0; side < 2 && counts[0] && counts[1]; side++) {
        for (int64_t index = 0; index < counts[side]; index++)
            sum += distances[index] = nearest(points[side][index], points[!side], counts[!side]);
        qsort(distances, counts[side], sizeof *distances, compare_doubles);
        hd = fmax(hd, distances[counts[side] - 1]);
        hd95 = fmax(hd95, percentile_of(distances, counts[side], 95));
        for (int64_t index = 0; index < counts[side]; index++)
            within += (float)distances[index] <= nextafterf((float)p->each->bound, INFINITY);
    }
    const double assd = isnan(hd) ? NAN : sum / (double)(counts[0] + counts[1]);
    /* Each distance is a float32. */
    EXPECT_NEAR(found->hd_mm, hd, 1e-7 * hd, p->each, found->label);
    EXPECT_NEAR(found->hd95_mm, hd95, 1e-7 * hd95, p->each, found->label);
    EXPECT_NEAR(found->assd_mm, assd, 1e-7 * assd, p->each, found->label);
    EXPECT_NEAR(found->nsd, within / (double)(counts[0] + counts[1]), 0, p->each, found->label);
    free(distances);
    free(points[0]);
    free(points[1]);
}

static void check_overlap(const pair *p, const vh_overlap *found, double label) {
    EXPECT(found && (double)found->label == label, p->each, label);
    int64_t a = 0, b = 0, both = 0;
    for (int64_t index = 0; index < p->count; index++) {
        a += belongs(p->a[index], label);
        b += belongs(p->b[index], label);
        both += belongs(p->a[index], label) && belongs(p->b[index], label);
    }
    EXPECT(found->voxels_a == a && found->voxels_b == b && found->voxels_both == both, p->each,
           label);
    EXPECT_NEAR(found->dice, 2 * (double)both / (double)(a + b), 0, p->each, label);
    EXPECT_NEAR(found->jaccard, (double)both / (double)(a + b - both), 0, p->each, label);
    EXPECT_NEAR(found->precision, (double)both / (double)a, 0, p->each, label);
    EXPECT_NEAR(found->recall, (double)both / (double)b, 0, p->each, label);
    check_surfaces(p, found);
}

/* Few labels, or mostly runs of one. */
static bool looks_like_labels(const double *values, int64_t count) {
    int64_t pairs = 0, equal = 0;
    for (int64_t index = 0; index < count; index++) {
        if (!is_label(values[index]))
            return false;
        if (index > 0 && values[index] != 0 && values[index - 1] != 0) {
            pairs++;
            equal += values[index] == values[index - 1];
        }
    }
    double label = 0;
    for (int passed = 0; passed <= FEW_LABELS; passed++)
        label = next_label(values, count, label);
    return isinf(label) || 2 * equal > pairs;
}

static void check_compare(const measure_case *each) {
    const vh_comparison *found = each->comparison;
    const bool are_labels = holds_labels(each->first) && holds_labels(each->second);
    EXPECT((found != NULL) == (are_labels || each->kind != VH_COMPARE_LABELS), each, 0);
    for (int64_t number = 0; found && number < volumes_of(each); number++) {
        pair p = read_pair(each, number);
        EXPECT(vh_comparison_difference(found, number), each, number);
        check_difference(&p, vh_comparison_difference(found, number));
        const bool as_labels = each->kind == VH_COMPARE_AUTO ? looks_like_labels(p.a, p.count) &&
                                                                   looks_like_labels(p.b, p.count)
                                                             : each->kind == VH_COMPARE_LABELS;
        size_t rows = 0;
        double label = as_labels ? 0 : INFINITY;
        while (isfinite(label)) {
            check_overlap(&p, vh_comparison_overlap(found, number, rows++), label);
            label = fmin(next_label(p.a, p.count, label), next_label(p.b, p.count, label));
        }
        EXPECT(!vh_comparison_overlap(found, number, rows), each, rows);
        free_pair(&p);
    }
    EXPECT(!found || !vh_comparison_difference(found, volumes_of(each)), each, 0);
}

/* A comparison takes place in a box that holds both images, and statistics on the labels' grid. */
static void check_by_position(measure_case each) {
    const extent box = extent_of_both(each.first, each.compares ? each.second : each.first);
    each.first = copy_extent(each.first, &box, false);
    each.second = copy_by_position(each.second, each.first);
    (each.compares ? check_compare : check_stats)(&each);
    vh_image_free(each.first);
    vh_image_free(each.second);
}

void assert_measure_meets_definition(const measure_case *each) {
    if (each->is_shifted)
        check_by_position(*each);
    else
        (each->compares ? check_compare : check_stats)(each);
}
