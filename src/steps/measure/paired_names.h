#ifndef VH_STEPS_MEASURE_PAIRED_NAMES_H
#define VH_STEPS_MEASURE_PAIRED_NAMES_H

#include "steps/measure/comparison.h"

/* Names the rows of a comparison, which are in ascending order of label. Labels are paired by
 * number, so it refuses a name with two numbers if either has voxels. */
vh_status vh_name_overlaps(vh_context *context, vh_comparison_row *rows, int64_t count);

#endif
