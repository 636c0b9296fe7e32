/* The median of 16-bit voxels. */
#include "cpu/simd.h"

typedef int16_t brick_key;
typedef vh_int16s lane;
#define LEAST_KEY INT16_MIN
#define GREATEST_KEY INT16_MAX
#define lane_min vh_min16
#define lane_max vh_max16
#define MEDIAN VH_CPU(median16)

#include "cpu/median_template.h"
