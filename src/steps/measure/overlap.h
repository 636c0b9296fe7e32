/* This measures the overlap of two volumes, for one label or for all labels together. */
#ifndef VH_STEPS_MEASURE_OVERLAP_H
#define VH_STEPS_MEASURE_OVERLAP_H

#include "engine/step.h"
#include "voxhalo/measure.h"

/* Computes the ratios and distances, given the label and the three counts in `overlap`. `box` holds
 * the bounding box of that label in both volumes. */
vh_status vh_finish_overlap(const vh_job *job, const vh_volume labels[2], const vh_label_sums *box,
                            vh_overlap *overlap);

#endif
