/* The part of an interval that seeds reach, for `grow` and `hysteresis`. */
#ifndef VH_STEPS_SEGMENT_SEEDED_H
#define VH_STEPS_SEGMENT_SEEDED_H

#include "engine/job.h"

/* Selects the voxels in the interval and in `within` that are connected to a seed, which is not
 * given as a face. `out` may be seeds->mask. */
vh_status vh_job_keep_seeded(const vh_job *job, vh_interval interval, const vh_bits *within,
                             int connectivity, const vh_seeds *seeds, const vh_bits *out);

#endif
