/* The filters estimate their default strengths from samples of the volume (kernels/samples.h). */
#ifndef VH_STEPS_FILTERS_SAMPLING_H
#define VH_STEPS_FILTERS_SAMPLING_H

#include "engine/job.h"

/* Returns sites anywhere in a volume on the job's grid. */
vh_sites vh_job_sites(const vh_job *job, const vh_volume *volume);

/* Makes the back end's samples readable. It stores their host address at `pointer`. */
vh_status vh_job_fetch_samples(const vh_job *job, void *samples, size_t bytes, void *pointer);

/* Returns the value that `part` of the values come before, and reorders them. There must be at
 * least one, and no NaN. */
float vh_quantile(float *values, int64_t count, double part);

/* Options that are divided by lie within these bounds, or are 0. */
#define VH_LEAST_STRENGTH 1e-30
#define VH_GREATEST_STRENGTH 1e36

#endif
