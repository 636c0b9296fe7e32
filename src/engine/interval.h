/* Intervals of values, and the types and keys that hold them. */
#ifndef VH_ENGINE_INTERVAL_H
#define VH_ENGINE_INTERVAL_H

#include "kernels/backend.h"

#include <float.h>

/* Both ends belong to it. */
typedef struct vh_interval {
    double lower, upper;
} vh_interval;

#define VH_FINITE ((vh_interval){-FLT_MAX, FLT_MAX})

/* The interval of v > bound. */
vh_interval vh_interval_above(double bound);
/* The finite values that a type can hold. */
vh_interval vh_type_range(vh_type type);
/* The smallest integer type that holds those whole numbers, or else float32. */
vh_type vh_type_holding(vh_interval range);
/* Exactly the keys whose values are in the interval. */
vh_selection vh_selection_of(vh_type type, vh_interval interval);

/* A user's bounds, rounded as float32 voxels were, so that a voxel of 0.7 is at least 0.7. Integer
 * types leave them alone. */
vh_interval vh_round_interval(vh_type type, vh_interval interval);

/* From options in which NaN means no bound. */
vh_interval vh_interval_of(double lower, double upper);

#endif
