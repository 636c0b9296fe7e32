/* This rounds the values that a float32 image was made from. Rounding its voxels instead would
 * round twice, and turn 1000.50001 into 1000. */
#ifndef VH_STEPS_INTENSITY_STORED_ROUNDING_H
#define VH_STEPS_INTENSITY_STORED_ROUNDING_H

#include "engine/job.h"

typedef struct vh_rounded_values {
    vh_interval range; /* of those that are not NaN */
    uint64_t nan_count;
} vh_rounded_values;

/* Writes the rounded values of the current volume to the job's integer output, and 0 for those that
 * do not fit. The work is done on the host, where the stored values are. */
vh_status vh_job_round_stored(const vh_job *job, vh_rounded_values *found);

#endif
