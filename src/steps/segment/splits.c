/* Otsu's, Yen's and the triangle threshold. Sums are exact and only scores are rounded, so
 * symmetric splits get equal scores. */
#include "steps/segment/splits.h"

#include <float.h>

int32_t vh_otsu(const vh_histogram *histogram) {
    __int128 total_sum = 0;
    uint64_t total_count = 0;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++) {
        total_sum += (__int128)histogram->counts[bin] * histogram->levels[bin];
        total_count += histogram->counts[bin];
    }
    __int128 sum = 0;
    uint64_t count = 0;
    int64_t best_bin = 0;
    double best_score = -1;
    for (int64_t bin = 0; bin + 1 < histogram->bin_count; bin++) {
        sum += (__int128)histogram->counts[bin] * histogram->levels[bin];
        count += histogram->counts[bin];
        const double separation = (double)(sum * total_count - total_sum * count);
        const double score =
            separation * separation / ((double)count * (double)(total_count - count));
        if (score > best_score) {
            best_score = score;
            best_bin = bin;
        }
    }
    return histogram->levels[best_bin];
}

/* A class's squared count over its sum of squared counts: in effect, how many bins it fills. */
static double effective_bins(uint64_t count, __int128 squares) {
    return (double)((__int128)count * count) / (double)squares;
}

int32_t vh_yen(const vh_histogram *histogram) {
    __int128 total_squares = 0;
    uint64_t total_count = 0;
    for (int64_t bin = 0; bin < histogram->bin_count; bin++) {
        total_squares += (__int128)histogram->counts[bin] * histogram->counts[bin];
        total_count += histogram->counts[bin];
    }
    __int128 squares = 0;
    uint64_t count = 0;
    int64_t best_bin = 0;
    double best_score = 0;
    for (int64_t bin = 0; bin + 1 < histogram->bin_count; bin++) {
        squares += (__int128)histogram->counts[bin] * histogram->counts[bin];
        count += histogram->counts[bin];
        const double score = effective_bins(count, squares) *
                             effective_bins(total_count - count, total_squares - squares);
        if (score > best_score * (1 + 4 * DBL_EPSILON)) {
            best_score = score;
            best_bin = bin;
        }
    }
    return histogram->levels[best_bin];
}

typedef struct candidate {
    int64_t x; /* levels from the tail's end */
    __int128 depth;
} candidate;

static void consider(candidate *best, int64_t x, __int128 depth) {
    if (depth > best->depth)
        *best = (candidate){x, depth};
}

/* Finds the level farthest below the line from the end of the longer tail to the peak. In a run of
 * empty levels, only the one nearest to the peak is a candidate. */
int32_t vh_triangle(const vh_histogram *histogram) {
    const int32_t *levels = histogram->levels;
    const int64_t last = histogram->bin_count - 1;
    int64_t peak = 0;
    for (int64_t bin = 1; bin <= last; bin++)
        peak = histogram->counts[bin] > histogram->counts[peak] ? bin : peak;
    const int direction =
        (int64_t)levels[peak] - levels[0] < (int64_t)levels[last] - levels[peak] ? -1 : 1;
    const int64_t end = direction > 0 ? 0 : last, origin = levels[end];
    const __int128 height = histogram->counts[peak],
                   width = (__int128)direction * (levels[peak] - origin);

    candidate best = {0, -width * histogram->counts[end]};
    for (int64_t bin = end; bin != peak; bin += direction) {
        const int64_t x = direction * (levels[bin] - origin),
                      empty_x = direction * (levels[bin + direction] - origin) - 1;
        consider(&best, x, height * x - width * histogram->counts[bin]);
        if (empty_x > x)
            consider(&best, empty_x, height * empty_x);
    }
    return (int32_t)(origin + direction * best.x);
}
