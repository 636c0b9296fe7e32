/* The thresholds that one walk over a histogram finds. Sums are exact and only scores are rounded,
 * so mirror-image splits tie. */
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
        const double gap = (double)(sum * total_count - total_sum * count);
        const double score = gap * gap / ((double)count * (double)(total_count - count));
        if (score > best_score) {
            best_score = score;
            best_bin = bin;
        }
    }
    return histogram->levels[best_bin];
}

/* A class's squared count over its sum of squared counts: in effect, how many bins it fills. */
static double breadth(uint64_t count, __int128 squares) {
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
        const double score =
            breadth(count, squares) * breadth(total_count - count, total_squares - squares);
        if (score > best_score * (1 + 4 * DBL_EPSILON)) {
            best_score = score;
            best_bin = bin;
        }
    }
    return histogram->levels[best_bin];
}

typedef struct dip {
    int64_t x; /* levels from the tail's end */
    __int128 depth;
} dip;

static void consider(dip *best, int64_t x, __int128 depth) {
    if (depth > best->depth)
        *best = (dip){x, depth};
}

/* The level furthest below the line from the end of the longer tail to the peak. Of a stretch of
 * empty levels, only the one nearest the peak can be that. */
int32_t vh_triangle(const vh_histogram *histogram) {
    const int32_t *levels = histogram->levels;
    const int64_t last = histogram->bin_count - 1;
    int64_t peak = 0;
    for (int64_t bin = 1; bin <= last; bin++)
        peak = histogram->counts[bin] > histogram->counts[peak] ? bin : peak;
    const int way =
        (int64_t)levels[peak] - levels[0] < (int64_t)levels[last] - levels[peak] ? -1 : 1;
    const int64_t end = way > 0 ? 0 : last, origin = levels[end];
    const __int128 height = histogram->counts[peak],
                   width = (__int128)way * (levels[peak] - origin);

    dip best = {0, -width * histogram->counts[end]};
    for (int64_t bin = end; bin != peak; bin += way) {
        const int64_t x = way * (levels[bin] - origin),
                      empty_x = way * (levels[bin + way] - origin) - 1;
        consider(&best, x, height * x - width * histogram->counts[bin]);
        if (empty_x > x)
            consider(&best, empty_x, height * empty_x);
    }
    return (int32_t)(origin + way * best.x);
}
