/* The median of 8-bit and 16-bit voxels. */
#include "cpu/simd.h"

typedef int16_t brick_key;
typedef uint16_t unsigned_key;
typedef vh_int16s lane;
#define lane_min vh_min16
#define lane_max vh_max16
#define MEDIAN VH_CPU(median16)

#include "cpu/median_template.h"
