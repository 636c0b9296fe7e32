/* The labels that occur in a volume, each with its tally. */
#ifndef VH_STEPS_MEASURE_ROLL_H
#define VH_STEPS_MEASURE_ROLL_H

#include "engine/step.h"

/* Its arrays are host scratch. */
typedef struct vh_roll {
    vh_census census;
    vh_tally *tallies;
} vh_roll;

/* Lists the names in labels that have passed vh_job_labels, and leaves the tallies undefined. */
vh_status vh_roll_list(const vh_job *job, const vh_volume *labels, vh_roll *roll);
/* Fills in the tallies. `values` may be NULL. */
vh_status vh_roll_tally(const vh_job *job, const vh_volume *values, vh_roll *roll);

/* All labels as one. */
vh_tally vh_roll_total(const vh_roll *roll);

#endif
