/* `grow-labels` quantises the image to levels, on which it weighs contrast against distance. */
#ifndef VH_STEPS_SEGMENT_GEODESIC_LEVELS_H
#define VH_STEPS_SEGMENT_GEODESIC_LEVELS_H

#include "engine/step.h"

/* Fills geodesic->levels, in scratch memory. Its seeds and label_bits must be set. */
vh_status vh_job_geodesic_levels(const vh_job *job, const vh_bits *within, vh_geodesic *geodesic);

#endif
