/* Intervals, and the methods that find a threshold. */
#include "outliers.h"

enum { FLOAT_BINS = 256, MAX_CLASSES = 32, MAX_SEARCH = 3000000 };

/* Scores this close are equal but for the rounding of long doubles. */
static const long double tie = 1e-17L;

/* The occupied bins. A level is an integer's value, or the number of a float's bin. */
typedef struct histogram {
    int64_t bins;
    double *levels;
    long double *counts_before, *sums_before; /* bins + 1 of each */
    bool is_binned;
    float edges[FLOAT_BINS + 1];
    /* If `width` is not 0, the levels 0 to `top` are centred on `lower` to `upper` instead. */
    double width, lower, upper, top;
} histogram;

static int wide_bin(const histogram *h, double value) {
    int bin = 0;
    while (bin < FLOAT_BINS - 1 && value >= h->edges[bin + 1])
        bin++;
    return bin;
}

static void narrow_if_squeezed(histogram *h, const double *sorted, int64_t count) {
    int occupied = 1;
    for (int64_t index = 1, bin = wide_bin(h, sorted[0]); index < count; index++) {
        if (bin < FLOAT_BINS - 1 && sorted[index] >= h->edges[bin + 1]) {
            bin = wide_bin(h, sorted[index]);
            occupied++;
        }
    }
    const int middle =
        wide_bin(h, sorted[count - 1 - count / 100]) - wide_bin(h, sorted[count / 100]);
    double inliers[2];
    find_inliers(sorted, count, inliers);
    if (occupied == 1 || occupied > 64 || middle >= 16 ||
        16 * (inliers[1] - inliers[0]) >= sorted[count - 1] - sorted[0])
        return;
    h->width = (inliers[1] - inliers[0]) / FLOAT_BINS;
    const double below = fmin(ceil((inliers[0] - sorted[0]) / h->width), 0x1p29);
    const double above = fmin(ceil((sorted[count - 1] - inliers[1]) / h->width), 0x1p29);
    h->lower = inliers[0] - below * h->width;
    h->upper = inliers[1] + above * h->width;
    h->top = below + FLOAT_BINS + above;
}

static double narrow_level(const histogram *h, double value) {
    return fmin(fmax(rint((value - h->lower) * h->top / (h->upper - h->lower)), 0), h->top);
}

static histogram count_values(const volume *v, const double *sorted, int64_t count) {
    histogram h = {.levels = calloc(count, sizeof *h.levels),
                   .counts_before = calloc(count + 1, sizeof *h.counts_before),
                   .sums_before = calloc(count + 1, sizeof *h.sums_before),
                   .is_binned = v->type == VH_FLOAT32};
    const float least = (float)sorted[0], width = ((float)sorted[count - 1] - least) / FLOAT_BINS;
    for (int edge = 0; edge <= FLOAT_BINS; edge++) /* as NumPy spaces them */
        h.edges[edge] = edge < FLOAT_BINS ? (float)edge * width + least : (float)sorted[count - 1];
    if (h.is_binned)
        narrow_if_squeezed(&h, sorted, count);
    for (int64_t index = 0, bin = 0; index < count; index++) {
        while (bin < FLOAT_BINS - 1 && sorted[index] >= h.edges[bin + 1])
            bin++;
        const double level = h.width > 0   ? narrow_level(&h, sorted[index])
                             : h.is_binned ? (double)bin
                                           : sorted[index];
        if (h.bins == 0 || level != h.levels[h.bins - 1]) {
            h.levels[h.bins++] = level;
            h.counts_before[h.bins] = h.counts_before[h.bins - 1];
            h.sums_before[h.bins] = h.sums_before[h.bins - 1];
        }
        h.counts_before[h.bins] += 1;
        h.sums_before[h.bins] += level - h.levels[0];
    }
    return h;
}

static long double count_of(const histogram *h, int64_t first, int64_t end) {
    return h->counts_before[end] - h->counts_before[first];
}

static double value_of(const histogram *h, double level) {
    if (h->width > 0)
        return h->lower + h->width / 2 + level * h->width;
    if (!h->is_binned)
        return level;
    return (float)(((double)h->edges[(int)level] + h->edges[(int)level + 1]) / 2);
}

/* A class's part in the variance between classes, give or take a constant. */
static long double class_score(const histogram *h, int64_t first, int64_t end) {
    const long double sum = h->sums_before[end] - h->sums_before[first];
    return sum * sum / count_of(h, first, end);
}

/* The first end of a class from `first` that scores best with what `rest` gives for that end. */
static int64_t best_end(const histogram *h, int64_t first, int64_t last_end,
                        const long double *rest, long double *score) {
    int64_t best = first + 1;
    *score = -1;
    for (int64_t end = first + 1; end <= last_end; end++) {
        const long double candidate = class_score(h, first, end) + rest[end];
        if (candidate > *score * (1 + tie)) {
            *score = candidate;
            best = end;
        }
    }
    return best;
}

/* Tries every end of every class. Row n of `best` has the scores of n + 1 classes from a bin on. */
static void check_all_splits(const volume *v, const histogram *h, int classes,
                             const double *found) {
    long double *best = calloc(classes * h->bins, sizeof *best), score;
    for (int64_t first = 0; first < h->bins; first++)
        best[first] = class_score(h, first, h->bins);
    for (int row = 1; row < classes - 1; row++)
        for (int64_t first = 0; first < h->bins - row; first++)
            best_end(h, first, h->bins - row, best + (row - 1) * h->bins,
                     &best[row * h->bins + first]);
    int64_t first = 0;
    for (int row = classes - 1; row > 0; row--) {
        first = best_end(h, first, h->bins - row, best + (row - 1) * h->bins, &score);
        EXPECT(*found++ == value_of(h, h->levels[first - 1]), v->each, classes - 1 - row);
    }
    free(best);
}

/* Where that would take too long: moving any one threshold must gain nothing. */
static void check_single_moves(const volume *v, const histogram *h, int classes,
                               const double *found) {
    int64_t ends[MAX_CLASSES + 1] = {0};
    for (int part = 1; part < classes; part++) {
        int64_t bin = ends[part - 1];
        while (bin < h->bins && value_of(h, h->levels[bin]) != found[part - 1])
            bin++;
        EXPECT(bin < h->bins - 1, v->each, part);
        ends[part] = bin + 1;
    }
    ends[classes] = h->bins;
    for (int part = 1; part < classes; part++) {
        const int64_t low = ends[part - 1], high = ends[part + 1];
        const long double score =
            class_score(h, low, ends[part]) + class_score(h, ends[part], high);
        for (int64_t split = low + 1; split < high; split++)
            EXPECT(class_score(h, low, split) + class_score(h, split, high) <= score * (1 + 1e-14),
                   v->each, part);
    }
}

static void check_yen(const volume *v, const histogram *h, double found) {
    long double all_squares = 0, squares = 0, best = -1;
    double level = 0;
    for (int64_t bin = 0; bin < h->bins; bin++)
        all_squares += count_of(h, bin, bin + 1) * count_of(h, bin, bin + 1);
    for (int64_t end = 1; end < h->bins; end++) {
        squares += count_of(h, end - 1, end) * count_of(h, end - 1, end);
        const long double product = count_of(h, 0, end) * count_of(h, end, h->bins);
        const long double correlation = product * product / (squares * (all_squares - squares));
        if (correlation > best * (1 + tie)) {
            best = correlation;
            level = h->levels[end - 1];
        }
    }
    EXPECT(found == value_of(h, level), v->each, level);
}

/* The level that lies farthest under the line from the foot of the longer tail to the peak. Among
 * empty levels only those next to an occupied one can be that. Rounding decides a tie in
 * scikit-image, so any of the best will do. */
static void check_triangle(const volume *v, const histogram *h, double found) {
    int64_t peak = 0;
    for (int64_t bin = 0; bin < h->bins; bin++)
        peak = count_of(h, bin, bin + 1) > count_of(h, peak, peak + 1) ? bin : peak;
    const double top = h->levels[peak], first = h->levels[0], last = h->levels[h->bins - 1];
    const double foot = top - first < last - top ? last : first;
    const int64_t toward_peak = foot < top ? 1 : -1;
    long double best = -INFINITY, of_found = -INFINITY;
    for (int64_t bin = foot < top ? 0 : h->bins - 1; bin != peak; bin += toward_peak) {
        const double levels[2] = {h->levels[bin],
                                  h->levels[bin + toward_peak] - (double)toward_peak};
        for (int which = 0; which < 2; which++) {
            const long double height = levels[which] == levels[0] ? count_of(h, bin, bin + 1) : 0;
            const long double depth = count_of(h, peak, peak + 1) * fabs(levels[which] - foot) -
                                      fabs(top - foot) * height;
            best = fmaxl(best, depth);
            of_found = value_of(h, levels[which]) == found ? fmaxl(of_found, depth) : of_found;
        }
    }
    EXPECT(of_found == best, v->each, 0);
}

/* Li and Tam's iteration, on the values less their least. */
static void check_li(const volume *v, const double *sorted, int64_t count, double found) {
    const double least = sorted[0], range = sorted[count - 1] - least;
    long double *sums = calloc(count + 1, sizeof *sums);
    double tolerance = v->type == VH_FLOAT32 ? INFINITY : 0.5;
    for (int64_t index = 0; index < count; index++) {
        sums[index + 1] = sums[index] + (sorted[index] - least);
        if (index > 0 && sorted[index] > sorted[index - 1])
            tolerance = fmin(tolerance, (sorted[index] - sorted[index - 1]) / 2);
    }
    double next = (double)(sums[count] / count), current = -2 * tolerance;
    while (fabs(next - current) > tolerance) {
        current = next;
        int64_t below = 0;
        while (sorted[below] - least <= current)
            below++;
        const double back = (double)(sums[below] / below);
        const double fore = (double)((sums[count] - sums[below]) / (count - below));
        if (back == 0)
            break;
        next = (back - fore) / (log(back) - log(fore));
    }
    free(sums);
    ck_assert_msg(fabs(found - (next + least)) <= 1e-8 * range, "%s: t is %.17g, not %.17g",
                  v->each->name, found, next + least);
}

/* The thresholds that the step reported, once they have passed; NULL if it refused the case. */
static const double *check_method(const volume *v, const double *sorted, int64_t count) {
    const vh_threshold_options *options = v->options;
    const int classes = options->classes ? options->classes : 2;
    histogram h = count_values(v, sorted, count);
    const double *found = NULL;
    if (!is_refused(v, h.bins < options->classes)) {
        found = reported(v, options->classes ? "thresholds" : "threshold", classes - 1);
        if (sorted[0] == sorted[count - 1])
            EXPECT(*found == sorted[0], v->each, 0);
        else if (options->method == VH_THRESHOLD_LI)
            check_li(v, sorted, count, *found);
        else if (options->method == VH_THRESHOLD_YEN)
            check_yen(v, &h, *found);
        else if (options->method == VH_THRESHOLD_TRIANGLE)
            check_triangle(v, &h, *found);
        else if ((classes - 2) * h.bins * h.bins <= MAX_SEARCH)
            check_all_splits(v, &h, classes, found);
        else
            check_single_moves(v, &h, classes, found);
    }
    free(h.levels);
    free(h.counts_before);
    free(h.sums_before);
    return found;
}

/* The least finite value in a corner, or `wanted` if that is in one. */
static double corner_value(const volume *v, double wanted) {
    double least = INFINITY;
    for (int64_t index = 0; index < v->count; index++) {
        int64_t at[3];
        position_of(v->size, index, at);
        bool is_corner = isfinite(v->values[index]);
        for (int axis = 0; axis < 3; axis++)
            is_corner &= at[axis] == 0 || at[axis] == v->size[axis] - 1;
        if (is_corner && v->values[index] == wanted)
            return wanted;
        least = is_corner ? fmin(least, v->values[index]) : least;
    }
    return least;
}

static int64_t count_up_to(const double *sorted, int64_t count, double value) {
    int64_t found = 0;
    while (found < count && sorted[found] <= value)
        found++;
    return found;
}

/* How many of the sorted values are padding. */
static int64_t count_padding(const volume *v, const double *sorted, int64_t count) {
    const int64_t next = count_up_to(sorted, count, sorted[0]);
    const bool is_padding = sorted[0] <= -1500 && next < count && sorted[next] - sorted[0] >= 400 &&
                            sorted[next] < sorted[count - 1] &&
                            corner_value(v, sorted[0]) == sorted[0];
    return is_padding ? next : 0;
}

static bool may_be_blurred(const double *sorted, int64_t count, double corner, bool is_padded) {
    const int64_t foot =
        count_up_to(sorted, count, fmax(corner, -1500) + 100) - count_up_to(sorted, count, corner);
    const int64_t dark = count_up_to(sorted, count, -1100);
    const int64_t slope = dark - count_up_to(sorted, count, -1400);
    const int64_t air = count_up_to(sorted, count, -650) - dark;
    return corner <= -1400 && air > 2 * slope && (is_padded || foot > 0);
}

static double reported_padding(const volume *v) {
    for (size_t index = 0; index < v->each->result_count; index++)
        if (strcmp(v->each->results[index].name, "padding") == 0)
            return *reported(v, "padding", 1);
    return NAN;
}

/* The step may have tried a second time, without blurred padding, if the threshold that it reports
 * is not below air. Its `padding` then says whether it did, unless that was sharp anyway. */
static const double *check_unpadded(const volume *v, const double *sorted, int64_t count) {
    const vh_threshold_options *options = v->options;
    int64_t dropped = count_padding(v, sorted, count);
    double padding = dropped > 0 ? sorted[0] : NAN;
    const double corner = corner_value(v, NAN);
    if (v->result && may_be_blurred(sorted, count, corner, dropped > 0)) {
        const double *found = options->classes ? reported(v, "thresholds", options->classes - 1)
                                               : reported(v, "threshold", 1);
        EXPECT(*found >= (isnan(reported_padding(v)) ? -1000 : -1100), v->each, 0);
        if (dropped == 0 && !isnan(reported_padding(v))) {
            dropped = count_up_to(sorted, count, -1100);
            padding = corner;
        }
    }
    EXPECT(!v->result || is_same(reported_padding(v), padding), v->each, 0);
    return check_method(v, sorted + dropped, count - dropped);
}

static const double *check_thresholds(const volume *v, const vh_image *within) {
    int64_t count;
    double *sorted = sorted_values(v, within, &count);
    is_refused(v, count == 0);
    const double *found = count > 0 ? check_unpadded(v, sorted, count) : NULL;
    free(sorted);
    return found;
}

static void check_threshold(const volume *v) {
    const vh_threshold_options *options = v->options;
    const bool has_method = options->method != VH_THRESHOLD_INTERVAL || options->classes;
    const double *thresholds = has_method ? check_thresholds(v, options->within) : NULL;
    if (!v->result)
        return;
    double voxels = 0;
    for (int64_t index = 0; index < v->count; index++) {
        int class = !has_method && is_between(v->values[index], as_bound(v, options->lower),
                                              as_bound(v, options->upper));
        for (int at = 0; thresholds && at < vh_max(1, options->classes - 1); at++)
            class += v->values[index] > thresholds[at];
        v->values[index] = is_set(v, options->within, index) ? class : 0;
        voxels += v->values[index] != 0;
    }
    if (!options->classes)
        expect_mask(v, v->values);
    expect_voxels(v, VH_UINT8, v->values);
    EXPECT(*reported(v, "voxels", 1) == voxels, v->each, 0);
}

static const workload automatic = {
    .passes = 10,
    .large_cases = 2,
    .skips_blocks = true,
    PATTERNS(TISSUE, EXTREMES, TISSUE, PERCOLATION, PARCELS, BLOBS, DENSE)};

STEP_TEST(threshold) = {
    .definition = check_threshold,
    .modes = {{.options = "lower", .seed = 15},
              {.options = "upper", .seed = 16},
              {.options = "lower upper method=interval", .seed = 17},
              {.options = "method=otsu", .load = &automatic, .seed = 18},
              {.options = "method=li", .load = &automatic, .seed = 19},
              {.options = "method=yen", .load = &automatic, .seed = 20},
              {.options = "method=triangle", .load = &automatic, .seed = 21},
              {.options = "classes", .load = &automatic, .seed = 22},
              {.options = "lower shifted"}},
    .may_refuse = true,
};
