#include "steps/common/moments.h"

double vh_fixed_point_factor(double largest) {
    return largest > 0 ? ldexp(1, 30 - ilogb(largest)) : 0;
}

vh_scale vh_scale_for(int32_t least, int32_t greatest) {
    if (least > greatest)
        return VH_NO_SCALE;
    const double origin = vh_key_float(least);
    return (vh_scale){origin, vh_fixed_point_factor(vh_key_float(greatest) - origin)};
}

vh_status vh_job_moments_over(const vh_job *job, const vh_bits *within, vh_value_range range,
                              vh_moments *moments) {
    *moments = (vh_moments){.type = job->in.type};
    if (job->in.type == VH_FLOAT32)
        moments->scale = vh_scale_for(range.least, range.greatest);
    return job->backend->sum(job->context, &job->in, within, INT32_MAX, moments->scale,
                             &moments->sums);
}

vh_status vh_job_moments(const vh_job *job, const vh_bits *within, vh_moments *moments) {
    vh_value_range range = VH_EMPTY_VALUE_RANGE;
    if (job->in.type == VH_FLOAT32)
        VH_TRY(job->backend->value_range(job->context, &job->in, within, &range));
    return vh_job_moments_over(job, within, range, moments);
}

static double unscaled(const vh_moments *moments, double amount) {
    if (moments->type != VH_FLOAT32)
        return amount;
    return moments->scale.factor > 0 ? amount / moments->scale.factor : 0;
}

double vh_mean(const vh_moments *moments) {
    return moments->scale.origin +
           unscaled(moments, (double)moments->sums.sum / (double)moments->sums.count);
}

/* Squares are summed exactly about the mean's integer part, to avoid cancellation. */
double vh_variance(const vh_moments *moments) {
    const vh_sums *sums = &moments->sums;
    if (sums->count < 2)
        return 0;
    const __int128 centre = sums->sum / sums->count, rest = sums->sum % sums->count;
    const __int128 squares = sums->squares - centre * (sums->sum + rest);
    const __int128 excess = rest * rest;
    const double count = (double)sums->count;
    const __int128 whole = squares - excess / sums->count;
    const double deviations = (double)whole - (double)(excess % sums->count) / count;
    return unscaled(moments, unscaled(moments, deviations / (count - 1)));
}

vh_status vh_job_neighbour_differences(const vh_job *job, const vh_volume *volume,
                                       vh_difference_sums *differences) {
    const vh_volume earlier = {volume->data, volume->type, vh_voxel_count(volume) - 1, 1, 1};
    vh_volume later = earlier;
    later.data = (char *)later.data + vh_type_size(later.type);
    return job->backend->sum_differences(job->context, &earlier, &later, 0, differences);
}
