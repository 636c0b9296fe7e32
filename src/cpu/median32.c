/* The median of 32-bit voxels. */
#include "cpu/simd.h"

typedef int32_t brick_key;
typedef vh_int32s lane;
#define LEAST_KEY INT32_MIN
#define GREATEST_KEY INT32_MAX
#define lane_min vh_min32
#define lane_max vh_max32
#define MEDIAN VH_CPU(median32)

#include "cpu/median_template.h"
