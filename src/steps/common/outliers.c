#include "steps/common/outliers.h"

enum { OUTLIER_WIDTHS = 4 };

static vh_status range_of_ranks(const vh_ranks *ranks, int64_t first, int64_t end,
                                vh_interval *range) {
    VH_TRY(vh_value_of_rank(ranks, first, &range->lower));
    return vh_value_of_rank(ranks, end - 1, &range->upper);
}

static vh_status find_narrowest_middle(const vh_ranks *ranks, vh_interval all, vh_interval *bulk) {
    int64_t firsts[2] = {0}, ends[2] = {ranks->count};
    VH_TRY(vh_count_up_to(ranks, all.lower, &firsts[1]));
    VH_TRY(vh_count_below(ranks, all.upper, &ends[1]));
    *bulk = (vh_interval){-INFINITY, INFINITY};
    for (int choice = 0; choice < 4; choice++) {
        const int64_t first = firsts[choice % 2], end = ends[choice / 2], count = end - first;
        if (count * 10 < ranks->count)
            continue;
        vh_interval middle;
        VH_TRY(range_of_ranks(ranks, first + count / 100, end - count / 100, &middle));
        if (middle.lower < middle.upper && middle.upper - middle.lower < bulk->upper - bulk->lower)
            *bulk = middle;
    }
    return VH_OK;
}

static vh_status find_bulk_beside_background(const vh_ranks *ranks, vh_interval *bulk) {
    double background, other;
    int64_t first, end;
    VH_TRY(vh_value_of_rank(ranks, ranks->count / 2, &background));
    VH_TRY(vh_count_below(ranks, background, &first));
    VH_TRY(vh_count_up_to(ranks, background, &end));
    const int64_t middle = (ranks->count - (end - first) - 1) / 2;
    VH_TRY(vh_value_of_rank(ranks, middle < first ? middle : middle + end - first, &other));
    *bulk = (vh_interval){fmin(background, other), fmax(background, other)};
    return VH_OK;
}

vh_status vh_find_inliers(const vh_ranks *ranks, vh_interval *inliers) {
    vh_interval all, bulk;
    VH_TRY(range_of_ranks(ranks, 0, ranks->count, &all));
    *inliers = all;
    if (all.lower == all.upper)
        return VH_OK;
    VH_TRY(find_narrowest_middle(ranks, all, &bulk));
    if (isinf(bulk.upper))
        VH_TRY(find_bulk_beside_background(ranks, &bulk));
    const double reach = OUTLIER_WIDTHS * (bulk.upper - bulk.lower);
    int64_t first = 0, end = ranks->count;
    if (all.lower < bulk.lower - reach)
        VH_TRY(vh_count_below(ranks, bulk.lower - reach, &first));
    if (all.upper > bulk.upper + reach)
        VH_TRY(vh_count_up_to(ranks, bulk.upper + reach, &end));
    return range_of_ranks(ranks, first, end, inliers);
}
