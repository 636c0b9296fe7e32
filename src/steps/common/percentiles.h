/* This finds exact percentiles, with NumPy's linear interpolation between ranks. */
#ifndef VH_STEPS_COMMON_PERCENTILES_H
#define VH_STEPS_COMMON_PERCENTILES_H

#include "engine/job.h"

/* Replaces each of `count` percentages, from 0 to 100, by that percentile of the job's finite input
 * voxels. It fails if there are none. `within` may be NULL. */
vh_status vh_job_percentiles(const vh_job *job, const vh_bits *within, int count, double *values);

/* Returns the value that lies `part` of the way from one end to the other. */
double vh_interpolate_percentile(const double ends[2], double part);

#endif
