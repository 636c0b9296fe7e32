/* The median of 32-bit voxels. */
#include "cpu/simd.h"

typedef int32_t brick_key;
typedef uint32_t unsigned_key;
typedef vh_int32s lane;
#define lane_min vh_min32
#define lane_max vh_max32
#define MEDIAN VH_CPU(median32)

#include "cpu/median_template.h"
