#include "outliers.h"

double *sorted_values(const volume *v, const vh_image *within, int64_t *count) {
    double *sorted = calloc(v->count, sizeof *sorted);
    *count = 0;
    for (int64_t index = 0; index < v->count; index++)
        if (isfinite(v->values[index]) && is_set(v, within, index))
            sorted[(*count)++] = v->values[index];
    qsort(sorted, *count, sizeof *sorted, compare_doubles);
    return sorted;
}

/* Copies all but two values, either of which may be NaN, and gives their number. */
static int64_t all_but(const double *sorted, int64_t count, double one, double other,
                       double *kept) {
    int64_t used = 0;
    for (int64_t index = 0; index < count; index++)
        if (sorted[index] != one && sorted[index] != other)
            kept[used++] = sorted[index];
    return used;
}

static void find_bulk(const double *sorted, int64_t count, double bulk[2]) {
    double *kept = calloc(count, sizeof *kept), narrowest = INFINITY;
    for (int choice = 0; choice < 4; choice++) {
        const int64_t used = all_but(sorted, count, choice & 1 ? sorted[0] : NAN,
                                     choice & 2 ? sorted[count - 1] : NAN, kept);
        if (10 * used < count)
            continue;
        const double low = kept[used / 100], high = kept[used - 1 - used / 100];
        if (low < high && high - low < narrowest) {
            narrowest = high - low;
            bulk[0] = low;
            bulk[1] = high;
        }
    }
    if (narrowest == INFINITY) {
        const double background = sorted[count / 2];
        const int64_t used = all_but(sorted, count, background, NAN, kept);
        const double other = used > 0 ? kept[(used - 1) / 2] : background;
        bulk[0] = fmin(background, other);
        bulk[1] = fmax(background, other);
    }
    free(kept);
}

void find_inliers(const double *sorted, int64_t count, double ends[2]) {
    double bulk[2] = {0};
    find_bulk(sorted, count, bulk);
    const double reach = 4 * (bulk[1] - bulk[0]);
    ends[0] = INFINITY;
    ends[1] = -INFINITY;
    for (int64_t index = 0; index < count; index++) {
        if (is_between(sorted[index], bulk[0] - reach, bulk[1] + reach)) {
            ends[0] = fmin(ends[0], sorted[index]);
            ends[1] = fmax(ends[1], sorted[index]);
        }
    }
}
