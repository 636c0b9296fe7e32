#include "steps/common/percentiles.h"

#include "steps/common/ranks.h"

/* NumPy works from the nearer end, so that both ends are exact. */
static double interpolate(double low, double high, double part) {
    return part < 0.5 ? low + (high - low) * part : high - (high - low) * (1 - part);
}

vh_status vh_job_percentiles(const vh_job *job, const vh_bits *within, int count, double *values) {
    vh_value_range range;
    vh_ranks ranks;
    VH_TRY(vh_job_finite_range(job, within, "percentile", &range));
    VH_TRY(vh_job_ranks(job, within, range, &ranks));
    for (int index = 0; index < count; index++) {
        const double position = (double)(ranks.count - 1) * (values[index] / 100);
        double low, high;
        VH_TRY(vh_value_of_rank(&ranks, (int64_t)floor(position), &low));
        VH_TRY(vh_value_of_rank(&ranks, (int64_t)ceil(position), &high));
        values[index] = interpolate(low, high, position - floor(position));
    }
    return VH_OK;
}
