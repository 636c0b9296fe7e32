/* A brute-force search is faster than the distance transform for a few points in a large box. */
#ifndef VH_STEPS_MEASURE_FEW_POINTS_H
#define VH_STEPS_MEASURE_FEW_POINTS_H

#include "engine/step.h"

/* Gives a scratch row with the float32 distance from each bit of `from` to the nearest bit of `to`,
 * bit-identical to the distance transform. Its data is NULL if the transform has to be used. */
vh_status vh_measure_few_points(const vh_job *job, const vh_bits *from, const vh_bits *to,
                                vh_volume *lengths);

#endif
