/* How well one label of two volumes, or all their labels together, agree. */
#ifndef VH_STEPS_MEASURE_OVERLAP_H
#define VH_STEPS_MEASURE_OVERLAP_H

#include "engine/step.h"
#include "voxhalo/measure.h"

/* Works out the ratios and distances from the label and the three counts. `box` has the bounds of
 * that label in both volumes. */
vh_status vh_finish_overlap(const vh_job *job, const vh_volume labels[2], const vh_label_sums *box,
                            vh_overlap *overlap);

#endif
