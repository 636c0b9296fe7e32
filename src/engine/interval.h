/* These functions relate intervals of values to voxel types and keys. */
#ifndef VH_ENGINE_INTERVAL_H
#define VH_ENGINE_INTERVAL_H

#include "kernels/backend.h"

#include <float.h>

/* An interval includes both of its bounds. */
typedef struct vh_interval {
    double lower, upper;
} vh_interval;

#define VH_FINITE ((vh_interval){-FLT_MAX, FLT_MAX})

/* Returns the interval of v > bound. */
vh_interval vh_interval_above(double bound);
/* Returns the range of finite values that a type can hold. */
vh_interval vh_type_range(vh_type type);
/* Returns the smallest integer type that holds those whole numbers, or else float32. */
vh_type vh_type_holding(vh_interval range);
/* Returns exactly the keys whose values are in the interval. */
vh_selection vh_selection_of(vh_type type, vh_interval interval);

/* Rounds a user's bounds to float32 for a float32 image, so that a voxel of 0.7 passes a lower
 * bound of 0.7. The bounds are unchanged for integer types. */
vh_interval vh_round_interval(vh_type type, vh_interval interval);

/* Makes an interval from options, in which NaN means no bound. */
vh_interval vh_interval_of(double lower, double upper);

#endif
