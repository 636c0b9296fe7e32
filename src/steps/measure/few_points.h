/* Distances between surfaces that are a few points in a large box, as scattered labels are. */
#ifndef VH_STEPS_MEASURE_FEW_POINTS_H
#define VH_STEPS_MEASURE_FEW_POINTS_H

#include "engine/step.h"

/* Gives a row of scratch with the float32 distance from each bit of `from` to the nearest of `to`,
 * exactly as the distance transform would. Its data is NULL if the transform has to be used. */
vh_status vh_measure_few_points(const vh_job *job, const vh_bits *from, const vh_bits *to,
                                vh_volume *lengths);

#endif
