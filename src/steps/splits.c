/* The thresholds that one walk over a histogram finds. Sums are exact and only scores are rounded,
 * so mirror-image splits tie. */
#include "steps/splits.h"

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

    int64_t best_x = 0;
    __int128 best_depth = -width * histogram->counts[end];
    for (int64_t bin = end; bin != peak; bin += way) {
        const int64_t x[2] = {way * (levels[bin] - origin), way * (levels[bin + way] - origin) - 1};
        for (int empty = 0; empty <= (x[1] > x[0]); empty++) {
            const __int128 depth = height * x[empty] - (empty ? 0 : width * histogram->counts[bin]);
            if (depth > best_depth) {
                best_depth = depth;
                best_x = x[empty];
            }
        }
    }
    return (int32_t)(origin + way * best_x);
}
